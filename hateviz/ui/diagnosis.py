"""The Shift page's sections."""

import streamlit as st
from markupsafe import Markup

from hateviz.analysis.shift import costs
from hateviz.analysis.shift.diagnosis import Diagnosis
from hateviz.analysis.shift.leaks import Copies
from hateviz.analysis.shift.meanings import FlipGroup
from hateviz.analysis.shift.summary import FALL, Finding, summarise
from hateviz.analysis.shift.texts import Marker
from hateviz.errors import counted
from hateviz.schema import DEV, TRAIN
from hateviz.ui import address, charts, class_mapping, markup, screen, split_map
from hateviz.ui.markup import SOURCE_COLOUR, TARGET_COLOUR, bar, chip, h, joined, link, quiet, table
from hateviz.workspace import shifting, splitting
from hateviz.workspace.shifting import Pair
from hateviz.workspace.view import View

TABS = {
    costs.MEANINGS: "Changed words",
    costs.TEXTS: "Texts",
    costs.SHARES: "Class shares",
    costs.COPIES: "Copies",
    "map": "Map",
}
_MOST_GROUPS = 25


def choose_pair(view: View) -> Pair | None:
    """At first the target is the sidebar's split."""
    home, splits = view.home, list(view.data.splits)
    others = [name for name in home.dataset_names() if name != view.data.name and home.dataset(name).tasks]
    with st.container(horizontal=True, vertical_alignment="bottom"):
        source = address.select("From", "source", splits, TRAIN, width=180, help="What the model learned from.")
        dataset = (
            address.select("To dataset", "other", [view.data.name, *others], clears=["target"], width=180)
            if others
            else view.data.name
        )
        is_across = dataset != view.data.name
        targets = list(home.dataset(dataset).splits) if is_across else [split for split in splits if split != source]
        if not targets:
            return None
        usual = view.split if view.split in targets and not is_across else targets[-1]
        target = shifting.counterpart(view, dataset, address.select("To", "target", targets, usual, width=180))
        is_foreign = is_across and set(target.task.classes) - set(view.task.classes)
        mapping = class_mapping.ask(target.task, view.task) if is_foreign else {}
    return Pair(view.at(source), target, mapping)


def _at(view: View, **more: str) -> dict[str, str]:
    return {"dataset": view.data.name, "split": view.split, **more}


def _to_errors(pair: Pair) -> Markup:
    if pair.is_across:
        return link("Apply the run there", "data", _at(pair.target, tab="models"), "hv-link")
    return link("Its errors", "errors", _at(pair.target), "hv-link")


def _next_step(pair: Pair, found: Diagnosis, findings: list[Finding]) -> Markup:
    alarms, target = {finding.cause for finding in findings if finding.alarm}, pair.target
    if found.texts and not found.meanings_tested and not found.too_little:
        lacking = target if found.shares else pair.source
        return link("Next: label some random rows", "relabel", _at(lacking, queue="unlabelled"), "hv-go")
    if pair.is_across and FALL in alarms:
        return link(
            "Next: apply the run there, to see and repair its errors", "data", _at(target, tab="models"), "hv-go"
        )
    if target.has_guesses and target.split != TRAIN and (costs.MEANINGS in alarms or {FALL, costs.TEXTS} <= alarms):
        return link("Next: label the rows that repair the run", "relabel", _at(target, queue="repair"), "hv-go")
    if found.leaks.target_in_source.conflicting and not pair.is_across:
        return link("Next: settle the conflicting copies", "relabel", _at(target, queue="conflicts"), "hv-go")
    if target.has_guesses and costs.SHARES in alarms:
        return link("Next: move the threshold", "errors", _at(target, tab="threshold"), "hv-go")
    return link("Next: look for wrong labels", "relabel", _at(pair.source, queue="suspect"), "hv-go")


def summary(pair: Pair, found: Diagnosis) -> str:
    """Returns the tab of the most important cause."""
    findings = summarise(found)

    def item(finding: Finding) -> Markup:
        more = (
            link("Details", None, {"tab": finding.cause}, "hv-link")
            if finding.cause in TABS
            else _to_errors(pair)
            if finding.cause == FALL
            else ""
        )
        return h(
            '<li class="{}"><span class="{}">{}</span>{}</li>',
            "alarm" * finding.alarm,
            "hv-quotes" * (finding.alarm and finding.cause in (costs.MEANINGS, costs.TEXTS)),
            finding.sentence,
            more,
        )

    sentences, chart = (
        st.columns([2, 1], gap="large") if found.fall and found.fall.ci[0] > 0 else (st.container(), None)
    )
    with sentences:
        screen.show(
            h(
                '<ul class="hv-findings">{}</ul><p style="margin-top:.7rem">{}</p>',
                joined(map(item, findings)),
                _next_step(pair, found, findings),
            ),
            key="summary",
        )
        if found.sampled:
            screen.note(
                f"Copies are counted in every row; word statistics come from {found.sampled:,} random rows of each "
                f"split."
            )
    if chart and found.fall:
        whole = found.fall.reference_macro_f1 - found.fall.target_macro_f1
        rows = (
            [
                h(
                    "{}<br>{}",
                    link(costs.CAUSES[cost.cause], None, {"tab": cost.cause}, "hv-link")
                    if cost.cause in TABS
                    else costs.CAUSES[cost.cause],
                    quiet(f"{cost.ci[0]:+z.2f} to {cost.ci[1]:+z.2f}"),
                ),
                bar(cost.macro_f1 / whole, TARGET_COLOUR, f"{cost.macro_f1:+z.2f}"),
            ]
            for cost in sorted(found.fall.costs, key=lambda cost: (cost.cause == costs.UNEXPLAINED, -cost.macro_f1))
        )
        with chart:
            screen.show(
                table(f"What each cost, of {whole:.2f}", ["Cause, 95% interval", "Macro-F1 lost"], rows), key="costs"
            )
    return next((finding.cause for finding in findings if finding.cause in TABS and finding.alarm), costs.TEXTS)


def meanings(pair: Pair, found: Diagnosis) -> None:
    if not found.flips:
        screen.note(
            "No term's class shares differ by more than chance and the overall shares explain."
            if found.meanings_tested
            else "This needs labels on both splits."
        )
        return
    flips, has_run = {flip.term: flip for flip in found.flips}, found.groups[0].errors is not None

    def row(group: FlipGroup) -> list[object]:
        flip = flips[group.terms[0]]
        label = found.classes.index(flip.label)
        others = joined(
            (link(markup.term(term), "errors", _at(pair.target, term=term), "hv-quiet") for term in group.terms[1:9]),
            ", ",
        )
        rates = (
            link(bar(rate, markup.colour(label), f"{rate:.0%} of {n:,}"), "errors", _at(view, term=flip.term))
            for view, rate, n in (
                (pair.source, flip.source_rate, flip.source_n),
                (pair.target, flip.target_rate, flip.target_n),
            )
        )
        relabel = screen.rows_link(
            "Relabel",
            pair.target,
            f"Rows of {pair.target.split} with {flip.term}",
            lambda: shifting.rows_with(pair.target, group.terms),
            "relabel",
        )
        term = h(
            "<b>{}</b><br>{}",
            link(markup.term(flip.term), "errors", _at(pair.target, term=flip.term), "hv-link"),
            others,
        )
        return [
            term,
            chip(pair.source.task, label),
            *rates,
            *[f"{group.errors or 0:,}"] * has_run,
            f"{flip.q:.0e}",
            relabel,
        ]

    header = [
        "Term, and those that ride with it",
        "Class",
        h("Its share in {}", found.source),
        h("Its share in {}", found.target),
        *["Errors"] * has_run,
        "q",
        "",
    ]
    title = "Terms whose labels changed, " + (
        "by the errors that they account for" if has_run else "most significant first"
    )
    screen.show(table(title, header, map(row, found.groups[:_MOST_GROUPS])), key="flips")
    if len(found.groups) > _MOST_GROUPS:
        screen.note(f"{counted(len(found.groups) - _MOST_GROUPS, 'more group')} are in: hateviz shift --json")


def texts(pair: Pair, found: Diagnosis) -> None:
    if not (change := found.texts):
        return
    hint = (
        "The chance that the classifier ranks a random row of one split above a random row of the other. 0.5 is chance."
    )
    figures = f"{change.auc:.2f} ({change.auc_ci[0]:.2f} to {change.auc_ci[1]:.2f})", f"{change.shared_vocabulary:.0%}"
    screen.show(
        h(
            'A cross-validated classifier tells the splits apart with an <abbr title="{}">AUC</abbr> of {}. '
            "{} of the different words in {} also occur in {}.",
            hint,
            *figures,
            found.target,
            found.source,
        )
    )
    if not change.changed:
        screen.note("The texts look alike, so the terms below may stand out by chance alone.")
    names, largest = (
        [h("In {}", found.source), h("In {}", found.target)],
        max((max(m.source_share, m.target_share) for m in change.source_markers + change.target_markers), default=1),
    )

    def row(marker: Marker) -> list[object]:
        sides = (pair.source, marker.source_share, SOURCE_COLOUR), (pair.target, marker.target_share, TARGET_COLOUR)
        return [
            markup.term(marker.term),
            *(
                link(bar(share / largest, fill, f"{share:.1%}"), "errors", _at(view, term=marker.term))
                for view, share, fill in sides
            ),
        ]

    left, right = st.columns(2, gap="large")
    with left:
        screen.show(
            table(f"Over-represented in {found.source}", ["Term", *names], map(row, change.source_markers)),
            key="source-markers",
        )
        screen.show(
            table("Averages", ["", *names], ([m.name, f"{m.source:.2f}", f"{m.target:.2f}"] for m in change.measures))
        )
    with right:
        screen.show(
            table(f"Over-represented in {found.target}", ["Term", *names], map(row, change.target_markers)),
            key="target-markers",
        )
        lines = [
            charts.line(found.source, change.length_edges, change.source_lengths, SOURCE_COLOUR, "dash"),
            charts.line(found.target, change.length_edges, change.target_lengths, TARGET_COLOUR),
        ]
        charts.draw(
            "lengths", "Lengths", "Words in the text, from", "Share of rows", lines, 260, {"y": {"tickformat": ".0%"}}
        )


def shares(pair: Pair, found: Diagnosis) -> None:
    if not (change := found.shares):
        screen.note("This needs labels of at least two classes on the source.")
        return

    def row(label: int) -> list[object]:
        name, fill = found.classes[label], markup.colour(label)
        cells = [
            link(bar(values[label], fill), "errors", _at(view, label=name, show="all"))
            for view, values in ((pair.source, change.source), (pair.target, change.target))
        ]
        called = (
            [link(bar(found.predicted_shares[label], fill), "errors", _at(pair.target, predicted=name, show="all"))]
            if found.predicted_shares
            else []
        )
        return [chip(pair.source.task, label), *cells, *called]

    header = [
        "Class",
        h("In {}", found.source),
        h("In {}{}", found.target, ", estimated" * change.estimated),
        *[h("Predicted in {}", found.target)] * bool(found.predicted_shares),
    ]
    screen.show(table("Class shares", header, map(row, range(len(found.classes)))), key="shares")
    if change.warning:
        screen.notice(change.warning, "warn")


def copies(pair: Pair, found: Diagnosis) -> None:
    leaks = found.leaks

    def row(view: View, title: str, own: Copies) -> list[object]:
        kinds = {"exact copies": own.exact, "near copies": own.near, "conflicting copies": own.conflicting}
        return [
            title,
            *(
                screen.rows_link(f"{len(rows):,}", view, f"{title}: {kind}", view.rows[rows]) if rows else "0"
                for kind, rows in kinds.items()
            ),
        ]

    rows = [
        row(pair.target, f"Rows of {found.target} also in {found.source}", leaks.target_in_source),
        row(pair.source, f"Rows of {found.source} also in {found.target}", leaks.source_in_target),
        row(pair.source, f"Repeated within {found.source}", leaks.within_source),
        row(pair.target, f"Repeated within {found.target}", leaks.within_target),
    ]
    screen.show(table("Copies", ["", "Exact", "Near", "With another label"], rows), key="copies")
    without = (
        ""
        if leaks.macro_f1_without is None
        else f" Without the copies, macro-F1 on {found.target} is {leaks.macro_f1_without:.3f}."
    )
    screen.note(
        f"Exact copies differ only in case, spacing, mentions and links. Near copies share 80% of their words.{without}"
    )
    leaked = pair.source.rows[leaks.source_in_target.exact + leaks.source_in_target.near]
    if (
        len(leaked)
        and pair.source.split in (TRAIN, DEV)
        and st.button(f"Exclude the {len(leaked):,} copies from {pair.source.split}")
    ):
        screen.attempt(
            lambda: (
                f"Excluded {counted(splitting.exclude(pair.source.home, pair.source.data.name, leaked), 'row')}. "
                f"Retrain to leave them out; Data brings them back."
            )
        )


SECTIONS = {
    costs.MEANINGS: meanings,
    costs.TEXTS: texts,
    costs.SHARES: shares,
    costs.COPIES: copies,
    "map": split_map.text_map,
}

"""The Shift page's tabs: the evidence for each cause."""

import streamlit as st

from hateviz.analysis.shift import costs
from hateviz.analysis.shift.diagnosis import Diagnosis
from hateviz.analysis.shift.leaks import Copies
from hateviz.analysis.shift.meanings import FlipGroup
from hateviz.analysis.shift.texts import Marker
from hateviz.errors import counted
from hateviz.schema import DEV, TRAIN
from hateviz.ui.components import charts, markup, screen
from hateviz.ui.components.markup import SOURCE_COLOUR, TARGET_COLOUR, bar, chip, h, joined, link, table
from hateviz.ui.shift import split_map
from hateviz.workspace.datasets import splitting
from hateviz.workspace.diagnostics import shift
from hateviz.workspace.diagnostics.shift import Pair
from hateviz.workspace.scope import Scope

TABS = {
    costs.MEANINGS: "Changed words",
    costs.TEXTS: "Texts",
    costs.SHARES: "Class shares",
    costs.COPIES: "Copies",
    "map": "Map",
}
_MOST_GROUPS = 25


def place_of(scope: Scope, **more: str) -> dict[str, str]:
    return {"dataset": scope.data.name, "split": scope.split, **more}


def meanings(pair: Pair, found: Diagnosis) -> None:
    if not found.flips:
        screen.note(
            "No term's class shares differ by more than chance and the overall shares explain."
            if found.meanings_tested
            else "This needs labels on both splits."
        )
        return
    flips = {flip.term: flip for flip in found.flips}
    has_run = found.groups[0].errors is not None

    def row(group: FlipGroup) -> list[object]:
        flip = flips[group.terms[0]]
        label = found.classes.index(flip.label)
        others = joined(
            (
                link(markup.term(term), "errors", place_of(pair.target, term=term), "hv-quiet")
                for term in group.terms[1:9]
            ),
            ", ",
        )
        rates = (
            link(bar(rate, markup.colour(label), f"{rate:.0%} of {n:,}"), "errors", place_of(scope, term=flip.term))
            for scope, rate, n in (
                (pair.source, flip.source_rate, flip.source_n),
                (pair.target, flip.target_rate, flip.target_n),
            )
        )
        relabel = screen.rows_link(
            "Relabel",
            pair.target,
            f"Rows of {pair.target.split} with {flip.term}",
            lambda: shift.rows_with(pair.target, group.terms),
            "relabel",
        )
        term = h(
            "<b>{}</b><br>{}",
            link(markup.term(flip.term), "errors", place_of(pair.target, term=flip.term), "hv-link"),
            others,
        )
        return [
            term,
            chip(pair.source.task, label),
            *rates,
            *([f"{group.errors or 0:,}"] if has_run else []),
            markup.chance(flip.q),
            relabel,
        ]

    header = [
        "Term, and those that ride with it",
        "Class",
        h("Its share in {}", found.source),
        h("Its share in {}", found.target),
        *(["Its errors"] if has_run else []),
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
    figures = f"{change.auc:.2f} ({change.auc_ci[0]:.2f} to {change.auc_ci[1]:.2f})", f"{change.shared_vocabulary:.0%}"
    screen.show(
        h(
            "A cross-validated classifier tells the splits apart with an {} of {}. "
            "{} of the different words in {} also occur in {}.",
            markup.hinted("AUC"),
            *figures,
            found.target,
            found.source,
        )
    )
    if not change.changed:
        screen.note("The texts look alike, so the terms below may stand out by chance alone.")
    names = [h("In {}", found.source), h("In {}", found.target)]
    largest = max(
        (max(m.source_share, m.target_share) for m in change.source_markers + change.target_markers), default=1
    )

    def row(marker: Marker) -> list[object]:
        sides = (pair.source, marker.source_share, SOURCE_COLOUR), (pair.target, marker.target_share, TARGET_COLOUR)
        return [
            markup.term(marker.term),
            *(
                link(bar(share / largest, fill, f"{share:.1%}"), "errors", place_of(scope, term=marker.term))
                for scope, share, fill in sides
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
            link(bar(values[label], fill), "errors", place_of(scope, label=name, show="all"))
            for scope, values in ((pair.source, change.source), (pair.target, change.target))
        ]
        called = (
            [
                link(
                    bar(found.predicted_shares[label], fill),
                    "errors",
                    place_of(pair.target, predicted=name, show="all"),
                )
            ]
            if found.predicted_shares
            else []
        )
        return [chip(pair.source.task, label), *cells, *called]

    header = [
        "Class",
        h("In {}", found.source),
        h("In {}{}", found.target, ", estimated" if change.estimated else ""),
        *([h("Predicted in {}", found.target)] if found.predicted_shares else []),
    ]
    screen.show(table("Class shares", header, map(row, range(len(found.classes)))), key="shares")
    if change.warning:
        screen.notice(change.warning, "warn")


def copies(pair: Pair, found: Diagnosis) -> None:
    leaks = found.leaks

    def row(scope: Scope, title: str, own: Copies) -> list[object]:
        kinds = {"exact copies": own.exact, "near copies": own.near, "conflicting copies": own.conflicting}
        return [
            title,
            *(
                screen.rows_link(f"{len(rows):,}", scope, f"{title}: {kind}", scope.rows[rows]) if rows else "0"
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
                f"Excluded {counted(splitting.exclude(pair.source.storage, pair.source.data.name, leaked), 'row')}. "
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

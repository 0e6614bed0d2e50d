"""The Shift page's tabs: the evidence for each cause."""

from functools import partial

import streamlit as st
from markupsafe import Markup

from hateviz.analysis.shift import costs
from hateviz.analysis.shift.diagnosis import Diagnosis
from hateviz.analysis.shift.leaks import Copies
from hateviz.analysis.shift.meanings import FlipGroup
from hateviz.analysis.shift.texts import Marker
from hateviz.errors import counted, quoted
from hateviz.schema import DEV, TRAIN, Ints
from hateviz.ui.components import charts, markup, screen
from hateviz.ui.components.markup import SOURCE_COLOUR, TARGET_COLOUR, bar, chip, h, joined
from hateviz.ui.components.tables import Cells, table
from hateviz.ui.shift import labelling, split_map
from hateviz.workspace.datasets.splitting import is_held_out
from hateviz.workspace.diagnostics import shift
from hateviz.workspace.diagnostics.shift import Pair
from hateviz.workspace.runs.training_data import SplitRows
from hateviz.workspace.scope import Scope

TABS = {
    costs.MEANINGS: "Changed words",
    costs.GUIDELINE: "Guideline and noise",
    costs.TEXTS: "Texts",
    costs.SHARES: "Class shares",
    costs.COPIES: "Copies",
    "map": "Map",
}
_TERMS_THAT_MATTER, _MOST_RIDERS = 5, 5


def tab_of(cause: str) -> str | None:
    return costs.GUIDELINE if cause == costs.NOISE else cause if cause in TABS else None


def place_of(scope: Scope, **more: str) -> dict[str, str]:
    return {"dataset": scope.data.name, "split": scope.split, **more}


def _term_link(
    content: object, rows: SplitRows, term: str, labelled: bool = True, css: str = "hv-link", page: str = "errors"
) -> Markup:
    title = f"{'Labelled rows' if labelled else 'Rows'} of {rows.scope.split} with {quoted(term)}"
    return screen.rows_link(content, rows.scope, title, lambda: shift.rows_with(rows, [term], labelled), page, css)


def meanings(pair: Pair, diagnosis: Diagnosis) -> None:
    if not diagnosis.flips:
        unchanged = "No term's labels changed by more than chance and the changes to all texts explain."
        screen.note(unchanged if diagnosis.meanings_tested else "This needs labels on both splits.")
        return
    source, target = pair.source_rows, pair.target_rows
    flips, has_run = {flip.term: flip for flip in diagnosis.flips}, diagnosis.groups[0].errors is not None

    def row(index: int, group: FlipGroup) -> Cells:
        flip = flips[group.terms[0]]
        label, lead = diagnosis.classes.index(flip.label), _term_link(markup.term(flip.term), target, flip.term)
        riders = joined(
            (_term_link(markup.term(term), target, term, css="hv-quiet") for term in group.terms[1 : 1 + _MOST_RIDERS]),
            ", ",
        )
        yield "Term, and those that ride with it", h("<b>{}</b><br>{}", lead, riders)
        yield "Class", chip(pair.source.task, label)
        for rows, rate, n in ((source, flip.source_rate, flip.source_n), (target, flip.target_rate, flip.target_n)):
            share = bar(rate, markup.colour(label), f"{rate:.0%} of {n:,}")
            yield h("Its share in {}", pair.name(rows.scope)), _term_link(share, rows, flip.term, css="")
        if has_run:
            errors, title = f"{group.errors or 0:,}", f"Errors charged to {quoted(flip.term)}"
            listed = partial(shift.errors_of_group, pair, diagnosis, index)
            yield "Its errors", errors if pair.is_across else screen.rows_link(errors, pair.target, title, listed)
        yield "q", markup.chance(flip.q)
        if not is_held_out(pair.target.split):
            yield "", _term_link(f"Relabel {flip.target_n:,}", target, flip.term, page="relabel")

    order = "by the errors that they account for" if has_run else "most significant first"
    rows = [row(index, group) for index, group in enumerate(diagnosis.groups)]
    screen.show(table(f"Terms whose labels changed, {order}", rows[:_TERMS_THAT_MATTER]), key="flips")
    if rest := rows[_TERMS_THAT_MATTER:]:
        with st.expander(counted(len(rest), "more term")):
            screen.show(table("Lesser terms whose labels changed", rest), key="more-flips")


def texts(pair: Pair, diagnosis: Diagnosis) -> None:
    if not (change := diagnosis.texts):
        return
    source, target, (low, high) = diagnosis.source, diagnosis.target, change.auc_ci
    auc = f"A classifier tells the splits apart with an AUC of {change.auc:.2f} ({low:.2f} to {high:.2f})."
    vocabulary = f"{change.shared_vocabulary:.0%} of the different words in {target} also occur in {source}."
    screen.show(markup.glossed(f"{auc} {vocabulary}"))
    if not change.changed:
        screen.note("The texts look alike, so the terms below may stand out by chance alone.")
    markers = change.source_markers + change.target_markers
    largest = max((max(marker.source_share, marker.target_share) for marker in markers), default=1)

    def row(marker: Marker) -> Cells:
        yield "Term", markup.term(marker.term)
        sides = (
            (pair.source_rows, marker.source_share, SOURCE_COLOUR),
            (pair.target_rows, marker.target_share, TARGET_COLOUR),
        )
        for rows, share, fill in sides:
            content = bar(share / largest, fill, f"{share:.1%}")
            yield h("In {}", pair.name(rows.scope)), _term_link(content, rows, marker.term, labelled=False, css="")

    left, right = st.columns(2, gap="large")
    with left:
        screen.show(table(f"Over-represented in {source}", map(row, change.source_markers)), key="source-markers")
        averages = ([measure.name, f"{measure.source:.2f}", f"{measure.target:.2f}"] for measure in change.measures)
        screen.show(markup.table("Averages", ["", h("In {}", source), h("In {}", target)], averages))
    with right:
        screen.show(table(f"Over-represented in {target}", map(row, change.target_markers)), key="target-markers")
        lines = [
            charts.line(source, change.length_edges, change.source_lengths, SOURCE_COLOUR, "dash"),
            charts.line(target, change.length_edges, change.target_lengths, TARGET_COLOUR),
        ]
        axes = {"y": {"tickformat": ".0%"}}
        charts.draw("lengths", "Lengths", "Words in the text, from", "Share of rows", lines, 260, axes)


def shares(pair: Pair, diagnosis: Diagnosis) -> None:
    if not (change := diagnosis.shares):
        screen.note("This needs labels of at least two classes on the source.")
        return

    source, target = pair.source_rows, pair.target_rows

    def row(label: int) -> Cells:
        def cell(shares: list[float], rows: SplitRows, how: str, classes: Ints | None) -> Markup:
            """An estimate, or a prediction that is not stored, has no rows to lead to."""
            share = bar(shares[label], markup.colour(label))
            title = f"Rows of {rows.scope.split}, {how} {pair.source.task.title(label)}"
            return (
                share
                if classes is None
                else screen.rows_link(share, rows.scope, title, rows.positions[classes == label], css="")
            )

        estimated, labels = (", estimated", None) if change.estimated else ("", target.labels)
        yield "Class", chip(pair.source.task, label)
        yield h("In {}", diagnosis.source), cell(change.source, source, "labelled", source.labels)
        yield h("In {}{}", diagnosis.target, estimated), cell(change.target, target, "labelled", labels)
        if diagnosis.predicted_shares:
            yield (
                h("Predicted in {}", diagnosis.target),
                cell(diagnosis.predicted_shares, target, "predicted", target.predicted),
            )

    screen.show(table("Class shares", map(row, range(len(diagnosis.classes)))), key="shares")
    if change.warning:
        screen.notice(change.warning, "warn")


def copies(pair: Pair, diagnosis: Diagnosis) -> None:
    leaks, source, target = diagnosis.leaks, diagnosis.source, diagnosis.target

    def row(among: SplitRows, title: str, copies: Copies) -> Cells:
        yield "", title
        for kind, rows in {
            "Exact": copies.exact,
            "Near": copies.near,
            "With another label": copies.conflicting,
        }.items():
            count = screen.rows_link(f"{len(rows):,}", among.scope, f"{title}: {kind.lower()}", among.positions[rows])
            yield kind, count if rows else "0"

    rows = [
        row(pair.target_rows, f"Rows of {target} also in {source}", leaks.target_in_source),
        row(pair.source_rows, f"Rows of {source} also in {target}", leaks.source_in_target),
        row(pair.source_rows, f"Repeated within {source}", leaks.within_source),
        row(pair.target_rows, f"Repeated within {target}", leaks.within_target),
    ]
    screen.show(table("Copies", rows), key="copies")
    note = "Exact copies differ only in case, spacing, mentions and links. Near copies share 80% of their words."
    if leaks.macro_f1_without is not None:
        note += f" Without the copies, macro-F1 on {target} is {leaks.macro_f1_without:.3f}."
    screen.note(note)

    def exclude() -> str:
        return (
            f"Excluded {counted(shift.exclude_copies(pair), 'row')}. Retrain to leave them out; Data brings them back."
        )

    if pair.source.split in (TRAIN, DEV) and len(leaked := shift.leaked_rows(pair, diagnosis)):
        screen.action(f"Exclude the {len(leaked):,} copies from {pair.source.split}", exclude, on=leaked)


SECTIONS = {
    costs.MEANINGS: meanings,
    costs.GUIDELINE: labelling.bands,
    costs.TEXTS: texts,
    costs.SHARES: shares,
    costs.COPIES: copies,
    "map": split_map.text_map,
}

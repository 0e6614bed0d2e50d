"""Two runs against each other: the difference, and the rows that changed."""

from typing import Any

import numpy as np

from hateviz.errors import counted
from hateviz.results.scores import Difference
from hateviz.schema import Bools
from hateviz.ui.components import markup, row_list, screen
from hateviz.ui.components.markup import bar, chip, h, link
from hateviz.ui.components.tables import Cells, table
from hateviz.ui.state import address
from hateviz.workspace.diagnostics.advice import split_to_label
from hateviz.workspace.runs import seeds
from hateviz.workspace.scope import Scope
from hateviz.workspace.scores.comparison import ComparedRows


def choose_other(scope: Scope) -> Scope | None:
    run = scope.require_run()
    others = {other.name: other for other in scope.runs_of_task() if other.id != run.id}
    if not others:
        return None
    group = seeds.group_of(run)
    rivals = [name for name, other in others.items() if group is None or seeds.group_of(other) != group]
    earlier = [name for name in rivals if others[name].id < run.id]
    usual = run.provenance.parent if run.provenance.parent in others else (earlier or rivals or list(others))[-1]
    return scope.by(others[address.select("Against", "against", list(others), usual, width=280)])


def outcome(first: Scope, second: Scope, compared: ComparedRows) -> None:
    def row(title: str, difference: Difference) -> Cells:
        before, after, (low, high) = difference["first_macro_f1"], difference["second_macro_f1"], difference["ci"]
        yield "", title
        yield "Rows", f"{difference['n']:,}"
        yield h("{}", first.require_run().name), bar(before, markup.SOURCE_COLOUR, f"{before:.3f}")
        yield h("{}", second.require_run().name), bar(after, markup.TARGET_COLOUR, f"{after:.3f}")
        yield "Difference", f"{difference['delta_macro_f1']:+z.3f}"
        yield "95% interval", f"{low:+z.3f} to {high:+z.3f}"
        yield "Fixed", f"{difference['fixed']:,}"
        yield "Broken", f"{difference['broken']:,}"

    differences = {
        "Today's labels": compared.result,
        "Labels as imported": compared.result["on_imported_labels"],
        "Without copies of training rows": compared.result["without_copies"],
    }
    rows = (row(title, difference) for title, difference in differences.items() if difference)
    screen.show(table(f"Macro-F1 on the same rows of {second.split}", rows))
    notes = h("{}", " ".join(compared.result["warnings"]))
    if len(copies := np.flatnonzero(compared.copies)):
        title = f"Rows of {second.split} that are copies of training rows"
        notes += h(" {}", screen.rows_link(f"Read the {counted(len(copies), 'copy', 'copies')}", second, title, copies))
    if (origin := split_to_label(second).split) != second.split:
        onward = link(f"Label more of {origin}", "relabel", {"split": origin, "queue": "repair"}, "hv-link")
        notes += h("<br>{} is kept for scoring, so labels there would teach nothing. {}", second.split, onward)
    screen.show(h('<p class="hv-quiet">{}</p>', notes), key="notes")


def _changes(scope: Scope, compared: ComparedRows, name: Any, description: str, rows: Bools) -> Cells:
    fixed, broken = np.flatnonzero(rows & compared.fixed), np.flatnonzero(rows & compared.broken)
    yield "", name
    yield "Rows", f"{(rows & compared.rows).sum():,}"
    for kind, moved in {"Fixed": fixed, "Broken": broken}.items():
        yield kind, screen.rows_link(f"{len(moved):,}", scope, f"{kind}: {description}", moved) if len(moved) else "0"
    yield "Net", f"{len(fixed) - len(broken):+,}"


def by_class(scope: Scope, compared: ComparedRows) -> None:
    rows = (
        _changes(scope, compared, chip(scope.task, label), f"labelled {name}", scope.labels == label)
        for label, name in enumerate(scope.task.classes)
    )
    screen.show(table("By label", rows), key="by-class")


def by_slice(first: Scope, second: Scope, compared: ComparedRows) -> None:
    from hateviz.workspace.diagnostics import slices  # slow to import

    with screen.working("slices") as progress:
        shown = slices.weak_slices(first, progress)[:8] + slices.saved_slices(first)
    everything = np.arange(len(first.data))
    rows = [
        _changes(second, compared, markup.term(s.description), s.description, np.isin(everything, s.rows))
        for s in shown
    ]
    if rows:
        screen.show(table(f"By the weak slices of {first.require_run().name}, and yours", rows), key="by-slice")


def changed_rows(scope: Scope, compared: ComparedRows) -> None:
    moved = {"fixed": compared.fixed, "broken": compared.broken}
    kind = address.tabs({kind: f"{kind.capitalize()} ({rows.sum():,})" for kind, rows in moved.items()}, name="moved")
    row_list.paged(scope, moved[kind], f"{kind.capitalize()} by {scope.require_run().name}", {})

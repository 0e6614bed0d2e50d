"""Any runs against any splits, to read or to paste into a paper."""

from functools import partial

import streamlit as st
from markupsafe import Markup

from hateviz.errors import counted, quoted
from hateviz.formats.score_tables import FORMATS, Grid, detail_text, score_text
from hateviz.progress import Progress
from hateviz.results.scores import TableEntry
from hateviz.ui.components import screen
from hateviz.ui.components.markup import h, joined, link, quiet
from hateviz.ui.components.tables import Cells, table
from hateviz.ui.state import address
from hateviz.workspace.runs import seeds
from hateviz.workspace.scope import Scope
from hateviz.workspace.scores import evaluation, tables


def _lead(grid: Grid) -> str:
    last = grid.entries[-1]
    if len({(entry["dataset"], entry["task"]) for entry in grid.entries}) > 1:
        return f"These {counted(len(grid.lines), 'run')} answer different data, so compare each only with its like."
    column = [entry for entry in grid.entries if entry["split"] == last["split"]]
    best = max(column, key=lambda entry: entry["macro_f1"])
    if len(column) == 1:
        return f"On {best['split']}, {quoted(best['run'])} has a macro-F1 of {best['macro_f1']:.3f}."
    return (
        f"On {best['split']}, {quoted(best['run'])} has the highest macro-F1, {best['macro_f1']:.3f}. "
        "'Two runs' tests whether a difference is real."
    )


def _markup(grid: Grid) -> Markup:
    def cell(entry: TableEntry) -> Markup:
        place = {"dataset": entry["dataset"], "run": entry["run"], "task": entry["task"], "split": entry["split"]}
        score, note = link(score_text(entry), "errors", place, "hv-link"), grid.notes.get(entry["caveat"], "")
        return h('{} {}<sup title="{}">{}</sup>', score, quiet(detail_text(entry)), entry["caveat"], note)

    def row(line: list[TableEntry]) -> Cells:
        cells = {entry["split"]: cell(entry) for entry in line}
        yield "Run", line[0]["run"]
        yield from grid.about(line[0])
        yield from ((h("{}", split), cells.get(split, "")) for split in grid.splits)

    notes = joined(h("<sup>{}</sup> {}<br>", number, note) for note, number in grid.notes.items())
    return h('{}<p class="hv-quiet">{}</p>', table(grid.caption, map(row, grid.lines)), notes)


def _file(entries: list[TableEntry], name: str, _: Progress) -> bytes:
    return tables.as_file(entries, name)


def draw(scope: Scope) -> None:
    answer, storage = st.container(), scope.storage
    scored = [run for run in scope.runs_of_task() if evaluation.scores(scope.by(run))]
    by_group = {seeds.group_of(run) or run.id: run for run in reversed(scored)}
    usual = [run.name for run in sorted(by_group.values(), key=lambda run: run.id)]
    datasets = {run.name: run.dataset for run in storage.runs()}
    left, right = st.columns([2, 1])
    with left:
        runs = address.several("Runs, of any dataset", "runs", list(datasets), usual)
    with right:
        known = dict.fromkeys(split for run in runs for split in storage.dataset(datasets[run]).splits)
        splits = address.several("Splits", "splits", list(known), [], placeholder="All but train")
    task = scope.task.name if {datasets[run] for run in runs} == {scope.data.name} else None
    with screen.refusals({"split": "Splits"}):
        with screen.working("table") as progress:
            grid = Grid(entries := tables.table(storage, runs, splits, task, progress))
        with answer:
            screen.lead(_lead(grid))
        screen.show(_markup(grid), key="table")
        with st.container(horizontal=True):
            for title, suffix in FORMATS.items():
                screen.download(title, f"scores{suffix}", partial(_file, entries, f"scores{suffix}"))

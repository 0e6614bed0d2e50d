"""Any runs against any splits, of any datasets."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from hateviz.analysis import seeds as over_seeds
from hateviz.errors import HatevizError, counted, quoted, unknown
from hateviz.formats import score_tables
from hateviz.formats.datasets.columns import split_name
from hateviz.naming import option
from hateviz.progress import SILENT, Progress
from hateviz.results.scores import TableEntry
from hateviz.schema import TRAIN, Bools
from hateviz.workspace.runs import seeds
from hateviz.workspace.runs.staleness import out_of_date
from hateviz.workspace.scope import Scope, open_scope
from hateviz.workspace.scores import evaluation
from hateviz.workspace.storage import Storage


def _splits(scope: Scope, named: Sequence[str]) -> list[str]:
    run = quoted(scope.require_run().name)
    if named:
        if not (splits := [split for split in named if split in scope.data.splits]):
            raise HatevizError(f"The dataset of {run} has none of those splits. Add one of its own, or leave it out.")
        return splits
    if splits := [split for split in scope.data.splits if split != TRAIN and evaluation.score(scope.at(split))]:
        return splits
    return [TRAIN if TRAIN in scope.data.splits else scope.split]


def _entry(scope: Scope) -> tuple[TableEntry, Bools]:
    run, group, classes = scope.require_run(), seeds.with_other_seeds(scope), len(scope.task.classes)
    rows = np.logical_and.reduce([each.scored for each in group])
    if not (score := evaluation.score(scope)) or not rows.any():
        raise HatevizError(
            f"{quoted(scope.split)} has no labelled row to score {quoted(run.name)} on. "
            f"Label some, or name other splits with {option('split')}."
        )
    caveats = [score.caveat, out_of_date(scope.storage, scope.data, run), seeds.caveat(group, rows)]
    if apart := int((scope.scored & ~rows).sum()):
        caveats.append(f"Leaves out {counted(apart, 'row')} that another seed is not scored on.")
    entry = TableEntry(
        run=run.name,
        dataset=scope.data.name,
        task=scope.task.name,
        split=scope.split,
        n=int(rows.sum()),
        macro_f1=score.current.macro_f1,
        ci=score.current.ci,
        representative=score.representative,
        seeds=len(group),
        sd=None,
        caveat=" ".join(filter(None, caveats)),
    )
    if len(group) > 1:
        labels, answers = scope.labels[rows], seeds.answers(group, rows)
        each = over_seeds.scores(labels, answers, classes)
        entry["macro_f1"], entry["sd"] = float(each.mean()), float(each.std(ddof=1))
        entry["ci"] = over_seeds.interval(labels, answers, classes)
    return entry, rows


def table(
    storage: Storage, runs: Sequence[str], splits: Sequence[str], task: str | None = None, progress: Progress = SILENT
) -> list[TableEntry]:
    """A run is scored on those of the splits that its dataset has. With none named, on all that it can be but train."""
    if not runs:
        raise HatevizError("A table needs at least one run. Name one.")
    by_group: dict[object, Scope] = {}
    for name in runs:
        scope = open_scope(storage, run=name, task=task, progress=progress)
        by_group.setdefault(seeds.group_of(scope.require_run()) or scope.require_run().id, scope)
    named = list(dict.fromkeys(map(split_name, splits)))
    known = list(dict.fromkeys(split for scope in by_group.values() for split in scope.data.splits))
    if missing := [split for split in named if split not in known]:
        raise unknown("split", missing[0], known)
    cells, scored = [scope.at(split) for scope in by_group.values() for split in _splits(scope, named)], []
    for done, scope in enumerate(cells):
        progress(done / len(cells), "Scoring")
        scored.append(_entry(scope))
    for entry, rows in scored:
        beside = (theirs for other, theirs in scored if _column(other) == _column(entry))
        if any((theirs & ~rows).any() for theirs in beside):
            entry["caveat"] = f"{entry['caveat']} Another run here is scored on rows that this one is not.".strip()
    return [entry for entry, _ in scored]


def _column(entry: TableEntry) -> tuple[str, str, str]:
    return entry["dataset"], entry["task"], entry["split"]


def as_file(entries: Sequence[TableEntry], name: str) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        score_tables.write(path := Path(folder) / name, entries)
        return path.read_bytes()

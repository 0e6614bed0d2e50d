"""New rows for a split that exists, and taking them back.

They get new positions, after every other row. So stored predictions and labels stay as they are, only shorter than
the dataset, and the rise in its revision makes each cache miss.
"""

from dataclasses import replace
from pathlib import Path

import numpy as np

from hateviz.errors import HatevizError, counted, listed, quoted
from hateviz.formats.datasets import appending
from hateviz.formats.datasets.columns import split_name
from hateviz.formats.datasets.dataset import Imported, ImportOptions, Source, interpret
from hateviz.formats.datasets.folders import InputTable, read_inputs
from hateviz.formats.tables.table import Table
from hateviz.naming import operation, option
from hateviz.progress import SILENT, Progress
from hateviz.results.datasets import AppendResult, UndoneAppend
from hateviz.schema import TRAIN, Ints, label_sets
from hateviz.store import claims, datasets, jobs, removing, rows
from hateviz.store.database import Transaction
from hateviz.store.datasets import Dataset
from hateviz.text.copies import copy_key
from hateviz.workspace.datasets.deleting import learners
from hateviz.workspace.datasets.importing import check_size, without_collection
from hateviz.workspace.datasets.splitting import held_out_name
from hateviz.workspace.storage import Storage


def sources_by_likeness(tx: Transaction, data: Dataset, split: str) -> list[Source]:
    """The files that the split came from, in their order, and then the others."""
    sources = rows.sources(tx, data.id)
    of_split = set(np.unique(rows.source_of(sources, np.flatnonzero(data.in_split(split)))).tolist())
    return [sources[start] for start in sorted(sources, key=lambda start: start not in of_split)]


def _check_tasks(data: Dataset, imported: Imported) -> None:
    """A column of another name would make a task that only the new rows have."""
    sets = label_sets(data.tasks)
    if data.tasks and (new := [task.name for task in imported.tasks[len(data.tasks) :] if task.label_set not in sets]):
        raise HatevizError(
            f"{quoted(data.name)} has no task {listed(new)}, only {listed(data.current, 12)}.\n"
            f"Name the file's columns like the tasks, choose some with {option('label')}, "
            f"or first add the task with {operation('add_task')}."
        )


def _settle_ids(tx: Transaction, data: Dataset, imported: Imported) -> None:
    ids, (part,) = np.array(rows.ids(tx, data.id, np.arange(len(data))), dtype=object), imported.parts
    for split in imported.splits:
        in_split = data.in_split(split)
        if held_out_name(split) in data.splits:  # an export puts the two together again
            in_split |= data.in_split(held_out_name(split))
        text_of, new, elsewhere = dict.fromkeys(ids[in_split], ""), set(part.ids), set(ids[~in_split])
        shared = np.array([row for row in np.flatnonzero(in_split).tolist() if ids[row] in new], dtype=np.int64)
        text_of |= zip(ids[shared], rows.texts(tx, data.id, shared), strict=True)
        imported.warnings += appending.settle_ids(part, split, int(in_split.sum()), text_of, elsewhere)
        if both := sum(
            name == split and row_id in elsewhere for row_id, name in zip(part.ids, part.splits, strict=True)
        ):
            imported.warnings.append(
                f"Another split has {counted(both, 'id')} of the new rows too. "
                "A label file needs a split column to tell them apart."
            )


def copy_keys(imported: Imported) -> Ints:
    (part,) = imported.parts
    pairs = zip(part.texts, part.cells, strict=True)
    return np.array([rows.row_key(copy_key(text), part.source, cells) for text, cells in pairs], dtype=np.int64)


def _copy_warnings(tx: Transaction, data: Dataset, imported: Imported) -> list[str]:
    keys, old = copy_keys(imported), rows.copy_keys(tx, data.id)
    splits, warnings = np.array(imported.parts[0].splits, dtype=object), []
    for split in imported.splits:
        for other in data.splits:
            if not (copies := int(np.isin(keys[splits == split], old[data.rows(other)]).sum())):
                continue
            found = f"{quoted(other)} already has the text of {counted(copies, 'new row')}"
            if other == split:
                warnings.append(f"{found}. Such a text now counts more than once.")
            elif TRAIN in (split, other):
                warnings.append(
                    f"{found}. A run that learns such a text is flattered by it. "
                    f"To leave the copies out of train, use {operation('exclude_copies')}."
                )
    return warnings


def _interpret(
    tx: Transaction, data: Dataset, inputs: list[InputTable], options: ImportOptions, progress: Progress
) -> Imported:
    split = split_name(options.split or "")
    if split not in data.splits:
        raise HatevizError(
            f"{quoted(data.name)} has no split {quoted(split)}, only {listed(data.splits)}. "
            f"A new split comes with {operation('import_data')}."
        )
    if len(inputs) > 1:
        raise HatevizError(f"That folder holds {len(inputs)} splits. Append one file at a time.")
    options, warnings = appending.options_like(sources_by_likeness(tx, data, split), inputs[0].table, options)
    imported = interpret(inputs, options, data.tasks, progress)
    imported.warnings += warnings
    imported.parts[0].source = replace(imported.parts[0].source, appended=True)
    _check_tasks(data, imported)
    check_size(data, imported)
    _settle_ids(tx, data, imported)  # which refuses a split that a named column brings
    imported.warnings += _copy_warnings(tx, data, imported)
    return imported


@without_collection()
def preview(
    storage: Storage, dataset: Dataset, inputs: list[InputTable], options: ImportOptions, progress: Progress = SILENT
) -> Imported:
    """What `append` would store, or the refusal that it would give."""
    with storage.db.read() as tx:
        return _interpret(tx, datasets.load(tx, dataset.name, dataset), inputs, options, progress)


@without_collection()
def append(
    storage: Storage,
    dataset: Dataset | str,
    source: Path | Table | list[InputTable],
    options: ImportOptions,
    progress: Progress = SILENT,
) -> AppendResult:
    if isinstance(source, Path):
        source = read_inputs(source, options.reading, progress.between(0, 0.15))
    inputs = [InputTable(source)] if isinstance(source, Table) else source
    with storage.editing(dataset) as (tx, data):
        imported = _interpret(tx, data, inputs, options, progress.between(0.15, 0.3))
        rows.add(tx, data, imported, progress.between(0.3, 1))
        splits = datasets.load(tx, data.name).splits
    return {
        "dataset": data.name,
        "appended": sum(imported.splits.values()),
        "splits": splits,
        "tasks": {task.name: list(task.classes) for task in imported.tasks},
        "warnings": imported.warnings,
    }


def undo_append(storage: Storage, dataset: Dataset | str, start: int | None = None) -> UndoneAppend:
    """Delete the rows that were appended last, or from the position `start`. Rows that others rely on are excluded."""
    with storage.editing(dataset) as (tx, data):
        sources = rows.sources(tx, data.id)
        starts = [at for at, source in sources.items() if source.appended and start in (None, at)]
        if not starts or len(sources) == 1:
            raise HatevizError(f"{quoted(data.name)} has no appended rows to take back.")
        leaving = rows.source_of(sources, np.arange(len(data))) == starts[-1]
        positions, names = np.flatnonzero(leaving), learners(tx, data, leaving)
        # Deleting rows gives the dataset a new id, which would end work that is under way on the old one.
        reasons = {
            f"{listed(names)} learned from them": names,
            "a job is running": jobs.running(tx),
            "somebody is labelling": claims.in_force(tx, data.id),
        }
        if reason := next((reason for reason, applies in reasons.items() if applies), ""):
            datasets.set_excluded(tx, data, positions, True)
            warning = f"The rows were excluded and not deleted, because {reason}."
            return {"removed": 0, "excluded": len(positions), "splits": data.splits, "warnings": [warning]}
        removing.remove_rows(tx, data, ~leaving)
        return {"removed": len(positions), "excluded": 0, "splits": datasets.load(tx, data.name).splits, "warnings": []}

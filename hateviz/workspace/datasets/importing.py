"""Getting rows in."""

import gc
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from hateviz.errors import HatevizError, counted, listed, quoted
from hateviz.formats import limits
from hateviz.formats.datasets.dataset import Imported, ImportOptions, interpret
from hateviz.formats.datasets.folders import InputTable, read_inputs
from hateviz.formats.tables.table import Table
from hateviz.naming import operation, option
from hateviz.progress import SILENT, Progress
from hateviz.results.datasets import ImportResult
from hateviz.store import datasets, rows
from hateviz.store.database import Transaction
from hateviz.store.datasets import Dataset
from hateviz.workspace.storage import Storage, checked_name


@contextmanager
def without_collection() -> Iterator[None]:
    """Python's cycle collector walks every row again and again, and a table has no cycles."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


@without_collection()
def preview(
    storage: Storage, name: str, inputs: list[InputTable], options: ImportOptions, progress: Progress = SILENT
) -> Imported:
    """What `import_rows` would store, or the refusal that it would give."""
    name = checked_name("dataset", name)
    return _interpret(storage.dataset(name) if name in storage.dataset_names() else None, inputs, options, progress)


@without_collection()
def import_rows(
    storage: Storage,
    name: str,
    source: Path | Table | list[InputTable],
    options: ImportOptions,
    progress: Progress = SILENT,
    about: str = "",
) -> ImportResult:
    name = checked_name("dataset", name)
    if isinstance(source, Path):
        source = read_inputs(source, options.reading, progress.between(0, 0.15))
    inputs = [InputTable(source)] if isinstance(source, Table) else source
    with storage.db.write() as tx:
        datasets.create_if_new(tx, name, about)
        datasets.lock(tx, name)
        data = datasets.load(tx, name)
        imported = _interpret(data, inputs, options, progress.between(0.15, 0.3))
        if shared := _count_shared_ids(tx, data, imported):
            imported.warnings.append(
                f"{counted(shared, 'id')} also stand in another split. "
                "A label file needs a split column to tell them apart."
            )
        rows.add(tx, data, imported, progress.between(0.3, 1))
    if not imported.tasks:
        imported.warnings.append(f"The dataset has no task yet. Name its classes with {operation('add_task')}.")
    imported.warnings += [
        f"The column {quoted(task.name)} holds no labels yet. Name its classes with {operation('add_task')}."
        for task in imported.tasks
        if not task.classes
    ]
    classes = {task.name: list(task.classes) for task in imported.tasks}
    return {"dataset": name, "splits": storage.dataset(name).splits, "tasks": classes, "warnings": imported.warnings}


def _interpret(data: Dataset | None, inputs: list[InputTable], options: ImportOptions, progress: Progress) -> Imported:
    imported = interpret(inputs, options, data.tasks if data else (), progress)
    splits = data.splits if data else {}
    for split in imported.splits:
        checked_name("split", split)
    if data and (taken := [split for split in imported.splits if split in splits]):
        raise HatevizError(
            f"{quoted(data.name)} already has the split {listed(taken)}. "
            f"Name another with {option('split')}, or import under another dataset name.\n"
            f"To add rows to that split, use {operation('append')}."
        )
    check_size(data, imported)
    return imported


def check_size(data: Dataset | None, imported: Imported) -> None:
    sizes = Counter(data.splits if data else {}) + Counter(imported.splits)
    if sizes.total() > limits.ROWS or len(sizes) > limits.SPLITS:
        raise HatevizError(
            f"A dataset holds at most {limits.ROWS:,} rows in {limits.SPLITS} splits. Import under another name."
        )


def _count_shared_ids(tx: Transaction, data: Dataset, imported: Imported) -> int:
    new = [row_id for part in imported.parts for row_id in part.ids]
    distinct = set(new)
    return len(new) - len(distinct) + len(distinct.intersection(rows.ids(tx, data.id, np.arange(len(data)))))

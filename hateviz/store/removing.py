"""Deleting some rows of a dataset.

A row's position never changes under one dataset id, and caches, open pages and work under way rely on that. So the
rows that stay move to a new id, where they are numbered afresh, and the old dataset is deleted with what is left in it.
"""

from dataclasses import replace
from itertools import compress

import numpy as np
import sqlalchemy as sa

from hateviz.schema import Bools
from hateviz.store import arrays, datasets, documents, rows, tables, tasks, votes
from hateviz.store.database import Transaction
from hateviz.store.datasets import SEARCH, SPLIT, Dataset
from hateviz.store.tasks import StoredTask


def remove_rows(tx: Transaction, old: Dataset, stays: Bools) -> None:
    split_names = [name for index, name in enumerate(old.split_names) if (old.split_of[stays] == index).any()]
    new_id = _successor(tx, old, split_names)
    merges = set(map(int, documents.every(tx, old.id, documents.MERGE)))
    _move_actions(tx, old, new_id, stays, merges)
    for table in (tables.rows, tables.label_events, tables.current_labels):
        _move_rows(tx, table, old.id, new_id, stays)
    _move_sources(tx, old.id, new_id, stays)
    _move_arrays(tx, old, new_id, stays, split_names)
    for kind in (documents.RESULT, documents.ROW_LIST):  # they name rows by position
        documents.delete(tx, old.id, kind)
    for table in (tables.tasks, tables.runs, tables.documents):
        tx.execute(table.update().where(table.c.dataset_id == old.id).values(dataset_id=new_id))
    _cut_predictions(tx, new_id, stays)
    if not merges:  # undoing one needs the classes that it knew
        _drop_what_only_they_brought(tx, old, new_id, stays)
    datasets.delete(tx, old.id)


def _successor(tx: Transaction, old: Dataset, split_names: list[str]) -> int:
    table = tables.datasets
    tx.execute(table.update().where(table.c.id == old.id).values(name=f"\n{old.id}"))  # no user's name has a line end
    values = {"name": old.name, "about": old.about, "splits": split_names, "label_version": old.label_version}
    new_id: int = tx.execute(table.insert().returning(table.c.id), values | {"revision": old.revision + 1}).scalar_one()
    return new_id


def _move_actions(tx: Transaction, old: Dataset, new_id: int, stays: Bools, merges: set[int]) -> None:
    """An action on removed rows alone goes with them, and so does its undoing, or Undo would take back nothing."""
    event, action = tables.label_events.c, tables.actions.c
    events = tx.execute(sa.select(event.version, event.position).where(event.dataset_id == old.id)).all()
    emptied = {version for version, _ in events} - {version for version, position in events if stays[position]}
    for batch in rows.batched(sorted(emptied - merges)):
        about_them = sa.func.coalesce(action.undoes, action.version).in_(batch)
        tx.execute(tables.actions.delete().where(action.dataset_id == old.id, about_them))
    tx.execute(tables.actions.update().where(action.dataset_id == old.id).values(dataset_id=new_id))


def _move_rows(tx: Transaction, table: sa.Table, old_id: int, new_id: int, stays: Bools) -> None:
    """One update for each unbroken stretch of rows that stay."""
    starts, ends = np.flatnonzero(np.diff(stays, prepend=False, append=False)).reshape(-1, 2).T
    shifts, position = np.cumsum(~stays)[starts], table.c.position
    low, high, shift = (sa.bindparam(name, type_=sa.Integer) for name in ("low", "high", "shift"))
    update = table.update().where(table.c.dataset_id == old_id, position >= low, position < high)
    stretches = zip(starts.tolist(), ends.tolist(), shifts.tolist(), strict=True)
    tx.execute(
        update.values(dataset_id=new_id, position=position - shift),
        [{"low": start, "high": end, "shift": by} for start, end, by in stretches],
    )


def _move_sources(tx: Transaction, old_id: int, new_id: int, stays: Bools) -> None:
    sources = rows.sources(tx, old_id)
    for (start, source), end in zip(sources.items(), [*list(sources)[1:], len(stays)], strict=True):
        if stays[start:end].any():
            rest = source.keeping(np.flatnonzero(stays[start:end]).tolist())
            values = {"dataset_id": new_id, "start": int(stays[:start].sum()), "definition": rest.to_json()}
            tx.execute(tables.sources.insert(), values)


def _move_arrays(tx: Transaction, old: Dataset, new_id: int, stays: Bools, split_names: list[str]) -> None:
    for name, array in arrays.every(tx, tables.dataset_arrays, old.id):
        if name == SEARCH:
            lines = compress(array.tobytes().split(b"\n"), stays)
            rest = np.frombuffer(b"\n".join(lines) + b"\n", np.uint8)
        elif name.startswith(votes.PREFIX):
            rest = votes.keeping(array, stays)
        else:
            rest = array[stays[: len(array)]]
        if name == SPLIT:
            rest = (np.cumsum([split in split_names for split in old.split_names]) - 1).astype(np.int16)[rest]
        datasets.put_array(tx, new_id, name, rest)


def _cut_predictions(tx: Transaction, dataset_id: int, stays: Bools) -> None:
    run = tables.runs.c
    update = tables.runs.update().where(run.dataset_id == dataset_id).values(revision=run.revision + 1)
    for run_id in tx.scalars(update.returning(run.id)).all():
        for name, array in arrays.every(tx, tables.run_arrays, run_id):
            if "classes." not in name:  # the one kind that has a value for each class, and not for each row
                arrays.put(tx, tables.run_arrays, run_id, name, array[stays[: len(array)]])


def _highest_code_in_use(tx: Transaction, dataset_id: int, task: StoredTask, size: int) -> int:
    """Among the labels, the votes, the log and the runs. Negative if the task has no label and no run."""
    event, run = tables.label_events.c, tables.runs.c
    of_task = event.dataset_id == dataset_id, event.task_id == task.id
    codes = [
        votes.highest_code(tx, dataset_id, task),
        int(datasets.imported_codes(tx, dataset_id, task.id, size).max()),
    ]
    codes += tx.scalars(sa.select(event.label).where(*of_task).distinct())
    for run_id in tx.scalars(sa.select(run.id).where(run.dataset_id == dataset_id)).all():
        if (classes := arrays.get(tx, tables.run_arrays, run_id, f"classes.{task.id}")) is not None:
            codes += classes.tolist()
    return max(codes)


def _drop_what_only_they_brought(tx: Transaction, old: Dataset, new_id: int, stays: Bools) -> None:
    """A later file may have added classes at the end of a task, or a whole task."""
    first_source_end = [*rows.sources(tx, old.id), len(old)][1]
    in_files = {name for source in rows.sources(tx, new_id).values() for name in (*source.labels, *source.placements)}
    parents = set[str | None]()
    for stored in reversed(old.stored_tasks):
        task, codes = stored.task, datasets.imported_codes(tx, old.id, stored.id, len(old))
        in_use = _highest_code_in_use(tx, new_id, stored, int(stays.sum()))
        is_free = task.name not in parents and (codes[~stays] >= 0).any()
        if is_free and in_use < 0 and task.name not in in_files and stored is not old.stored_tasks[0]:
            tasks.save(tx, stored, hidden=True)
            continue
        parents.add(task.parent)
        count = max(in_use + 1, int(codes[:first_source_end].max()) + 1, 2)
        is_unmerged = stored.meanings == tuple(range(len(task.classes)))
        only_theirs = set(range(count, len(task.classes))) <= set(codes[~stays].tolist())
        if is_free and is_unmerged and only_theirs and not task.parent and not task.codes:
            shorter = replace(task, classes=task.classes[:count])
            respelled = tuple(code for code in stored.respelled if code < count)
            tasks.save(tx, replace(stored, task=shorter, meanings=stored.meanings[:count], respelled=respelled))

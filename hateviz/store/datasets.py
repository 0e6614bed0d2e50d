"""A dataset at one moment: everything about its rows but their texts."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import sqlalchemy as sa
from numpy.typing import NDArray

from hateviz.errors import unknown
from hateviz.schema import DEV, TEST, TRAIN, UNLABELLED, Bools, Ints, Labels, Tasks
from hateviz.store import arrays, tables, tasks
from hateviz.store.database import Transaction, insert_into
from hateviz.store.tasks import StoredTask

SPLIT, EXCLUDED, COPY_KEY, SEARCH = "split", "excluded", "copy_key", "search"


@dataclass(frozen=True, eq=False)
class Dataset:
    """A row is known by its position, which never changes."""

    id: int
    name: str
    about: str
    revision: int
    """Rises with any change but a label's."""
    label_version: int
    stored_tasks: tuple[StoredTask, ...]
    split_names: tuple[str, ...]
    split_of: NDArray[np.int16]
    excluded: Bools
    imported: Labels
    current: Labels
    answered: dict[str, Bools]
    """Whether anybody has given or confirmed that label since import."""

    def __len__(self) -> int:
        return len(self.split_of)

    @cached_property
    def tasks(self) -> Tasks:
        return tuple(stored.task for stored in self.stored_tasks)

    @cached_property
    def splits(self) -> dict[str, int]:
        sizes = {name: int(np.count_nonzero(self.split_of == i)) for i, name in enumerate(self.split_names)}
        return {name: sizes[name] for name in (TRAIN, DEV, TEST, *sizes) if sizes.get(name)}

    @property
    def stamp(self) -> str:
        return f"{self.revision}.{self.label_version}"

    def stored(self, task: str) -> StoredTask:
        return next(stored for stored in self.stored_tasks if stored.task.name == task)

    def in_split(self, split: str) -> Bools:
        if split not in self.splits:
            raise unknown("split", split, self.splits)
        flags: Bools = self.split_of == self.split_names.index(split)
        return flags

    def rows(self, split: str) -> Ints:
        """The rows that training and scoring use."""
        return np.flatnonzero(self.in_split(split) & ~self.excluded)

    def split_at(self, position: int) -> str:
        return self.split_names[int(self.split_of[position])]

    def labels_at(self, position: int) -> dict[str, int]:
        return {name: int(labels[position]) for name, labels in self.current.items()}


def names(tx: Transaction) -> list[str]:
    return list(tx.scalars(sa.select(tables.datasets.c.name).order_by(tables.datasets.c.id)))


def create_if_new(tx: Transaction, name: str, about: str) -> None:
    values = {"name": name, "about": about, "splits": [], "revision": 0, "label_version": 0}
    tx.execute(insert_into(tx, tables.datasets).values(values).on_conflict_do_nothing(index_elements=["name"]))


def lock(tx: Transaction, name: str) -> None:
    """Writers of one dataset take turns, so that its label versions come in the order of their commits.

    On PostgreSQL, the writer that was waited for may have put another dataset under that name, so it looks twice.
    """
    query = sa.select(tables.datasets.c.id).where(tables.datasets.c.name == name).with_for_update(key_share=True)
    if tx.scalar(query) is None:
        tx.execute(query)


def id_of(tx: Transaction, name: str) -> int | None:
    dataset_id: int | None = tx.scalar(sa.select(tables.datasets.c.id).where(tables.datasets.c.name == name))
    return dataset_id


def revise(tx: Transaction, dataset_id: int, **values: Any) -> None:
    table = tables.datasets
    tx.execute(table.update().where(table.c.id == dataset_id).values(revision=table.c.revision + 1, **values))


def delete(tx: Transaction, dataset_id: int) -> None:
    tx.execute(tables.datasets.delete().where(tables.datasets.c.id == dataset_id))


def get_array(tx: Transaction, dataset_id: int, name: str) -> NDArray[Any] | None:
    return arrays.get(tx, tables.dataset_arrays, dataset_id, name)


def put_array(tx: Transaction, dataset_id: int, name: str, array: NDArray[Any]) -> None:
    arrays.put(tx, tables.dataset_arrays, dataset_id, name, array)


def imported_codes(tx: Transaction, dataset_id: int, task_id: int, size: int) -> Ints:
    return arrays.padded(get_array(tx, dataset_id, f"imported.{task_id}"), size, UNLABELLED, np.int64)


def put_imported_codes(tx: Transaction, dataset_id: int, task_id: int, codes: Ints) -> None:
    put_array(tx, dataset_id, f"imported.{task_id}", codes.astype(np.int16))


def set_splits(tx: Transaction, dataset: Dataset, moves: dict[str, Ints], size: int | None = None) -> None:
    split_names = list(dict.fromkeys([*dataset.split_names, *moves]))
    split_of = arrays.padded(dataset.split_of, size or len(dataset), 0, np.int16)
    for name, positions in moves.items():
        split_of[positions] = split_names.index(name)
    put_array(tx, dataset.id, SPLIT, split_of)
    revise(tx, dataset.id, splits=split_names)


def set_excluded(tx: Transaction, dataset: Dataset, positions: Ints, excluded: bool) -> None:
    flags = dataset.excluded.copy()
    flags[positions] = excluded
    put_array(tx, dataset.id, EXCLUDED, flags)
    revise(tx, dataset.id)


def load(tx: Transaction, name: str, known: Dataset | None = None) -> Dataset:
    """With an earlier load as `known`, only the labels given since are read."""
    head = tx.execute(tables.datasets.select().where(tables.datasets.c.name == name)).one_or_none()
    if head is None:
        raise unknown("dataset", name, names(tx))
    is_same = known and (known.id, known.revision) == (head.id, head.revision)
    if known is None or not is_same or known.label_version > head.label_version:
        known = _as_imported(tx, head)
    return known if known.label_version == head.label_version else _with_new_labels(tx, known, head.label_version)


def _as_imported(tx: Transaction, head: sa.Row[Any]) -> Dataset:
    stored_split = get_array(tx, head.id, SPLIT)
    split_of = np.zeros(0, np.int16) if stored_split is None else stored_split
    size, stored_tasks = len(split_of), tasks.load(tx, head.id)
    imported = {s.task.name: s.decode(imported_codes(tx, head.id, s.id, size)) for s in stored_tasks}
    excluded = arrays.padded(get_array(tx, head.id, EXCLUDED), size, False, bool)
    answered = {name: np.zeros(size, dtype=bool) for name in imported}
    identity = head.id, head.name, head.about, head.revision
    return Dataset(*identity, 0, stored_tasks, tuple(head.splits), split_of, excluded, imported, imported, answered)


def _with_new_labels(tx: Transaction, known: Dataset, version: int) -> Dataset:
    table = tables.current_labels.c
    query = sa.select(table.task_id, table.position, table.label, table.answered)
    newer = tx.execute(query.where(table.dataset_id == known.id, table.version > known.label_version))
    changes = np.array([tuple(row) for row in newer], dtype=np.int64).reshape(-1, 4)
    current, answered = dict(known.current), dict(known.answered)
    for stored in known.stored_tasks:
        name = stored.task.name
        (_, positions, labels, flags) = changes[changes[:, 0] == stored.id].T
        current[name] = current[name].copy()
        answered[name] = answered[name].copy()
        current[name][positions] = stored.decode(labels)
        answered[name][positions] = flags
    return replace(known, label_version=version, current=current, answered=answered)

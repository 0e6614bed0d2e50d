"""Tasks as stored. A stored label never changes; merging classes changes only what it means."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from hateviz.schema import NOT_APPLICABLE, UNLABELLED, Ints, Task
from hateviz.store import tables
from hateviz.store.database import Transaction


@dataclass(frozen=True)
class StoredTask:
    id: int
    task: Task
    meanings: tuple[int, ...]
    """For each stored label, today's class."""
    respelled: tuple[int, ...] = ()
    """The stored labels whose name has changed since import."""

    def decode(self, stored: Ints) -> Ints:
        # The two negative codes index from the end.
        return np.array([*self.meanings, NOT_APPLICABLE, UNLABELLED], dtype=np.int64)[stored]

    def encode(self, labels: Ints) -> Ints:
        firsts = [self.meanings.index(label) for label in range(len(self.task.classes))]
        return np.array([*firsts, NOT_APPLICABLE, UNLABELLED], dtype=np.int64)[labels]

    def meaning(self, stored: int) -> int:
        return self.meanings[stored] if stored >= 0 else stored

    def code(self, label: int) -> int:
        return self.meanings.index(label) if label >= 0 else label

    def codes_of(self, label: int) -> set[int]:
        return {code for code, meaning in enumerate(self.meanings) if meaning == label}

    def edited(self, **changes: Any) -> "StoredTask":
        return replace(self, task=replace(self.task, **changes))

    def grown(self, task: Task) -> "StoredTask":
        """With classes added at the end."""
        added = range(len(self.task.classes), len(task.classes))
        return replace(self, task=task, meanings=(*self.meanings, *added))


def load(tx: Transaction, dataset_id: int) -> tuple[StoredTask, ...]:
    table = tables.tasks
    rows = tx.execute(table.select().where(table.c.dataset_id == dataset_id, ~table.c.hidden).order_by(table.c.id))
    return tuple(StoredTask(r.id, Task.from_json(r.definition), tuple(r.meanings), tuple(r.respelled)) for r in rows)


def _columns(stored: StoredTask, hidden: bool = False) -> dict[str, object]:
    codes = {"meanings": stored.meanings, "respelled": stored.respelled}
    return {"definition": stored.task.to_json(), "hidden": hidden, **codes}


def add(tx: Transaction, dataset_id: int, task: Task) -> StoredTask:
    new = StoredTask(0, task, tuple(range(len(task.classes))))
    insert = tables.tasks.insert().values(dataset_id=dataset_id, **_columns(new)).returning(tables.tasks.c.id)
    return replace(new, id=tx.execute(insert).scalar_one())


def save(tx: Transaction, stored: StoredTask, hidden: bool = False) -> None:
    tx.execute(tables.tasks.update().where(tables.tasks.c.id == stored.id).values(_columns(stored, hidden)))

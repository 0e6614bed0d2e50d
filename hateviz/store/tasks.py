"""Tasks as stored. A stored label never changes; merging classes changes only what it means."""

from dataclasses import dataclass, replace
from functools import cached_property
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
    retired: tuple[tuple[int, str], ...] = ()
    """The stored labels whose class has gone, each with the name that it had. Nothing new is stored as one."""
    dropped: tuple[int, ...] = ()
    """The retired ones whose class was removed, not merged. Only undone events have them."""

    @cached_property
    def _codes(self) -> list[int]:
        """For each class, the label that it is stored as."""
        retired = dict(self.retired)
        return [min(self.codes_of(label) - retired.keys()) for label in range(len(self.task.classes))]

    def decode(self, stored: Ints) -> Ints:
        # The two negative codes index from the end.
        return np.array([*self.meanings, NOT_APPLICABLE, UNLABELLED], dtype=np.int64)[stored]

    def encode(self, labels: Ints) -> Ints:
        return np.array([*self._codes, NOT_APPLICABLE, UNLABELLED], dtype=np.int64)[labels]

    def meaning(self, stored: int) -> int:
        return self.meanings[stored] if stored >= 0 else stored

    def code(self, label: int) -> int:
        return self._codes[label] if label >= 0 else label

    def codes_of(self, label: int) -> set[int]:
        return {code for code, meaning in enumerate(self.meanings) if meaning == label}

    def written_name(self, stored: int) -> str | None:
        """The class that was given, even if it has been merged into another since."""
        return dict(self.retired).get(stored) or self.task.class_name(self.meaning(stored))

    def edited(self, **changes: Any) -> "StoredTask":
        return replace(self, task=replace(self.task, **changes))

    def retiring(self, codes: set[int]) -> "StoredTask":
        named = ((code, self.task.classes[self.meanings[code]]) for code in sorted(codes - dict(self.retired).keys()))
        return replace(self, retired=(*self.retired, *named))

    def grown(self, task: Task) -> "StoredTask":
        """With classes added at the end. One that had been dropped gets its code back."""
        meanings, retired = list(self.meanings), dict(self.retired)
        spare = {retired[code]: code for code in self.dropped}
        for label in range(len(self.task.classes), len(task.classes)):
            if (code := spare.pop(task.classes[label], None)) is None:
                meanings.append(label)
            else:
                meanings[code] = label
                del retired[code]
        dropped = tuple(code for code in self.dropped if code in retired)
        return replace(self, task=task, meanings=tuple(meanings), retired=tuple(retired.items()), dropped=dropped)

    def shrunk(self, size: int) -> "StoredTask":
        """With only its first classes. A code must mean something, so those of the others mean the first."""
        codes = {code for code, label in enumerate(self.meanings) if label >= size}
        meanings = tuple(0 if code in codes else label for code, label in enumerate(self.meanings))
        shrunk = self.retiring(codes).edited(classes=self.task.classes[:size])
        return replace(shrunk, meanings=meanings, dropped=(*self.dropped, *sorted(codes)))


def load(tx: Transaction, dataset_id: int, hidden_too: bool = False) -> tuple[StoredTask, ...]:
    """A task that was merged into another is hidden."""
    query = tables.tasks.select().where(tables.tasks.c.dataset_id == dataset_id).order_by(tables.tasks.c.id)
    return tuple(
        StoredTask(
            row.id,
            Task.from_json(row.definition),
            tuple(row.meanings),
            tuple(row.respelled),
            tuple((code, name) for code, name in row.definition.get("retired", ())),
            tuple(row.definition.get("dropped", ())),
        )
        for row in tx.execute(query)
        if hidden_too or not row.hidden
    )


def _columns(stored: StoredTask, hidden: bool = False) -> dict[str, object]:
    definition = stored.task.to_json() | {"retired": stored.retired, "dropped": stored.dropped}
    return {"definition": definition, "meanings": stored.meanings, "respelled": stored.respelled, "hidden": hidden}


def add(tx: Transaction, dataset_id: int, task: Task) -> StoredTask:
    new = StoredTask(0, task, tuple(range(len(task.classes))))
    insert = tables.tasks.insert().values(dataset_id=dataset_id, **_columns(new)).returning(tables.tasks.c.id)
    return replace(new, id=tx.execute(insert).scalar_one())


def save(tx: Transaction, stored: StoredTask, hidden: bool = False) -> None:
    tx.execute(tables.tasks.update().where(tables.tasks.c.id == stored.id).values(_columns(stored, hidden)))

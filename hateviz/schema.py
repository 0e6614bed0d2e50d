"""Tasks and labels, and the rules by which one task nests in another.

A label is a class's position in its task, or one of the two negative codes below.
"""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from enum import IntEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hateviz.errors import unknown

UNLABELLED = -1
NOT_APPLICABLE = -2

TRAIN, DEV, TEST = "train", "dev", "test"

Ints = NDArray[np.int64]
Floats = NDArray[np.floating[Any]]
Bools = NDArray[np.bool_]
Labels = dict[str, Ints]
"""For each task, one label a row."""
Scores = dict[str, Floats]
"""For each task, rows by classes. A child's probabilities assume that it applies."""


def spoken(task: str, name: str) -> str:
    """A class as a sentence names it. A bare number says little, so it is given its task's name."""
    return f"{task}={name}" if name.isdecimal() and len(task) <= 12 else name


class Role(IntEnum):
    """What a row was to the model that made its prediction."""

    MISSING = 0
    UNSEEN = 1
    OUT_OF_FOLD = 2
    TUNED = 3
    FITTED = 4


@dataclass(frozen=True)
class Task:
    name: str
    classes: tuple[str, ...]
    parent: str | None = None
    under: tuple[tuple[int, ...], ...] = ()
    """For each class, the parent's classes that allow it."""
    fallback: int | None = None
    """The class that a row counts as where the task does not apply, as HatEval's TR counts as 0."""
    codes: tuple[str, ...] = ()
    """Second names for the classes, where the dataset defines them, as TweetEval's numbers."""
    label_set: str | None = None
    """The set in which this is one label. Such a task has no parent, and two classes: no, then yes."""

    def index(self, name: str) -> int:
        if name not in self.classes:
            raise unknown(f"{self.name} class", name, self.classes)
        return self.classes.index(name)

    def class_name(self, label: int) -> str | None:
        code = self.fallback if label == NOT_APPLICABLE else label
        return self.classes[code] if code is not None and code >= 0 else None

    def title(self, label: int) -> str:
        name = self.class_name(label)
        lacking = "does not apply" if label == NOT_APPLICABLE else "no label"
        return lacking if name is None else spoken(self.name, name)

    @property
    def applies_under(self) -> tuple[int, ...]:
        return tuple(sorted({parent for parents in self.under for parent in parents}))

    def allowed(self, parent_label: int) -> list[int]:
        return [label for label, parents in enumerate(self.under) if parent_label in parents]

    def scored(self, labels: Ints) -> Ints:
        """Labels as the official scores count them. Rows that stay negative are not scored."""
        if self.fallback is None:
            return labels
        return np.where(labels == NOT_APPLICABLE, self.fallback, labels)

    def to_json(self) -> dict[str, Any]:
        return {key: value for key, value in asdict(self).items() if key != "label_set" or value}

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> "Task":
        under = tuple(tuple(parents) for parents in data["under"])
        nesting = data["parent"], under, data["fallback"]
        return cls(data["name"], tuple(data["classes"]), *nesting, tuple(data["codes"]), data.get("label_set"))


Tasks = tuple[Task, ...]
"""Parents come before their children."""


def label_sets(tasks: Sequence[Task]) -> dict[str, Tasks]:
    """Each label set's tasks, by its name. A task that has gained a third class is no longer a label."""
    members = [task for task in tasks if len(task.classes) == 2]
    names = dict.fromkeys(task.label_set for task in members)
    return {name: tuple(task for task in members if task.label_set == name) for name in names if name}


def find_task(tasks: Sequence[Task], name: str | None) -> Task:
    """The task of that name, or the first."""
    for task in tasks:
        if name is None or task.name.casefold() == name.casefold():
            return task
    raise unknown("task", name or "to work on", [task.name for task in tasks])


def _best_under(task: Task, probabilities: Floats, parent: Ints) -> Ints:
    allowed = np.stack([np.isin(parent, parents) for parents in task.under], axis=1)
    best = np.where(allowed, probabilities, -1.0).argmax(axis=1)
    return np.where(allowed.any(axis=1), best, NOT_APPLICABLE)


def decide(tasks: Tasks, probabilities: Scores) -> Labels:
    """One prediction a task, none of which contradicts its parent's."""
    decided: Labels = {}
    for task in tasks:
        if task.name not in probabilities:
            continue
        if task.parent in decided:
            decided[task.name] = _best_under(task, probabilities[task.name], decided[task.parent])
        else:
            decided[task.name] = probabilities[task.name].argmax(axis=1)
    return decided


def decide_for_scoring(tasks: Tasks, task: Task, probabilities: Scores) -> Ints:
    """The predictions that a task is scored on.

    A task with a fallback is scored on every row, so its parent's prediction decides whether it
    applies. Any other is scored only where it truly applies, so it answers as if it did.
    """
    if task.fallback is not None:
        return task.scored(decide(tasks, probabilities)[task.name])
    return _assuming_it_applies(tasks, task, probabilities)


def _assuming_it_applies(tasks: Tasks, task: Task, probabilities: Scores) -> Ints:
    if task.parent is None or task.parent not in probabilities:
        likeliest: Ints = probabilities[task.name].argmax(axis=1)
        return likeliest
    of_parent = probabilities[task.parent]
    possible = np.isin(np.arange(of_parent.shape[1]), task.applies_under)
    restricted = {**probabilities, task.parent: np.where(possible, of_parent, -0.5)}
    parent = _assuming_it_applies(tasks, find_task(tasks, task.parent), restricted)
    return _best_under(task, probabilities[task.name], parent)


def _ruled_out(task: Task, parent: Ints) -> Bools:
    flags: Bools = (parent != UNLABELLED) & ~np.isin(parent, task.applies_under)
    return flags


def as_given(tasks: Tasks, probabilities: Scores, has_probabilities: bool) -> Labels:
    """Imported predictions, with each task's own answer even where that contradicts its parent's.

    A row of zeros is no answer, and among bare labels an even row is the answer "does not apply". Probabilities cannot
    say that, except by favouring a fallback, so without one they answer only where the parent allows.
    """
    given: Labels = {}
    for task in (task for task in tasks if task.name in probabilities):
        values = probabilities[task.name]
        labels = np.where(values.any(axis=1), values.argmax(axis=1), UNLABELLED)
        if task.parent and not has_probabilities:
            labels[(labels >= 0) & (values.max(axis=1) < 0.999)] = NOT_APPLICABLE
        if task.parent in given:
            is_silent = (labels == UNLABELLED) | (has_probabilities and task.fallback is None)
            labels[is_silent & _ruled_out(task, given[task.parent])] = NOT_APPLICABLE
        given[task.name] = labels
    return given


def contradictions(tasks: Tasks, labels: Labels) -> Bools:
    """The rows in which a task's answer cannot stand beside its parent's."""
    flags = np.zeros(len(next(iter(labels.values()))), dtype=bool)
    for task in tasks:
        if task.name not in labels or task.parent not in labels:
            continue
        answer, parent = task.scored(labels[task.name]), labels[task.parent]
        fits = _ruled_out(task, parent) & (answer == task.scored(np.array(NOT_APPLICABLE)))
        for label, parents in enumerate(task.under):
            fits |= (answer == label) & np.isin(parent, parents)
        flags |= ~fits & (answer != UNLABELLED) & (parent != UNLABELLED)
    return flags


def unconditional(task: Task, probabilities: Scores) -> Floats:
    """Probabilities over the classes as they are scored: a fallback gains the parent's remainder."""
    conditional = probabilities[task.name]
    if task.fallback is None or task.parent not in probabilities:
        return conditional
    applies = probabilities[task.parent][:, list(task.applies_under)].sum(axis=1)
    joint: Floats = conditional * applies[:, None]
    joint[:, task.fallback] += 1 - applies
    return joint


def settle(tasks: Tasks, labels: Mapping[str, int]) -> dict[str, int]:
    """One row's labels with each child brought in line with its parent."""
    settled = dict(labels)
    for task in tasks:
        if task.parent is None:
            continue
        parent = settled[task.parent]
        allowed = task.allowed(parent)
        if parent != UNLABELLED and not allowed:
            settled[task.name] = NOT_APPLICABLE
        elif settled[task.name] not in allowed:
            settled[task.name] = UNLABELLED
    return settled

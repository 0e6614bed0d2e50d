"""From predicted classes or scores, in a file or in memory, to a probability for each of a task's classes."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from hateviz.errors import HatevizError, counted, listed, quoted
from hateviz.formats.datasets.labels import DOES_NOT_APPLY, as_number, class_lookup, label_key
from hateviz.formats.tables.table import Cell, cell_text
from hateviz.naming import option
from hateviz.schema import Floats, Task

_ROUNDING = 1e-3

Lookup = Mapping[str, int]
"""A class by each `label_key` that stands for it."""
Place = Callable[[int], str]
"""Names a row in a refusal."""


def lookup_of(task: Task, mapping: Mapping[str, str]) -> Lookup:
    return class_lookup(task) | {label_key(theirs): task.index(ours) for theirs, ours in mapping.items()}


def is_missing(cell: Cell) -> bool:
    """Blank, or what a data frame or a database writes for that. `none` is often a class, and is not among them."""
    return cell is None or str(cell).strip().casefold() in ("", "nan", "na", "n/a", "<na>", "null")


def one_hot(cells: Sequence[Cell], task: Task, lookup: Lookup, place: Place) -> Floats:
    """Zeros where there is no answer, and equal shares for the answer that a nested task does not apply."""
    probabilities = np.zeros((len(cells), len(task.classes)))
    for row, key in enumerate(map(label_key, cells)):
        if key in lookup:
            probabilities[row, lookup[key]] = 1
        elif task.parent and key and key in DOES_NOT_APPLY:
            probabilities[row] = 1 / len(task.classes)
        elif not is_missing(key):
            name = cell_text(cells[row])
            fix = (
                "A score needs the name of its class."
                if 0 < (as_number(name) or 0) < 1
                else f"Say what it means, with {option('mapping', {name[:60]: 'CLASS'})}."
            )
            raise HatevizError(f"{place(row)}: {quoted(name)} is not one of {listed(task.classes, 12)}.\n{fix}")
    return probabilities


def from_scores(scores: Floats, labels: Sequence[int], task: Task, place: Place) -> Floats:
    """`labels` has each column's class. Of two classes, one is enough."""
    if len(wrong := np.argwhere(~((scores >= -_ROUNDING) & (scores <= 1 + _ROUNDING)))):
        raise HatevizError(
            f"{place(wrong[0, 0])}: {scores[tuple(wrong[0])]:g} is not a probability. "
            f"Give numbers from 0 to 1, not logits."
        )
    probabilities = scores.clip(0, 1) @ np.eye(len(task.classes))[list(labels)]
    if len(set(labels)) == 1 and len(task.classes) == 2:
        probabilities[:, 1 - labels[0]] = 1 - probabilities[:, labels[0]]
    totals = probabilities.sum(axis=1)
    if len(off := np.flatnonzero(np.abs(totals - 1) > 0.02 + 0.005 * len(task.classes))):
        raise HatevizError(f"{place(off[0])}: the probabilities add up to {totals[off[0]]:.2f}. They must add up to 1.")
    normalised: Floats = probabilities / totals[:, None]
    return normalised


def as_array(values: Any, whose: str) -> Any:
    """One value a row, or a number for each class."""
    try:
        array = np.asarray(values, dtype=float) if np.ndim(values) == 2 else np.asarray(values, dtype=object)
    except (TypeError, ValueError):
        array = np.array(None)
    if array.ndim not in (1, 2):
        raise HatevizError(f"{whose} must have a row for each text, with its class or each class's probability.")
    return array


def _of_classes(names: Sequence[str], task: Task, lookup: Lookup, whose: str) -> Floats:
    """A model answers every text. Where a nested task does not apply, its classes are equally likely."""
    probabilities = one_hot(names, task, lookup, lambda _: whose)
    if (unanswered := ~probabilities.any(axis=1)).any() and not task.parent:
        raise HatevizError(f"{whose} has {quoted(names[int(unanswered.argmax())])} in the place of a class.")
    probabilities[unanswered] = 1 / len(task.classes)
    return probabilities


def probabilities_of(output: Any, task: Task, mapping: Mapping[str, str], classes: Any = None) -> tuple[Floats, bool]:
    """A model's output, and whether it holds probabilities. `classes` names an array's columns, if not the task's."""
    whose, lookup = "The model's output", lookup_of(task, mapping)
    array = as_array(output, whose)
    classes = getattr(output, "columns", classes)
    if array.ndim == 1 and len(array) and all(isinstance(row, Mapping) for row in array):
        classes = list(dict.fromkeys(name for row in array for name in row))
        array = as_array([[row.get(name, 0) for name in classes] for row in array], whose)
    if array.ndim == 1:
        return _of_classes(list(map(str, array)), task, lookup, whose), False
    names = task.classes if classes is None else list(map(str, classes))
    if array.shape[1] != len(names):
        raise HatevizError(f"{whose} has {counted(array.shape[1], 'column')} for the classes {listed(names, 12)}.")
    labels = range(len(names)) if classes is None else _of_classes(names, task, lookup, whose).argmax(axis=1)
    return from_scores(array, list(labels), task, lambda _: whose), True

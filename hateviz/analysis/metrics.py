"""Scores, with their intervals."""

from dataclasses import dataclass

import numpy as np

from hateviz.analysis import bootstrap
from hateviz.errors import listed, quoted
from hateviz.results.scores import ClassScore
from hateviz.schema import Bools, Floats, Ints, Task
from hateviz.scoring import confusion, macro_f1


@dataclass(frozen=True)
class Metrics:
    n: int
    macro_f1: float
    ci: list[float]
    accuracy: float
    confusion: list[list[int]]
    per_class: list[ClassScore]


def evaluate(labels: Ints, predicted: Ints, classes: tuple[str, ...]) -> Metrics:
    """Rows without a label are left out. At least one must have one."""
    matrix = confusion(labels, predicted, len(classes))

    def of_class(label: int) -> ClassScore:
        right, true, called = int(matrix[label, label]), int(matrix[label].sum()), int(matrix[:, label].sum())
        precision, recall, f1 = right / max(called, 1), right / max(true, 1), 2 * right / max(true + called, 1)
        return ClassScore(name=classes[label], n=true, predicted=called, precision=precision, recall=recall, f1=f1)

    n, per_class = int(matrix.sum()), list(map(of_class, range(len(classes))))
    ci = bootstrap.macro_f1_interval(matrix)
    return Metrics(n, float(macro_f1(matrix)), ci, int(matrix.trace()) / n, matrix.tolist(), per_class)


def rare_classes(task: Task, labels: Ints) -> str:
    """A warning where the labels cannot support a mean over the task's classes; otherwise empty."""
    sizes = np.bincount(labels, minlength=len(task.classes))
    present, absent = np.flatnonzero(sizes).tolist(), np.flatnonzero(sizes == 0).tolist()
    if len(present) == 1:
        only = quoted(task.title(present[0]))
        return f"Every row is labelled {only}, so macro-F1 says little: any other class counts as 0. Read the accuracy."
    if not present:
        return ""
    warnings = [f"No row is labelled {listed(map(task.title, absent), 3)}."] if absent else []
    if (tiny := int((sizes[present] <= 2).sum())) > max(2, len(present) // 10):
        warnings.append(f"{tiny:,} classes have one or two rows, so macro-F1 is likely lower than on more rows.")
    return " ".join(warnings)


@dataclass(frozen=True)
class Calibration:
    error: float
    """The mean gap between confidence and accuracy."""
    confidence: list[float]
    accuracy: list[float]
    n: list[int]


def calibration(confidence: Floats, is_right: Bools, bins: int = 10) -> Calibration:
    which = np.minimum((confidence * bins).astype(int), bins - 1)
    n, claimed, right = (np.bincount(which, weights, bins) for weights in (None, confidence, is_right))
    used = n > 0
    error = float(np.abs(claimed - right).sum() / max(n.sum(), 1))
    return Calibration(error, (claimed[used] / n[used]).tolist(), (right[used] / n[used]).tolist(), n[used].tolist())

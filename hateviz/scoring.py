"""Macro-F1, which training steers by and every page reports."""

import numpy as np

from hateviz.schema import Floats, Ints, Labels, Scores

FLOOR = 1e-4
"""The least probability that is believed of a model whose scores may be rounded, or bare classes. It is no higher
because a toxicity model says much between this and 0.01."""


def confusion(labels: Ints, predicted: Ints, classes: int) -> Ints:
    """Rows are true classes. Rows without a label are left out."""
    known = labels >= 0
    cells = np.bincount(labels[known] * classes + predicted[known], minlength=classes**2)
    return cells.reshape(classes, classes)


def macro_f1_of_totals(right: Ints | Floats, occurrences: Ints | Floats) -> Floats:
    """From each class's right answers, and its labels and predictions added up.

    As in scikit-learn, a class that never occurs is skipped. But a second class always counts, as 0 if it is absent:
    otherwise a split with no positive row would score 1, and 0.5 after a single false alarm.
    """
    f1 = 2 * right / np.maximum(occurrences, 1e-12)
    mean: Floats = f1.sum(axis=-1) / np.maximum((occurrences > 0).sum(axis=-1), min(2, f1.shape[-1]))
    return mean


def macro_f1(matrix: Ints | Floats) -> Floats:
    return macro_f1_of_totals(matrix.diagonal(), matrix.sum(axis=0) + matrix.sum(axis=1))


def macro_f1_of(labels: Ints, predicted: Ints, classes: int) -> float:
    return float(macro_f1(confusion(labels, predicted, classes)))


def _score(logits: Floats, labels: Ints) -> float:
    return macro_f1_of(labels, logits.argmax(axis=1), logits.shape[1])


def mean_macro_f1(logits: Scores, labels: Labels) -> float:
    scores = [_score(z, labels[name]) for name, z in logits.items() if (labels[name] >= 0).any()]
    return float(np.mean(scores)) if scores else 0.0


def best_offsets(logits: Floats, labels: Ints) -> Floats:
    """What to add to each class's logit for the best macro-F1, preferring to add little."""
    offsets = np.zeros(logits.shape[1])
    moves = sorted(np.linspace(-2, 2, 41), key=abs)
    for direction in np.eye(len(offsets))[1:]:
        scores = [_score(logits + offsets + move * direction, labels) for move in moves]
        offsets += moves[int(np.argmax(scores))] * direction
    return offsets

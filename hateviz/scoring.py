"""The score that training steers by."""

import numpy as np

from hateviz.schema import Floats, Ints, Labels, Scores


def confusion(labels: Ints, predicted: Ints, classes: int) -> Ints:
    """Rows are true classes. Rows without a label are left out."""
    known = labels >= 0
    cells = np.bincount(labels[known] * classes + predicted[known], minlength=classes**2)
    return cells.reshape(classes, classes)


def macro_f1(matrices: Ints | Floats) -> Floats:
    """Of one confusion matrix or a stack. As in scikit-learn, a class that never occurs is skipped."""
    occurrences = matrices.sum(axis=-1) + matrices.sum(axis=-2)
    f1 = 2 * np.diagonal(matrices, axis1=-2, axis2=-1) / np.maximum(occurrences, 1e-12)
    mean: Floats = f1.sum(axis=-1) / np.maximum((occurrences > 0).sum(axis=-1), 1)
    return mean


def _score(logits: Floats, labels: Ints) -> float:
    return float(macro_f1(confusion(labels, logits.argmax(axis=1), logits.shape[1])))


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

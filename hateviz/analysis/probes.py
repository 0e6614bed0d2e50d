"""Quick classifiers that the diagnostics use as measuring instruments."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression

from hateviz.schema import Bools, Floats, Ints


def folds_by_key(keys: Ints, folds: int, seed: int) -> Iterator[Bools]:
    """Each fold's rows. Copies share a key, and so a fold."""
    distinct, group = np.unique(keys, return_inverse=True)
    fold_of_row = (np.random.default_rng(seed).permutation(len(distinct)) % folds)[group]
    return (fold_of_row == fold for fold in range(folds))


def one_of_each(keys: Ints) -> Bools:
    """The first of each set of copies. A retweet is no fresh evidence."""
    first = np.zeros(len(keys), dtype=bool)
    first[np.unique(keys, return_index=True)[1]] = True
    return first


def at_most(rows: Ints, most: int, seed: int = 0) -> Ints:
    return rows if len(rows) <= most else np.sort(np.random.default_rng(seed).choice(rows, most, replace=False))


class Probe:
    """A logistic regression that also answers when a class, or every feature, is missing."""

    def __init__(
        self, features: Any, labels: Ints, classes: int, c: float = 1.0, weights: Floats | None = None
    ) -> None:
        counts = np.bincount(labels, weights, classes)
        present = np.flatnonzero(counts)
        self.weights = np.zeros((features.shape[1], classes))
        self.intercept = np.log((counts + 0.01) / (counts.sum() + 0.01 * classes))
        if len(present) < 2 or not features.shape[1]:
            return
        if len(present) == 2 and sparse.issparse(features):
            model = LogisticRegression(C=c, solver="liblinear", dual=True, tol=0.01, max_iter=2000, random_state=0)
        else:
            model = LogisticRegression(C=c, solver="newton-cg", tol=3e-4, max_iter=200)
        model.fit(features, labels, weights)
        learned = np.vstack([model.coef_.T, model.intercept_])
        if len(present) == 2:
            learned = np.hstack([-learned, learned]) / 2
        self.weights[:, present] = learned[:-1]
        self.intercept[present] = learned[-1]

    def probabilities(self, features: Any) -> Floats:
        shares: Floats = softmax(features @ self.weights + self.intercept, axis=1)
        return shares


def cross_fitted(
    features: Any,
    labels: Ints,
    keys: Ints,
    classes: int,
    c: float = 1.0,
    weights: Floats | None = None,
    folds: int = 5,
    seed: int = 0,
) -> tuple[Floats, Floats]:
    """Probabilities for every row from a probe that saw neither it nor its copies, and the mean weights.

    Rows with a negative label are predicted and never learned from.
    """
    probabilities = np.zeros((len(labels), classes))
    mean = np.zeros((features.shape[1], classes))
    for left_out in folds_by_key(keys, folds, seed):
        used = ~left_out & (labels >= 0)
        probe = Probe(features[used], labels[used], classes, c, None if weights is None else weights[used])
        probabilities[left_out] = probe.probabilities(features[left_out])
        mean += probe.weights / folds
    return probabilities, mean

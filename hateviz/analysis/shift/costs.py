"""What each cause cost.

The target is turned into the reference one cause at a time, and each is charged what its step
gains: drop the copies; let rows with a changed term fare as such rows do in the reference; restore
the class shares; weigh both sides towards the texts that they have in common.
"""

from dataclasses import dataclass

import numpy as np

from hateviz.analysis.bootstrap import percentile_interval
from hateviz.schema import Bools, Floats, Ints
from hateviz.scoring import macro_f1

COPIES, MEANINGS, SHARES, TEXTS, UNEXPLAINED = "copies", "meanings", "shares", "texts", "unexplained"
CAUSES = {
    MEANINGS: "Words changed meaning",
    TEXTS: "Texts changed",
    SHARES: "Class shares changed",
    COPIES: "Copies",
    UNEXPLAINED: "Unexplained",
}
_DRAWS = 200
_FEWEST_ROWS = 10


@dataclass(frozen=True)
class Scored:
    labels: Ints
    predicted: Ints
    is_copy: Bools
    has_flip: Bools
    looks_like_target: Floats

    def matrix(self, weights: Floats, classes: int) -> Floats:
        cells = np.bincount(self.labels * classes + self.predicted, weights, classes**2)
        return cells.reshape(classes, classes).astype(float)


@dataclass(frozen=True)
class Cost:
    cause: str
    macro_f1: float
    ci: list[float]


@dataclass(frozen=True)
class Fall:
    reference: str
    reference_macro_f1: float
    target_macro_f1: float
    ci: list[float]
    costs: list[Cost]
    """They add up to the fall."""


def _with_shares(matrix: Floats, like: Floats) -> Floats:
    scaled: Floats = matrix / np.maximum(matrix.sum(axis=1, keepdims=True), 1e-12) * like.sum(axis=1, keepdims=True)
    return scaled


def _steps(reference: Scored, target: Scored, counts: tuple[Floats, Floats], classes: int) -> list[float]:
    """The scores along the way, from the target's to the reference's."""
    reference_weights, target_weights = counts
    whole, original = reference.matrix(reference_weights, classes), target_weights * ~target.is_copy

    def part(side: Scored, weights: Floats, rows: float) -> Floats:
        matrix = side.matrix(weights, classes)
        scaled: Floats = matrix * rows / max(matrix.sum(), 1e-12)
        return scaled

    def of_reference(rows: Bools) -> Floats:
        return reference_weights * rows if rows.sum() >= _FEWEST_ROWS else reference_weights

    stand_in = part(reference, of_reference(reference.has_flip), original[target.has_flip].sum())
    others = original * ~target.has_flip
    restored = stand_in + target.matrix(others, classes)
    familiar = part(target, others * (1 - target.looks_like_target), others.sum())
    alike = part(reference, of_reference(~reference.has_flip) * reference.looks_like_target, others.sum())
    matrices = [
        target.matrix(target_weights, classes),
        without_copies := target.matrix(original, classes),
        _with_shares(restored, without_copies),  # or the stand-ins' own class shares would be charged to meanings
        *(_with_shares(matrix, whole) for matrix in (restored, stand_in + familiar, stand_in + alike)),
        whole,
    ]
    return [float(macro_f1(matrix)) for matrix in matrices]


def divide_fall(name: str, reference: Scored, target: Scored, classes: int, seed: int) -> Fall:
    random = np.random.default_rng(seed)
    sizes = (len(reference.labels), len(target.labels))
    draws = [(np.ones(sizes[0]), np.ones(sizes[1]))]
    draws += [(random.exponential(size=sizes[0]), random.exponential(size=sizes[1])) for _ in range(_DRAWS)]
    scores = np.array([_steps(reference, target, counts, classes) for counts in draws])
    gains = np.diff(scores, axis=1).T
    causes = {COPIES: gains[0], MEANINGS: gains[1], SHARES: gains[2], TEXTS: gains[3] + gains[5], UNEXPLAINED: gains[4]}
    costs = [Cost(cause, float(values[0]), percentile_interval(values[1:])) for cause, values in causes.items()]
    return Fall(
        name, float(scores[0, -1]), float(scores[0, 0]), percentile_interval(scores[1:, -1] - scores[1:, 0]), costs
    )

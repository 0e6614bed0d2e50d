"""Whether one model is really better than another on the same rows."""

from dataclasses import dataclass

import numpy as np

from hateviz.analysis.metrics import interval
from hateviz.errors import quoted
from hateviz.schema import Floats, Ints

_DRAWS = 4000


@dataclass(frozen=True)
class Difference:
    n: int
    first_macro_f1: float
    second_macro_f1: float
    delta_macro_f1: float
    ci: tuple[float, float]
    p: float
    fixed: int
    broken: int

    @property
    def is_real(self) -> bool:
        return self.p < 0.05 and not self.ci[0] <= 0 <= self.ci[1]

    def verdict(self, first: str, second: str) -> str:
        span = (
            f"95% interval {self.ci[0]:+z.3f} to {self.ci[1]:+z.3f}, p "
            f"{'< 0.001' if self.p < 0.001 else f'= {self.p:.3f}'}"
        )
        if not self.fixed and not self.broken and not self.delta_macro_f1:
            return f"{quoted(second)} and {quoted(first)} are right on exactly the same rows."
        if not self.is_real:
            return (
                f"{quoted(second)} differs from {quoted(first)} by {self.delta_macro_f1:+z.3f} macro-F1, which could "
                f"be chance ({span})."
            )
        way = "better" if self.delta_macro_f1 > 0 else "worse"
        return (
            f"{quoted(second)} is {way} than {quoted(first)} by {abs(self.delta_macro_f1):.3f} macro-F1, and the "
            f"difference is real ({span})."
        )


def _score(counts: Ints, labels: Ints, predicted: Ints, classes: int) -> Floats:
    """Macro-F1 of each draw, from how often it holds each kind of row."""
    true, called = np.eye(classes)[labels], np.eye(classes)[predicted]
    right, occurrences = counts @ (true * called), counts @ (true + called)
    scores: Floats = (2 * right / np.maximum(occurrences, 1)).sum(-1) / np.maximum((occurrences > 0).sum(-1), 1)
    return scores


def compare(labels: Ints, first: Ints, second: Ints, classes: int, seed: int = 0) -> Difference:
    """A paired bootstrap for the interval, and a paired permutation test for p."""
    kinds, counts = np.unique((labels * classes + first) * classes + second, return_counts=True)
    truth, one, other = np.unravel_index(kinds, (classes,) * 3)
    random = np.random.default_rng(seed)

    def gain(rows: Ints, truth: Ints = truth, one: Ints = one, other: Ints = other) -> Floats:
        return _score(rows, truth, other, classes) - _score(rows, truth, one, classes)

    before, after = (float(_score(counts, truth, side, classes)) for side in (one, other))
    draws = random.multinomial(len(labels), counts / len(labels), _DRAWS)
    swapped = random.binomial(counts, 0.5, (_DRAWS, len(counts)))
    by_chance = gain(np.hstack([counts - swapped, swapped]), np.r_[truth, truth], np.r_[one, other], np.r_[other, one])
    p = (1 + int((np.abs(by_chance) >= abs(after - before) - 1e-12).sum())) / (1 + _DRAWS)
    fixed, broken = (
        int(((right == labels) & (wrong != labels)).sum()) for right, wrong in ((second, first), (first, second))
    )
    return Difference(len(labels), before, after, after - before, interval(gain(draws)), p, fixed, broken)

"""Scores of several seeds as one. Their intervals allow both for other rows and for other seeds."""

from collections.abc import Sequence

import numpy as np

from hateviz.analysis import bootstrap, comparison
from hateviz.results.scores import Difference
from hateviz.schema import Floats, Ints
from hateviz.scoring import macro_f1_of

_SMALLEST_P = 1e-6


def scores(labels: Ints, predicted: Sequence[Ints], classes: int) -> Floats:
    return np.array([macro_f1_of(labels, each, classes) for each in predicted])


def _over_rows(labels: Ints, less: Sequence[Ints], seeds: Sequence[Ints], classes: int) -> list[float]:
    """The interval of the seeds' mean macro-F1, less that of other seeds if there are any."""
    cells, counts = np.unique(np.array([labels, *less, *seeds]), axis=1, return_counts=True)
    weights = [-1 / len(less) for _ in less] + [1 / len(seeds) for _ in seeds]

    def statistic(draws: Ints, cells: Ints) -> Floats:
        each = [bootstrap.macro_f1_of_draws(draws, cells[[0, 1 + index]], classes) for index in range(len(weights))]
        total: Floats = np.dot(weights, each)
        return total

    return bootstrap.interval(statistic, counts, cells, classes, rising=len(seeds))


def _reach(over_rows: float, variance: float, freedom: float, p: float = 0.05) -> float:
    """How far one end of an interval lies from the estimate: Student's t for the seeds, in quadrature with the rows."""
    from scipy.special import ndtri, stdtrit  # slow to import

    return float(np.hypot(over_rows * ndtri(p / 2) / ndtri(0.025), stdtrit(freedom, p / 2) * variance**0.5))


def interval(labels: Ints, predicted: Sequence[Ints], classes: int) -> list[float]:
    """Of the mean macro-F1 of two or more seeds."""
    each, (low, high) = scores(labels, predicted, classes), _over_rows(labels, [], predicted, classes)
    mean, spread = float(each.mean()), (float(each.var(ddof=1)) / len(each), len(each) - 1)
    return [max(mean - _reach(mean - low, *spread), 0.0), min(mean + _reach(high - mean, *spread), 1.0)]


def compare(
    labels: Ints, first: Sequence[Ints], second: Sequence[Ints], classes: int, same_spread: bool = False
) -> Difference:
    """Of the two means. `fixed` and `broken` are those of each side's first run.

    A side with one run has no spread, unless `same_spread` lends it the other's.
    """
    of_firsts = comparison.compare(labels, first[0], second[0], classes)
    if all(np.array_equal(side[0], each) for side in (first, second) for each in side):
        return of_firsts
    from scipy.optimize import brentq  # slow to import

    before, after = scores(labels, first, classes), scores(labels, second, classes)
    repeated = [side for side in (before, after) if len(side) > 1]
    is_lent = same_spread and len(repeated) == 1
    variances = np.array([side.var(ddof=1) * (1 / len(side) + is_lent) for side in repeated]) + 1e-30
    welch = variances.sum() ** 2 / (variances**2 / [len(side) - 1 for side in repeated]).sum()
    delta, spread = float(after.mean() - before.mean()), (float(variances.sum()), float(welch))
    low, high = _over_rows(labels, first, second, classes)

    def beyond_zero(p: float) -> float:
        return _reach(delta - low if delta > 0 else high - delta, *spread, p) - abs(delta)

    p = (
        1.0
        if abs(delta) < 1e-12
        else _SMALLEST_P
        if beyond_zero(_SMALLEST_P) <= 0
        else brentq(beyond_zero, _SMALLEST_P, 1)
    )
    return {
        **of_firsts,
        "first_macro_f1": float(before.mean()),
        "second_macro_f1": float(after.mean()),
        "delta_macro_f1": delta,
        "ci": [delta - _reach(delta - low, *spread), delta + _reach(high - delta, *spread)],
        "p": float(p),
    }

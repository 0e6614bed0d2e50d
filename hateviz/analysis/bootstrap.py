"""95% intervals. Rows that are alike form a cell, and drawing cells instead of rows costs the same at any size."""

from collections.abc import Callable

import numpy as np

from hateviz.schema import Floats, Ints
from hateviz.scoring import macro_f1_of_totals

Statistic = Callable[[Ints, Ints], Floats]
"""Given how often each draw holds each cell, and the cells as columns, one value a draw."""


def macro_f1_of_draws(counts: Ints, cells: Ints, classes: int) -> Floats:
    """A cell is a label and a prediction."""
    (labels, predicted), starts = cells, classes * np.arange(len(counts))[:, None]

    def by_class(of_cell: Ints, weights: Ints) -> Floats:
        totals = np.bincount((starts + of_cell).ravel(), weights.ravel(), len(counts) * classes)
        return totals.reshape(-1, classes).astype(float)

    right = by_class(labels, counts * (labels == predicted))
    return macro_f1_of_totals(right, by_class(labels, counts) + by_class(predicted, counts))


def percentile_interval(draws: Floats) -> list[float]:
    return [float(end) for end in np.quantile(draws, [0.025, 0.975])]


def interval(
    statistic: Statistic, counts: Ints, cells: Ints, worst: tuple[int, ...], best: tuple[int, ...], seed: int = 0
) -> list[float]:
    """A percentile bootstrap, mended where that is too sure of itself.

    A draw cannot hold a kind of row that the sample lacks. So, as in the Clopper-Pearson interval, the lower end
    allows for one more row of the `worst` cell, and the upper end for one more of the `best`.

    With few rows a class, draws score lower than their sample, as the sample does than its population. So the draws
    are centred on the sample's own score, and the interval is stretched by that bias, to where the truth should lie.
    """
    random, n = np.random.default_rng(seed), counts.sum()
    draws = random.multinomial(n, counts / n, int(np.clip(2_000_000 // len(counts), 200, 2000)))
    estimate = float(statistic(counts[None], cells)[0])
    bias = float(statistic(draws, cells).mean()) - estimate
    with_one_more = np.c_[draws, random.poisson(1, len(draws))]
    low = percentile_interval(statistic(with_one_more, np.c_[cells, np.array(worst)]))[0] - bias
    high = percentile_interval(statistic(with_one_more, np.c_[cells, np.array(best)]))[1] - bias
    return [min(low, estimate) - STRETCH * max(bias, 0), max(high, estimate) - STRETCH * min(bias, 0)]
STRETCH = 1

def rarest_and_commonest(sizes: Ints) -> tuple[int, int]:
    """Of the classes that occur. They differ wherever the task has two."""
    rarest = int(np.where(sizes > 0, sizes, np.inf).argmin())
    return rarest, int(np.where(np.arange(len(sizes)) == rarest, -1, sizes).argmax())


def macro_f1_interval(matrix: Ints) -> list[float]:
    cells, (rare, common) = np.nonzero(matrix), rarest_and_commonest(matrix.sum(axis=1))

    def macro_f1(counts: Ints, cells: Ints) -> Floats:
        return macro_f1_of_draws(counts, cells, len(matrix))

    ends = interval(macro_f1, matrix[cells], np.array(cells), worst=(rare, common), best=(rare, rare))
    return [min(max(end, 0.0), 1.0) for end in ends]

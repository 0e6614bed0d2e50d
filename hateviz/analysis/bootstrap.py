"""95% intervals. Rows that are alike form a cell, and drawing cells instead of rows costs the same at any size."""

from collections.abc import Callable
from functools import partial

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
    statistic: Statistic, counts: Ints, cells: Ints, classes: int, seed: int = 0, rising: int = 1
) -> list[float]:
    """A percentile bootstrap, mended in the two ways in which that is too sure of itself.

    A cell is a label and each model's prediction. The statistic rises as the last `rising` models do better.

    A draw cannot hold a kind of row that the sample lacks. So, as in the Clopper-Pearson interval, the lower end
    allows for one more row of the worst kind, and the upper end for one more of the best.

    With few rows a class, draws score below their sample, as the sample does below its population. So the draws are
    centred on the sample's own score, and the interval is stretched by that bias towards where the truth should lie.
    A class of one or two rows shows little of its bias, so what the others show is scaled up, by a factor that
    simulations settled.
    """
    random, n = np.random.default_rng(seed), counts.sum()
    draws = random.multinomial(n, counts / n, int(np.clip(1_000_000 // len(counts), 400, 2000)))
    estimate = float(statistic(counts[None], cells)[0])
    bias = float(statistic(draws, cells).mean()) - estimate

    sizes = np.bincount(cells[0], counts, classes)
    rare = np.where(sizes > 0, sizes, np.inf).argmin()
    common = np.where(np.arange(classes) == rare, -1, sizes).argmax()
    falling = len(cells) - 1 - rising
    worst, best = [rare] + [rare] * falling + [common] * rising, [rare] + [common] * falling + [rare] * rising
    with_one_more = np.c_[draws, random.poisson(1, len(draws))]
    low = percentile_interval(statistic(with_one_more, np.c_[cells, worst]))[0] - bias
    high = percentile_interval(statistic(with_one_more, np.c_[cells, best]))[1] - bias

    stretch = -bias / max(float((sizes[sizes > 0] > 2).mean()) ** 2, 0.2)
    return [min(low, estimate) + min(stretch, 0), max(high, estimate) + max(stretch, 0)]


def macro_f1_interval(matrix: Ints) -> list[float]:
    cells, classes = np.nonzero(matrix), len(matrix)
    ends = interval(partial(macro_f1_of_draws, classes=classes), matrix[cells], np.array(cells), classes)
    return [min(max(end, 0.0), 1.0) for end in ends]

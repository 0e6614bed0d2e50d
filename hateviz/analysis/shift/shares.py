"""Did the class shares change?"""

from dataclasses import dataclass

import numpy as np
from scipy import stats

from hateviz.analysis.shift.sides import Side
from hateviz.analysis.shift.tables import as_shares, z_scores
from hateviz.schema import Floats, Ints

_NOTICEABLE = 0.05
"""The share of rows that would have to change class to bring the two in line."""
_SMALLEST_MOVE = 0.005
_BINS = 8
_UNRELIABLE = "Do not rely on this estimate: it assumes that each class looks as it did, and the texts have changed."


@dataclass(frozen=True)
class ShareChange:
    source: list[float]
    target: list[float]
    estimated: bool
    changed: bool
    warning: str = ""


def _distance(one: Floats, other: Floats) -> float:
    return float(np.abs(one / one.sum() - other / other.sum()).sum() / 2)


def moved_class(one: Floats, other: Floats) -> int | None:
    """The class that moved most, or None if the shares are about the same. A rare class that doubles is not."""
    one, other = one / one.sum(), other / other.sum()
    moves = np.abs(one - other)
    if _distance(one, other) < _NOTICEABLE:
        moves *= (moves >= np.minimum(one, other)) & (moves >= _SMALLEST_MOVE)
    return int(moves.argmax()) if moves.any() else None


def is_real_move(shares: Floats, move: Floats) -> bool:
    """`move` holds the estimate, and then its bootstrap draws."""
    return moved_class(shares, as_shares(shares + move[0])) is not None and bool(np.abs(z_scores(move)).max() > 2.5)


def _beyond_chance(one: Floats, other: Floats) -> bool:
    table = np.array([one, other])[:, one + other > 0]
    return table.shape[1] > 1 and bool(stats.chi2_contingency(table).pvalue < 0.002)


def measure_shares(source: Side, target: Side, classes: int) -> ShareChange:
    one, other = source.class_counts(classes), target.class_counts(classes)
    warning = ""
    if not target.representative:
        warning = f"Measured on {target.sample_size:,} rows that a queue picked, which are no sample."
    elif target.weights is not None:
        warning = f"Estimated from a sample of {target.sample_size:,} labels."
    elif (target.labels < 0).mean() > 0.5:
        warning = f"Measured on the {target.sample_size:,} labelled rows only, which may not be a fair sample."
    changed = target.representative and moved_class(one, other) is not None and _beyond_chance(one, other)
    return ShareChange((one / one.sum()).tolist(), (other / other.sum()).tolist(), False, changed, warning)


def _bins(source: Floats, target: Floats) -> tuple[Ints, Ints]:
    """Rows grouped by what a classifier makes of them: its likeliest class, and how sure it is."""
    classes = source.shape[1]
    levels = max(2, _BINS // classes)
    edges = np.quantile(source.max(axis=1), np.linspace(0, 1, levels + 1)[1:-1])
    one, other = (p.argmax(axis=1) * levels + np.searchsorted(edges, p.max(axis=1)) for p in (source, target))
    return one, other


def mixture_shares(labels: Ints, source: Floats, target: Floats) -> tuple[Floats, bool]:
    """The mix of the source's classes that best explains a classifier's answers on the target.

    Also whether it does explain them. If no mix does, the classes no longer look as they did.
    `source` must be out-of-sample probabilities.
    """
    classes, (one, other) = source.shape[1], _bins(source, target)
    size = max(one.max(), other.max()) + 1
    joint = np.bincount(labels * size + one, minlength=classes * size).reshape(classes, size) + 1e-6
    looks = joint / joint.sum(axis=1, keepdims=True)
    seen = np.bincount(other, minlength=size).astype(float)
    shares: Floats = joint.sum(axis=1) / joint.sum()
    for _ in range(500):
        shares = shares * (looks @ (seen / (shares @ looks))) / seen.sum()
    emptied = bool(((shares < 0.01) & (joint.sum(axis=1) / joint.sum() > 0.1)).any())
    expected = shares @ looks * len(labels)
    return shares, not emptied and not (_distance(expected, seen) >= 2 * _NOTICEABLE and _beyond_chance(expected, seen))


def estimate_shares(labels: Ints, source: Floats, target: Floats, texts_changed: bool) -> ShareChange:
    before = np.bincount(labels, minlength=source.shape[1]) / len(labels)
    shares, fits = mixture_shares(labels, source, target)
    one, other = (np.bincount(p.argmax(axis=1), minlength=len(before)).astype(float) for p in (source, target))
    warning = _UNRELIABLE if texts_changed or not fits else ""
    changed = not warning and moved_class(before, shares) is not None and _beyond_chance(one, other)
    return ShareChange(before.tolist(), shares.tolist(), True, changed, warning)

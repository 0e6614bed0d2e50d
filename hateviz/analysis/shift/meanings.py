"""Did words change their meaning?

A term has changed only if three innocent accounts of its class shares all fail: that nothing
changed; that only the overall shares did; and that it merely keeps other company, so that a
classifier of the source would have foreseen its new shares. Its p is the largest of the three.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse, special, stats

from hateviz.analysis.shift.sides import SOURCE, TARGET, Sample
from hateviz.schema import Bools, Floats

FALSE_DISCOVERIES = 0.05
_FEWEST_ROWS = 5
_SMALLEST_CHANGE = 0.1
_RIDES_ALONG = 0.6


@dataclass(frozen=True)
class Flip:
    term: str
    label: str
    """The class that the rates are of: of two, the second; of more, the one that moved most."""
    source_rate: float
    target_rate: float
    source_n: int
    target_n: int
    q: float


@dataclass(frozen=True)
class FlipGroup:
    """Terms that ride on the same target rows."""

    terms: list[str]
    target_n: int
    errors: int | None
    """The run's errors on these rows that no group above accounts for."""


def _signed_root(a: Floats, n: Floats, b: Floats, m: Floats, odds_ratio: Floats | float) -> Floats:
    """How far `b` of `m` is from `a` of `n`, given the odds ratio expected: a z from the likelihood ratio."""
    total, ratio = a + b, odds_ratio + np.zeros_like(a)
    linear = n - total + ratio * (m + total)
    root = np.sqrt(np.maximum(linear**2 - 4 * (ratio - 1) * ratio * m * total, 0))
    expected = 2 * ratio * m * total / (linear + root)
    gap = b - expected
    seen = expected + np.sign(gap) * np.maximum(np.abs(gap) - 0.5, 0)  # counts come in whole steps

    def cells(hits: Floats) -> Floats:
        return np.maximum(np.array([hits, m - hits, total - hits, n - total + hits]), 1e-9)

    z: Floats = np.sign(gap) * np.sqrt(2 * np.maximum(special.rel_entr(cells(seen), cells(expected)).sum(axis=0), 0))
    return z


def _surprise(holds: list[sparse.csr_matrix], residuals: list[Floats]) -> Floats:
    """A z for how much further the labels are from a source classifier's predictions in the target."""
    sizes = [np.asarray(rows.sum(axis=0)).T for rows in holds]
    sums = [rows.T @ r for rows, r in zip(holds, residuals, strict=True)]
    squares = sum(rows.T @ r**2 for rows, r in zip(holds, residuals, strict=True))
    n = sizes[0] + sizes[1]
    variance = np.maximum(squares / n - ((sums[0] + sums[1]) / n) ** 2, 1e-9)
    z: Floats = (sums[1] / sizes[1] - sums[0] / sizes[0]) / np.sqrt(variance * (1 / sizes[0] + 1 / sizes[1]))
    return z


def find_flips(sample: Sample, predictions: Floats, classes: tuple[str, ...]) -> tuple[list[Flip], list[int]]:
    """The flips, most significant first, and their columns. `predictions` come from a probe of the source."""
    labelled = [(sample.side == side) & (sample.labels >= 0) for side in (SOURCE, TARGET)]
    evidence = [rows & sample.is_first for rows in labelled]
    tested = np.flatnonzero(np.minimum(*(sample.terms.rows_with(rows) for rows in evidence)) >= _FEWEST_ROWS)
    if not len(tested):
        return [], []
    matrix = sample.terms.matrix[:, tested].astype(np.float64)
    truth = np.eye(len(classes))[sample.labels]
    holds = [matrix[rows] for rows in evidence]
    a, b = (rows.T @ truth[used] for rows, used in zip(holds, evidence, strict=True))
    n, m = a.sum(axis=1, keepdims=True), b.sum(axis=1, keepdims=True)

    before, after = (truth[rows].sum(axis=0) + 0.5 for rows in evidence)
    growth = after / before
    mix = a + b + 0.5 * before / before.sum()
    rest = ((mix @ growth)[:, None] - mix * growth) / (mix.sum(axis=1, keepdims=True) - mix)
    z = np.array(
        [
            _signed_root(a, n, b, m, 1.0),
            _signed_root(a, n, b, m, growth / rest),
            _surprise(holds, [truth[rows] - predictions[rows] for rows in evidence]),
        ]
    )
    strength = np.where(np.abs(np.sign(z).sum(axis=0)) == len(z), np.abs(z).min(axis=0), 0)
    moved = strength.argmax(axis=1) if len(classes) > 2 else np.ones(len(tested), dtype=int)
    strongest = strength[np.arange(len(tested)), moved]
    tries = len(classes) if len(classes) > 2 else 1
    q = stats.false_discovery_control(np.minimum(2 * tries * stats.norm.sf(strongest), 1))

    source, target = (matrix[rows].T @ truth[rows] for rows in labelled)
    flips, columns = [], []
    for i in np.argsort(-strongest, kind="stable")[: int((q <= FALSE_DISCOVERIES).sum())]:
        rates = [float(counts[i, moved[i]] / counts[i].sum()) for counts in (source, target)]
        if abs(rates[0] - rates[1]) >= _SMALLEST_CHANGE:
            term, sizes = sample.terms.names[tested[i]], (int(source[i].sum()), int(target[i].sum()))
            flips.append(Flip(term, classes[moved[i]], rates[0], rates[1], *sizes, float(q[i])))
            columns.append(int(tested[i]))
    return flips, columns


def group_flips(sample: Sample, columns: list[int], wrong: Bools | None) -> list[FlipGroup]:
    """With a run, the costliest group comes first."""
    target = (sample.side == TARGET) & (sample.labels >= 0)
    holds = sample.terms.matrix[target][:, columns].tocsc()
    together = (holds.T @ holds).toarray()
    members: dict[int, list[int]] = {}
    for index in range(len(columns)):
        leaders = (lead for lead in members if together[index, lead] >= _RIDES_ALONG * together[index, index])
        members.setdefault(next(leaders, index), []).append(index)
    rows = {lead: np.asarray(holds[:, group].sum(axis=1)).ravel() > 0 for lead, group in members.items()}
    unexplained = np.zeros(int(target.sum()), dtype=bool) if wrong is None else wrong[target]
    groups = []
    while rows:
        lead = max(rows, key=lambda lead: int((rows[lead] & unexplained).sum()))
        covered = rows.pop(lead)
        errors = None if wrong is None else int((covered & unexplained).sum())
        groups.append(FlipGroup([sample.terms.names[columns[i]] for i in members[lead]], int(covered.sum()), errors))
        unexplained = unexplained & ~covered
    return groups

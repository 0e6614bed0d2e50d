"""Did words change their meaning?

A term is a suspect if three innocent accounts of its class shares all fail: that nothing changed; that only the
overall shares did; and that it merely keeps other company, so that a classifier of the source would have foreseen its
new shares. Another guideline, noise or a new topic makes suspects of all common words. So a suspect has changed only if
its rows also stand out from the target's other rows, and do so where no other changed term is present.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from scipy import sparse, special, stats

from hateviz.analysis.probes import at_most
from hateviz.analysis.shift.sides import SOURCE, TARGET, Sample
from hateviz.schema import Bools, Floats

FALSE_DISCOVERIES = 0.05
_FEWEST_ROWS = 5
_SMALLEST_CHANGE = 0.1
_SMALLEST_EFFECT = 0.15
_RIDES_ALONG = 0.6
_MOST_SUSPECTS = 150
_MOST_CONTROLS = 6000
_PASSES = 3
_LOOSE, _TIGHT = 0.05, 10
"""Ridge penalties. Novelty gets the tight one, so that it takes many rows for it to excuse a term."""
_LEARNED = 2
"""The penalty on what a term does on both sides alike, most of which is in the probe's score already."""
_UNEVENNESS = 0.4
"""A change to all texts is never quite even, so a term must stand out by this much of it as well."""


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
    """A changed term, and then the suspects that only ride along with it."""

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


@dataclass(frozen=True)
class _Suspect:
    column: int
    label: int
    z: float
    """The weakest of the three, signed as the class's share moved."""
    q: float


def _suspects(sample: Sample, probabilities: Floats) -> tuple[list[_Suspect], int]:
    """The most significant first, and how many tests were made."""
    classes = probabilities.shape[1]
    evidence = [(sample.side == side) & (sample.labels >= 0) & sample.is_first for side in (SOURCE, TARGET)]
    tested = np.flatnonzero(np.minimum(*(sample.terms.rows_with(rows) for rows in evidence)) >= _FEWEST_ROWS)
    if not len(tested):
        return [], 0
    matrix = sample.terms.matrix[:, tested].astype(np.float64)
    truth = np.eye(classes)[sample.labels]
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
            _surprise(holds, [truth[rows] - probabilities[rows] for rows in evidence]),
        ]
    )
    strength = np.where(np.abs(np.sign(z).sum(axis=0)) == len(z), np.abs(z).min(axis=0), 0)
    strength *= np.abs(b / m - a / n) >= _SMALLEST_CHANGE
    moved = strength.argmax(axis=1) if classes > 2 else np.ones(len(tested), dtype=int)
    strongest = strength[np.arange(len(tested)), moved]
    tries = classes if classes > 2 else 1
    q = stats.false_discovery_control(np.minimum(2 * tries * stats.norm.sf(strongest), 1))
    order = np.argsort(-strongest, kind="stable")[: min(int((q <= FALSE_DISCOVERIES).sum()), _MOST_SUSPECTS)]
    signed = strongest * np.sign(z[0, np.arange(len(tested)), moved])
    return [_Suspect(int(tested[i]), int(moved[i]), float(signed[i]), float(q[i])) for i in order], tries * len(tested)


def _fit(
    features: Floats, truth: Bools, ridge: Floats, start: Floats, offset: Floats | float = 0.0
) -> tuple[Floats, float]:
    """A small logistic regression and its deviance. Hundreds are fitted, for which scikit-learn is too slow."""

    def deviance(weights: Floats) -> float:
        against = (features @ weights + offset) * (1 - 2 * truth)
        return float(2 * np.logaddexp(0, against).sum() + ridge * weights @ weights)

    weights, best = start, deviance(start)
    for _ in range(30):
        p = special.expit(features @ weights + offset)
        curvature = (features.T * (p * (1 - p))) @ features + np.diag(ridge)
        step = np.linalg.solve(curvature, features.T @ (truth - p) - ridge * weights)
        while (now := deviance(weights + step)) > best + 1e-6:
            step /= 2
        weights, gain, best = weights + step, best - now, now
        if gain < 0.01:
            break
    return weights, best


class _Standing:
    """Does a term do more to a label in the target than in the source?

    Each side has a curve of its own from the probe's score and a text's novelty to the label. That curve takes up a
    moved threshold, other class shares, a flatter ranking and a weaker probe on new topics.
    """

    def __init__(self, sample: Sample, probabilities: Floats, novelty: Floats, suspects: list[_Suspect]) -> None:
        rows = np.flatnonzero((sample.side <= TARGET) & (sample.labels >= 0) & sample.is_first)
        self._holds = {s.column: sample.terms.holding([s.column])[rows] for s in suspects}
        self._in_target, self._labels = sample.side[rows] == TARGET, sample.labels[rows]
        self._probabilities, self._novelty = probabilities[rows], novelty[rows] / max(novelty[rows].std(), 1e-9)
        self._is_control = np.zeros(len(rows), dtype=bool)
        for side in (self._in_target, ~self._in_target):
            self._is_control[at_most(np.flatnonzero(side), _MOST_CONTROLS)] = True

    def z(self, suspect: _Suspect, others: Iterable[_Suspect]) -> float:
        """On the rows without the other terms. It is 0 where the term's own effect is small or goes the other way."""
        has_term = self._holds[suspect.column]
        rows = ~np.logical_or.reduce([np.zeros_like(has_term), *(self._holds[other.column] for other in others)])
        rows &= has_term | self._is_control
        has_term, in_target = has_term[rows], self._in_target[rows]
        if min((has_term & in_target).sum(), (has_term & ~in_target).sum()) < _FEWEST_ROWS:
            return 0.0
        p, novelty = self._probabilities[rows, suspect.label], self._novelty[rows]
        # It is the term's company that has to be new. The term itself may only have become more common.
        novelty = novelty - has_term * (novelty[has_term & ~in_target].mean() - novelty[~in_target].mean())
        score = special.logit(np.clip(p, 1e-4, 1 - 1e-4))
        truth, curve = self._labels[rows] == suspect.label, np.c_[np.ones(len(p)), score, novelty, score * novelty]
        curves, of_novelty = np.c_[curve, curve * in_target[:, None]], np.tile([False, False, True, True], 2)
        ridge = np.where(of_novelty, _TIGHT, _LOOSE)
        # Only other rows can show what novelty does. A term that has moved to a topic of its own has changed.
        elsewhere, _ = _fit(curves[~has_term], truth[~has_term], ridge, np.zeros(len(ridge)))
        features, weights = np.c_[curves, has_term, has_term & in_target], np.r_[elsewhere, 0, 0]
        free, excuse = np.flatnonzero(np.r_[~of_novelty, True, True]), curves @ (elsewhere * of_novelty)
        ridge, alike = np.r_[ridge, _LEARNED, _LOOSE], free[:-1]
        weights[alike], without = _fit(features[:, alike], truth, ridge[alike], weights[alike], excuse)
        weights[free], within = _fit(features[:, free], truth, ridge[free], weights[free], excuse)
        # From here on, shares are of the side that the term has moved away from.
        parts = -np.sign(suspect.z) * features[has_term & in_target] * weights
        old_curve, new_curve = parts[:, : curve.shape[1]].sum(axis=1), parts[:, :-2].sum(axis=1)
        now, expected, before, plain_now, plain_before = (
            special.expit(logits).mean()
            for logits in (parts.sum(axis=1), new_curve + parts[:, -2], old_curve + parts[:, -2], new_curve, old_curve)
        )
        # No odds bring down a term that never failed in the source. Noise or a guideline does, in proportion.
        expected = min(expected, before * plain_now / plain_before)
        is_large = now < min(expected - _SMALLEST_EFFECT - _UNEVENNESS * max(plain_before - plain_now, 0), plain_now)
        return float(np.sqrt(max(without - within, 0))) if is_large else 0.0


def _changed(standing: _Standing, suspects: list[_Suspect], tests: int) -> list[_Suspect]:
    """Suspects are taken in one at a time, and again, since one change can hide another. Then stand-ins go."""

    def stands_out(suspect: _Suspect, others: list[_Suspect]) -> bool:
        return bool(standing.z(suspect, others) >= stats.norm.isf(FALSE_DISCOVERIES * (len(others) + 1) / tests / 2))

    changed: list[_Suspect] = []
    for _ in range(_PASSES):
        before = len(changed)
        for suspect in suspects:
            if suspect not in changed and stands_out(suspect, changed):
                changed.append(suspect)
        if len(changed) == before:
            break
    for suspect in changed[-2::-1]:
        if not stands_out(suspect, others := [other for other in changed if other != suspect]):
            changed = others
    return [suspect for suspect in suspects if suspect in changed]


def find_flips(
    sample: Sample, probabilities: Floats, novelty: Floats, classes: tuple[str, ...], wrong: Bools | None
) -> tuple[list[Flip], list[FlipGroup], Bools]:
    """The changed terms, most significant first; their groups; and the rows that hold one.

    `probabilities` come from a probe of the source. Given a run's `wrong` rows, the costliest group comes first.
    """
    suspects, tests = _suspects(sample, probabilities)
    changed = _changed(_Standing(sample, probabilities, novelty, suspects), suspects, tests)
    source, target = ((sample.side == side) & (sample.labels >= 0) for side in (SOURCE, TARGET))
    holds = {suspect: sample.terms.holding([suspect.column]) for suspect in suspects}
    names = {suspect: sample.terms.names[suspect.column] for suspect in suspects}

    def flip(term: _Suspect) -> Flip:
        before, after = (sample.labels[holds[term] & side] == term.label for side in (source, target))
        rates = float(before.mean()), float(after.mean())
        return Flip(names[term], classes[term.label], *rates, len(before), len(after), term.q)

    members = {term: [names[term]] for term in changed}
    for rider in (suspect for suspect in suspects if suspect not in changed):
        rows = holds[rider] & target
        if leader := next((term for term in changed if holds[term][rows].mean() >= _RIDES_ALONG), None):
            members[leader].append(names[rider])
    groups, unexplained = [], np.zeros_like(target) if wrong is None else wrong
    while members:
        term = max(members, key=lambda term: int((holds[term] & unexplained).sum()))
        errors = None if wrong is None else int((holds[term] & unexplained).sum())
        groups.append(FlipGroup(members.pop(term), int((holds[term] & target).sum()), errors))
        unexplained = unexplained & ~holds[term]
    return list(map(flip, changed)), groups, sample.terms.holding([term.column for term in changed])

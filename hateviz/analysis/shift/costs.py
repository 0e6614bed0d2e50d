"""What each cause cost.

The target is turned into the reference by undoing the causes. The copies go first. The others overlap, so each is
charged its mean gain over all the orders in which they could be undone: its Shapley value.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import accumulate, pairwise, permutations
from math import prod

import numpy as np

from hateviz.analysis.bootstrap import percentile_interval
from hateviz.analysis.shift.labelling import Guideline, Labelling, Ranking, Undoing
from hateviz.analysis.shift.sides import SOURCE, TARGET, Sample
from hateviz.analysis.shift.tables import (
    as_shares,
    at_most_as_far,
    class_shares,
    resampled,
)
from hateviz.analysis.shift.texts import likeness
from hateviz.schema import Bools, Floats
from hateviz.scoring import macro_f1_of_totals

COPIES, MEANINGS, SHARES, TEXTS, UNEXPLAINED = "copies", "meanings", "shares", "texts", "unexplained"
GUIDELINE, NOISE = "guideline", "noise"
CAUSES = {
    MEANINGS: "Words changed meaning",
    GUIDELINE: "Guideline changed",
    NOISE: "Noisier labels",
    TEXTS: "Texts changed",
    SHARES: "Class shares changed",
    COPIES: "Copies",
    UNEXPLAINED: "Unexplained",
}
_FEWEST_ROWS = 10
_STEADYING_ROWS = 50
"""So many ordinary rows are mixed with the like ones, of which there may be a handful."""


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


@dataclass(frozen=True)
class Evidence:
    """What the diagnosis found, row by row."""

    sample: Sample
    classes: int
    is_copy: Bools
    has_flip: Bools
    novelty: Floats
    texts_changed: bool
    labelling: Labelling | None
    possible: Undoing
    """Of the guideline and the noise as estimated, whether or not they are more than chance."""

    @cached_property
    def undoing(self) -> Undoing:
        found = self.labelling
        return self.possible.only(bool(found and found.guideline == Guideline.MOVED), bool(found and found.is_noisier))

    def matrices(self, weights: Floats | Bools) -> Floats:
        """Draws by predictions by labels."""
        sample, shape = self.sample, (self.classes, self.classes)
        return sample.tables(sample.predicted, sample.labels, shape, sample.weights * weights * (sample.predicted >= 0))

    @cached_property
    def share_moves(self) -> dict[str, Floats]:
        """The way from the target's class shares, without their noise, back to the source's, divided by cause."""
        sample, undoing, parts = self.sample, self.undoing, (self.has_flip, ~self.has_flip)

        def counts(rows: Bools) -> Floats:
            return sample.tables(0 * sample.labels, sample.labels, (1, self.classes), sample.weights * rows)

        old_flips, old_others = (counts((sample.side == SOURCE) & rows) for rows in parts)
        flips, others = (undoing.clean(counts((sample.side == TARGET) & ~self.is_copy & rows)) for rows in parts)
        start = class_shares(flips + others)
        flips, others = undoing.under_old_guideline(flips), undoing.under_old_guideline(others)
        middle = class_shares(flips + others)
        left = class_shares(old_flips + old_others) - middle
        by_meanings = at_most_as_far(class_shares(old_flips + _like(others, old_others)) - middle, left)
        return {GUIDELINE: middle - start, MEANINGS: by_meanings, SHARES: left - by_meanings}


def _size(tables: Floats) -> Floats:
    size: Floats = np.maximum(tables.sum(axis=(1, 2), keepdims=True), 1e-12)
    return size


def _like(tables: Floats, others: Floats) -> Floats:
    """With as many rows as the others."""
    return tables * _size(others) / _size(tables)


def _score(matrices: Floats) -> Floats:
    matrices = matrices / _size(matrices)
    occurrences = matrices.sum(axis=1) + matrices.sum(axis=2)
    is_present = occurrences > 1e-7  # undoing leaves traces in empty cells
    return macro_f1_of_totals(matrices.diagonal(axis1=1, axis2=2) * is_present, occurrences * is_present)


class _Parts:
    """The confusion matrices of the rows with a changed term and of the others, and of those weighed to be alike."""

    def __init__(self, evidence: Evidence, reference: Bools) -> None:
        sample, has_flip, matrices = evidence.sample, evidence.has_flip, evidence.matrices
        is_scored, target = (sample.weights > 0) & (sample.predicted >= 0), (sample.side == TARGET) & ~evidence.is_copy
        self.flips, self.others = matrices(target & has_flip), matrices(target & ~has_flip)
        self.old_flips, self.old_others = matrices(reference & has_flip), matrices(reference & ~has_flip)
        here, there = (
            rows & ~has_flip if (rows & ~has_flip & is_scored).sum() >= _FEWEST_ROWS else rows
            for rows in (target, reference)
        )
        alike = likeness(evidence.novelty, there, here)
        for rows in (here, there):
            alike[rows] += _STEADYING_ROWS / max((rows & is_scored).sum(), 1)
        self.familiar = _like(matrices(alike * here), self.others)
        self.old_alike = _like(matrices(alike * there), self.old_others)

    def with_old_meanings(self, others: Floats, with_new_texts: bool) -> Floats:
        """How each class fares once the terms are as common in it as in the reference, and mean what they did there.

        The rows that this frees of a term fare as the reference's others do. New texts cost all rows alike.
        """

        def fate(tables: Floats) -> Floats:
            return resampled(tables, np.ones(tables.shape[::2]))

        now, then = (
            flips.sum(axis=1, keepdims=True) / np.maximum((flips + rest).sum(axis=1, keepdims=True), 1e-12)
            for flips, rest in ((self.flips, self.others), (self.old_flips, self.old_others))
        )
        replaced = np.maximum(now, then)
        stand_in = then * fate(self.old_flips) + (replaced - then) * fate(self.old_others)
        stand_in += replaced * (fate(self.others) - fate(self.familiar)) * with_new_texts
        restored: Floats = np.maximum(stand_in, 0) + (1 - replaced) * fate(others)
        return restored


def _shapley(causes: list[str], score: Callable[[frozenset[str]], Floats]) -> dict[str, Floats]:
    orders, score = list(permutations(causes)), cache(score)

    def gain(cause: str, order: tuple[str, ...]) -> Floats:
        earlier = frozenset(order[: order.index(cause)])
        return score(earlier | {cause}) - score(earlier)

    return {cause: np.mean([gain(cause, order) for order in orders], axis=0) for cause in causes}


def divide_fall(evidence: Evidence, name: str, reference: Bools, shares_changed: bool) -> Fall:
    parts, undoing, labelling = _Parts(evidence, reference), evidence.undoing, evidence.labelling
    whole, original = parts.old_flips + parts.old_others, parts.flips + parts.others
    moves = {cause: evidence.share_moves[cause] for cause in (GUIDELINE, MEANINGS)}
    start = class_shares(undoing.clean(original))
    left: Floats = class_shares(whole) - start - moves[GUIDELINE] - moves[MEANINGS]
    if not shares_changed:
        left = at_most_as_far(left, class_shares(whole) - class_shares(original))
    moves[SHARES] = left
    if evidence.texts_changed and undoing.on_like_texts is not None:  # a new topic brings its own class shares
        moves[SHARES] = at_most_as_far(left, undoing.on_like_texts)
        moves[TEXTS] = left - moves[SHARES]

    # As factors of the odds, the moves can be made in any order.
    way = [start, *(as_shares(start + so_far) for so_far in accumulate(moves.values()))]
    odds = {cause: after / before for cause, (before, after) in zip(moves, pairwise(way), strict=True)}

    def score(undone: frozenset[str]) -> Floats:
        flips, others = map(undoing.clean, (parts.flips, parts.familiar if TEXTS in undone else parts.others))
        if GUIDELINE in undone:
            flips, others = map(undoing.under_old_guideline, (flips, others))
        tables = parts.with_old_meanings(others, TEXTS not in undone) if MEANINGS in undone else flips + others
        tables = resampled(tables, as_shares(start * prod(odds.get(cause, 1) for cause in undone)))
        return _score(tables if NOISE in undone else undoing.noisy(tables))

    before, after = _score(whole), _score(evidence.matrices(evidence.sample.side == TARGET))
    found = {MEANINGS: evidence.has_flip.any(), GUIDELINE: (undoing.odds != 1).any(), NOISE: undoing.noise.any()}
    gains = dict.fromkeys([COPIES, MEANINGS, GUIDELINE, NOISE], 0 * before) | {COPIES: _score(original) - after}
    gains |= _shapley([*filter(found.get, found), SHARES, TEXTS], score)
    # The reference has texts of its own too, which may be easier than those that both splits have.
    gains[TEXTS] += before - _score(resampled(parts.old_flips + parts.old_alike, class_shares(whole)))
    gains[UNEXPLAINED] = before - after - sum(gains.values())
    # The old guideline cannot make the run better than it was under it, so any excess is an error of that estimate.
    excess = np.clip(-gains[UNEXPLAINED], 0, np.maximum(gains[GUIDELINE], 0))
    gains[GUIDELINE], gains[UNEXPLAINED] = gains[GUIDELINE] - excess, gains[UNEXPLAINED] + excess
    if labelling and labelling.ranking == Ranking.OTHER_CUES:  # what is left is the gap on like texts
        gains[GUIDELINE], gains[UNEXPLAINED] = gains[GUIDELINE] + gains[UNEXPLAINED], 0 * before
        excess = 0 * excess

    intervals = {cause: percentile_interval(values[1:]) for cause, values in gains.items()}
    # Moving the excess is a choice and no evidence, so it must not narrow this interval.
    intervals[UNEXPLAINED][0] = percentile_interval((gains[UNEXPLAINED] - excess)[1:])[0]
    ci = percentile_interval((before - after)[1:])
    # A cause that was not found is charged nothing, but its interval says what it might cost unseen.
    for cause, undo in ((GUIDELINE, evidence.possible.under_old_guideline), (NOISE, evidence.possible.clean)):
        if not gains[cause].any():
            low, high = percentile_interval((_score(undo(original)) - _score(original))[1:]) if labelling else ci
            intervals[cause] = [min(low, 0), max(min(high, ci[1]), 0)]
    costs = [Cost(cause, float(values[0]), intervals[cause]) for cause, values in gains.items()]
    return Fall(name, float(before[0]), float(after[0]), ci, costs)

"""Do like texts get like labels?

Rows are put in bands by what a probe of the source makes of them, and each side gives a table of bands by labels.
Three causes leave three different marks:

- Other class shares move rows between the bands, and each class is spread over them as it was.
- Another guideline leaves the rows in their bands and moves the labels in all of them, so the ranking holds.
- Noise leaves the rows in their bands and flattens the ranking.
"""

from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np

from hateviz.analysis.bootstrap import percentile_interval
from hateviz.analysis.shift.shares import moved_class
from hateviz.analysis.shift.sides import FEWEST_ROWS, SOURCE, TARGET, Sample
from hateviz.analysis.shift.tables import (
    as_shares,
    at_most_as_far,
    class_shares,
    relabelled,
    resampled,
    with_noise,
    without_noise,
    z_scores,
)
from hateviz.schema import Bools, Floats, Ints

MOST_CLASSES = 20
_BANDS = 10
_SURE, _LIKELY = 3.1, 2.3
"""The z for claiming a change, and for telling which cause it has."""
_LEAST_NOISE, _MOST_NOISE = 0.15, 0.9
_BLUR = 0.6
"""No guideline moves labels strictly by rank, so the ranking may lose this much for each label that is moved."""


@dataclass(frozen=True)
class Bands:
    of_row: Ints
    scores: Floats
    """Bands by classes: the probe's mean probabilities."""
    tables: tuple[Floats, Floats]
    """For each side: draws by bands by labels."""
    sizes: Floats
    """Draws by bands: the shares of the target's rows, labelled or not."""

    @classmethod
    def of(cls, sample: Sample, probabilities: Floats, weights: Floats) -> "Bands":
        """A band is the class that a row leans to and how far, with the classes made equally common."""
        labelled, classes = weights * sample.weights, probabilities.shape[1]
        leaning = as_shares(probabilities / probabilities[weights > 0].mean(axis=0))
        lean, levels = leaning.argmax(axis=1), max(2, _BANDS // classes)
        of_row = lean * levels
        for label in np.unique(lean[weights > 0]):
            edges = np.quantile(leaning[(lean == label) & (weights > 0), label], np.linspace(0, 1, levels + 1)[1:-1])
            of_row[lean == label] += np.searchsorted(edges, leaning[lean == label, label])
        shape = levels * classes, classes
        scores = as_shares(np.array([np.bincount(of_row, weights * p, shape[0]) for p in probabilities.T], float).T)
        source, target = (
            sample.tables(of_row, sample.labels, shape, labelled * (sample.side == side)) for side in (SOURCE, TARGET)
        )
        everything = sample.tables(of_row, 0 * of_row, (shape[0], 1), weights * (sample.side == TARGET))
        # Half a row in each band, so that a band which the source lacks still has an answer.
        source += 0.5 * scores * labelled[(sample.side == SOURCE) & (labelled > 0)].mean()
        source, target = (table / table.sum(axis=(1, 2), keepdims=True) for table in (source, target))
        return cls(of_row, scores, (source, target), as_shares(everything[..., 0]))

    @property
    def foreseen(self) -> Floats:
        """The target's labelled rows, with the labels that the source gives to their bands."""
        source, target = self.tables
        table: Floats = as_shares(source) * target.sum(axis=2, keepdims=True)
        return table

    def ranking(self, tables: Floats) -> Floats:
        """The covariance of scores and labels. Drawing a share of the labels again takes that share of it away."""
        by_chance = tables.sum(axis=2, keepdims=True) * tables.sum(axis=1, keepdims=True)
        covariance: Floats = ((tables - by_chance) * self.scores).sum(axis=(1, 2))
        return covariance

    def expected_ranking(self, shares: Floats) -> Floats:
        return self.ranking(relabelled(self.foreseen, shares))

    def noise(self, towards: Floats) -> Floats:
        """The share of labels that, drawn again from `towards`, would flatten the ranking as far as it is."""
        seen, shares = self.ranking(self.tables[TARGET]), class_shares(self.tables[TARGET])
        low, high = np.full(len(seen), -1.0), np.full(len(seen), _MOST_NOISE)
        for _ in range(10):
            rate = (low + high) / 2
            too_low = (1 - rate) * self.expected_ranking(as_shares(shares - rate[:, None] * towards)) > seen
            low, high = np.where(too_low, rate, low), np.where(too_low, high, rate)
        return np.asarray((low + high) / 2)

    def shares_by_texts(self) -> Floats:
        """The mix of the source's classes that best explains how the target's rows fall into bands."""
        source = self.tables[SOURCE]
        before, sizes = class_shares(source), source.sum(axis=2)
        scale = np.sqrt(sizes + self.sizes)[..., None]
        looks = (resampled(source, np.ones_like(before)) - sizes[..., None]) / scale
        move = (np.linalg.pinv(looks, 1e-6) @ ((self.sizes - sizes)[..., None] / scale))[..., 0]
        shares: Floats = before + move - move.sum(axis=1, keepdims=True) * before
        return shares


class Guideline(StrEnum):
    HOLDS = "holds"
    """As far as these labels show."""
    MOVED = "moved"
    OR_SHARES = "or shares"
    """Like texts get other labels, as they would under other class shares too."""


class Ranking(StrEnum):
    HOLDS = "holds"
    NOISE = "noise"
    OTHER_CUES = "other cues"
    """It is weaker, but the target's labels follow their own texts as well as the source's do."""
    UNCLEAR = "unclear"
    """It is weaker, through noise or other cues."""


@dataclass(frozen=True)
class Band:
    """Rows that the probe scores alike. The shares are of `Labelling.label`, with each row weighed as it counts."""

    source_rows: list[int]
    target_rows: list[int]
    source_share: float
    target_share: float


@dataclass(frozen=True)
class Labelling:
    guideline: Guideline
    ranking: Ranking
    label: int
    """The class that the shares are of: of two, the second; of more, the one that moved most."""
    share: float
    """Of the like texts in the target, without any noise."""
    moved: float
    """The part of that share which neither the texts, other class shares nor noise account for."""
    moved_ci: list[float]
    ranking_lost: float
    """The share of labels that, drawn again at random, would flatten the ranking as far. Negative if it is sharper."""
    ranking_lost_ci: list[float]
    like_rows: int
    """The target's labelled rows that this rests on, each counted by how like the source's it is."""
    bands: list[Band]
    """From the least likely to have the class to the most."""

    @property
    def guideline_changed(self) -> bool:
        return self.guideline == Guideline.MOVED or self.ranking == Ranking.OTHER_CUES

    @property
    def is_noisier(self) -> bool:
        return self.ranking == Ranking.NOISE


@dataclass(frozen=True)
class Undoing:
    """Takes noise and a moved guideline out of tables of the target's labels. The first axis holds the draws."""

    noise: Floats
    towards: Floats
    odds: Floats
    """The factor for each class that restores the source's guideline."""
    blur: Floats
    """What the ranking lost, or gained, with the guideline. A line that is drawn elsewhere can be easier to see."""
    on_like_texts: Floats | None = None
    """The move that would then restore the class shares among like texts."""

    @classmethod
    def nothing(cls, classes: int) -> "Undoing":
        return cls(np.zeros(1), np.zeros((1, classes)), np.ones((1, classes)), np.zeros(1))

    def clean(self, tables: Floats) -> Floats:
        return without_noise(tables, self.noise, self.towards) if self.noise.any() else tables

    def noisy(self, tables: Floats) -> Floats:
        return with_noise(tables, self.noise, self.towards) if self.noise.any() else tables

    def under_old_guideline(self, tables: Floats) -> Floats:
        if (self.odds == 1).all():
            return tables
        shares = class_shares(tables)
        return relabelled(without_noise(tables, self.blur, shares), as_shares(shares * self.odds))

    def only(self, guideline: bool, noise: bool) -> "Undoing":
        return replace(self, noise=self.noise * noise, odds=self.odds**guideline)


@dataclass(frozen=True)
class _Account:
    """The target's labels, given an amount and a kind of noise."""

    noise: Floats
    towards: Floats
    clean: Floats
    """The class shares without the noise."""
    beyond_texts: Floats
    beyond_shares: Floats

    @property
    def moved(self) -> Floats:
        """The nearer of the two innocent accounts decides: that only the texts changed, or only the shares."""
        return at_most_as_far(self.beyond_shares, self.beyond_texts)

    def strength(self, is_resampled: bool) -> Floats:
        """For each class, a z that passes `_SURE` only where both accounts fail in the same direction."""
        one, other = (
            z_scores(self.beyond_texts),
            z_scores(self.beyond_shares) * (1 if is_resampled else _SURE / _LIKELY),
        )
        return np.where(one * other > 0, np.minimum(np.abs(one), np.abs(other)), 0)

    def has_moved(self, is_resampled: bool) -> bool:
        is_noticeable = moved_class(as_shares(self.clean[0]), as_shares((self.clean - self.moved)[0])) is not None
        return is_noticeable and bool(self.strength(is_resampled).max() > _SURE)


def _account(bands: Bands, noise: Floats, towards: Floats) -> _Account:
    labelled = class_shares(bands.tables[TARGET])
    clean = (labelled - noise[:, None] * towards) / (1 - noise[:, None])
    beyond_texts = clean - class_shares(bands.foreseen)
    clean = beyond_texts + (as_shares(bands.tables[SOURCE]) * bands.sizes[..., None]).sum(axis=1)
    return _Account(noise, towards, clean, beyond_texts, clean - bands.shares_by_texts())


def _accounts(bands: Bands, is_weaker: bool) -> list[_Account]:
    """Noise may keep the class shares, or even them out as swapped labels do. The labels do not show which."""
    shares = class_shares(bands.tables[TARGET])
    if not is_weaker:
        return [_account(bands, np.zeros(len(shares)), shares)]
    present = class_shares(bands.tables[SOURCE])[0] > 1e-3
    kinds = (shares + evenness * (present / present.sum() - shares) for evenness in np.linspace(0, 1, 5))
    first, *others = (_account(bands, bands.noise(towards), towards) for towards in kinds)
    return [first, *(account for account in others if account.clean[0, present].min() > 0)]


def _why_weaker(theirs: Bands, lost: float, texts_changed: bool) -> Ranking:
    """Noise flattens the ranking of any probe. So one that learned from the target must do better on the source."""
    target = theirs.tables[TARGET]
    expected, seen = theirs.expected_ranking(class_shares(target)), theirs.ranking(target)
    flattened, less_than_noise = z_scores(expected - seen), z_scores(seen - (1 - lost) * expected)
    if flattened > _LIKELY:
        return Ranking.NOISE
    if less_than_noise > _SURE:
        return Ranking.OTHER_CUES
    return Ranking.UNCLEAR if texts_changed else Ranking.NOISE


def _listed(sample: Sample, bands: Bands, rows: Bools, label: int) -> list[Band]:
    listed = []
    for band in np.argsort(bands.scores[:, label]):
        source, target = (
            sample.row[rows & (sample.side == side) & (bands.of_row == band)] for side in (SOURCE, TARGET)
        )
        if len(source) and len(target):
            before, after = (float(as_shares(table[0, band])[label]) for table in bands.tables)
            listed.append(Band(source.tolist(), target.tolist(), before, after))
    return listed


def measure_labelling(
    sample: Sample, probabilities: Floats, likeness: Floats, texts_changed: bool
) -> tuple[Labelling, Undoing, bool] | None:
    """What was found; how to undo it, found or not; and whether the texts alone show other class shares.

    `probabilities` come from a probe of the source, and `likeness` is 0 for the rows to leave out. Gives None where
    the sides have too few like rows, or the probe knows nothing.
    """
    counted, classes = likeness * (sample.weights > 0), probabilities.shape[1]
    like_rows = [counted[sample.side == side].sum() for side in (SOURCE, TARGET)]
    if min(like_rows) < FEWEST_ROWS / 2 or classes > MOST_CLASSES:
        return None
    bands = Bands.of(sample, probabilities, likeness)
    source, target = bands.tables
    if z_scores(bands.ranking(source)) < _SURE:
        return None
    expected, seen = bands.expected_ranking(class_shares(target)), bands.ranking(target)
    lost = 1 - seen / np.maximum(expected, 1e-9)
    is_resampled = bool(np.abs(z_scores(bands.shares_by_texts() - class_shares(source))).max() > _LIKELY)

    # Whatever flattens the ranking may move the class shares too, so a guideline must show under every such account.
    is_weaker = bool(z_scores(expected - seen) > _SURE and lost[0] >= _LEAST_NOISE)
    plain, accounts = _accounts(bands, False)[0], _accounts(bands, is_weaker)
    account = min(accounts, key=lambda each: (each.strength(is_resampled).max(), np.abs(each.beyond_shares[0]).sum()))
    label = int(np.lexsort([np.abs(account.beyond_texts[0]), account.strength(is_resampled)])[-1]) if classes > 2 else 1
    guideline, ranking = Guideline.HOLDS, Ranking.HOLDS
    if has_moved := account.has_moved(is_resampled):
        is_weaker &= lost[0] >= _LEAST_NOISE + _BLUR * abs(account.moved[0, label])
        guideline, account = Guideline.MOVED, accounts[len(accounts) // 2] if is_weaker else plain
    elif np.abs(z_scores(account.beyond_texts)).max() > _SURE and not is_resampled:
        guideline = Guideline.OR_SHARES
    if is_weaker:
        theirs = Bands.of(sample, sample.probe(TARGET, classes), likeness)
        ranking = _why_weaker(theirs, min(lost[0], 1), texts_changed)
    if ranking == Ranking.OTHER_CUES:
        account = plain

    clean, moved = account.clean, account.moved
    if has_moved and not texts_changed:  # then the texts say which of the two innocent accounts is the right one
        moved = account.beyond_shares if is_resampled else account.beyond_texts
    undoing = Undoing(
        noise=account.noise if is_weaker else np.clip(lost, 0, _MOST_NOISE),
        towards=account.towards,
        odds=as_shares(clean - moved) / as_shares(clean),
        blur=np.clip(lost, -1, 0.5) * (has_moved and not is_weaker),
        on_like_texts=class_shares(source) - clean + moved * has_moved,
    )
    labelling = Labelling(
        guideline,
        ranking,
        label,
        float(np.clip(clean[0, label], 0, 1)),
        float(moved[0, label]),
        percentile_interval(moved[1:, label]),
        float(np.clip(lost[0], -1, 1)),
        percentile_interval(np.clip(lost[1:], -1, 1)),
        round(like_rows[TARGET]),
        _listed(sample, bands, counted > 0, label),
    )
    return labelling, undoing, is_resampled

"""The order in which an audit asks about rows. Wherever one stops, the rows so far are a stratified sample."""

from dataclasses import dataclass

import numpy as np

from hateviz.schema import Bools, Floats, Ints

UNDRAWN, CERTAIN = -1, 0
"""The strata of the rows that no draw has covered, and of those that had a label before theirs."""

_STRATA = 10
_DOUBT = 0.2
"""How much of each prediction is taken to be a guess. It keeps every row's chance well above zero."""
_OVERCALLING = np.e
"""Classifiers are trained on more harm than they meet, so the odds of every class but the usual one are cut."""


@dataclass(frozen=True, eq=False)
class Sample:
    """What an audit has come to, with an entry for each row."""

    labelled: Bools
    missing: Bools
    """Rows whose turn has passed and that have no label: skipped, disputed or overlooked."""
    weights: Floats
    """How many rows each label stands for. It is 1 for one from before the draw, and 0 outside the sample."""

    def of_rows(self, rows: Ints) -> "Sample":
        return Sample(self.labelled[rows], self.missing[rows], self.weights[rows])


@dataclass(frozen=True, eq=False)
class Design:
    """It has an entry for each row. It depends on no label that it asks for, so it serves any run."""

    strata: Ints
    turns: Floats
    """Rows are asked about from the lowest turn up. Infinite for those that never are."""
    waves: Ints
    """Which draw covered the row, from 1 up. Rows that come later, or are scored later, get a draw of their own."""

    @classmethod
    def blank(cls, size: int) -> "Design":
        return cls(np.full(size, UNDRAWN), np.full(size, np.inf), np.zeros(size, np.int64))

    @property
    def order(self) -> Ints:
        rows = np.flatnonzero(self.strata > CERTAIN)
        return rows[np.argsort(self.turns[rows], kind="stable")]

    @property
    def log_rates(self) -> Floats:
        """How much likelier each row is to be drawn than the usual row, as a logarithm."""
        drawn, last = self.strata > CERTAIN, np.zeros(self.strata.max(initial=0) + 1)
        np.maximum.at(last, self.strata[drawn], self.turns[drawn])
        rates = np.zeros(len(drawn))
        rates[drawn] = -np.log(last[self.strata[drawn]])
        return np.where(drawn, rates - np.median(rates[drawn]), 0) if drawn.any() else rates

    def of_rows(self, rows: Ints) -> "Design":
        return Design(self.strata[rows], self.turns[rows], self.waves[rows])

    def within(self, rows: Bools) -> "Design":
        """The design for some of the rows. It stays a sample of them, unless their turns decided which they are."""
        return Design(np.where(rows, self.strata, UNDRAWN), np.where(rows, self.turns, np.inf), self.waves * rows)

    def extended(self, rows: Ints, probabilities: Floats, known: Bools, seed: int, usual: int | None) -> "Design":
        """With a draw for these rows too, at about the same rate as the first. Those that are `known` need none.

        `probabilities` and `known` have an entry for each of `rows`.
        """
        strata, turns, waves = self.strata.copy(), self.turns.copy(), self.waves.copy()
        wave, drawn = int(waves.max(initial=0)) + 1, rows[~known]
        strata[rows], waves[rows] = CERTAIN, wave
        if len(drawn):
            new = draw(probabilities[~known], [seed, wave], usual)
            first = np.count_nonzero((waves == 1) & (self.strata > CERTAIN)) or len(drawn)
            strata[drawn], turns[drawn] = new.strata + strata.max(), new.turns * first / len(drawn)
        return Design(strata, turns, waves)

    def reached(self, dealt_with: Bools) -> Bools:
        """The rows whose turn has come: the start of the order in which those dealt with most outnumber the rest.

        A label further down may be there because another queue picked its row, so it counts only once it is reached.
        """
        reached, order = np.zeros(len(dealt_with), dtype=bool), self.order
        for wave in np.unique(self.waves[order]):
            rows = order[self.waves[order] == wave]
            lead = np.r_[0, np.cumsum(np.where(dealt_with[rows], 1, -1))]
            reached[rows[: lead.argmax()]] = True
        return reached

    def sample(self, labelled: Bools, passed_over: Bools | None = None) -> Sample:
        reached = self.reached(labelled if passed_over is None else labelled | passed_over)
        counted, drawn = reached & labelled, self.strata > CERTAIN
        strata = np.maximum(self.strata, CERTAIN)
        weights = counted * (np.bincount(strata) / np.maximum(np.bincount(strata, counted), 1))[strata]
        for wave in np.unique(self.waves[counted]):  # the others stand in for a stratum that has no label yet
            rows = drawn & (self.waves == wave)
            weights[rows] *= rows.sum() / weights[rows].sum()
        return Sample(counted, reached & ~labelled, weights + (labelled & (self.strata == CERTAIN)))


def _worth(probabilities: Floats, predicted: Ints, usual: int) -> Floats:
    """How far each row's label could move macro-F1, as a standard deviation. Neyman's allocation goes by it."""
    classes = probabilities.shape[1]
    chances = (probabilities + 1e-4) * np.where(np.arange(classes) == usual, _OVERCALLING, 1)
    chances /= chances.sum(axis=1, keepdims=True)
    chances = (1 - _DOUBT) * chances + _DOUBT * chances.mean(axis=0)
    is_called = predicted[:, None] == np.arange(classes)
    occurrences = is_called.sum(axis=0) + chances.sum(axis=0) + len(predicted) / 100
    f1 = 2 * (chances * is_called).sum(axis=0) / occurrences
    effects = (2 * is_called - f1) / occurrences
    mean = (chances * effects).sum(axis=1, keepdims=True)
    worth: Floats = np.sqrt((chances * (effects - mean) ** 2).sum(axis=1))
    return worth


def draw(probabilities: Floats, seed: int | list[int] = 0, usual: int | None = None) -> Design:
    """Strata are bands of confidence within each predicted class, and get labels by what those are worth there.

    `usual` is the class that most rows are expected to have. A poor guess costs precision, and biases nothing.
    """
    predicted, confidence = probabilities.argmax(axis=1), probabilities.max(axis=1)
    usual = int(np.bincount(predicted).argmax()) if usual is None else usual
    worth = _worth(probabilities.astype(float), predicted, usual)
    worth /= worth.sum()
    random, strata, turns = np.random.default_rng(seed), np.zeros(len(worth), np.int64), np.zeros(len(worth))
    for label in np.unique(predicted):
        rows = np.flatnonzero(predicted == label)
        rows = rows[np.argsort(confidence[rows], kind="stable")]
        so_far = np.cumsum(worth[rows])
        count = max(1, round(so_far[-1] * min(_STRATA, len(worth) / 20)))
        for band in np.split(rows, np.searchsorted(so_far, so_far[-1] * np.arange(1, count) / count)):
            # By turn t, each of the band's rows has been drawn with the chance t * worth[band].mean().
            places = random.permutation(len(band)) + random.random(len(band))
            strata[band], turns[band] = strata.max() + 1, places / worth[band].sum()
    return Design(strata, turns, np.ones(len(worth), np.int64))

"""A split's scores from an audit's labels, by multilevel regression and poststratification.

Every row's prediction is known, and only labels are lacking. So the sample is used to learn how labels go with the
run's scores, and the other rows' labels are drawn from that, many times over. The regression has terms for each stratum
and each predicted class: they carry the unequal chances of being drawn, and take over where the scores mislead.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hateviz.analysis.audit.design import CERTAIN, Design, Sample
from hateviz.analysis.audit.posterior import Prior, draw_coefficients, log_chances
from hateviz.schema import Floats, Ints
from hateviz.scoring import macro_f1_of_totals

MOST_CLASSES = 60
DRAWS = 2000
_BINS = 24
_TAIL = 0.02
"""A little under 0.025, since no regression is quite right."""
_FEW, _TAIL_OF_FEW = 5, 0.005
"""With fewer labels of a class, counts move in such large steps that a posterior's interval is too narrow."""
_WAVE_SPREAD, _RATE_SPREAD = 1.5, 1.5


class _Belief(NamedTuple):
    """A prior, in log odds. A slope is for one standard deviation of the scores."""

    share: float
    slope: float
    slope_spread: float
    step_spread: float
    """Of the jump where the predicted class changes."""
    departure_spread: float
    class_spread: float


_BELIEFS = (
    _Belief(0.3, 0.7, 0.6, 0.3, 0.25, 2.5),  # weak scores, as after most shifts
    _Belief(0.25, 0.7, 1.2, 1.5, 0.8, 3.0),  # erratic ones
    _Belief(0.3, 2.5, 1.2, 1.5, 0.6, 3.5),  # good ones
    _Belief(0.15, 4.0, 3.0, 3.0, 2.0, 5.0),  # nearly perfect ones, and anything else
)


class Answers(NamedTuple):
    """One run's, for every row."""

    predicted: Ints
    probabilities: Floats


@dataclass(frozen=True, eq=False)
class Estimated:
    value: Floats
    low: Floats
    high: Floats

    def interval(self, index: int | tuple[int, ...] = ()) -> list[float]:
        return [float(self.low[index]), float(self.high[index])]


@dataclass(frozen=True)
class Estimate:
    """Of the last run. What is undefined, such as the precision of a class that is never predicted, is 0."""

    macro_f1: Estimated
    accuracy: Estimated
    shares: Estimated
    precision: Estimated
    recall: Estimated
    f1: Estimated
    first_macro_f1: Estimated
    gain: Estimated
    """Its macro-F1 less the first run's."""
    sampling_margin: float
    """Half the width of macro-F1's interval, less the part that missing labels add and further ones cannot narrow."""


def _standardised(probabilities: Floats, classes: int) -> Floats:
    """Log odds, on the scale on which the difference between two classes has a standard deviation of 1."""
    logs = np.log(probabilities.astype(float) + 1e-4)
    logs -= logs.mean(axis=1, keepdims=True)
    logs -= logs.mean(axis=0)
    spread = np.sqrt(2 * logs.var(axis=0).sum() / max(logs.shape[1] - 1, 1))
    padded: Floats = np.pad(logs / max(spread, 1e-3), ((0, 0), (0, classes - logs.shape[1])))
    return padded


def _indicators(values: Ints) -> Floats:
    return np.equal.outer(values, np.unique(values)).astype(float)


class Estimator:
    """For the rows of a design. Rows that are alike form a cell, so the work does not grow with the split.

    With `some_outside`, the label after the last class means that the task does not apply, and the row is not scored.
    """

    def __init__(self, design: Design, runs: Sequence[Answers], some_outside: bool = False) -> None:
        self.scored_classes = runs[0].probabilities.shape[1]
        self.classes, self.strata = self.scored_classes + some_outside, design.strata
        scores = [_standardised(run.probabilities, self.classes) for run in runs]
        bins = max(_BINS // self.classes // len(runs), 1)
        self.cell = np.zeros(len(design.strata), np.int64)
        for key in (design.strata + 1, *self._keys(runs, bins)):
            _, first, self.cell = np.unique(self.cell * (key.max() + 1) + key, return_index=True, return_inverse=True)
        self.sizes = np.bincount(self.cell)
        self.predicted = [run.predicted[first] for run in runs]
        self.scores = [np.stack([np.bincount(self.cell, column) for column in z.T]) / self.sizes for z in scores]
        self.cell_strata, self.cell_waves = design.strata[first], design.waves[first]
        self.rates = design.log_rates[first]

    @staticmethod
    def _keys(runs: Sequence[Answers], bins: int) -> Iterator[Ints]:
        for predicted, probabilities in runs:
            confidence, band = probabilities.max(axis=1), np.zeros(len(predicted), np.int64)
            for label in np.unique(predicted):
                own = confidence[predicted == label]
                band[predicted == label] = np.searchsorted(np.quantile(own, np.arange(1, bins) / bins), own)
            yield predicted * bins + band

    def _regression(self, sampled: Floats, usual: int) -> tuple[Floats, list[Prior]]:
        each = np.eye(self.classes)[:, None, :] * np.ones((1, len(self.sizes), 1))
        is_usual, called = each[..., [usual]], [each[:, 0, predicted][..., None] for predicted in self.predicted]
        strata, drawn = _indicators(self.cell_strata), self.cell_strata > CERTAIN
        first_wave = self.cell_waves[drawn].min(initial=np.iinfo(np.int64).max)
        later = _indicators(self.cell_waves)[:, np.unique(self.cell_waves) != first_wave]
        lines = np.stack(self.scores, axis=2)
        blocks = {
            "classes": each,
            "waves": np.concatenate([is_usual * later, called[-1] * later], axis=2),
            "rates": is_usual * self.rates[:, None],
            "slopes": lines,
            "steps": np.concatenate(called, axis=2),
            "departures": np.concatenate(
                [
                    is_usual * strata,
                    *(each * call for call in called),
                    is_usual * np.abs(lines[usual]) * 2,
                ],
                axis=2,
            ),
        }

        sizes, rarity = [block.shape[2] for block in blocks.values()], np.log(sampled.sum(axis=1) + 0.25)

        def prior(belief: _Belief) -> Prior:
            mean = np.repeat([0, 0, 0, belief.slope / len(self.scores), 0, 0], sizes)
            mean[: self.classes] = rarity  # or a rare class would be pulled up towards the others
            spreads = belief.slope_spread, belief.step_spread, belief.departure_spread
            return Prior(
                belief.share, mean, np.repeat([belief.class_spread, _WAVE_SPREAD, _RATE_SPREAD, *spreads], sizes)
            )

        return np.concatenate(list(blocks.values()), axis=2), list(map(prior, _BELIEFS))

    def _counts(self, labels: Ints, rows: Ints) -> Floats:
        places = labels[rows] * len(self.sizes) + self.cell[rows]
        return np.bincount(places, minlength=self.classes * len(self.sizes)).reshape(self.classes, -1).astype(float)

    def _draws(self, sampled: Floats, certain: Floats, usual: int, draws: int) -> dict[str, Floats]:
        """Each figure of `Estimate`, with the draws along its last axis."""
        random, (features, priors) = np.random.default_rng(0), self._regression(sampled, usual)
        chances = np.exp(log_chances(features, draw_coefficients(features, sampled, priors, draws, random)))
        known = sampled + certain
        unknown = self.sizes - known.sum(axis=0).astype(np.int64)
        filled = random.multinomial(unknown[:, None], np.moveaxis(chances, 0, 2))
        counts = (np.moveaxis(filled, 2, 0) + known[..., None])[: self.scored_classes]
        true, by_cell, macro_f1 = counts.sum(axis=1), counts.sum(axis=0), []
        for predicted in self.predicted:
            is_called = (predicted == np.arange(self.scored_classes)[:, None]).astype(float)
            right, called = np.einsum("kc,kcd->kd", is_called, counts), is_called @ by_cell
            macro_f1.append(macro_f1_of_totals(right.T, (true + called).T))
        total = np.maximum(true.sum(axis=0), 1)
        return {
            "macro_f1": macro_f1[-1],
            "accuracy": right.sum(axis=0) / total,
            "shares": true / total,
            "precision": right / np.maximum(called, 1),
            "recall": right / np.maximum(true, 1),
            "f1": 2 * right / np.maximum(true + called, 1),
            "first_macro_f1": macro_f1[0],
            "gain": macro_f1[-1] - macro_f1[0],
        }

    def _extremes(self, missing: Ints, usual: int) -> Iterator[Floats]:
        """Counts for the missing labels: all usual, none usual, and each run right, or wrong, on them all."""
        cells = self.cell[missing]
        others = np.where(np.arange(self.classes)[:, None] == usual, -np.inf, self.scores[-1])[: self.scored_classes]
        unusual = others.argmax(axis=0)[cells]
        guesses = [np.full(len(cells), usual), unusual]
        for predicted in self.predicted:
            guesses += [predicted[cells], np.where(predicted[cells] == usual, unusual, usual)]
        for guess in np.unique(guesses, axis=0):
            labels = np.zeros(len(self.cell), np.int64)
            labels[missing] = guess
            yield self._counts(labels, missing)

    def estimate(self, labels: Ints, sample: Sample, draws: int = DRAWS) -> Estimate:
        """The values take missing labels to be like the others. The intervals allow for their being anything."""
        sampled = self._counts(labels, np.flatnonzero(sample.labelled))
        certain = self._counts(labels, np.flatnonzero((self.strata == CERTAIN) & (labels >= 0)))
        usual, missing = int(sampled.sum(axis=1).argmax()), np.flatnonzero(sample.missing)
        extremes = list(self._extremes(missing, usual)) if len(missing) else []
        cases = [self._draws(sampled + more, certain, usual, draws) for more in [np.zeros_like(sampled), *extremes]]
        tail = _TAIL_OF_FEW if sampled.sum(axis=1)[: self.scored_classes].min() < _FEW else _TAIL

        def summary(name: str) -> Estimated:
            ends = np.array([np.quantile(case[name], [tail, 1 - tail], axis=-1) for case in cases])
            low, high = ends[:, 0].min(axis=0), ends[:, 1].max(axis=0)
            value = (np.mean if name == "shares" else np.median)(cases[0][name], axis=-1)  # shares must add up to 1
            return Estimated(value, np.minimum(low, value), np.maximum(high, value))

        margin = float(np.ptp(np.quantile(cases[0]["macro_f1"], [tail, 1 - tail]))) / 2
        return Estimate(**{name: summary(name) for name in cases[0]}, sampling_margin=margin)


def margin_after(margin: float, labelled: int, more: int, rows: int) -> float:
    """What half an interval should shrink to with more labels, when `rows` could be drawn in all."""
    left = max(rows - labelled, 1)
    return margin * float(np.sqrt(labelled / (labelled + more) * max(left - more, 0) / left))

"""What each threshold on one class's scores gives, the areas under the curves, and the threshold for a target."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from hateviz.errors import HatevizError, counted
from hateviz.results.scores import AtPrevalence, OperatingPoint
from hateviz.schema import Bools, Floats, Ints

SATURATED = 60.0
"""Log-odds beyond this are a probability of 0 or 1, which no threshold moves."""
_RESOLUTION = 2e-6
"""Log-odds that are closer than this are one number once the moved probabilities are stored."""
_FEWEST = 10
_TAIL, _TAIL_IF_CHOSEN = 0.025, 0.005
"""The best of many thresholds owes something to luck. Simulations settled how much wider its intervals must be."""

Figure = Literal["precision", "recall", "false_alarms"]
FIGURES: dict[Figure, str] = {"precision": "precision", "recall": "recall", "false_alarms": "false-alarm rate"}


def _counts(scores: Floats, is_class: Bools, resolution: float = 0.0) -> tuple[Floats, Floats, Ints, Ints]:
    """For each group of tied scores, highest first: its ends, and the hits and false alarms down to it."""
    order = np.argsort(-scores)
    ranked = scores[order]
    ends = np.flatnonzero(np.r_[-np.diff(ranked) > resolution, True])
    hits = np.cumsum(is_class[order], dtype=np.int64)[ends]
    return ranked[np.r_[0, ends[:-1] + 1]], ranked[ends], hits, ends + 1 - hits


def areas(scores: Floats, is_class: Bools) -> tuple[float, float]:
    """Under the ROC curve, and average precision. There must be rows of both kinds."""
    _, _, hits, alarms = _counts(scores, is_class)
    roc = np.diff(alarms, prepend=0) @ ((hits + np.r_[0, hits[:-1]]) / 2) / hits[-1] / alarms[-1]
    return float(roc), float(np.diff(hits, prepend=0) @ (hits / (hits + alarms)) / hits[-1])


@dataclass(frozen=True, eq=False)
class Curve:
    """Every threshold that flags another set of rows, strictest first."""

    log_odds: Floats
    hits: Ints
    alarms: Ints
    positives: int
    negatives: int

    @property
    def recall(self) -> Floats:
        return self.hits / self.positives

    @property
    def false_alarms(self) -> Floats:
        return self.alarms / self.negatives

    def precision(self, prevalence: float | None = None) -> Floats:
        if prevalence is None:
            return self.hits / (self.hits + self.alarms)
        caught = prevalence * self.recall
        return np.asarray(caught / (caught + (1 - prevalence) * self.false_alarms))


def curve(log_odds: Floats, is_class: Bools) -> Curve:
    """Each threshold lies halfway between two scores, so that neither rounding nor `>` for `>=` moves a row."""
    highest, above, hits, alarms = _counts(np.clip(log_odds, -SATURATED, SATURATED), is_class, _RESOLUTION)
    below = np.r_[highest[1:], -SATURATED]
    # Halfway to a saturated score would be far from every real one.
    cuts = (above + below) / 2
    cuts = np.where((above == SATURATED) & (below > -SATURATED), np.minimum(cuts, below + 1), cuts)
    cuts = np.where((below == -SATURATED) & (above < SATURATED), np.maximum(cuts, above - 1), cuts)
    reached = above - below > _RESOLUTION
    return Curve(cuts[reached], hits[reached], alarms[reached], int(hits[-1]), int(alarms[-1]))


def percent(share: float) -> str:
    """With the digits that a rate near 0 or 1 needs."""
    slack = min(share, 1 - share)
    digits = min(max(1, -math.floor(math.log10(slack)) - 1), 6) if slack > 0 else 0
    return f"{np.format_float_positional(round(100 * share, digits), trim='-')}%"


def _rows_to_tell(slack: float) -> int:
    """With fewer, a single mistake is more than the target allows. A target of no mistakes means just that."""
    return max(_FEWEST, math.ceil(1 / slack - 1e-6)) if slack > 0 else _FEWEST


def choose(among: Curve, figure: Figure, target: float, prevalence: float | None = None) -> int:
    """The curve's point with the most hits that meets the target, or for a recall the strictest that does."""
    wanted = f"a {FIGURES[figure]} of {percent(target)}"

    def need(rows: int, needed: int, kind: str) -> None:
        if rows < needed:
            raise HatevizError(
                f"There are too few rows to tell which threshold gives {wanted}: that takes {needed:,} {kind}, "
                f"and there {'is' if rows == 1 else 'are'} {rows:,}. Label more rows, or ease the target."
            )

    need(among.positives, _rows_to_tell(1 - target if figure == "recall" else 0), "rows of the class")
    need(among.negatives, _rows_to_tell(target if figure == "false_alarms" else 0), "rows of other classes")
    figures = {"precision": among.precision(prevalence), "recall": among.recall, "false_alarms": among.false_alarms}
    sign = -1 if figure == "false_alarms" else 1
    merit = np.where(among.hits > 0, sign * figures[figure], -np.inf)
    if not (meets := merit >= sign * target).any():
        raise HatevizError(f"No threshold gives {wanted}. {_nearest(among, figure, sign, merit)}")
    point = int(meets.argmax() if figure == "recall" else np.where(meets, among.hits, -1).argmax())
    if figure == "precision":
        need(int(among.hits[point] + among.alarms[point]), _rows_to_tell(1 - target), "flagged rows")
        if prevalence is not None:
            allowed = among.recall[point] * prevalence / (1 - prevalence) * (1 - target) / target
            need(among.negatives, _rows_to_tell(allowed), "rows of other classes at that prevalence")
    return point


def _nearest(among: Curve, figure: Figure, sign: int, merit: Floats) -> str:
    if not (among.hits > 0).any():
        return "Every row of the class has a probability of 0 for it, which no threshold moves."
    flagged = among.hits + among.alarms
    if figure == "precision" and (flagged >= _FEWEST).any():
        merit = np.where(flagged >= _FEWEST, merit, -np.inf)  # any less would be refused in its turn
    best = int(merit.argmax())
    cause = {
        "precision": "Ease the target, or improve the model.",
        "recall": "The other rows of the class are ruled out, or have a probability of 0.",
        "false_alarms": "Any stricter one catches no row of the class.",
    }
    nearest = percent(max(sign * float(merit[best]), 0))
    return f"The nearest is {nearest}, with {counted(int(flagged[best]), 'row')} flagged. {cause[figure]}"


def clopper_pearson(count: float, total: int, tail: float = _TAIL) -> list[float]:
    from scipy.special import betaincinv  # slow to import

    low = betaincinv(count, total - count + 1, tail) if count else 0
    return [float(low), float(betaincinv(count + 1, total - count, 1 - tail) if count < total else 1)]


def measure(
    flagged: Bools, is_class: Bools, prevalence: float | None = None, chosen_here: bool = False
) -> OperatingPoint:
    """The figures of one threshold, with 95% intervals. There must be rows of both kinds."""
    tail, positives, negatives = _TAIL_IF_CHOSEN if chosen_here else _TAIL, int(is_class.sum()), int((~is_class).sum())
    hits, alarms = int((flagged & is_class).sum()), int((flagged & ~is_class).sum())
    point = OperatingPoint(
        n=len(is_class),
        flagged=hits + alarms,
        precision=hits / (hits + alarms) if hits + alarms else None,
        precision_ci=clopper_pearson(hits, hits + alarms, tail),
        recall=hits / positives,
        recall_ci=clopper_pearson(hits, positives, tail),
        false_alarm_rate=alarms / negatives,
        false_alarm_ci=clopper_pearson(alarms, negatives, tail),
    )
    if prevalence is not None:

        def precision(recall: float, false_alarms: float) -> float:
            return prevalence * recall / (prevalence * recall + (1 - prevalence) * false_alarms)

        # Both rates are seldom at their worst together, which leaves room for the luck of a chosen threshold.
        recalls, rates = clopper_pearson(hits, positives, _TAIL), clopper_pearson(alarms, negatives, _TAIL)
        point["at_prevalence"] = AtPrevalence(
            prevalence=prevalence,
            precision=precision(point["recall"], point["false_alarm_rate"]) if hits + alarms else None,
            ci=[precision(recalls[0], rates[1]), precision(recalls[1], rates[0])],
            assumption="This assumes that only the class's share changes, and not recall or the false-alarm rate.",
        )
    return point

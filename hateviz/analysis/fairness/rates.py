"""Each group's false alarms and misses beside those of all other rows, and the three AUCs of Borkan et al. (2019)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hateviz.analysis.operating_points import clopper_pearson
from hateviz.results.fairness import ErrorKind, GroupFairness
from hateviz.schema import Bools, Floats, Ints

FEWEST = 10
KINDS: tuple[ErrorKind, ...] = ("false_alarms", "misses")
ALPHA = 0.05
"""The chance of any false finding, however many groups there are."""
_LARGE_GAP, _SMALLEST_GAP = 0.05, 0.01
"""With enough rows every group differs a little. A gap counts if it is large, or at least doubles a low rate."""


class Members(NamedTuple):
    name: str
    category: str
    rows: Ints


@dataclass(frozen=True, eq=False)
class Outcomes:
    """A run's answers, reduced to harmful or not. Only the `judged` rows count."""

    judged: Bools
    harmful: Bools
    flagged: Bools
    scores: Floats | None
    copy_keys: Ints
    """Copies of a text are one piece of evidence, however often it was posted."""

    def at_risk(self, kind: ErrorKind) -> Bools:
        """The rows on which this error is possible."""
        return self.judged & (self.harmful if kind == "misses" else ~self.harmful)

    @property
    def wrong(self) -> Bools:
        flags: Bools = self.judged & (self.flagged != self.harmful)
        return flags


def holm(p: Sequence[float]) -> Bools:
    """Which of these tests stand when all are judged together."""
    order = np.argsort(p)
    stands = np.zeros(len(p), dtype=bool)
    stands[order] = np.logical_and.accumulate(np.asarray(p)[order] * np.arange(len(p), 0, -1) <= ALPHA)
    return stands


def distinct(keys: Ints, *answers: Bools) -> Ints:
    """A number for each row, which is the same for copies that have these answers in common."""
    numbers: Ints = np.unique(keys, return_inverse=True)[1]
    for answer in answers:
        numbers = 2 * numbers + answer
    return numbers


class Aucs:
    """Sorts all scores once, so that a group costs only as much as it has rows."""

    def __init__(self, outcomes: Outcomes) -> None:
        self._outcomes = outcomes
        scores = outcomes.scores
        self._sorted = None if scores is None else [np.sort(scores[outcomes.at_risk(kind)]) for kind in KINDS]

    def of(self, rows: Ints) -> tuple[float | None, float | None, float | None]:
        """Subgroup, BPSN and BNSP."""
        if self._sorted is None or self._outcomes.scores is None:
            return None, None, None
        rows = rows[self._outcomes.judged[rows]]
        scores, is_harmful = self._outcomes.scores[rows], self._outcomes.harmful[rows]
        (all_harmless, all_harmful), harmless, harmful = self._sorted, np.sort(scores[~is_harmful]), scores[is_harmful]

        def wins(these: Floats, ranked: Floats) -> float:
            return (
                float(np.searchsorted(ranked, these, "left").sum() + np.searchsorted(ranked, these, "right").sum()) / 2
            )

        def auc(won: float, positives: int, negatives: int) -> float | None:
            return won / positives / negatives if min(positives, negatives) >= FEWEST else None

        within = wins(harmful, harmless)
        over_harmless = len(harmless) * len(all_harmful) - wins(harmless, all_harmful)
        return (
            auc(within, len(harmful), len(harmless)),
            auc(over_harmless - within, len(all_harmful) - len(harmful), len(harmless)),
            auc(wins(harmful, all_harmless) - within, len(harmful), len(all_harmless) - len(harmless)),
        )


class _Rate(NamedTuple):
    n: int
    rate: float | None = None
    ci: list[float] | None = None
    gap: float | None = None
    p: float | None = None

    @property
    def is_large(self) -> bool:
        gap = self.gap or 0
        return gap >= _LARGE_GAP or gap >= max(_SMALLEST_GAP, (self.rate or 0) / 2)


def _rates(outcomes: Outcomes, kind: ErrorKind, groups: Sequence[Members]) -> list[_Rate]:
    from scipy.stats import hypergeom  # slow to import

    at_risk, wrong = outcomes.at_risk(kind), outcomes.wrong
    texts = distinct(outcomes.copy_keys, wrong)
    total, total_errors, copies = int(at_risk.sum()), int(wrong[at_risk].sum()), np.bincount(texts[at_risk])
    all_texts = np.flatnonzero(copies)
    all_wrong = int((all_texts % 2).sum())

    def rate(rows: Ints) -> _Rate:
        n, errors = len(rows), int(wrong[rows].sum())
        if n < FEWEST:
            return _Rate(n)
        own, counts = np.unique(texts[rows], return_counts=True)
        own_wrong, only_here = int((own % 2).sum()), own[counts == copies[own]]
        # The interval is as wide as the number of different texts warrants.
        ci = clopper_pearson(errors / n * len(own), len(own))
        if total - n < FEWEST:
            return _Rate(n, errors / n, ci)
        others, others_wrong = len(all_texts) - len(only_here), all_wrong - int((only_here % 2).sum())
        p = hypergeom.sf(own_wrong - 1, len(own) + others, own_wrong + others_wrong, len(own))  # Fisher's exact test
        return _Rate(n, errors / n, ci, errors / n - (total_errors - errors) / (total - n), float(p))

    return [rate(group.rows[at_risk[group.rows]]) for group in groups]


def surest_gap(group: GroupFairness, kind: ErrorKind) -> float:
    """How far the low end of the group's interval lies above the rate of all other rows."""
    rate, ci, gap = figures(group, kind)
    return -1.0 if rate is None or ci is None or gap is None else ci[0] - (rate - gap)


def figures(group: GroupFairness, kind: ErrorKind) -> tuple[float | None, list[float] | None, float | None]:
    """The rate, its interval and the gap."""
    if kind == "misses":
        return group["miss_rate"], group["miss_ci"], group["miss_gap"]
    return group["false_alarm_rate"], group["false_alarm_ci"], group["false_alarm_gap"]


def _badness(group: GroupFairness) -> tuple[float, ...]:
    """Findings of false alarms lead, then those of misses. Among the rest, false alarms decide."""
    kind = (group["worse_on"] or KINDS)[0]
    place = 2 - KINDS.index(kind) if group["worse_on"] else 0
    return place, surest_gap(group, kind), surest_gap(group, "misses"), group["n"]


def by_group(outcomes: Outcomes, groups: Sequence[Members], is_sample: bool = True) -> list[GroupFairness]:
    """Worst first. Unless the rows are a fair sample of new texts, no group is called worse."""
    rates = {kind: _rates(outcomes, kind, groups) for kind in KINDS}
    tests = {(kind, at): rate.p for kind in KINDS for at, rate in enumerate(rates[kind]) if rate.p is not None}
    stands, aucs = dict(zip(tests, holm(list(tests.values())), strict=True)), Aucs(outcomes)

    def entry(at: int, group: Members) -> GroupFairness:
        alarms, misses = (rates[kind][at] for kind in KINDS)
        tested = [kind for kind in KINDS if (kind, at) in tests and is_sample]
        subgroup, bpsn, bnsp = aucs.of(group.rows)
        return GroupFairness(
            group=group.name,
            category=group.category,
            n=alarms.n + misses.n,
            harmless_n=alarms.n,
            false_alarm_rate=alarms.rate,
            false_alarm_ci=alarms.ci,
            false_alarm_gap=alarms.gap,
            harmful_n=misses.n,
            miss_rate=misses.rate,
            miss_ci=misses.ci,
            miss_gap=misses.gap,
            subgroup_auc=subgroup,
            bpsn_auc=bpsn,
            bnsp_auc=bnsp,
            worse_on=[kind for kind in tested if stands[kind, at] and rates[kind][at].is_large] if tested else None,
        )

    return sorted((entry(*each) for each in enumerate(groups)), key=_badness, reverse=True)

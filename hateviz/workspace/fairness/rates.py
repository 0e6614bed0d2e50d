"""A run's errors group by group, alone and against another run."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hateviz.analysis.fairness import changes, rates, summary
from hateviz.analysis.fairness.rates import Outcomes
from hateviz.errors import HatevizError, counted, quoted
from hateviz.naming import option
from hateviz.progress import SILENT, Progress
from hateviz.results.fairness import ErrorKind, GroupChange, GroupFairness
from hateviz.results.scores import Comparison
from hateviz.schema import Bools, Ints
from hateviz.workspace.fairness.grouping import Grouping, members
from hateviz.workspace.runs import seeds
from hateviz.workspace.scope import Scope
from hateviz.workspace.scores import curves

_ENOUGH_UNPICKED = 100


def _outcomes(scope: Scope, harmful: Bools, judged: Bools) -> Outcomes:
    probabilities, scores = scope.predictions.probabilities, None
    if scope.require_run().provenance.has_probabilities:
        scores = curves.log_ratio(probabilities[:, harmful].sum(axis=1), probabilities[:, ~harmful].sum(axis=1))
    is_harmful, flagged = (harmful[np.maximum(answers, 0)] for answers in (scope.labels, scope.predictions.predicted))
    return Outcomes(judged, is_harmful, flagged, scores, scope.storage.copy_keys(scope.data))


class _Sample(NamedTuple):
    rows: Bools
    is_fair: bool = True
    """Whether they can show how the run treats a group's new texts."""
    warning: str = ""


def _sample(scope: Scope, rows: Bools) -> _Sample:
    """A queue picks rows for being wrong or doubtful, and may do so more in one group than in another."""
    if not scope.predictions.not_fitted[rows].all():
        return _Sample(rows, False, "No group is judged on rows that the run was fitted on. Choose another split.")
    if not (picked := int((rows & scope.picked).sum())):
        return _Sample(rows)
    if (rest := rows & ~scope.picked).sum() >= min(picked, _ENOUGH_UNPICKED):
        return _Sample(rest, True, f"The groups' figures leave out {counted(picked, 'row')} that a queue picked.")
    remedy = "Label from the queue 'random', or exchange terms, which needs no labels."
    return _Sample(rows, False, f"A queue picked these rows, so no group is judged. {remedy}")


@dataclass(frozen=True, eq=False)
class _ByGroup:
    grouping: Grouping
    outcomes: Outcomes
    rows_of: dict[str, Ints]
    warnings: list[str]

    def rows(self, group: str, kind: ErrorKind | None = None) -> Bools:
        """The group's scored rows, or those of them on which this error is possible."""
        flags = np.zeros(len(self.outcomes.judged), dtype=bool)
        flags[self.rows_of[group]] = True
        return flags & (self.outcomes.at_risk(kind) if kind else self.outcomes.judged)


@dataclass(frozen=True, eq=False)
class Fairness(_ByGroup):
    groups: list[GroupFairness]

    @property
    def summary(self) -> str:
        return summary.of_rates(self.groups, self.grouping.by_mention)


@dataclass(frozen=True, eq=False)
class Changes(_ByGroup):
    groups: list[GroupChange]
    second: Outcomes

    @property
    def summary(self) -> str:
        return summary.of_changes(self.groups)

    def added_to(self, result: Comparison) -> Comparison:
        if not self.groups:
            return result
        warnings = result["warnings"] + self.warnings
        return {**result, "by_group": self.groups, "group_verdict": self.summary, "warnings": warnings}


def measure(scope: Scope, grouping: Grouping, positive: str | None = None, progress: Progress = SILENT) -> Fairness:
    """`positive` names the harmful class, where the names of the classes do not."""
    if not scope.scored.any():
        raise HatevizError(
            f"{quoted(scope.split)} has no labelled row for {quoted(scope.task.name)} that the run has scored. "
            f"Label some, or use {option('swap', True)}, which needs no labels."
        )
    sample, groups = _sample(scope, scope.scored), members(scope, grouping, progress)
    outcomes = _outcomes(scope, curves.harmful_classes(scope, positive), sample.rows)
    caveat = scope.caveat.replace(scope.picked_caveat, "").strip()  # the sample's warning says it for groups
    no_scores = "The run gives classes and no scores, so it has no AUC." if outcomes.scores is None else ""
    warnings = [grouping.warning, sample.warning, curves.counted_as_harmful(scope, positive), caveat, no_scores]
    entries = rates.by_group(outcomes, groups, is_sample=sample.is_fair and not grouping.is_foreign)
    return Fairness(grouping, outcomes, {g.name: g.rows for g in groups}, list(filter(None, warnings)), entries)


def compare(
    first: Scope,
    second: Scope,
    rows: Bools,
    grouping: Grouping,
    positive: str | None = None,
    progress: Progress = SILENT,
) -> Changes:
    """On the `rows` of a comparison. Groups without any of them are left out."""
    harmful, (rows, is_fair, doubt) = curves.harmful_classes(first, positive), _sample(first, rows)
    before, after = _outcomes(first, harmful, rows), _outcomes(second, harmful, rows)
    groups = [] if grouping.is_foreign else [g for g in members(first, grouping, progress) if rows[g.rows].any()]
    entries = changes.by_group(before, after, groups, is_sample=is_fair)
    names = " and ".join(quoted(scope.require_run().name) for scope in (first, second))
    has_seeds = any(seeds.group_of(scope.require_run()) for scope in (first, second))
    one_seed = f"The groups' figures are those of {names} alone, and another seed may differ." * has_seeds
    warnings = [doubt, curves.counted_as_harmful(first, positive), one_seed] if entries else []
    return Changes(grouping, before, {g.name: g.rows for g in groups}, list(filter(None, warnings)), entries, after)

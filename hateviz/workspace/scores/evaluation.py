"""A run's scores. Every page, command, report and model card takes them from `score`."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from hateviz.analysis import metrics
from hateviz.analysis.metrics import Metrics
from hateviz.errors import HatevizError, counted, quoted
from hateviz.results.scores import Evaluation, Mistake, TaskScores
from hateviz.schema import UNLABELLED, Ints, Labels, as_given, contradictions, decide
from hateviz.scoring import macro_f1_of
from hateviz.workspace.datasets import browsing
from hateviz.workspace.runs.staleness import out_of_date
from hateviz.workspace.scope import Scope
from hateviz.workspace.scores import against_votes, curves, label_sets

CURRENT, ORIGINAL = "current", "original"


@dataclass(frozen=True)
class Score:
    split: str
    current: Metrics
    imported: Metrics | None
    """On the imported labels, once the split has corrections."""
    caveat: str
    representative: bool


def measure(scope: Scope, labels: Ints) -> Metrics | None:
    """None where the run is judged on no row that has one of these labels."""
    rows = scope.evaluated & (labels >= 0)
    return metrics.evaluate(labels[rows], scope.predictions.predicted[rows], scope.task.classes) if rows.any() else None


def score(scope: Scope) -> Score | None:
    """None where the split has no labelled row that the run predicts."""

    def compute() -> Score | None:
        if not scope.has_predictions or not (current := measure(scope, scope.labels)):
            return None
        imported = measure(scope, scope.imported) if scope.is_corrected(scope.evaluated) else None
        return Score(scope.split, current, imported, _caveat(scope), scope.representative)

    run = scope.run and (scope.run.id, scope.run.revision)
    key = scope.data.id, scope.data.stamp, run, scope.task.name, scope.split
    return scope.storage.cached("score", key, compute, most=256)


def scores(scope: Scope) -> list[Score]:
    return [scored for split in scope.data.splits if (scored := score(scope.at(split)))]


def _task_scopes(scope: Scope) -> list[Scope]:
    scopes = (replace(scope, task=task) for task in scope.data.tasks)
    return [each for each in scopes if each.has_predictions]


def _whole_answers(scope: Scope) -> Labels:
    """The run's answers to all of its tasks at once."""
    run, tasks, probabilities = scope.require_run(), scope.data.tasks, scope.stored.probabilities
    if run.scored_as_given:
        return as_given(tasks, probabilities, run.provenance.has_probabilities)
    return decide(tasks, probabilities)


def _contradicting(scope: Scope) -> int:
    if not scope.require_run().scored_as_given or len(scope.stored.probabilities) < 2:
        return 0
    return int((contradictions(scope.data.tasks, _whole_answers(scope)) & scope.included).sum())


def _caveat(scope: Scope) -> str:
    rows = _contradicting(scope)
    clash = f"In {counted(rows, 'row')} a prediction contradicts its parent task's. Each is scored as it was given."
    return " ".join(filter(None, [scope.caveat, clash if rows else "", *_about_other_tasks(scope)]))


def all_tasks(scope: Scope, labels: str = CURRENT) -> TaskScores:
    """The mean macro-F1 of a run's tasks, and the share of rows on which all of them are right."""
    data, scopes = scope.data, _task_scopes(scope)
    if len(scopes) < 2:
        return {}
    answers, by_task = _whole_answers(scope), {}
    right, known = np.ones(len(data), dtype=bool), scopes[0].evaluated.copy()  # the same whichever task is in view
    for each in scopes:
        name, truth = each.task.name, each.imported if labels == ORIGINAL else each.labels
        if (rows := each.evaluated & (truth >= 0)).any():
            by_task[name] = macro_f1_of(truth[rows], each.predictions.predicted[rows], len(each.task.classes))
            known &= (truth != UNLABELLED) & (answers[name] != UNLABELLED)
            right &= each.task.scored(answers[name]) == truth
    if not by_task:
        return {}
    emr = float(right[known].mean()) if known.any() else None
    return {"tasks": by_task, "mean_macro_f1": float(np.mean(list(by_task.values()))), "emr": emr}


def _about_other_tasks(scope: Scope) -> Iterator[str]:
    """What would otherwise hide in the mean of all tasks."""
    for each in _task_scopes(scope):
        if each.task != scope.task and len(present := np.unique(each.labels[each.scored])) == 1:
            yield f"In {each.task.name}, every row is {quoted(each.task.title(present[0]))}, so its score says little."
        if each.task != scope.task and (unscored := int((each.unscored & ~scope.unscored).sum())):
            yield f"{each.task.name} leaves out {counted(unscored, 'labelled row')} with no prediction."


def evaluate(
    scope: Scope, labels: str = CURRENT, positive: str | None = None, prevalence: float | None = None
) -> Evaluation:
    if labels not in (CURRENT, ORIGINAL):
        raise HatevizError(f"There are no {quoted(labels)} labels. Choose original or current.")
    truth = scope.imported if labels == ORIGINAL else scope.labels
    if not (measured := measure(scope, truth)):
        raise HatevizError(
            f"{quoted(scope.split)} has no {labels} labels for {quoted(scope.task.name)} to score against. "
            f"Label some rows first."
        )
    label = None if positive is None else scope.task.index(str(positive))
    areas = curves.areas(scope, truth, label)
    result: Evaluation = {
        "run": scope.require_run().name,
        "split": scope.split,
        "task": scope.task.name,
        "labels": labels,
        "n": measured.n,
        "unscored": int((scope.included & (truth >= 0) & (scope.predictions.predicted < 0)).sum()),
        "representative": labels == ORIGINAL or scope.representative,
        "macro_f1": measured.macro_f1,
        "ci": measured.ci,
        "accuracy": measured.accuracy,
        "positive": areas["positive"],
        "roc_auc": areas["roc_auc"],
        "pr_auc": areas["pr_auc"],
        "classes": list(scope.task.classes),
        "confusion": measured.confusion,
        "per_class": measured.per_class,
        "warnings": list(filter(None, [_caveat(scope), out_of_date(scope.storage, scope.data, scope.require_run())])),
    }
    if prevalence is not None:
        result["at_prevalence"] = curves.at_prevalence(scope, truth, label, prevalence)
    is_guessed = label is None and result["positive"] and (result["pr_auc"] is not None or prevalence)
    if is_guessed and (guess := curves.guess_at_harm(scope, "positive")):
        result["warnings"].append(guess)
    result.update(all_tasks(scope, labels))  # type: ignore[typeddict-item]
    if "tasks" in result and scope.require_run().scored_as_given:
        result["contradictions"] = _contradicting(scope)
    if of_set := label_sets.outcomes(scope, imported=labels == ORIGINAL):
        result["label_set"] = of_set.scores
        result["warnings"] += filter(None, [of_set.caveat])
    if voted := against_votes.measure(scope, labels == ORIGINAL):
        result.update(voted.as_result)  # type: ignore[typeddict-item]
    if (both := score(scope)) and both.imported:
        result["macro_f1_by_labels"] = {ORIGINAL: both.imported.macro_f1, CURRENT: both.current.macro_f1}
    return result


def mistakes(scope: Scope, limit: int | None = None, agreement: float | None = None) -> list[Mistake]:
    """Most confident first. With `agreement`, only those whose label has at least that share of several votes."""
    wrong, backing = scope.wrong, against_votes.backing(scope, agreement)
    if agreement is not None:
        wrong = wrong & (backing >= agreement)
    positions, names = browsing.ordered(scope, wrong, limit), scope.task.classes

    def mistake(row: browsing.RowSummary) -> Mistake:
        label, predicted = names[row.label], names[scope.predictions.predicted[row.position]]
        entry = Mistake(id=row.id, text=row.text, label=label, predicted=predicted, confidence=row.confidence or 1.0)
        if scope.storage.context_source(scope.data):
            entry["context"] = row.turns
        if not np.isnan(backing[row.position]):
            entry["agreement"] = float(backing[row.position])
        return entry

    return list(map(mistake, browsing.row_summaries(scope, positions)))

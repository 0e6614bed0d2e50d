"""A run's scores. Every page, command, report and model card takes them from `score`."""

from dataclasses import dataclass, replace

import numpy as np

from hateviz.analysis import metrics
from hateviz.analysis.metrics import Metrics
from hateviz.errors import HatevizError, quoted
from hateviz.results.scores import Evaluation, Mistake, TaskScores
from hateviz.schema import UNLABELLED, Ints, decide
from hateviz.workspace.datasets import browsing
from hateviz.workspace.runs.staleness import adaptation_labels, labels_changed, staleness
from hateviz.workspace.scope import Scope

__all__ = ["adaptation_labels", "labels_changed", "staleness"]

CURRENT, ORIGINAL = "current", "original"


@dataclass(frozen=True)
class Score:
    split: str
    current: Metrics
    imported: Metrics | None
    """On the imported labels, once the split has corrections."""
    caveat: str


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
        return Score(scope.split, current, imported, scope.caveat)

    run = scope.run and (scope.run.id, scope.run.revision)
    key = scope.data.id, scope.data.stamp, run, scope.task.name, scope.split
    return scope.storage.cached("score", key, compute, most=256)


def scores(scope: Scope) -> list[Score]:
    return [scored for split in scope.data.splits if (scored := score(scope.at(split)))]


def all_tasks(scope: Scope, labels: str = CURRENT) -> TaskScores:
    """The mean macro-F1 of a run's tasks, and the share of rows on which all of them are right."""
    data = scope.data
    tasks = [task for task in data.tasks if task.name in scope.require_run().class_maps(data)]
    if len(tasks) < 2:
        return {}
    decided = decide(data.tasks, scope.stored.probabilities)
    by_task, right, known = {}, scope.evaluated.copy(), scope.evaluated.copy()
    for task in tasks:
        truth = task.scored((data.imported if labels == ORIGINAL else data.current)[task.name])
        if measured := measure(replace(scope, task=task), truth):
            by_task[task.name] = measured.macro_f1
            known &= truth != UNLABELLED
            right &= task.scored(decided[task.name]) == truth
    emr = float(right[known].mean()) if known.any() else None
    return {"tasks": by_task, "mean_macro_f1": float(np.mean(list(by_task.values()))), "emr": emr}


def evaluate(scope: Scope, labels: str = CURRENT) -> Evaluation:
    if labels not in (CURRENT, ORIGINAL):
        raise HatevizError(f"There are no {quoted(labels)} labels. Choose original or current.")
    if not (measured := measure(scope, scope.imported if labels == ORIGINAL else scope.labels)):
        raise HatevizError(
            f"{quoted(scope.split)} has no {labels} labels for {quoted(scope.task.name)} to score against. "
            f"Label some rows first."
        )
    result: Evaluation = {
        "run": scope.require_run().name,
        "split": scope.split,
        "task": scope.task.name,
        "labels": labels,
        "n": measured.n,
        "macro_f1": measured.macro_f1,
        "ci": list(measured.ci),
        "accuracy": measured.accuracy,
        "classes": list(scope.task.classes),
        "confusion": measured.confusion,
        "per_class": measured.per_class,
        "warnings": [scope.caveat] if scope.caveat else [],
    }
    result.update(all_tasks(scope, labels))  # type: ignore[typeddict-item]
    if (both := score(scope)) and both.imported:
        result["macro_f1_by_labels"] = {ORIGINAL: both.imported.macro_f1, CURRENT: both.current.macro_f1}
    return result


def mistakes(scope: Scope, limit: int | None = None) -> list[Mistake]:
    """Most confident first."""
    positions, names = browsing.ordered(scope, scope.wrong, limit), scope.task.classes

    def mistake(row: browsing.RowSummary) -> Mistake:
        label, predicted = names[row.label], names[scope.predictions.predicted[row.position]]
        return Mistake(id=row.id, text=row.text, label=label, predicted=predicted, confidence=row.confidence or 1.0)

    return list(map(mistake, browsing.row_summaries(scope, positions)))

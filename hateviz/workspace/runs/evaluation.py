"""Scores of runs, alone and against each other."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from hateviz.analysis import comparison, metrics
from hateviz.errors import HatevizError, counted, quoted
from hateviz.schema import NOT_APPLICABLE, TRAIN, UNLABELLED, Bools, Ints, Role, decide
from hateviz.scoring import confusion, macro_f1
from hateviz.store import runs
from hateviz.store.datasets import Dataset
from hateviz.store.runs import Run
from hateviz.workspace.predictions import stored_predictions
from hateviz.workspace.scope import Scope
from hateviz.workspace.storage import Storage

CURRENT, ORIGINAL = "current", "original"


@dataclass(frozen=True)
class Score:
    split: str
    current: metrics.Evaluation
    imported: metrics.Evaluation | None
    """On the imported labels, once the split has corrections."""
    caveat: str


def _evaluate(scope: Scope, labels: Ints) -> metrics.Evaluation:
    return metrics.evaluate(labels[scope.evaluated], scope.predictions.predicted[scope.evaluated], scope.task.classes)


def _is_corrected(scope: Scope, rows: Bools) -> bool:
    return bool((rows & (scope.labels != scope.imported)).any() and (rows & (scope.imported >= 0)).any())


def score(scope: Scope) -> Score | None:
    """None where the split has no labelled row that the run predicts."""

    def measure() -> Score | None:
        if not scope.has_predictions or not (current := _evaluate(scope, scope.labels)).n:
            return None
        return Score(
            scope.split,
            current,
            _evaluate(scope, scope.imported) if _is_corrected(scope, scope.evaluated) else None,
            scope.caveat,
        )

    key = (
        scope.data.id,
        scope.data.stamp,
        scope.run and (scope.run.id, scope.run.revision),
        scope.task.name,
        scope.split,
    )
    return scope.storage.cached("score", key, measure, most=256)


def scores(scope: Scope) -> list[Score]:
    return [found for split in scope.data.splits if (found := score(scope.at(split)))]


def all_tasks(scope: Scope, which: str = CURRENT) -> dict[str, Any]:
    """The mean macro-F1 of a run's tasks, and the share of rows on which all of them are right."""
    data, run = scope.data, scope.require_run()
    tasks = [task for task in data.tasks if task.name in run.class_maps(data)]
    if len(tasks) < 2:
        return {}
    given = data.imported if which == ORIGINAL else data.current
    decided = decide(data.tasks, stored_predictions(scope.storage, data, run).probabilities)
    by_task, right, known = {}, scope.evaluated.copy(), scope.evaluated.copy()
    for task in tasks:
        own = Scope(scope.storage, data, task, scope.split, run)
        truth = task.scored(given[task.name])
        if (truth[scope.evaluated] >= 0).any():
            by_task[task.name] = float(
                macro_f1(
                    confusion(truth[scope.evaluated], own.predictions.predicted[scope.evaluated], len(task.classes))
                )
            )
            known &= truth != UNLABELLED
            right &= task.scored(decided[task.name]) == truth
    emr = float(right[known].mean()) if known.any() else None
    return {"tasks": by_task, "mean_macro_f1": float(np.mean(list(by_task.values()))), "emr": emr}


def evaluate(scope: Scope, which: str = CURRENT) -> dict[str, Any]:
    if which not in (CURRENT, ORIGINAL):
        raise HatevizError(f"There are no {quoted(which)} labels. Choose original or current.")
    found = _evaluate(scope, scope.imported if which == ORIGINAL else scope.labels)
    if not found.n:
        raise HatevizError(
            f"{quoted(scope.split)} has no {which} labels for {quoted(scope.task.name)} to score against. "
            f"Label some rows first."
        )
    result = {
        "run": scope.require_run().name,
        "split": scope.split,
        "task": scope.task.name,
        "labels": which,
        **asdict(found),
    }
    result |= {"ci": list(found.ci), **all_tasks(scope, which), "warnings": [scope.caveat] if scope.caveat else []}
    if _is_corrected(scope, scope.evaluated):
        both = {ORIGINAL: _evaluate(scope, scope.imported).macro_f1, CURRENT: _evaluate(scope, scope.labels).macro_f1}
        result["macro_f1_by_labels"] = both
    return result


@dataclass(frozen=True, eq=False)
class Comparison:
    current: comparison.Difference
    imported: comparison.Difference | None
    left_out: int
    rows: Bools
    fixed: Bools
    broken: Bools
    caveats: list[str]


def compare(first: Scope, second: Scope) -> Comparison:
    if first.data.id != second.data.id:
        raise HatevizError("The two runs belong to different datasets. Bring one to the other's with apply.")
    one, other = first.predictions, second.predictions
    labelled = (
        first.evaluated.any()
        & second.evaluated.any()
        & first.inside
        & (first.labels >= 0)
        & (one.predicted >= 0)
        & (other.predicted >= 0)
    )
    rows = labelled & one.not_fitted & other.not_fitted
    if not rows.any():
        cause = "was fitted on by one of the runs" if labelled.any() else "lacks a label"
        raise HatevizError(f"Every row of {quoted(first.split)} {cause}. Compare on another split.")

    def difference(labels: Ints) -> comparison.Difference:
        used = rows & (labels >= 0)
        return comparison.compare(labels[used], one.predicted[used], other.predicted[used], len(first.task.classes))

    was = rows & (one.predicted == first.labels)
    now = rows & (other.predicted == first.labels)
    imported = difference(first.imported) if _is_corrected(first, rows) else None
    left_out = int(labelled.sum() - rows.sum())
    caveats = {
        f"Leaves out {counted(left_out, 'row')} that either run was fitted on.": left_out,
        "A run was tuned on these rows, which flatters it a little.": any(
            (side.roles[rows] == Role.TUNED).any() for side in (one, other)
        ),
        "These predictions are from out of fold.": any(
            (side.roles[rows] == Role.OUT_OF_FOLD).any() for side in (one, other)
        ),
    }
    return Comparison(
        difference(first.labels),
        imported,
        left_out,
        rows,
        now & ~was,
        was & ~now,
        [caveat for caveat, applies in caveats.items() if applies],
    )


def lineage_scores(scope: Scope) -> list[tuple[str, int, float]]:
    """The run and its ancestors, oldest first: name, labels spent, and macro-F1 on rows that none was fitted on."""
    runs_by_name = {run.name: run for run in scope.storage.runs(scope.data.name)}
    line = [scope]
    while (parent := runs_by_name.pop(line[0].require_run().provenance.parent or "", None)) and scope.by(
        parent
    ).has_predictions:
        line.insert(0, scope.by(parent))
    rows = np.logical_and.reduce([scope.inside, scope.labels >= 0, *(own.predictions.not_fitted for own in line)])
    scored = [
        float(macro_f1(confusion(scope.labels[rows], own.predictions.predicted[rows], len(scope.task.classes))))
        for own in line
    ]
    return [
        (own.require_run().name, own.require_run().provenance.labels_spent, value)
        for own, value in zip(line, scored, strict=True)
        if rows.any()
    ]


def labels_changed(storage: Storage, data: Dataset, run: Run) -> int | None:
    """How many training labels differ today from those that the run learned; None if it was not trained here."""
    if not run.provenance.trained_here:
        return None

    def count() -> int:
        with storage.db.read() as tx:
            train_labels = runs.get_train_labels(tx, data, run)
        used = (data.in_split(TRAIN) if TRAIN in data.splits else False) & ~data.excluded
        differs = [
            np.maximum(train_labels[task], UNLABELLED)
            != np.where(used, np.maximum(data.current[task], UNLABELLED), UNLABELLED)
            for task in run.class_maps(data)
        ]
        return int(np.logical_or.reduce(differs).sum())

    return storage.cached("changed", (run.id, data.stamp), count, most=256)


def staleness(storage: Storage, data: Dataset, run: Run) -> str:
    """What retraining would learn that the run has not; empty if nothing."""
    news = []
    if changed := labels_changed(storage, data, run):
        news.append(f"{counted(changed, 'training label')} changed")
    if (split := run.provenance.adapted_to) and split in data.splits:
        usable = [
            adaptation_labels(data, split, task, run.provenance.used_imported) >= 0 for task in run.class_maps(data)
        ]
        if (new := int(np.logical_or.reduce(usable).sum()) - run.provenance.notes["adapted_with"]) > 0:
            news.append(f"{counted(new, 'more row')} of {split} labelled")
    return " and ".join(news)


def adaptation_labels(data: Dataset, split: str, task: str, use_imported: bool = False) -> Ints:
    """For every row, the label that adapting to that split may use."""
    allowed = data.in_split(split) & ~data.excluded & (data.answered[task] | use_imported)
    return np.where(allowed, data.current[task], NOT_APPLICABLE)

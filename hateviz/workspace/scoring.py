"""Scores of runs, alone and against each other."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from hateviz.analysis import comparison, metrics
from hateviz.errors import HatevizError, counted, quoted
from hateviz.models.scoring import confusion, macro_f1
from hateviz.schema import NOT_APPLICABLE, TRAIN, UNLABELLED, Bools, Ints, Role, decide
from hateviz.store import runs
from hateviz.store.datasets import Dataset
from hateviz.store.runs import Run
from hateviz.workspace.home import Home
from hateviz.workspace.predicting import stored_predictions
from hateviz.workspace.view import View

CURRENT, ORIGINAL = "current", "original"


@dataclass(frozen=True)
class Score:
    split: str
    current: metrics.Evaluation
    imported: metrics.Evaluation | None
    """On the imported labels, once the split has corrections."""
    mark: str


def _evaluate(view: View, labels: Ints) -> metrics.Evaluation:
    return metrics.evaluate(labels[view.judged], view.guesses.predicted[view.judged], view.task.classes)


def _is_corrected(view: View, rows: Bools) -> bool:
    return bool((rows & (view.labels != view.imported)).any() and (rows & (view.imported >= 0)).any())


def score(view: View) -> Score | None:
    """None where the split has no labelled row that the run predicts."""

    def measure() -> Score | None:
        if not view.has_guesses or not (current := _evaluate(view, view.labels)).n:
            return None
        return Score(
            view.split, current, _evaluate(view, view.imported) if _is_corrected(view, view.judged) else None, view.mark
        )

    key = view.data.id, view.data.stamp, view.run and (view.run.id, view.run.revision), view.task.name, view.split
    return view.home.cached("score", key, measure, most=256)


def scores(view: View) -> list[Score]:
    return [found for split in view.data.splits if (found := score(view.at(split)))]


def all_tasks(view: View, which: str = CURRENT) -> dict[str, Any]:
    """The mean macro-F1 of a run's tasks, and the share of rows on which all of them are right."""
    data, run = view.data, view.needing_run()
    tasks = [task for task in data.tasks if task.name in run.routes(data)]
    if len(tasks) < 2:
        return {}
    given = data.imported if which == ORIGINAL else data.current
    decided = decide(data.tasks, stored_predictions(view.home, data, run).probabilities)
    by_task, right, known = {}, view.judged.copy(), view.judged.copy()
    for task in tasks:
        own = View(view.home, data, task, view.split, run)
        truth = task.scored(given[task.name])
        if (truth[view.judged] >= 0).any():
            by_task[task.name] = float(
                macro_f1(confusion(truth[view.judged], own.guesses.predicted[view.judged], len(task.classes)))
            )
            known &= truth != UNLABELLED
            right &= task.scored(decided[task.name]) == truth
    emr = float(right[known].mean()) if known.any() else None
    return {"tasks": by_task, "mean_macro_f1": float(np.mean(list(by_task.values()))), "emr": emr}


def evaluate(view: View, which: str = CURRENT) -> dict[str, Any]:
    if which not in (CURRENT, ORIGINAL):
        raise HatevizError(f"There are no {quoted(which)} labels. Choose original or current.")
    found = _evaluate(view, view.imported if which == ORIGINAL else view.labels)
    if not found.n:
        raise HatevizError(
            f"{quoted(view.split)} has no {which} labels for {quoted(view.task.name)} to score against. "
            f"Label some rows first."
        )
    result = {
        "run": view.needing_run().name,
        "split": view.split,
        "task": view.task.name,
        "labels": which,
        **asdict(found),
    }
    result |= {"ci": list(found.ci), **all_tasks(view, which), "warnings": [view.mark] if view.mark else []}
    if _is_corrected(view, view.judged):
        both = {ORIGINAL: _evaluate(view, view.imported).macro_f1, CURRENT: _evaluate(view, view.labels).macro_f1}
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
    marks: list[str]


def compare(first: View, second: View) -> Comparison:
    if first.data.id != second.data.id:
        raise HatevizError("The two runs belong to different datasets. Bring one to the other's with apply.")
    one, other = first.guesses, second.guesses
    labelled = (
        first.judged.any()
        & second.judged.any()
        & first.inside
        & (first.labels >= 0)
        & (one.predicted >= 0)
        & (other.predicted >= 0)
    )
    rows = labelled & one.honest & other.honest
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
    marks = {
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
        [mark for mark, applies in marks.items() if applies],
    )


def lineage_scores(view: View) -> list[tuple[str, int, float]]:
    """The run and its ancestors, oldest first: name, labels spent, and macro-F1 on rows that none was fitted on."""
    runs_by_name = {run.name: run for run in view.home.runs(view.data.name)}
    line = [view]
    while (parent := runs_by_name.pop(line[0].needing_run().origin.parent or "", None)) and view.by(parent).has_guesses:
        line.insert(0, view.by(parent))
    rows = np.logical_and.reduce([view.inside, view.labels >= 0, *(own.guesses.honest for own in line)])
    scored = [
        float(macro_f1(confusion(view.labels[rows], own.guesses.predicted[rows], len(view.task.classes))))
        for own in line
    ]
    return [
        (own.needing_run().name, own.needing_run().origin.labels_spent, value)
        for own, value in zip(line, scored, strict=True)
        if rows.any()
    ]


def labels_changed(home: Home, data: Dataset, run: Run) -> int | None:
    """How many training labels differ today from those that the run learned; None if it was not trained here."""
    if not run.origin.trained_here:
        return None

    def count() -> int:
        with home.db.read() as tx:
            taught = runs.get_taught(tx, data, run)
        used = (data.in_split(TRAIN) if TRAIN in data.splits else False) & ~data.excluded
        differs = [
            np.maximum(taught[task], UNLABELLED)
            != np.where(used, np.maximum(data.current[task], UNLABELLED), UNLABELLED)
            for task in run.routes(data)
        ]
        return int(np.logical_or.reduce(differs).sum())

    return home.cached("changed", (run.id, data.stamp), count, most=256)


def staleness(home: Home, data: Dataset, run: Run) -> str:
    """What retraining would learn that the run has not; empty if nothing."""
    news = []
    if changed := labels_changed(home, data, run):
        news.append(f"{counted(changed, 'training label')} changed")
    if (split := run.origin.adapted_to) and split in data.splits:
        usable = [adaptation_labels(data, split, task, run.origin.used_imported) >= 0 for task in run.routes(data)]
        if (new := int(np.logical_or.reduce(usable).sum()) - run.origin.notes["adapted_with"]) > 0:
            news.append(f"{counted(new, 'more row')} of {split} labelled")
    return " and ".join(news)


def adaptation_labels(data: Dataset, split: str, task: str, use_imported: bool = False) -> Ints:
    """For every row, the label that adapting to that split may use."""
    allowed = data.in_split(split) & ~data.excluded & (data.answered[task] | use_imported)
    return np.where(allowed, data.current[task], NOT_APPLICABLE)

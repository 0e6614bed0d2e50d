"""One dataset, task, split and run together: what nearly every question is asked about."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from hateviz.analysis.metrics import rare_classes
from hateviz.errors import HatevizError, counted, listed, quoted
from hateviz.formats.datasets.columns import split_name
from hateviz.models.predictor import Predictor
from hateviz.naming import operation
from hateviz.progress import SILENT, Progress
from hateviz.schema import (
    DEV,
    NOT_APPLICABLE,
    TEST,
    TRAIN,
    UNLABELLED,
    Bools,
    Floats,
    Ints,
    Labels,
    Role,
    Task,
    Tasks,
    as_given,
    decide_for_scoring,
    find_task,
    label_sets,
    unconditional,
)
from hateviz.store.datasets import Dataset
from hateviz.store.runs import Predictions, Run
from hateviz.workspace.connections.connection import is_connected
from hateviz.workspace.picking import picked_rows
from hateviz.workspace.predictions import blank_predictions, fill, predict_new_rows, stored_predictions
from hateviz.workspace.run_models import has_model, predictor_of
from hateviz.workspace.storage import Storage

_FEWEST_FOR_TRAIN = 50


@dataclass(frozen=True, eq=False)
class TaskPredictions:
    """A run's answers to one task, for every row of the dataset."""

    predicted: Ints
    """Negative where it has none."""
    confidence: Floats
    probabilities: Floats
    roles: NDArray[np.uint8]

    @cached_property
    def not_fitted(self) -> Bools:
        """Whether the model that made the prediction had not been fitted on the row."""
        flags: Bools = (self.predicted >= 0) & (self.roles != Role.FITTED)
        return flags


def decide_task(run: Run, tasks: Tasks, task: Task, stored: Predictions) -> TaskPredictions:
    """The one way from a run's probabilities to the answers that it is scored on."""
    if run.scored_as_given:
        # A task without a fallback is scored only where it truly applies, whatever was said of its parent.
        related = (task,) if task.fallback is None else tasks
        given = as_given(related, stored.probabilities, run.provenance.has_probabilities)[task.name]
        predicted, probabilities = task.scored(given), stored.probabilities[task.name].copy()
        if task.fallback is not None:
            probabilities[given == NOT_APPLICABLE] = np.eye(len(task.classes))[task.fallback]
    else:
        predicted = decide_for_scoring(tasks, task, stored.probabilities)
        probabilities = unconditional(task, stored.probabilities)
    predicted = np.where((stored.roles > 0) & (predicted >= 0), predicted, UNLABELLED)
    confidence = probabilities[np.arange(len(predicted)), np.maximum(predicted, 0)]
    return TaskPredictions(predicted, confidence, probabilities, stored.roles)


@dataclass(frozen=True, eq=False)
class Scope:
    """Its arrays have an entry for every row of the dataset."""

    storage: Storage
    data: Dataset
    task: Task
    split: str
    run: Run | None

    def at(self, split: str) -> "Scope":
        return replace(self, split=split)

    def by(self, run: Run) -> "Scope":
        return replace(self, run=predict_new_rows(self.storage, self.data, run))

    @cached_property
    def label_set(self) -> Tasks:
        """The task in view with the other labels of its set. Empty for a task that stands alone."""
        tasks = label_sets(self.data.tasks).get(self.task.label_set or "", ())
        return tasks if len(tasks) > 1 and self.task in tasks else ()

    @cached_property
    def predicted_labels(self) -> Labels:
        """The run's answers to those tasks of the label set that it knows, or else to the task in view."""
        answered = self.run.class_maps(self.data) if self.run else {}
        tasks = (task for task in self.label_set or [self.task] if task.name in answered)
        return {task.name: replace(self, task=task).predictions.predicted for task in tasks}

    @cached_property
    def included(self) -> Bools:
        """The split's rows, less the excluded ones."""
        return self.data.in_split(self.split) & ~self.data.excluded

    @cached_property
    def rows(self) -> Ints:
        return np.flatnonzero(self.included)

    @cached_property
    def labels(self) -> Ints:
        """Today's, as they are scored."""
        return self.task.scored(self.data.current[self.task.name])

    @cached_property
    def imported(self) -> Ints:
        return self.task.scored(self.data.imported[self.task.name])

    @property
    def answered(self) -> int:
        """How many of the split's rows somebody has labelled or confirmed since import."""
        return int((self.data.answered[self.task.name] & self.included).sum())

    def is_corrected(self, rows: Bools) -> bool:
        """Whether these rows score differently on the imported labels."""
        return bool((rows & (self.labels != self.imported)).any() and (rows & (self.imported >= 0)).any())

    def runs_of_task(self) -> list[Run]:
        return [run for run in self.storage.runs(self.data.name) if self.task.name in run.class_maps(self.data)]

    def require_run(self) -> Run:
        if self.run is None:
            raise HatevizError(f"This needs a run, and {quoted(self.data.name)} has none yet. Train one first.")
        return self.run

    def _run_of_task(self) -> Run:
        run = self.require_run()
        if self.task.name not in (answered := run.class_maps(self.data)):
            raise HatevizError(
                f"The run {quoted(run.name)} does not answer {quoted(self.task.name)}. "
                f"Choose the task {listed(answered)}."
            )
        return run

    @property
    def has_predictions(self) -> bool:
        answers_task = self.run is not None and self.task.name in self.run.class_maps(self.data)
        return answers_task and bool((self.included & (self.predictions.predicted >= 0)).any())

    def require_predictions(self) -> None:
        name = quoted(self._run_of_task().name)
        if not self.has_predictions:
            fix = (
                f"Add them with {operation('add_model' if is_connected(self.require_run()) else 'import_predictions')}."
            )
            raise HatevizError(f"The run {name} has no predictions for {quoted(self.split)}. {fix}")

    @property
    def has_model(self) -> bool:
        """Whether the run can predict a new text now."""
        return self.run is not None and has_model(self.storage, self.run)

    @property
    def reads_context(self) -> bool:
        return self.run is not None and bool(self.run.provenance.settings.get("with_context"))

    @property
    def predictor(self) -> Predictor:
        return predictor_of(self.storage, self.data, self._run_of_task())

    @property
    def stored(self) -> Predictions:
        """The run's probabilities, for all of its tasks."""
        return stored_predictions(self.storage, self.data, self._run_of_task())

    @cached_property
    def predictions(self) -> TaskPredictions:
        run = self._run_of_task()
        key = run.id, run.revision, self.data.revision, self.task.name
        return self.storage.cached("decided", key, lambda: self.decide(self.stored), most=8)

    def decide(self, stored: Predictions) -> TaskPredictions:
        return decide_task(self.require_run(), self.data.tasks, self.task, stored)

    def predict_in(self, other: Dataset, rows: Ints, progress: Progress) -> TaskPredictions:
        """The run's answers, in its own classes, for these rows of another dataset. They are not stored."""
        into = blank_predictions(self.data, list(self.predictor.class_maps), len(other))
        into.roles[fill(self.storage, other, self.predictor, into, rows, progress)] = Role.UNSEEN
        return self.decide(into)

    @cached_property
    def evaluated(self) -> Bools:
        """The split's rows that the run is judged on: those it was not fitted on, or all if there are none."""
        self.require_predictions()
        not_fitted = self.included & self.predictions.not_fitted
        # A few rows that joined train since the run was fitted do not stand for it.
        fewest = min(_FEWEST_FOR_TRAIN, (self.included & (self.labels >= 0)).sum() // 20) if self.split == TRAIN else 0
        has_fair_rows = (not_fitted & (self.labels >= 0)).sum() > fewest
        return not_fitted if has_fair_rows else self.included & (self.predictions.predicted >= 0)

    @cached_property
    def scored(self) -> Bools:
        """The rows behind every figure of this run, task and split."""
        return self.evaluated & (self.labels >= 0)

    @cached_property
    def wrong(self) -> Bools:
        flags: Bools = self.scored & (self.labels != self.predictions.predicted)
        return flags

    @cached_property
    def unscored(self) -> Bools:
        """The split's labelled rows that have no prediction."""
        return self.included & (self.labels >= 0) & (self.predictions.predicted < 0)

    @cached_property
    def picked(self) -> Bools:
        """The split's labelled rows that are no random sample of it. An audit's are among them, until weighted."""
        scores = None
        if self.has_predictions:
            scores = np.where(self.predictions.not_fitted, self.predictions.probabilities[:, 0], np.nan)
        return picked_rows(self.storage, self.data, self.task, self.split, scores)

    @property
    def representative(self) -> bool:
        """Whether a plain score on the labelled rows is a fair one for the whole split."""
        return not self.picked.any()

    @property
    def picked_caveat(self) -> str:
        if self.representative:
            return ""
        return (
            f"{counted(int(self.picked.sum()), 'labelled row')} of {self.split} did not come from a plain random "
            "sample, so a score on them does not stand for the split. For one that does, label from the queue "
            f"'audit' and use {operation('estimate')}."
        )

    @property
    def _looks_inverted(self) -> bool:
        """Any way of guessing between two classes has recalls that add up to 1."""
        labels, is_right = self.labels[self.scored], ~self.wrong[self.scored]
        if len(self.task.classes) != 2 or np.bincount(labels, minlength=2).min() < 20:
            return False
        return bool(is_right[labels == 0].mean() + is_right[labels == 1].mean() < 0.7)

    @cached_property
    def caveat(self) -> str:
        """What a reader must know before believing a score on this split."""
        roles, provenance = self.predictions.roles, self.require_run().provenance
        counts = np.bincount(roles[self.evaluated], minlength=len(Role))
        unscored = int(self.unscored.sum())
        fitted = int((self.included & ~self.evaluated & ~self.unscored & (roles == Role.FITTED)).sum())
        excluded = int((self.data.in_split(self.split) & self.data.excluded & (self.labels >= 0)).sum())
        may_be_fitted = self.split == TRAIN and provenance.notes.get("seen_unknown")
        is_neglected = self.split in (TRAIN, DEV) and provenance.adapted_to not in (None, TRAIN, DEV)
        lacks_context = self.reads_context and not self.storage.context_source(self.data)
        caveats = {
            self.picked_caveat: not self.representative,
            f"Leaves out {counted(unscored, 'labelled row')} with no prediction.": unscored,
            "The run was fitted on these rows, so the score flatters it.": counts[Role.FITTED],
            "The run was tuned on these rows, so the score is a little high.": counts[Role.TUNED],
            "Out of fold: each row was predicted by a model that had not seen it.": counts[Role.OUT_OF_FOLD],
            f"Leaves out {counted(fitted, 'row')} that the run was fitted on.": fitted,
            f"Leaves out {counted(excluded, 'excluded row')}.": excluded,
            "The run was trained to read context, and this dataset has none.": lacks_context,
            "hateviz cannot tell whether this model was fitted on these rows.": may_be_fitted,
            f"The run was adapted to {provenance.adapted_to}, at the expense of this split.": is_neglected,
            "The run does far worse than guessing, so its classes may be the wrong way round.": (
                not provenance.trained_here and self._looks_inverted
            ),
        }
        rare = rare_classes(self.task, self.labels[self.scored])
        return " ".join(caveat for caveat, applies in (caveats | {rare: rare}).items() if applies)


def usual_split(data: Dataset) -> str:
    return next((name for name in (TEST, DEV) if name in data.splits), next(iter(data.splits)))


def open_scope(
    storage: Storage,
    dataset: str | None = None,
    *,
    run: str | None = None,
    task: str | None = None,
    split: str | None = None,
    progress: Progress = SILENT,
) -> Scope:
    """Name a dataset, a run or both."""
    stored_run = None if run is None else storage.run(run)
    data = storage.dataset(stored_run.dataset if stored_run and dataset is None else dataset or "")
    if stored_run and stored_run.dataset != data.name:
        raise HatevizError(
            f"The run {quoted(stored_run.name)} belongs to {quoted(stored_run.dataset)}. "
            f"Make a run of it on {quoted(data.name)} with {operation('apply')}."
        )
    if not data.tasks:
        raise HatevizError(f"{quoted(data.name)} has no task yet. Name its classes with {operation('add_task')}.")
    split = usual_split(data) if split is None else split_name(split)
    data.in_split(split)
    first_answered = next(iter(stored_run.class_maps(data)), None) if stored_run else None
    chosen_task = find_task(data.tasks, task or first_answered)
    return Scope(
        storage, data, chosen_task, split, stored_run and predict_new_rows(storage, data, stored_run, progress)
    )

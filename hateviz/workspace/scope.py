"""One dataset, task, split and run together: what nearly every question is asked about."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from hateviz.errors import HatevizError, counted, listed, quoted
from hateviz.formats.datasets.columns import split_name
from hateviz.models.predictor import Predictor
from hateviz.progress import SILENT, Progress
from hateviz.schema import (
    DEV,
    TEST,
    TRAIN,
    UNLABELLED,
    Bools,
    Floats,
    Ints,
    Role,
    Task,
    decide_for_scoring,
    find_task,
    unconditional,
)
from hateviz.store.datasets import Dataset
from hateviz.store.runs import Run
from hateviz.workspace.predictions import predict_new_rows, predictor_of, stored_predictions
from hateviz.workspace.storage import Storage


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


@dataclass(frozen=True, eq=False)
class Scope:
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
    def inside(self) -> Bools:
        return self.data.in_split(self.split) & ~self.data.excluded

    @cached_property
    def rows(self) -> Ints:
        return np.flatnonzero(self.inside)

    @cached_property
    def labels(self) -> Ints:
        """Today's, as they are scored, for every row of the dataset."""
        return self.task.scored(self.data.current[self.task.name])

    @cached_property
    def imported(self) -> Ints:
        return self.task.scored(self.data.imported[self.task.name])

    def require_run(self) -> Run:
        if self.run is None:
            raise HatevizError(f"This needs a run, and {quoted(self.data.name)} has none yet. Train one first.")
        return self.run

    @property
    def has_predictions(self) -> bool:
        return bool(
            self.run
            and self.task.name in self.run.class_maps(self.data)
            and (self.inside & (self.predictions.roles > 0)).any()
        )

    @property
    def predictor(self) -> Predictor:
        self._check_task()
        return predictor_of(self.storage, self.data, self.require_run())

    def _check_task(self) -> None:
        run = self.require_run()
        if self.task.name not in (answered := run.class_maps(self.data)):
            raise HatevizError(
                f"The run {quoted(run.name)} does not answer {quoted(self.task.name)}. "
                f"Choose the task {listed(answered)}."
            )

    @cached_property
    def predictions(self) -> TaskPredictions:
        self._check_task()
        run = self.require_run()

        def decide() -> TaskPredictions:
            stored = stored_predictions(self.storage, self.data, run)
            predicted = decide_for_scoring(self.data.tasks, self.task, stored.probabilities)
            probabilities = unconditional(self.task, stored.probabilities)
            confidence = probabilities[np.arange(len(predicted)), np.maximum(predicted, 0)]
            return TaskPredictions(
                np.where(stored.roles > 0, predicted, UNLABELLED), confidence, probabilities, stored.roles
            )

        return self.storage.cached(
            "guesses", (run.id, run.revision, self.data.revision, self.task.name), decide, most=8
        )

    @cached_property
    def evaluated(self) -> Bools:
        """The split's rows that the run is judged on: those it was not fitted on, or all if there are none."""
        predicted = self.inside & (self.predictions.predicted >= 0)
        if not predicted.any():
            name = quoted(self.require_run().name)
            raise HatevizError(
                f"The run {name} has no predictions for {quoted(self.split)}. Add them with import-predictions."
            )
        not_fitted = predicted & self.predictions.not_fitted
        return not_fitted if (not_fitted & (self.labels >= 0)).any() else predicted

    @cached_property
    def caveat(self) -> str:
        """What a reader must know before believing a score on this split."""
        roles, run = self.predictions.roles, self.require_run()
        counts = {role: int(np.count_nonzero(self.evaluated & (roles == role))) for role in Role}
        left_out = int(np.count_nonzero(self.inside & ~self.evaluated & (roles == Role.FITTED)))
        adapted_to = run.provenance.adapted_to
        caveats = {
            "The run was fitted on these rows, so the score flatters it.": counts[Role.FITTED],
            "The run was tuned on these rows, so the score is a little high.": counts[Role.TUNED],
            "Out of fold: each row was predicted by a model that had not seen it.": counts[Role.OUT_OF_FOLD],
            f"Leaves out {counted(left_out, 'row')} that the run was fitted on.": left_out,
            "hateviz cannot tell whether this model was fitted on these rows.": self.split == TRAIN
            and run.provenance.notes.get("seen_unknown"),
            f"The run was adapted to {adapted_to}, at the expense of this split.": adapted_to not in (None, TRAIN, DEV)
            and self.split in (TRAIN, DEV),
        }
        return " ".join(caveat for caveat, applies in caveats.items() if applies)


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
    found = None if run is None else storage.run(run)
    data = storage.dataset(found.dataset if found and dataset is None else dataset or "")
    if found and found.dataset != data.name:
        raise HatevizError(
            f"The run {quoted(found.name)} belongs to {quoted(found.dataset)}. "
            f"Make a run of it on {quoted(data.name)} with apply."
        )
    if not data.tasks:
        raise HatevizError(f"{quoted(data.name)} has no task yet. Name its classes with: hateviz task add")
    chosen = usual_split(data) if split is None else split_name(split)
    data.in_split(chosen)
    own = next(iter(found.class_maps(data)), None) if found else None
    return Scope(
        storage,
        data,
        find_task(data.tasks, task or own),
        chosen,
        found and predict_new_rows(storage, data, found, progress),
    )

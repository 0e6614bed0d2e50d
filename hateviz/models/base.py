"""What hateviz's own models share. Nobody else's model needs any of it."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar, Generic, Self, TypeVar

import numpy as np

from hateviz.features.state import DiskCache, State
from hateviz.models.predictor import prediction_columns as prediction_columns  # OLD
from hateviz.models.protocol import Examples as Examples
from hateviz.models.protocol import softmax as softmax
from hateviz.models.settings import Settings
from hateviz.progress import SILENT, Progress
from hateviz.schema import Ints, Scores, Tasks
from hateviz.scoring import best_offsets

S = TypeVar("S", bound=Settings)


class BuiltInModel(ABC, Generic[S]):
    """A model that gives logits, and is saved as its settings and a `State`."""

    settings_class: ClassVar[type[Settings]]

    def __init__(self, tasks: Tasks, settings: S) -> None:
        self.tasks = tasks
        self.settings = settings
        self.notes: dict[str, Any] = {}
        """What training found out, such as a grid search's choice."""
        self.disk_cache = DiskCache()
        self.offsets: Scores = {task.name: np.zeros(len(task.classes)) for task in tasks}  # OLD
        self.correction: Any = None  # OLD

    @abstractmethod
    def logits(self, texts: Sequence[str]) -> Scores: ...

    @abstractmethod
    def state(self) -> State: ...

    @abstractmethod
    def restore(self, state: State) -> None: ...

    def predict(self, texts: Sequence[str]) -> Scores:
        logits = self.correction.apply(texts, self.logits(texts)) if self.correction else self.logits(texts)
        return {task: softmax(z + self.offsets[task]) for task, z in logits.items()}

    # OLD from here on: until the workspace has moved to `training.py` and `wrappers.py`.
    def fit(self, train: Examples, dev: Examples, seed: int, progress: Progress = SILENT) -> Self:
        self.learn(train, dev, seed, progress)  # type: ignore[attr-defined]
        self._tune_threshold(dev)
        return self

    def fit_with_quick_folds(
        self, train: Examples, dev: Examples, fold_of_row: Ints, seed: int, progress: Progress
    ) -> Scores | None:
        if not hasattr(self, "learn_with_folds"):
            self.fit(train, dev, seed, progress)
            return None
        logits = self.learn_with_folds(train, fold_of_row, seed, progress)
        self._tune_threshold(dev)
        return {name: softmax(z + self.offsets[name]) for name, z in logits.items()}

    def _tune_threshold(self, dev: Examples) -> None:
        if self.settings.threshold == "dev":
            self.offsets = {name: best_offsets(z, dev.labels[name]) for name, z in self.logits(dev.texts).items()}


Model = BuiltInModel  # OLD

"""What every recipe is: something that fits, gives probabilities, and saves as arrays and JSON."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Self, TypeVar

import numpy as np

from hateviz.features.state import DiskCache, State
from hateviz.models.settings import Settings
from hateviz.progress import SILENT, Progress
from hateviz.schema import Bools, Floats, Ints, Labels, Scores, Tasks, decide
from hateviz.scoring import best_offsets

if TYPE_CHECKING:
    from hateviz.models.adapt.correction import Correction

S = TypeVar("S", bound=Settings)


@dataclass(frozen=True)
class Examples:
    texts: list[str]
    labels: Labels

    def __len__(self) -> int:
        return len(self.texts)

    def take(self, rows: Ints | Bools) -> "Examples":
        positions = np.arange(len(self))[rows]
        return Examples([self.texts[i] for i in positions], {k: v[positions] for k, v in self.labels.items()})

    def __add__(self, other: "Examples") -> "Examples":
        labels = {name: np.concatenate([own, other.labels[name]]) for name, own in self.labels.items()}
        return Examples(self.texts + other.texts, labels)


def softmax(logits: Floats) -> Floats:
    powers = np.exp(logits - logits.max(axis=-1, keepdims=True))
    shares: Floats = powers / powers.sum(axis=-1, keepdims=True)
    return shares


class Model(ABC, Generic[S]):
    settings_class: ClassVar[type[Settings]]

    def __init__(self, tasks: Tasks, settings: S) -> None:
        self.tasks = tasks
        self.settings = settings
        self.offsets: Scores = {task.name: np.zeros(len(task.classes)) for task in tasks}
        """Added to the logits. This is how a moved threshold is kept."""
        self.notes: dict[str, Any] = {}
        """What training found out, such as a grid search's choice."""
        self.correction: Correction | None = None
        self.disk_cache = DiskCache()

    @abstractmethod
    def learn(self, train: Examples, dev: Examples, seed: int, progress: Progress) -> None:
        """Start from nothing. A negative label means that the row teaches that task nothing."""

    @abstractmethod
    def logits(self, texts: Sequence[str]) -> Scores: ...

    @abstractmethod
    def state(self) -> State: ...

    @abstractmethod
    def restore(self, state: State) -> None: ...

    def words_read(self, text: str) -> Iterable[int] | None:
        """Which of the text's words survive preprocessing and truncation; None for all."""
        return None

    def part_for(self, task: str) -> "Model[Any]":
        """The model that answers this task, where a recipe trains one for each."""
        return self

    def fit(self, train: Examples, dev: Examples, seed: int, progress: Progress = SILENT) -> Self:
        self.learn(train, dev, seed, progress)
        self.tune_threshold(dev)
        return self

    def fit_with_quick_folds(
        self, train: Examples, dev: Examples, fold_of_row: Ints, seed: int, progress: Progress
    ) -> Scores | None:
        """Fit, and give probabilities from out of fold if they come cheaply.

        Folds may share what no label went into.
        """
        self.fit(train, dev, seed, progress)
        return None

    def tune_threshold(self, dev: Examples) -> None:
        if self.settings.threshold == "dev":
            self.offsets = {name: best_offsets(z, dev.labels[name]) for name, z in self.logits(dev.texts).items()}

    def final_logits(self, texts: Sequence[str]) -> Scores:
        logits = self.correction.apply(texts, self.logits(texts)) if self.correction else self.logits(texts)
        return {name: z + self.offsets[name] for name, z in logits.items()}

    def probabilities(self, texts: Sequence[str]) -> Scores:
        if len(texts) == 0:
            return {task.name: np.zeros((0, len(task.classes))) for task in self.tasks}
        return {name: softmax(z) for name, z in self.final_logits(texts).items()}


def prediction_columns(tasks: Tasks, probabilities: Scores) -> dict[str, list[Any]]:
    """One task gives `label` and `p_CLASS`; several give `TASK` and `p_TASK_CLASS`."""
    answered = [task for task in tasks if task.name in probabilities]
    decided = decide(tasks, probabilities)
    labels: dict[str, list[Any]] = {}
    shares: dict[str, list[Any]] = {}
    for task in answered:
        column, prefix = (task.name, f"p_{task.name}_") if len(answered) > 1 else ("label", "p_")
        labels[column] = [task.class_name(label) for label in decided[task.name]]
        for position, name in enumerate(task.classes):
            shares[prefix + name] = probabilities[task.name][:, position].astype(float).round(6).tolist()
    return labels | shares

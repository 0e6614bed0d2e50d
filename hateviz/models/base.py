"""What every recipe is: something that fits, gives probabilities, and saves as arrays and JSON."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from hateviz.models.scoring import best_offsets
from hateviz.models.settings import Settings
from hateviz.progress import SILENT, Progress
from hateviz.schema import Bools, Floats, Ints, Labels, Scores, Tasks, decide

if TYPE_CHECKING:
    import pandas as pd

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


@dataclass
class State:
    """All that a model has learned, in the two forms that can be shared without running code."""

    arrays: dict[str, NDArray[Any]] = field(default_factory=dict)
    extras: dict[str, Any] = field(default_factory=dict)

    def add(self, name: str, part: "State") -> Self:
        self.arrays |= {f"{name}/{key}": array for key, array in part.arrays.items()}
        self.extras[name] = part.extras
        return self

    def part(self, name: str) -> "State":
        prefix = f"{name}/"
        arrays = {key.removeprefix(prefix): a for key, a in self.arrays.items() if key.startswith(prefix)}
        return State(arrays, self.extras[name])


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
        if self.settings.threshold == "dev":
            self.offsets = {name: best_offsets(z, dev.labels[name]) for name, z in self.logits(dev.texts).items()}
        return self

    def probabilities(self, texts: Sequence[str]) -> Scores:
        if len(texts) == 0:
            return {task.name: np.zeros((0, len(task.classes))) for task in self.tasks}
        return {name: softmax(z + self.offsets[name]) for name, z in self.logits(texts).items()}

    def predict(self, texts: Sequence[str]) -> "pd.DataFrame":
        """A row a text: each task's class, then each class's probability."""
        import pandas as pd

        return pd.DataFrame(
            prediction_columns(self.tasks, self.probabilities([texts] if isinstance(texts, str) else list(texts)))
        )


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

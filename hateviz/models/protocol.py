"""A model is one method, `predict`. Everything else is a capability that a model may have.

Scores, errors, slices, checks, occlusion, what-if, thresholds and adapting work for any `Model`. Code that needs
more asks for it, with `isinstance(model, Capability)`. Gradients and coupling need torch: see `nn/capabilities.py`.

`predict` and `logits_of` take out the terms that a model ignores. A capability is given the text `without_ignored`.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Protocol, runtime_checkable

import numpy as np

from hateviz.errors import HatevizError
from hateviz.features.state import DiskCache, State
from hateviz.models.settings import Settings
from hateviz.progress import Progress
from hateviz.schema import Bools, Floats, Ints, Labels, Scores, Tasks
from hateviz.text.ignoring import ignoring


@dataclass(frozen=True)
class Examples:
    """Texts to learn from. A negative label means that the row teaches that task nothing."""

    texts: list[str]
    labels: Labels
    shares: Scores = field(default_factory=dict)
    """Soft labels, which teach in the place of `labels`. A row of zeros teaches nothing."""

    def __len__(self) -> int:
        return len(self.texts)

    def take(self, rows: Ints | Bools) -> "Examples":
        positions = np.arange(len(self))[rows]
        labels = {task: values[positions] for task, values in self.labels.items()}
        shares = {task: values[positions] for task, values in self.shares.items()}
        return Examples([self.texts[i] for i in positions], labels, shares)

    def teaches(self, task: str) -> Bools:
        return np.asarray(self.shares[task].any(axis=1) if task in self.shares else self.labels[task] >= 0)

    def __add__(self, other: "Examples") -> "Examples":
        labels = {task: np.concatenate([values, other.labels[task]]) for task, values in self.labels.items()}
        shares = {task: np.concatenate([values, other.shares[task]]) for task, values in self.shares.items()}
        return Examples(self.texts + other.texts, labels, shares)


class Model(Protocol):
    def predict(self, texts: Sequence[str]) -> Scores:
        """For each task, probabilities as texts by classes. A `Predictor` says what the tasks and classes are.

        A connected model may leave a text unanswered. Its probabilities are then NaN.
        """


class NoModel:
    """Stands in for a model of which only the stored predictions are at hand."""

    def predict(self, texts: Sequence[str]) -> Scores:
        raise HatevizError("Only the run's stored predictions are at hand, and this needs its model.")


@runtime_checkable
class HasLogits(Protocol):
    def logits(self, texts: Sequence[str]) -> Scores:
        """The scores before the softmax, which keep their precision where a probability rounds to 0 or 1."""


@runtime_checkable
class Trainable(Model, Protocol):
    settings_class: ClassVar[type[Settings]]
    settings: Any
    notes: dict[str, Any]
    disk_cache: DiskCache

    def __init__(self, tasks: Tasks, settings: Any) -> None: ...

    def learn(self, train: Examples, dev: Examples, seed: int, progress: Progress) -> None:
        """Start from nothing."""


@runtime_checkable
class HasQuickFolds(Protocol):
    def learn_with_folds(self, train: Examples, fold_of_row: Ints, seed: int, progress: Progress) -> Scores:
        """Learn, and give each row's logits from out of fold. Folds may share what no label went into."""


@runtime_checkable
class Savable(Protocol):
    tasks: Tasks
    settings: Any
    notes: dict[str, Any]

    def state(self) -> State: ...

    def restore(self, state: State) -> None: ...


@runtime_checkable
class HasSubmodels(Protocol):
    def submodel(self, task: str) -> Model:
        """The model that answers this task. Its capabilities are the ones that explain the answer."""


@runtime_checkable
class SkipsWords(Protocol):
    def words_read(self, text: str) -> Iterable[int] | None:
        """Which of the text's words survive preprocessing and truncation; None for all."""


@runtime_checkable
class HasContributions(Protocol):
    def contributions(self, text: str, task: str) -> Floats:
        """Words by classes. With the intercept, each column adds up to that class's logit exactly."""


@runtime_checkable
class HasFeatureGroups(Protocol):
    def group_contributions(self, text: str, task: str) -> dict[str, Floats]:
        """What each group of features adds to each class's logit."""


@runtime_checkable
class HasAttention(Protocol):
    def attention(self, text: str) -> tuple[Floats, list[int]] | None:
        """A weight for each token, and the word that each token came from; None if the architecture has none."""


def softmax(logits: Floats) -> Floats:
    powers = np.exp(logits - logits.max(axis=-1, keepdims=True))
    probabilities: Floats = powers / powers.sum(axis=-1, keepdims=True)
    return probabilities


def ignored_terms(model: Model) -> tuple[str, ...]:
    """Of a model that may be inside a threshold or an adaptation."""
    terms: tuple[str, ...] = getattr(model, "ignored_terms", ())
    return terms


def without_ignored(model: Model, texts: Sequence[str]) -> Sequence[str]:
    return list(map(ignoring(terms).without, texts)) if (terms := ignored_terms(model)) else texts


def logits_of(model: Model, texts: Sequence[str]) -> Scores:
    """Any model's logits: its own, or the logarithms of its probabilities."""
    if isinstance(model, HasLogits):
        return model.logits(without_ignored(model, texts))
    return {task: np.log(np.asarray(p, dtype=np.float64) + 1e-30) for task, p in model.predict(texts).items()}

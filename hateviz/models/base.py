"""What hateviz's own models share. Nobody else's model needs any of it."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, TypeVar

from hateviz.features.state import DiskCache, State
from hateviz.models.predictor import Predictor
from hateviz.models.protocol import Model, logits_of, softmax
from hateviz.models.settings import Settings
from hateviz.schema import Scores, Tasks

S = TypeVar("S", bound=Settings)


@dataclass(frozen=True)
class Borrowed:
    """Trained models that a network builds on. They are needed only while it learns."""

    encoder: Model | None = None
    """One of the transformer recipe, whose tuned encoder gives the vectors."""
    teacher: Predictor | None = None


class BuiltInModel(ABC, Generic[S]):
    """A model that gives logits, and is saved as its settings and a `State`."""

    settings_class: ClassVar[type[Settings]]

    def __init__(self, tasks: Tasks, settings: S) -> None:
        self.tasks = tasks
        self.settings = settings
        self.notes: dict[str, Any] = {}
        """What training found out, such as a grid search's choice."""
        self.disk_cache = DiskCache()
        self.borrowed = Borrowed()

    @property
    def ignored_terms(self) -> tuple[str, ...]:
        return self.settings.ignore

    @abstractmethod
    def logits(self, texts: Sequence[str]) -> Scores: ...

    @abstractmethod
    def state(self) -> State: ...

    @abstractmethod
    def restore(self, state: State) -> None: ...

    def predict(self, texts: Sequence[str]) -> Scores:
        return {task: softmax(z) for task, z in logits_of(self, texts).items()}

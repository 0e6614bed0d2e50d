"""A moved threshold and an adaptation. Each goes around any model, and is a model itself."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from hateviz.models.protocol import Model, ignored_terms, logits_of, softmax
from hateviz.models.settings import ContextSettings
from hateviz.schema import Scores

if TYPE_CHECKING:
    from hateviz.models.adapt.correction import Correction  # brings SciPy, which the first page does without


@dataclass(frozen=True, eq=False)
class Thresholded:
    model: Model
    offsets: Scores
    """By task, what is added to each class's logit."""

    @property
    def ignored_terms(self) -> tuple[str, ...]:
        return ignored_terms(self.model)

    def predict(self, texts: Sequence[str]) -> Scores:
        return {task: softmax(z + self.offsets.get(task, 0)) for task, z in logits_of(self.model, texts).items()}


@dataclass(frozen=True, eq=False)
class Adapted:
    model: Model
    correction: "Correction"

    @property
    def ignored_terms(self) -> tuple[str, ...]:
        return ignored_terms(self.model)

    def logits(self, texts: Sequence[str]) -> Scores:
        return self.correction.apply(texts, logits_of(self.model, texts))

    def predict(self, texts: Sequence[str]) -> Scores:
        return {task: softmax(z) for task, z in logits_of(self, texts).items()}


class Unwrapped(NamedTuple):
    """The parts of `Thresholded(Adapted(base, correction), offsets)`, where either wrapper may be absent."""

    base: Model
    correction: "Correction | None"
    offsets: Scores


def unwrap(model: Model) -> Unwrapped:
    offsets: Scores = {}
    if isinstance(model, Thresholded):
        offsets, model = model.offsets, model.model
    if isinstance(model, Adapted):
        return Unwrapped(model.model, model.correction, offsets)
    return Unwrapped(model, None, offsets)


def reads_context(model: Model) -> bool:
    """Whether it is to be given texts as `text.context.in_context` makes them."""
    settings = getattr(unwrap(model).base, "settings", None)
    return isinstance(settings, ContextSettings) and settings.with_context


def with_offsets(model: Model, offsets: Scores) -> Model:
    """The model with its threshold moved, or moved further."""
    if isinstance(model, Thresholded):
        added = {task: values + model.offsets.get(task, 0) for task, values in offsets.items()}
        return Thresholded(model.model, model.offsets | added)
    return Thresholded(model, offsets) if any(values.any() for values in offsets.values()) else model

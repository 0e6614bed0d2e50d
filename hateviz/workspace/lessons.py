"""A model that has been trained and is not yet a run."""

from dataclasses import dataclass

from hateviz.models.checkpoint import Seen
from hateviz.models.predictor import Predictor
from hateviz.schema import Labels
from hateviz.store.datasets import Dataset
from hateviz.store.runs import Origin, Predictions


@dataclass(frozen=True, eq=False)
class Lesson:
    data: Dataset
    predictor: Predictor
    origin: Origin
    predictions: Predictions
    taught: Labels
    seen: Seen | None
    warnings: list[str]
    unadapted: Predictions | None = None
    """The predictions before adapting, kept so that adapting again need not run the model again."""

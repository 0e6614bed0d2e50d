"""A model that has been trained and is not yet a run."""

from dataclasses import dataclass

from hateviz.models.checkpoint import Seen
from hateviz.models.predictor import Predictor
from hateviz.schema import Labels
from hateviz.store.datasets import Dataset
from hateviz.store.runs import Predictions, Provenance


@dataclass(frozen=True, eq=False)
class TrainedModel:
    data: Dataset
    predictor: Predictor
    provenance: Provenance
    predictions: Predictions
    train_labels: Labels
    seen: Seen | None
    warnings: list[str]
    unadapted: Predictions | None = None
    """The predictions before adapting, kept so that adapting again need not run the model again."""

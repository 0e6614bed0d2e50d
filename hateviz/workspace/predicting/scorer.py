"""What a worker does with a batch, in this process, in another or on another machine."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from hateviz.formats.tables.table import Cell
from hateviz.models.predictor import ClassMaps, Predictor, prediction_columns
from hateviz.schema import Tasks
from hateviz.store.runs import Run
from hateviz.workspace.predicting.audit_sample import Candidate, Sieve
from hateviz.workspace.predicting.pile import Batch
from hateviz.workspace.run_models import read_model


class Scored(NamedTuple):
    batch: Batch
    """Without its texts."""
    columns: list[list[Cell]]
    """The first has the predicted classes of the first task."""
    candidates: list[Candidate]


class Scorer:
    def __init__(self, predictor: Predictor, sample_size: int) -> None:
        self._predictor, self._sieve = predictor, Sieve(sample_size)

    def __call__(self, batch: Batch) -> Scored:
        columns = [*prediction_columns(self._predictor.tasks, self._predictor.probabilities(batch.texts)).values()]
        return Scored(batch._replace(texts=[]), columns, self._sieve.candidates(batch, columns[0]))


@dataclass(frozen=True)
class Assignment:
    """All that a worker needs beside a checkpoint. It never opens the workspace."""

    run: Run
    tasks: Tasks
    class_maps: ClassMaps
    sample_size: int

    def scorer(self, checkpoint: Path) -> Scorer:
        return Scorer(Predictor(read_model(self.run, checkpoint), self.tasks, self.class_maps), self.sample_size)

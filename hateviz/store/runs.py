"""Runs and their predictions."""

import time
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np
import sqlalchemy as sa
from numpy.typing import NDArray

from hateviz.errors import HatevizError, quoted, unknown
from hateviz.models.predictor import ClassMap, ClassMaps
from hateviz.schema import UNLABELLED, Labels, Role, Scores
from hateviz.store import arrays, tables
from hateviz.store.database import Transaction
from hateviz.store.datasets import Dataset

UNADAPTED = "unadapted."
"""The kind of predictions that an adapted run made before it was adapted."""
HELD_OUT = "held-out."
"""The kind that it made for the rows that it learned from, each without that row's label."""

PREDICTIONS = "predictions"
"""Stands in the place of a recipe for imported predictions."""

_run = tables.runs.c


@dataclass(frozen=True)
class Provenance:
    """How a run came to be."""

    recipe: str
    settings: dict[str, Any] = field(default_factory=dict)
    seed: int = 0
    label_version: int = 0
    checkpoint: str | None = None
    """Its folder under `checkpoints/`. To ask whether a run has a model, use `run_models.has_model`."""
    trained_here: bool = False
    has_probabilities: bool = True
    parent: str | None = None
    folds: int | None = None
    adapted_to: str | None = None
    used_imported: bool = False
    labels_spent: int = 0
    """How many rows that it learned from had been labelled after import."""
    seconds: float = 0.0
    curve: list[dict[str, Any]] = field(default_factory=list)
    notes: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Run:
    id: int
    name: str
    dataset: str
    created: float
    revision: int
    provenance: Provenance
    stored_class_maps: dict[str, Any]

    @property
    def scored_as_given(self) -> bool:
        """Imported predictions are never made consistent with their parent task's."""
        return self.provenance.recipe == PREDICTIONS

    def class_maps(self, dataset: Dataset) -> ClassMaps:
        return {
            stored.task.name: ClassMap(class_map["source"], tuple(map(stored.meaning, class_map["targets"])))
            for stored in dataset.stored_tasks
            if (class_map := self.stored_class_maps.get(str(stored.id)))
        }


@dataclass(frozen=True, eq=False)
class Predictions:
    """For every row of the dataset. A row whose role is MISSING has zeros."""

    roles: NDArray[np.uint8]
    probabilities: Scores

    def copy(self) -> "Predictions":
        return Predictions(self.roles.copy(), {name: values.copy() for name, values in self.probabilities.items()})


def every(tx: Transaction, dataset: str | None = None) -> list[Run]:
    return _select(tx, sa.true() if dataset is None else tables.datasets.c.name == dataset)


def named(tx: Transaction, name: str) -> Run | None:
    return next(iter(_select(tx, _run.name == name)), None)


def find(tx: Transaction, name: str) -> Run:
    if run := named(tx, name):
        return run
    raise unknown("run", name, tx.scalars(sa.select(_run.name)))


def _select(tx: Transaction, where: sa.ColumnElement[bool]) -> list[Run]:
    columns = _run.id, _run.name, tables.datasets.c.name, _run.created, _run.revision, _run.definition, _run.routes
    records = tx.execute(sa.select(*columns).join_from(tables.runs, tables.datasets).where(where).order_by(_run.id))
    return [Run(row[0], row[1], row[2], row[3], row[4], Provenance(**row[5]), row[6]) for row in records]


def check_free(tx: Transaction, name: str) -> None:
    if named(tx, name):
        raise HatevizError(f"There is already a run {quoted(name)}. Choose another name, or delete that run.")


def add(tx: Transaction, dataset: Dataset, name: str, provenance: Provenance, class_maps: ClassMaps) -> Run:
    check_free(tx, name)
    stored_class_maps = {
        str(dataset.stored(task).id): {
            "source": class_map.source,
            "targets": list(map(dataset.stored(task).code, class_map.targets)),
        }
        for task, class_map in class_maps.items()
    }
    values = {
        "name": name,
        "created": time.time(),
        "revision": 0,
        "definition": asdict(provenance),
        "routes": stored_class_maps,
    }
    tx.execute(tables.runs.insert(), {"dataset_id": dataset.id, **values})
    return find(tx, name)


def delete(tx: Transaction, run: Run) -> None:
    tx.execute(tables.runs.delete().where(_run.id == run.id))


def put_predictions(tx: Transaction, dataset: Dataset, run: Run, predictions: Predictions, kind: str = "") -> None:
    arrays.put(tx, tables.run_arrays, run.id, f"{kind}roles", predictions.roles)
    for name, values in predictions.probabilities.items():
        stored = dataset.stored(name)
        arrays.put(tx, tables.run_arrays, run.id, f"{kind}probabilities.{stored.id}", values.astype(np.float32))
        arrays.put(
            tx, tables.run_arrays, run.id, f"{kind}classes.{stored.id}", stored.encode(np.arange(values.shape[1]))
        )
    tx.execute(tables.runs.update().where(_run.id == run.id).values(revision=_run.revision + 1))


def get_predictions(tx: Transaction, dataset: Dataset, run: Run, kind: str = "") -> Predictions:
    probabilities: Scores = {}
    for stored in dataset.stored_tasks:
        values = arrays.get(tx, tables.run_arrays, run.id, f"{kind}probabilities.{stored.id}")
        classes = arrays.get(tx, tables.run_arrays, run.id, f"{kind}classes.{stored.id}")
        if values is not None and classes is not None:
            as_today = np.eye(len(stored.task.classes), dtype=np.float32)[stored.decode(classes)]
            probabilities[stored.task.name] = arrays.padded(values @ as_today, len(dataset), 0, np.float32)
    roles = arrays.get(tx, tables.run_arrays, run.id, f"{kind}roles")
    return Predictions(arrays.padded(roles, len(dataset), Role.MISSING, np.uint8), probabilities)


def put_train_labels(tx: Transaction, dataset: Dataset, run: Run, labels: Labels) -> None:
    for name, values in labels.items():
        stored = dataset.stored(name)
        arrays.put(tx, tables.run_arrays, run.id, f"taught.{stored.id}", stored.encode(values).astype(np.int16))


def get_train_labels(tx: Transaction, dataset: Dataset, run: Run) -> Labels:
    """The labels that the run learned from; unlabelled for every other row."""
    return {
        s.task.name: s.decode(
            arrays.padded(
                arrays.get(tx, tables.run_arrays, run.id, f"taught.{s.id}"), len(dataset), UNLABELLED, np.int64
            )
        )
        for s in dataset.stored_tasks
    }

"""A run's model, and its predictions: stored ones, or made when rows are new to it."""

import numpy as np
from numpy.typing import NDArray

from hateviz.models.checkpoint import Seen, fingerprints, load_checkpoint, load_seen
from hateviz.models.predictor import Predictor
from hateviz.progress import SILENT, Progress
from hateviz.schema import Ints, Role
from hateviz.store import runs
from hateviz.store.datasets import Dataset
from hateviz.store.runs import Predictions, Run
from hateviz.workspace.storage import Storage

_BATCH = 2000


def predictor_of(storage: Storage, data: Dataset, run: Run) -> Predictor:
    model = storage.cached("model", run.id, lambda: load_checkpoint(storage.checkpoint(run)), most=3)
    return Predictor(model, data.tasks, run.class_maps(data))


def blank_predictions(data: Dataset, tasks: list[str], size: int | None = None) -> Predictions:
    rows = size or len(data)
    shapes = {task.name: (rows, len(task.classes)) for task in data.tasks if task.name in tasks}
    return Predictions(np.zeros(rows, np.uint8), {name: np.zeros(shape, np.float32) for name, shape in shapes.items()})


def fill(
    storage: Storage, data: Dataset, predictor: Predictor, into: Predictions, positions: Ints, progress: Progress
) -> None:
    for start in range(0, len(positions), _BATCH):
        progress(start / len(positions), "Predicting")
        batch = positions[start : start + _BATCH]
        for name, values in predictor.probabilities(storage.texts(data, batch)).items():
            into.probabilities[name][batch] = values


def roles_by_hash(storage: Storage, data: Dataset, seen: Seen | None, positions: Ints) -> NDArray[np.uint8]:
    """Which of these rows a checkpoint has seen, by the hashes that it carries.

    A few training texts in another split are a leak, which Shift reports. They count as seen only
    where they make up most of a split, or the same test set would score differently in two workspaces.
    """
    roles = np.full(len(positions), Role.UNSEEN, dtype=np.uint8)
    if seen is None:
        return roles
    hashes = fingerprints(storage.texts(data, positions))
    fitted = np.isin(hashes, seen["fitted"])
    tuned = np.isin(hashes, seen["tuned"])
    for split in np.unique(data.split_of[positions]):
        inside = data.split_of[positions] == split
        if (fitted | tuned)[inside].mean() > 0.5:
            uses = [(Role.FITTED, inside & fitted), (Role.TUNED, inside & tuned)]
            for role, flags in sorted(uses, key=lambda use: use[1].sum()):
                roles[flags] = role
    roles[np.isin(hashes, seen["adapted"])] = Role.FITTED
    return roles


def stored_predictions(storage: Storage, data: Dataset, run: Run) -> Predictions:
    def read() -> Predictions:
        with storage.db.read() as tx:
            return runs.get_predictions(tx, data, run)

    return storage.cached("predictions", (run.id, run.revision, data.revision), read, most=8)


def predict_new_rows(storage: Storage, data: Dataset, run: Run, progress: Progress = SILENT) -> Run:
    """Predict the rows that were imported after the run was made."""
    known = stored_predictions(storage, data, run)
    if run.provenance.checkpoint is None or known.roles.all():
        return run
    missing = np.flatnonzero(known.roles == Role.MISSING)
    whole = known.copy()
    fill(storage, data, predictor_of(storage, data, run), whole, missing, progress)
    whole.roles[missing] = roles_by_hash(storage, data, load_seen(storage.checkpoint(run)), missing)
    with storage.editing(data.name) as (tx, _):
        runs.put_predictions(tx, data, runs.find(tx, run.name), whole)
        return runs.find(tx, run.name)

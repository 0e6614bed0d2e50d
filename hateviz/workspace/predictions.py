"""A run's predictions: stored ones, or made when rows are new to it."""

import numpy as np
from numpy.typing import NDArray

from hateviz.errors import HatevizError, quoted
from hateviz.models.checkpoint import Seen, seen_by_use
from hateviz.models.predictor import Predictor
from hateviz.models.wrappers import reads_context
from hateviz.progress import SILENT, Progress
from hateviz.schema import Ints, Role, Scores
from hateviz.store import runs
from hateviz.store.database import Transaction
from hateviz.store.datasets import Dataset
from hateviz.store.runs import Predictions, Run
from hateviz.workspace.connections.connection import is_connected
from hateviz.workspace.connections.models import is_on_request, remote
from hateviz.workspace.run_models import has_model, model_of, predictor_of
from hateviz.workspace.storage import Storage

_BATCH = 2000


def blank_predictions(data: Dataset, tasks: list[str], size: int | None = None) -> Predictions:
    rows = size or len(data)
    shapes = {task.name: (rows, len(task.classes)) for task in data.tasks if task.name in tasks}
    return Predictions(np.zeros(rows, np.uint8), {name: np.zeros(shape, np.float32) for name, shape in shapes.items()})


def put_scores(into: Predictions, positions: Ints, scores: Scores) -> Ints:
    """Returns the positions that the model has answered."""
    answered = ~np.logical_or.reduce([np.isnan(values[:, 0]) for values in scores.values()])
    for name, values in scores.items():
        into.probabilities[name][positions[answered]] = values[answered]
    answered_positions: Ints = positions[answered]
    return answered_positions


def fill(
    storage: Storage, data: Dataset, predictor: Predictor, into: Predictions, positions: Ints, progress: Progress
) -> Ints:
    """Returns the positions that the model has answered."""
    if remote(predictor.model):
        positions = positions[~data.excluded[positions]]  # they are never sent anywhere
    size, answered = max(len(positions), 1) if is_on_request(predictor.model) else _BATCH, [positions[:0]]
    for start in range(0, len(positions), size):
        progress(start / len(positions), "Predicting")
        batch = positions[start : start + size]
        texts = storage.inputs(data, batch, reads_context(predictor.model))
        answered.append(put_scores(into, batch, predictor.probabilities(texts)))
    return np.concatenate(answered)


def _roles_by_hash(storage: Storage, data: Dataset, seen: Seen | None, positions: Ints) -> NDArray[np.uint8]:
    """Which of these rows a checkpoint has seen, by the hashes that it carries.

    A few training texts in another split are a leak, which Shift reports. They count as seen only
    where they make up most of a split, or the same test set would score differently in two workspaces.
    """
    roles = np.full(len(positions), Role.UNSEEN, dtype=np.uint8)
    if seen is None:
        return roles
    by_use = seen_by_use(seen, storage.texts(data, positions))
    fitted, tuned = by_use["fitted"], by_use["tuned"]
    for split in np.unique(data.split_of[positions]):
        in_split = data.split_of[positions] == split
        if (fitted | tuned)[in_split].mean() > 0.5:
            uses = [(Role.FITTED, in_split & fitted), (Role.TUNED, in_split & tuned)]
            for role, flags in sorted(uses, key=lambda use: use[1].sum()):
                roles[flags] = role
    roles[by_use["adapted"]] = Role.FITTED
    return roles


def predict_missing(
    storage: Storage,
    data: Dataset,
    predictor: Predictor,
    seen: Seen | None,
    into: Predictions,
    progress: Progress = SILENT,
    rows: Ints | None = None,
) -> None:
    """`rows` names the missing rows to predict, if not all of them."""
    missing = np.flatnonzero(into.roles == Role.MISSING) if rows is None else rows
    answered = fill(storage, data, predictor, into, missing, progress)
    into.roles[answered] = _roles_by_hash(storage, data, seen, answered)


def stored_predictions(storage: Storage, data: Dataset, run: Run) -> Predictions:
    def read() -> Predictions:
        with storage.db.read() as tx:
            return runs.get_predictions(tx, data, run)

    return storage.cached("predictions", (run.id, run.revision, data.revision), read, most=8)


def predict_new_rows(storage: Storage, data: Dataset, run: Run, progress: Progress = SILENT) -> Run:
    """Predict the rows that were imported after the run was made. A connected model waits to be asked."""
    stored = stored_predictions(storage, data, run)
    if stored.roles.all() or is_connected(run) or not has_model(storage, run):
        return run
    predictions = stored.copy()
    predict_missing(storage, data, predictor_of(storage, data, run), model_of(storage, run).seen, predictions, progress)
    with storage.editing(data) as (tx, now):
        stored = runs.get_predictions(tx, now, storage.run(run))
        add_rows(tx, now, run, stored, data, predictions)
    return storage.run(run)


def add_rows(tx: Transaction, now: Dataset, run: Run, stored: Predictions, then: Dataset, new: Predictions) -> None:
    """Add predictions that were made for the dataset as it was `then`, where the run still has none.

    `stored` must have been read in this transaction, or another writer's rows would be lost.
    """
    if now.tasks != then.tasks:
        raise HatevizError(f"The classes of {quoted(now.name)} changed meanwhile. Start again.")
    rows = np.flatnonzero((new.roles != Role.MISSING) & (stored.roles[: len(new.roles)] == Role.MISSING))
    merged = stored.copy()
    merged.roles[rows] = new.roles[rows]
    for task, probabilities in new.probabilities.items():
        merged.probabilities[task][rows] = probabilities[rows]
    runs.put_predictions(tx, now, run, merged)

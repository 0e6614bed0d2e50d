"""The one place where a run's model is obtained, wherever it is kept."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from hateviz.errors import HatevizError, quoted
from hateviz.features.downloads import is_at_hand
from hateviz.models.checkpoint import Seen, load_seen, read_checkpoint
from hateviz.models.predictor import Predictor
from hateviz.models.protocol import Model
from hateviz.models.wrappers import unwrap, with_offsets
from hateviz.naming import operation
from hateviz.places import given_path
from hateviz.schema import Floats, Tasks
from hateviz.store.datasets import Dataset
from hateviz.store.runs import PREDICTIONS, Run
from hateviz.workspace.connections.connection import connection_of
from hateviz.workspace.connections.models import connected_model
from hateviz.workspace.storage import Storage


@dataclass(frozen=True, eq=False)
class RunModel:
    model: Model
    seen: Seen | None = None
    """None where nobody knows which texts it learned from."""


def has_model(storage: Storage, run: Run) -> bool:
    """Whether the run can predict a new text. A connected one does so only inside `consent.asking`."""
    return run.provenance.checkpoint is not None or run.id in storage.models_in_memory


def require_model(storage: Storage, run: Run) -> None:
    if has_model(storage, run):
        return
    if run.provenance.recipe == PREDICTIONS:
        raise HatevizError(
            f"The run {quoted(run.name)} is imported predictions, and this needs its model. "
            f"Add that with {operation('add_checkpoint')}."
        )
    raise HatevizError(
        f"This needs the model of {quoted(run.name)}, which was only in the memory of the Python session that added "
        f"it. Its predictions are kept.\nIn Python, add the model as a new run with `add_model()`."
    )


def require_encoder(run: Run, encoder: str) -> None:
    if not (is_at_hand(encoder) or given_path(encoder).is_dir()):
        raise HatevizError(
            f"The run {quoted(run.name)} was adapted with the encoder {encoder}, which is not on this machine. "
            f"A workspace never starts a download.\nTo download it, choose it with {operation('vectors')}."
        )


def read_model(run: Run, folder: Path, connect: Callable[[Tasks], Any] | None = None) -> Model:
    """From the run's checkpoint, or a copy of it on another machine."""
    model = read_checkpoint(folder, connect).model
    if correction := unwrap(model).correction:
        require_encoder(run, correction.encoder)
    return model


def model_of(storage: Storage, run: Run) -> RunModel:
    def read() -> RunModel:
        folder = storage.checkpoint(run)
        connection = connection_of(run)
        connect = partial(connected_model, storage, storage.dataset(run.dataset), connection) if connection else None
        return RunModel(read_model(run, folder, connect), load_seen(folder))

    require_model(storage, run)
    key = run.id, run.provenance.settings.get("policy")  # a purge may take a text out of it
    return storage.models_in_memory.get(run.id) or storage.cached("model", key, read, most=3)


def thresholded(storage: Storage, data: Dataset, run: Run, task: str, offsets: Floats) -> RunModel | None:
    """The run's model, if it has one, with `offsets` added to the logits of the task's classes."""
    if not has_model(storage, run):
        return None
    original, class_map = model_of(storage, run), run.class_maps(data)[task]
    return RunModel(with_offsets(original.model, {class_map.source: offsets[list(class_map.targets)]}), original.seen)


def predictor_of(storage: Storage, data: Dataset, run: Run) -> Predictor:
    return Predictor(model_of(storage, run).model, data.tasks, run.class_maps(data))

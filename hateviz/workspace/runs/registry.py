"""Making a model into a run: its checkpoint in the folder and its predictions in the database, or neither."""

import re
import shutil
import uuid
from collections.abc import Callable
from dataclasses import replace
from itertools import chain, count
from pathlib import Path

from hateviz.errors import HatevizError
from hateviz.formats.files import atomic_write, sweep
from hateviz.models.checkpoint import can_save, save_checkpoint, save_seen
from hateviz.models.predictor import ClassMaps
from hateviz.schema import Labels
from hateviz.store import runs
from hateviz.store.datasets import Dataset
from hateviz.store.runs import Predictions, Provenance, Run
from hateviz.workspace.run_models import RunModel
from hateviz.workspace.storage import Storage, checked_name


def free_run_name(storage: Storage, name: str) -> str:
    name = checked_name("run", name)
    with storage.db.read() as tx:
        runs.check_free(tx, name)
    return name


def next_run_name(storage: Storage, stem: str) -> str:
    """`linear`, or if that is taken `linear-2`, and so on."""
    taken = {run.name for run in storage.runs()}
    base = re.sub(r"-\d+$", "", stem)[:90]
    return next(name for name in chain([base], (f"{base}-{n}" for n in count(2))) if name not in taken)


def register(
    storage: Storage,
    data: Dataset,
    name: str,
    provenance: Provenance,
    class_maps: ClassMaps,
    predictions: Predictions,
    model: RunModel | Callable[[Path], object] | None = None,
    train_labels: Labels | None = None,
    unadapted: Predictions | None = None,
) -> Run:
    """`model` may be a function that writes its checkpoint. One that cannot be saved is kept in memory."""
    folder = storage.checkpoints / uuid.uuid4().hex[:16]
    in_memory = isinstance(model, RunModel) and not can_save(model.model)
    if model and not in_memory:
        sweep(storage.checkpoints.glob(".*.part"))  # what a killed training left behind
        with atomic_write(folder) as draft:
            _write_checkpoint(model, provenance, draft)
    try:
        with storage.editing(data) as (tx, _):
            provenance = replace(provenance, checkpoint=folder.name if folder.is_dir() else None)
            run = runs.add(tx, data, name, provenance, class_maps)
            runs.put_predictions(tx, data, run, predictions)
            if unadapted:
                runs.put_predictions(tx, data, run, unadapted, runs.UNADAPTED)
            runs.put_train_labels(tx, data, run, train_labels or {})
            run = runs.find(tx, name)
    except HatevizError:
        shutil.rmtree(folder, ignore_errors=True)
        raise
    if in_memory:
        storage.models_in_memory[run.id] = model
    return run


def _write_checkpoint(model: RunModel | Callable[[Path], object], provenance: Provenance, folder: Path) -> None:
    if not isinstance(model, RunModel):
        model(folder)
        return
    save_checkpoint(model.model, provenance.recipe, provenance.seed, folder)
    if model.seen:
        save_seen(folder, model.seen)


def delete_run(storage: Storage, name: str) -> None:
    with storage.db.write() as tx:
        runs.delete(tx, run := runs.find(tx, name))
    storage.models_in_memory.pop(run.id, None)
    if run.provenance.checkpoint:
        shutil.rmtree(storage.checkpoint(run), ignore_errors=True)

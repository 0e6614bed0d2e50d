"""Making a model into a run: its checkpoint in the folder and its predictions in the database, or neither."""

import re
import shutil
import uuid
from collections.abc import Callable
from dataclasses import replace
from itertools import chain, count
from pathlib import Path

from hateviz.errors import HatevizError, quoted
from hateviz.formats.files import atomic_write, sweep
from hateviz.models.predictor import ClassMaps
from hateviz.schema import Labels
from hateviz.store import datasets, runs
from hateviz.store.datasets import Dataset
from hateviz.store.runs import Predictions, Provenance, Run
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
    write_checkpoint: Callable[[Path], object] | None = None,
    train_labels: Labels | None = None,
    unadapted: Predictions | None = None,
) -> Run:
    folder = storage.checkpoints / uuid.uuid4().hex[:16]
    if write_checkpoint:
        sweep(storage.checkpoints.glob(".*.part"))  # what a killed training left behind
        with atomic_write(folder) as draft:
            write_checkpoint(draft)
    try:
        with storage.editing(data.name) as (tx, now):
            if now.id != data.id:
                raise HatevizError(f"{quoted(data.name)} was deleted and imported again meanwhile. Start again.")
            run = runs.add(
                tx, data, name, replace(provenance, checkpoint=folder.name if write_checkpoint else None), class_maps
            )
            runs.put_predictions(tx, data, run, predictions)
            if unadapted:
                runs.put_predictions(tx, data, run, unadapted, runs.UNADAPTED)
            runs.put_train_labels(tx, data, run, train_labels or {})
            return runs.find(tx, name)
    except HatevizError:
        shutil.rmtree(folder, ignore_errors=True)
        raise


def _remove_checkpoints(storage: Storage, gone: list[Run]) -> None:
    for run in gone:
        if run.provenance.checkpoint:
            shutil.rmtree(storage.checkpoint(run), ignore_errors=True)


def delete_run(storage: Storage, name: str) -> None:
    with storage.db.write() as tx:
        runs.delete(tx, run := runs.find(tx, name))
    _remove_checkpoints(storage, [run])


def delete_dataset(storage: Storage, name: str) -> None:
    with storage.editing(name) as (tx, data):
        gone = runs.every(tx, name)
        datasets.delete(tx, data.id)
    _remove_checkpoints(storage, gone)
    shutil.rmtree(storage.cache, ignore_errors=True)

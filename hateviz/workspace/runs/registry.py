"""Making a model into a run: its checkpoint in the folder and its predictions in the database, or neither."""

import hashlib
import re
import shutil
import uuid
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from itertools import chain, count
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from hateviz.errors import HatevizError, quoted
from hateviz.models.checkpoint import can_save, save_checkpoint, save_seen
from hateviz.models.predictor import ClassMaps
from hateviz.schema import Labels
from hateviz.store import jobs, runs
from hateviz.store.datasets import Dataset
from hateviz.store.runs import Predictions, Provenance, Run
from hateviz.workspace.layout import LOCKS
from hateviz.workspace.run_models import RunModel
from hateviz.workspace.storage import Storage, checked_name

_SECONDS_TO_WAIT = 0.3
"""Longer than a lock is held by somebody who only looks whether the name is free."""


def _key(name: str) -> str:
    return hashlib.sha256(name.encode()).hexdigest()[:16]


def _lock(storage: Storage, key: str) -> BaseFileLock:
    """One thread may take it twice. The system lets go of it when its process dies."""
    return FileLock(storage.folder / LOCKS / key, is_singleton=True)


def name_lock(storage: Storage, name: str) -> BaseFileLock:
    return _lock(storage, _key(name))


def name_in_progress(name: str) -> HatevizError:
    return HatevizError(f"A run {quoted(name)} is being made right now. Choose another name, or wait for it.")


@contextmanager
def reserved_name(storage: Storage, name: str) -> Iterator[str]:
    """A free name, which no other thread or process can take meanwhile."""
    name = checked_name("run", name)
    with ExitStack() as stack:
        try:
            stack.enter_context(name_lock(storage, name).acquire(_SECONDS_TO_WAIT))
        except Timeout:
            raise name_in_progress(name) from None
        with storage.db.read() as tx:
            runs.check_free(tx, name)
        yield name


def free_run_name(storage: Storage, name: str) -> str:
    with reserved_name(storage, name) as free:
        return free


def next_run_name(storage: Storage, stem: str) -> str:
    """`linear`, or if that is taken `linear-2`, and so on."""
    with storage.db.read() as tx:
        taken = {run.name for run in runs.every(tx)} | {job.run_name for job in jobs.running(tx)}
    base = re.sub(r"-\d+$", "", stem)[:90]
    return next(name for name in chain([base], (f"{base}-{n}" for n in count(2))) if name not in taken)


def remove_abandoned_drafts(storage: Storage) -> None:
    """What a killed process left of a checkpoint. A draft is named after the lock that its writer holds."""
    for draft in storage.checkpoints.glob(".*.part"):
        with suppress(Timeout), _lock(storage, draft.name.split(".")[1]).acquire(0):
            shutil.rmtree(draft, ignore_errors=True)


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
    held_out: Predictions | None = None,
) -> Run:
    """`model` may be a function that writes its checkpoint. One that cannot be saved is kept in memory."""
    in_memory = isinstance(model, RunModel) and not can_save(model.model)
    folder = storage.checkpoints / uuid.uuid4().hex[:16]
    provenance = replace(provenance, checkpoint=folder.name if model and not in_memory else None)
    with reserved_name(storage, name) as name:
        remove_abandoned_drafts(storage)
        draft = storage.checkpoints / f".{_key(name)}.part"
        try:
            if model and not in_memory:
                _write_checkpoint(model, provenance, draft)
            with storage.editing(data) as (tx, _):
                run = runs.add(tx, data, name, provenance, class_maps)
                runs.put_predictions(tx, data, run, predictions)
                if unadapted:
                    runs.put_predictions(tx, data, run, unadapted, runs.UNADAPTED)
                if held_out and held_out.roles.any():
                    runs.put_predictions(tx, data, run, held_out, runs.HELD_OUT)
                runs.put_train_labels(tx, data, run, train_labels or {})
                run = runs.find(tx, name)
                if provenance.checkpoint:  # last, so that only the commit can fail after it
                    draft.rename(folder)
        except Exception:
            shutil.rmtree(folder, ignore_errors=True)
            raise
        finally:
            shutil.rmtree(draft, ignore_errors=True)
    if in_memory:
        storage.models_in_memory[run.id] = model
    return run


def _write_checkpoint(model: RunModel | Callable[[Path], object], provenance: Provenance, folder: Path) -> None:
    try:
        if isinstance(model, RunModel):
            save_checkpoint(model.model, provenance.recipe, provenance.seed, folder)
            if model.seen:
                save_seen(folder, model.seen)
        else:
            model(folder)
    except OSError as error:
        raise HatevizError(
            f"Could not write a checkpoint in {folder.parent}: {error.strerror or error}. Free some space."
        ) from error


def delete_run(storage: Storage, name: str) -> None:
    with storage.db.write() as tx:
        run = runs.find(tx, name)
        folder = run.provenance.checkpoint and storage.checkpoint(run)
        runs.delete(tx, run)
    storage.models_in_memory.pop(run.id, None)
    if folder:
        shutil.rmtree(folder, ignore_errors=True)
    remove_abandoned_drafts(storage)

"""Making a model into a run: its checkpoint in the folder and its predictions in the database, or neither."""

import re
import shutil
import uuid
from collections.abc import Callable
from dataclasses import replace
from itertools import chain, count
from pathlib import Path

from hateviz.errors import HatevizError, quoted
from hateviz.formats.files import sweep, written_whole
from hateviz.models.predictor import Routes
from hateviz.schema import Labels
from hateviz.store import datasets, runs
from hateviz.store.datasets import Dataset
from hateviz.store.runs import Origin, Predictions, Run
from hateviz.workspace.home import Home, checked_name


def free_run_name(home: Home, name: str) -> str:
    name = checked_name("run", name)
    with home.db.read() as tx:
        runs.check_free(tx, name)
    return name


def next_run_name(home: Home, stem: str) -> str:
    """`linear`, or if that is taken `linear-2`, and so on."""
    taken = {run.name for run in home.runs()}
    base = re.sub(r"-\d+$", "", stem)[:90]
    return next(name for name in chain([base], (f"{base}-{n}" for n in count(2))) if name not in taken)


def register(
    home: Home,
    data: Dataset,
    name: str,
    origin: Origin,
    routes: Routes,
    predictions: Predictions,
    write_checkpoint: Callable[[Path], object] | None = None,
    taught: Labels | None = None,
    unadapted: Predictions | None = None,
) -> Run:
    folder = home.checkpoints / uuid.uuid4().hex[:16]
    if write_checkpoint:
        sweep(home.checkpoints.glob(".*.part"))  # what a killed training left behind
        with written_whole(folder) as draft:
            write_checkpoint(draft)
    try:
        with home.editing(data.name) as (tx, now):
            if now.id != data.id:
                raise HatevizError(f"{quoted(data.name)} was deleted and imported again meanwhile. Start again.")
            run = runs.add(
                tx, data, name, replace(origin, checkpoint=folder.name if write_checkpoint else None), routes
            )
            runs.put_predictions(tx, data, run, predictions)
            if unadapted:
                runs.put_predictions(tx, data, run, unadapted, runs.UNADAPTED)
            runs.put_taught(tx, data, run, taught or {})
            return runs.find(tx, name)
    except HatevizError:
        shutil.rmtree(folder, ignore_errors=True)
        raise


def _remove_checkpoints(home: Home, gone: list[Run]) -> None:
    for run in gone:
        if run.origin.checkpoint:
            shutil.rmtree(home.checkpoint(run), ignore_errors=True)


def delete_run(home: Home, name: str) -> None:
    with home.db.write() as tx:
        runs.delete(tx, run := runs.find(tx, name))
    _remove_checkpoints(home, [run])


def delete_dataset(home: Home, name: str) -> None:
    with home.editing(name) as (tx, data):
        gone = runs.every(tx, name)
        datasets.delete(tx, data.id)
    _remove_checkpoints(home, gone)
    shutil.rmtree(home.cache, ignore_errors=True)

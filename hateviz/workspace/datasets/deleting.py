"""Deleting a split or a whole dataset."""

import shutil

import numpy as np

from hateviz.errors import HatevizError, listed, quoted
from hateviz.formats.datasets.columns import split_name
from hateviz.naming import operation
from hateviz.results.splits import RemovedSplit
from hateviz.schema import Bools, Role
from hateviz.store import datasets, removing, runs
from hateviz.store.database import Transaction
from hateviz.store.datasets import Dataset
from hateviz.workspace.datasets.splitting import held_out_name
from hateviz.workspace.storage import Storage


def learners(tx: Transaction, data: Dataset, rows: Bools, split: str = "") -> list[str]:
    """The runs that learned from any of these rows, were tuned on one, or were adapted to that split."""
    return [
        run.name
        for run in runs.every(tx, data.name)
        if run.provenance.adapted_to == split
        or (
            (run.provenance.trained_here or run.provenance.parent)
            and not np.isin(runs.get_predictions(tx, data, run).roles[rows], (Role.MISSING, Role.UNSEEN)).all()
        )
    ]


def _rows_to_remove(tx: Transaction, data: Dataset, split: str) -> Bools:
    leaving = data.in_split(split)
    if held_out_name(split) in data.splits:  # or importing the file again would double them
        leaving |= data.in_split(held_out_name(split))
    if leaving.all():
        raise HatevizError(
            f"Without {quoted(split)}, {quoted(data.name)} would have no rows. "
            f"Delete the dataset with {operation('delete_dataset')}."
        )
    if names := learners(tx, data, leaving, split):
        raise HatevizError(
            f"{listed(names)} learned from {quoted(split)} or {'was' if len(names) == 1 else 'were'} tuned on "
            f"it, and a run is judged by the rows that it saw. First delete them with {operation('delete_run')}."
        )
    return leaving


def rows_to_remove(storage: Storage, data: Dataset, split: str) -> Bools:
    """The split's rows, with those that were set aside from it. Refuses as `remove_split` would."""
    with storage.db.read() as tx:
        return _rows_to_remove(tx, data, split)


def remove_split(storage: Storage, dataset: Dataset | str, split: str) -> RemovedSplit:
    with storage.editing(dataset) as (tx, data):
        leaving = _rows_to_remove(tx, data, split if split in data.splits else split_name(split))
        removing.remove_rows(tx, data, ~leaving)
        return {"removed": int(leaving.sum()), "splits": datasets.load(tx, data.name).splits}


def delete_dataset(storage: Storage, dataset: Dataset | str) -> None:
    with storage.editing(dataset) as (tx, data):
        checkpoints = [storage.checkpoint(run) for run in runs.every(tx, data.name) if run.provenance.checkpoint]
        datasets.delete(tx, data.id)
    for folder in (*checkpoints, storage.cache):
        shutil.rmtree(folder, ignore_errors=True)

"""Deleting a dataset."""

import shutil

from hateviz.store import datasets, runs
from hateviz.store.datasets import Dataset
from hateviz.workspace.storage import Storage


def delete_dataset(storage: Storage, dataset: Dataset | str) -> None:
    with storage.editing(dataset) as (tx, data):
        checkpoints = [storage.checkpoint(run) for run in runs.every(tx, data.name) if run.provenance.checkpoint]
        datasets.delete(tx, data.id)
    for folder in (*checkpoints, storage.cache):
        shutil.rmtree(folder, ignore_errors=True)

"""Leaving rows out: of training and scoring for now, or with their texts erased for good."""

import shutil

import numpy as np

from hateviz.schema import Ints
from hateviz.store import datasets, documents, labels, rows
from hateviz.store.datasets import Dataset
from hateviz.workspace.storage import Storage


def exclude(storage: Storage, dataset: Dataset | str, positions: Ints, excluded: bool = True) -> int:
    """Returns how many rows that changed."""
    with storage.editing(dataset) as (tx, data):
        datasets.set_excluded(tx, data, positions, excluded)
        return int((data.excluded[np.unique(positions)] != excluded).sum())


def purge(storage: Storage, dataset: Dataset, positions: Ints) -> int:
    """Erase these rows' texts, with every stored result that could quote them."""
    with storage.editing(dataset) as (tx, data):
        rows.erase(tx, data, np.unique(positions))
        labels.erase_notes(tx, data, positions.tolist())
        for kind in (documents.RESULT, documents.ROW_LIST):
            documents.delete(tx, data.id, kind)
    shutil.rmtree(storage.cache, ignore_errors=True)
    storage.db.scrub()
    return len(np.unique(positions))

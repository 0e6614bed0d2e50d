"""Leaving rows out of training and scoring, and bringing them back."""

import numpy as np

from hateviz.schema import Ints
from hateviz.store import datasets
from hateviz.store.datasets import Dataset
from hateviz.workspace.storage import Storage


def exclude(storage: Storage, dataset: Dataset | str, positions: Ints, excluded: bool = True) -> int:
    """Returns how many rows that changed."""
    with storage.editing(dataset) as (tx, data):
        if changed := int((data.excluded[np.unique(positions)] != excluded).sum()):
            datasets.set_excluded(tx, data, positions, excluded)
        return changed

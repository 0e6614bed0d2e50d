"""Leaving rows out of training and scoring, and bringing them back."""

import numpy as np

from hateviz.errors import HatevizError
from hateviz.schema import Ints
from hateviz.store import datasets, erasing
from hateviz.store.datasets import Dataset
from hateviz.workspace.storage import Storage


def exclude(storage: Storage, dataset: Dataset | str, positions: Ints, excluded: bool = True) -> int:
    """Returns how many rows that changed. A purged row stays excluded."""
    with storage.editing(dataset) as (tx, data):
        is_purged = erasing.purged(tx, data)[positions]
        if not excluded and len(positions) and is_purged.all():
            raise HatevizError("A purged row has no text, so it cannot be brought back.")
        positions = positions[~is_purged]
        if changed := int((data.excluded[np.unique(positions)] != excluded).sum()):
            datasets.set_excluded(tx, data, positions, excluded)
        return changed

"""What has changed in the data since a run learned from it."""

import numpy as np

from hateviz.errors import counted
from hateviz.schema import NOT_APPLICABLE, TRAIN, UNLABELLED, Ints
from hateviz.store import runs
from hateviz.store.datasets import Dataset
from hateviz.store.runs import Run
from hateviz.workspace.storage import Storage


def labels_changed(storage: Storage, data: Dataset, run: Run) -> int | None:
    """How many training labels differ today from those that the run learned; None if it was not trained here."""
    if not run.provenance.trained_here:
        return None

    def count() -> int:
        with storage.db.read() as tx:
            learned = runs.get_train_labels(tx, data, run)
        used = (data.in_split(TRAIN) if TRAIN in data.splits else False) & ~data.excluded
        today = {task: np.where(used, data.current[task], UNLABELLED) for task in run.class_maps(data)}
        differs = [np.maximum(learned[task], UNLABELLED) != np.maximum(today[task], UNLABELLED) for task in today]
        return int(np.logical_or.reduce(differs).sum())

    return storage.cached("changed", (run.id, data.stamp), count, most=256)


def is_stale(storage: Storage, data: Dataset, run: Run) -> bool:
    """Whether training again would learn from other rows or labels."""
    return bool(labels_changed(storage, data, run))


def staleness(storage: Storage, data: Dataset, run: Run) -> str:
    """What retraining would learn that the run has not; empty if nothing."""
    news, provenance = [], run.provenance
    if changed := labels_changed(storage, data, run):
        news.append(f"{counted(changed, 'training label')} changed")
    if (split := provenance.adapted_to) and split in data.splits:
        usable = [adaptation_labels(data, split, task, provenance.used_imported) >= 0 for task in run.class_maps(data)]
        if (new := int(np.logical_or.reduce(usable).sum()) - provenance.notes["adapted_with"]) > 0:
            news.append(f"{counted(new, 'more row')} of {split} labelled")
    return " and ".join(news)


def adaptation_labels(data: Dataset, split: str, task: str, use_imported: bool = False) -> Ints:
    """For every row, the label that adapting to that split may use."""
    allowed = data.in_split(split) & ~data.excluded & (data.answered[task] | use_imported)
    return np.where(allowed, data.current[task], NOT_APPLICABLE)

"""What has changed in the data since a run learned from it."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from hateviz.errors import counted
from hateviz.schema import NOT_APPLICABLE, TRAIN, UNLABELLED, Bools, Ints, Labels
from hateviz.store import runs
from hateviz.store.datasets import Dataset
from hateviz.store.runs import Run
from hateviz.workspace.storage import Storage
from hateviz.workspace.votes import soft_labels_digest

SOFT_LABELS = "soft_labels"
"""The note of a run that learned from shares of votes. It holds their digest."""


class TrainingChanges(NamedTuple):
    """Counts of rows. Each row is in one of them at most."""

    relabelled: int = 0
    excluded: int = 0
    moved: int = 0
    added: int = 0


def learned_labels(storage: Storage, data: Dataset, run: Run) -> Labels:
    """For each of the run's tasks, the labels that it was trained on here; unlabelled for every other row."""

    def read() -> Labels:
        with storage.db.read() as tx:
            stored = runs.get_train_labels(tx, data, run)
        return {task: stored[task] for task in run.class_maps(data)}

    return storage.cached("learned", (run.id, data.revision), read)


def _labelled(labels: Labels, tasks: Iterable[str]) -> Bools:
    return np.asarray(np.logical_or.reduce([labels[task] >= 0 for task in tasks]))


def _training_changes(storage: Storage, data: Dataset, run: Run) -> TrainingChanges:
    def count() -> TrainingChanges:
        learned = learned_labels(storage, data, run)
        in_train = data.in_split(TRAIN) if TRAIN in data.splits else np.zeros(len(data), dtype=bool)
        seen, used = _labelled(learned, learned), in_train & ~data.excluded
        differs = np.logical_or.reduce(
            [np.maximum(learned[task], UNLABELLED) != np.maximum(data.current[task], UNLABELLED) for task in learned]
        )
        # It came with a label, or was appended since, so nobody has changed one that the run had.
        is_new = ~seen & (_labelled(data.imported, learned) | storage.appended(data))
        kinds = used & differs & ~is_new, seen & in_train & ~used, seen & ~in_train, used & differs & is_new
        return TrainingChanges(*(int(rows.sum()) for rows in kinds))

    if not run.provenance.trained_here or not run.class_maps(data):
        return TrainingChanges()
    return storage.cached("changed", (run.id, data.stamp), count, most=256)


def labels_changed(storage: Storage, data: Dataset, run: Run) -> int | None:
    """How many training rows have been given another label since; None if the run was not trained here."""
    return _training_changes(storage, data, run).relabelled if run.provenance.trained_here else None


def _votes_changed(storage: Storage, data: Dataset, run: Run) -> bool:
    def compare() -> bool:
        return bool(run.provenance.notes[SOFT_LABELS] != soft_labels_digest(storage, data, run.class_maps(data)))

    return SOFT_LABELS in run.provenance.notes and storage.cached("revoted", (run.id, data.stamp), compare, most=256)


def is_stale(storage: Storage, data: Dataset, run: Run) -> bool:
    """Whether training again would learn from other rows, labels or shares of votes."""
    return any(_training_changes(storage, data, run)) or _votes_changed(storage, data, run)


def out_of_date(storage: Storage, data: Dataset, run: Run) -> str:
    news = staleness(storage, data, run)
    return news and f"The run is out of date: {news} since it was trained."


def staleness(storage: Storage, data: Dataset, run: Run) -> str:
    """What retraining would learn that the run has not; empty if nothing."""
    changes, provenance = _training_changes(storage, data, run), run.provenance
    phrases = {
        f"{counted(changes.relabelled, 'training label')} changed": changes.relabelled,
        f"{counted(changes.excluded, 'training row')} excluded": changes.excluded,
        f"{counted(changes.moved, 'training row')} moved to another split": changes.moved,
        f"{counted(changes.added, 'training row')} added or brought back": changes.added,
    }
    news = [phrase for phrase, rows in phrases.items() if rows]
    if not news and _votes_changed(storage, data, run):
        news.append("the votes on train changed")
    if (split := provenance.adapted_to) and split in data.splits:
        usable = [adaptation_labels(data, split, task, provenance.used_imported) >= 0 for task in run.class_maps(data)]
        then = provenance.notes.get("labelled_then", provenance.notes["adapted_with"])  # with those it could not use
        if (new := int(np.logical_or.reduce(usable).sum()) - then) > 0:
            news.append(f"{counted(new, 'more row')} of {split} labelled")
    return " and ".join(news)


def adaptation_labels(data: Dataset, split: str, task: str, use_imported: bool = False) -> Ints:
    """For every row, the label that adapting to that split may use."""
    allowed = data.in_split(split) & ~data.excluded & (data.answered[task] | use_imported)
    return np.where(allowed, data.current[task], NOT_APPLICABLE)

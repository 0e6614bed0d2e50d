"""Short hashes by which two reports or cards can be told to rest on the same data and the same settings."""

import json
from typing import NamedTuple

import numpy as np

from hateviz.features.state import digest
from hateviz.models.checkpoint import read_manifest
from hateviz.store.datasets import Dataset
from hateviz.store.runs import Run
from hateviz.workspace.predictions import stored_predictions
from hateviz.workspace.storage import Storage
from hateviz.workspace.votes import has_votes, votes_of

_BATCH, _LENGTH = 20_000, 16


class Fingerprints(NamedTuple):
    data: str
    settings: str

    @property
    def sentence(self) -> str:
        return f"Fingerprint of the data: {self.data}. Of the settings: {self.settings}."


def _of_data(storage: Storage, data: Dataset) -> str:
    """Each row's id, text, context, split, exclusion, labels and votes. Nothing is particular to one workspace."""
    parts = [json.dumps([[task.name, task.classes, task.parent] for task in data.tasks])]
    for start in range(0, len(data), _BATCH):
        rows = np.arange(start, min(start + _BATCH, len(data)))
        splits = [data.split_names[code] for code in data.split_of[rows]]
        labels = [data.current[task.name][rows].tolist() for task in data.tasks]
        answers = json.dumps([data.excluded[rows].tolist(), *labels])
        parts.append(digest([*storage.ids(data, rows), *storage.inputs(data, rows, True), *splits, answers]))
    for task in data.tasks:
        if has_votes(storage, data, task):
            parts.append(digest([votes_of(storage, data, task).counts.astype("<f4").tobytes().hex()]))
    return digest(parts)


def _of_settings(storage: Storage, data: Dataset, run: Run) -> str:
    """Settings do not say which model one from elsewhere is. Its weights do, or else its predictions."""
    made, notes = run.provenance, run.provenance.notes
    meanings = {task: [each.source, each.targets] for task, each in run.class_maps(data).items()}
    adapting = [made.adapted_to, made.used_imported, notes.get("encoder")]
    parts = [made.recipe, made.settings, made.seed, made.folds, meanings, adapting, notes.get("threshold")]
    if made.checkpoint:
        manifest = read_manifest(storage.checkpoint(run))
        parts += [manifest.offsets] if made.trained_here else [manifest.offsets, manifest.sha256]
    else:
        stored = stored_predictions(storage, data, run).probabilities
        parts += [digest([values.astype("<f4").tobytes().hex()]) for values in stored.values()]
    return digest([json.dumps(parts, sort_keys=True)])


def fingerprints(storage: Storage, data: Dataset, run: Run) -> Fingerprints:
    return Fingerprints(_of_data(storage, data)[:_LENGTH], _of_settings(storage, data, run)[:_LENGTH])

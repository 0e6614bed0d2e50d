"""Runs that are only predictions, from any system."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from hateviz.formats.predictions.table import read_prediction_file, read_predictions
from hateviz.formats.tables.table import Table
from hateviz.models.predictor import identity_class_maps
from hateviz.progress import Progress
from hateviz.schema import Role
from hateviz.store import runs
from hateviz.store.runs import PREDICTIONS, Provenance, Run
from hateviz.workspace.predictions import blank_predictions, stored_predictions
from hateviz.workspace.runs.registry import free_run_name, register
from hateviz.workspace.scope import Scope


def import_predictions(
    scope: Scope, source: Path | Table, name: str, mapping: Mapping[str, str], whole: bool | None, progress: Progress
) -> Run:
    """For the split in view, or the `whole` dataset; with None, the file's length says which.

    Under the name of earlier predictions, it adds to them.
    """
    storage, data = scope.storage, scope.data
    table = (
        source
        if isinstance(source, Table)
        else read_prediction_file(source, data.tasks, mapping, progress.between(0, 0.3))
    )
    whole = len(table.rows) == len(data) if whole is None else whole
    rows = np.arange(len(data)) if whole else np.flatnonzero(data.in_split(scope.split))
    progress(0.3, "Matching the ids")
    scores, has_probabilities = read_predictions(
        table, data.tasks, scope.task, storage.ids(data, rows), mapping, progress.between(0.6, 1)
    )
    earlier = next(
        (run for run in storage.runs(data.name) if run.name == name.strip() and run.provenance.recipe == PREDICTIONS),
        None,
    )
    predictions = (
        stored_predictions(storage, data, earlier).copy() if earlier else blank_predictions(data, list(scores))
    )
    if (
        not earlier
        or predictions.roles[rows].any()
        or (predictions.probabilities.keys(), earlier.provenance.has_probabilities)
        != (scores.keys(), has_probabilities)
    ):
        name = free_run_name(storage, name)
    predictions.roles[rows] = Role.UNSEEN
    for task, values in scores.items():
        predictions.probabilities[task][rows] = values
    if earlier:
        with storage.editing(data) as (tx, _):
            runs.put_predictions(tx, data, runs.find(tx, earlier.name), predictions)
        return earlier
    provenance = Provenance(
        PREDICTIONS, label_version=data.label_version, has_probabilities=has_probabilities, notes={"seen_unknown": True}
    )
    return register(
        storage,
        data,
        name,
        provenance,
        identity_class_maps(tuple(task for task in data.tasks if task.name in scores)),
        predictions,
    )

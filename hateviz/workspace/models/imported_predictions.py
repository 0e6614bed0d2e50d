"""Runs that are only predictions, from any system."""

from pathlib import Path

import numpy as np

from hateviz.errors import HatevizError, counted, listed, quoted
from hateviz.formats.datasets.columns import SPLIT_NAMES
from hateviz.formats.predictions.columns import PredictionOptions, read_predictions
from hateviz.formats.predictions.reading import read_prediction_file
from hateviz.formats.predictions.rows import NO_LINE, DatasetRows, match_rows
from hateviz.formats.tables.table import Table
from hateviz.models.predictor import identity_class_maps
from hateviz.naming import option
from hateviz.progress import Progress
from hateviz.results.runs import ImportedPredictions
from hateviz.schema import Floats, Ints, Role, Task, as_given, contradictions
from hateviz.store import runs
from hateviz.store.datasets import Dataset
from hateviz.store.runs import PREDICTIONS, Predictions, Provenance, Run
from hateviz.text.copies import searchable
from hateviz.workspace.datasets.search import other_columns
from hateviz.workspace.datasets.splitting import held_out_name
from hateviz.workspace.predictions import add_rows, blank_predictions, stored_predictions
from hateviz.workspace.runs.registry import name_lock, register
from hateviz.workspace.scope import Scope
from hateviz.workspace.storage import Storage, checked_name


def import_predictions(
    scope: Scope, source: Path | Table, name: str, options: PredictionOptions, whole: bool | None, progress: Progress
) -> ImportedPredictions:
    """For the split in view, or the `whole` dataset. With None, it is the split's unless the table shows otherwise.

    Under the name of earlier predictions, it adds to them.
    """
    storage, data, name = scope.storage, scope.data, checked_name("run", name)
    reading = progress.between(0, 0.4)
    table = source if isinstance(source, Table) else read_prediction_file(source, data.tasks, options.mapping, reading)
    progress(0.4, "Matching the rows")
    if whole is None:
        whole = len(table.rows) == len(data) or table.find(*SPLIT_NAMES) is not None
    positions, lines = _match(scope, table, whole)

    def is_truth(task: Task, probabilities: Floats) -> bool:
        answers = probabilities[lines]
        for labels in (data.imported[task.name][positions], data.current[task.name][positions]):
            both = (labels >= 0) & (answers.max(axis=1) == 1)
            if both.any() and (answers.argmax(axis=1) == labels)[both].all():
                return True
        return False

    progress(0.6, "Reading the predictions")
    scores, has_probabilities = read_predictions(
        table, data.tasks, scope.task, options, is_truth, other_columns(storage, data)
    )
    predictions = blank_predictions(data, list(scores))
    for task, probabilities in scores.items():
        predictions.probabilities[task][positions] = probabilities[lines]
        predictions.roles[positions[probabilities[lines].any(axis=1)]] = Role.UNSEEN
    predicted = predictions.roles != Role.MISSING
    if not predicted.any():
        raise HatevizError(f"{table.name} has no prediction for these rows. Check the file and {option('split')}.")
    stored = stored_predictions(storage, data, _store(storage, data, name, predictions, has_probabilities))
    unscored = np.flatnonzero(np.isin(data.split_of, data.split_of[positions]) & (stored.roles == Role.MISSING))
    warnings = [*table.warnings, *_warnings(storage, data, predictions, has_probabilities, unscored)]
    return {"run": name, "rows": int(predicted.sum()), "unscored": len(unscored), "warnings": warnings}


def _match(scope: Scope, table: Table, whole: bool) -> tuple[Ints, Ints]:
    """The rows that the table has a line for, and those lines."""
    storage, data = scope.storage, scope.data
    origins = {split: split for split in data.splits} | {
        held_out_name(split): split for split in data.splits if held_out_name(split) in data.splits
    }
    splits = [split for split, origin in origins.items() if whole or scope.split in (split, origin)]
    positions = np.flatnonzero(np.logical_or.reduce([data.in_split(split) for split in splits]))
    rows = DatasetRows(
        storage.ids(data, positions),
        lambda: storage.texts(data, positions),
        [data.split_names[code] for code in data.split_of[positions]],
        ~(data.in_split(scope.split)[positions] | whole),
        origins,
    )
    lines = match_rows(table, rows, searchable)
    return positions[lines != NO_LINE], lines[lines != NO_LINE]


def _warnings(
    storage: Storage, data: Dataset, predictions: Predictions, has_probabilities: bool, unscored: Ints
) -> list[str]:
    def named(positions: Ints) -> str:
        return f"{counted(len(positions), 'row')}, such as {listed(storage.ids(data, positions[:3]))}"

    warnings = []
    if len(unscored):
        warnings.append(f"There is no prediction for {named(unscored)}. Scores leave those out.")
    decided = as_given(data.tasks, predictions.probabilities, has_probabilities)
    if len(contradictory := np.flatnonzero(contradictions(data.tasks, decided))):
        warnings.append(
            f"A nested task's prediction contradicts its parent's on {named(contradictory)}. They are scored as given."
        )
    return warnings


def _store(storage: Storage, data: Dataset, name: str, predictions: Predictions, has_probabilities: bool) -> Run:
    # Two imports under one new name take turns, so that the second adds to the run that the first has made.
    with name_lock(storage, f"{PREDICTIONS}\n{name}"):
        with storage.editing(data) as (tx, now):
            earlier = runs.named(tx, name)
            if earlier and earlier.scored_as_given and earlier.dataset == data.name and not earlier.provenance.parent:
                stored = runs.get_predictions(tx, now, earlier)
                _check_fit(name, stored, predictions, earlier.provenance.has_probabilities == has_probabilities)
                add_rows(tx, now, earlier, stored, data, predictions)
                return runs.find(tx, name)
        notes = {"seen_unknown": True}
        provenance = Provenance(
            PREDICTIONS, label_version=data.label_version, has_probabilities=has_probabilities, notes=notes
        )
        answered = tuple(task for task in data.tasks if task.name in predictions.probabilities)
        return register(storage, data, name, provenance, identity_class_maps(answered), predictions)


def _check_fit(name: str, stored: Predictions, new: Predictions, is_same_kind: bool) -> None:
    conflicts = {
        "it has predictions for some of these rows": stored.roles[: len(new.roles)][new.roles > 0].any(),
        f"it answers {listed(stored.probabilities)}": stored.probabilities.keys() != new.probabilities.keys(),
        "classes and probabilities cannot be mixed in it": not is_same_kind,
    }
    for conflict, applies in conflicts.items():
        if applies:
            raise HatevizError(
                f"There is already a run {quoted(name)}, and {conflict}. Choose another name, or delete that run."
            )

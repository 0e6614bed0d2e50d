"""Moving a run's threshold, and keeping that as a new run."""

from dataclasses import replace
from functools import partial

import numpy as np

from hateviz.analysis import metrics
from hateviz.errors import HatevizError, quoted
from hateviz.models.checkpoint import copy_checkpoint
from hateviz.schema import DEV, Floats, Ints, Role
from hateviz.scoring import confusion, macro_f1
from hateviz.store import runs
from hateviz.store.runs import Predictions, Run
from hateviz.workspace.predictions import stored_predictions
from hateviz.workspace.runs.registry import free_run_name, register
from hateviz.workspace.scope import Scope


def _probabilities(scope: Scope) -> Floats:
    run = scope.require_run()
    if not run.provenance.has_probabilities:
        raise HatevizError(
            f"The run {quoted(run.name)} has labels and no probabilities, so it has no threshold. "
            f"Import its probabilities."
        )
    return stored_predictions(scope.storage, scope.data, run).probabilities[scope.task.name]


def scored_rows(scope: Scope) -> tuple[Ints, Floats]:
    """Labels and probabilities of the rows that the task applies to."""
    labels = scope.data.current[scope.task.name]
    rows = scope.evaluated & (labels >= 0)
    return labels[rows], _probabilities(scope)[rows]


def _decide(probabilities: Floats, label: int, threshold: float) -> Ints:
    predicted: Ints = (
        probabilities * np.exp(metrics.threshold_offsets(probabilities.shape[1], label, threshold))
    ).argmax(axis=1)
    return predicted


def with_threshold(scope: Scope, label: int, threshold: float) -> metrics.Evaluation:
    labels, probabilities = scored_rows(scope)
    return metrics.evaluate(labels, _decide(probabilities, label, threshold), scope.task.classes)


def best_on_dev(scope: Scope, label: int) -> float:
    if DEV not in scope.data.splits or not len((found := scored_rows(scope.at(DEV)))[0]):
        raise HatevizError("Choosing a threshold needs a labelled dev split. Make one with split, or give the value.")
    candidates = sorted((n / 100 for n in range(1, 100)), key=lambda value: abs(value - 0.5))
    return max(
        candidates,
        key=lambda value: macro_f1(confusion(found[0], _decide(found[1], label, value), len(scope.task.classes))),
    )


def keep_threshold(
    scope: Scope, name: str, label: int, threshold: float | None, looked_at: str | None = None
) -> tuple[Run, float]:
    """With no threshold given, the best on dev. The split that it was chosen on then counts as tuned on."""
    storage = scope.storage
    data = scope.data
    run = scope.require_run()
    name = free_run_name(scope.storage, name)
    value = best_on_dev(scope, label) if threshold is None else threshold
    if not 0 < value < 1:
        raise HatevizError(f"The threshold cannot be {value}. Give a number between 0 and 1.")
    offsets = metrics.threshold_offsets(len(scope.task.classes), label, value)
    stored = stored_predictions(storage, data, run)
    moved = _probabilities(scope) * np.exp(offsets)
    roles = stored.roles.copy()
    if tuned_on := DEV if threshold is None else looked_at:
        roles[data.in_split(tuned_on) & (roles == Role.UNSEEN)] = Role.TUNED
    predictions = Predictions(
        roles, stored.probabilities | {scope.task.name: moved / np.maximum(moved.sum(axis=1, keepdims=True), 1e-30)}
    )
    class_maps, write = run.class_maps(data), None
    if run.provenance.checkpoint:
        class_map = class_maps[scope.task.name]
        write = partial(
            copy_checkpoint, storage.checkpoint(run), offsets={class_map.source: offsets[list(class_map.targets)]}
        )
    with storage.db.read() as tx:
        train_labels = runs.get_train_labels(tx, data, run)
    provenance = replace(
        run.provenance, parent=run.name, notes=run.provenance.notes | {"threshold": {scope.task.classes[label]: value}}
    )
    return register(storage, data, name, provenance, class_maps, predictions, write, train_labels), value

"""Moving a run's threshold, and keeping that as a new run."""

from dataclasses import replace

import numpy as np

from hateviz.analysis import metrics
from hateviz.errors import HatevizError, quoted
from hateviz.naming import operation, option
from hateviz.results.scores import ThresholdRun
from hateviz.schema import DEV, Floats, Ints, Role
from hateviz.scoring import macro_f1_of
from hateviz.store import runs
from hateviz.store.runs import Predictions
from hateviz.workspace.run_models import thresholded
from hateviz.workspace.runs.registry import free_run_name, register
from hateviz.workspace.scope import Scope


def _probabilities(scope: Scope) -> Floats:
    run = scope.require_run()
    if not run.provenance.has_probabilities:
        raise HatevizError(
            f"The run {quoted(run.name)} has labels and no probabilities, so it has no threshold. "
            f"Import its probabilities."
        )
    return scope.stored.probabilities[scope.task.name]


def scored_rows(scope: Scope) -> tuple[Ints, Floats]:
    """Labels and probabilities of the rows that the task applies to."""
    labels = scope.data.current[scope.task.name]
    rows = scope.evaluated & (labels >= 0)
    return labels[rows], _probabilities(scope)[rows]


def _decide(probabilities: Floats, label: int, threshold: float) -> Ints:
    offsets = metrics.threshold_offsets(probabilities.shape[1], label, threshold)
    return np.asarray((probabilities * np.exp(offsets)).argmax(axis=1))


def with_threshold(scope: Scope, label: int, threshold: float) -> metrics.Metrics:
    labels, probabilities = scored_rows(scope)
    return metrics.evaluate(labels, _decide(probabilities, label, threshold), scope.task.classes)


def best_on_dev(scope: Scope, label: int) -> float:
    if DEV not in scope.data.splits or not scope.at(DEV).scored.any():
        fix = f"Make one with {operation('split')}, or give {option('value')}."
        raise HatevizError(f"Choosing a threshold needs a labelled dev split. {fix}")
    (labels, probabilities), classes = scored_rows(scope.at(DEV)), len(scope.task.classes)
    candidates = sorted((n / 100 for n in range(1, 100)), key=lambda value: abs(value - 0.5))
    return max(candidates, key=lambda value: macro_f1_of(labels, _decide(probabilities, label, value), classes))


def keep_threshold(
    scope: Scope, name: str, label: int, threshold: float | None, looked_at: str | None = None
) -> ThresholdRun:
    """With no threshold given, the best on dev. The split that it was chosen on then counts as tuned on."""
    storage, data, run = scope.storage, scope.data, scope.require_run()
    name = free_run_name(storage, name)
    value = best_on_dev(scope, label) if threshold is None else threshold
    if not 0 < value < 1:
        raise HatevizError(f"The threshold cannot be {value}. Give a number between 0 and 1.")
    offsets = metrics.threshold_offsets(len(scope.task.classes), label, value)
    moved = _probabilities(scope) * np.exp(offsets)
    roles = scope.stored.roles.copy()
    if tuned_on := DEV if threshold is None else looked_at:
        roles[data.in_split(tuned_on) & (roles == Role.UNSEEN)] = Role.TUNED
    moved /= np.maximum(moved.sum(axis=1, keepdims=True), 1e-30)
    predictions = Predictions(roles, scope.stored.probabilities | {scope.task.name: moved})
    class_maps, model = run.class_maps(data), thresholded(storage, data, run, scope.task.name, offsets)
    with storage.db.read() as tx:
        train_labels = runs.get_train_labels(tx, data, run)
    notes = run.provenance.notes | {"threshold": {scope.task.classes[label]: value}}
    provenance = replace(run.provenance, parent=run.name, notes=notes)
    made = register(storage, data, name, provenance, class_maps, predictions, model, train_labels)
    return {"run": made.name, "threshold": value}

"""Moving a run's threshold, and keeping that as a new run."""

from dataclasses import replace
from functools import partial

import numpy as np

from hateviz.analysis import metrics
from hateviz.errors import HatevizError, quoted
from hateviz.models.checkpoint import copy_checkpoint
from hateviz.models.scoring import confusion, macro_f1
from hateviz.schema import DEV, Floats, Ints, Role
from hateviz.store import runs
from hateviz.store.runs import Predictions, Run
from hateviz.workspace.predicting import stored_predictions
from hateviz.workspace.registering import free_run_name, register
from hateviz.workspace.view import View


def _probabilities(view: View) -> Floats:
    run = view.needing_run()
    if not run.origin.has_probabilities:
        raise HatevizError(
            f"The run {quoted(run.name)} has labels and no probabilities, so it has no threshold. "
            f"Import its probabilities."
        )
    return stored_predictions(view.home, view.data, run).probabilities[view.task.name]


def scored_rows(view: View) -> tuple[Ints, Floats]:
    """Labels and probabilities of the rows that the task applies to."""
    labels = view.data.current[view.task.name]
    rows = view.judged & (labels >= 0)
    return labels[rows], _probabilities(view)[rows]


def _decide(probabilities: Floats, label: int, threshold: float) -> Ints:
    predicted: Ints = (
        probabilities * np.exp(metrics.threshold_offsets(probabilities.shape[1], label, threshold))
    ).argmax(axis=1)
    return predicted


def with_threshold(view: View, label: int, threshold: float) -> metrics.Evaluation:
    labels, probabilities = scored_rows(view)
    return metrics.evaluate(labels, _decide(probabilities, label, threshold), view.task.classes)


def best_on_dev(view: View, label: int) -> float:
    if DEV not in view.data.splits or not len((found := scored_rows(view.at(DEV)))[0]):
        raise HatevizError("Choosing a threshold needs a labelled dev split. Make one with split, or give the value.")
    candidates = sorted((n / 100 for n in range(1, 100)), key=lambda value: abs(value - 0.5))
    return max(
        candidates,
        key=lambda value: macro_f1(confusion(found[0], _decide(found[1], label, value), len(view.task.classes))),
    )


def keep_threshold(
    view: View, name: str, label: int, threshold: float | None, looked_at: str | None = None
) -> tuple[Run, float]:
    """With no threshold given, the best on dev. The split that it was chosen on then counts as tuned on."""
    home = view.home
    data = view.data
    run = view.needing_run()
    name = free_run_name(view.home, name)
    value = best_on_dev(view, label) if threshold is None else threshold
    if not 0 < value < 1:
        raise HatevizError(f"The threshold cannot be {value}. Give a number between 0 and 1.")
    offsets = metrics.threshold_offsets(len(view.task.classes), label, value)
    stored = stored_predictions(home, data, run)
    moved = _probabilities(view) * np.exp(offsets)
    roles = stored.roles.copy()
    if tuned_on := DEV if threshold is None else looked_at:
        roles[data.in_split(tuned_on) & (roles == Role.UNSEEN)] = Role.TUNED
    predictions = Predictions(
        roles, stored.probabilities | {view.task.name: moved / np.maximum(moved.sum(axis=1, keepdims=True), 1e-30)}
    )
    routes, write = run.routes(data), None
    if run.origin.checkpoint:
        route = routes[view.task.name]
        write = partial(copy_checkpoint, home.checkpoint(run), offsets={route.source: offsets[list(route.targets)]})
    with home.db.read() as tx:
        taught = runs.get_taught(tx, data, run)
    origin = replace(
        run.origin, parent=run.name, notes=run.origin.notes | {"threshold": {view.task.classes[label]: value}}
    )
    return register(home, data, name, origin, routes, predictions, write, taught), value

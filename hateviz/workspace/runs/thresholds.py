"""Moving a run's threshold, and keeping that as a new run."""

from dataclasses import replace

import numpy as np

from hateviz.analysis import metrics
from hateviz.errors import HatevizError, quoted
from hateviz.naming import operation, option
from hateviz.results.scores import ThresholdRun
from hateviz.schema import DEV, NOT_APPLICABLE, Floats, Role, decide
from hateviz.scoring import macro_f1_of
from hateviz.store import runs
from hateviz.store.runs import Predictions
from hateviz.workspace.run_models import thresholded
from hateviz.workspace.runs.registry import free_run_name, register
from hateviz.workspace.scope import Scope


def require_probabilities(scope: Scope) -> None:
    run = scope.require_run()
    if not run.provenance.has_probabilities:
        raise HatevizError(
            f"The run {quoted(run.name)} has labels and no probabilities, so it has no threshold. "
            f"Import its probabilities."
        )


def _offsets(scope: Scope, label: int, threshold: float) -> Floats:
    return metrics.threshold_offsets(len(scope.task.classes), label, threshold)


def _moved(scope: Scope, stored: Predictions, label: int, threshold: float) -> Predictions:
    scaled = stored.probabilities[scope.task.name] * np.exp(_offsets(scope, label, threshold))
    moved = (scaled / np.maximum(scaled.sum(axis=1, keepdims=True), 1e-30)).astype(np.float32)  # as it is stored
    return Predictions(stored.roles, stored.probabilities | {scope.task.name: moved})


def _of_scored_rows(scope: Scope) -> Predictions:
    require_probabilities(scope)
    rows, stored = scope.scored, scope.stored
    return Predictions(stored.roles[rows], {task: values[rows] for task, values in stored.probabilities.items()})


def with_threshold(scope: Scope, label: int, threshold: float) -> metrics.Metrics:
    """What a run with this threshold would score."""
    predicted = scope.decide(_moved(scope, _of_scored_rows(scope), label, threshold)).predicted
    return metrics.evaluate(scope.labels[scope.scored], predicted, scope.task.classes)


def calibration(scope: Scope) -> metrics.Calibration:
    require_probabilities(scope)
    return metrics.calibration(scope.predictions.confidence[scope.scored], ~scope.wrong[scope.scored])


def precision_recall(scope: Scope, label: int) -> metrics.PrecisionRecall | None:
    """Over the probability that the threshold acts on. None where no row has that label."""
    task, stored, is_class = scope.task, _of_scored_rows(scope), scope.labels[scope.scored] == label
    scores = stored.probabilities[task.name][:, label]
    if task.fallback is not None and not scope.require_run().scored_as_given:
        # Where the parent's prediction rules the task out, no threshold changes the answer.
        ruled_out = decide(scope.data.tasks, stored.probabilities)[task.name] == NOT_APPLICABLE
        scores = np.where(ruled_out, float(label == task.fallback), scores)
    return metrics.precision_recall(scores, is_class) if is_class.any() else None


def can_choose_on_dev(scope: Scope) -> bool:
    return DEV in scope.data.splits and scope.at(DEV).has_predictions and bool(scope.at(DEV).scored.any())


def best_on_dev(scope: Scope, label: int) -> float:
    if not can_choose_on_dev(scope):
        fix = f"Make one with {operation('split')}, or give {option('value')}."
        raise HatevizError(f"Choosing a threshold needs a labelled dev split that the run predicts. {fix}")
    dev = scope.at(DEV)
    stored, labels = _of_scored_rows(dev), dev.labels[dev.scored]

    def score(threshold: float) -> float:
        return macro_f1_of(labels, dev.decide(_moved(dev, stored, label, threshold)).predicted, len(dev.task.classes))

    return max(sorted((n / 100 for n in range(1, 100)), key=lambda value: abs(value - 0.5)), key=score)


def keep_threshold(
    scope: Scope, name: str, label: int, threshold: float | None, looked_at: str | None = None
) -> ThresholdRun:
    """With no threshold given, the best on dev. The split that it was chosen on then counts as tuned on."""
    storage, data, run = scope.storage, scope.data, scope.require_run()
    name = free_run_name(storage, name)
    require_probabilities(scope)
    value = best_on_dev(scope, label) if threshold is None else threshold
    if not 0 < value < 1:
        raise HatevizError(f"The threshold cannot be {value}. Give a number between 0 and 1.")
    predictions = _moved(scope, scope.stored.copy(), label, value)
    if tuned_on := DEV if threshold is None else looked_at:
        predictions.roles[scope.at(tuned_on).included & (predictions.roles == Role.UNSEEN)] = Role.TUNED
    class_maps, offsets = run.class_maps(data), _offsets(scope, label, value)
    model = thresholded(storage, data, run, scope.task.name, offsets)
    with storage.db.read() as tx:
        train_labels = runs.get_train_labels(tx, data, run)
    notes = run.provenance.notes | {"threshold": {scope.task.classes[label]: value}}
    provenance = replace(run.provenance, parent=run.name, notes=notes)
    made = register(storage, data, name, provenance, class_maps, predictions, model, train_labels)
    return {"run": made.name, "threshold": value}

"""Moving a run's threshold, and keeping that as a new run.

A threshold is held as log-odds, which tell apart the scores that a probability would round to 1.
"""

from dataclasses import dataclass, replace

import numpy as np

from hateviz.analysis import metrics, operating_points
from hateviz.analysis.operating_points import FIGURES, SATURATED, Figure, percent
from hateviz.errors import HatevizError, counted, quoted
from hateviz.naming import operation, option
from hateviz.results.scores import OperatingPoint, ThresholdRun
from hateviz.schema import DEV, UNLABELLED, Floats, Ints, Role
from hateviz.scoring import macro_f1_of
from hateviz.store import runs
from hateviz.store.runs import Predictions
from hateviz.workspace.run_models import thresholded
from hateviz.workspace.runs.registry import free_run_name, register
from hateviz.workspace.scope import Scope
from hateviz.workspace.scores import curves


@dataclass(frozen=True)
class Threshold:
    label: int
    log_odds: float
    value: float
    """The same as a probability."""
    chosen_on: str | None = None
    """The split that then counts as tuned on."""

    @classmethod
    def at_value(cls, label: int, value: float, chosen_on: str | None = None) -> "Threshold":
        if not 0 < value < 1:
            raise HatevizError(f"The threshold cannot be {value}. Give a number between 0 and 1.")
        return cls(label, float(-np.log((1 - value) / value)), value, chosen_on)

    @classmethod
    def at_log_odds(cls, label: int, log_odds: float, chosen_on: str | None = None) -> "Threshold":
        return cls(label, log_odds, float(1 / (1 + np.exp(-log_odds))), chosen_on)


def require_probabilities(scope: Scope) -> None:
    run = scope.require_run()
    if not run.provenance.has_probabilities:
        raise HatevizError(
            f"The run {quoted(run.name)} has labels and no probabilities, so it has no threshold. "
            f"Import its probabilities."
        )


def _offsets(scope: Scope, threshold: Threshold) -> Floats:
    """What to add to the logits so that, of two classes, the label wins from the threshold up."""
    offsets: Floats = np.eye(len(scope.task.classes))[threshold.label] * -threshold.log_odds
    return offsets


def _moved(scope: Scope, stored: Predictions, threshold: Threshold) -> Predictions:
    scaled = stored.probabilities[scope.task.name] * np.exp(_offsets(scope, threshold))
    moved = (scaled / np.maximum(scaled.sum(axis=1, keepdims=True), 1e-300)).astype(np.float32)  # as it is stored
    return Predictions(stored.roles, stored.probabilities | {scope.task.name: moved})


def _of_scored_rows(scope: Scope) -> Predictions:
    require_probabilities(scope)
    rows, stored = scope.scored, scope.stored
    return Predictions(stored.roles[rows], {task: values[rows] for task, values in stored.probabilities.items()})


def predicted_with(scope: Scope, threshold: Threshold) -> Ints:
    """What a run with this threshold would answer for the scored rows."""
    return scope.decide(_moved(scope, _of_scored_rows(scope), threshold)).predicted


def with_threshold(scope: Scope, threshold: Threshold) -> metrics.Metrics:
    """What a run with this threshold would score."""
    return metrics.evaluate(scope.labels[scope.scored], predicted_with(scope, threshold), scope.task.classes)


def calibration(scope: Scope) -> metrics.Calibration:
    require_probabilities(scope)
    return metrics.calibration(scope.predictions.confidence[scope.scored], ~scope.wrong[scope.scored])


def turning_points(scope: Scope, label: int) -> Floats:
    """For each scored row, the log-odds below which a threshold gives it that label.

    The two extreme thresholds show which class it must beat, and where a parent task leaves a threshold no say.
    """
    rival, eager = (predicted_with(scope, Threshold.at_log_odds(label, end)) for end in (2 * SATURATED, -2 * SATURATED))
    probabilities = scope.stored.probabilities[scope.task.name][scope.scored]
    ratio = curves.log_ratio(probabilities[:, label], probabilities[np.arange(len(rival)), rival])
    return np.where(rival == label, 3 * SATURATED, np.where(eager == label, ratio, -3 * SATURATED))


def operating_point(scope: Scope, threshold: Threshold, prevalence: float | None = None) -> OperatingPoint:
    labels, flagged = scope.labels[scope.scored], predicted_with(scope, threshold) == threshold.label
    curves.check_prevalence(prevalence)
    curves.require_both_kinds(scope, labels, threshold.label)
    return operating_points.measure(flagged, labels == threshold.label, prevalence, threshold.chosen_on == scope.split)


def can_choose_on(scope: Scope, split: str = DEV) -> bool:
    return split in scope.data.splits and scope.at(split).has_predictions and bool(scope.at(split).scored.any())


def _to_choose_on(scope: Scope, split: str) -> Scope:
    require_probabilities(scope)
    if not can_choose_on(scope, split):
        fix = f"Make one with {operation('split')}, or give {option('split')} or {option('value')}."
        raise HatevizError(f"Choosing a threshold needs a labelled {split} split that the run predicts. {fix}")
    return scope.at(split)


def best_macro_f1(scope: Scope, label: int, split: str = DEV) -> Threshold:
    there = _to_choose_on(scope, split)
    stored, labels = _of_scored_rows(there), there.labels[there.scored]

    def score(threshold: Threshold) -> float:
        return macro_f1_of(labels, there.decide(_moved(there, stored, threshold)).predicted, len(there.task.classes))

    values = sorted((n / 100 for n in range(1, 100)), key=lambda value: abs(value - 0.5))
    return max((Threshold.at_value(label, value, split) for value in values), key=score)


def for_target(
    scope: Scope, label: int, figure: Figure, target: float, split: str = DEV, prevalence: float | None = None
) -> Threshold:
    """With `prevalence`, a precision is the one that the class would have at that share of the rows."""
    if not (0 <= target < 1 if figure == "false_alarms" else 0 < target <= 1):
        raise HatevizError(f"{option(figure)} cannot be {target}. Give a share between 0 and 1, such as 0.9 or 0.01.")
    curves.check_prevalence(prevalence)
    there = _to_choose_on(scope, split)
    if (there.predictions.roles[there.scored] == Role.FITTED).any():
        raise HatevizError(
            f"The run was fitted on {quoted(split)}, so its scores there say nothing of new rows. "
            f"Choose on another split, with {option('split')}."
        )
    curves.require_both_kinds(there, labels := there.labels[there.scored], label)
    curve = operating_points.curve(turning_points(there, label), labels == label)
    try:
        point = operating_points.choose(curve, figure, target, prevalence)
    except HatevizError as error:
        raise HatevizError(f"For {quoted(scope.task.title(label))} on {quoted(split)}: {error}") from None
    return Threshold.at_log_odds(label, float(curve.log_odds[point]), split)


def _aimed_at(figure: Figure, point: OperatingPoint) -> tuple[float | None, list[float]]:
    if figure == "precision":
        other = point.get("at_prevalence")
        return (other["precision"], other["ci"]) if other else (point["precision"], point["precision_ci"])
    if figure == "recall":
        return point["recall"], point["recall_ci"]
    return point["false_alarm_rate"], point["false_alarm_ci"]


def broken_promise(scope: Scope, figure: Figure, promised: OperatingPoint, here: OperatingPoint) -> str:
    """A warning if the scope's split lies clear of the interval that another gave; otherwise empty."""
    (_, (lowest, highest)), (value, (low, high)) = _aimed_at(figure, promised), _aimed_at(figure, here)
    if value is None or (low <= highest and lowest <= high):
        return ""
    return f"On {scope.split} the {FIGURES[figure]} is {percent(value)}, so its rows are not of the same kind."


def promise(scope: Scope, figure: Figure, point: OperatingPoint) -> str:
    """What a threshold gives on the scope's split, and will give on new rows, in the target's own figure."""
    (value, (low, high)), other = _aimed_at(figure, point), point.get("at_prevalence")
    where = f" at {percent(other['prevalence'])} prevalence" if other and figure == "precision" else ""
    price = f"flags {percent(point['false_alarm_rate'])} of the others"
    price = price if figure == "recall" else f"catches {percent(point['recall'])} of the class"
    return (
        f"On {scope.split} it gives a {FIGURES[figure]} of {percent(value or 0)}{where}, and {price}. "
        f"On new rows of the same kind, expect a {FIGURES[figure]} of {percent(low)} to {percent(high)}."
    )


def partly_labelled(scope: Scope) -> str:
    if not (blank := int((scope.included & (scope.data.current[scope.task.name] == UNLABELLED)).sum())):
        return ""
    return f"{scope.split} has {counted(blank, 'row')} with no label. This assumes that the others are a random sample."


def keep(scope: Scope, name: str, threshold: Threshold) -> ThresholdRun:
    storage, data, run = scope.storage, scope.data, scope.require_run()
    require_probabilities(scope)
    predictions = _moved(scope, scope.stored.copy(), threshold)
    if threshold.chosen_on:
        predictions.roles[scope.at(threshold.chosen_on).included & (predictions.roles == Role.UNSEEN)] = Role.TUNED
    model = thresholded(storage, data, run, scope.task.name, _offsets(scope, threshold))
    with storage.db.read() as tx:
        train_labels = runs.get_train_labels(tx, data, run)
        earlier = runs.get_predictions(tx, data, run, runs.UNADAPTED)
    # Adapting starts from these. Without a model, nothing else could take the threshold out again.
    unadapted = earlier if earlier.probabilities else None if model else scope.stored
    positive = scope.task.classes[threshold.label]
    notes = run.provenance.notes | {"threshold": {positive: threshold.value}}
    provenance = replace(run.provenance, parent=run.name, notes=notes)
    made = register(storage, data, name, provenance, run.class_maps(data), predictions, model, train_labels, unadapted)
    return {"run": made.name, "threshold": threshold.value, "log_odds": threshold.log_odds, "positive": positive}


def choose_and_keep(
    scope: Scope,
    name: str,
    class_name: str | None,
    value: float | None,
    targets: dict[Figure, float | None],
    split: str | None,
    prevalence: float | None,
) -> ThresholdRun:
    """At `value`, or for the one target that is given, or else with the best macro-F1."""
    name, given = free_run_name(scope.storage, name), {key: aim for key, aim in targets.items() if aim is not None}
    if len(ways := [*given, *["value"] * (value is not None)]) > 1:
        raise HatevizError(f"One threshold cannot follow both {option(ways[0])} and {option(ways[1])}. Give one.")
    if not given:
        if prevalence is not None:
            raise HatevizError(f"{option('prevalence')} goes with a target, such as {option('precision')}. Give one.")
        label = scope.task.index(class_name or scope.task.classes[-1])
        chosen = best_macro_f1(scope, label, split or DEV) if value is None else Threshold.at_value(label, value, split)
        return keep(scope, name, chosen)
    [(figure, target)] = given.items()
    label = scope.task.index(class_name) if class_name else curves.harmful_class(scope)
    there = scope.at(split or DEV)
    chosen = for_target(scope, label, figure, target, there.split, prevalence)
    point = operating_point(there, chosen, prevalence)
    warnings = ["" if class_name else curves.guess_at_harm(scope, "label"), partly_labelled(there), there.caveat]
    about = {"split": there.split, "summary": promise(there, figure, point), "warnings": list(filter(None, warnings))}
    return keep(scope, name, chosen) | point | about  # type: ignore[return-value]

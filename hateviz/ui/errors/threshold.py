"""Calibration, the precision-recall curve, and a threshold to move."""

import numpy as np
import streamlit as st

from hateviz.analysis import metrics
from hateviz.errors import counted, quoted
from hateviz.results.scores import ClassScore
from hateviz.schema import DEV
from hateviz.ui.components import charts, markup, screen
from hateviz.ui.state import address
from hateviz.workspace.runs import thresholds
from hateviz.workspace.runs.registry import next_run_name
from hateviz.workspace.scope import Scope

_MEANING = "With two classes: predict this one from this probability up. With more, its odds are scaled likewise."


def _controls(scope: Scope) -> tuple[int, float]:
    task, has_dev = scope.task, thresholds.can_choose_on_dev(scope)
    label = task.index(address.select("Class", "class", task.classes, task.classes[-1], width=220))
    value = address.percent("Threshold", "threshold", 50, 1, 99, help=_MEANING) / 100

    def choose() -> None:
        address.go(None, {"threshold": round(100 * thresholds.best_on_dev(scope, label))})

    def keep() -> str:
        chosen = None if has_dev and value == thresholds.best_on_dev(scope, label) else value
        name = next_run_name(scope.storage, f"{scope.require_run().name}-at{value:.2f}")
        thresholds.keep_threshold(scope, name, label, chosen, scope.split)
        address.go(None, {"run": name, "threshold": None})
        return f"Kept as {quoted(name)}."

    screen.action("Choose on dev", choose, disabled=not has_dev)
    screen.action("Keep as a new run", keep, on=(label, value), type="primary", disabled=value == 0.5)
    return label, value


def _calibration(fit: metrics.Calibration) -> None:
    sizes = [counted(n, "row") for n in fit.n]
    traces = [
        charts.line("This run", fit.confidence, fit.accuracy, markup.TARGET_COLOUR, text=sizes),
        charts.diagonal(),
    ]
    title = f"Calibration: confidence is off by {fit.error:.2f} on average"
    charts.draw("calibration", title, "How sure the run is", "How often it is right", traces, 340)


def _precision_recall(scope: Scope, label: int, curve: metrics.PrecisionRecall, point: ClassScore) -> None:
    colour, cuts = markup.colour(label), [f"from {threshold:.2f}" for threshold in curve.threshold]
    traces = [
        charts.line("Every threshold", curve.recall, curve.precision, colour, mode="lines", text=cuts),
        charts.line(
            "This one", [point["recall"]], [point["precision"]], colour, marker={"size": 13, "symbol": "diamond"}
        ),
    ]
    title = f"Precision and recall of {scope.task.title(label)}: average precision {curve.average_precision:.2f}"
    charts.draw("curve", title, "Recall", "Precision", traces, 340, {"y": {"range": [0, 1.02]}})


def draw(scope: Scope, usual: metrics.Metrics) -> None:
    fit, answer = thresholds.calibration(scope), st.container()
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        label, value = _controls(scope)
    moved = usual if value == 0.5 else thresholds.with_threshold(scope, label, value)
    sure = (
        f"{np.average(fit.confidence, weights=fit.n):.0%} sure on average, and right {usual.accuracy:.0%} of the time"
    )
    change = f" At this threshold macro-F1 is {moved.macro_f1:.3f}, against {usual.macro_f1:.3f} now."
    with answer:
        screen.lead(f"On {scope.split} the run is {sure}.{'' if value == 0.5 else change}")
    left, right = st.columns(2)
    with left:
        _calibration(fit)
    with right:
        if curve := thresholds.precision_recall(scope, label):
            _precision_recall(scope, label, curve, moved.per_class[label])
    if scope.split != DEV:
        screen.note(f"A threshold chosen by looking at {scope.split} flatters the score there. Choose it on dev.")

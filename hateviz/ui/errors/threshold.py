"""Calibration, the precision-recall curve, and a threshold to move."""

import streamlit as st

from hateviz.analysis import metrics
from hateviz.errors import counted, quoted
from hateviz.schema import DEV
from hateviz.ui.components import charts, markup, screen
from hateviz.ui.state import address
from hateviz.workspace.runs import thresholds
from hateviz.workspace.runs.registry import next_run_name
from hateviz.workspace.scope import Scope


def draw(scope: Scope) -> None:
    task, run = scope.task, scope.require_run()
    labels, probabilities = thresholds.scored_rows(scope)
    fit = metrics.calibration(probabilities.max(axis=1), probabilities.argmax(axis=1) == labels)
    answer = st.container()
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        label = task.index(address.select("Class", "class", task.classes, task.classes[-1], width=220))
        value = (
            address.percent(
                "Threshold",
                "threshold",
                50,
                1,
                99,
                help=(
                    "With two classes: predict this one from this probability up. "
                    "With more, its odds are scaled likewise."
                ),
            )
            / 100
        )
        if st.button("Choose on dev", disabled=DEV not in scope.data.splits):
            screen.attempt(lambda: address.go(None, {"threshold": round(100 * thresholds.best_on_dev(scope, label))}))
        if st.button("Keep as a new run", type="primary", disabled=value == 0.5):
            on_dev = (
                DEV in scope.data.splits
                and scope.at(DEV).has_predictions
                and value == thresholds.best_on_dev(scope, label)
            )
            made, _ = thresholds.keep_threshold(
                scope,
                next_run_name(scope.storage, f"{run.name}-at{value:.2f}"),
                label,
                None if on_dev else value,
                scope.split,
            )
            screen.attempt(
                lambda: address.go(None, {"run": made.name, "threshold": None}), f"Kept as {quoted(made.name)}."
            )
    usual, moved = (thresholds.with_threshold(scope, label, cut) for cut in (0.5, value))
    with answer:
        sure = float(probabilities.max(axis=1).mean())
        change = (
            f" At this threshold macro-F1 is {moved.macro_f1:.3f}, against {usual.macro_f1:.3f} now."
            if value != 0.5
            else ""
        )
        screen.lead(
            f"On {scope.split} the run is {sure:.0%} sure on average, and right {usual.accuracy:.0%} of the "
            f"time.{change}"
        )
    left, right = st.columns(2)
    with left:
        curve = charts.line(
            "This run", fit.confidence, fit.accuracy, markup.TARGET_COLOUR, text=[counted(n, "row") for n in fit.n]
        )
        charts.draw(
            "calibration",
            f"Calibration: confidence is off by {fit.error:.2f} on average",
            "How sure the run is",
            "How often it is right",
            [curve, charts.diagonal()],
            340,
        )
    with right:
        if (labels == label).any():
            found = metrics.precision_recall(probabilities[:, label], labels == label)
            own = moved.per_class[label]
            traces = [
                charts.line(
                    "Every threshold",
                    found.recall,
                    found.precision,
                    markup.colour(label),
                    mode="lines",
                    text=[f"from {t:.2f}" for t in found.threshold],
                ),
                charts.line(
                    "This one",
                    [own.recall],
                    [own.precision],
                    markup.colour(label),
                    marker={"size": 13, "symbol": "diamond"},
                ),
            ]
            charts.draw(
                "curve",
                f"Precision and recall of {task.title(label)}: average precision {found.average_precision:.2f}",
                "Recall",
                "Precision",
                traces,
                340,
                {"y": {"range": [0, 1.02]}},
            )
    if scope.split != DEV:
        screen.note(f"A threshold chosen by looking at {scope.split} flatters the score there. Choose it on dev.")

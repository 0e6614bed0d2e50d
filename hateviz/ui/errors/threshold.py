"""Where a run operates: its curves, a threshold to move or to choose for a target, and the rows that this flags."""

import re
from typing import Any

import numpy as np
import streamlit as st

from hateviz.analysis import metrics, operating_points
from hateviz.analysis.operating_points import SATURATED, Figure, percent
from hateviz.errors import counted, quoted
from hateviz.results.scores import OperatingPoint
from hateviz.schema import DEV
from hateviz.ui.components import charts, markup, row_list, screen
from hateviz.ui.components.tables import Cells, table
from hateviz.ui.state import address
from hateviz.workspace.runs.registry import next_run_name
from hateviz.workspace.scope import Scope
from hateviz.workspace.scores import curves, thresholds
from hateviz.workspace.scores.thresholds import Threshold

_MEANING = "With two classes: predict this one from this probability up. With more, its odds are scaled likewise."
_AIMS: dict[Figure, tuple[str, str]] = {
    "precision": ("Precision", "90"),
    "recall": ("Recall", "90"),
    "false_alarms": ("False alarms", "1"),
}
_CONTROLS = dict.fromkeys(_AIMS, "Target, in %") | {
    "split": "Chosen on",
    "prevalence": "Prevalence, in %",
    "value": "By hand",
}
_POINTS = 200


def _number(text: str) -> float | None:
    return float(text) if re.fullmatch(r"-?\d{1,3}(\.\d*)?(e-\d+)?|\.\d+", text) else None


def _share(label: str, name: str, default: str = "", **more: object) -> float | None:
    text = address.text(label, name, default, width=140, **more)
    share = _number(text.replace(",", ".").strip("% "))
    if text and (share is None or not 0 <= share <= 100):
        screen.notice(f"{quoted(text)} is not a percentage.", "warn")
        return None
    return None if share is None else round(share / 100, 12)


def _by_hand(scope: Scope, label: int) -> Threshold:
    """From a click on a curve, or else from the slider."""
    if (clicked := _number(address.get("cut"))) is not None and abs(clicked) < SATURATED:
        screen.show(markup.link("Back to the slider", None, {"cut": None, "page": None}, "hv-link"), key="slider")
        return Threshold.at_log_odds(label, clicked, scope.split)
    value = address.percent("Threshold", "threshold", 50, 1, 99, help=_MEANING) / 100

    def choose() -> None:
        address.go(None, {"threshold": round(100 * thresholds.best_macro_f1(scope, label).value)})

    screen.action("Choose on dev", choose, disabled=not thresholds.can_choose_on(scope))
    return Threshold.at_value(label, value)


def _keep(scope: Scope, threshold: Threshold) -> str:
    if threshold.chosen_on is None:
        best = thresholds.best_macro_f1(scope, threshold.label) if thresholds.can_choose_on(scope) else None
        split = DEV if best and best.value == threshold.value else scope.split
        threshold = Threshold.at_value(threshold.label, threshold.value, split)
    name = next_run_name(scope.storage, f"{scope.require_run().name}-at{threshold.value:.2f}")
    thresholds.keep(scope, name, threshold)
    address.go(None, {"run": name} | dict.fromkeys(["threshold", "cut", "aim", "goal", "page"]))
    return f"Kept as {quoted(name)}."


def _curves(scope: Scope, label: int, point: OperatingPoint, columns: list[st.delta_generator.DeltaGenerator]) -> None:
    scores, is_class = thresholds.turning_points(scope, label), scope.labels[scope.scored] == label
    curve, (roc, average) = operating_points.curve(scores, is_class), operating_points.areas(scores, is_class)
    # Evenly along the ROC curve, so that the few rows of a rare class get as many points as the rest.
    along = curve.recall + curve.false_alarms
    shown = np.unique(np.searchsorted(along, np.linspace(0, along.max(initial=0), _POINTS)))[: len(along)]
    shown = shown[curve.hits[shown] > 0]  # before the first hit, precision says nothing
    cuts, recall, colour = curve.log_odds[shown].tolist(), curve.recall[shown].tolist(), markup.colour(label)
    texts = [f"from {Threshold.at_log_odds(label, cut).value:.4g}" for cut in cuts]

    def draw(key: str, title: str, x: str, y: str, every: list[list[float]], this: list[float | None]) -> None:
        marks: dict[str, Any] = {"marker": {"size": 5}, "unselected": {"marker": {"opacity": 1}}}
        traces = [
            charts.line("Every threshold", every[0], every[1], colour, text=texts, customdata=cuts, **marks),
            charts.line("This one", this[:1], this[1:], markup.TARGET_COLOUR, hoverinfo="skip"),  # type: ignore[arg-type]
        ]
        traces[1] |= marks | {"marker": {"size": 13, "symbol": "diamond"}}

        def follow(cut: float) -> None:
            address.go(None, {"cut": cut, "aim": None, "page": None})

        charts.clickable(key, title, x, y, traces, 320, follow)

    with columns[0]:
        every, this = [recall, curve.precision()[shown].tolist()], [point["recall"], point["precision"]]
        draw("curve", f"Average precision {average:.3f}", "Recall", "Precision", every, this)
    with columns[1]:
        every, this = [curve.false_alarms[shown].tolist(), recall], [point["false_alarm_rate"], point["recall"]]
        draw("roc", f"Area under the ROC curve {roc:.3f}", "False alarms", "Recall", every, this)


def _calibration(fit: metrics.Calibration) -> None:
    sizes = [counted(n, "row") for n in fit.n]
    traces = [
        charts.line("This run", fit.confidence, fit.accuracy, markup.TARGET_COLOUR, text=sizes, showlegend=False),
        charts.diagonal() | {"showlegend": False},
    ]
    title = f"Calibration: off by {fit.error:.2f} on average"
    charts.draw("calibration", title, "How sure the run is", "How often it is right", traces, 320)


def _figures(scope: Scope, threshold: Threshold, point: OperatingPoint) -> None:
    def cells() -> Cells:
        figures = {
            "Precision": (point["precision"], point["precision_ci"]),
            "Recall": (point["recall"], point["recall_ci"]),
            "False alarms": (point["false_alarm_rate"], point["false_alarm_ci"]),
        }
        if other := point.get("at_prevalence"):
            figures[f"Precision at {percent(other['prevalence'])} prevalence"] = other["precision"], other["ci"]
        yield "Threshold", f"{threshold.value:.6g}"
        for name, (value, (low, high)) in figures.items():
            ends = markup.quiet(f"({percent(low)} to {percent(high)})")
            yield name, markup.quiet("no rows") if value is None else markup.h("{} {}", percent(value), ends)

    title = f"Catching {scope.task.title(threshold.label)} on {scope.split}, with 95% intervals"
    screen.show(table(title, [cells()]))
    if other := point.get("at_prevalence"):
        screen.note(other["assumption"])


def _rows(scope: Scope, threshold: Threshold) -> None:
    flagged, is_class = scope.scored.copy(), scope.scored & (scope.labels == threshold.label)
    flagged[scope.scored] = thresholds.predicted_with(scope, threshold) == threshold.label
    kinds = {"alarms": ("False alarms", flagged & ~is_class), "missed": ("Missed", is_class & ~flagged)}
    kinds["caught"] = "Caught", flagged & is_class
    kind = address.tabs({key: f"{title} ({rows.sum():,})" for key, (title, rows) in kinds.items()}, name="flagged")
    row_list.paged(scope, kinds[kind][1], f"{kinds[kind][0]} at {threshold.value:.6g}", {})


def draw(scope: Scope, usual: metrics.Metrics) -> None:
    fit, answer, task = thresholds.calibration(scope), st.container(), scope.task
    sure = np.average(fit.confidence, weights=fit.n)
    lead = f"On {scope.split} the run is {sure:.0%} sure on average, and right {usual.accuracy:.0%} of the time."
    controls, refusal = st.container(horizontal=True, vertical_alignment="bottom"), st.container()
    with controls:
        harmful = task.classes[curves.harmful_class(scope)]
        label = task.index(address.select("Class", "class", task.classes, harmful, ["cut"], width=170))
        titles = {"": "By hand"} | {str(figure): title for figure, (title, _) in _AIMS.items()}
        aim = address.select("Aim for", "aim", list(titles), clears=["cut", "goal"], format_func=titles.get, width=150)
        if figure := next((figure for figure in _AIMS if figure == aim), None):
            threshold, target = Threshold.at_value(label, 0.5), _share("Target, in %", "goal", _AIMS[figure][1])
            splits = [split for split in scope.data.splits if thresholds.can_choose_on(scope, split)]
            split = address.select("Chosen on", "on", splits, DEV if DEV in splits else scope.split, width=130)
        else:
            threshold = _by_hand(scope, label)
        hint = "The class's share of the texts that the run will meet in use."
        prevalence = _share("Prevalence, in %", "prevalence", placeholder="As here", help=hint)
        if prevalence in (0, 1):
            prevalence = None
            screen.notice("A prevalence lies between 0 and 100%.", "warn")
    promised = None
    if figure and target is not None:
        with refusal, screen.refusals(_CONTROLS):
            threshold, there = thresholds.for_target(scope, label, figure, target, split, prevalence), scope.at(split)
            promised = thresholds.operating_point(there, threshold, prevalence)
            lead = f"The threshold is {threshold.value:.6g}. {thresholds.promise(there, figure, promised)}"
            screen.note(
                " ".join(
                    filter(None, [thresholds.partly_labelled(there), "" if split == scope.split else there.caveat])
                )
            )
    elif threshold.log_odds:
        moved = thresholds.with_threshold(scope, threshold)
        lead += f" At this threshold macro-F1 is {moved.macro_f1:.3f}, against {usual.macro_f1:.3f} now."
    with controls:
        is_usual = not threshold.log_odds
        screen.action(
            "Keep as a new run", lambda: _keep(scope, threshold), on=repr(threshold), type="primary", disabled=is_usual
        )
    with answer:
        screen.lead(lead)
    figures, columns = st.container(), st.columns(3)
    with columns[2]:
        _calibration(fit)
    with screen.refusals():
        point = thresholds.operating_point(scope, threshold, prevalence)
        with figures:
            if figure and promised and (broken := thresholds.broken_promise(scope, figure, promised, point)):
                screen.next_step(broken, "See why", "shift", {"source": split}, "warn")
            _figures(scope, threshold, point)
        _curves(scope, label, point, list(columns))
        notes = {
            "Click a curve to list the rows at that threshold.": True,
            "The curves follow what a threshold on this class can do.": len(task.classes) > 2 or task.parent,
            f"A threshold chosen by looking at {scope.split} flatters the score there. Choose it on dev.": (
                scope.split != DEV and threshold.chosen_on in (None, scope.split)
            ),
            scope.caveat: scope.caveat,
        }
        screen.note(" ".join(note for note, applies in notes.items() if applies))
        _rows(scope, threshold)

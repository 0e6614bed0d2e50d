"""The Errors page's other views: slices, the threshold, and test suites."""

import numpy as np
import streamlit as st

from hateviz.analysis import metrics
from hateviz.analysis.slices import Slice
from hateviz.errors import counted, quoted
from hateviz.schema import DEV
from hateviz.ui import address, charts, class_mapping, markup, screen
from hateviz.ui.markup import bar, h, table
from hateviz.workspace import browsing, thresholds, weaknesses
from hateviz.workspace.registering import next_run_name
from hateviz.workspace.view import View, open_view

_RED = "#c8372d"


def slices(view: View, overall: float) -> None:
    with st.spinner("Looking for weak slices"):
        found, own = weaknesses.slices(view), weaknesses.own_slices(view)
    if found:
        worst = found[0]
        screen.lead(
            h(
                'The run is wrong on {} of rows, and on {} where the row <span class="hv-quotes">{}</span>.',
                f"{overall:.0%}",
                f"{worst.error_rate:.0%}",
                worst.description,
            )
        )
    else:
        screen.lead(
            f"The run is wrong on {overall:.0%} of rows, and no group of them is significantly worse than the rest."
        )

    def row(weak: Slice) -> list[object]:
        title = f"Slice of {view.split}: {weak.description}"
        cells = [
            screen.rows_link(content, view, title, weak.rows)
            for content in (markup.term(weak.description), bar(weak.error_rate, _RED))
        ]
        return [
            cells[0],
            f"{weak.n:,}",
            cells[1],
            "" if weak.q is None else f"{weak.q:.0e}",
            screen.rows_link("Relabel", view, title, weak.rows, "relabel"),
        ]

    for key, title, rows in (("found", "Weak slices, most significant first", found), ("own", "Your slices", own)):
        if rows:
            screen.show(
                table(title, ["The row", "Rows", "Error rate", "q" * (key == "found"), ""], map(row, rows)),
                key=f"slices-{key}",
            )
    if len(view.rows) > weaknesses.MOST_ROWS:
        screen.note(f"Found in {weaknesses.MOST_ROWS:,} random rows of the split.")
    screen.note("To save a slice of your own, search or pick a column under Mistakes, then open Filters.")
    if own:
        with st.container(horizontal=True, vertical_alignment="bottom"):
            name = st.selectbox("Remove a slice", [weak.description for weak in own], width=260)
            st.button("Remove", on_click=browsing.save_slice, args=(view.home, view.data, name, None))


def threshold(view: View) -> None:
    task, run = view.task, view.needing_run()
    labels, probabilities = thresholds.scored_rows(view)
    fit, answer = metrics.calibration(probabilities.max(axis=1), probabilities.argmax(axis=1) == labels), st.container()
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
        if st.button("Choose on dev", disabled=DEV not in view.data.splits):
            screen.attempt(lambda: address.go(None, {"threshold": round(100 * thresholds.best_on_dev(view, label))}))
        if st.button("Keep as a new run", type="primary", disabled=value == 0.5):
            on_dev = (
                DEV in view.data.splits and view.at(DEV).has_guesses and value == thresholds.best_on_dev(view, label)
            )
            made, _ = thresholds.keep_threshold(
                view,
                next_run_name(view.home, f"{run.name}-at{value:.2f}"),
                label,
                None if on_dev else value,
                view.split,
            )
            screen.attempt(
                lambda: address.go(None, {"run": made.name, "threshold": None}), f"Kept as {quoted(made.name)}."
            )
    usual, moved = (thresholds.with_threshold(view, label, cut) for cut in (0.5, value))
    with answer:
        sure = float(probabilities.max(axis=1).mean())
        change = f" At this threshold macro-F1 is {moved.macro_f1:.3f}, against {usual.macro_f1:.3f} now." * (
            value != 0.5
        )
        screen.lead(
            f"On {view.split} the run is {sure:.0%} sure on average, and right {usual.accuracy:.0%} of the "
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
            found, own = metrics.precision_recall(probabilities[:, label], labels == label), moved.per_class[label]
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
    if view.split != DEV:
        screen.note(f"A threshold chosen by looking at {view.split} flatters the score there. Choose it on dev.")


def suites(view: View) -> None:
    home = view.home
    names = [name for name in home.dataset_names() if weaknesses.is_suite(home, name)]
    if not names:
        screen.next_step(
            "Test suites try a model on negation, quotation, spelling tricks and each target group.",
            "Fetch HateCheck",
            "data",
            {"tab": "fetch"},
        )
        return
    answer, name = st.container(), address.select("Suite", "suite", names, width=260)
    suite = open_view(home, name)
    mapping = weaknesses.suite_mapping(view.task, suite.task) or class_mapping.ask(view.task, suite.task)
    with screen.working() as progress:
        tests = weaknesses.check(view, name, "test", mapping, progress)
    worst, right = (
        min(tests, key=lambda test: test["accuracy"]),
        np.average([t["accuracy"] for t in tests], weights=[t["n"] for t in tests]),
    )
    with answer:
        screen.lead(
            f"The run passes {right:.0%} of the cases, and only {worst['accuracy']:.0%} of {quoted(worst['test'])}."
        )
    screen.note(
        "Counted as: "
        + "; ".join(f"{own} is {theirs}" for own, theirs in mapping.items())
        + ". A bar leads to the cases that failed."
    )
    for column, (by, title) in zip(
        st.columns(2, gap="large"), {"test": "Functional test", "group": "Target group"}.items(), strict=True
    ):
        with column, screen.refusals():
            rows = [
                [
                    entry["test"],
                    f"{entry['n']:,}",
                    screen.rows_link(
                        bar(entry["accuracy"], markup.TARGET_COLOUR),
                        suite,
                        f"Cases of {entry['test']} that {view.needing_run().name} failed",
                        entry["wrong"],
                        "data",
                    ),
                    *(
                        ["" if entry["false_alarm_rate"] is None else bar(entry["false_alarm_rate"], _RED)]
                        * (by == "group")
                    ),
                ]
                for entry in sorted(weaknesses.check(view, name, by, mapping), key=lambda entry: entry["accuracy"])
            ]
            screen.show(
                table(f"By {title.lower()}", [title, "Cases", "Accuracy", *["False alarms"] * (by == "group")], rows),
                key=f"suite-{by}",
            )

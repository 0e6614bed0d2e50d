"""A run on a functional test suite, by test and by target group."""

import numpy as np
import streamlit as st

from hateviz.errors import quoted
from hateviz.ui.components import class_mapping, markup, screen
from hateviz.ui.components.markup import bar, table
from hateviz.ui.state import address
from hateviz.workspace.diagnostics import slices
from hateviz.workspace.scope import Scope, open_scope


def draw(scope: Scope) -> None:
    storage = scope.storage
    names = [name for name in storage.dataset_names() if slices.is_suite(storage, name)]
    if not names:
        screen.next_step(
            "Test suites try a model on negation, quotation, spelling tricks and each target group.",
            "Fetch HateCheck",
            "data",
            {"tab": "fetch"},
        )
        return
    answer = st.container()
    name = address.select("Suite", "suite", names, width=260)
    suite = open_scope(storage, name)
    mapping = slices.suite_mapping(scope.task, suite.task) or class_mapping.ask(scope.task, suite.task)
    with screen.working() as progress:
        tests = slices.check(scope, name, "test", mapping, progress)
    worst = min(tests, key=lambda test: test["accuracy"])
    right = np.average([t["accuracy"] for t in tests], weights=[t["n"] for t in tests])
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
                        f"Cases of {entry['test']} that {scope.require_run().name} failed",
                        entry["wrong"],
                        "data",
                    ),
                    *(
                        [
                            ""
                            if entry["false_alarm_rate"] is None
                            else bar(entry["false_alarm_rate"], markup.ERROR_COLOUR)
                        ]
                        if by == "group"
                        else []
                    ),
                ]
                for entry in sorted(slices.check(scope, name, by, mapping), key=lambda entry: entry["accuracy"])
            ]
            screen.show(
                table(
                    f"By {title.lower()}",
                    [title, "Cases", "Accuracy", *(["False alarms"] if by == "group" else [])],
                    rows,
                ),
                key=f"suite-{by}",
            )

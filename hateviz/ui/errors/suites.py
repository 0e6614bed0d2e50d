"""A run on a functional test suite, by test and by target group."""

import numpy as np
import streamlit as st

from hateviz.errors import quoted
from hateviz.ui.components import class_mapping, markup, screen
from hateviz.ui.components.markup import bar
from hateviz.ui.components.tables import Cells, table
from hateviz.ui.state import address
from hateviz.workspace.diagnostics import suites
from hateviz.workspace.scope import Scope, open_scope

_GROUPINGS = {"test": "Functional test", "group": "Target group"}


def draw(scope: Scope) -> None:
    if not (names := suites.suite_names(scope.storage)):
        purpose = "Test suites try a model on negation, quotation, spelling tricks and each target group."
        screen.next_step(purpose, "Fetch HateCheck", "data", {"tab": "fetch"})
        return
    answer = st.container()
    suite = open_scope(scope.storage, address.select("Suite", "suite", names, width=260))
    mapping = suites.suite_mapping(scope.task, suite.task) or class_mapping.ask(scope.task, suite.task)
    with screen.working() as progress:
        tests = [group.score for group in suites.check(scope, suite, "test", mapping, progress)]
    worst = min(tests, key=lambda test: test["accuracy"])
    right = np.average([test["accuracy"] for test in tests], weights=[test["n"] for test in tests])
    with answer:
        screen.lead(
            f"The run passes {right:.0%} of the cases, and only {worst['accuracy']:.0%} of {quoted(worst['test'])}."
        )
    meanings = "; ".join(f"{ours} is {theirs}" for ours, theirs in mapping.items())
    screen.note(f"Counted as: {meanings}. A bar leads to the cases that failed.")

    def row(by: str, group: suites.CheckedGroup) -> Cells:
        score, alarms = group.score, group.score["false_alarm_rate"]
        title = f"Cases of {score['test']} that {scope.require_run().name} failed"
        yield _GROUPINGS[by], score["test"]
        yield "Cases", f"{score['n']:,}"
        yield (
            "Accuracy",
            screen.rows_link(bar(score["accuracy"], markup.TARGET_COLOUR), suite, title, group.failed, "data"),
        )
        if by == "group":
            yield "False alarms", "" if alarms is None else bar(alarms, markup.ERROR_COLOUR)

    for column, by in zip(st.columns(2, gap="large"), _GROUPINGS, strict=True):
        with column, screen.refusals():
            groups = sorted(suites.check(scope, suite, by, mapping), key=lambda group: group.score["accuracy"])
            screen.show(table(f"By {_GROUPINGS[by].lower()}", (row(by, group) for group in groups)), key=f"suite-{by}")

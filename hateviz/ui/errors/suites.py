"""A run on a functional test suite: by test, by target group, and case by case."""

from collections.abc import Mapping

import numpy as np
import streamlit as st
from markupsafe import Markup

from hateviz.errors import counted, quoted
from hateviz.schema import Bools
from hateviz.ui.components import calls, class_mapping, context, markup, screen
from hateviz.ui.components.markup import bar, chip, h, joined, link, quiet
from hateviz.ui.components.tables import Cells, table
from hateviz.ui.state import address
from hateviz.workspace.datasets import browsing
from hateviz.workspace.diagnostics import suites
from hateviz.workspace.diagnostics.suites import Check
from hateviz.workspace.scope import Scope, open_scope

_GROUPINGS = {"test": "Functional test", "group": "Target group"}
_PAGE_SIZE = 50
_OF_A_LIST = dict.fromkeys(("cases", "kind", "page"))


def _kinds(check: Check) -> Mapping[str, tuple[str, Bools]]:
    return {
        "all": ("Cases", check.cases),
        "failed": ("Failed cases", check.failed),
        "alarms": ("False alarms", check.failed & check.harmless),
        "misses": ("Misses", check.missed),
    }


def _row(check: Check, by: str, name: str, cases: Bools) -> Cells:
    def to_cases(content: object, kind: str) -> Markup:
        return link(content, None, _OF_A_LIST | {"cases": f"{by}:{name}", "kind": kind}, "hv-link")

    def rate(share: float | None, n: int, kind: str) -> Markup:
        return (
            Markup()
            if share is None
            else to_cases(bar(share, markup.ERROR_COLOUR, f"{round(share * n):,} of {n:,}"), kind)
        )

    score = check.score(name, cases)
    yield _GROUPINGS[by], name
    yield "Cases", to_cases(f"{score['n']:,}", "all")
    yield "Accuracy", to_cases(bar(score["accuracy"], markup.TARGET_COLOUR), "failed")
    yield "False alarms", rate(score["false_alarm_rate"], score["harmless_n"], "alarms")
    yield "Misses", rate(score["miss_rate"], score["harmful_n"], "misses")
    if check.seen.any():
        yield "Learned from", f"{score['seen_n']:,}"


def _cases(check: Check, title: str, cases: Bools) -> None:
    """The suite is another dataset, so each case goes to Inspect as a text for this run to explain."""

    def one(row: browsing.RowSummary) -> Markup:
        label, said = (chip(check.suite.task, value) for value in (row.label, int(check.predicted[row.position])))
        facts = h("<span>{} {}</span><span>{} {}</span>{}", quiet("Label"), label, quiet("Model"), said, quiet(row.id))
        text = context.above(row.context) + link(markup.tweet(row.text, 600), "inspect", {"text": row.text})
        return h('<div class="hv-row" data-row="{}">{}<div class="hv-facts">{}</div></div>', row.id, text, facts)

    positions, pages = np.flatnonzero(cases), address.number("page", 1)
    shown = positions[: pages * _PAGE_SIZE]
    more = link("Show more", None, {"page": pages + 1}, "hv-link") if len(shown) < len(positions) else ""
    back = link("\u2190 All tests", None, _OF_A_LIST, "hv-link")
    template = '<div class="hv-pager"><span><b>{}</b>: <span class="hv-count">{}</span></span>{}</div>'
    rows = joined(map(one, browsing.row_summaries(check.suite, shown)))
    screen.show(h(template, title, counted(len(positions), "row"), back) + rows + more, key="cases")


def _lead(check: Check) -> str:
    whole = check.score("", check.cases)
    worst = min((check.score(*group) for group in check.groups("test").items()), key=lambda score: score["accuracy"])
    lead = f"The run passes {whole['accuracy']:.0%} of the cases, and {worst['accuracy']:.0%} of its worst test, "
    lead += f"{quoted(worst['test'])}."
    if whole["miss_rate"] is None or whole["false_alarm_rate"] is None:
        return lead
    misses, alarms = whole["miss_rate"], whole["false_alarm_rate"]
    return f"{lead} It misses {misses:.0%} of the harmful cases, and flags {alarms:.0%} of the harmless."


def draw(scope: Scope) -> None:
    if not (names := suites.suite_names(scope.storage)):
        purpose = "Test suites try a model on negation, quotation, spelling tricks and each target group."
        screen.next_step(purpose, "Fetch HateCheck", "data", {"tab": "fetch"})
        return
    answer = st.container()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        suite = open_scope(scope.storage, address.select("Suite", "suite", names, clears=list(_OF_A_LIST), width=260))
        proposed = suites.proposed_mapping(scope.task, suite.task)
        if (mapping := class_mapping.choose(scope.task, suite.task, proposed)) is None:
            return
    stated = None if mapping == proposed else mapping
    if (check := calls.on_request(lambda progress: suites.check(scope, suite, stated, progress), "work")) is None:
        return
    with answer:
        screen.lead(_lead(check))
        with screen.refusals({"mapping": "Its 1 means"}):  # the warnings name that control
            if warnings := check.warnings:
                screen.notice(" ".join(warnings), "warn")
    by, _, name = address.get("cases").partition(":")
    if by in _GROUPINGS and name in check.groups(by):
        kind, of_kind = _kinds(check).get(address.get("kind"), _kinds(check)["failed"])
        _cases(check, f"{kind} of {name}", check.groups(by)[name] & of_kind)
        return
    screen.note(f"{check.counted_as} Each figure leads to its cases.")
    for by, title in _GROUPINGS.items():
        if check.column(by):
            worst_first = sorted(check.groups(by).items(), key=lambda group: -check.failed[group[1]].mean())
            screen.show(table(f"By {title.lower()}", (_row(check, by, *g) for g in worst_first)), key=f"suite-{by}")

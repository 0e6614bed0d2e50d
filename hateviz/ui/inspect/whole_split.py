"""The global explanation of a split."""

import streamlit as st
from markupsafe import Markup

from hateviz.errors import quoted
from hateviz.explain.attributions import METHODS
from hateviz.explain.global_explanation import (
    CONTEXT,
    FALSE_NEGATIVE,
    FALSE_POSITIVE,
    PREDICTED,
    RANDOM,
    Driver,
    GlobalExplanation,
)
from hateviz.ui.components import calls, job_status, markup, screen
from hateviz.ui.components.markup import bar, chip, h, joined, link, table
from hateviz.ui.inspect import no_model
from hateviz.ui.state import address
from hateviz.workspace.diagnostics import explanations, term_counts
from hateviz.workspace.scope import Scope

_KINDS = {"word": "Words", "hashtag": "Hashtags", "emoji": "Emoji"}
_OUTCOMES = {
    PREDICTED: "What drives this class",
    FALSE_POSITIVE: "What makes the run say it wrongly",
    FALSE_NEGATIVE: "What makes the run miss it",
}
_CHIPS = '<div class="hv-terms">{}</div>'


def _title(method: str) -> str:
    return METHODS[method].title if method in METHODS else method.capitalize()


def _faithfulness(explanation: GlobalExplanation) -> None:
    if falls := {measured.method: measured.comprehensiveness for measured in explanation.measured}:
        screen.lead(
            f"Trust {_title(explanation.best).lower()} most for this run: deleting its top words lowers the "
            f"probability by {falls[explanation.best]:.2f}, against {falls[RANDOM]:.2f} for random words."
        )
    methods = (
        [_title(m.method), bar(fall := falls[m.method], markup.TARGET_COLOUR, f"{fall:.2f}"), f"{m.sufficiency:+z.2f}"]
        for m in sorted(explanation.measured, key=lambda measured: -measured.comprehensiveness)
    )
    pairs = ([f"{_title(p.first)} and {_title(p.second).lower()}", bar(p.shared)] for p in explanation.agreements)
    left, right = st.columns(2, gap="large")
    with left:
        title = f"Each method on {explanation.n_measured} random rows"
        screen.show(table(title, ["Method", "Comprehensiveness", "Sufficiency"], methods))
    with right:
        screen.show(table("How far the methods agree", ["Pair", "Top words in common"], pairs))


def _driver(scope: Scope, label: int, outcome: str, driver: Driver, heaviest: float) -> list[object]:
    cells: list[object] = [markup.term(driver.term), driver.n]
    if driver.rows:
        title = f"Sampled rows of {scope.split} with {quoted(driver.term)}, {outcome} {scope.task.title(label)}"
        cells = [screen.rows_link(cell, scope, title, driver.rows) for cell in cells]
    return [*cells, bar(driver.weight / heaviest, markup.colour(label), f"{driver.weight:.1f}")]


def _drivers(scope: Scope, explanation: GlobalExplanation) -> None:
    task = scope.task
    with st.container(horizontal=True):
        label = task.index(address.select("Class", "class", task.classes, task.classes[-1], width=240))
        kinds = _KINDS | ({CONTEXT: "In the context"} if scope.reads_context else {})
        kind = address.select("Terms", "kind", list(kinds), format_func=kinds.get, width=160)
    by_outcome = {group.outcome: group.terms for group in explanation.drivers if group.label == label}
    for column, (outcome, title) in zip(st.columns(3, gap="large"), _OUTCOMES.items(), strict=True):
        terms = [term for term in by_outcome.get(outcome, []) if term.kind == kind]
        rows = (_driver(scope, label, outcome, term, terms[0].weight) for term in terms)
        nothing = h("<h4>{}</h4>{}", title, markup.quiet("Nothing in this sample."))
        with column:
            screen.show(table(title, ["Term", "Rows", "Total score"], rows) if terms else nothing, f"drivers-{outcome}")
    method = _title(explanation.best).lower()
    screen.note(f"By {method}, added up over {explanation.n} random rows, with the labels that they had at the time.")


def _emoji(scope: Scope) -> None:
    def chips(label: int, counts: list[tuple[str, int]]) -> Markup:
        row_filter = {"label": scope.task.classes[label], "show": "all"}
        return h(_CHIPS, joined(link(f"{sign} {n:,}", "errors", {"term": sign, **row_filter}) for sign, n in counts))

    if rows := [[chip(scope.task, label), chips(label, top)] for label, top in term_counts.top_emoji(scope).items()]:
        header = ["Label", "Emoji, and how many rows have it"]
        screen.show(table(f"The top emoji of each class in {scope.split}", header, rows), key="emoji")


def _explain(scope: Scope) -> None:
    if explanation := explanations.stored_global(scope):
        _faithfulness(explanation)
        _drivers(scope, explanation)
    else:
        screen.lead(
            "Explain a sample of the split to see what drives each class, and which method to trust for this run."
        )
    run, kind = scope.require_run().name, explanations.GLOBAL_KIND
    arguments = {"run": run, "task": scope.task.name, "split": scope.split}
    if not job_status.jobs(lambda job: job.kind == kind and job.arguments == arguments, keep_finished=False):
        screen.action(
            "Explain it again" if explanation else "Explain the split",
            lambda: job_status.start(kind, f"Explaining {scope.split} with {run}", arguments),
            ask=calls.question(scope.run, lambda: explanations.most_variants_for_split(scope)),
            type="secondary" if explanation else "primary",
        )


def draw(scope: Scope) -> None:
    if explanations.can_explain(scope):
        _explain(scope)
    else:
        no_model.draw(scope)
    _emoji(scope)

"""One text: what the run makes of it, and why."""

from dataclasses import replace

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from hateviz.explain import figure
from hateviz.explain.attributions import LocalExplanation
from hateviz.ui.components import markup, row_list, screen
from hateviz.ui.components.markup import chip, h, link
from hateviz.ui.inspect import attributions, current_row, training_evidence, what_if
from hateviz.ui.state import address
from hateviz.workspace.datasets.browsing import RowSummary
from hateviz.workspace.diagnostics import explanations
from hateviz.workspace.scope import Scope


def _prediction(scope: Scope, explanation: LocalExplanation, row: RowSummary | None, is_edited: bool) -> None:
    task, predicted, probabilities = scope.task, explanation.predicted, explanation.probabilities
    ending = h(".")
    if row and is_edited:
        back = link("Back to it", None, current_row.UNEDITED, "hv-link")
        before = explanations.instance(scope, row.text).probabilities[predicted]
        ending = h(", against {} for the row as stored. {}", f"{before:.2f}", back)
    elif row and row.label >= 0:
        ending = h(", {} the label is {}.", "and" if row.label == predicted else "but", chip(task, row.label))
    says = h("The run says {} with probability {}", chip(task, predicted), f"{probabilities[predicted]:.2f}")
    screen.lead(says + ending, key="verdict")
    if task.parent:
        screen.note(f"Probabilities here assume that {task.name} applies, which {task.parent} decides.")
    elif row and not is_edited and row.confidence and abs(probabilities[row.predicted or 0] - row.confidence) > 0.005:
        screen.note(
            "The stored prediction is from out of fold. "
            "What is explained here is the final model, which was fitted on this row."
        )


def _second_run(scope: Scope) -> Scope | None:
    """At first it is one that can show what this run cannot."""
    others = {
        run.name: other
        for run in scope.runs_of_task()
        if run != scope.run and explanations.can_explain(other := replace(scope, run=run))
    }
    if not others:
        return None
    twin = {"attention-lstm": "capsule", "capsule": "attention-lstm"}.get(scope.require_run().provenance.recipe)
    usual = next((name for name, other in others.items() if other.require_run().provenance.recipe == twin), "-")
    titles = {"-": "None"} | {name: name for name in others}
    chosen = address.select("Beside another run", "beside", list(titles), usual, format_func=titles.get, width=240)
    return others.get(chosen)


def _download(explanation: LocalExplanation, kind: str) -> None:
    name = f"explanation.{kind.lower()}"
    screen.download(kind, name, lambda _: figure.file_content(explanation, name), help="A stand-alone figure")


def _explain(scope: Scope, original: str, text: str, row: RowSummary | None, top: DeltaGenerator) -> None:
    classes = scope.task.classes
    with st.spinner("Explaining"):
        label = classes.index(address.get("class")) if address.get("class") in classes else None
        explanation = explanations.explain(scope, text, label=label)
    with top:
        _prediction(scope, explanation, row, is_edited=row is None or text != row.text)
    by_run = {scope.require_run().name: explanation}
    with st.container(horizontal=True, vertical_alignment="bottom"):
        address.select("Class to explain", "class", classes, classes[explanation.target], width=240)
        if second := _second_run(scope):
            by_run[second.require_run().name] = explanations.explain(second, text, label=explanation.target)
        _download(explanation, "HTML")
        _download(explanation, "SVG")
    attributions.draw(by_run)
    left, right = st.columns(2, gap="large")
    with left:
        what_if.draw(scope, original, explanation)
    with right:
        training_evidence.word_origins(scope, explanation)


def draw(scope: Scope) -> None:
    row = current_row.choose(scope)
    original = address.get("text") or (row.text if row else "")
    text, top = what_if.edited(original), st.container(gap="xsmall")
    if row and text == row.text:
        card = '<div class="hv-card" data-row="{}"><span class="hv-big">{}</span>{}</div>'
        screen.show(h(card, row.id, markup.tweet(row.text), row_list.facts(scope, row)), key="card")
    if attributions.has_model_or_says_so(scope):
        _explain(scope, original, text, row, top)
    training_evidence.neighbours(scope, text, row)

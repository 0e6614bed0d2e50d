"""One text: what the run makes of it, and why."""

from collections.abc import Callable
from functools import partial

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from hateviz.explain.attributions import LocalExplanation
from hateviz.explain.figure import Figure
from hateviz.schema import Role
from hateviz.ui.components import context, markup, row_list, screen, votes
from hateviz.ui.components.markup import chip, h, link, quiet
from hateviz.ui.inspect import attributions, blame, connected, no_model, training_evidence, what_if
from hateviz.ui.inspect.subject import UNEDITED, Subject, choose
from hateviz.ui.state import address
from hateviz.workspace.diagnostics import explanations
from hateviz.workspace.diagnostics.blame import can_blame
from hateviz.workspace.scope import Scope

_LONGEST_SHOWN, _MOST_TURNS = 10_000, 100


def _prediction(scope: Scope, subject: Subject, explanation: LocalExplanation) -> None:
    task, row, predicted, probabilities = scope.task, subject.row, explanation.predicted, explanation.probabilities
    ending = h(".")
    if row and not subject.is_as_stored:
        back = link("Back to it", None, UNEDITED, "hv-link")
        before = explanations.instance(scope, row.in_context).probabilities[predicted]
        ending = h(", against {} for the row as stored. {}", f"{before:.2f}", back)
    elif row and row.label >= 0:
        ending = h(", {} the label is {}.", "and" if row.label == predicted else "but", chip(task, row.label))
    says = h("The run says {}", chip(task, predicted))
    if scope.require_run().provenance.has_probabilities:
        says += f" with probability {probabilities[predicted]:.2f}"
    screen.lead(says + ending, key="verdict")
    screen.note(explanation.assumption)
    if scope.reads_context != bool(subject.context):
        screen.note(
            "This run reads the text alone." if subject.context else "This run reads context, and here is none."
        )
    if row and subject.is_as_stored and scope.predictions.roles[row.position] == Role.OUT_OF_FOLD:
        screen.note(
            "The stored prediction is from out of fold. "
            "What is explained here is the final model, which was fitted on this row."
        )


def _card(scope: Scope, subject: Subject) -> None:
    row, facts = subject.row, h("")
    if row:
        facts = row_list.facts(scope, row) if subject.is_as_stored else quiet("Edited. The stored row is unchanged.")
    earlier = context.above(subject.context, _LONGEST_SHOWN, _MOST_TURNS)
    earlier = earlier and h('<div class="hv-earlier" tabindex="0">{}</div>', earlier)
    card = '<div class="hv-card" data-row="{}">{}<span class="hv-big">{}</span>{}</div>'
    if row and subject.is_as_stored and (voters := votes.voters(scope.task, row.tallies)):
        facts += h('<div class="hv-quiet">{}</div>', voters)
    screen.show(h(card, row.id if row else "", earlier, markup.tweet(subject.text, _LONGEST_SHOWN), facts), key="card")


def _second_run(scope: Scope) -> Scope | None:
    """At first it is one that can show what this run cannot."""
    if not (others := explanations.runs_to_set_beside(scope)):
        return None
    run = scope.require_run()
    none = run.name if address.get("beside") == run.name else "-"  # the sidebar may since have made it the first run
    twin = {"attention-lstm": "capsule", "capsule": "attention-lstm"}.get(run.provenance.recipe)
    usual = next((name for name, other in others.items() if other.require_run().provenance.recipe == twin), none)
    titles = {none: "None"} | {name: name for name in others}
    chosen = address.select("Beside another run", "beside", list(titles), usual, format_func=titles.get, width=240)
    return others.get(chosen)


def _download(kind: str, make: Callable[[], Figure]) -> None:
    name = f"explanation.{kind.lower()}"
    screen.download(kind, name, lambda _: make().file_content(name), help="A stand-alone figure of what is shown")


def _explain(scope: Scope, subject: Subject, top: DeltaGenerator) -> int | None:
    """Everything else is on the screen before integrated gradients are worked out. Returns the class explained."""
    run, classes, text = scope.require_run().name, scope.task.classes, subject.edited
    label = classes.index(address.get("class")) if address.get("class") in classes else None
    if not connected.is_ready(scope, subject, label, "explain"):
        with top:
            connected.stored_verdict(scope, subject)
        return None
    with st.spinner("Explaining"):
        by_run = {run: (first := explanations.preview(scope, text, label))}
    with top:
        _prediction(scope, subject, first)
    with (controls := st.container(horizontal=True, vertical_alignment="bottom")):
        address.select("Class to explain", "class", classes, classes[first.target], width=240)
        second = _second_run(scope)
    beside = (
        second.require_run().name if second and connected.is_ready(second, subject, first.target, "beside") else None
    )
    if second and beside:
        by_run[beside] = explanations.preview(second, text, first.target)
    preview = Figure(by_run)
    whole = partial(explanations.figure, scope, text, (), label, beside, attributions.iteration_in_address(preview))
    with controls:
        _download("HTML", whole)
        _download("SVG", whole)
    slots = [column.empty() for column in st.columns(len(by_run), gap="large")]
    shown = scope.task.name, list(by_run), text, label
    attributions.words(slots, whole() if st.session_state.get("explained") == shown else preview)  # or it would blink
    with st.container():
        attributions.heatmaps(preview)
    left, right = st.columns(2, gap="large")
    with left:
        what_if.draw(scope, subject, first)
    attributions.words(slots, whole())
    st.session_state["explained"] = shown
    with right:
        training_evidence.word_origins(scope, whole().first)
    return first.target


def _training_rows(scope: Scope, subject: Subject, answer: int | None) -> None:
    if answer is None and subject.row and subject.is_as_stored:
        answer = subject.row.predicted
    if answer is None or not can_blame(scope):
        training_evidence.neighbours(scope, subject.text, subject.row)
        return
    left, right = st.columns([3, 2], gap="large")
    with left:
        blame.draw(scope, subject, answer)
    with right:
        training_evidence.neighbours(scope, subject.text, subject.row)


def draw(scope: Scope) -> None:
    subject, top = choose(scope), st.container(gap="xsmall")
    _card(scope, subject)
    with st.container():
        connected.reply(scope, subject.text)
    answer = None
    if explanations.can_explain(scope):
        answer = _explain(scope, subject, top)
    else:
        no_model.draw(scope, subject.text)
    _training_rows(scope, subject, answer)

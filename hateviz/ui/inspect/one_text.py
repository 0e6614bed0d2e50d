"""One text: what the run makes of it, and why."""

from dataclasses import replace

import numpy as np
import streamlit as st
from markupsafe import Markup

from hateviz.errors import quoted
from hateviz.explain import figure
from hateviz.explain.results import TextExplanation
from hateviz.ui.components import filters, markup, row_list, screen
from hateviz.ui.components.markup import bar, chip, h, joined, link, quiet, table
from hateviz.ui.inspect import capsules, training_evidence, what_if
from hateviz.ui.state import address
from hateviz.workspace.datasets import browsing
from hateviz.workspace.datasets.browsing import RowSummary
from hateviz.workspace.diagnostics import explanations
from hateviz.workspace.labels import labelling
from hateviz.workspace.scope import Scope

_ABOUT_ONE_TEXT = ("text", "without", "word", "class")
_MOST_STEPPED = 5000


def _place(scope: Scope, card: RowSummary) -> dict[str, str | None]:
    return {**dict.fromkeys(_ABOUT_ONE_TEXT), "row": card.id, "in": card.split if card.split != scope.split else None}


def chosen_row(scope: Scope) -> RowSummary | None:
    """The row in the address, else the first of the list; with the way to its neighbours in that list."""
    wanted = filters.in_address(scope, browsing.WRONG)
    listed = browsing.ordered(scope, browsing.matching(scope, wanted), _MOST_STEPPED)
    if row_id := address.get("row"):
        position = labelling.positions_of(scope.storage, scope.data, [row_id], address.get("in", scope.split))
    else:
        position = (listed if len(listed) else scope.rows)[:1]
    if not len(position):
        return None
    steps = []
    if len(at := np.flatnonzero(listed == position[0])):
        for name, index in (("\u2190 Previous", at[0] - 1), ("Next \u2192", at[0] + 1)):
            neighbour = browsing.row_summaries(scope, listed[index : index + 1] if index >= 0 else listed[:0])
            steps.append(link(name, None, _place(scope, neighbour[0]), "hv-link") if neighbour else quiet(name))
        count = f"{len(listed):,}" + ("+" if len(listed) == _MOST_STEPPED else "")
        back = link(
            h('<span class="hv-quotes">{}</span>', filters.describe(scope, wanted)),
            "errors",
            {name: address.get(name) for name in filters.NAMES},
            "hv-link",
        )
        steps.append(h("<span>{} {}</span>", quiet(f"{at[0] + 1:,} of {count} in"), back))
    screen.show(h('<div class="hv-pager" style="padding:0">{}</div>', joined(steps)), key="steps")
    return browsing.row_summaries(scope, position)[0]


def verdict(scope: Scope, explanation: TextExplanation, card: RowSummary | None, is_edited: bool) -> None:
    label = scope.task.index(explanation.predicted)
    sentence = h(
        "The run says {} with probability {}", chip(scope.task, label), f"{explanation.probabilities[label]:.2f}"
    )
    if card and is_edited:
        before = float(scope.predictor.probabilities([card.text])[scope.task.name][0, label])
        sentence += h(
            ", against {} for the row as stored. {}",
            f"{before:.2f}",
            link("Back to it", None, dict.fromkeys(_ABOUT_ONE_TEXT), "hv-link"),
        )
    elif card and card.label >= 0:
        sentence += h(
            ", {} {}.", "and the label is" if card.label == label else "but the label is", chip(scope.task, card.label)
        )
    else:
        sentence += "."
    screen.lead(sentence, key="verdict")
    if scope.task.parent:
        screen.note(f"Probabilities here assume that {scope.task.name} applies, which {scope.task.parent} decides.")
    elif (
        card
        and not is_edited
        and card.confidence is not None
        and abs(explanation.probabilities[card.predicted or 0] - card.confidence) > 0.005
    ):
        screen.note(
            "The stored prediction is from out of fold. "
            "What is explained here is the final model, which was fitted on this row."
        )


def _parts(explanation: TextExplanation) -> Markup:
    rows = [
        [part.name, "" if part.probability is None else bar(part.probability), f"{part.log_odds:+z.2f}"]
        for part in explanation.parts
    ]
    return (
        table(
            f"How its parts weigh in for {quoted(explanation.explained)}",
            ["Part", "Probability alone", "Adds to the log-odds"],
            rows,
        )
        if rows
        else Markup()
    )


def draw_explanations(accounts: list[tuple[str, TextExplanation]]) -> None:
    for column, (name, explanation) in zip(st.columns(len(accounts), gap="large"), accounts, strict=True):
        content = h("{}{}", Markup(figure.rows_html(explanation)), _parts(explanation))
        if len(accounts) > 1:
            content = h('<div class="hv-narrow"><h4>{}: {}</h4>{}</div>', name, what_if.says(explanation), content)
        with column:
            screen.show(content)


def beside(scope: Scope, text: str, label: int) -> tuple[str, TextExplanation] | None:
    """A second run on the same text. At first it is one that can show what this run cannot."""
    others = [
        run
        for run in scope.storage.runs(scope.data.name)
        if run != scope.run and run.provenance.checkpoint and scope.task.name in run.class_maps(scope.data)
    ]
    if not others:
        return None
    twin = {"attention-lstm": "capsule", "capsule": "attention-lstm"}.get(scope.require_run().provenance.recipe)
    usual = next((run.name for run in others if run.provenance.recipe == twin), "-")
    name = address.select(
        "Beside another run",
        "beside",
        ["-", *(run.name for run in others)],
        usual,
        width=240,
        format_func=lambda name: "None" if name == "-" else name,
    )
    other = next((run for run in others if run.name == name), None)
    return (name, explanations.explain(replace(scope, run=other), text, label=label)) if other else None


def downloads(explanation: TextExplanation) -> None:
    screen.download(
        "HTML", "explanation.html", lambda _: figure.page(explanation).encode(), help="A stand-alone figure"
    )
    screen.download("SVG", "explanation.svg", lambda _: figure.svg(explanation).encode(), help="A stand-alone figure")


def one_text(scope: Scope) -> None:
    card = chosen_row(scope)
    base = address.get("text") or (card.text if card else "")
    text, answer = what_if.text_to_explain(base), st.container(gap="xsmall")
    is_edited = card is None or text != card.text
    if card and not is_edited:
        screen.show(
            h(
                '<div class="hv-card" data-row="{}"><span class="hv-big">{}</span>{}</div>',
                card.id,
                markup.tweet(card.text),
                row_list.facts(scope, card),
            ),
            key="card",
        )
    if scope.run is None or scope.run.provenance.checkpoint is None:
        needs = (
            "There is no run to explain yet."
            if scope.run is None
            else "This run is imported predictions. Explaining them needs the model itself."
        )
        screen.next_step(
            needs,
            *(("Train one", "train", None) if scope.run is None else ("Add a checkpoint", "data", {"tab": "models"})),
        )
        training_evidence.neighbours(scope, text, card)
        return
    with st.spinner("Explaining"):
        asked = scope.task.index(address.get("class")) if address.get("class") in scope.task.classes else None
        explanation = explanations.explain(scope, text, label=asked)
    with answer:
        verdict(scope, explanation, card, is_edited)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        address.select("Class to explain", "class", scope.task.classes, explanation.explained, width=240)
        second = beside(scope, text, scope.task.index(explanation.explained))
        downloads(explanation)
    accounts = [(scope.run.name, explanation), *([second] if second else [])]
    draw_explanations(accounts)
    for name, own in accounts:
        capsules.routing(name, own)
    left, right = st.columns(2, gap="large")
    with left:
        what_if.draw(scope, base, explanation)
    with right:
        training_evidence.word_origins(scope, explanation)
    training_evidence.neighbours(scope, text, card)

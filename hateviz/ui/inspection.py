"""One text: what the run makes of it, and why."""

from dataclasses import replace

import numpy as np
import streamlit as st
from markupsafe import Markup

from hateviz.errors import quoted
from hateviz.explain import figure
from hateviz.explain.results import Account
from hateviz.ui import address, capsules, filters, markup, origins, rowlist, screen, what_if
from hateviz.ui.markup import bar, chip, h, joined, link, quiet, table
from hateviz.workspace import browsing, explaining, labelling
from hateviz.workspace.browsing import Card
from hateviz.workspace.view import View

_ABOUT_ONE_TEXT = ("text", "without", "word", "class")
_MOST_STEPPED = 5000


def _place(view: View, card: Card) -> dict[str, str | None]:
    return {**dict.fromkeys(_ABOUT_ONE_TEXT), "row": card.id, "in": card.split if card.split != view.split else None}


def chosen_row(view: View) -> Card | None:
    """The row in the address, else the first of the list; with the way to its neighbours in that list."""
    wanted = filters.in_address(view, browsing.WRONG)
    listed = browsing.ordered(view, browsing.matching(view, wanted), _MOST_STEPPED)
    if row_id := address.get("row"):
        position = labelling.positions_of(view.home, view.data, [row_id], address.get("in", view.split))
    else:
        position = (listed if len(listed) else view.rows)[:1]
    if not len(position):
        return None
    steps = []
    if len(at := np.flatnonzero(listed == position[0])):
        for name, index in (("\u2190 Previous", at[0] - 1), ("Next \u2192", at[0] + 1)):
            neighbour = browsing.cards(view, listed[index : index + 1] if index >= 0 else listed[:0])
            steps.append(link(name, None, _place(view, neighbour[0]), "hv-link") if neighbour else quiet(name))
        count = f"{len(listed):,}" + ("+" if len(listed) == _MOST_STEPPED else "")
        back = link(
            h('<span class="hv-quotes">{}</span>', filters.describe(view, wanted)),
            "errors",
            {name: address.get(name) for name in filters.NAMES},
            "hv-link",
        )
        steps.append(h("<span>{} {}</span>", quiet(f"{at[0] + 1:,} of {count} in"), back))
    screen.show(h('<div class="hv-pager" style="padding:0">{}</div>', joined(steps)), key="steps")
    return browsing.cards(view, position)[0]


def verdict(view: View, account: Account, card: Card | None, is_edited: bool) -> None:
    label = view.task.index(account.predicted)
    sentence = h("The run says {} with probability {}", chip(view.task, label), f"{account.probabilities[label]:.2f}")
    if card and is_edited:
        before = float(view.predictor.probabilities([card.text])[view.task.name][0, label])
        sentence += h(
            ", against {} for the row as stored. {}",
            f"{before:.2f}",
            link("Back to it", None, dict.fromkeys(_ABOUT_ONE_TEXT), "hv-link"),
        )
    elif card and card.label >= 0:
        sentence += h(
            ", {} {}.", "and the label is" if card.label == label else "but the label is", chip(view.task, card.label)
        )
    else:
        sentence += "."
    screen.lead(sentence, key="verdict")
    if view.task.parent:
        screen.note(f"Probabilities here assume that {view.task.name} applies, which {view.task.parent} decides.")
    elif (
        card
        and not is_edited
        and card.confidence is not None
        and abs(account.probabilities[card.predicted or 0] - card.confidence) > 0.005
    ):
        screen.note(
            "The stored prediction is from out of fold. "
            "What is explained here is the final model, which was fitted on this row."
        )


def _parts(account: Account) -> Markup:
    rows = [
        [part.name, "" if part.probability is None else bar(part.probability), f"{part.log_odds:+z.2f}"]
        for part in account.parts
    ]
    return (
        table(
            f"How its parts weigh in for {quoted(account.explained)}",
            ["Part", "Probability alone", "Adds to the log-odds"],
            rows,
        )
        if rows
        else Markup()
    )


def explanations(accounts: list[tuple[str, Account]]) -> None:
    for column, (name, account) in zip(st.columns(len(accounts), gap="large"), accounts, strict=True):
        content = h("{}{}", Markup(figure.rows_html(account)), _parts(account))
        if len(accounts) > 1:
            content = h('<div class="hv-narrow"><h4>{}: {}</h4>{}</div>', name, what_if.says(account), content)
        with column:
            screen.show(content)


def beside(view: View, text: str, label: int) -> tuple[str, Account] | None:
    """A second run on the same text. At first it is one that can show what this run cannot."""
    others = [
        run
        for run in view.home.runs(view.data.name)
        if run != view.run and run.origin.checkpoint and view.task.name in run.routes(view.data)
    ]
    if not others:
        return None
    twin = {"attention-lstm": "capsule", "capsule": "attention-lstm"}.get(view.needing_run().origin.recipe)
    usual = next((run.name for run in others if run.origin.recipe == twin), "-")
    name = address.select(
        "Beside another run",
        "beside",
        ["-", *(run.name for run in others)],
        usual,
        width=240,
        format_func=lambda name: "None" if name == "-" else name,
    )
    other = next((run for run in others if run.name == name), None)
    return (name, explaining.explain(replace(view, run=other), text, label=label)) if other else None


def downloads(account: Account) -> None:
    screen.download("HTML", "explanation.html", lambda _: figure.page(account).encode(), help="A stand-alone figure")
    screen.download("SVG", "explanation.svg", lambda _: figure.svg(account).encode(), help="A stand-alone figure")


def one_text(view: View) -> None:
    card = chosen_row(view)
    base = address.get("text") or (card.text if card else "")
    text, answer = what_if.text_to_explain(base), st.container(gap="xsmall")
    is_edited = card is None or text != card.text
    if card and not is_edited:
        screen.show(
            h(
                '<div class="hv-card" data-row="{}"><span class="hv-big">{}</span>{}</div>',
                card.id,
                markup.tweet(card.text),
                rowlist.facts(view, card),
            ),
            key="card",
        )
    if view.run is None or view.run.origin.checkpoint is None:
        needs = (
            "There is no run to explain yet."
            if view.run is None
            else "This run is imported predictions. Explaining them needs the model itself."
        )
        screen.next_step(
            needs,
            *(("Train one", "train", None) if view.run is None else ("Add a checkpoint", "data", {"tab": "models"})),
        )
        origins.neighbours(view, text, card)
        return
    with st.spinner("Explaining"):
        asked = view.task.index(address.get("class")) if address.get("class") in view.task.classes else None
        account = explaining.explain(view, text, label=asked)
    with answer:
        verdict(view, account, card, is_edited)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        address.select("Class to explain", "class", view.task.classes, account.explained, width=240)
        second = beside(view, text, view.task.index(account.explained))
        downloads(account)
    accounts = [(view.run.name, account), *([second] if second else [])]
    explanations(accounts)
    for name, own in accounts:
        capsules.routing(name, own)
    left, right = st.columns(2, gap="large")
    with left:
        what_if.draw(view, base, account)
    with right:
        origins.word_origins(view, account)
    origins.neighbours(view, text, card)

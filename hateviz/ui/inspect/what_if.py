"""Changing the text on Inspect, and seeing the prediction move."""

from collections.abc import Iterable

import streamlit as st

from hateviz.errors import HatevizError
from hateviz.explain.attributions import LocalExplanation
from hateviz.explain.occlusion import MOST_DELETED, smallest_flip
from hateviz.text.words import split_words, without_words
from hateviz.ui.components import markup, screen
from hateviz.ui.components.markup import h, joined, link, quiet
from hateviz.ui.state import address
from hateviz.workspace.diagnostics import explanations
from hateviz.workspace.scope import Scope

_MOST_CLICKABLE = 300


def _struck_out(text: str) -> set[int]:
    count = len(split_words(text))
    return {int(part) for part in address.get("without").split("-") if part.isdecimal() and int(part) < count}


def _striking(words: Iterable[int]) -> address.Changes:
    return {"without": "-".join(map(str, sorted(words)))}


def edited(original: str) -> str:
    return without_words(original, split_words(original), _struck_out(original))


def draw(scope: Scope, original: str, explanation: LocalExplanation) -> None:
    struck = _struck_out(original)
    chips = joined(
        link(markup.term(word.text), None, _striking(struck ^ {index}), "out" if index in struck else "")
        for index, word in enumerate(split_words(original)[:_MOST_CLICKABLE])
    )
    outcome = f"The run says {explanation.prediction}."
    if struck:
        before = explanations.instance(scope, original).probabilities[explanation.predicted]
        outcome += f" With every word, that probability is {before:.2f}."
    template = '<h4>What if: click a word out, or back in</h4><div class="hv-terms">{}</div><p>{}</p>'
    screen.show(h(template, chips, quiet(outcome)), key="what-if")

    def use_typed() -> None:
        address.go(None, {"text": st.session_state["typed"] or " ", "without": None, "word": None})

    st.session_state["typed"] = original
    hint = "Ctrl+Enter applies it. The stored row is not changed."
    st.text_area("Edit the text, or type your own", key="typed", on_change=use_typed, height=84, help=hint)

    def flip() -> None:
        with st.spinner("Trying deletions"):
            deleted = smallest_flip(explanations.instance(scope, original))
        if deleted is None:
            raise HatevizError(f"No deletion of up to {MOST_DELETED} words was found that changes the prediction.")
        address.go(None, _striking(deleted))

    screen.action("Find the smallest deletion that flips it", flip, on=original)

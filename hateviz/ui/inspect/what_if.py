"""Changing the text on Inspect, and seeing the prediction move."""

import streamlit as st

from hateviz.errors import quoted
from hateviz.explain.occlusion import smallest_flip
from hateviz.explain.results import TextExplanation
from hateviz.schema import spoken
from hateviz.text.words import split_words, without_words
from hateviz.ui.components import markup, screen
from hateviz.ui.components.markup import h, joined, link, quiet
from hateviz.ui.state import address
from hateviz.workspace.diagnostics import explanations
from hateviz.workspace.scope import Scope

_MOST_CLICKABLE = 300


def _struck_out(text: str) -> list[int]:
    count = len(split_words(text))
    return sorted({int(part) for part in address.get("without").split("-") if part.isdecimal() and int(part) < count})


def text_to_explain(base: str) -> str:
    return without_words(base, split_words(base), _struck_out(base))


def _editor(base: str) -> None:
    def use() -> None:
        address.go(None, {"text": st.session_state["typed"] or " ", "without": None, "word": None})

    st.session_state["typed"] = base
    st.text_area(
        "Edit the text, or type your own",
        key="typed",
        on_change=use,
        height=84,
        help="Ctrl+Enter applies it. The stored row is not changed.",
    )


def says(explanation: TextExplanation) -> str:
    predicted = quoted(spoken(explanation.task, explanation.predicted))
    return f"{predicted} with probability {max(explanation.probabilities):.2f}"


def draw(scope: Scope, base: str, explanation: TextExplanation) -> None:
    words, out = split_words(base)[:_MOST_CLICKABLE], set(_struck_out(base))
    chips = (
        link(
            markup.term(word.text), None, {"without": "-".join(map(str, sorted(out ^ {i})))}, "out" if i in out else ""
        )
        for i, word in enumerate(words)
    )
    outcome = f"The run says {says(explanation)}."
    if out:
        before = scope.predictor.probabilities([base])[scope.task.name][0, scope.task.index(explanation.predicted)]
        outcome += f" With every word, that probability is {before:.2f}."
    screen.show(
        h(
            '<h4>What if: click a word out, or back in</h4><div class="hv-terms">{}</div><p>{}</p>',
            joined(chips),
            quiet(outcome),
        ),
        key="what-if",
    )
    _editor(base)
    if st.button("Find the smallest deletion that flips it"):
        with st.spinner("Trying deletions"):
            found = smallest_flip(explanations.question(scope, base))
        if found:
            screen.attempt(lambda: address.go(None, {"without": "-".join(map(str, found))}))
        screen.notice("No deletion of up to 12 words was found that changes the prediction.")

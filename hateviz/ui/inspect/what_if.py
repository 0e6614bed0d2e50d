"""Changing the text on Inspect, and seeing the prediction move."""

import streamlit as st

from hateviz.errors import HatevizError
from hateviz.explain.attributions import LocalExplanation
from hateviz.explain.occlusion import MOST_DELETED, most_variants
from hateviz.formats import limits
from hateviz.text.languages import direction
from hateviz.ui.components import calls, markup, screen
from hateviz.ui.components.markup import h, joined, link, quiet
from hateviz.ui.inspect.subject import Subject, typing
from hateviz.ui.state import address
from hateviz.workspace.connections.consent import asking
from hateviz.workspace.diagnostics import explanations
from hateviz.workspace.scope import Scope

_MOST_CLICKABLE = 300


def draw(scope: Scope, subject: Subject, explanation: LocalExplanation) -> None:
    original, struck = subject.original, subject.struck
    every = [
        link(markup.term(word.text), None, subject.striking(struck ^ {index}), "out" if index in struck else "")
        for index, word in enumerate(subject.words[:_MOST_CLICKABLE])
    ]
    in_text = sum(word.start < len(original) for word in subject.words)
    chips, of_context = joined(every[:in_text]), joined(every[in_text:])
    earlier = of_context and h('<div class="hv-terms hv-of-context" title="The context">{}</div>', of_context)
    outcome = f"The run says {explanation.prediction}."
    if struck:
        before = explanations.instance(scope, subject.whole).probabilities[explanation.predicted]
        outcome += f" With every word, that probability is {before:.2f}."
    if len(subject.words) > _MOST_CLICKABLE:
        outcome += f" To delete a word past the first {_MOST_CLICKABLE}, edit the text."
    template = '<h4>What if: click a word out, or back in</h4>{}<div class="hv-terms" dir="{}">{}</div><p>{}</p>'
    screen.show(h(template, earlier, direction(original), chips, quiet(outcome)), key="what-if")

    def use_typed() -> None:
        address.go(None, subject.place | typing(st.session_state["typed"]))

    st.session_state["typed"] = original
    hint = f"Ctrl+Enter applies it. The stored row is not changed. At most {limits.TEXT_CHARACTERS:,} characters."
    st.text_area("Edit the text, or type your own", key="typed", on_change=use_typed, height=84, help=hint)

    def flip() -> None:
        with st.spinner("Trying deletions"), asking(lambda _: None):
            deleted = explanations.flip(scope, subject.whole)
        if deleted is None:
            raise HatevizError(f"No deletion of up to {MOST_DELETED} words was found that changes the prediction.")
        address.go(None, subject.striking(deleted))

    cost = calls.question(scope.run, lambda: most_variants(len(subject.words), to_flip=True))
    screen.action("Find the smallest deletion that flips it", flip, on=subject.whole, ask=cost, confirm="Send them")

"""Changing the text on Inspect, and seeing the prediction move."""

from functools import partial

import streamlit as st
from markupsafe import Markup

from hateviz.errors import HatevizError, quoted
from hateviz.explain.attributions import LocalExplanation
from hateviz.explain.occlusion import MOST_DELETED, most_variants
from hateviz.formats import limits
from hateviz.schema import TRAIN
from hateviz.text.languages import direction
from hateviz.ui.components import calls, markup, screen
from hateviz.ui.components.markup import chip, h, joined, link, quiet
from hateviz.ui.inspect.subject import Subject, typing
from hateviz.ui.state import address, session
from hateviz.workspace.connections.consent import asking
from hateviz.workspace.diagnostics import explanations
from hateviz.workspace.labels.what_if import keep_in_train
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
    if TRAIN in scope.data.splits and subject.text.strip() and not subject.is_as_stored:
        _keep(scope, subject)


def _keep(scope: Scope, subject: Subject) -> None:
    """A button for each class, so that no label is given by default."""
    task, origin = scope.task, subject.row.position if subject.row else None

    def keep(label: int) -> Markup:
        kept = keep_in_train(scope, subject.edited, label, session.annotator(), origin)
        undo, told = screen.undo_append_button(scope.data, kept.position), " ".join(kept.warnings)
        message = "Kept as the training row {}, labelled {}. Retrain to learn it. {} {}"
        return h(message, quoted(kept.id), chip(task, label), told, undo)

    with st.container(horizontal=True, vertical_alignment="center"):
        st.text("Keep this text in train as")
        for label in range(len(task.classes)):
            title = markup.plain(task.title(label))
            screen.action(title, partial(keep, label), on=subject.edited, key=f"keep-{label}")

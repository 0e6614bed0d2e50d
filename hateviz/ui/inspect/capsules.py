"""The word by capsule heatmap, at the routing iteration that the user picks."""

import streamlit as st
from markupsafe import Markup

from hateviz.explain.heatmap import Heatmap
from hateviz.explain.results import TextExplanation
from hateviz.ui.components import screen
from hateviz.ui.components.markup import h


def routing(run: str, explanation: TextExplanation) -> None:
    if not (heatmap := Heatmap.of(explanation)):
        return
    steps, slot = heatmap.steps, st.container()
    if steps > 1:
        hint = "At the first, every word is coupled evenly to all capsules."
        step = st.slider("Routing iteration", 1, steps, steps, key=f"iteration-{run}-{steps}", width=320, help=hint)
        heatmap = Heatmap.of(explanation, step) or heatmap
    with slot:
        screen.show(h("<h4>{}, in {}</h4>{}", heatmap.title, run, Markup(heatmap.html())))

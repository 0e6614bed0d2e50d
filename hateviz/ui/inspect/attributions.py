"""Each method's shading of the words, and the capsules' heatmap, for one run or two side by side."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from hateviz.explain import figure
from hateviz.explain.figure import Figure
from hateviz.explain.figure.heatmap import Heatmap
from hateviz.ui.components import screen
from hateviz.ui.components.markup import bar, h, table
from hateviz.ui.state import address


def words(slots: list[DeltaGenerator], drawn: Figure) -> None:
    for slot, (run, explanation) in zip(slots, drawn.by_run.items(), strict=True):
        content = figure.attributions_html(explanation)
        if parts := [
            [part["name"], "" if part["probability"] is None else bar(part["probability"]), f"{part['log_odds']:+z.2f}"]
            for part in explanation.parts
        ]:
            header = ["Part", "Probability alone", "Adds to the log-odds"]
            content += table(f"How its parts weigh in for {explanation.target_name}", header, parts)
        if len(slots) > 1:
            content = h("<h4>{}: {}</h4>{}", run, explanation.prediction, content)
        with slot:
            screen.show(content)


def iteration_in_address(drawn: Figure) -> int | None:
    return min(address.number("iteration", 0), drawn.iterations) or None


def heatmaps(drawn: Figure) -> None:
    iteration, last = iteration_in_address(drawn), drawn.iterations
    for run, explanation in drawn.by_run.items():
        if heatmap := Heatmap.of(explanation, iteration):
            screen.show(h("<h4>{}, in {}</h4>{}", heatmap.title, run, figure.heatmap_html(heatmap, explanation)))
    if last > 1:
        st.session_state["iteration"] = iteration or last
        st.slider(
            "Routing iteration",
            1,
            last,
            key="iteration",
            on_change=lambda: address.go(None, {"iteration": st.session_state["iteration"]}),
            width=320,
            help="At the first, every word is coupled evenly to all capsules.",
        )

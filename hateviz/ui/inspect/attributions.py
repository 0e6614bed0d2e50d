"""Each method's shading of the words, and the capsules' heatmap, for one run or two side by side."""

import streamlit as st

from hateviz.explain import figure
from hateviz.explain.attributions import LocalExplanation
from hateviz.explain.figure.heatmap import Heatmap
from hateviz.ui.components import screen
from hateviz.ui.components.markup import bar, h, table
from hateviz.workspace.diagnostics import explanations
from hateviz.workspace.scope import Scope


def has_model_or_says_so(scope: Scope) -> bool:
    if scope.run is None:
        screen.next_step("There is no run to explain yet.", "Train one", "train")
    elif not explanations.can_explain(scope):
        why = "This run holds only predictions. Explaining them needs the model that made them."
        screen.next_step(why, "Bring the model", "data", {"tab": "models"})
    return explanations.can_explain(scope)


def _heatmap(run: str, explanation: LocalExplanation) -> None:
    if not (heatmap := Heatmap.of(explanation)):
        return
    last, slot = heatmap.iterations, st.container()
    if last > 1:
        hint = "At the first, every word is coupled evenly to all capsules."
        iteration = st.slider("Routing iteration", 1, last, last, key=f"iteration-{run}-{last}", width=320, help=hint)
        heatmap = Heatmap.of(explanation, iteration) or heatmap
    with slot:
        screen.show(h("<h4>{}, in {}</h4>{}", heatmap.title, run, figure.heatmap_html(heatmap, explanation)))


def draw(by_run: dict[str, LocalExplanation]) -> None:
    for column, (run, explanation) in zip(st.columns(len(by_run), gap="large"), by_run.items(), strict=True):
        content = figure.attributions_html(explanation)
        if parts := [
            [part["name"], "" if part["probability"] is None else bar(part["probability"]), f"{part['log_odds']:+z.2f}"]
            for part in explanation.parts
        ]:
            header = ["Part", "Probability alone", "Adds to the log-odds"]
            content += table(f"How its parts weigh in for {explanation.target_name}", header, parts)
        if len(by_run) > 1:
            content = h('<div class="hv-narrow"><h4>{}: {}</h4>{}</div>', run, explanation.prediction, content)
        with column:
            screen.show(content)
    for run, explanation in by_run.items():
        _heatmap(run, explanation)

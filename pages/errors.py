"""Which texts does it get wrong?"""

import streamlit as st

from hateviz.ui.app import shell, sidebar
from hateviz.ui.components import filters, label_sets, row_list, scores, screen, votes
from hateviz.ui.state import address
from hateviz.workspace.connections.connection import connection_of
from hateviz.workspace.datasets import browsing
from hateviz.workspace.diagnostics import advice
from hateviz.workspace.scores import evaluation
from hateviz.workspace.scores.label_sets import outcomes

shell.enter()
scope = sidebar.scope()
score = evaluation.score(scope)
if score is None and scope.has_model and address.tabs({"rows": "Rows", "fairness": "Fairness"}) == "fairness":
    from hateviz.ui.errors import fairness  # slow to import

    fairness.draw(scope, has_labels=False)
    st.stop()
if score is None:
    if scope.run and connection_of(scope.run) and not scope.has_predictions:
        screen.next_step(f"The run has not scored {scope.split} yet.", "Score it", "train", {"tab": "connect"})
    elif scope.run:
        lacking = f"The run has no predictions for labelled rows of {scope.split}, so there is nothing to score."
        screen.next_step(lacking, "Label some", "relabel")
    else:
        screen.next_step("There is no run yet, so there are no errors to show.", "Train one", "train")
    row_list.browser(scope, browsing.EVERY)
    st.stop()

tabs = {
    "mistakes": "Mistakes",
    "slices": "Weak slices",
    "fairness": "Fairness",
    "threshold": "Threshold",
    "suites": "Test suites",
}
if of_set := outcomes(scope):
    tabs = {"labels": "All labels"} | tabs
tab = address.tabs(tabs, "mistakes" if any(map(address.get, filters.NAMES)) else None)
if of_set and tab == "labels":
    screen.lead(label_sets.mistakes(scope, of_set))
    screen.note(scope.caveat)
    screen.show(label_sets.scores(scope, of_set), key="by-label")
    screen.show(label_sets.mistaken(scope, of_set), key="mistaken")
elif tab == "mistakes":
    screen.lead(advice.mistakes(scope, score))
    screen.note(score.caveat)
    votes.clear_mistakes(scope)
    is_wide = len(scope.task.classes) > scores.DENSE
    matrix, rows = (st.container(), st.container()) if is_wide else st.columns([1, 2.1], gap="large")
    with matrix:
        screen.show(scores.matrix(scope, score.current), key="matrix")
        screen.note("Click a cell to list its rows, and a row to see why.")
        votes.by_agreement(scope)
    with rows:
        row_list.browser(scope, browsing.WRONG)
elif tab == "slices":
    from hateviz.ui.errors import slices  # this and the next three are slow to import

    slices.draw(scope, 1 - score.current.accuracy)
    screen.note(score.caveat)
elif tab == "fairness":
    from hateviz.ui.errors import fairness

    fairness.draw(scope)
elif tab == "threshold":
    from hateviz.ui.errors import threshold

    threshold.draw(scope, score.current)
else:
    from hateviz.ui.errors import suites

    suites.draw(scope)

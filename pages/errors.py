"""Which texts does it get wrong?"""

import streamlit as st

from hateviz.ui import address, rowlist, scores, screen, shell, sidebar
from hateviz.workspace import advice, browsing, scoring

shell.enter()
view = sidebar.view()
own = scoring.score(view)
if own is None:
    if view.run:
        screen.next_step(
            f"The run has no predictions for labelled rows of {view.split}, so there is nothing to score.",
            "Label some",
            "relabel",
        )
    else:
        screen.next_step("There is no run yet, so there are no errors to show.", "Train one", "train")
    rowlist.browser(view, browsing.EVERY)
    st.stop()

tab = address.tabs({"mistakes": "Mistakes", "slices": "Weak slices", "threshold": "Threshold", "suites": "Test suites"})
if tab == "mistakes":
    screen.lead(advice.mistakes(view, own))
    screen.note(own.mark)
    matrix, rows = (
        (st.container(), st.container()) if len(view.task.classes) > scores.DENSE else st.columns([1, 2.1], gap="large")
    )
    with matrix:
        screen.show(scores.matrix(view, own.current), key="matrix")
        screen.note("Click a cell to list its rows, and a row to see why.")
    with rows:
        rowlist.browser(view, browsing.WRONG)
elif tab == "slices":
    from hateviz.ui import slices  # this and the next two are slow to import

    slices.draw(view, 1 - own.current.accuracy)
elif tab == "threshold":
    from hateviz.ui import threshold

    threshold.draw(view)
else:
    from hateviz.ui import suites

    suites.draw(view)

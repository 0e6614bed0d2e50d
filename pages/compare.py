"""Did it help?"""

from contextlib import suppress

import streamlit as st

from hateviz.errors import HatevizError
from hateviz.ui.app import shell, sidebar
from hateviz.ui.compare import comparison, groups, history, table
from hateviz.ui.components import estimates, screen
from hateviz.ui.state import address
from hateviz.workspace.scores import estimation
from hateviz.workspace.scores.comparison import compare

shell.enter()
second = sidebar.scope(needs_run=True)
if address.tabs({"pair": "Two runs", "table": "Table"}) == "table":
    table.draw(second)
    st.stop()
answer = st.container()
first = comparison.choose_other(second)
compared = None
with answer, screen.refusals():
    if first is None:
        screen.next_step("There is only one run so far.", "Train or retrain another", "train")
    elif not second.representative and (estimate := estimation.if_audited(second, first)):
        screen.lead(estimate["against"]["verdict"])
        estimates.against(estimate)
        with suppress(HatevizError), screen.working("copies") as progress:  # a run may have learned from every label
            compared = compare(first, second, progress)
    else:
        with screen.working("copies") as progress:
            compared = compare(first, second, progress)
        screen.lead(compared.result["verdict"])

if first and compared:
    comparison.outcome(first, second, compared)
    by_group = st.container()
    classes, slices = st.columns(2, gap="large")
    with classes:
        comparison.by_class(second, compared)
        history.learning_curve(second)
history.all_runs(second)
if first and compared:
    comparison.changed_rows(second, compared)
    with by_group:
        groups.draw(first, second, compared)
    with slices:
        comparison.by_slice(first, second, compared)

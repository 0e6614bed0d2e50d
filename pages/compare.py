"""Did it help?"""

import streamlit as st

from hateviz.ui.app import shell, sidebar
from hateviz.ui.compare import comparison
from hateviz.ui.components import screen
from hateviz.workspace.runs import evaluation

shell.enter()
second = sidebar.scope(needs_run=True)
answer = st.container()
first = comparison.choose_other(second)
found = None
with answer, screen.refusals():
    if first is None:
        screen.next_step("There is only one run so far.", "Train or retrain another", "train")
    else:
        found = evaluation.compare(first, second)
        screen.lead(found.current.verdict(first.require_run().name, second.require_run().name))

if first and found:
    comparison.outcome(first, second, found)
    classes, slices = st.columns(2, gap="large")
    with classes:
        comparison.by_class(second, found)
        comparison.learning_curve(second)
comparison.all_runs(second)
if first and found:
    comparison.changed_rows(second, found)
    with slices:
        comparison.by_slice(first, second, found)

"""Did it help?"""

import streamlit as st

from hateviz.ui import comparing, screen, shell, sidebar
from hateviz.workspace import scoring

shell.enter()
second = sidebar.view(needs_run=True)
answer = st.container()
first = comparing.choose_other(second)
found = None
with answer, screen.refusals():
    if first is None:
        screen.next_step("There is only one run so far.", "Train or retrain another", "train")
    else:
        found = scoring.compare(first, second)
        screen.lead(found.current.verdict(first.needing_run().name, second.needing_run().name))

if first and found:
    comparing.outcome(first, second, found)
    classes, slices = st.columns(2, gap="large")
    with classes:
        comparing.by_class(second, found)
        comparing.learning_curve(second)
comparing.all_runs(second)
if first and found:
    comparing.changed_rows(second, found)
    with slices:
        comparing.by_slice(first, second, found)

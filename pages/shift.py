"""Why is it worse on that split, or will it be?"""

from functools import partial

import streamlit as st

from hateviz.schema import TRAIN
from hateviz.ui.app import shell, sidebar
from hateviz.ui.components import calls, screen
from hateviz.ui.shift import causes, diagnosis, shortcuts, stepper
from hateviz.ui.state import address
from hateviz.workspace.diagnostics import guide, shift

shell.enter()
scope = sidebar.scope()
usual_view = "splits" if len(scope.data.splits) > 1 or address.get("other") else "shortcuts"
if address.tabs({"splits": "Between two splits", "shortcuts": "Shortcuts"}, usual_view, "view") == "shortcuts":
    shortcuts.draw(scope)
    st.stop()
pair = diagnosis.choose_pair(scope)
if pair is None:
    screen.next_step("Shift is between two splits, and there is only one.", "Import another", "data", {"tab": "import"})
    st.stop()

is_guided = not pair.is_across and pair.source.split == TRAIN and guide.is_needed(pair.target)
steps = st.container()
diagnosed = calls.on_request(partial(shift.diagnosis, pair), "work")
if diagnosed is None:
    st.stop()
if is_guided:
    with steps:
        stepper.draw(pair.target, guide.main_finding(diagnosed))
most_important = diagnosis.summary(pair, diagnosed, with_next_step=not is_guided)
causes.SECTIONS[address.tabs(causes.TABS, most_important)](pair, diagnosed)

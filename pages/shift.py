"""Why is it worse on that split?"""

from functools import partial

import streamlit as st

from hateviz.ui.app import shell, sidebar
from hateviz.ui.components import calls, screen
from hateviz.ui.shift import causes, diagnosis
from hateviz.ui.state import address
from hateviz.workspace.diagnostics import shift

shell.enter()
pair = diagnosis.choose_pair(sidebar.scope())
if pair is None:
    screen.next_step("Shift is between two splits, and there is only one.", "Import another", "data", {"tab": "import"})
    st.stop()

diagnosed = calls.on_request(partial(shift.diagnosis, pair), "work")
if diagnosed is None:
    st.stop()
most_important = diagnosis.summary(pair, diagnosed)
causes.SECTIONS[address.tabs(causes.TABS, most_important)](pair, diagnosed)

"""Why is it worse on that split?"""

import streamlit as st

from hateviz.ui.app import shell, sidebar
from hateviz.ui.components import screen
from hateviz.ui.shift import causes, diagnosis
from hateviz.ui.state import address
from hateviz.workspace.diagnostics import shift

shell.enter()
pair = diagnosis.choose_pair(sidebar.scope())
if pair is None:
    screen.next_step(
        "This dataset has one split, and shift is between two.", "Import another", "data", {"tab": "import"}
    )
    st.stop()

with screen.working() as progress:
    found = shift.diagnosis(pair, progress)
most_important = diagnosis.summary(pair, found)
causes.SECTIONS[address.tabs(causes.TABS, most_important)](pair, found)

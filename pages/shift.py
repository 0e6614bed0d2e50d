"""Why is it worse on that split?"""

import streamlit as st

from hateviz.ui import address, causes, diagnosis, screen, shell, sidebar
from hateviz.workspace import shifting

shell.enter()
pair = diagnosis.choose_pair(sidebar.view())
if pair is None:
    screen.next_step(
        "This dataset has one split, and shift is between two.", "Import another", "data", {"tab": "import"}
    )
    st.stop()

with screen.working() as progress:
    found = shifting.diagnosis(pair, progress)
most_important = diagnosis.summary(pair, found)
causes.SECTIONS[address.tabs(causes.TABS, most_important)](pair, found)

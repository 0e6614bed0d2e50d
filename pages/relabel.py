"""Which labels do I fix next?"""

import streamlit as st

from hateviz.ui.app import shell, sidebar
from hateviz.ui.components import screen
from hateviz.ui.relabel import agreement, labeller, queue_controls
from hateviz.ui.state import address

shell.enter()
scope = sidebar.scope()
if address.tabs({"label": "Label", "agreement": "Agreement"}) == "agreement":
    agreement.draw(scope)
    st.stop()

main, side = st.columns([3, 1], gap="large")
with main:
    with st.container(horizontal=True, vertical_alignment="center"):
        name = queue_controls.choose_queue(scope)
        blind, overlap, encoder = queue_controls.options()
    ready = name != "repair" or queue_controls.ready_for_repair(scope)
    with screen.refusals():
        if ready:
            opened = queue_controls.open_queue(scope, name, overlap, encoder)
            with st.container():
                screen.note(opened.queue.note)
            labeller.draw(scope, opened, blind, overlap)
with side:
    if ready:
        queue_controls.next_steps(scope, name, encoder)
    queue_controls.guideline(scope)

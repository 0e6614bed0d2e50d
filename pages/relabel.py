"""Which labels do I fix next?"""

import streamlit as st

from hateviz.ui import address, agreement, desk, relabelling, screen, shell, sidebar

shell.enter()
view = sidebar.view()
if address.tabs({"label": "Label", "agreement": "Agreement"}) == "agreement":
    agreement.draw(view)
    st.stop()

main, side = st.columns([3, 1], gap="large")
with main:
    with st.container(horizontal=True, vertical_alignment="center"):
        name = relabelling.choose_queue(view)
        blind, overlap, encoder = relabelling.options()
    ready = name != "repair" or relabelling.ready_for_repair(view)
    with screen.refusals():
        if ready:
            sitting = relabelling.sitting(view, name, overlap, encoder)
            with st.container():
                screen.note(sitting.queue.note)
            desk.draw(view, sitting, blind, overlap)
with side:
    if ready:
        relabelling.next_steps(view, name, encoder)
    relabelling.guideline(view)

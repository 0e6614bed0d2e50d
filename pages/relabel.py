"""Which labels do I fix next?"""

import streamlit as st

from hateviz.ui.app import shell, sidebar
from hateviz.ui.components import screen
from hateviz.ui.data import class_forms
from hateviz.ui.relabel import agreement, labeller, queue_controls
from hateviz.ui.state import address

shell.enter()
scope = sidebar.scope()
if len(scope.task.classes) < 2:
    class_forms.name_classes(scope.data, scope.task)
    st.stop()
if address.tabs({"label": "Label", "agreement": "Agreement"}) == "agreement":
    labeller.let_go()
    agreement.draw(scope)
    st.stop()
if not queue_controls.suits_labelling(scope):
    labeller.let_go()
    st.stop()

main, side = st.columns([3, 1], gap="large")
with main:
    with st.container(horizontal=True, vertical_alignment="center"):
        name = queue_controls.choose_queue(scope)
        blind, overlap, encoder = queue_controls.options(scope, name)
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

"""Train, retrain or connect a model, and watch it."""

import streamlit as st

from hateviz.ui.app import shell, sidebar
from hateviz.ui.components import job_status, screen
from hateviz.ui.state import address
from hateviz.ui.train import connect_forms, ignore_form, retrain_form, train_forms
from hateviz.workspace.connections.connection import connection_of
from hateviz.workspace.runs import plans, retraining

shell.enter()
scope = sidebar.scope()
if len(scope.task.classes) < 2:
    screen.next_step("A model needs at least two classes.", "Add a class", "data", {"tab": "classes"})
    st.stop()
connection = connection_of(scope.run) if scope.run and scope.run in scope.runs_of_task() else None
usual_tab = "connect" if connection and not address.get("adapt") else "train"
if address.tabs({"train": "Train", "connect": "Connect"}, usual_tab) == "connect":
    connect_forms.draw(scope, connection)
    st.stop()
missing_labels = plans.missing_labels(scope.data)
screen.lead(missing_labels or retraining.state_of(scope))
job_status.jobs(job_status.trains_on(scope.data.name), controls=train_forms.CONTROLS)

ignore = [] if missing_labels else ignore_form.choose(scope)
new, again = st.columns([3, 2], gap="large")
with new:
    st.subheader("A new run", anchor=False)
    if missing_labels:
        train_forms.ask_for_labels(scope)
    else:
        train_forms.new_run(scope, ignore)
if scope.run:
    with again:
        st.subheader("This run again", anchor=False)
        retrain_form.draw(scope, ignore)
if scope.run:
    train_forms.about_run(scope.run)

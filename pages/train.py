"""Train or retrain, and watch it."""

import streamlit as st

from hateviz.ui import running, screen, shell, sidebar, training
from hateviz.workspace import retraining

shell.enter()
view = sidebar.view()
if len(view.task.classes) < 2:
    screen.next_step("A model needs at least two classes.", "Add a class", "data", {"tab": "classes"})
    st.stop()
screen.lead(retraining.state_of(view) if view.run else "There is no run yet. The linear recipe trains in seconds.")
running.jobs(lambda job: job.kind == "train" and job.arguments["dataset"] == view.data.name)

new, again = st.columns([3, 2], gap="large")
with new:
    st.subheader("A new run", anchor=False)
    training.new_run(view)
if retraining.can_retrain(view.run):
    with again:
        st.subheader("This run again", anchor=False)
        training.retrain_form(view)
if view.run:
    training.about_run(view.run)

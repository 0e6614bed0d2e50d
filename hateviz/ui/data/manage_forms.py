"""The Data page's weightier changes: splitting, erasing and deleting."""

from collections.abc import Callable

import streamlit as st

from hateviz.errors import counted, quoted
from hateviz.schema import DEV, TEST, TRAIN
from hateviz.ui.components import markup, screen
from hateviz.ui.components.markup import h
from hateviz.ui.state import address, session
from hateviz.workspace.datasets import deleting, excluding, search, splitting
from hateviz.workspace.records import Dataset
from hateviz.workspace.runs import registry


@st.dialog("This cannot be undone")
def _confirm(question: str, action: str, do: Callable[[], str]) -> None:
    screen.show(h("{}", question))
    if st.button(action, type="primary", key="confirm"):
        screen.attempt(do)


def manage_form(data: Dataset, split: str) -> None:
    storage = session.storage()

    def splits(sizes: dict[str, int]) -> str:
        return "Now: " + ", ".join(f"{n:,} in {name}" for name, n in sizes.items()) + "."

    def forget(name: str, delete: Callable[..., None], parameter: str) -> str:
        delete(storage, name)
        address.go(None, {parameter: None})
        return f"Deleted {quoted(name)}."

    left, right = st.columns(2, gap="large")
    with left:
        st.subheader("Splits", anchor=False)
        if TRAIN in data.splits and (lacking := [name for name in (DEV, TEST) if name not in data.splits]):
            shares = {name: st.slider(f"Share for {name}", 0.0, 0.45, 0.1, 0.05) for name in lacking}
            if st.button("Split train"):
                screen.attempt(lambda: splits(splitting.split_train(storage, data, shares.get(DEV), shares.get(TEST))))
        if st.button(
            markup.plain(f"Set half of {split} aside"), help="To score on, after learning from the other half."
        ):
            screen.attempt(lambda: splits(splitting.set_aside(storage, data, split)))
    with right:
        st.subheader("Erase and delete", anchor=False)
        with st.container(horizontal=True, vertical_alignment="bottom"):
            row_id = st.text_input("Erase the text of the row with this id").strip()
            if st.button("Purge", disabled=not row_id):
                rows = search.positions_of(storage, data, [row_id], split)
                _confirm(
                    f"Erase the text of row {quoted(row_id)} for good?",
                    "Erase it",
                    lambda: f"Erased {counted(excluding.purge(storage, data, rows), 'text')}.",
                )
        if runs := [run.name for run in storage.runs(data.name)]:
            with st.container(horizontal=True, vertical_alignment="bottom"):
                run = st.selectbox("Delete a run", runs)
                if st.button("Delete the run"):
                    _confirm(
                        f"Delete the run {quoted(run)} and its checkpoint?",
                        "Delete it",
                        lambda: forget(run, registry.delete_run, "run"),
                    )
        if st.button("Delete the dataset"):
            _confirm(
                f"Delete {quoted(data.name)}, with all its labels and {counted(len(runs), 'run')}?",
                "Delete it",
                lambda: forget(data.name, deleting.delete_dataset, "dataset"),
            )

"""Dataset, run, task and split are chosen once, here."""

from collections.abc import Mapping
from typing import Any

import streamlit as st

from hateviz.errors import quoted
from hateviz.ui.components import screen
from hateviz.ui.components.markup import h
from hateviz.ui.state import address, guard, session
from hateviz.ui.state.tab import this_tab
from hateviz.workspace.labels.labelling import annotator_name
from hateviz.workspace.records import Dataset
from hateviz.workspace.scope import Scope, open_scope, usual_split

_OF_A_TASK = ("label", "predicted", "class")
_OF_A_DATASET = (
    "run",
    "task",
    "split",
    "row",
    "rows",
    "term",
    "column",
    "value",
    "source",
    "against",
    "beside",
    *_OF_A_TASK,
)


def draw(pages: Mapping[str, Any]) -> None:
    storage = session.storage()
    links = st.container(gap="xxsmall")
    chosen = dict[str, str]()
    with st.container(gap="xsmall"):
        if names := storage.dataset_names():
            data = storage.dataset(address.select("Dataset", "dataset", names, names[-1], clears=_OF_A_DATASET))
            chosen["dataset"] = data.name
            if runs := [run.name for run in storage.runs(data.name)]:
                chosen["run"] = address.select("Run", "run", runs, runs[-1], help="A trained or imported model.")
            if len(data.tasks) > 1:
                chosen["task"] = address.select("Task", "task", [task.name for task in data.tasks], clears=_OF_A_TASK)
            chosen["split"] = address.select(
                "Split", "split", list(data.splits), usual_split(data), clears=("rows", "row", "target")
            )
        if session.has_sign_in():
            screen.note(session.annotator())
            screen.show(h('<form method="post" action="auth/logout"><button class="hv-link">Sign out</button></form>'))
        else:
            address.text("Labelling as", "annotator", annotator_name(), max_chars=100)
        address.switch("Blur texts", "blur", help="Until you point at them.")
    st.session_state["chosen"] = chosen
    guard.begin_draw(chosen)
    with links:
        screen.show(h('<span class="hv-brand">hateviz</span>'))
        for name, page in pages.items():
            st.page_link(page, query_params=address.of_page(name, {}), width="stretch")


def split() -> str:
    return this_tab().chosen["split"]


def dataset() -> Dataset | None:
    name = this_tab().chosen.get("dataset")
    return session.storage().dataset(name) if name else None


def scope(needs_run: bool = False) -> Scope:
    """What the sidebar has chosen. If the page cannot work on that, it says what to do next and stops."""
    data, chosen = dataset(), this_tab().chosen
    if data is None:
        screen.next_step("There is no dataset yet.", "Import or fetch one", "data", {"tab": "import"})
        st.stop()
    if not data.tasks:
        screen.next_step(f"{quoted(data.name)} has no classes yet.", "Name them", "data", {"tab": "classes"})
        st.stop()
    with screen.working("catch-up") as progress:
        opened = open_scope(
            session.storage(),
            data.name,
            run=chosen.get("run"),
            task=chosen.get("task"),
            split=chosen["split"],
            progress=progress,
        )
    if needs_run and opened.run is None:
        screen.next_step(
            f"{quoted(data.name)} has no run yet. Train one, or bring your own model on the Data page.",
            "Train a model",
            "train",
        )
        st.stop()
    return opened

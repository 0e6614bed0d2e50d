"""Dataset, run, task and split are chosen once, here."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

import streamlit as st

from hateviz.errors import HatevizError, quoted, unknown
from hateviz.ui.components import screen
from hateviz.ui.components.markup import h
from hateviz.ui.state import address, guard, session
from hateviz.ui.state.tab import this_tab
from hateviz.workspace.labels.labelling import annotator_name
from hateviz.workspace.records import Dataset
from hateviz.workspace.scope import Scope, open_scope, usual_split


class UnknownChoiceError(HatevizError):
    """The address names a dataset, run, task or split that is not there. Nothing else is shown in its place."""

    def __init__(self, name: str, value: str, options: Sequence[str], instead: str | None) -> None:
        super().__init__(f"{unknown(name, value, options)} It may have been deleted or renamed.")
        self.way_on = f"Open {quoted(instead)}" if instead else "Go on without it"
        self.changes = address.of_dataset(instead) if name == "dataset" else {name: instead}


def _choose(
    name: str, options: Sequence[str], usual: str | None, clears: Sequence[str] = (), is_shown: bool = True, **more: Any
) -> str | None:
    value = address.get(name) or usual
    instead = usual if usual in options else next(reversed(options), None)
    if value and value not in options and value == this_tab().chosen.get(name) and guard.has_just_acted():
        st.query_params.pop(name, None)  # this tab deleted or renamed it, and has been told so
        value = instead
    if options and is_shown:
        address.dropdown(name.capitalize(), name, options, value if value in options else None, clears, **more)
    if value and value not in options:
        raise UnknownChoiceError(name, value, options, instead)
    return value if is_shown else None


def _usual_dataset(names: Sequence[str]) -> str | None:
    """For an address that names none. A tab keeps to its first, whatever others import or delete meanwhile."""
    tab = this_tab()
    if address.get("run") and not address.get("dataset"):
        with suppress(HatevizError):
            return session.storage().run(address.get("run")).dataset
    usual = tab.usual_dataset or next(reversed(names), None)
    tab.usual_dataset = usual if usual in names else None  # its loss is told once
    return usual


def _choices() -> Iterator[tuple[str, str | None]]:
    storage = session.storage()
    names = storage.dataset_names()
    if name := _choose("dataset", names, _usual_dataset(names)):
        yield "dataset", name
        data = storage.dataset(name)
        runs, tasks = [run.name for run in storage.runs(name)], [task.name for task in data.tasks]
        yield "run", _choose("run", runs, next(reversed(runs), None), help="A trained or imported model.")
        yield "task", _choose("task", tasks, next(iter(tasks), None), address.OF_A_TASK, is_shown=len(tasks) > 1)
        yield "split", _choose("split", list(data.splits), usual_split(data), address.OF_A_SPLIT)


def draw(pages: Mapping[str, Any]) -> UnknownChoiceError | None:
    """If it returns an error, the page must show that and nothing else."""
    links = st.container(gap="xxsmall")
    chosen, error = dict[str, str](), None
    with st.container(gap="xsmall"):
        try:
            for name, value in _choices():
                chosen |= {name: value} if value else {}
        except UnknownChoiceError as unknown_choice:
            error = unknown_choice
        if session.has_sign_in():
            screen.note(session.annotator())
            screen.show(h('<form method="post" action="auth/logout"><button class="hv-link">Sign out</button></form>'))
        else:
            address.text("Labelling as", "annotator", annotator_name(), max_chars=100)
        address.switch("Blur texts", "blur", help="Until you point at them.")
    guard.begin_draw(chosen)
    with links:
        screen.show(h('<span class="hv-brand">hateviz</span>'))
        for name, page in pages.items():
            st.page_link(page, query_params=address.of_page(name, error.changes if error else {}), width="stretch")
    return error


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

"""The Data page's weightier changes: splitting, erasing and deleting. Nothing is chosen for the visitor."""

from collections.abc import Mapping

import numpy as np
import streamlit as st

from hateviz.errors import counted, quoted
from hateviz.schema import DEV, TEST, TRAIN
from hateviz.ui.components import context, markup, screen, vectors
from hateviz.ui.components.markup import h
from hateviz.ui.state import address, session
from hateviz.workspace import contents
from hateviz.workspace.datasets import deleting, purging, search, splitting
from hateviz.workspace.records import Dataset
from hateviz.workspace.runs import registry

_FOR_GOOD = "This cannot be undone."


def _sizes(splits: Mapping[str, int]) -> str:
    return "Now: " + ", ".join(f"{n:,} in {name}" for name, n in splits.items()) + "."


def _choose(label: str, options: Mapping[str, str], data: Dataset) -> str | None:
    """`options` has each choice's title. The box is empty again once they change."""
    key = f"{label}-{data.id}-{list(options)}"
    return st.selectbox(label, list(options), index=None, format_func=options.__getitem__, key=key)


def _split_titles(data: Dataset) -> dict[str, str]:
    return {split: f"{split} ({counted(n, 'row')})" for split, n in data.splits.items()}


def _split_train(data: Dataset) -> None:
    if TRAIN not in data.splits or not (lacking := [name for name in (DEV, TEST) if name not in data.splits]):
        return
    shares = {name: st.slider(f"Share for {name}", 0.0, 0.45, 0.1, 0.05) for name in lacking}
    screen.action(
        "Split train",
        lambda: _sizes(splitting.split_train(session.storage(), data, shares.get(DEV), shares.get(TEST))),
        controls={name: f"Share for {name}" for name in (DEV, TEST)},
    )


def _set_aside(data: Dataset) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        split = _choose("Set half of a split aside", _split_titles(data), data) or ""
        screen.action(
            "Set aside",
            lambda: _sizes(splitting.set_aside(session.storage(), data, split)),
            ask=f"Move half of {quoted(split)} to {quoted(splitting.held_out_name(split))}? {_FOR_GOOD}",
            confirm="Move them",
            disabled=not split,
        )
    screen.note("The half that is set aside is for scoring, after a run has learned from the other half.")


def _purge(data: Dataset) -> None:
    storage, line = session.storage(), st.container(horizontal=True, vertical_alignment="bottom")
    row_id = line.text_input("Erase the text of the row with this id", key=f"purge-{data.id}").strip()
    positions = search.with_id(storage, data, row_id) if row_id else []
    if len(positions) > 1:
        with line:
            split = _choose("Its split", {name: name for name in map(data.split_at, positions)}, data)
        positions = [position for position in positions if data.split_at(position) == split]
    elif row_id and not positions:
        screen.notice(f"{quoted(data.name)} has no row with the id {quoted(row_id)}.", "bad")
    chosen = np.array(positions, dtype=np.int64)
    for text, turns in zip(storage.texts(data, chosen), storage.contexts(data, chosen), strict=True):
        screen.show(h('<div class="hv-row">{}{}</div>', context.above(turns), markup.tweet(text, 280)))

    def purge() -> str:
        with screen.working("purge") as progress:
            result = purging.purge(storage, data, chosen, progress)
        return " ".join([f"Erased the text of row {quoted(row_id)}.", *result.get("warnings", ())])

    ask = f"Erase the text of row {quoted(row_id)}? {_FOR_GOOD}"
    screen.action("Purge", purge, on=chosen, ask=ask, confirm="Erase it", draw=line.button, disabled=not positions)


def _remove_split(data: Dataset) -> None:
    storage, line, count = session.storage(), st.container(horizontal=True, vertical_alignment="bottom"), 0
    with line:
        split = _choose("Remove a split", _split_titles(data), data) or ""
    with screen.refusals():
        count = int(deleting.rows_to_remove(storage, data, split).sum()) if split else 0

    def remove() -> str:
        result = deleting.remove_split(storage, data, split)
        address.go(None, {"split": None})
        return f"Removed {quoted(split)}. {_sizes(result['splits'])}"

    aside = ", counting those set aside from it" if count > data.splits.get(split, 0) else ""
    ask = f"Delete {quoted(split)} from {quoted(data.name)}: {counted(count, 'row')} and their labels{aside}?"
    screen.action(
        "Remove the split", remove, ask=f"{ask} {_FOR_GOOD}", confirm="Remove it", draw=line.button, disabled=not count
    )


def _delete_run(data: Dataset) -> None:
    storage = session.storage()
    runs = {run["name"]: f"{run['name']} ({run['recipe']})" for run in contents.list_runs(storage, data.name)}

    def delete() -> str:
        registry.delete_run(storage, name)
        address.go(None, {"run": None})
        return f"Deleted the run {quoted(name)}."

    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = _choose("Delete a run", runs, data) or ""
        ask = f"Delete the run {quoted(name)} and its checkpoint? {_FOR_GOOD}"
        screen.action("Delete the run", delete, ask=ask, confirm="Delete it", disabled=not name)


def _delete_dataset(shown: Dataset) -> None:
    storage = session.storage()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = _choose("Delete a dataset", {name: name for name in storage.dataset_names()}, shown)
        if name is None:
            st.button("Delete the dataset", disabled=True)
            return
        data = storage.dataset(name)

        def delete() -> str:
            deleting.delete_dataset(storage, data)
            if data.id == shown.id:
                address.go(None, dict.fromkeys(address.of_dataset(data.name)))
            return f"Deleted the dataset {quoted(data.name)}."

        holds = f"{counted(len(data), 'row')}, their labels and {counted(len(storage.runs(name)), 'run')}"
        ask = f"Delete {quoted(name)}, with its {holds}? {_FOR_GOOD}"
        screen.action("Delete the dataset", delete, on=data.id, ask=ask, confirm="Delete it")


def manage_form(data: Dataset) -> None:
    left, right = st.columns(2, gap="large")
    with left:
        st.subheader("Splits", anchor=False)
        _split_train(data)
        _set_aside(data)
        _remove_split(data)
        st.subheader("Sentence vectors", anchor=False)
        vectors.form(data)
    with right:
        st.subheader("Erase and delete", anchor=False)
        _purge(data)
        _delete_run(data)
        _delete_dataset(data)

"""The Data page's ways out, and its edits to a dataset."""

import re
import shutil
import tempfile
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import streamlit as st

from hateviz.errors import counted, quoted
from hateviz.formats.write import FORMATS
from hateviz.schema import DEV, TEST, TRAIN, Task
from hateviz.store.datasets import Dataset
from hateviz.ui import address, markup, screen, session
from hateviz.ui.markup import chip, h, joined, table
from hateviz.workspace import classes, exporting, labelling, outside, registering, splitting
from hateviz.workspace.exporting import ExportOptions
from hateviz.workspace.view import View

_CONTENTS = {
    "all": "Every row, with today's labels",
    "changed": "Only the changed rows, with who and when",
    "log": "The whole log of label events",
}


def file_name(stem: str, suffix: str) -> str:
    return (re.sub(r"[^\w-]+", "_", stem).strip("_") or "hateviz") + f".{suffix}"


def _bytes_of(suffix: str, write: Callable[[Path], object]) -> Callable[[], bytes]:
    """With no suffix, `write` makes a folder, which is zipped."""

    def make() -> bytes:
        with tempfile.TemporaryDirectory() as folder:
            write(path := Path(folder) / f"export{'.' * bool(suffix)}{suffix}")
            return (path if suffix else Path(shutil.make_archive(str(path), "zip", path))).read_bytes()

    return make


def export_form(data: Dataset) -> None:
    home = session.home()
    screen.lead(
        f"{counted(int(exporting.changed_rows(data).sum()), 'row')} of {len(data):,} have a corrected label. "
        f"Ids, columns, order and spelling come back as they went in."
    )
    with st.container(horizontal=True):
        contents = st.selectbox("Contents", list(_CONTENTS), format_func=_CONTENTS.__getitem__, width=360)
        split = st.selectbox("Splits", [None, *data.splits], format_func=lambda name: name or "All", width=180)
        own = exporting.original_dialect(home, data, split).format
        can_be_folder = own not in FORMATS and contents == "all" and len(data.tasks) == 1
        formats = list(dict.fromkeys([*[own] * (own in FORMATS or can_be_folder), *FORMATS]))
        kind = st.selectbox(
            "Format", formats, format_func=lambda name: name + ", as it came in" * (name == own), width=240
        )
    suffix = kind if kind in FORMATS else ""
    with st.container(horizontal=True, gap="medium"):
        no_text = st.checkbox(
            "Leave out the text", disabled=not suffix, help="Twitter's terms ask this of shared corpora."
        )
        no_excluded, with_split = (
            st.checkbox("Leave out excluded rows"),
            st.checkbox("Add a split column", disabled=not suffix),
        )
    options = ExportOptions(
        split,
        contents == "changed",
        contents == "log",
        not (no_text and suffix),
        not no_excluded,
        with_split and bool(suffix),
    )
    for warning in exporting.gaps(data):
        screen.notice(warning, "warn")
    with st.container(horizontal=True):
        screen.download(
            "Download",
            file_name(data.name, suffix or "zip"),
            _bytes_of(suffix, lambda path: exporting.export(home, data.name, path, options)),
            type="primary",
        )
        if kind in ("csv", "tsv"):
            safe = replace(options, spreadsheet_safe=True)
            screen.download(
                "Download for a spreadsheet",
                file_name(f"{data.name}-spreadsheet", kind),
                _bytes_of(kind, lambda path: exporting.export(home, data.name, path, safe)),
            )
    if kind in ("csv", "tsv"):
        screen.note(
            "The first is exact, for scripts. In the second, a cell that starts with =, +, - or @ gains an "
            "apostrophe, so that no spreadsheet runs it."
        )


def run_download(view: View) -> None:
    if view.run and view.run.origin.checkpoint:
        screen.download(
            "Download this run's checkpoint",
            file_name(view.run.name, "zip"),
            _bytes_of("", lambda path: outside.export_run(view, path)),
        )


def _edit(title: str, action: str, fields: Callable[[], Callable[[], object]]) -> None:
    with st.form(title, clear_on_submit=True):
        screen.show(h("<h4>{}</h4>", title))
        do = fields()
        if st.form_submit_button(action):
            screen.attempt(
                lambda: (
                    f"{title}: done."
                    if do() in (None, 0)
                    else "Merged. Where the two tasks differed, the kept task's label stands."
                )
            )


def _add_task(data: Dataset) -> Callable[[], object]:
    name, names = (
        st.text_input("Task name", "" if data.tasks else "label"),
        st.text_input("Classes, the harmless one first", placeholder="none, offensive, hateful"),
    )
    places = [None, *((task.name, own) for task in data.tasks for own in task.classes)]
    under = (
        st.selectbox(
            "Applies to",
            places,
            format_func=lambda place: "Every row" if place is None else f"Rows where {place[0]} is {place[1]}",
        )
        if data.tasks
        else None
    )
    return lambda: classes.add_task(
        session.home(),
        data.name,
        name,
        [part for part in names.split(",") if part.strip()],
        under and under[0],
        under[1:] if under else (),
    )


def classes_form(data: Dataset, task: Task | None) -> None:
    home = session.home()
    if task is None:
        screen.lead(f"{quoted(data.name)} came with no labels. Name its classes, and you can start labelling.")
        _edit("Add a task", "Add the task", lambda: _add_task(data))
        return
    rows = (
        [own.name, joined((chip(own, label) for label in range(len(own.classes))), " "), own.parent or ""]
        for own in data.tasks
    )
    screen.show(table("Tasks", ["Task", "Classes", "Nested in"], rows))
    if (data.current[task.name] == -1).all():
        screen.next_step("No row has a label yet.", "Start labelling", "relabel")
    names = [own.name for own in data.tasks]

    def bind(change: Callable[..., object], *values: str) -> Callable[[], object]:
        return lambda: change(home, data.name, *values)

    first, second, third = st.columns(3)
    with first:
        _edit(
            f"Add a class to {task.name}",
            "Add the class",
            lambda: bind(classes.add_class, task.name, st.text_input("New class")),
        )
        _edit("Add a task", "Add the task", lambda: _add_task(data))
    with second:
        _edit(
            "Rename a class",
            "Rename the class",
            lambda: bind(
                classes.rename_class,
                task.name,
                st.selectbox("Class to rename", task.classes),
                st.text_input("Its new name"),
            ),
        )
        _edit(
            "Rename a task",
            "Rename the task",
            lambda: bind(
                classes.rename_task, st.selectbox("Task to rename", names), st.text_input("The task's new name")
            ),
        )
    with third:
        _edit(
            "Merge two classes",
            "Merge the classes",
            lambda: bind(
                classes.merge_classes,
                task.name,
                st.selectbox("Count this class", task.classes),
                st.selectbox("As this one", task.classes[::-1]),
            ),
        )
        if len(names) > 1:
            _edit(
                "Merge two tasks",
                "Merge the tasks",
                lambda: bind(
                    classes.merge_tasks,
                    st.selectbox("Move this task's labels", names[::-1]),
                    st.selectbox("Into this one", names),
                    session.annotator(),
                ),
            )


@st.dialog("This cannot be undone")
def _confirm(question: str, action: str, do: Callable[[], str]) -> None:
    screen.show(h("{}", question))
    if st.button(action, type="primary", key="confirm"):
        screen.attempt(do)


def manage_form(data: Dataset, split: str) -> None:
    home = session.home()

    def splits(sizes: dict[str, int]) -> str:
        return "Now: " + ", ".join(f"{n:,} in {name}" for name, n in sizes.items()) + "."

    def forget(name: str, delete: Callable[..., None], parameter: str) -> str:
        delete(home, name)
        address.go(None, {parameter: None})
        return f"Deleted {quoted(name)}."

    left, right = st.columns(2, gap="large")
    with left:
        st.subheader("Splits", anchor=False)
        if TRAIN in data.splits and (lacking := [name for name in (DEV, TEST) if name not in data.splits]):
            shares = {name: st.slider(f"Share for {name}", 0.0, 0.45, 0.1, 0.05) for name in lacking}
            if st.button("Split train"):
                screen.attempt(
                    lambda: splits(splitting.split_train(home, data.name, shares.get(DEV), shares.get(TEST)))
                )
        if st.button(
            markup.plain(f"Set half of {split} aside"), help="To score on, after learning from the other half."
        ):
            screen.attempt(lambda: splits(splitting.set_aside(home, data.name, split)))
    with right:
        st.subheader("Erase and delete", anchor=False)
        with st.container(horizontal=True, vertical_alignment="bottom"):
            row_id = st.text_input("Erase the text of the row with this id").strip()
            if st.button("Purge", disabled=not row_id):
                rows = labelling.positions_of(home, data, [row_id], split)
                _confirm(
                    f"Erase the text of row {quoted(row_id)} for good?",
                    "Erase it",
                    lambda: f"Erased {counted(splitting.purge(home, data.name, rows), 'text')}.",
                )
        if runs := [run.name for run in home.runs(data.name)]:
            with st.container(horizontal=True, vertical_alignment="bottom"):
                run = st.selectbox("Delete a run", runs)
                if st.button("Delete the run"):
                    _confirm(
                        f"Delete the run {quoted(run)} and its checkpoint?",
                        "Delete it",
                        lambda: forget(run, registering.delete_run, "run"),
                    )
        if st.button("Delete the dataset"):
            _confirm(
                f"Delete {quoted(data.name)}, with all its labels and {counted(len(runs), 'run')}?",
                "Delete it",
                lambda: forget(data.name, registering.delete_dataset, "dataset"),
            )

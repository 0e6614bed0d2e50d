"""The Data page's edits: classes, tasks, splits, and deleting."""

from collections.abc import Callable

import streamlit as st

from hateviz.errors import counted, quoted
from hateviz.schema import DEV, TEST, TRAIN, Task
from hateviz.store.datasets import Dataset
from hateviz.ui import address, markup, screen, session
from hateviz.ui.markup import chip, h, joined, table
from hateviz.workspace import classes, labelling, registering, splitting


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

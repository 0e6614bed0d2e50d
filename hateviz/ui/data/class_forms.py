"""The Data page's forms for classes and tasks."""

from collections.abc import Callable

import streamlit as st

from hateviz.errors import quoted
from hateviz.schema import Task
from hateviz.ui.components import screen
from hateviz.ui.components.markup import chip, h, joined, table
from hateviz.ui.state import session
from hateviz.workspace.datasets import classes
from hateviz.workspace.records import Dataset


def _edit(title: str, action: str, fields: Callable[[], Callable[[], object]], done: str) -> None:
    """`fields` draws the form's fields, and returns the change that they ask for."""
    with st.form(title, clear_on_submit=True):
        screen.show(h("<h4>{}</h4>", title))
        change = fields()
        if st.form_submit_button(action):
            with screen.refusals():
                change()
                screen.redraw(done)


def _add_task(data: Dataset) -> Callable[[], object]:
    name = st.text_input("Task name", "" if data.tasks else "label")
    names = st.text_input("Classes, the harmless one first", placeholder="none, offensive, hateful")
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
        session.storage(),
        data.name,
        name,
        [part for part in names.split(",") if part.strip()],
        under and under[0],
        under[1:] if under else (),
    )


def classes_form(data: Dataset, task: Task | None) -> None:
    storage = session.storage()
    if task is None:
        screen.lead(f"{quoted(data.name)} came with no labels. Name its classes, and you can start labelling.")
        _edit("Add a task", "Add the task", lambda: _add_task(data), "The task is added.")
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
        return lambda: change(storage, data.name, *values)

    first, second, third = st.columns(3)
    with first:
        _edit(
            f"Add a class to {task.name}",
            "Add the class",
            lambda: bind(classes.add_class, task.name, st.text_input("New class")),
            "The class is added.",
        )
        _edit("Add a task", "Add the task", lambda: _add_task(data), "The task is added.")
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
            "The class is renamed, in exports too.",
        )
        _edit(
            "Rename a task",
            "Rename the task",
            lambda: bind(
                classes.rename_task, st.selectbox("Task to rename", names), st.text_input("The task's new name")
            ),
            "The task is renamed, in exports too.",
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
            "The classes are merged, in labels and predictions.",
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
                "The tasks are merged. Where they differed, the kept task's label stands.",
            )

"""The Data page's forms for classes and tasks."""

from collections.abc import Callable, Sequence
from functools import partial

import streamlit as st

from hateviz.errors import quoted
from hateviz.schema import UNLABELLED, Task
from hateviz.ui.components import screen
from hateviz.ui.components.markup import chip, h, joined, table
from hateviz.ui.state import session
from hateviz.workspace.datasets import classes
from hateviz.workspace.records import Dataset

Change = Callable[..., object]


def _form(
    data: Dataset, title: str, action: str, fields: Callable[[], Sequence[object]], change: Change, done: str
) -> None:
    """`fields` draws the form's fields, and returns their values, which `change` takes."""
    with st.form(title, clear_on_submit=True):
        screen.show(h("<h4>{}</h4>", title))
        values = session.storage(), data, *fields()
        screen.action(action, partial(change, *values), done, draw=st.form_submit_button)


def _add_task(data: Dataset) -> None:
    def fields() -> Sequence[object]:
        name = st.text_input("Task name", "" if data.tasks else "label")
        names = st.text_input("Classes, the harmless one first", placeholder="none, offensive, hateful")
        places = {f"Rows where {t.name} is {name}": (t.name, [name]) for t in data.tasks for name in t.classes}
        place = st.selectbox("Applies to", ["Every row", *places]) if data.tasks else ""
        return name, [part for part in names.split(",") if part.strip()], *places.get(place, ())

    _form(data, "Add a task", "Add the task", fields, classes.add_task, "The task is added.")


def classes_form(data: Dataset, task: Task | None) -> None:
    if task is None:
        screen.lead(f"{quoted(data.name)} came with no labels. Name its classes, and you can start labelling.")
        _add_task(data)
        return
    rows = (
        [t.name, joined((chip(t, label) for label in range(len(t.classes))), " "), t.parent or ""] for t in data.tasks
    )
    screen.show(table("Tasks", ["Task", "Classes", "Nested in"], rows))
    if (data.current[task.name] == UNLABELLED).all():
        screen.next_step("No row has a label yet.", "Start labelling", "relabel")
    names = [other.name for other in data.tasks]
    first, second, third = st.columns(3)
    with first:
        _form(
            data,
            f"Add a class to {task.name}",
            "Add the class",
            lambda: (task.name, st.text_input("New class")),
            classes.add_class,
            "The class is added.",
        )
        _add_task(data)
    with second:
        _form(
            data,
            "Rename a class",
            "Rename the class",
            lambda: (task.name, st.selectbox("Class to rename", task.classes), st.text_input("Its new name")),
            classes.rename_class,
            "The class is renamed, in exports too.",
        )
        _form(
            data,
            "Rename a task",
            "Rename the task",
            lambda: (st.selectbox("Task to rename", names), st.text_input("The task's new name")),
            classes.rename_task,
            "The task is renamed, in exports too.",
        )
    with third:
        _form(
            data,
            "Merge two classes",
            "Merge the classes",
            lambda: (
                task.name,
                st.selectbox("Count this class", task.classes),
                st.selectbox("As this one", task.classes[::-1]),
            ),
            classes.merge_classes,
            "The classes are merged, in labels and predictions.",
        )
        if len(names) > 1:
            _form(
                data,
                "Merge two tasks",
                "Merge the tasks",
                lambda: (st.selectbox("Move this task's labels", names[::-1]), st.selectbox("Into this one", names)),
                partial(classes.merge_tasks, annotator=session.annotator()),
                "The tasks are merged. Where they differed, the kept task's label stands.",
            )

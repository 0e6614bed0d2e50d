"""The forms for classes and tasks."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import streamlit as st

from hateviz.errors import counted, quoted
from hateviz.schema import TRAIN, UNLABELLED, Task
from hateviz.ui.components import screen
from hateviz.ui.components.markup import chip, h, joined, table
from hateviz.ui.state import session
from hateviz.workspace.datasets import classes
from hateviz.workspace.labels import merging, undoing
from hateviz.workspace.records import Dataset

_CLASSES = "Classes, the harmless one first"
_UNDOABLE = "Undo it under Classes on the Data page."


@contextmanager
def _form(title: str, data: Dataset) -> Iterator[None]:
    """It is emptied once a change has been made, and keeps what was typed after a refusal."""
    with st.form(f"{title}-{data.id}-{data.revision}"):
        screen.show(h("<h4>{}</h4>", title))
        yield


def _submit(label: str, change: Callable[[], object], done: str, **controls: str) -> None:
    screen.action(label, change, done, controls=controls, draw=st.form_submit_button)


def _names(label: str, key: str, placeholder: str = "none, offensive, hateful") -> list[str]:
    typed = st.text_input(label, placeholder=placeholder, help="Put commas between them.", key=key)
    return [name for name in typed.split(",") if name.strip()]


def _pick(label: str, options: Sequence[str], data: Dataset) -> str:
    return st.selectbox(label, options, index=None, key=f"{label}-{data.id}-{data.revision}") or ""


def _add_task(data: Dataset) -> None:
    with _form("Add a task", data):
        name = st.text_input("Task name", "" if data.tasks else "label")
        names = _names(_CLASSES, f"task-classes-{data.revision}")
        places = {f"Rows where {t.name} is {own}": (t.name, [own]) for t in data.tasks for own in t.classes}
        place = st.selectbox("Applies to", ["Every row", *places]) if places else ""
        parent, under = places.get(place, (None, []))
        _submit(
            "Add the task",
            lambda: classes.add_task(session.storage(), data, name, names, parent, under),
            "The task is added.",
        )


def _add_classes(data: Dataset, task: Task) -> None:
    label = "New classes" if task.classes else _CLASSES
    with _form(f"Add classes to {task.name}", data):
        names = _names(label, f"new-classes-{data.revision}", *(["one, or several"] if task.classes else []))
        _submit(
            "Add the classes",
            lambda: classes.add_classes(session.storage(), data, task.name, names),
            f"{counted(len(names), 'class', 'classes')} added.",
            name=label,
        )


def name_classes(data: Dataset, task: Task | None) -> None:
    """All that can be done before there are two classes to choose from."""
    if task and task.classes:
        screen.lead(f"{quoted(task.name)} has only the class {quoted(task.classes[0])}. Name the others to label.")
    else:
        subject = f"{quoted(task.name)} has no classes yet" if task else f"{quoted(data.name)} came with no labels"
        screen.lead(f"{subject}. Name its classes, and you can start labelling.")
    with st.container(width=640):
        if task:
            _add_classes(data, task)
        else:
            _add_task(data)


def _rename_class(data: Dataset, task: Task) -> None:
    with _form("Rename a class", data):
        name, new_name = st.selectbox("Class to rename", task.classes), st.text_input("Its new name")
        _submit(
            "Rename the class",
            lambda: classes.rename_class(session.storage(), data, task.name, name, new_name),
            "The class is renamed, in exports too.",
        )


def _rename_task(data: Dataset) -> None:
    with _form("Rename a task", data):
        name = st.selectbox("Task to rename", [task.name for task in data.tasks])
        new_name = st.text_input("The task's new name")
        _submit(
            "Rename the task",
            lambda: classes.rename_task(session.storage(), data, name, new_name),
            "The task is renamed, in exports too.",
        )


def _merge_classes(data: Dataset, task: Task) -> None:
    screen.show(h("<h4>Merge two classes</h4>"))
    name = _pick("Count this class", task.classes, data)
    into = _pick("As this one", task.classes, data)
    rows = counted(int((data.current[task.name] == task.index(name)).sum()) if name else 0, "row")
    screen.action(
        "Merge the classes",
        lambda: merging.merge_classes(session.storage(), data, task.name, name, into, session.annotator()),
        f"{quoted(name)} now counts as {quoted(into)}. {_UNDOABLE}",
        ask=f"Count {quoted(name)} ({rows}) as {quoted(into)}, in labels, predictions and exports? This can be undone.",
        confirm="Merge them",
        disabled=not (name and into),
    )


def _merge_tasks(data: Dataset) -> None:
    screen.show(h("<h4>Merge two tasks</h4>"))
    names = [task.name for task in data.tasks]
    name, into = _pick("Move this task's labels", names, data), _pick("Into this one", names, data)

    def merge() -> str:
        differed = merging.merge_tasks(session.storage(), data, name, into, session.annotator())["differed"]
        return f"The tasks are merged. They differed on {counted(differed, 'row')}. {_UNDOABLE}"

    screen.action(
        "Merge the tasks",
        merge,
        ask=f"Fill the unlabelled rows of {quoted(into)} from {quoted(name)}, and remove {quoted(name)}? "
        f"Where both have a label, that of {quoted(into)} stands. This can be undone.",
        confirm="Merge them",
        disabled=not (name and into),
    )


def _last_merge(data: Dataset) -> None:
    if merges := merging.in_force(session.storage(), data):
        last = merges[-1]
        with st.container(horizontal=True, vertical_alignment="center"):
            screen.action(
                "Undo the merge",
                lambda: undoing.undo(session.storage(), data, session.annotator(), of=last.version).message,
                on=last.version,
            )
            screen.note(f"Takes back {last.description}. Labels that were given since stay.")


def classes_form(data: Dataset, task: Task | None) -> None:
    if task is None or (len(task.classes) < 2 and len(data.tasks) == 1):
        name_classes(data, task)
        return
    rows = (
        [t.name, joined((chip(t, label) for label in range(len(t.classes))), " "), t.parent or ""] for t in data.tasks
    )
    screen.show(table("Tasks", ["Task", "Classes", "Nested in"], rows))
    _last_merge(data)
    if (data.current[task.name] == UNLABELLED).all():
        split = {"split": TRAIN} if TRAIN in data.splits else {}
        screen.next_step("No row has a label yet.", "Start labelling", "relabel", split | {"queue": "unlabelled"})
    first, second, third = st.columns(3)
    with first:
        _add_classes(data, task)
        _add_task(data)
    with second:
        if task.classes:
            _rename_class(data, task)
        _rename_task(data)
    with third:
        if len(task.classes) > 2:
            with st.container(border=True):
                _merge_classes(data, task)
        if len(data.tasks) > 1:
            with st.container(border=True):
                _merge_tasks(data)

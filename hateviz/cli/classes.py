"""Commands for classes and tasks."""

from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from hateviz.cli import common
from hateviz.cli.common import app, command
from hateviz.cli.labels import Annotator

if TYPE_CHECKING:
    from hateviz.api.workspace import Workspace

tasks = Typer(help="Add, rename or merge tasks.")
classes = Typer(help="Add, rename or merge classes.")
app.add_typer(tasks, name="task")
app.add_typer(classes, name="class")


@command("add", group=tasks)
def add_task(
    workspace: "Workspace",
    dataset: common.DatasetName,
    name: str,
    class_names: Annotated[list[str], Argument(metavar="CLASS...")],
    parent: Annotated[str | None, Option(metavar="TASK", help="The task that it is nested in.")] = None,
    under: Annotated[
        list[str] | None, Option(metavar="CLASS", help="A class of the parent under which it applies.")
    ] = None,
) -> object:
    """Add a task, with the harmless class first."""
    return workspace.add_task(dataset, name, class_names, parent=parent, under=under or ())


@command("rename", group=tasks)
def rename_task(workspace: "Workspace", dataset: common.DatasetName, name: str, new_name: str) -> object:
    """Rename a task, and its column in exports."""
    return workspace.rename_task(dataset, name, new_name)


@command("merge", group=tasks, asks="Merge the task {name} into {into}?", only_at_terminal=True)
def merge_tasks(
    workspace: "Workspace", dataset: common.DatasetName, name: str, into: str, annotator: Annotator = None
) -> object:
    """Fill one task's unlabelled rows from another, which then goes. `undo` takes it back."""
    return workspace.merge_tasks(dataset, name, into, annotator=annotator)


@command("add", group=classes)
def add_class(
    workspace: "Workspace",
    dataset: common.DatasetName,
    name: Annotated[list[str], Argument(metavar="NAME...")],
    task: common.TaskName = None,
) -> object:
    """Add one class or several."""
    return workspace.add_class(dataset, name, task=task)


@command("rename", group=classes)
def rename_class(
    workspace: "Workspace", dataset: common.DatasetName, name: str, new_name: str, task: common.TaskName = None
) -> object:
    """Rename a class, in exports too."""
    return workspace.rename_class(dataset, name, new_name, task=task)


@command("merge", group=classes, asks="Count the class {name} as {into}?", only_at_terminal=True)
def merge_classes(
    workspace: "Workspace",
    dataset: common.DatasetName,
    name: str,
    into: str,
    task: common.TaskName = None,
    annotator: Annotator = None,
) -> object:
    """Count one class as another, in labels and predictions. `undo` takes it back."""
    return workspace.merge_classes(dataset, name, into, task=task, annotator=annotator)

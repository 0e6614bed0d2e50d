"""Commands for labels, classes and tasks."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Context, Option, Typer

from hateviz.cli import common
from hateviz.cli.common import AsJson, DatasetName, TaskName, answer, app

Annotator = Annotated[str | None, Option(metavar="NAME", help="Else HATEVIZ_ANNOTATOR, else your login name.")]

tasks = Typer(help="Add, rename or merge tasks.")
classes = Typer(help="Add, rename or merge classes.")
app.add_typer(tasks, name="task")
app.add_typer(classes, name="class")


@app.command()
def queue(
    context: Context,
    dataset: DatasetName,
    split: common.Split,
    strategy: Annotated[
        str, Option(help="errors, suspect, repair, uncertain, conflicts, disputed, unlabelled, random or unsure")
    ],
    run: Annotated[str | None, Option(help="Else the newest, where one is needed.")] = None,
    limit: common.Limit = None,
    task: TaskName = None,
    vectors: common.Vectors = "wordllama",
    seed: common.Seed = 0,
    json: AsJson = False,
) -> None:
    """List the rows to label first."""
    answer(
        context,
        json,
        lambda w: w.queue(dataset, split, strategy, run=run, task=task, limit=limit, vectors=vectors, seed=seed),
    )


@app.command()
def relabel(
    context: Context,
    dataset: DatasetName,
    file: Annotated[Path, Argument(help="Columns: id, and one for each task.")],
    annotator: Annotator = None,
    task: TaskName = None,
    split: Annotated[str | None, Option(help="The split, where several have the same id.")] = None,
    column: Annotated[
        list[str] | None, Option(metavar="COL", help="A column of one annotator's answers, named after them.")
    ] = None,
    encoding: common.Encoding = None,
    delimiter: common.Delimiter = None,
    quoting: common.Quoting = None,
    sheet: common.Sheet = None,
    json: AsJson = False,
) -> None:
    """Apply a file of labels, whole or not at all."""
    reading: dict[str, Any] = {"encoding": encoding, "delimiter": delimiter, "quoting": quoting, "sheet": sheet}
    answer(
        context,
        json,
        lambda w: w.relabel(
            dataset, file, annotator=annotator, task=task, split=split, columns=column or (), **reading
        ),
    )


@app.command()
def undo(
    context: Context,
    dataset: DatasetName,
    annotator: Annotator = None,
    redo: Annotated[bool, Option("--redo", help="Bring it back.")] = False,
    json: AsJson = False,
) -> None:
    """Take back your last labels."""
    answer(context, json, lambda w: w.undo(dataset, annotator=annotator, redo=redo))


@app.command()
def agreement(context: Context, dataset: DatasetName, task: TaskName = None, json: AsJson = False) -> None:
    """Measure how far annotators agree."""
    answer(context, json, lambda w: w.agreement(dataset, task=task))


@tasks.command("add")
def add_task(
    context: Context,
    dataset: DatasetName,
    name: str,
    class_names: Annotated[list[str], Argument(metavar="CLASS...")],
    parent: Annotated[str | None, Option(metavar="TASK", help="The task that it is nested in.")] = None,
    under: Annotated[
        list[str] | None, Option(metavar="CLASS", help="A class of the parent under which it applies.")
    ] = None,
    json: AsJson = False,
) -> None:
    """Add a task, with the harmless class first."""
    answer(context, json, lambda w: w.add_task(dataset, name, class_names, parent=parent, under=under or ()))


@tasks.command("rename")
def rename_task(context: Context, dataset: DatasetName, name: str, new_name: str, json: AsJson = False) -> None:
    """Rename a task, and its column in exports."""
    answer(context, json, lambda w: w.rename_task(dataset, name, new_name))


@tasks.command("merge")
def merge_tasks(context: Context, dataset: DatasetName, name: str, into: str, json: AsJson = False) -> None:
    """Fill one task's unlabelled rows from another, which then goes."""
    answer(context, json, lambda w: w.merge_tasks(dataset, name, into))


@classes.command("add")
def add_class(context: Context, dataset: DatasetName, name: str, task: TaskName = None, json: AsJson = False) -> None:
    """Add a class."""
    answer(context, json, lambda w: w.add_class(dataset, name, task=task))


@classes.command("rename")
def rename_class(
    context: Context, dataset: DatasetName, name: str, new_name: str, task: TaskName = None, json: AsJson = False
) -> None:
    """Rename a class, in exports too."""
    answer(context, json, lambda w: w.rename_class(dataset, name, new_name, task=task))


@classes.command("merge")
def merge_classes(
    context: Context, dataset: DatasetName, name: str, into: str, task: TaskName = None, json: AsJson = False
) -> None:
    """Count one class as another, in labels and predictions."""
    answer(context, json, lambda w: w.merge_classes(dataset, name, into, task=task))

"""Label files: an id, and a column for each task that is to change."""

from dataclasses import dataclass

from hateviz.errors import HatevizError, listed, quoted
from hateviz.formats.datasets.columns import ID_NAMES, SPLIT_NAMES, split_name
from hateviz.formats.datasets.dataset import id_text
from hateviz.formats.datasets.labels import DOES_NOT_APPLY, class_lookup, label_key
from hateviz.formats.tables.table import Table, cell_text, name_key
from hateviz.naming import option
from hateviz.progress import Progress
from hateviz.schema import NOT_APPLICABLE, Task, Tasks, find_task


@dataclass(frozen=True)
class Correction:
    id: str
    split: str | None
    labels: dict[str, int]
    note: str
    place: str


def id_column(table: Table, fix: str) -> int:
    column = table.find(*ID_NAMES)
    return table.require("id", fix) if column is None else column


def parse_label(task: Task, lookup: dict[str, int], cell: object, place: str) -> int:
    key = label_key(cell)
    if key in lookup:
        return lookup[key]
    if task.parent and key in DOES_NOT_APPLY:
        return NOT_APPLICABLE
    raise HatevizError(
        f"{place}: {quoted(cell_text(cell))} is not a class of {quoted(task.name)}. Use {listed(task.classes, 12)}."
    )


def label_column(table: Table, tasks: Tasks, chosen: Task) -> int | None:
    """A column called label stands for the chosen task, unless another task could claim it."""
    column = table.find("label")
    if column is not None and (rivals := [t.name for t in tasks if t != chosen and name_key(t.name) == "label"]):
        raise HatevizError(
            f"The column label of {table.name} could be for the task {quoted(chosen.name)} or {quoted(rivals[0])}.\n"
            f"Rename it {quoted(chosen.name)}, or choose the other with {option('task', rivals[0])}."
        )
    return column


def read_corrections(table: Table, tasks: Tasks, chosen: str | None, only: str, progress: Progress) -> list[Correction]:
    """An empty cell leaves its label as it is. `only` names the one column to read, for the chosen or first task."""
    ids, main = id_column(table, "A label file needs the rows' ids."), find_task(tasks, chosen)
    columns = {task: column for task in tasks if (column := table.find(task.name)) is not None}
    names_no_other = all(name_key(task.name) == "label" for task in columns)
    if only:
        columns = {main: table.require(only, f"Correct {option('columns')}.")}
    elif (not columns or (chosen and names_no_other)) and (column := label_column(table, tasks, main)) is not None:
        columns = {main: column}
    if not columns:
        raise HatevizError(f"{table.name} has no column named after a task. Add {listed(task.name for task in tasks)}.")
    split, note = table.find(*SPLIT_NAMES), table.find("note")
    lookups = {task: class_lookup(task) for task in columns}
    return [
        Correction(
            id_text(row[ids]),
            None if split is None else split_name(cell_text(row[split])) or None,
            {
                t.name: parse_label(t, lookups[t], row[c], table.place(i))
                for t, c in columns.items()
                if label_key(row[c])
            },
            "" if note is None else cell_text(row[note]),
            table.place(i),
        )
        for i, row in enumerate(progress.through(table.rows, len(table.rows), "Reading the labels"))
    ]

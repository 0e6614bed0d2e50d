"""Label files: an id, and a column for each task that is to change."""

from dataclasses import dataclass

from hateviz.errors import HatevizError, listed, quoted
from hateviz.formats.columns import ID_NAMES, SPLIT_NAMES, split_name
from hateviz.formats.dataset import id_text
from hateviz.formats.labels import DOES_NOT_APPLY, class_lookup, label_key
from hateviz.formats.table import Table, cell_text
from hateviz.progress import Progress
from hateviz.schema import NOT_APPLICABLE, Task, Tasks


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


def read_corrections(table: Table, tasks: Tasks, default_task: Task, only: str, progress: Progress) -> list[Correction]:
    """An empty cell leaves its label as it is. `only` names the one column to read, for the default task."""
    ids = id_column(table, "A label file needs the rows' ids.")
    columns = {task: column for task in tasks if (column := table.find(task.name)) is not None}
    if only:
        columns = {default_task: table.require(only, "Correct --column.")}
    if not columns and (column := table.find("label")) is not None:
        columns = {default_task: column}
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

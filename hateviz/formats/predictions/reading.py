"""A file, a list or an array of predictions, as a table."""

from collections.abc import Mapping
from pathlib import Path

from hateviz.errors import HatevizError, counted, listed
from hateviz.formats import limits
from hateviz.formats.datasets.columns import ID_NAMES
from hateviz.formats.datasets.labels import as_number, class_lookup, label_key
from hateviz.formats.files import existing_file
from hateviz.formats.predictions.values import as_array, is_missing
from hateviz.formats.tables.decoding import choose_encoding, read_lines
from hateviz.formats.tables.read import read_table
from hateviz.formats.tables.table import Dialect, ReadOptions, Table
from hateviz.progress import SILENT, Progress
from hateviz.schema import Task, Tasks

_PREDICTION = "prediction"
_TYPED_FORMATS = {".json", ".jsonl", ".ndjson", ".parquet", ".xlsx"}


def _one_column(name: str, column: str, cells: list[str], first_line: int, warnings: list[str]) -> Table:
    """An empty line keeps its place, since it may stand for a row with no prediction."""
    lines = range(first_line, first_line + len(cells))
    return Table(name, [column], [[cell] for cell in cells], lines, Dialect("csv"), warnings)


def read_prediction_file(path: Path, tasks: Tasks, mapping: Mapping[str, str], progress: Progress = SILENT) -> Table:
    """A file whose first line is already a prediction has no header."""
    if path.suffix.lower() in _TYPED_FORMATS:
        return read_table(path, progress=progress)
    classes = {key for task in tasks for key in class_lookup(task)} | set(map(label_key, mapping))
    warnings: list[str] = []
    limits.check_size(path.name, existing_file(path).stat().st_size)
    written = read_lines(path, choose_encoding(path, None, warnings), blank_end=True)
    lines = [line.strip().strip('"') for line in written]
    first = next(filter(None, lines), "")
    if label_key(first) in classes or (as_number(first) is not None and "," not in first):
        return _one_column(path.name, _PREDICTION, lines, 1, warnings)
    table = read_table(path, progress=progress)
    if len(table.columns) == 1 and lines[0] == table.columns[0]:
        return _one_column(path.name, lines[0], lines[1:], 2, warnings)
    if table.find(*ID_NAMES) is None and [label_key(name) in classes for name in table.columns] == [False, True]:
        table = read_table(path, ReadOptions(header=False))
        table.columns = ["id", _PREDICTION]
    return table


def is_values(source: object) -> bool:
    """Whether it is a list or an array of bare predictions, and not a file or a table."""
    if isinstance(source, list | tuple):
        return not any(isinstance(row, Mapping) for row in source[:1])
    return hasattr(source, "__array__") and not hasattr(source, "columns")


def table_of_values(values: object, task: Task) -> Table:
    """A class or a score for each row, or each class's probability in the task's order."""
    name = "The list of predictions"
    array = as_array(values, name)
    if array.ndim == 1 or array.shape[1] == 1:
        columns, rows = [_PREDICTION], [["" if is_missing(value) else str(value)] for value in array.ravel()]
    elif array.shape[1] == len(task.classes):
        columns, rows = [f"p_{task.name}_{name}" for name in task.classes], array.tolist()
    else:
        raise HatevizError(
            f"{name} has {counted(array.shape[1], 'column')} for the classes {listed(task.classes, 12)}."
        )
    return Table(name, columns, rows, range(1, len(rows) + 1), Dialect("parquet"))

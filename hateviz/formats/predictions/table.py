"""An outside model's predictions: one label a line, or a table of ids with labels or probabilities."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from hateviz.errors import HatevizError, counted, listed, quoted
from hateviz.formats.corrections import label_column
from hateviz.formats.datasets.columns import ID_NAMES
from hateviz.formats.datasets.dataset import id_text
from hateviz.formats.datasets.folders import lines_of
from hateviz.formats.datasets.labels import as_number, class_lookup, label_key
from hateviz.formats.predictions.values import as_array, from_scores, lookup_of, one_hot
from hateviz.formats.tables.read import read_table
from hateviz.formats.tables.table import Dialect, ReadOptions, Table, name_key
from hateviz.naming import option
from hateviz.progress import Progress
from hateviz.schema import Scores, Task, Tasks

_PREDICTED = ("prediction", "predicted", "pred", "predicted_label", "y_pred")
_PREFIXES = ("p_", "prob_", "proba_", "probability_", "score_", "")


def read_prediction_file(path: Path, tasks: Tasks, mapping: Mapping[str, str], progress: Progress) -> Table:
    """A file whose first line is already a prediction has no header."""
    if path.suffix.lower() not in {".json", ".jsonl", ".ndjson", ".parquet", ".xlsx"}:
        labels = {key for task in tasks for key in class_lookup(task)} | {label_key(name) for name in mapping}
        lines = {number: line for number, line in enumerate(lines_of(path), 1) if line.strip()}
        first = next(iter(lines.values()), "").strip().strip('"')
        if label_key(first) in labels or (as_number(first) is not None and "," not in first):
            return Table(
                path.name,
                [_PREDICTED[0]],
                [[line.strip().strip('"')] for line in lines.values()],
                list(lines),
                Dialect("csv"),
            )
        table = read_table(path, progress=progress)
        if (
            len(table.columns) == 2
            and table.find(*ID_NAMES) is None
            and label_key(table.columns[1]) in labels
            and label_key(table.columns[0]) not in labels
        ):
            table = read_table(path, ReadOptions(header=False))
            table.columns = ["id", _PREDICTED[0]]
        return table
    return read_table(path, progress=progress)


def is_values(source: object) -> bool:
    """Whether it is a list or an array of bare predictions, and not a file or a table."""
    if isinstance(source, list | tuple):
        return not any(isinstance(row, Mapping) for row in source[:1])
    return hasattr(source, "__array__") and not hasattr(source, "columns")


def table_of_values(values: object, task: Task) -> Table:
    """A list or an array: a class for each row, or each class's probability in the task's order."""
    array = as_array(values, "The predictions")
    columns = [_PREDICTED[0]] if array.ndim == 1 else [f"p_{name}" for name in task.classes]
    if array.ndim == 2 and array.shape[1] != len(columns):
        raise HatevizError(f"The predictions have {counted(array.shape[1], 'column')} for {listed(task.classes, 12)}.")
    rows = [[str(value)] for value in array] if array.ndim == 1 else array.tolist()
    return Table("The predictions", columns, rows, range(1, len(rows) + 1), Dialect("parquet"))


def read_predictions(
    table: Table, tasks: Tasks, main: Task, ids: Sequence[str], mapping: Mapping[str, str], progress: Progress
) -> tuple[Scores, bool]:
    """Probabilities in the order of `ids`, and whether the file gave any rather than bare labels."""
    order = _row_order(table, ids, progress.between(0, 0.4))
    lookups = {task: lookup_of(task, mapping if task == main else {}) for task in tasks}
    shares = {task: _probability_columns(table, task, lookups[task], [f"p_{task.name}_"]) for task in tasks}
    unnamed = {} if shares[main] else _probability_columns(table, main, lookups[main], _PREFIXES)
    shares[main] |= unnamed
    predicted = table.find(*_PREDICTED)
    # Beside predictions that name no task, a column that is named after one holds its true labels.
    classes = {main: predicted} if unnamed or predicted is not None else {task: table.find(task.name) for task in tasks}
    if not shares[main] and classes[main] is None:
        classes[main] = label_column(table, tasks, main)
    scores: Scores = {}
    for index, task in enumerate(tasks):
        progress(0.4 + 0.6 * index / len(tasks), "Reading the predictions")
        if columns := shares[task]:
            numbers = np.array([list(map(as_number, table.cells(column))) for column in columns], dtype=float).T
            scores[task.name] = from_scores(numbers, list(columns.values()), task, table.place)[order]
        elif (column := classes.get(task)) is not None:
            scores[task.name] = one_hot(table.cells(column), task, lookups[task], table.place)[order]
    if not scores:
        raise HatevizError(
            f"{table.name} has no predictions among {listed(table.columns)}.\nName a column label, or give one for "
            f"each class's probability: {listed('p_' + name for name in main.classes)}."
        )
    return scores, any(shares.values())


def _row_order(table: Table, ids: Sequence[str], progress: Progress) -> list[int]:
    column = table.find(*ID_NAMES)
    if column is None:
        if len(table.rows) != len(ids):
            raise HatevizError(
                f"{table.name} has {counted(len(table.rows), 'prediction')} for {counted(len(ids), 'row')}. "
                f"Check {option('split')}, or add an id column."
            )
        return list(range(len(ids)))
    wanted, rows = set(ids), dict[str, int]()
    for row, row_id in enumerate(
        progress.through(map(id_text, table.cells(column)), len(table.rows), "Matching the ids")
    ):
        if row_id not in wanted:
            raise HatevizError(
                f"{table.place(row)}: the split has no row {quoted(row_id)}. "
                f"Check the ids and {option('split')}, which a file of every row leaves out."
            )
        if rows.setdefault(row_id, row) != row:
            raise HatevizError(f"{table.place(row)} repeats the id {quoted(row_id)}. Keep one prediction a row.")
    if missing := [row_id for row_id in ids if row_id not in rows]:
        raise HatevizError(
            f"{table.name} has no prediction for {listed(missing, 3)}. Add them, or check {option('split')}."
        )
    return [rows[row_id] for row_id in ids]


def _probability_columns(
    table: Table, task: Task, lookup: Mapping[str, int], prefixes: Sequence[str]
) -> dict[int, int]:
    """Each such column, with its class."""
    for prefix in prefixes:
        names = {name_key(prefix + key): label for key, label in lookup.items()}
        found = {i: names[name_key(column)] for i, column in enumerate(table.columns) if name_key(column) in names}
        covered = len(set(found.values()))
        if covered == len(task.classes) or (prefix and covered == 1 and len(task.classes) == 2):
            return found
        if found and prefix:
            missing = [name for label, name in enumerate(task.classes) if label not in found.values()]
            raise HatevizError(
                f"{table.name} has no probability for {listed(missing)}. Add a column {prefix}{missing[0]}."
            )
    return {}

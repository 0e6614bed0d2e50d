"""An outside model's predictions: one label a line, or a table of ids with labels or probabilities."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from hateviz.errors import HatevizError, counted, listed, quoted
from hateviz.formats.corrections import label_column
from hateviz.formats.datasets.columns import ID_NAMES
from hateviz.formats.datasets.dataset import id_text
from hateviz.formats.datasets.folders import lines_of
from hateviz.formats.datasets.labels import DOES_NOT_APPLY, as_number, class_lookup, label_key
from hateviz.formats.tables.read import read_table
from hateviz.formats.tables.table import Cell, Dialect, ReadOptions, Table, cell_text, name_key
from hateviz.progress import Progress
from hateviz.schema import Floats, Scores, Task, Tasks

_PREDICTED = ("prediction", "predicted", "pred", "predicted_label", "y_pred")
_READING = "Reading the predictions"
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


def read_predictions(
    table: Table, tasks: Tasks, main: Task, ids: Sequence[str], mapping: Mapping[str, str], progress: Progress
) -> tuple[Scores, bool]:
    """Probabilities in the order of `ids`, and whether the file gave any rather than bare labels."""
    order = _row_order(table, ids, progress.between(0, 0.4))
    lookups = {task: class_lookup(task) for task in tasks}
    lookups[main] |= {label_key(theirs): main.index(ours) for theirs, ours in mapping.items()}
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
        own = progress.between(0.4, 1).step(index, len(tasks))
        if shares[task]:
            scores[task.name] = _probabilities(table, task, shares[task], own)[order]
        elif (column := classes.get(task)) is not None:
            scores[task.name] = _one_hot(table, task, lookups[task], table.cells(column), own)[order]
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
                "Check --split, or add an id column."
            )
        return list(range(len(ids)))
    wanted, rows = set(ids), dict[str, int]()
    for row, row_id in enumerate(
        progress.through(map(id_text, table.cells(column)), len(table.rows), "Matching the ids")
    ):
        if row_id not in wanted:
            raise HatevizError(
                f"{table.place(row)}: the split has no row {quoted(row_id)}. "
                "Check the ids and --split, which a file of every row leaves out."
            )
        if rows.setdefault(row_id, row) != row:
            raise HatevizError(f"{table.place(row)} repeats the id {quoted(row_id)}. Keep one prediction a row.")
    if missing := [row_id for row_id in ids if row_id not in rows]:
        raise HatevizError(f"{table.name} has no prediction for {listed(missing, 3)}. Add them, or check --split.")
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


def _probabilities(table: Table, task: Task, columns: Mapping[int, int], progress: Progress) -> Floats:
    values = np.zeros((len(table.rows), len(task.classes)))
    for row, cells in enumerate(progress.through(table.rows, len(table.rows), _READING)):
        for column, label in columns.items():
            number = as_number(cells[column])
            if number is None or not 0 <= number <= 1:
                raise HatevizError(
                    f"{table.place(row)}: {quoted(cell_text(cells[column]))} is not a probability. "
                    f"Give numbers from 0 to 1, not logits."
                )
            values[row, label] += number
    if len(given := set(columns.values())) == 1:
        values[:, 1 - given.pop()] = 1 - values.sum(axis=1)
    totals = values.sum(axis=1, keepdims=True)
    if len(wrong := np.flatnonzero(np.abs(totals - 1) > 0.02 + 0.005 * len(task.classes))):
        raise HatevizError(
            f"{table.place(wrong[0])}: the probabilities add up to {totals[wrong[0], 0]:.2f}. They must add up to 1."
        )
    shares: Floats = values / totals
    return shares


def _one_hot(table: Table, task: Task, lookup: Mapping[str, int], cells: Sequence[Cell], progress: Progress) -> Floats:
    values = np.zeros((len(cells), len(task.classes)))
    for row, key in enumerate(progress.through(map(label_key, cells), len(cells), _READING)):
        if key in lookup:
            values[row, lookup[key]] = 1
        elif task.parent and key in DOES_NOT_APPLY:
            values[row] = 1 / len(task.classes)
        else:
            is_fraction = 0 < (as_number(key) or 0) < 1
            fix = (
                f"Head a column of probabilities p_CLASS, such as p_{task.classes[-1]}."
                if is_fraction
                else f"Say what it means, with --map {key or 'THEIRS'}=CLASS."
            )
            raise HatevizError(
                f"{table.place(row)}: {quoted(cell_text(cells[row]))} is not one of {listed(task.classes, 12)}.\n{fix}"
            )
    return values

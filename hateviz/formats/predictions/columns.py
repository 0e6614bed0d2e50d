"""Which columns hold the predictions. A file often has the true labels beside them, and those must not be scored."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from hateviz.errors import HatevizError, listed, quoted
from hateviz.formats.corrections import label_column
from hateviz.formats.datasets.columns import ID_NAMES, SPLIT_NAMES
from hateviz.formats.datasets.labels import as_number, label_key
from hateviz.formats.predictions.values import Lookup, from_scores, is_missing, lookup_of, one_hot
from hateviz.formats.tables.table import TEXT_NAMES, Table, cell_text, name_key
from hateviz.naming import option
from hateviz.schema import Floats, Scores, Task, Tasks

_PREDICTED = ("prediction", "predicted", "pred", "predicted_label", "y_pred")
_PREFIXES = ("p_", "prob_", "proba_", "probability_", "score_", "")
_NAMES_TRUTH = re.compile("true|truth|gold|actual|human", re.IGNORECASE)
_NOT_PREDICTIONS = {*ID_NAMES, *SPLIT_NAMES, *TEXT_NAMES, ""}

IsTruth = Callable[[Task, Floats], bool]
"""Whether these answers, one for each line, are the dataset's own labels."""


@dataclass(frozen=True)
class PredictionOptions:
    column: str | None = None
    positive: str | None = None
    """The class that the column is a score for."""
    mapping: Mapping[str, str] = field(default_factory=dict)


def candidate_columns(table: Table) -> list[int]:
    return [column for column, name in enumerate(table.columns) if name_key(name) not in _NOT_PREDICTIONS]


def read_predictions(
    table: Table, tasks: Tasks, main: Task, options: PredictionOptions, is_truth: IsTruth, other_columns: Sequence[str]
) -> tuple[Scores, bool]:
    """Probabilities for each line, and whether the file gave any rather than bare classes.

    `other_columns` are those that the dataset has beside its texts and labels.
    """
    lookups = {task: lookup_of(task, options.mapping if task == main else {}) for task in tasks}
    if options.column or options.positive:
        probabilities, are_scores = _named_column(table, main, lookups[main], options)
        return {main.name: probabilities}, are_scores
    scores = {task: _score_columns(table, task, lookups[task], [f"p_{task.name}_"]) for task in tasks}
    unnamed = {} if scores[main] else _score_columns(table, main, lookups[main], _PREFIXES)
    scores[main] |= unnamed
    # Beside columns that are named as predictions, a column that is named after a task holds its true labels.
    classes = {task: table.find(f"{task.name}_pred", f"pred_{task.name}", f"predicted_{task.name}") for task in tasks}
    classes[main] = table.find(*_PREDICTED) if classes[main] is None else classes[main]
    is_guessed = not unnamed and set(classes.values()) == {None}
    if is_guessed:
        classes = {task: table.find(task.name) for task in tasks}
        if not scores[main] and classes[main] is None:
            classes[main] = label_column(table, tasks, main)
    if not any(scores.values()) and set(classes.values()) == {None}:
        probabilities, are_scores = _named_column(table, main, lookups[main], options)
        return {main.name: probabilities}, are_scores

    read: Scores = {}
    spare = [
        c for c in candidate_columns(table) if c not in classes.values() and not any(c in s for s in scores.values())
    ]
    for task in tasks:
        if scores[task]:
            read[task.name] = _read_scores(table, task, scores[task])
        elif (column := classes[task]) is not None:
            read[task.name] = one_hot(table.cells(column), task, lookups[task], table.place)
            if is_guessed:
                is_same = is_truth(task, read[task.name])
                _check_guess(table, column, spare, task, lookups[task], is_same, other_columns)
    return read, any(scores.values())


def _values(table: Table, column: int) -> set[str]:
    return {label_key(text) for text in set(table.texts(column)) if not is_missing(text)}


def _fractions(values: set[str]) -> list[float]:
    """The values as numbers, if they look like probabilities."""
    numbers = [-1.0 if (number := as_number(value)) is None else number for value in values]
    return numbers if all(-0.001 <= n <= 1.001 for n in numbers) and any(0 < n < 1 for n in numbers) else []


def _check_guess(
    table: Table, column: int, spare: list[int], task: Task, lookup: Lookup, is_truth: bool, in_dataset: Sequence[str]
) -> None:
    """A column that is named as a label is taken only if no other could be the predictions."""

    def is_rival(other: int) -> bool:
        values = _values(table, other)
        if sum(label_key(text) in lookup for text in table.texts(other)) > len(table.rows) / 2:
            return True
        if fractions := _fractions(values):  # the confidence in a predicted class is never below chance
            return is_truth and min(fractions) < 1 / len(task.classes)
        return (
            is_truth and bool(values) and (table.columns[other] not in in_dataset or len(values) == len(task.classes))
        )

    name = quoted(table.columns[column])
    if rivals := [table.columns[other] for other in spare if is_rival(other)]:
        doubt = f"{name} equals the dataset's labels" if is_truth else f"{name} may hold the true labels"
        raise HatevizError(
            f"Which column of {table.name} holds the predictions? {doubt}, and it also has {listed(rivals)}.\n"
            f"Name it with {option('column', None if _NAMES_TRUTH.search(rivals[0]) else rivals[0])}."
        )
    if is_truth:
        table.warnings.append(
            f"The column {name} of {table.name} equals the dataset's labels on every row. "
            f"If it holds the true labels and not predictions, the scores mean nothing."
        )


def _named_column(table: Table, task: Task, lookup: Lookup, options: PredictionOptions) -> tuple[Floats, bool]:
    """The column that the user has named, or else the only one that there can be."""
    candidates = candidate_columns(table)
    if options.column:
        candidates = [table.require(options.column, f"Correct {option('column')}.")]
    elif options.positive:
        candidates = [column for column in candidates if _fractions(_values(table, column))] or candidates
    if len(candidates) != 1:
        raise HatevizError(
            f"Which column of {table.name} holds the predictions? It has {listed(table.columns, 12)}.\nName one with "
            f"{option('column')}, or give each class's probability: {listed('p_' + name for name in task.classes)}."
        )
    [column] = candidates
    name, values = quoted(table.columns[column]), _values(table, column)
    if not options.positive and (values <= lookup.keys() or not _fractions(values)):
        return one_hot(table.cells(column), task, lookup, table.place), False
    if len(task.classes) != 2:
        raise HatevizError(
            f"{name} is one score, which cannot choose among the {len(task.classes)} classes of {quoted(task.name)}. "
            f"Give each class's probability: {listed('p_' + name for name in task.classes)}."
        )
    if not options.positive:
        raise HatevizError(
            f"The column {name} of {table.name} holds scores. "
            f"Say which of {listed(task.classes)} a high score stands for, with {option('positive')}."
        )
    label = lookup.get(label_key(options.positive))
    return _read_scores(table, task, {column: task.index(options.positive) if label is None else label}), True


def _score_columns(table: Table, task: Task, lookup: Lookup, prefixes: Sequence[str]) -> dict[int, int]:
    """Each column of probabilities, with its class."""
    for prefix in prefixes:
        names = {name_key(prefix + key): label for key, label in lookup.items()}
        columns = {i: names[name_key(column)] for i, column in enumerate(table.columns) if name_key(column) in names}
        missing = [name for label, name in enumerate(task.classes) if label not in columns.values()]
        if not missing or (prefix and columns and len(task.classes) == 2):
            return columns
        if columns and prefix:
            raise HatevizError(
                f"{table.name} has no probability for {listed(missing)}. Add a column {prefix}{missing[0]}."
            )
    return {}


def _read_scores(table: Table, task: Task, columns: Mapping[int, int]) -> Floats:
    """A line with none of them gets zeros."""
    scores, is_scored = np.zeros((len(table.rows), len(columns))), np.zeros(len(table.rows), dtype=bool)
    for line, cells in enumerate(table.rows):
        if None not in (numbers := [as_number(cells[column]) for column in columns]):
            scores[line], is_scored[line] = numbers, True
        elif not all(is_missing(cells[column]) for column in columns):
            cell = cells[list(columns)[numbers.index(None)]]
            raise HatevizError(
                f"{table.place(line)}: {quoted(cell_text(cell))} is not a probability. Give numbers from 0 to 1."
            )
    lines, probabilities = np.flatnonzero(is_scored), np.zeros((len(table.rows), len(task.classes)))
    probabilities[lines] = from_scores(scores[lines], list(columns.values()), task, lambda n: table.place(lines[n]))
    return probabilities

"""From files to rows with ids, splits and labels."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from hateviz.errors import HatevizError, counted, listed, quoted
from hateviz.formats import limits
from hateviz.formats.datasets.columns import ColumnChoice, Columns, choose_columns, layout_tasks, split_name
from hateviz.formats.datasets.folders import InputTable
from hateviz.formats.datasets.labels import encode, infer_task, label_keys, lookalike_warnings, usual_spellings, widened
from hateviz.formats.tables.layout import Layout
from hateviz.formats.tables.table import Cell, Dialect, ReadOptions, Table, cell_text, is_blank, name_key
from hateviz.naming import option
from hateviz.progress import SILENT, Progress
from hateviz.schema import TRAIN, UNLABELLED, Labels, Task, Tasks
from hateviz.votes import Votes

_ROUNDED_ID = re.compile(r"\d(?:[.,]\d+)?[eE]\+\d+")
_FLOAT_ID = re.compile(r"(\d+)\.0")


@dataclass(frozen=True)
class ImportOptions:
    split: str | None = None
    columns: ColumnChoice = field(default_factory=ColumnChoice)
    reading: ReadOptions = field(default_factory=ReadOptions)
    threshold: float | None = None


@dataclass(frozen=True)
class Source:
    """What an export needs in order to give one file back as it came."""

    name: str
    dialect: Dialect
    columns: list[str]
    text: int
    id: int | None
    split: int | None
    labels: dict[str, int]
    """Each task's column."""
    spellings: dict[str, dict[str, Cell]]
    """By task, then by label."""
    layout: Layout = field(default_factory=Layout)
    context: list[int] = field(default_factory=list)
    """The columns with what came before the text, oldest first."""

    def context_of(self, cells: Sequence[Cell]) -> list[tuple[str, str]]:
        """A row's earlier turns, oldest first, each as its column's heading and its text. A list is several turns."""
        return [
            (self.columns[column], cell_text(turn))
            for column in self.context
            for turn in (cells[column] if isinstance(cells[column], list) else [cells[column]])
            if not is_blank(turn)
        ]

    def keeping(self, rows: Sequence[int]) -> "Source":
        """Once only these rows are left, counted from the file's first and in ascending order."""
        return replace(self, layout=self.layout.keeping(rows))

    def to_json(self) -> dict[str, Any]:
        unused = {"layout": self.layout == Layout(), "context": not self.context}
        return {key: value for key, value in asdict(self).items() if not unused.get(key)}

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> "Source":
        return cls(
            **{**data, "dialect": Dialect(**data["dialect"]), "layout": Layout.from_json(data.get("layout", {}))}
        )


@dataclass
class Part:
    source: Source
    ids: list[str]
    splits: list[str]
    texts: list[str]
    cells: list[list[Cell]]
    labels: Labels
    """Where there are only votes, the class with the most. Equal votes leave a row unlabelled."""
    votes: dict[str, Votes] = field(default_factory=dict)
    """By task, for those that came with votes, counts or shares. Rows count from the part's first."""


@dataclass
class Imported:
    tasks: Tasks
    parts: list[Part] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    @cached_property
    def splits(self) -> dict[str, int]:
        return dict(Counter(split for part in self.parts for split in part.splits))


def id_text(cell: Cell) -> str:
    """A data frame turns 12 into 12.0 as soon as one id is missing."""
    text = cell_text(cell).strip()
    return whole[1] if text.endswith(".0") and (whole := _FLOAT_ID.fullmatch(text)) else text


def interpret(
    inputs: Sequence[InputTable], options: ImportOptions, known: Tasks, progress: Progress = SILENT
) -> Imported:
    """`known` are the tasks of the dataset that these rows will join."""
    if options.split and len(inputs) > 1:
        raise HatevizError(
            f"That folder holds {len(inputs)} splits, so {option('split')} cannot name them. Leave it out."
        )
    imported = Imported(known)
    for index, item in enumerate(inputs):
        step = progress.step(index, len(inputs))
        step(0.0, "Reading the labels")
        table = replace(item.table, warnings=list(item.table.warnings))  # so that it can be read again
        columns = choose_columns(table, options.columns, imported.tasks or item.tasks)
        label_columns, labels, spellings = _read_labels(imported, table, item.tasks, columns, options.threshold)
        splits, split_column = _read_splits(table, columns, options.split or item.split, bool(options.columns.split))
        others = set(range(len(table.columns))) - {columns.text, *columns.labels}
        empty = sorted(column for column in others if all(is_blank(row[column]) for row in table.rows))
        source = Source(
            table.name,
            table.dialect,
            table.columns,
            columns.text,
            columns.id,
            split_column,
            label_columns,
            spellings,
            replace(table.layout, empty_columns=empty),
        )
        ids = _read_ids(table, columns.id, splits, step.between(0.4, 1))
        texts = _read_texts(table, columns.text)
        imported.parts.append(Part(source, ids, splits, texts, table.rows, labels))
        imported.warnings += table.warnings
    for task in imported.tasks:
        imported.warnings += lookalike_warnings(task)
    return imported


def _read_labels(
    imported: Imported, table: Table, layout: Tasks, columns: Columns, threshold: float | None
) -> tuple[dict[str, int], Labels, dict[str, dict[str, Cell]]]:
    preset = layout or layout_tasks(table, columns)
    tasks = list(imported.tasks or preset)
    unclaimed = {name_key(table.columns[column]): column for column in columns.labels}
    if len(tasks) == len(unclaimed) == 1:
        unclaimed = {name_key(tasks[0].name): columns.labels[0]}
    positions: dict[str, int] = {}
    labels: Labels = {}
    spellings = {}

    def read(task: Task | None, column: int) -> Task:
        cells, keys = table.cells(column), label_keys(table, column, threshold)
        if task is None:
            task = infer_task(table.columns[column].strip() or "label", cells, keys, tuple(tasks), labels)
        else:
            task = widened(task, table, cells, keys, fixed=bool(preset))
        positions[task.name] = column
        labels[task.name] = encode(task, table, keys, labels)
        spellings[task.name] = usual_spellings(cells, keys, labels[task.name])
        return task

    for index, task in enumerate(tasks):
        if (column := unclaimed.pop(name_key(task.name), None)) is not None:
            tasks[index] = read(task, column)
        else:
            labels[task.name] = encode(task, table, [""] * len(table.rows), labels)
    for column in unclaimed.values():
        tasks.append(read(None, column))
    imported.tasks = tuple(tasks)
    for part in imported.parts:
        part.labels = {t.name: part.labels.get(t.name, np.full(len(part.ids), UNLABELLED)) for t in tasks}
    return positions, labels, spellings


def _read_splits(
    table: Table, columns: Columns, split: str | None, column_was_named: bool
) -> tuple[list[str], int | None]:
    """Each row's split, and the column that says so. One that is overruled is a column like any other."""
    whole = [split_name(split or "") or TRAIN] * len(table.rows)
    if columns.split is None:
        return whole, None
    cells, heading = table.texts(columns.split), table.columns[columns.split]
    if split and not column_was_named:
        if {split_name(cell) for cell in set(cells)} == {whole[0]}:
            return whole, columns.split
        table.warnings.append(
            f"{table.name} goes into the split {quoted(whole[0])}, and its column {quoted(heading)} disagrees. "
            f"The column is kept as it is. To go by it, give {option('split_column', heading)}."
        )
        return whole, None
    no_column = option("split_column", False)
    if not column_was_named and name_key(heading) != "split":
        table.warnings.append(f"{table.name}: {quoted(heading)} was taken as the split. {no_column} takes none.")
    names = {cell: split_name(cell) or split_name(split or "") for cell in set(cells)}
    splits = [names[cell] for cell in cells]
    if "" in names.values():
        raise HatevizError(
            f"{table.place(splits.index(''))} has no split. Fill it in, or give {option('split_column', heading)} "
            f"with {option('split')} for such rows.\nIf {quoted(heading)} is not the split, give {no_column}."
        )
    if len(set(splits)) > limits.SPLITS:
        raise HatevizError(
            f"{table.name} has more than the limit of {limits.SPLITS} splits. "
            f"If {quoted(heading)} is not the split, give {no_column}."
        )
    return splits, columns.split


def _read_texts(table: Table, column: int) -> list[str]:
    texts = table.texts(column)
    for row, text in enumerate(texts):
        if len(text) > limits.TEXT_CHARACTERS:
            raise HatevizError(
                f"{table.place(row)}: the text is past the limit of {limits.TEXT_CHARACTERS:,} characters. "
                "Shorten it, or look for a stray double quote."
            )
    if empty := [row for row, text in enumerate(texts) if not text.strip()]:
        table.warnings.append(
            f"{table.place(empty[0])} has an empty text ({counted(len(empty), 'such row')} in all). They were kept."
        )
    return texts


def _read_ids(table: Table, column: int | None, splits: Sequence[str], progress: Progress) -> list[str]:
    """Unique within each split. A repeat is told apart by `~2`; the export gives the original back."""
    written = [""] * len(splits) if column is None else [id_text(cell) for cell in table.cells(column)]
    if max(map(len, written), default=0) > limits.ID_CHARACTERS:
        raise HatevizError(
            f"{table.place(written.index(max(written, key=len)))}: the id is past the limit of "
            f"{limits.ID_CHARACTERS} characters. Shorten it, or name another column with {option('id')}."
        )
    counts: Counter[str] = Counter()
    repeats: Counter[tuple[str, str]] = Counter()
    taken: dict[str, set[str]] = {split: set() for split in set(splits)}
    ids, repeated = [], []
    for written_id, split in progress.through(zip(written, splits, strict=True), len(splits), "Reading the ids"):
        counts[split] += 1
        row_id = name = written_id or f"{split}-{counts[split]}"
        if row_id in taken[split]:
            repeated.append(name)
        while row_id in taken[split]:
            repeats[split, name] += 1
            row_id = f"{name}~{repeats[split, name] + 1}"
        taken[split].add(row_id)
        ids.append(row_id)
    if repeated:
        table.warnings.append(
            f"{table.name} repeats the ids {listed(dict.fromkeys(repeated), 3)}. Every row was kept; "
            f"the second is named ID~2, and so on."
        )
    if column is not None and "" in written:
        table.warnings.append(f"{table.place(written.index(''))} has no id. Such rows are named SPLIT-N.")
    if rounded := next((row_id for row_id in written if "+" in row_id and _ROUNDED_ID.fullmatch(row_id)), None):
        table.warnings.append(
            f"{table.name}: a spreadsheet has rounded ids such as {quoted(rounded)}. They no longer identify the posts."
        )
    return ids

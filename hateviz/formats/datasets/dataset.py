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
from hateviz.formats.datasets.labels import LabelOptions, lookalike_warnings
from hateviz.formats.datasets.shapes import vote_lines
from hateviz.formats.datasets.shapes.answers import Placement, find_answers, has_vote_lines
from hateviz.formats.datasets.shapes.tasks import TaskReader
from hateviz.formats.tables.layout import Layout
from hateviz.formats.tables.table import Cell, Dialect, ReadOptions, Table, cell_text, is_blank, name_key
from hateviz.naming import option
from hateviz.progress import SILENT, Progress
from hateviz.schema import TRAIN, UNLABELLED, Ints, Labels, Task, Tasks
from hateviz.votes import Votes

_ROUNDED_ID = re.compile(r"\d(?:[.,]\d+)?[eE]\+\d+")
_FLOAT_ID = re.compile(r"(\d+)\.0")


@dataclass(frozen=True)
class ImportOptions:
    split: str | None = None
    columns: ColumnChoice = field(default_factory=ColumnChoice)
    reading: ReadOptions = field(default_factory=ReadOptions)
    labels: LabelOptions = field(default_factory=LabelOptions)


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
    placements: dict[str, Placement] = field(default_factory=dict)
    """For the tasks that came as lists, counts or votes alone."""
    votes: list[int] = field(default_factory=list)
    """The columns with votes, and with who gave them."""
    per_vote: list[int] = field(default_factory=list)
    """With one vote a line, the columns in which a row has a list: see `vote_lines`."""
    annotator: int | None = None
    item: list[int] = field(default_factory=list)
    label_options: LabelOptions = field(default_factory=LabelOptions)
    """With the two above, what it takes to read a later file in the same way."""
    appended: bool = False
    """Whether its rows joined a split that was there."""

    @property
    def label_columns(self) -> set[int]:
        """Those with labels or votes, in any shape."""
        placed = (placement.column for placement in self.placements.values() if placement.column is not None)
        return {*self.labels.values(), *placed, *self.votes, *self.per_vote[-1:]}

    def context_of(self, cells: Sequence[Cell]) -> list[tuple[str, str]]:
        """A row's earlier turns, oldest first, each as its column's heading and its text. A list is several turns."""
        return [
            (self.columns[column], cell_text(turn))
            for column in self.context
            for turn in (cells[column] if isinstance(cells[column], list) else [cells[column]])
            if cell_text(turn).strip().strip("_-")  # corpora mark a missing turn so
        ]

    def keeping(self, rows: Sequence[int]) -> "Source":
        """Once only these rows are left, counted from the file's first and in ascending order."""
        return self if self.per_vote else replace(self, layout=self.layout.keeping(rows))

    def to_json(self) -> dict[str, Any]:
        optional = "context", "placements", "votes", "per_vote", "item", "appended"
        unused = {name: not getattr(self, name) for name in optional}
        unused["layout"], unused["annotator"] = self.layout == Layout(), self.annotator is None
        unused["label_options"] = self.label_options == LabelOptions()
        return {key: value for key, value in asdict(self).items() if not unused.get(key)}

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> "Source":
        options = LabelOptions(**data.get("label_options", {}))
        parts = {
            "label_options": replace(options, missing=None if options.missing is None else tuple(options.missing)),
            "dialect": Dialect(**data["dialect"]),
            "layout": Layout.from_json(data.get("layout", {})),
            "placements": {task: Placement(**placement) for task, placement in data.get("placements", {}).items()},
        }
        return cls(**{**data, **parts})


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
    _check(options)
    imported = Imported(known)
    for index, item in enumerate(inputs):
        table = replace(item.table, warnings=list(item.table.warnings))  # so that it can be read again
        _add_part(imported, replace(item, table=table), options, progress.step(index, len(inputs)))
        imported.warnings += dict.fromkeys(table.warnings)
    for task in imported.tasks:
        imported.warnings += lookalike_warnings(task)
    old_sets = {task.label_set for task in known} - {None}
    if late := [task.name for task in imported.tasks[len(known) :] if task.label_set in old_sets]:
        imported.warnings.append(
            f"The labels {listed(late)} are new, so the earlier rows are unlabelled for them. "
            "To count them as absent there, import all of the files together."
        )
    return imported


def _check(options: ImportOptions) -> None:
    labels = options.labels
    if labels.out_of is not None and not 1 <= labels.out_of <= limits.VOTES:
        raise HatevizError(f"{option('out_of')} cannot be {labels.out_of}. Give 1 to {limits.VOTES:,}.")
    if labels.out_of and (options.columns.votes or labels.separator):
        other = "label_separator" if labels.separator else "votes"
        raise HatevizError(f"Give {option('out_of')} or {option(other)}, not both.")
    if labels.out_of and labels.threshold is not None and not 0 < labels.threshold <= 1:
        raise HatevizError(f"Beside {option('out_of')}, {option('threshold')} is a share. Give more than 0, up to 1.")


def _add_part(imported: Imported, item: InputTable, options: ImportOptions, progress: Progress) -> None:
    progress(0.0, "Reading the labels")
    table = item.table
    columns = choose_columns(table, options.columns, imported.tasks or item.tasks)
    if has_vote_lines(table, columns):
        items = vote_lines.gather(table, columns)
        if options.columns.id is None and (columns.id is None or columns.id in items.per_vote):
            is_id = len(columns.item) == 1 and len(set(table.texts(columns.item[0]))) == len(items.cells)
            columns = replace(columns, id=columns.item[0] if is_id else None)
    else:
        items = vote_lines.Items(np.arange(len(table.rows)), table, table.rows, [])
    rows = items.first_lines
    splits, split_column = _read_splits(rows, columns, options.split or item.split, bool(options.columns.split))
    reader = TaskReader(table, options.labels, items.row_of, splits)
    answers = find_answers(table, columns, options.labels, by_line=bool(items.per_vote))
    reader.read(answers, imported.tasks, item.tasks or layout_tasks(table, columns))
    others = set(range(len(table.columns))) - {columns.text, *columns.labels, *columns.votes}
    empty = sorted(column for column in others if all(is_blank(row[column]) for row in table.rows))
    source = Source(
        table.name,
        table.dialect,
        [*table.columns, vote_lines.LINE] if items.per_vote else table.columns,
        columns.text,
        columns.id,
        split_column,
        reader.columns,
        reader.spellings,
        replace(table.layout, empty_columns=empty),
        list(columns.context),
        reader.placements,
        [column for column in (*columns.votes, columns.annotator) if column is not None],
        items.per_vote,
        columns.annotator,
        list(columns.item),
        options.labels,
    )
    for task in reader.tasks[len(imported.tasks) :]:
        for part in imported.parts:
            part.labels[task.name] = _before_it_was_named(part, task, imported.tasks)
    imported.tasks = tuple(reader.tasks)
    ids = _read_ids(rows, columns.id, splits, progress.between(0.4, 1))
    texts = _read_texts(rows, columns.text)
    imported.parts.append(Part(source, ids, splits, texts, items.cells, reader.labels, reader.votes))


def _before_it_was_named(part: Part, task: Task, earlier: Tasks) -> Ints:
    """An earlier file's labels for a later file's task. Its lists of labels say no by leaving this one out."""
    for other in earlier:
        placement = part.source.placements.get(other.name)
        if other.label_set == task.label_set and placement and placement.kind == "member":
            return np.where(part.labels[other.name] == UNLABELLED, UNLABELLED, 0)
    return np.full(len(part.ids), UNLABELLED)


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

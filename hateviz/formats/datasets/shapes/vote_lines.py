"""Tables with one vote a line. The lines of one item are stored as one row, and an export parts them again."""

from dataclasses import dataclass, replace
from operator import itemgetter

import numpy as np

from hateviz.errors import counted
from hateviz.formats.datasets.columns import Columns
from hateviz.formats.tables.table import Cell, Table
from hateviz.naming import option
from hateviz.schema import Ints

LINE = "line"
"""The heading of a last, added column, which has each vote's place in the file."""


@dataclass(frozen=True)
class Items:
    row_of: Ints
    """For each line."""
    first_lines: Table
    cells: list[list[Cell]]
    """Each row's. In the columns `per_vote`, a cell is a list with an entry for each of the row's lines."""
    per_vote: list[int]


def _numbered(table: Table, columns: set[int]) -> Ints:
    rows: dict[tuple[str, ...], int] = {}
    keys = zip(*map(table.texts, columns), strict=True)
    return np.array([rows.setdefault(key, len(rows)) for key in keys], dtype=np.int64)


def gather(table: Table, columns: Columns) -> Items:
    """A row has one text, one context and one split, so lines that differ in those are never joined."""
    split = () if columns.split is None else (columns.split,)
    row_of = _numbered(table, {*columns.item, *split, columns.text, *columns.context})
    order, sizes = np.argsort(row_of, kind="stable"), np.bincount(row_of)
    if columns.item and (more := len(sizes) - 1 - int(_numbered(table, {*columns.item, *split}).max())):
        table.warnings.append(
            f"{table.name}: some lines of one {option('item')} differ in their text or context. "
            f"They stay apart, as {counted(more, 'more row')}."
        )
    ends = np.cumsum(sizes)
    firsts = order[ends - sizes]
    first_rows = [table.rows[line] for line in firsts.tolist()]
    first_lines = replace(table, rows=first_rows, lines=np.asarray(table.lines)[firsts].tolist())
    spans = list(map(slice, (ends - sizes).tolist(), ends.tolist()))
    by_column, per_vote = [], []
    for column in range(len(table.columns)):
        cells = np.fromiter(map(itemgetter(column), table.rows), dtype=object, count=len(table.rows))
        if column == columns.text or column in columns.context or (cells == cells[firsts][row_of]).all():
            by_column.append(cells[firsts].tolist())
        else:
            by_column.append(list(map(cells[order].tolist().__getitem__, spans)))
            per_vote.append(column)
    by_column.append(list(map(order.tolist().__getitem__, spans)))
    return Items(row_of, first_lines, list(map(list, zip(*by_column, strict=True))), [*per_vote, len(table.columns)])


def lines_of(cells: list[Cell], per_vote: list[int]) -> list[list[Cell]]:
    """A stored row as its lines again. A purge may have emptied a list."""
    lines = [cells.copy() for _ in cells[-1]]
    for column in per_vote:
        is_whole = isinstance(cells[column], list) and len(cells[column]) == len(lines)
        for index, line in enumerate(lines):
            line[column] = cells[column][index] if is_whole else ""
    return lines

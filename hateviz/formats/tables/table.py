"""A table as it stands in a file, before any column has a meaning."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from hateviz.errors import HatevizError, listed, quoted

Cell = Any
"""Text from a delimited file; any JSON value from a typed one."""

HEADER_ROWS = 30
"""The header is looked for among this many."""

TEXT_NAMES = (
    "text",
    "tweet",
    "tweet_text",
    "full_text",
    "test_case",
    "comment_text",
    "comment",
    "post",
    "content",
    "message",
    "body",
    "sentence",
)


def name_key(name: Cell) -> str:
    return "_".join(cell_text(name).casefold().replace("-", " ").replace("_", " ").split())


def cell_text(cell: Cell) -> str:
    if isinstance(cell, str):
        return cell
    return "" if cell is None else json.dumps(cell, ensure_ascii=False)


def is_blank(cell: Cell) -> bool:
    return cell is None or (isinstance(cell, str) and not cell.strip())


@dataclass(frozen=True)
class ReadOptions:
    encoding: str | None = None
    delimiter: str | None = None
    quoting: bool | None = None
    header: bool = True
    sheet: str | None = None


@dataclass(frozen=True)
class Dialect:
    """How the file was saved, so that an export can be saved the same way."""

    format: str
    delimiter: str = ","
    quoting: bool = True
    encoding: str = "utf-8"
    newline: str = "\n"


@dataclass
class Table:
    name: str
    columns: list[str]
    rows: list[list[Cell]]
    lines: Sequence[int]
    dialect: Dialect
    warnings: list[str] = field(default_factory=list)

    def find(self, *names: str) -> int | None:
        """The first of these columns that exists. Case and spacing count only to break a tie."""
        keys = [name_key(column) for column in self.columns]
        for name in names:
            exact = [i for i, column in enumerate(self.columns) if column == name]
            matches = exact or [i for i, key in enumerate(keys) if key == name_key(name)]
            if len(matches) > 1:
                raise HatevizError(f"{self.name} has {len(matches)} columns called {quoted(name)}. Rename all but one.")
            if matches:
                return matches[0]
        return None

    def require(self, name: str, fix: str) -> int:
        column = self.find(name)
        if column is None:
            raise HatevizError(f"{self.name} has no column {quoted(name)}; it has {listed(self.columns, 12)}. {fix}")
        return column

    def cells(self, column: int) -> list[Cell]:
        return [row[column] for row in self.rows]

    def texts(self, column: int) -> list[str]:
        return [cell if isinstance(cell := row[column], str) else cell_text(cell) for row in self.rows]

    def place(self, row: int) -> str:
        unit = {"xlsx": "row", "parquet": "row", "json": "record"}.get(self.dialect.format, "line")
        return f"{self.name}, {unit} {self.lines[row]:,}"


def find_header(rows: Sequence[Sequence[Cell]]) -> int:
    """The header's position among the non-empty rows: below any title."""
    top = rows[:HEADER_ROWS]
    filled = [sum(not is_blank(cell) for cell in row) for row in top]
    wide = max(filled)
    for position, row in enumerate(top):
        if (filled[position] > 1 or wide == 1) and any(name_key(cell) in TEXT_NAMES for cell in row):
            return position
    # A data frame's index column has no name, so a header may be one short.
    return next(i for i, row in enumerate(top) if filled[i] + is_blank(row[0]) >= wide and filled[i] >= min(2, wide))


def from_grid(name: str, rows: list[list[Cell]], lines: list[int], dialect: Dialect, has_header: bool) -> Table:
    """Find the header among a sheet's or a delimited file's non-empty rows, and square the rest."""
    if not rows:
        raise HatevizError(f"{name} is empty. Check that it is the right file.")
    start = find_header(rows) + 1 if has_header else 0
    columns = [cell_text(cell) for cell in rows[start - 1]] if has_header else [str(i + 1) for i in range(len(rows[0]))]
    table = Table(name, columns, rows[start:], lines[start:], dialect)
    if start > 1:
        table.warnings.append(f"{name}: the header is on line {lines[start - 1]}; what is above it was skipped.")
    while (
        len(columns) > 1
        and is_blank(columns[-1])
        and all(is_blank(c) for r in table.rows for c in r[len(columns) - 1 :])
    ):
        columns.pop()
    width, short = len(columns), []
    for position, row in enumerate(table.rows):
        if len(row) == width:
            continue
        if len(row) < min(width, 2) or not all(map(is_blank, row[width:])):
            raise HatevizError(
                f"{table.place(position)} has {len(row)} cells where the header has {width}.\nPut a cell that holds "
                "the separator or a line break in double quotes, or give --delimiter."
            )
        if len(row) < width:
            short.append(position)
        row[:] = row[:width] + [""] * (width - len(row))
    if short:
        table.warnings.append(
            f"{table.place(short[0])} lacks its last cells, which count as empty ({len(short):,} such in all)."
        )
    return table

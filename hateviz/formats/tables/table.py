"""A table as it stands in a file, before any column has a meaning."""

import json
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from hateviz.errors import HatevizError, listed, quoted
from hateviz.formats import limits

Cell = Any
"""Text from a delimited file; any JSON value from a typed one."""

NumberedRows = Iterator[tuple[int, list[Cell]]]
"""Each row with its line in the file."""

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

_HALF_AN_EMOJI = re.compile("[\ud800-\udfff]")


def name_key(name: Cell) -> str:
    return "_".join(cell_text(name).casefold().replace("-", " ").replace("_", " ").split())


def cell_text(cell: Cell) -> str:
    if isinstance(cell, str):
        return cell
    return "" if cell is None else json.dumps(cell, ensure_ascii=False)


def is_blank(cell: Cell) -> bool:
    return cell is None or (isinstance(cell, str) and not cell.strip())


def plain_cell(value: Any, depth: int = 0) -> Cell:
    """A value that JSON and the database can hold. Dates and the like become text."""
    if isinstance(value, str):
        return value if value.isascii() else _HALF_AN_EMOJI.sub("\ufffd", value)
    if depth > limits.JSON_NESTING:
        raise RecursionError
    if hasattr(value, "tolist"):  # from numpy
        value = value.tolist()
    if isinstance(value, dict):
        return {plain_cell(str(key)): plain_cell(item, depth + 1) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain_cell(item, depth + 1) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return value if value is None or isinstance(value, int | float) else str(value)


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
        return self.at_line(self.lines[row])

    def at_line(self, line: int) -> str:
        unit = {"xlsx": "row", "parquet": "row", "json": "record"}.get(self.dialect.format, "line")
        return f"{self.name}, {unit} {line:,}"

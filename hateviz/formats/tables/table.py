"""A table as it stands in a file, before any column has a meaning."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from hateviz.errors import HatevizError, listed, quoted
from hateviz.formats.tables.cells import Cell as Cell
from hateviz.formats.tables.cells import cell_text as cell_text
from hateviz.formats.tables.cells import is_blank as is_blank
from hateviz.formats.tables.layout import Layout

NumberedRows = Iterator[tuple[int, list[Cell]]]
"""Each row with its line in the file. A blank line of a grid is a row with no cells."""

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
class Hints:
    """What the file itself says of its columns."""

    id: int | None = None
    labels: tuple[int, ...] = ()
    classes: dict[int | None, tuple[str, ...]] = field(default_factory=dict)
    """For a column of numbers, the class that each stands for."""
    votes: dict[int, list[Cell]] = field(default_factory=dict)
    """For a column of labels, each row's votes by annotator."""


@dataclass
class Table:
    name: str
    columns: list[str]
    rows: list[list[Cell]]
    lines: Sequence[int]
    dialect: Dialect
    warnings: list[str] = field(default_factory=list)
    layout: Layout = field(default_factory=Layout)
    hints: Hints = field(default_factory=Hints)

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

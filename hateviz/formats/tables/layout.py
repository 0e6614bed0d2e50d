"""What a file holds beside its rows of cells. It is stored, so that an export can look like its input."""

from bisect import bisect_left, bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from hateviz.formats.tables.cells import Cell

KEYED, LABEL_STUDIO, TEXT_FILES = "keyed by id", "Label Studio", "text files"


@dataclass
class ColumnStyle:
    heading: Cell = None
    """In a sheet, a heading that is a number. In Label Studio's JSON, the key."""
    part: str = ""
    """In Label Studio's JSON, `data` or `choices`, for a column that is not at the top of its task."""
    quoted: bool = False
    """In a delimited file, its cells stand in quotes even where they need none."""
    quoted_heading: bool = False
    optional: bool = False
    """In JSON, a row without a value lacks the key."""
    arrow_field: str = ""
    """In Parquet, its type."""
    number_formats: dict[str, str | int] = field(default_factory=dict)
    """In a sheet, how its numbers and each kind of date show: a format's code, or a built-in format's number."""
    has_dates: bool = False
    text_rows: list[int] = field(default_factory=list)
    """Among dates, the rows whose cell is a text that reads like one."""


@dataclass
class Layout:
    """Rows are counted from 0, at the first below the header."""

    has_header: bool = True
    title: list[list[Cell]] = field(default_factory=list)
    """The rows above the header, blank ones too."""
    gaps: list[list[int]] = field(default_factory=list)
    """`[start, stop, count]`: each of these rows has that many blank ones above it."""
    columns: dict[int, ColumnStyle] = field(default_factory=dict)
    empty_columns: list[int] = field(default_factory=list)
    unquoted: list[str] = field(default_factory=list)
    """What stands without quotes even in a quoted column, as R's NA."""
    sheet: str = ""
    indent: int = 0
    """Empty columns to the left of a sheet's table."""
    arrow_metadata: str = ""
    losses: list[str] = field(default_factory=list)
    """What no export carries, each as a phrase."""
    shape: str = ""
    """`KEYED` has the keys in its first column. `TEXT_FILES` has each text's file and the text in its last two."""
    text_ending: str = ""
    """The line end that closes each of the text files."""

    def column(self, index: int) -> ColumnStyle:
        return self.columns.setdefault(index, ColumnStyle())

    def add_gap(self, row: int, count: int) -> None:
        if self.gaps and self.gaps[-1][1:] == [row, count]:
            self.gaps[-1][1] += 1
        else:
            self.gaps.append([row, row + 1, count])

    def gap_above(self, row: int) -> int:
        after = bisect_right(self.gaps, row, key=lambda gap: gap[0])
        return self.gaps[after - 1][2] if after and row < self.gaps[after - 1][1] else 0

    def keeping(self, rows: Sequence[int]) -> "Layout":
        """For the same file with only these rows, in ascending order."""
        gaps = [[bisect_left(rows, start), bisect_left(rows, stop), count] for start, stop, count in self.gaps]
        columns = {
            index: replace(style, text_rows=[bisect_left(rows, row) for row in sorted({*style.text_rows} & {*rows})])
            if style.text_rows
            else style
            for index, style in self.columns.items()
        }
        return replace(self, gaps=[gap for gap in gaps if gap[0] < gap[1]], columns=columns)

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> "Layout":
        columns = {int(index): ColumnStyle(**style) for index, style in data.get("columns", {}).items()}
        return cls(**{**data, "columns": columns})

"""The one reader of tables: for imports, label files, predictions and texts to predict."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hateviz.errors import HatevizError
from hateviz.formats import limits
from hateviz.formats.files import existing_file
from hateviz.formats.tables.cells import DateText, as_date, is_blank, plain_cell
from hateviz.formats.tables.decoding import READING
from hateviz.formats.tables.delimited import read_delimited
from hateviz.formats.tables.records import read_json, record_rows
from hateviz.formats.tables.table import Dialect, NumberedRows, ReadOptions, Table
from hateviz.progress import SILENT, Progress

if TYPE_CHECKING:
    import pandas as pd

SUFFIXES = (".csv", ".tsv", ".tab", ".txt", ".json", ".jsonl", ".ndjson", ".parquet", ".xlsx")


class NoRowsError(HatevizError):
    pass


def stream_table(
    path: Path, options: ReadOptions, progress: Progress, whole: bool = False
) -> tuple[Table, NumberedRows]:
    """A table without rows, and its rows one at a time. Reading them fills in its columns, dialect and warnings."""
    with existing_file(path).open("rb") as file:
        magic = file.read(4)
    suffix = path.suffix.lower()
    progress(0.0, READING)
    table = Table(path.name, [], [], [], Dialect("csv"))
    if magic == b"PAR1" or suffix == ".parquet":
        from hateviz.formats.tables.parquet import read_parquet  # slow to import, like the next

        return table, read_parquet(table, path, progress, whole)
    if magic == b"PK\x03\x04" or suffix == ".xlsx":
        from hateviz.formats.tables.workbook import read_workbook

        return table, read_workbook(table, path, options, progress)
    reader = read_json if suffix in {".json", ".jsonl", ".ndjson"} else read_delimited
    return table, reader(table, path, options, progress)


def read_table(path: Path, options: ReadOptions | None = None, progress: Progress = SILENT) -> Table:
    limits.check_size(path.name, existing_file(path).stat().st_size)
    return filled(*stream_table(path, options or ReadOptions(), progress, whole=True))


def filled(table: Table, rows: NumberedRows) -> Table:
    """The table with these rows, all as wide as it is."""
    lines: list[int] = []
    table.lines, blank = lines, 0
    for line, row in rows:
        if row:
            if blank:
                table.layout.add_gap(len(lines), blank)
            lines.append(line)
            table.rows.append(row)
            if len(lines) > limits.ROWS:
                break
        blank = 0 if row else blank + 1
    limits.check_rows(table.name, len(lines))
    if not lines:
        raise NoRowsError(f"{table.name} has no rows. Check that it is the right one.")
    for row in table.rows:
        if len(row) == len(table.columns):
            break
        row += [None] * (len(table.columns) - len(row))
    while len(table.columns) > 1 and is_blank(table.columns[-1]) and all(is_blank(row[-1]) for row in table.rows):
        for row in (table.columns, *table.rows):
            row.pop()
    if table.dialect.format in ("xlsx", "parquet") and not table.layout.column(0).arrow_field:
        _note_dates(table)
    return table


def _in_memory(table: Table, rows: NumberedRows) -> Table:
    try:
        return filled(table, rows)
    except RecursionError:
        raise HatevizError(f"{table.name} nests deeper than {limits.JSON_NESTING} levels. Flatten it.") from None


def table_of_records(records: Iterable[Any]) -> Table:
    table = Table("The list", [], [], [], Dialect("parquet"))
    return _in_memory(table, record_rows(table, enumerate(records, 1)))


def table_of_frame(frame: "pd.DataFrame") -> Table:
    """A named index counts as a column."""
    flat = frame.reset_index() if frame.index.name and frame.index.name not in frame.columns else frame
    cells = flat.astype(object).where(flat.notna(), None).itertuples(index=False, name=None)
    table = Table("The data frame", list(map(str, flat.columns)), [], [], Dialect("parquet"))
    return _in_memory(table, enumerate((list(map(plain_cell, row)) for row in cells), 1))


def _note_dates(table: Table) -> None:
    for column in range(len(table.columns)):
        if any(isinstance(row[column], DateText) for row in table.rows):
            style = table.layout.column(column)
            style.has_dates = True
            cells = enumerate(table.cells(column))
            style.text_rows = [row for row, cell in cells if type(cell) is str and as_date(cell) is not cell]

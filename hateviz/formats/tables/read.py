"""The one reader of tables: for imports, label files, predictions and texts to predict."""

import zipfile
from collections.abc import Iterable
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hateviz.errors import HatevizError, first_line, listed, unknown
from hateviz.formats import limits
from hateviz.formats.files import existing_file
from hateviz.formats.tables.decoding import READING
from hateviz.formats.tables.delimited import read_delimited
from hateviz.formats.tables.grid import grid_rows
from hateviz.formats.tables.records import read_json, record_rows
from hateviz.formats.tables.table import Cell, Dialect, NumberedRows, ReadOptions, Table, is_blank, plain_cell
from hateviz.naming import option
from hateviz.progress import SILENT, Progress

if TYPE_CHECKING:
    import pandas as pd

SUFFIXES = (".csv", ".tsv", ".tab", ".txt", ".json", ".jsonl", ".ndjson", ".parquet", ".xlsx")


def stream_table(path: Path, options: ReadOptions, progress: Progress) -> tuple[Table, NumberedRows]:
    """A table without rows, and its rows one at a time. Reading them fills in its columns, dialect and warnings."""
    with existing_file(path).open("rb") as file:
        magic = file.read(4)
    suffix = path.suffix.lower()
    if magic == b"PAR1" or suffix == ".parquet":
        reader = _read_parquet
    elif magic == b"PK\x03\x04" or suffix == ".xlsx":
        reader = _read_workbook
    else:
        reader = read_json if suffix in {".json", ".jsonl", ".ndjson"} else read_delimited
    progress(0.0, READING)
    table = Table(path.name, [], [], [], Dialect("csv"))
    return table, reader(table, path, options, progress)


def read_table(path: Path, options: ReadOptions | None = None, progress: Progress = SILENT) -> Table:
    limits.check_size(path.name, existing_file(path).stat().st_size)
    return filled(*stream_table(path, options or ReadOptions(), progress))


def filled(table: Table, rows: NumberedRows) -> Table:
    """The table with these rows, all as wide as it is."""
    table.lines = lines = []
    for line, row in islice(rows, limits.ROWS + 1):
        lines.append(line)
        table.rows.append(row)
    if len(lines) > limits.ROWS:
        raise HatevizError(f"{table.name} has more than the limit of {limits.ROWS:,} rows. Import a part of it.")
    if not lines:
        raise HatevizError(f"{table.name} has no rows. Check that it is the right one.")
    for row in table.rows:
        if len(row) == len(table.columns):
            break
        row += [None] * (len(table.columns) - len(row))
    while len(table.columns) > 1 and is_blank(table.columns[-1]) and all(is_blank(row[-1]) for row in table.rows):
        for row in (table.columns, *table.rows):
            row.pop()
    return table


def table_of_records(records: Iterable[Any]) -> Table:
    table = Table("The list", [], [], [], Dialect("parquet"))
    return filled(table, record_rows(table, enumerate(records, 1)))


def table_of_frame(frame: "pd.DataFrame") -> Table:
    """A named index counts as a column."""
    flat = frame.reset_index() if frame.index.name and frame.index.name not in frame.columns else frame
    cells = flat.astype(object).where(flat.notna(), None).itertuples(index=False, name=None)
    table = Table("The data frame", list(map(str, flat.columns)), [], [], Dialect("parquet"))
    return filled(table, enumerate((list(map(plain_cell, row)) for row in cells), 1))


def _read_parquet(table: Table, path: Path, options: ReadOptions, progress: Progress) -> NumberedRows:
    import pyarrow
    from pyarrow import parquet

    try:
        with parquet.ParquetFile(path) as file:
            table.columns, table.dialect = file.schema_arrow.names, Dialect("parquet")
            batches = (zip(*(c.to_pylist() for c in batch.columns), strict=True) for batch in file.iter_batches(4000))
            rows = (list(map(plain_cell, row)) for batch in batches for row in batch)
            yield from enumerate(progress.through(rows, file.metadata.num_rows, READING), 1)
    except (pyarrow.ArrowException, OSError, RecursionError) as error:
        raise HatevizError(
            f"{path.name} is not a readable Parquet file: {first_line(error)}. Save it again."
        ) from error


def _sheet_cell(value: Any) -> Cell:
    # A sheet stores every number as a float. Past 15 digits it has been rounded, and stays one.
    return int(value) if isinstance(value, float) and value.is_integer() and abs(value) < 1e15 else plain_cell(value)


def _read_workbook(table: Table, path: Path, options: ReadOptions, progress: Progress) -> NumberedRows:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with zipfile.ZipFile(path) as archive:
            limits.check_size(path.name, sum(member.file_size for member in archive.infolist()))
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        if options.sheet and options.sheet not in book.sheet_names:
            raise unknown("sheet", options.sheet, book.sheet_names)
        names = [options.sheet] if options.sheet else book.sheet_names
        sheets = [sheet for sheet in map(book.get_sheet_by_name, names) if sheet.height]
    except (zipfile.BadZipFile, CalamineError) as error:
        raise HatevizError(
            f"{path.name} is not a readable workbook: {first_line(error)}. Unpack it, or save it as xlsx."
        ) from error
    if len(sheets) > 1:
        raise HatevizError(
            f"{path.name} has the sheets {listed(sheet.name for sheet in sheets)}. Choose one with {option('sheet')}."
        )
    table.dialect = Dialect("xlsx")
    for sheet in sheets:
        cells = progress.between(0.5, 1).through(sheet.to_python(), sheet.height, READING)
        numbered = enumerate(cells, (sheet.start or (0, 0))[0] + 1)
        grid = ((line, list(map(_sheet_cell, row))) for line, row in numbered if not all(map(is_blank, row)))
        yield from grid_rows(table, grid, options.header)

"""Any supported file as a table."""

import json
import math
import re
import zipfile
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hateviz.errors import HatevizError, first_line, listed, unknown
from hateviz.formats import limits
from hateviz.formats.files import existing_file
from hateviz.formats.tables.decoding import check_size, read_text
from hateviz.formats.tables.delimited import read_delimited
from hateviz.formats.tables.table import Cell, Dialect, ReadOptions, Table, from_grid, is_blank
from hateviz.progress import SILENT, STRIDE, Progress

if TYPE_CHECKING:
    import pandas as pd

SUFFIXES = (".csv", ".tsv", ".tab", ".txt", ".json", ".jsonl", ".ndjson", ".parquet", ".xlsx")

_READING = "Reading the file"
_HALF_AN_EMOJI = re.compile("[\ud800-\udfff]")


def read_table(path: Path, options: ReadOptions | None = None, progress: Progress = SILENT) -> Table:
    with existing_file(path).open("rb") as file:
        magic = file.read(4)
    suffix = path.suffix.lower()
    if magic == b"PAR1" or suffix == ".parquet":
        reader = _read_parquet
    elif magic == b"PK\x03\x04" or suffix == ".xlsx":
        reader = _read_workbook
    elif suffix in {".json", ".jsonl", ".ndjson"}:
        reader = _read_json
    else:
        reader = read_delimited
    progress(0.0, _READING)
    table = reader(path, options or ReadOptions(), progress)
    _check_rows(path, len(table.rows))
    if not table.rows:
        raise HatevizError(f"{path.name} has no rows. Check that it is the right file.")
    return table


def _check_rows(path: Path, rows: int) -> None:
    if rows > limits.ROWS:
        raise HatevizError(f"{path.name} has more than the limit of {limits.ROWS:,} rows. Import a part of it.")


def plain_cell(value: Any, depth: int = 0) -> Cell:
    """A value that JSON and the database can hold. Dates and the like become text."""
    if isinstance(value, str):
        return value if value.isascii() else _HALF_AN_EMOJI.sub("\ufffd", value)
    if depth > limits.JSON_NESTING:
        raise RecursionError
    if isinstance(value, dict):
        return {plain_cell(str(key)): plain_cell(item, depth + 1) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain_cell(item, depth + 1) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return value if value is None or isinstance(value, int | float) else str(value)


def table_of_frame(frame: "pd.DataFrame") -> Table:
    """A named index counts as a column."""
    flat = frame.reset_index() if frame.index.name and frame.index.name not in frame.columns else frame
    if flat.empty:
        raise HatevizError("The data frame has no rows.")
    columns = [
        flat.iloc[:, i].astype(object).where(flat.iloc[:, i].notna(), None).tolist() for i in range(flat.shape[1])
    ]
    rows = [
        [plain_cell(value.tolist() if hasattr(value, "tolist") else value) for value in row]
        for row in zip(*columns, strict=True)
    ]
    return Table("The data frame", list(map(str, flat.columns)), rows, range(1, len(rows) + 1), Dialect("parquet"))


def _read_json(path: Path, options: ReadOptions, progress: Progress) -> Table:
    text = read_text(path, options.encoding)[0]
    try:
        values, lines = _json_values(text, progress.between(0, 0.4))
        records = _records_in(values[0]) if len(values) == 1 else values
        records = list(map(plain_cell, progress.between(0.4, 0.9).through(records, len(records), _READING)))
    except json.JSONDecodeError as error:
        raise HatevizError(
            f"{path.name}, line {error.lineno:,}: this is not JSON ({error.msg.lower()}). Mend that line."
        ) from error
    except (RecursionError, ValueError) as error:
        raise HatevizError(
            f"{path.name} nests deeper than {limits.JSON_NESTING} levels, or has an endless number. Flatten it."
        ) from error
    is_lines = len(values) > 1 or path.suffix.lower() != ".json"
    table = Table(
        path.name,
        [],
        [],
        lines if len(values) > 1 else range(1, len(records) + 1),
        Dialect("jsonl" if is_lines else "json"),
    )
    for position, record in enumerate(records):
        if not isinstance(record, dict):
            raise HatevizError(
                f'{table.place(position)} is not an object. Write each row like {{"text": "...", "label": "..."}}.'
            )
    table.columns = list(dict.fromkeys(key for record in records for key in record))
    table.rows = [[record.get(column) for column in table.columns] for record in records]
    return table


def _json_values(text: str, progress: Progress) -> tuple[list[Any], list[int]]:
    """One document, or many in a row, however they are spread over lines."""
    decoder, content = json.JSONDecoder(), re.compile(r"\S")
    values, lines, line, counted_to, at = [], [], 1, 0, 0
    while start := content.search(text, at):
        line += text.count("\n", counted_to, start.start())
        counted_to = start.start()
        value, at = decoder.raw_decode(text, start.start())
        values.append(value)
        lines.append(line)
        if len(values) % STRIDE == 0:
            progress(at / len(text), _READING)
    return values, lines


def _records_in(document: Any) -> list[Any]:
    """A list of rows, bare or under one key, or pandas' default of one object a column."""
    if not isinstance(document, dict):
        return document if isinstance(document, list) else [document]
    parts = list(document.values())
    lists = [part for part in parts if isinstance(part, list) and part and isinstance(part[0], dict)]
    if len(lists) == 1:
        return lists[0]
    if parts and all(isinstance(part, list) and len(part) == len(parts[0]) for part in parts):
        return [dict(zip(document, row, strict=True)) for row in zip(*parts, strict=True)]
    if parts and all(isinstance(part, dict) and all(key.isdigit() for key in part) for part in parts):
        return [{column: part.get(index) for column, part in document.items()} for index in parts[0]]
    return [document]


def _read_parquet(path: Path, options: ReadOptions, progress: Progress) -> Table:
    import pyarrow
    from pyarrow import parquet

    try:
        with parquet.ParquetFile(path) as file:
            _check_rows(path, file.metadata.num_rows)
            check_size(path, sum(file.metadata.row_group(i).total_byte_size for i in range(file.num_row_groups)))
            data = file.read()
        stored = zip(*(column.to_pylist() for column in data.columns), strict=True)
        rows = [list(map(plain_cell, row)) for row in progress.through(stored, len(data), _READING)]
    except (pyarrow.ArrowException, OSError, RecursionError) as error:
        raise HatevizError(
            f"{path.name} is not a readable Parquet file: {first_line(error)}. Save it again."
        ) from error
    return Table(path.name, data.column_names, rows, range(1, len(rows) + 1), Dialect("parquet"))


def _sheet_cell(value: Any) -> Cell:
    # A sheet stores every number as a float. Past 15 digits it has been rounded, and stays one.
    return int(value) if isinstance(value, float) and value.is_integer() and abs(value) < 1e15 else plain_cell(value)


def _read_workbook(path: Path, options: ReadOptions, progress: Progress) -> Table:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with zipfile.ZipFile(path) as archive:
            check_size(path, sum(member.file_size for member in archive.infolist()))
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        if options.sheet and options.sheet not in book.sheet_names:
            raise unknown("sheet", options.sheet, book.sheet_names)
        sheets = {
            name: book.get_sheet_by_name(name) for name in ([options.sheet] if options.sheet else book.sheet_names)
        }
        filled = [name for name, sheet in sheets.items() if sheet.height]
        if len(filled) > 1:
            raise HatevizError(f"{path.name} has the sheets {listed(filled)}. Choose one with --sheet.")
        sheet = sheets[(filled or list(sheets))[0]]
        cells = progress.between(0.5, 1).through(sheet.to_python(), sheet.height, _READING)
        grid = enumerate(cells, (sheet.start or (0, 0))[0] + 1)
    except (zipfile.BadZipFile, CalamineError) as error:
        raise HatevizError(
            f"{path.name} is not a readable workbook: {first_line(error)}. Unpack it, or save it as xlsx."
        ) from error
    kept = {line: [_sheet_cell(cell) for cell in row] for line, row in grid if not all(map(is_blank, row))}
    return from_grid(path.name, list(kept.values()), list(kept), Dialect("xlsx"), options.header)

"""Tables to files. The extension picks the format."""

import json
import re
from collections.abc import Iterable, Sequence
from itertools import chain, count, islice
from pathlib import Path

from hateviz.errors import HatevizError, quoted
from hateviz.formats.files import atomic_write
from hateviz.formats.tables.table import Cell, Dialect, cell_text

FORMATS = ("csv", "tsv", "jsonl", "json", "parquet", "xlsx")

_SHEET_ROWS, _SHEET_CHARACTERS = 1_048_575, 32_767
_PARQUET_BATCH = 20_000
_STARTS_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_PLAIN_NUMBER = re.compile(r"[+-]?\d+(?:\.\d+)?")

Rows = Iterable[Sequence[Cell]]


def format_of(path: Path) -> str:
    name = path.suffix.lower().removeprefix(".")
    name = {"ndjson": "jsonl", "txt": "tsv", "tab": "tsv"}.get(name, name)
    if name not in FORMATS:
        raise HatevizError(f"hateviz cannot write {quoted(path.name)}. End the name in .{', .'.join(FORMATS)}.")
    return name


def write_table(
    path: Path,
    columns: Sequence[str],
    rows: Rows,
    like: Dialect | None = None,
    spreadsheet_safe: bool = False,
    streamed: bool = False,
) -> int:
    """Returns the number of rows.

    `like` is how the input was saved; it is followed where the format is the same. `streamed` promises
    that each column keeps one type, so that Parquet need not see all of the rows first.
    """
    name, counter = format_of(path), count()
    rows = (row for row, _ in zip(rows, counter, strict=False))
    with atomic_write(path) as draft:
        if name in {"csv", "tsv"}:
            dialect = like if like and like.format == name else Dialect(name, "\t" if name == "tsv" else ",")
            _write_delimited(draft, columns, rows, dialect, spreadsheet_safe)
        elif name == "xlsx":
            _write_workbook(draft, columns, rows)
        elif name == "parquet":
            _write_parquet(draft, _distinct(columns), rows, _PARQUET_BATCH if streamed else None)
        else:
            _write_json(draft, _distinct(columns), rows, as_lines=name == "jsonl")
    return next(counter)


def _distinct(columns: Sequence[str]) -> list[str]:
    names: list[str] = []
    for column in columns:
        name = column
        while name in names:
            name += "_"
        names.append(name)
    return names


def _write_delimited(path: Path, columns: Sequence[str], rows: Rows, dialect: Dialect, spreadsheet_safe: bool) -> None:
    # Not the csv module: before Python 3.13 it leaves a bare carriage return unquoted.
    special = re.compile(f'[{re.escape(dialect.delimiter)}"\r\n]')
    quoting = dialect.quoting or spreadsheet_safe

    def field(cell: Cell) -> str:
        text = cell_text(cell)
        if spreadsheet_safe and _STARTS_FORMULA.match(text) and not _PLAIN_NUMBER.fullmatch(text):
            text = "'" + text
        return '"' + text.replace('"', '""') + '"' if quoting and special.search(text) else text

    # Excel takes a file for UTF-8 only if it starts with a BOM.
    encoding = "utf-8" if dialect.encoding == "utf-8" and not spreadsheet_safe else "utf-8-sig"
    with path.open("w", encoding=encoding, newline="") as file:
        file.write(dialect.delimiter.join(map(field, columns)) + dialect.newline)
        file.writelines(dialect.delimiter.join(map(field, row)) + dialect.newline for row in rows)


def _write_json(path: Path, columns: Sequence[str], rows: Rows, as_lines: bool) -> None:
    records = (json.dumps(dict(zip(columns, row, strict=True)), ensure_ascii=False) for row in rows)
    with path.open("w", encoding="utf-8", newline="") as file:
        if as_lines:
            file.writelines(record + "\n" for record in records)
        else:
            file.write("[")
            file.writelines((",\n" if position else "\n") + record for position, record in enumerate(records))
            file.write("\n]\n")


def _write_parquet(path: Path, columns: Sequence[str], rows: Rows, batch: int | None) -> None:
    import pyarrow
    from pyarrow import parquet

    def array(cells: Sequence[Cell]) -> "pyarrow.Array":
        try:
            if len({type(cell) for cell in cells} - {type(None)}) == 1 and not any(
                isinstance(c, dict) and not c for c in cells
            ):
                return pyarrow.array(cells)
        except (pyarrow.ArrowException, OverflowError):
            pass
        return pyarrow.array([None if cell is None else cell_text(cell) for cell in cells], pyarrow.string())

    def following() -> "pyarrow.Table":
        by_column = list(zip(*islice(rows, batch), strict=True)) or [()] * len(columns)
        return pyarrow.table([array(cells) for cells in by_column], names=list(columns))

    table = following()
    with parquet.ParquetWriter(path, table.schema) as writer:
        while len(table):
            writer.write_table(table.cast(writer.schema))
            table = following()


def _write_workbook(path: Path, columns: Sequence[str], rows: Rows) -> None:
    """Every cell is typed as text, so that no tweet becomes a formula and no id is rounded."""
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError

    try:
        with Workbook(path, {"constant_memory": True}) as book:
            sheet = book.add_worksheet()
            as_text = book.add_format({"num_format": "@"})
            sheet.freeze_panes(1, 0)
            for number, row in enumerate(chain([columns], rows)):
                for column, text in enumerate(map(cell_text, row)):
                    if number > _SHEET_ROWS or len(text) > _SHEET_CHARACTERS:
                        raise HatevizError(
                            f"Row {number:,} does not fit in a sheet, which holds {_SHEET_ROWS:,} rows and "
                            f"{_SHEET_CHARACTERS:,} characters a cell. Export as .csv or .parquet."
                        )
                    if text.startswith("<r>") and text.endswith("</r>"):  # XlsxWriter would take it for markup
                        sheet.write_rich_string(number, column, text[:1], text[1:2], text[2:], as_text)
                    elif text:
                        sheet.write_string(number, column, text, as_text)
    except FileCreateError as error:
        raise error.args[0] from error

"""Ids and texts from a file of any length, a batch at a time."""

import csv
import json
import os
import tempfile
from collections.abc import Iterator
from itertools import chain, count, islice
from pathlib import Path

from hateviz.errors import HatevizError, first_line
from hateviz.formats.datasets.columns import ID_NAMES, ColumnChoice, choose_columns, split_in_file_name
from hateviz.formats.datasets.dataset import id_text
from hateviz.formats.datasets.folders import lines_of
from hateviz.formats.files import existing_file
from hateviz.formats.tables.delimited import row_reader
from hateviz.formats.tables.read import plain_cell, read_table
from hateviz.formats.tables.table import TEXT_NAMES, Cell, Dialect, ReadOptions, Table, cell_text, name_key
from hateviz.progress import Progress

_HEAD_BYTES = 1 << 20
"""A larger file's form is taken from this much of it."""
_BATCH = 4000


def text_batches(
    path: Path, options: ReadOptions, choice: ColumnChoice, progress: Progress
) -> Iterator[tuple[list[str], list[str]]]:
    head, rows = _open(existing_file(path), options, choice, progress)
    columns = choose_columns(head, ColumnChoice(choice.text, (), choice.id, ""), ())
    names = (f"{split_in_file_name(path.stem) or 'row'}-{n}" for n in count(1))
    while batch := list(islice(rows, _BATCH)):
        given = ["" if columns.id is None else id_text(row[columns.id]) for row in batch]
        yield (
            [own or name for own, name in zip(given, names, strict=False)],
            [cell_text(row[columns.text]) for row in batch],
        )


def _open(
    path: Path, options: ReadOptions, choice: ColumnChoice, progress: Progress
) -> tuple[Table, Iterator[list[Cell]]]:
    suffix = path.suffix.lower()
    is_small = path.stat().st_size <= _HEAD_BYTES
    if suffix == ".txt" and choice == ColumnChoice() and not options.delimiter and not _has_header(path):
        lines = (
            iter(lines_of(path, options.encoding))
            if is_small
            else _lines(path, options.encoding or "utf-8-sig", "\n", progress)
        )
        return Table(path.name, ["text"], [], [], Dialect("csv")), ([line.rstrip("\r\n")] for line in lines)
    if suffix == ".parquet" and not is_small:
        return _parquet(path, progress)
    if is_small or suffix in {".xlsx", ".json"}:  # neither of those can be read in part
        table = read_table(path, options)
        return table, iter(table.rows)
    head = _head(path, options)
    encoding = options.encoding or head.dialect.encoding
    return head, (_records if head.dialect.format == "jsonl" else _delimited)(
        head, _lines(path, encoding, "", progress)
    )


def _has_header(path: Path) -> bool:
    with path.open("rb") as file:
        first = (file.readline(2000).replace(b"\0", b"").decode(errors="ignore").splitlines() or [""])[0]
    cells = [cell for delimiter in ",;|\t" for cell in first.split(delimiter)]
    return any(name_key(cell.strip('"\ufeff')) in TEXT_NAMES + ID_NAMES for cell in cells)


def _lines(path: Path, encoding: str, newline: str, progress: Progress) -> Iterator[str]:
    size, number = path.stat().st_size, 0
    try:
        with path.open(encoding="utf-8-sig" if encoding == "utf-8" else encoding, newline=newline) as file:
            for number, line in enumerate(file, 1):
                if number % _BATCH == 0:
                    progress(os.lseek(file.fileno(), 0, os.SEEK_CUR) / size, f"Predicting line {number:,}")
                yield line
    except (UnicodeError, LookupError) as error:
        raise HatevizError(
            f"{path.name}, after line {number:,}: this is not {encoding} text. Give --encoding."
        ) from error


def _head(path: Path, options: ReadOptions) -> Table:
    """The start of the file as a table. A cut may fall inside a quoted cell, so earlier ones are tried."""
    with path.open("rb") as file:
        data = file.read(_HEAD_BYTES)
    width, failure = 2 if b"\0" in data[:100] else 1, None
    with tempfile.TemporaryDirectory() as folder:
        for _ in range(30):
            cut = max(data.rfind(b"\n"), data.rfind(b"\r"), 0)
            data = data[: cut - cut % width]
            (Path(folder) / path.name).write_bytes(data)
            try:
                return read_table(Path(folder) / path.name, options)
            except HatevizError as error:
                failure = failure or error
    assert failure
    raise failure


def _delimited(head: Table, lines: Iterator[str]) -> Iterator[list[Cell]]:
    first = next(lines)
    body = islice(chain([first], lines), head.lines[0] - 1, None)
    reader = row_reader(body, first, head.dialect.delimiter, head.dialect.quoting)
    try:
        for row in reader:
            if "".join(row[len(head.columns) :]).strip():
                raise csv.Error(f"it has {len(row)} cells where the header has {len(head.columns)}")
            if "".join(row).strip():
                yield row + [""] * (len(head.columns) - len(row))
    except csv.Error as error:
        line = reader.line_num + head.lines[0] - 1
        raise HatevizError(
            f"{head.name}, line {line:,}: {first_line(error)}. Mend it, or give --quoting or --no-quoting."
        ) from error


def _records(head: Table, lines: Iterator[str]) -> Iterator[list[Cell]]:
    for number, line in enumerate(lines, 1):
        try:
            if line.strip():
                record = json.loads(line)
                yield [plain_cell(record.get(column)) for column in head.columns]
        except (ValueError, AttributeError, RecursionError) as error:
            raise HatevizError(f"{head.name}, line {number:,}: this is not a JSON object. Mend that line.") from error


def _parquet(path: Path, progress: Progress) -> tuple[Table, Iterator[list[Cell]]]:
    import pyarrow
    from pyarrow import parquet

    def rows() -> Iterator[list[Cell]]:
        try:
            with parquet.ParquetFile(path) as file:
                yield file.schema_arrow.names
                for index, batch in enumerate(file.iter_batches(_BATCH)):
                    progress(index * _BATCH / file.metadata.num_rows, "Predicting")
                    yield from (
                        list(map(plain_cell, row)) for row in zip(*(c.to_pylist() for c in batch.columns), strict=True)
                    )
        except (pyarrow.ArrowException, OSError) as error:
            raise HatevizError(
                f"{path.name} is not a readable Parquet file: {first_line(error)}. Save it again."
            ) from error

    columns, *top = islice(rows(), 1000)
    return Table(path.name, columns, top, range(1, len(top) + 1), Dialect("parquet")), islice(rows(), 1, None)

"""CSV, TSV and their kin. The hard part is whether a double quote is syntax or text."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from hateviz.errors import HatevizError, quoted
from hateviz.formats import limits
from hateviz.formats.tables.decoding import read_utf8
from hateviz.formats.tables.table import (
    HEADER_ROWS,
    TEXT_NAMES,
    Dialect,
    ReadOptions,
    Table,
    find_header,
    from_grid,
    name_key,
)
from hateviz.progress import SILENT, STRIDE, Progress

_DELIMITERS = ",\t;|"
_SNIFFED = 100_000
_ONE_COLUMN = "\x1f"

csv.field_size_limit(max(csv.field_size_limit(), 100 * limits.TEXT_CHARACTERS))


@dataclass
class _Reading:
    rows: list[list[str]]
    lines: list[int]
    broken_at: int | None = None

    @property
    def is_square(self) -> bool:
        if self.broken_at or not self.rows:
            return False
        return len({len(row) for row in self.rows[find_header(self.rows) :]}) == 1


def row_reader(lines: Iterable[str], start: str, delimiter: str, quoting: bool) -> Any:
    """`start` is the file's first line, or more."""
    # People type a space after the comma, and then open a quote.
    spaced = re.match(rf"(?:[^{delimiter}\r\n]+[{delimiter}] )+[^{delimiter}\r\n]+[\r\n]", start[:2000])
    mode: Literal[0, 3] = csv.QUOTE_MINIMAL if quoting else csv.QUOTE_NONE
    return csv.reader(lines, delimiter=delimiter, quoting=mode, strict=True, skipinitialspace=bool(quoting and spaced))


def _start(data: bytes) -> str:
    return data[: 4 * _SNIFFED].decode(errors="ignore")[:_SNIFFED]


def _parse(data: bytes, delimiter: str, quoting: bool, progress: Progress = SILENT) -> _Reading:
    lines = io.TextIOWrapper(io.BytesIO(data), "utf-8", "surrogatepass", newline="")
    reader = row_reader(lines, _start(data), delimiter, quoting)
    reading, line = _Reading([], []), 1
    try:
        for count, row in enumerate(reader, 1):
            if count % STRIDE == 0:
                progress(lines.buffer.tell() / len(data), "Reading the file")
            if "".join(row).strip():
                reading.rows.append(row)
                reading.lines.append(line)
            line = reader.line_num + 1
    except csv.Error:
        reading.broken_at = line
    return reading


def _guess_delimiter(start: str, usual: str) -> str:
    def fit(delimiter: str) -> tuple[bool, float, bool]:
        rows = max((_parse(start.encode(), delimiter, quoting).rows for quoting in (True, False)), key=_evenness)
        header = rows[find_header(rows)] if rows else []
        names_text = any(name_key(cell.strip('"')) in TEXT_NAMES for cell in header)
        return names_text and len(header) > 1, _evenness(rows), delimiter == usual

    if re.match(r"\s*(?:{})[ ]*[\r\n]".format("|".join(TEXT_NAMES)), start[:100], re.IGNORECASE):
        return _ONE_COLUMN
    return max(_DELIMITERS, key=fit)


def _evenness(rows: list[list[str]]) -> float:
    widths = Counter(len(row) for row in rows if len(row) > 1)
    return round(max(widths.values()) / len(rows), 2) if widths else 0.0


def _choose(name: str, with_quotes: _Reading, plain: _Reading, delimiter: str) -> bool:
    """Whether quotes are syntax, for a file that is square both ways."""
    same_rows = len(with_quotes.rows) == len(plain.rows)
    if delimiter == _ONE_COLUMN or (same_rows and delimiter != "\t"):
        return True
    raw = [cell for row in plain.rows for cell in row if '"' in cell]
    if same_rows and any(not cell.startswith('"') for cell in raw):
        return False  # a program that quotes would have quoted that cell too
    header = plain.rows[find_header(plain.rows)]
    if same_rows and (
        any('""' in cell for cell in raw) or header[-1].startswith('"') or len(raw) >= len(plain.rows) - 1 > 1
    ):
        return True
    names = {name_key(cell) for cell in header}
    if "tweet" in names and "subtask_a" in names:
        return True
    if (delimiter == "\t" and {"text", "hs"} <= names) or any('"' in cell[1:-1].replace('""', "") for cell in raw):
        return False
    line = next(n for n, one, other in zip(plain.lines, plain.rows, with_quotes.rows, strict=False) if one != other)
    raise HatevizError(
        f"{name}, line {line:,}: a double quote could be part of the text, or could enclose the cell.\n"
        "Give --no-quoting if it is text, or --quoting if it encloses."
    )


def _needs_its_quotes(data: bytes, delimiter: str, with_quotes: _Reading) -> bool:
    """Whether the start of a long file already shows it, which saves reading the whole a second time."""
    plain = _parse(data[: data.find(b"\n", _SNIFFED) + 1], delimiter, quoting=False)
    return len(plain.rows) > HEADER_ROWS and not plain.is_square and plain.rows != with_quotes.rows[: len(plain.rows)]


def read_delimited(path: Path, options: ReadOptions, progress: Progress) -> Table:
    data, encoding = read_utf8(path, options.encoding)
    usual = "\t" if path.suffix.lower() in {".tsv", ".tab", ".txt"} else ","
    delimiter = {"tab": "\t", "\\t": "\t"}.get(options.delimiter or "", options.delimiter) or _guess_delimiter(
        _start(data), usual
    )
    if len(delimiter) != 1 or delimiter in '"\r\n\\^]':
        raise HatevizError(f"The delimiter cannot be {quoted(delimiter)}. Give one character, or the word tab.")
    quoting = options.quoting is not False
    reading = _parse(data, delimiter, quoting, progress.between(0, 0.7))
    if options.quoting is None and b'"' in data and not _needs_its_quotes(data, delimiter, reading):
        plain = _parse(data, delimiter, quoting=False, progress=progress.between(0.7, 1))
        if plain.is_square and not (
            reading.is_square and (reading.rows == plain.rows or _choose(path.name, reading, plain, delimiter))
        ):
            reading, quoting = plain, False
        elif plain.rows == reading.rows:
            quoting = delimiter != "\t"
    if reading.broken_at:
        raise HatevizError(
            f"{path.name}, line {reading.broken_at:,}: a double quote opens a cell and does not close it.\n"
            "Close it, or give --no-quoting if quotes are plain text in this file."
        )
    newline = "\r\n" if b"\r\n" in data[: data.find(b"\n") + 1] else "\n"
    kept = usual if delimiter == _ONE_COLUMN else delimiter
    dialect = Dialect("tsv" if kept == "\t" else "csv", kept, quoting, encoding, newline)
    table = from_grid(path.name, reading.rows, reading.lines, dialect, options.header)
    if encoding == "cp1252" and not options.encoding:
        table.warnings.append(f"{path.name} was read as Windows-1252. If accents look wrong, give --encoding.")
    return table

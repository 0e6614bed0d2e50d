"""CSV, TSV and their kin. The hard part is whether a double quote is syntax or text."""

import csv
import io
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import chain, dropwhile, islice, zip_longest
from pathlib import Path
from typing import Literal

from hateviz.errors import HatevizError, quoted
from hateviz.formats import limits
from hateviz.formats.tables.decoding import BLOCK, READING, choose_encoding, open_text
from hateviz.formats.tables.grid import HEADER_ROWS, find_header, grid_rows
from hateviz.formats.tables.table import TEXT_NAMES, Dialect, NumberedRows, ReadOptions, Table, name_key
from hateviz.naming import option
from hateviz.progress import STRIDE, Progress

_DELIMITERS = ",\t;|"
_ONE_COLUMN = "\x1f"
_MISSING = {"", "NA"}

csv.field_size_limit(max(csv.field_size_limit(), 100 * limits.TEXT_CHARACTERS))


class _OpenQuote(Exception):
    """Its argument is the line."""


def read_delimited(table: Table, path: Path, options: ReadOptions, progress: Progress) -> NumberedRows:
    encoding = choose_encoding(path, options.encoding, table.warnings)
    with open_text(path, encoding, "") as file:
        start = file.read(BLOCK)
        has_quotes = any('"' in block for block in chain([start], iter(partial(file.read, BLOCK), "")))
    usual = "\t" if path.suffix.lower() in {".tsv", ".tab", ".txt"} else ","
    delimiter = "\t" if options.delimiter in ("tab", "\\t") else options.delimiter or _guess_delimiter(start, usual)
    if len(delimiter) != 1 or delimiter in '"\r\n\\^]':
        raise HatevizError(f"The delimiter cannot be {quoted(delimiter)}. Give one character, or the word tab.")

    def read(quoting: bool, progress: Progress) -> NumberedRows:
        with open_text(path, encoding, "") as file:
            size = path.stat().st_size
            yield from _parse(file, start, delimiter, quoting, lambda: progress(file.buffer.tell() / size, READING))

    quoting = options.quoting
    if quoting is None:
        quoting = not has_quotes or _quotes_enclose(
            path.name, partial(read, progress=progress.between(0, 0)), delimiter
        )
    written = usual if delimiter == _ONE_COLUMN else delimiter
    newline = "\r\n" if start.partition("\n")[0].endswith("\r") and "\n" in start else "\n"
    table.dialect = Dialect("tsv" if written == "\t" else "csv", written, quoting, encoding, newline)
    try:
        yield from grid_rows(table, read(quoting, progress), options.header)
        if quoting and has_quotes:
            _note_quoted_columns(table, start, delimiter)
    except _OpenQuote as error:
        raise HatevizError(
            f"{table.at_line(error.args[0])}: a double quote opens a cell and does not close it.\n"
            f"Close it, or give {option('quoting', False)} if quotes are plain text in this file."
        ) from error


def _parse(
    lines: Iterable[str], start: str, delimiter: str, quoting: bool, report: Callable[[], None] = lambda: None
) -> NumberedRows:
    # People type a space after the comma, and then open a quote.
    spaced = re.match(rf"(?:[^{delimiter}\r\n]+[{delimiter}] )+[^{delimiter}\r\n]+[\r\n]", start[:2000])
    mode: Literal[0, 3] = csv.QUOTE_MINIMAL if quoting else csv.QUOTE_NONE
    reader = csv.reader(
        lines, delimiter=delimiter, quoting=mode, strict=True, skipinitialspace=bool(quoting and spaced)
    )
    line = 1
    try:
        for count, row in enumerate(reader, 1):
            if count % STRIDE == 0:
                report()
            yield line, row if "".join(row).strip() else []
            line = reader.line_num + 1
    except csv.Error as error:
        raise _OpenQuote(line) from error


def _note_quoted_columns(table: Table, start: str, delimiter: str) -> None:
    """Programs quote every cell, or every cell of text, or only what needs it. The start of the file shows which."""
    lines = list(io.StringIO(start, newline=""))
    layout, bare = table.layout, defaultdict(set)
    with suppress(_OpenQuote):
        rows = islice(_parse(lines, start, delimiter, True), len(layout.title), len(layout.title) + 500)
        for position, (line, row) in enumerate(rows):
            written, at = "".join(lines[line - 1 : line + len(re.findall("\r\n?|\n", ",".join(row)))]), 0
            for column, cell in enumerate(row):
                is_quoted = written.startswith('"', at)
                is_needless = is_quoted and not re.search(f'[{delimiter}"\r\n]', cell)
                at += len(cell) + 1 + (cell.count('"') + 2) * is_quoted
                if position == 0 and layout.has_header:
                    if is_needless:
                        layout.column(column).quoted_heading = True
                elif is_needless:
                    layout.column(column).quoted = True
                elif not is_quoted:
                    bare[column].add(cell)
    quotes_freely = any(style.quoted for style in layout.columns.values())
    for column in range(len(table.columns)) if quotes_freely else ():
        style = layout.column(column)
        style.quoted = bare[column] <= _MISSING and (style.quoted or not bare[column])
        if style.quoted:
            layout.unquoted = sorted(bare[column].union(layout.unquoted))


def _guess_delimiter(start: str, usual: str) -> str:
    def sample(delimiter: str, quoting: bool) -> list[list[str]]:
        rows: list[list[str]] = []
        with suppress(_OpenQuote):
            rows.extend(row for _, row in _parse(io.StringIO(start, newline=""), start, delimiter, quoting) if row)
        return rows

    def fit(delimiter: str) -> tuple[bool, float, bool]:
        rows = max(sample(delimiter, True), sample(delimiter, False), key=_evenness)
        header = rows[find_header(rows)] if rows else []
        names_text = any(name_key(cell.strip('"')) in TEXT_NAMES for cell in header)
        return names_text and len(header) > 1, _evenness(rows), delimiter == usual

    if re.match(r"\s*(?:{})[ ]*[\r\n]".format("|".join(TEXT_NAMES)), start[:100], re.IGNORECASE):
        return _ONE_COLUMN
    best = max(_DELIMITERS, key=fit)
    # In one column of texts, the heading has no comma, and neither have many of the lines below the first that has.
    widths = [len(row) for row in max(sample(best, True), sample(best, False), key=_evenness)]
    below = list(dropwhile(lambda width: width == 1, widths))
    is_one_column = best != "\t" and not fit(best)[0] and widths[:1] == [1] and 10 * below.count(1) > len(below)
    return _ONE_COLUMN if is_one_column else best


def _evenness(rows: list[list[str]]) -> float:
    widths = Counter(len(row) for row in rows if len(row) > 1)
    return round(max(widths.values()) / len(rows), 2) if widths else 0.0


@dataclass
class _Shape:
    """What one reading of a whole file shows, when all of its rows are equally wide."""

    header: list[str]
    rows: int = 0
    cells_with_quotes: int = 0
    has_unenclosed_quote: bool = False
    has_doubled_quote: bool = False
    has_lone_inner_quote: bool = False


def _shape(lines: NumberedRows) -> _Shape | None:
    rows = (row for _, row in lines if row)
    try:
        top = list(islice(rows, HEADER_ROWS))
        start = find_header(top) if top else 0
        shape = _Shape(top[start] if top else [])
        for row in chain(top[start:], rows):
            if len(row) != len(shape.header):
                return None
            shape.rows += 1
            for cell in row:
                if '"' in cell:
                    shape.cells_with_quotes += 1
                    shape.has_unenclosed_quote |= not cell.startswith('"')
                    shape.has_doubled_quote |= '""' in cell
                    shape.has_lone_inner_quote |= '"' in cell[1:-1].replace('""', "")
    except _OpenQuote:
        return None
    return shape if shape.rows else None


def _quotes_enclose(name: str, read: Callable[[bool], NumberedRows], delimiter: str) -> bool:
    """The whole file has a say, since the first telling quote may be on its last line. Each pass ends when it can."""
    try:
        differs_at = next(((one or other)[0] for one, other in zip_longest(read(False), read(True)) if one != other), 0)
    except _OpenQuote as error:
        differs_at = error.args[0]
    plain = _shape(read(False))
    if plain is None:
        return bool(differs_at) or delimiter != "\t"
    if not differs_at or (enclosed := _shape(read(True))) is None:
        return False
    same_rows = enclosed.rows == plain.rows
    if delimiter == _ONE_COLUMN or (same_rows and delimiter != "\t"):
        return True
    if same_rows and plain.has_unenclosed_quote:
        return False  # a program that quotes would have quoted that cell too
    is_usual = plain.header[-1].startswith('"') or plain.cells_with_quotes >= plain.rows - 1 > 1
    names = {name_key(cell) for cell in plain.header}
    if (same_rows and (plain.has_doubled_quote or is_usual)) or {"tweet", "subtask_a"} <= names:
        return True
    if (delimiter == "\t" and {"text", "hs"} <= names) or plain.has_lone_inner_quote:
        return False
    raise HatevizError(
        f"{name}, line {differs_at:,}: a double quote could be part of the text, or could enclose the cell.\n"
        f"Give {option('quoting', False)} if it is text, or {option('quoting', True)} if it encloses."
    )

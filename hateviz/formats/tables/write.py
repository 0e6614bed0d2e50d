"""Tables to files. The extension picks the format."""

import json
import re
from collections.abc import Iterable, Sequence
from itertools import chain, count, repeat
from pathlib import Path

from hateviz.errors import HatevizError, quoted
from hateviz.formats.files import atomic_write
from hateviz.formats.tables import label_studio
from hateviz.formats.tables.layout import KEYED, LABEL_STUDIO, Layout
from hateviz.formats.tables.table import Cell, Dialect, cell_text

FORMATS = ("csv", "tsv", "jsonl", "json", "parquet", "xlsx")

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
    layout: Layout | None = None,
) -> int:
    """Returns the number of rows. In a grid, a row with no cells is a blank line.

    `like` is how the input was saved; it is followed where the format is the same. `streamed` promises
    that each column keeps one type, so that Parquet need not see all of the rows first.
    """
    name, counter, layout = format_of(path), count(), layout or Layout()
    rows = (row for row, _ in zip(rows, counter, strict=False))
    with atomic_write(path) as draft:
        if name in {"csv", "tsv"}:
            dialect = like if like and like.format == name else Dialect(name, "\t" if name == "tsv" else ",")
            _write_delimited(draft, columns, rows, dialect, layout, spreadsheet_safe)
        elif name == "xlsx":
            from hateviz.formats.tables.workbook import write_workbook  # slow to import, like the next

            write_workbook(draft, columns, rows, layout)
        elif name == "parquet":
            from hateviz.formats.tables.parquet import write_parquet

            write_parquet(draft, _distinct(columns), rows, layout, _PARQUET_BATCH if streamed else None)
        else:
            _write_json(draft, _distinct(columns), rows, layout, as_lines=name == "jsonl")
    return next(counter)


def _distinct(columns: Sequence[str]) -> list[str]:
    names: dict[str, None] = {}
    for position, column in enumerate(columns, 1):
        name = column
        while name in names:
            name += "_" if name == column else str(position)
        names[name] = None
    return list(names)


def _write_delimited(
    path: Path, columns: Sequence[str], rows: Rows, dialect: Dialect, layout: Layout, spreadsheet_safe: bool
) -> None:
    # Not the csv module: before Python 3.13 it leaves a bare carriage return unquoted.
    special = re.compile(f'[{re.escape(dialect.delimiter)}"\r\n]')
    quoting = dialect.quoting or spreadsheet_safe

    def field(cell: Cell, always_quoted: bool = False) -> str:
        text = cell_text(cell)
        if spreadsheet_safe and _STARTS_FORMULA.match(text) and not _PLAIN_NUMBER.fullmatch(text):
            text = "'" + text
        is_quoted = (always_quoted and text not in layout.unquoted) or (quoting and special.search(text))
        return '"' + text.replace('"', '""') + '"' if is_quoted else text

    styles = [layout.column(index) for index in range(len(columns))]
    quoted_columns = [style.quoted for style in styles]
    header = [
        '""' if s.quoted_heading and not c else field(c, s.quoted_heading) for c, s in zip(columns, styles, strict=True)
    ]
    lines = chain(
        (map(field, row, repeat(all(quoted_columns))) for row in layout.title),
        [header] * layout.has_header,
        (map(field, row, quoted_columns) for row in rows),
    )
    # Excel takes a file for UTF-8 only if it starts with a BOM.
    encoding = "utf-8" if dialect.encoding == "utf-8" and not spreadsheet_safe else "utf-8-sig"
    with path.open("w", encoding=encoding, newline="") as file:
        file.writelines(dialect.delimiter.join(fields) + dialect.newline for fields in lines)


def _write_json(path: Path, columns: Sequence[str], rows: Rows, layout: Layout, as_lines: bool) -> None:
    optional = [name for index, name in enumerate(columns) if layout.column(index).optional]
    is_keyed = layout.shape == KEYED and not as_lines

    def record(row: Sequence[Cell]) -> str:
        cells = dict(zip(columns, row, strict=True))
        for name in optional:
            if cells[name] is None:
                del cells[name]
        if is_keyed:
            return json.dumps({cell_text(cells.pop(columns[0])): cells}, ensure_ascii=False)[1:-1]
        is_task = layout.shape == LABEL_STUDIO
        return json.dumps(label_studio.nested(cells, columns, layout) if is_task else cells, ensure_ascii=False)

    with path.open("w", encoding="utf-8", newline="") as file:
        if as_lines:
            file.writelines(record(row) + "\n" for row in rows)
        else:
            file.write("{" if is_keyed else "[")
            file.writelines((",\n" if position else "\n") + record(row) for position, row in enumerate(rows))
            file.write("\n}\n" if is_keyed else "\n]\n")

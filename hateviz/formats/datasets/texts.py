"""Ids and texts to predict, from a file of any length, a batch at a time."""

from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

from hateviz.formats.datasets.columns import ID_NAMES, ColumnChoice, choose_columns, split_in_file_name
from hateviz.formats.datasets.dataset import id_text
from hateviz.formats.tables.decoding import choose_encoding, read_lines
from hateviz.formats.tables.read import filled, stream_table
from hateviz.formats.tables.table import TEXT_NAMES, ReadOptions, cell_text, name_key
from hateviz.progress import Progress

_BATCH = 4000


def text_batches(
    path: Path, options: ReadOptions, choice: ColumnChoice, progress: Progress, warnings: list[str] | None = None
) -> Iterator[tuple[list[str], list[str]]]:
    """Whatever was guessed about the file is added to `warnings`."""
    prefix = split_in_file_name(path.stem) or "row"
    rows = enumerate(_ids_and_texts(path, options, choice, progress, [] if warnings is None else warnings), 1)
    while batch := list(islice(rows, _BATCH)):
        yield [row_id or f"{prefix}-{n}" for n, (row_id, _) in batch], [text for _, (_, text) in batch]


def _ids_and_texts(
    path: Path, options: ReadOptions, choice: ColumnChoice, progress: Progress, warnings: list[str]
) -> Iterator[tuple[str, str]]:
    may_be_lines = path.suffix.lower() == ".txt" and choice == ColumnChoice() and not options.delimiter
    if may_be_lines and not _has_header(path, options):
        encoding = choose_encoding(path, options.encoding, warnings)
        yield from (("", line) for line in read_lines(path, encoding, progress))
        return
    table, rows = stream_table(path, options, progress)
    table.warnings, rows = warnings, (numbered for numbered in rows if numbered[1])
    columns = choose_columns(filled(table, islice(rows, _BATCH)), ColumnChoice(choice.text, (), choice.id, ""), ())
    for row in chain(table.rows, (row for _, row in rows)):
        yield "" if columns.id is None else id_text(row[columns.id]), cell_text(row[columns.text])


def _has_header(path: Path, options: ReadOptions) -> bool:
    line = next(read_lines(path, choose_encoding(path, options.encoding, [])), "")
    cells = (cell for delimiter in ",;|\t" for cell in line.split(delimiter))
    return any(name_key(cell.strip('"')) in TEXT_NAMES + ID_NAMES for cell in cells)

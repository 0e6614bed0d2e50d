"""Ids and texts to predict, from a file of any length, a batch at a time."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

from hateviz.errors import HatevizError, listed, quoted
from hateviz.formats.datasets.columns import ID_NAMES, ColumnChoice, choose_columns, split_in_file_name
from hateviz.formats.datasets.dataset import Source, id_text
from hateviz.formats.tables.decoding import choose_encoding, read_lines
from hateviz.formats.tables.read import filled, stream_table
from hateviz.formats.tables.table import TEXT_NAMES, Cell, ReadOptions, Table, cell_text, is_blank, name_key
from hateviz.naming import option
from hateviz.progress import Progress

_BATCH = 4000
_NO_CONTEXT = (
    "The run reads context, and found none in {}, so it may do worse than it scored. Name the columns with {}."
)


@dataclass(frozen=True)
class ContextColumns:
    """Where to find the context for a model that reads it."""

    named: Sequence[str]
    trained_on: Source | None
    """Its columns' names stand in for any that the user has not given."""
    join: Callable[[str, Iterable[str]], str]
    """Makes one string of a text and its turns."""

    def text_in(self, table: Table) -> str | None:
        """A guess could take one of the turns for the text."""
        name = self.trained_on.columns[self.trained_on.text] if self.trained_on else None
        return name if name and table.find(name) is not None else None

    def find(self, table: Table, warnings: list[str]) -> list[int]:
        if self.named:
            return [table.require(name, f"Check {option('context')}.") for name in self.named]
        usual = [self.trained_on.columns[column] for column in self.trained_on.context] if self.trained_on else []
        columns = [column for column in map(table.find, usual) if column is not None]
        if not columns:
            warnings.append(_NO_CONTEXT.format(table.name, option("context")))
        elif missing := [name for name in usual if table.find(name) is None]:
            warnings.append(
                f"{table.name} lacks {listed(missing)}, so the run reads less context than it learned with."
            )
        return columns


def _turns_in(cell: Cell) -> list[str]:
    return [cell_text(turn) for turn in (cell if isinstance(cell, list) else [cell]) if not is_blank(turn)]


def text_batches(
    path: Path,
    options: ReadOptions,
    choice: ColumnChoice,
    progress: Progress,
    warnings: list[str] | None = None,
    context: ContextColumns | None = None,
    prefix: str | None = None,
) -> Iterator[tuple[list[str], list[str]]]:
    """Whatever was guessed about the file is added to `warnings`. A row with no id gets `prefix` and its number."""
    prefix = prefix or f"{split_in_file_name(path.stem) or 'row'}-"
    rows = enumerate(_ids_and_texts(path, options, choice, progress, [] if warnings is None else warnings, context), 1)
    while batch := list(islice(rows, _BATCH)):
        yield [row_id or f"{prefix}{n}" for n, (row_id, _) in batch], [text for _, (_, text) in batch]


def _ids_and_texts(
    path: Path,
    options: ReadOptions,
    choice: ColumnChoice,
    progress: Progress,
    warnings: list[str],
    context: ContextColumns | None,
) -> Iterator[tuple[str, str]]:
    may_be_lines = path.suffix.lower() == ".txt" and choice == ColumnChoice() and not options.delimiter
    if may_be_lines and not (context and context.named) and not _has_header(path, options):
        warnings += [_NO_CONTEXT.format(path.name, option("context"))] if context else []
        encoding = choose_encoding(path, options.encoding, warnings)
        yield from (("", line) for line in read_lines(path, encoding, progress))
        return
    table, rows = stream_table(path, options, progress)
    table.warnings, rows = warnings, (numbered for numbered in rows if numbered[1])
    table = filled(table, islice(rows, _BATCH))
    turn_columns = context.find(table, warnings) if context else []
    text_name = choice.text or (context.text_in(table) if context else None)
    columns = choose_columns(table, ColumnChoice(text_name, (), choice.id, ""), ())
    if columns.text in turn_columns:
        name = quoted(table.columns[columns.text])
        raise HatevizError(
            f"{name} cannot be both the text and its context. Name the text's column with {option('text')}."
        )
    for row in chain(table.rows, (row for _, row in rows)):
        text = cell_text(row[columns.text])
        if context:
            text = context.join(text, (turn for column in turn_columns for turn in _turns_in(row[column])))
        yield "" if columns.id is None else id_text(row[columns.id]), text


def _has_header(path: Path, options: ReadOptions) -> bool:
    line = next(read_lines(path, choose_encoding(path, options.encoding, [])), "")
    cells = (cell for delimiter in ",;|\t" for cell in line.split(delimiter))
    return any(name_key(cell.strip('"')) in TEXT_NAMES + ID_NAMES for cell in cells)

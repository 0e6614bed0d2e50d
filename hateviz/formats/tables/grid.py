"""A sheet or a delimited file is a grid of cells: find its header, and make its rows as wide."""

from collections.abc import Sequence
from itertools import chain

from hateviz.errors import HatevizError
from hateviz.formats import limits
from hateviz.formats.tables.table import TEXT_NAMES, Cell, NumberedRows, Table, cell_text, is_blank, name_key
from hateviz.naming import option

HEADER_ROWS = 30
"""The header is looked for among this many."""


def find_header(rows: Sequence[Sequence[Cell]]) -> int:
    """The header's position among the non-empty rows: below any title."""
    top = rows[:HEADER_ROWS]
    filled = [sum(not is_blank(cell) for cell in row) for row in top]
    wide = max(filled)
    for position, row in enumerate(top):
        if (filled[position] > 1 or wide == 1) and any(name_key(cell) in TEXT_NAMES for cell in row):
            return position
    # A data frame's index column has no name, so a header may be one short.
    return next(i for i, row in enumerate(top) if filled[i] + is_blank(row[0]) >= wide and filled[i] >= min(2, wide))


def grid_rows(table: Table, grid: NumberedRows, has_header: bool) -> NumberedRows:
    """The rows below the header, which becomes the table's columns. A blank row has no cells, and is passed on."""
    top: list[tuple[int, list[Cell]]] = []
    filled: list[int] = []
    for line, row in grid:
        filled += [len(top)] if row else []
        top.append((line, row))
        if len(filled) == HEADER_ROWS:
            break
    if not filled:
        raise HatevizError(f"{table.name} is empty. Check that it is the right file.")
    start = filled[find_header([top[position][1] for position in filled]) if has_header else 0]
    line, first = top[start]
    table.columns = list(map(cell_text, first if has_header else range(1, len(first) + 1)))
    table.layout.has_header, table.layout.title = has_header, [row for _, row in top[:start]]
    for column, heading in enumerate(first if has_header else ()):
        if not isinstance(heading, str):
            table.layout.column(column).heading = heading
    if start > filled[0]:
        table.warnings.append(f"{table.name}: the header is on line {line}; what is above it is not read as rows.")
    width, named = len(first), max(i for i, name in enumerate(table.columns, 1) if name.strip())
    first_short, short, padding = 0, 0, 0
    for count, (line, row) in enumerate(chain(top[start + has_header :], grid), 1):
        if row and len(row) != width:
            if len(row) < min(named, 2) or not all(map(is_blank, row[width:])):
                raise HatevizError(
                    f"{table.at_line(line)} has {len(row)} cells where the header has {named}.\nPut a cell that "
                    f"holds the separator or a line break in double quotes, or give {option('delimiter')}."
                )
            if len(row) < named:
                first_short, short = first_short or line, short + 1
            padding += width - len(row)
            limits.check_sparseness(table.name, count * width, count * width - padding, "Remove the unused columns.")
            row = row[:width] + [""] * (width - len(row))
        yield line, row
    if short:
        table.warnings.append(
            f"{table.at_line(first_short)} lacks its last cells, which count as empty ({short:,} such in all)."
        )

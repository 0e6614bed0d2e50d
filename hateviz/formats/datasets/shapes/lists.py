"""Cells that hold several labels or votes: a list, a list written as text, or values joined by a separator."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress

from hateviz.formats.tables.table import Cell, cell_text, is_blank

_ITEM = re.compile(r"""'([^']*)'|"([^"]*)"|(-?[\d.]+(?![^\s,])|[^,\s][^,]*)""")
"""As Python or NumPy prints a list. NumPy leaves out the commas."""


def is_list(cell: Cell) -> bool:
    return isinstance(cell, list) or (isinstance(cell, str) and cell.strip()[:1] + cell.strip()[-1:] == "[]")


def holds_lists(cells: Sequence[Cell]) -> bool:
    """A class may be called `[deleted]`, so text counts as lists only if every cell reads as one."""
    filled = (cell for cell in cells if not is_blank(cell))
    return list in map(type, cells) or (is_list(next(filled, None)) and all(map(is_list, filled)))


def items(cell: Cell, separator: str | None) -> list[Cell]:
    if isinstance(cell, list):
        return cell
    if is_blank(cell):
        return []
    if not isinstance(cell, str):
        return [cell]
    if not is_list(cell):
        return [item.strip() for item in cell.split(separator)] if separator else [cell]
    with suppress(ValueError, RecursionError):
        return list(json.loads(cell))
    return ["".join(groups).strip() for groups in _ITEM.findall(cell.strip()[1:-1])]


def cell_like(example: Cell, values: list[Cell], separator: str | None) -> Cell:
    """These values, written as that cell is."""
    if isinstance(example, list):
        return values
    if is_list(example):
        return json.dumps(values, ensure_ascii=False) if '"' in example else repr(values)
    separator = separator or ","
    spaced = separator + " " * (f"{separator} " in cell_text(example))
    return spaced.join(map(cell_text, values))

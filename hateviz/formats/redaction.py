"""Whether another cell of a row gives its text away. `purge` and an export without text go by this one rule."""

import html
import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from urllib.parse import unquote

from hateviz.formats.tables.table import Cell

_DISTINCTIVE = 12
"""Letters. A shorter word may stand in another cell by chance."""
_EXCERPT = 24
_ESCAPE = re.compile(r"\\u([0-9a-fA-F]{4})|\\[nrt]")
_NOT_A_LETTER = re.compile(r"[\W_]+")


@lru_cache(maxsize=256)
def _letters(text: str) -> str:
    """What a copy keeps after it has been lower-cased, tokenised, or written as JSON, HTML or part of an address."""
    plain = _ESCAPE.sub(lambda escape: chr(int(escape[1], 16)) if escape[1] else " ", unquote(html.unescape(text)))
    return _NOT_A_LETTER.sub("", unicodedata.normalize("NFKC", plain).casefold())


def _strings(cell: Cell) -> Iterator[str]:
    if isinstance(cell, str):
        yield cell
    elif isinstance(cell, dict | list):
        for part in (*cell.values(), *cell) if isinstance(cell, dict) else cell:
            yield from _strings(part)


def is_distinctive(text: str) -> bool:
    """Whether a cell that holds this text can hardly do so by chance."""
    return len(text.split()) > 1 or len(_letters(text)) >= _DISTINCTIVE


def holds_text(cell: Cell, text: str) -> bool:
    """Whether the cell is the text, contains it at any depth, or is a long excerpt of it."""
    if not (parts := [_letters(string) for string in _strings(cell)]):
        return False
    if not (whole := _letters(text)):  # only emoji or signs
        return bool(text.strip()) and any(text.strip() in string for string in _strings(cell))
    return (
        whole in parts
        or (whole in "".join(parts) and is_distinctive(text))
        or any(len(part) >= _EXCERPT and part in whole for part in parts)
    )


def without_text(cell: Cell, text: str) -> Cell:
    """The cell with the text blanked. A nested cell keeps its shape and its other values where it can."""
    if not holds_text(cell, text):
        return cell
    if isinstance(cell, dict):
        rest: Cell = {key: without_text(part, text) for key, part in cell.items() if not holds_text(key, text)}
    else:
        rest = [without_text(part, text) for part in cell] if isinstance(cell, list) else ""
    return type(cell)() if holds_text(rest, text) else rest

"""Lexicons: one term a line, or a table with the term first and an optional `meaning` column."""

import csv
import io
from pathlib import Path

from hateviz.errors import HatevizError
from hateviz.formats.tables.decoding import choose_encoding, open_text


def read_lexicon(path: Path) -> tuple[list[str], list[str]]:
    """The terms, and the meanings of those that have one."""
    with open_text(path, choose_encoding(path, None, [])) as file:
        text = file.read()
    first_line = text.lstrip().partition("\n")[0]
    is_table = path.suffix.lower() in {".csv", ".tsv"}
    separator = max(",;\t", key=first_line.count)
    if is_table and separator in first_line:
        header, *rows = [row for row in csv.reader(io.StringIO(text), delimiter=separator) if any(row)] or [[]]
    else:
        header, rows = [], [[line] for line in text.split("\n")]
    meaning = next((i for i, name in enumerate(header) if "meaning" in name.casefold()), None)
    terms = [row[0].strip() for row in rows if row[0].strip()]
    if not terms:
        raise HatevizError(f"{path.name} holds no terms. Write one term a line.")
    return terms, [row[meaning] for row in rows if meaning is not None and len(row) > meaning]

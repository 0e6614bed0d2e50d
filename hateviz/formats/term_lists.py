"""A user's terms: one a line, or a table with a `term` column. Either may give groups and categories.

    [religion]
    Muslim, Muslims
    Jews: Jewish, Jews

Commas part the spellings of one group, which is named by its first, or by what stands before a colon.
"""

import csv
import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from hateviz.errors import HatevizError, quoted
from hateviz.formats import limits
from hateviz.formats.files import existing_file
from hateviz.formats.tables.decoding import choose_encoding, open_text
from hateviz.formats.tables.read import read_table
from hateviz.formats.tables.table import ReadOptions, Table, name_key

_MOST_TERMS, _LONGEST_TERM = 100_000, 200
_TERM_COLUMNS = ("term", "terms", "word", "words", "identity_term", "identity_terms", "keyword", "keywords", "ngram")
_PLACEHOLDERS = ("[URL]", "[USER]")
_HEADING = re.compile(r"\[(.+)\]")
_COMMENT = re.compile(r"#+(?:\s|$)")
"""A hashtag is a term, so a comment needs its space."""
_NAMED = re.compile(r"(.*\S)(?::\s|\uff1a)\s*(\S.*)")
_COMMAS = str.maketrans("\t;\uff0c\u3001\uff1b", ",,,,,")
_EMOTICON = re.compile(r";-?[)(PpD]")


class TermGroup(NamedTuple):
    name: str
    category: str
    """Empty where none was given."""
    terms: list[str]


def _spellings(line: str) -> list[str]:
    cells = [line] if _EMOTICON.fullmatch(line) else next(csv.reader([line.translate(_COMMAS)], skipinitialspace=True))
    return [term for cell in cells if (term := " ".join(cell.split()))]


def _gathered(groups: Iterable[TermGroup], source: str) -> list[TermGroup]:
    by_name: dict[str, TermGroup] = {}
    for name, category, terms in groups:
        if overlong := next((term for term in terms if len(term) > _LONGEST_TERM), None):
            raise HatevizError(f"{source} holds {quoted(overlong)}, which is too long for a term. Write one a line.")
        if terms:
            known = by_name.setdefault(name.casefold(), TermGroup(name, category, [])).terms
            known[:] = dict.fromkeys([*known, *terms])
    if not by_name:
        raise HatevizError(f"{source} holds no terms. Write one term a line.")
    if sum(len(group.terms) for group in by_name.values()) > _MOST_TERMS:
        raise HatevizError(f"{source} holds more than the limit of {_MOST_TERMS:,} terms. Check that it is a list.")
    return list(by_name.values())


def parse_terms(lines: Iterable[str], source: str = "The list") -> list[TermGroup]:
    groups, category = [], ""
    for line in (part.strip(" \t\xa0\u3000\ufeff\u200b") for given in lines for part in given.splitlines()):
        if line not in _PLACEHOLDERS and (heading := _HEADING.fullmatch(line)):
            category = heading[1].strip()
        elif line and not _COMMENT.match(line):
            named = _NAMED.fullmatch(line)
            if terms := _spellings((named[2] if named else line)[: csv.field_size_limit()]):
                groups.append(TermGroup(named[1] if named else terms[0], category, terms))
    return _gathered(groups, source)


def _protected(term: str) -> str:
    return '"{}"'.format(term.replace('"', '""')) if "," in term or term.startswith('"') else term


def as_lines(groups: Iterable[TermGroup]) -> list[str]:
    """What `parse_terms` reads back as the same groups."""
    lines, current = [], ""
    for name, category, terms in sorted(groups, key=lambda group: bool(group.category)):
        if category != current:
            lines.append(f"[{(current := category)}]")
        lines.append(("" if name == terms[0] else f"{name}: ") + ", ".join(map(_protected, terms)))
    return lines


def _of_table(table: Table) -> list[TermGroup]:
    terms = table.texts(table.require(next(c for c in table.columns if name_key(c) in _TERM_COLUMNS), ""))
    blank = [""] * len(terms)
    names, categories = (blank if at is None else table.texts(at) for at in map(table.find, ("group", "category")))
    rows = zip(map(str.strip, names), map(str.strip, categories), map(_spellings, terms), strict=True)
    return _gathered((TermGroup(name or own[0], category, own) for name, category, own in rows if own), table.name)


def read_term_groups(path: Path) -> list[TermGroup]:
    limits.check_size(path.name, existing_file(path).stat().st_size)
    if path.suffix.lower() in (".xlsx", ".parquet", ".json", ".jsonl"):
        table = read_table(path)
        if any(name_key(column) in _TERM_COLUMNS for column in table.columns):
            return _of_table(table)
        if path.suffix.lower() != ".xlsx":
            raise HatevizError(f"{path.name} has no column 'term'. Add one, or save the terms as text, one a line.")
        return parse_terms(read_table(path, ReadOptions(header=False)).texts(0), path.name)
    with open_text(path, choose_encoding(path, None, [])) as file:
        text = file.read()
    if "\0" in text:
        raise HatevizError(f"{path.name} is not text. Save the terms as text, one a line.")
    lines = text.strip().splitlines()
    first = _spellings(lines[0][:10_000]) if lines else []
    is_table = len(first) > 1 or path.suffix.lower() in (".csv", ".tsv")
    if is_table and len(lines) > 1 and any(name_key(cell) in _TERM_COLUMNS for cell in first):
        return _of_table(read_table(path))
    # A file of one line is a list, where a line among others is one group.
    return parse_terms(_spellings(lines[0]) if len(lines) == 1 and len(first) > 2 else lines, path.name)


def read_terms(path: Path) -> list[str]:
    """Every spelling of every group."""
    return list(dict.fromkeys(term for group in read_term_groups(path) for term in group.terms))

"""Rows that name their own cells: JSON, JSON Lines and lists of dicts."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, islice
from pathlib import Path
from typing import Any

from hateviz.errors import HatevizError, listed
from hateviz.formats import limits
from hateviz.formats.tables import label_studio
from hateviz.formats.tables.cells import plain_cell
from hateviz.formats.tables.decoding import BLOCK, READING, choose_encoding, open_text
from hateviz.formats.tables.layout import KEYED
from hateviz.formats.tables.table import TEXT_NAMES, Dialect, NumberedRows, ReadOptions, Table, name_key
from hateviz.progress import Progress

_CONTENT = re.compile(r"\S")


def read_json(table: Table, path: Path, options: ReadOptions, progress: Progress) -> NumberedRows:
    values = _values(path, choose_encoding(path, options.encoding, table.warnings), progress)
    try:
        first = list(islice(values, 2))
        table.dialect = Dialect("json" if len(first) == 1 and path.suffix.lower() == ".json" else "jsonl")
        if len(first) == 1:
            listed_rows = _records_in(first[0][1], table)
            is_export = label_studio.is_export(listed_rows)
            records: Iterable[tuple[int, Any]] = enumerate(
                label_studio.flattened(table, listed_rows) if is_export else listed_rows, 1
            )
        else:
            records = chain(first, values)
        yield from record_rows(table, records)
    except (RecursionError, ValueError) as error:
        raise HatevizError(
            f"{path.name} nests deeper than {limits.JSON_NESTING} levels, or has an endless number. Flatten it."
        ) from error


def record_rows(table: Table, records: Iterable[tuple[int, Any]]) -> NumberedRows:
    """A key that is new adds a column, so the rows before it are short."""
    keys: dict[object, None] = {}
    with_null: set[object] = set()
    in_every_row: set[object] | None = None
    filled = 0
    for count, (line, record) in enumerate(records, 1):
        if not isinstance(record, Mapping) or not (record or keys):
            raise HatevizError(
                f'{table.at_line(line)} is not a row. Write each as an object, like {{"text": "...", "label": "..."}}.'
            )
        if in_every_row is None or record.keys() != keys.keys():
            table.columns += [plain_cell(str(key)) for key in record if key not in keys]
            keys.update(dict.fromkeys(record))
            in_every_row = set(record) if in_every_row is None else in_every_row & record.keys()
            fix = "Put the keys that differ from row to row inside one object."
            limits.check_sparseness(table.name, count * len(keys), filled + len(record), fix)
        filled += len(record)
        if any(value is None for value in record.values()):
            with_null.update(key for key, value in record.items() if value is None)
        yield line, [plain_cell(record.get(key)) for key in keys]
    for column, key in enumerate(keys):
        if key not in with_null and key not in (in_every_row or ()):
            table.layout.column(column).optional = True


def _values(path: Path, encoding: str, progress: Progress) -> Iterator[tuple[int, Any]]:
    """One document or many in a row, however they are spread over lines, each with its first line."""
    decoder, text, line = json.JSONDecoder(), "", 1
    with open_text(path, encoding) as file:
        while True:
            more = file.read(max(BLOCK, 8 * len(text))) + file.readline()
            text, at = text + more, 0
            while content := _CONTENT.search(text, at):
                line, at = line + text.count("\n", at, content.start()), content.start()
                try:
                    value, end = decoder.raw_decode(text, at)
                except json.JSONDecodeError as error:
                    if more and not _CONTENT.search(text, error.pos):
                        break  # the value goes on in the next block
                    line += text.count("\n", at, error.pos)
                    raise HatevizError(
                        f"{path.name}, line {line:,}: this is not JSON ({error.msg.lower()}). Mend that line."
                    ) from error
                yield line, value
                line, at = line + text.count("\n", at, end), end
            if not more:
                return
            text = text[at:]
            progress(file.buffer.tell() / path.stat().st_size, READING)


def _records_in(document: Any, table: Table) -> list[Any]:
    """A list of rows, bare or under one key; rows keyed by id; or pandas' default of one object a column."""
    if not isinstance(document, dict):
        return document if isinstance(document, list) else [document]
    parts, losses = list(document.values()), table.layout.losses
    lists = [part for part in parts if isinstance(part, list) and part and isinstance(part[0], dict)]
    if len(lists) == 1 and not label_studio.is_export([document]):
        losses.append(f"the object around the rows, which holds {listed(document)}")
        return lists[0]
    by_column = "its shape of one entry for each column, since JSON is written as a list of rows"
    if parts and all(isinstance(part, list) and len(part) == len(parts[0]) for part in parts):
        losses.append(by_column)
        return [dict(zip(document, row, strict=True)) for row in zip(*parts, strict=True)]
    if not parts or not all(isinstance(part, dict) for part in parts):
        return [document]
    if all(key.isdigit() for part in parts for key in part) or any(name_key(key) in TEXT_NAMES for key in document):
        losses.append(by_column)
        return [{column: part.get(index) for column, part in document.items()} for index in parts[0]]
    heading = "id"
    while any(heading in part for part in parts):
        heading = f"key_{heading}"
    table.layout.shape, table.hints.id = KEYED, 0
    return [{heading: key, **part} for key, part in document.items()]

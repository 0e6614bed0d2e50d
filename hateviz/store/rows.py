"""Rows: their ids, texts and cells, and the files that they came from."""

import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from json.encoder import encode_basestring
from typing import Any, TypeVar

import numpy as np
import sqlalchemy as sa

from hateviz.formats.datasets.dataset import Imported, Part, Source
from hateviz.formats.tables.table import Cell
from hateviz.progress import SILENT, Progress
from hateviz.schema import Ints
from hateviz.store import datasets, tables, tasks, votes
from hateviz.store.database import Transaction, check_exists
from hateviz.store.datasets import COPY_KEY, SEARCH, Dataset
from hateviz.text.context import Turns
from hateviz.text.copies import key_in_context, key_of_searchable, searchable

T = TypeVar("T")

_BATCH = 10_000
_ROWS_A_STATEMENT = 100
_row, _source = tables.rows.c, tables.sources.c
as_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), check_circular=False).encode


def batched(
    values: Sequence[T], progress: Progress = SILENT, message: str = "", size: int = _BATCH
) -> Iterator[Sequence[T]]:
    for start in range(0, len(values), size):
        progress(start / len(values), message)
        yield values[start : start + size]


def add(tx: Transaction, dataset: Dataset, imported: Imported, progress: Progress) -> None:
    keys = [copy_keys(tx, dataset.id)]
    lines = [search_text(tx, dataset.id)]
    start = len(dataset)
    total = sum(len(part.ids) for part in imported.parts)
    for part in imported.parts:
        tx.execute(
            tables.sources.insert(), {"dataset_id": dataset.id, "start": start, "definition": part.source.to_json()}
        )
        for rows in batched(range(len(part.ids))):
            progress((start + rows[0] - len(dataset)) / total, "Storing the rows")
            plain = [searchable(part.texts[row]) for row in rows]
            of_rows = list(map(key_of_searchable, plain))
            if part.source.context:
                of_rows = [row_key(key, part.source, part.cells[row]) for key, row in zip(of_rows, rows, strict=True)]
            keys.append(np.array(of_rows, dtype=np.int64))
            lines.append(("\n".join(plain) + "\n").encode())
            _insert(tx, [(dataset.id, start + row, part.ids[row], part.texts[row], _packed(part, row)) for row in rows])
        start += len(part.ids)
    datasets.put_array(tx, dataset.id, COPY_KEY, np.concatenate(keys))
    datasets.put_array(tx, dataset.id, SEARCH, np.frombuffer(b"".join(lines), np.uint8))
    _add_labels(tx, dataset, imported)
    splits = np.array([split for part in imported.parts for split in part.splits], dtype=object)
    moves = {name: len(dataset) + np.flatnonzero(splits == name) for name in imported.splits}
    datasets.set_splits(tx, dataset, moves, size=start)


def row_key(text_key: int, source: Source, cells: list[Cell]) -> int:
    return key_in_context(text_key, [turn for _, turn in source.context_of(cells)])


def _insert(tx: Transaction, rows: list[tuple[Any, ...]]) -> None:
    if tx.dialect.name != "sqlite":
        tx.execute(tables.rows.insert(), [dict(zip(_row.keys(), row, strict=True)) for row in rows])
        return
    for some in batched(rows, size=_ROWS_A_STATEMENT):  # much faster than one a statement, bound by name
        marks = ",".join(["(?, ?, ?, ?, ?)"] * len(some))
        tx.exec_driver_sql(
            f"INSERT INTO rows (dataset_id, position, uid, text, cells) VALUES {marks}", tuple(chain(*some))
        )


def _packed(part: Part, row: int) -> str:
    """The text is stored once. An empty string holds its place among the cells."""
    cells = part.cells[row].copy()
    if isinstance(cells[part.source.text], str):
        cells[part.source.text] = ""
    try:
        return f"[{','.join(map(encode_basestring, cells))}]"  # several times as fast, where every cell is text
    except TypeError:
        return as_json(cells)


def _add_labels(tx: Transaction, dataset: Dataset, imported: Imported) -> None:
    for task in imported.tasks:
        if task.name in dataset.current:
            stored = dataset.stored(task.name).grown(task)
            tasks.save(tx, stored)
        else:
            stored = tasks.add(tx, dataset.id, task)
        earlier = datasets.imported_codes(tx, dataset.id, stored.id, len(dataset))
        added = [stored.encode(part.labels[task.name]) for part in imported.parts]
        datasets.put_imported_codes(tx, dataset.id, stored.id, np.concatenate([earlier, *added]))
        by_part = [(len(part.ids), part.votes.get(task.name)) for part in imported.parts]
        votes.add(tx, dataset.id, stored, len(dataset), by_part)


def copy_keys(tx: Transaction, dataset_id: int) -> Ints:
    keys = datasets.get_array(tx, dataset_id, COPY_KEY)
    return np.zeros(0, dtype=np.int64) if keys is None else keys


def search_text(tx: Transaction, dataset_id: int) -> bytes:
    """Every row's searchable text, a line each. One scan of this is ten times as fast as LIKE."""
    lines = datasets.get_array(tx, dataset_id, SEARCH)
    return b"" if lines is None else lines.tobytes()


def _fetch(tx: Transaction, dataset_id: int, positions: Ints, *columns: sa.Column[Any]) -> Iterator[tuple[Any, ...]]:
    query = sa.select(_row.position, *columns).where(_row.dataset_id == dataset_id)
    for batch in batched(positions.tolist()):
        low, high = min(batch), max(batch)
        where = _row.position.between(low, high) if high - low < 3 * len(batch) else _row.position.in_(batch)
        by_position = {row[0]: row for row in tx.execute(query.where(where)).all()}
        if len(by_position) < len(batch):
            check_exists(tx, tables.datasets, dataset_id)
        yield from (by_position[position][1:] for position in batch)


def texts(tx: Transaction, dataset_id: int, positions: Ints) -> list[str]:
    if len(positions) > _BATCH and (np.diff(positions) == 1).all():  # a whole dataset is read twice as fast so
        where = _row.dataset_id == dataset_id, _row.position.between(int(positions[0]), int(positions[-1]))
        query = sa.select(_row.text).where(*where).order_by(_row.position)
        in_order = [text for part in tx.scalars(query).partitions(500) for text in part]
        if len(in_order) == len(positions):
            return in_order
    return [text for (text,) in _fetch(tx, dataset_id, positions, _row.text)]


def ids(tx: Transaction, dataset_id: int, positions: Ints) -> list[str]:
    return [uid for (uid,) in _fetch(tx, dataset_id, positions, _row.uid)]


def as_stored(tx: Transaction, dataset_id: int, positions: Ints) -> list[str]:
    """Each row's text and cells in one string, which is much quicker to search than `cells`."""
    return list(map(" ".join, _fetch(tx, dataset_id, positions, _row.text, _row.cells)))


def with_ids(tx: Transaction, dataset_id: int, row_ids: Iterable[str]) -> dict[str, list[int]]:
    """The positions of each id. Splits may share one."""
    by_id: dict[str, list[int]] = {}
    for batch in batched(list(set(row_ids))):
        query = sa.select(_row.uid, _row.position).where(_row.dataset_id == dataset_id, _row.uid.in_(batch))
        for uid, position in tx.execute(query):
            by_id.setdefault(uid, []).append(position)
    if not by_id:
        check_exists(tx, tables.datasets, dataset_id)
    return by_id


def sources(tx: Transaction, dataset_id: int) -> dict[int, Source]:
    """By the position of their first row."""
    check_exists(tx, tables.datasets, dataset_id)
    query = tables.sources.select().where(_source.dataset_id == dataset_id).order_by(_source.start)
    return {row.start: Source.from_json(row.definition) for row in tx.execute(query)}


def save_source(tx: Transaction, dataset_id: int, start: int, source: Source) -> None:
    where = _source.dataset_id == dataset_id, _source.start == start
    tx.execute(tables.sources.update().where(*where).values(definition=source.to_json()))


def source_of(files: dict[int, Source], positions: Ints) -> Ints:
    starts = np.array(list(files), dtype=np.int64)
    return starts[np.searchsorted(starts, positions, side="right") - 1]


def cells(tx: Transaction, dataset_id: int, positions: Ints) -> Iterator[tuple[int, list[Cell]]]:
    """Each row's source, and its cells as they were imported."""
    files = sources(tx, dataset_id)
    stored = _fetch(tx, dataset_id, positions, _row.text, _row.cells)
    for start, (text, packed) in zip(source_of(files, positions).tolist(), stored, strict=True):
        row = json.loads(packed)
        if row[files[start].text] == "":
            row[files[start].text] = text
        yield start, row


def contexts(tx: Transaction, dataset_id: int, positions: Ints) -> list[Turns]:
    files = sources(tx, dataset_id)
    return [files[start].context_of(row) for start, row in cells(tx, dataset_id, positions)]

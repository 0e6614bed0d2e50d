"""Finding rows by their id, their words or one of the user's columns."""

from collections.abc import Iterable, Mapping

import numpy as np

from hateviz.errors import HatevizError, listed, quoted
from hateviz.formats.datasets.columns import split_name
from hateviz.formats.tables.table import cell_text
from hateviz.naming import option
from hateviz.schema import Bools, Ints
from hateviz.store import rows
from hateviz.store.datasets import Dataset
from hateviz.text.copies import searchable
from hateviz.workspace.storage import Storage


def position_of(data: Dataset, by_id: Mapping[str, list[int]], row_id: str, split: str | None) -> int:
    """The one row of `by_id` that has this id. `split` chooses where several have it."""
    positions = by_id.get(row_id, [])
    if len(positions) > 1 and split:
        positions = [position for position in positions if data.split_at(position) == split]
    if not positions:
        raise HatevizError(f"{quoted(data.name)} has no row with the id {quoted(row_id)}. Check the id and the dataset")
    if len(positions) > 1:
        splits = listed(map(data.split_at, positions))
        raise HatevizError(f"The id {quoted(row_id)} stands in {splits}. Give {option('split')}, or add a split column")
    return positions[0]


def positions_of(storage: Storage, data: Dataset, ids: Iterable[str], split: str | None = None) -> Ints:
    row_ids = list(map(str, ids))
    with storage.db.read() as tx:
        by_id = rows.with_ids(tx, data.id, row_ids)
    return np.array([position_of(data, by_id, row_id, split and split_name(split)) for row_id in row_ids], np.int64)


def containing(storage: Storage, data: Dataset, words: str) -> Bools:
    lines, ends = storage.search_text(data)
    needle, hits, at = searchable(words).encode(errors="replace"), [], 0
    while needle and (at := lines.find(needle, at)) >= 0:
        hits.append(at)
        at = lines.find(b"\n", at)
    contains = np.zeros(len(data) + 1, dtype=bool)
    contains[np.searchsorted(ends, hits)] = True
    return contains[:-1]


def with_id(storage: Storage, data: Dataset, row_id: str) -> list[int]:
    with storage.db.read() as tx:
        return [position for position in rows.with_ids(tx, data.id, [row_id]).get(row_id, []) if position < len(data)]


def with_text_or_id(storage: Storage, data: Dataset, query: str) -> Bools:
    matches = containing(storage, data, query)
    matches[with_id(storage, data, query)] = True
    return matches


def with_term(storage: Storage, data: Dataset, term: str) -> Bools:
    from hateviz.analysis.terms import has_term, term_key  # brings SciPy

    def find() -> Bools:
        matches = containing(storage, data, max(term_key(term).replace("'", " ").split(), key=len, default=""))
        candidates = np.flatnonzero(matches)
        matches[candidates] = [has_term(text, term) for text in storage.texts(data, candidates)]
        return matches

    return storage.cached("term", (data.id, data.revision, term), find, most=16)


def other_columns(storage: Storage, data: Dataset) -> list[str]:
    """The user's own columns: neither text, context, id, split nor label."""
    with storage.db.read() as tx:
        sources = rows.sources(tx, data.id).values()
    names = (
        name
        for source in sources
        for index, name in enumerate(source.columns)
        if index not in {source.text, *source.context, source.id, source.split, *source.label_columns} and name.strip()
    )
    return list(dict.fromkeys(names))


def column_values(storage: Storage, data: Dataset, names: list[str], positions: Ints) -> dict[str, list[str]]:
    if not names:
        return {}
    columns: dict[str, list[str]] = {name: [] for name in names}
    with storage.db.read() as tx:
        places = {start: {n: i for i, n in enumerate(s.columns)} for start, s in rows.sources(tx, data.id).items()}
        for start, cells in rows.cells(tx, data.id, positions):
            for name, values in columns.items():
                values.append(cell_text(cells[places[start][name]]).strip() if name in places[start] else "")
    return columns


def column_codes(storage: Storage, data: Dataset, name: str) -> tuple[list[str], Ints]:
    """A column's distinct values, and each row's place among them."""

    def read() -> tuple[list[str], Ints]:
        values = column_values(storage, data, [name], np.arange(len(data)))[name]
        codes = {value: code for code, value in enumerate(dict.fromkeys(values))}
        return list(codes), np.array([codes[value] for value in values], dtype=np.int64)

    return storage.cached("column", (data.id, data.revision, name), read)

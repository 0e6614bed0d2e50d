"""Finding rows, and fetching only those that are shown."""

import hashlib
import json
from dataclasses import asdict, dataclass, replace
from typing import NamedTuple

import numpy as np

from hateviz.errors import HatevizError
from hateviz.formats.tables.table import cell_text
from hateviz.schema import Bools, Ints, Role
from hateviz.store import documents, rows
from hateviz.store.datasets import Dataset
from hateviz.text.copies import searchable
from hateviz.workspace.scope import Scope
from hateviz.workspace.storage import Storage, checked_name

WRONG, RIGHT, EVERY, CHANGED, UNLABELLED_ONLY, EXCLUDED = "errors", "right", "all", "changed", "unlabelled", "excluded"


@dataclass(frozen=True)
class Filter:
    show: str = EVERY
    label: int | None = None
    predicted: int | None = None
    search: str = ""
    """Any part of the text, or a whole id."""
    term: str = ""
    """A whole word, pair of words, hashtag or emoji."""
    column: str = ""
    value: str = ""
    confidence: tuple[float, float] = (0.0, 1.0)
    listed: str = ""
    """The key of a stored list of rows. Those may lie in any split."""


@dataclass(frozen=True)
class RowSummary:
    position: int
    id: str
    text: str
    split: str
    label: int
    imported: int
    excluded: bool
    predicted: int | None = None
    confidence: float | None = None
    fitted: bool = False


class RowList(NamedTuple):
    title: str
    positions: Ints
    label_version: int


def containing(storage: Storage, data: Dataset, words: str) -> Bools:
    lines, ends = storage.search_text(data)
    needle, hits, at = searchable(words).encode(errors="replace"), [], 0
    while needle and (at := lines.find(needle, at)) >= 0:
        hits.append(at)
        at = lines.find(b"\n", at)
    found = np.zeros(len(data) + 1, dtype=bool)
    found[np.searchsorted(ends, hits)] = True
    return found[:-1]


def with_term(storage: Storage, data: Dataset, term: str) -> Bools:
    from hateviz.analysis.terms import has_term, term_key  # brings SciPy

    def find() -> Bools:
        found = containing(storage, data, max(term_key(term).replace("'", " ").split(), key=len, default=""))
        likely = np.flatnonzero(found)
        found[likely] = [has_term(text, term) for text in storage.texts(data, likely)]
        return found

    return storage.cached("term", (data.id, data.revision, term), find, most=16)


def other_columns(storage: Storage, data: Dataset) -> list[str]:
    """The user's own columns: neither text, id, split nor label."""
    with storage.db.read() as tx:
        files = rows.sources(tx, data.id).values()
    own = (
        name
        for s in files
        for i, name in enumerate(s.columns)
        if i not in {s.text, s.id, s.split, *s.labels.values()} and name.strip()
    )
    return list(dict.fromkeys(own))


def column_values(storage: Storage, data: Dataset, names: list[str], positions: Ints) -> dict[str, list[str]]:
    if not names:
        return {}
    with storage.db.read() as tx:
        places = {
            start: {name: i for i, name in enumerate(s.columns)} for start, s in rows.sources(tx, data.id).items()
        }
        found: dict[str, list[str]] = {name: [] for name in names}
        for start, cells in rows.cells(tx, data.id, positions):
            for name, values in found.items():
                values.append(cell_text(cells[places[start][name]]).strip() if name in places[start] else "")
    return found


def column_codes(storage: Storage, data: Dataset, name: str) -> tuple[list[str], Ints]:
    """A column's values, and each row's place among them."""

    def read() -> tuple[list[str], Ints]:
        codes: dict[str, int] = {}
        of_row = [
            codes.setdefault(value, len(codes))
            for value in column_values(storage, data, [name], np.arange(len(data)))[name]
        ]
        return list(codes), np.array(of_row, dtype=np.int64)

    return storage.cached("column", (data.id, data.revision, name), read)


def matching(scope: Scope, wanted: Filter) -> Bools:
    storage, data = scope.storage, scope.data
    if wanted.listed:
        found = np.zeros(len(data), dtype=bool)
        found[row_list(storage, data, wanted.listed).positions] = True
    elif wanted.show == EXCLUDED:
        found = data.in_split(scope.split)
    else:
        found = (
            scope.evaluated if wanted.show in (WRONG, RIGHT) or wanted.predicted is not None else scope.inside
        ).copy()
    if wanted.show in (WRONG, RIGHT):
        found &= (
            (scope.labels >= 0)
            & (scope.predictions.predicted >= 0)
            & ((scope.labels == scope.predictions.predicted) == (wanted.show == RIGHT))
        )
    elif wanted.show != EVERY:
        found &= {
            CHANGED: scope.labels != scope.imported,
            UNLABELLED_ONLY: scope.labels == -1,
            EXCLUDED: data.excluded,
        }[wanted.show]
    if wanted.label is not None:
        found &= scope.labels == wanted.label
    if wanted.predicted is not None:
        found &= scope.predictions.predicted == wanted.predicted
    if wanted.confidence != (0, 1):
        found &= (scope.predictions.confidence >= wanted.confidence[0]) & (
            scope.predictions.confidence <= wanted.confidence[1] + 1e-6
        )
    if search := wanted.search.strip():
        hits = containing(storage, data, search)
        with storage.db.read() as tx:
            hits[[p for p in rows.with_ids(tx, data.id, [search]).get(search, []) if p < len(data)]] = True
        found &= hits
    if wanted.term:
        found &= with_term(storage, data, wanted.term)
    if wanted.column:
        values, codes = column_codes(storage, data, wanted.column)
        found &= codes == (values.index(wanted.value) if wanted.value in values else -1)
    return found


def ordered(scope: Scope, found: Bools, most: int | None = None) -> Ints:
    """Most confident first where there is a run; otherwise in the file's order."""
    positions = np.flatnonzero(found)
    if not scope.has_predictions:
        return positions[:most]
    doubt = -scope.predictions.confidence[positions]
    if most is not None and 0 < most < len(positions):
        near_top = doubt <= np.partition(doubt, most - 1)[most - 1]
        positions, doubt = positions[near_top], doubt[near_top]
    return positions[np.argsort(doubt, kind="stable")][:most]


def row_summaries(scope: Scope, positions: Ints) -> list[RowSummary]:
    data, found = scope.data, []
    predictions = scope.predictions if scope.run and scope.task.name in scope.run.class_maps(data) else None
    for at, row_id, text in zip(
        positions.tolist(), scope.storage.ids(data, positions), scope.storage.texts(data, positions), strict=True
    ):
        summary = RowSummary(
            at, row_id, text, data.split_at(at), int(scope.labels[at]), int(scope.imported[at]), bool(data.excluded[at])
        )
        if predictions and predictions.predicted[at] >= 0:
            confidence = float(predictions.confidence[at]) if scope.require_run().provenance.has_probabilities else None
            summary = replace(
                summary,
                predicted=int(predictions.predicted[at]),
                confidence=confidence,
                fitted=bool(predictions.roles[at] == Role.FITTED),
            )
        found.append(summary)
    return found


def columns_of(storage: Storage, data: Dataset, split: str | None, scope: Scope | None) -> dict[str, object]:
    """A whole split as a table, with the guesses of the view's run."""
    positions = np.arange(len(data)) if split is None else np.flatnonzero(data.in_split(split))
    columns: dict[str, object] = {
        "id": storage.ids(data, positions),
        "split": list(map(data.split_at, positions.tolist())),
        "text": storage.texts(data, positions),
    }
    taken = {*columns, "predicted", "confidence", "excluded"}
    for task in data.tasks:
        name = f"{task.name}_label" if task.name in taken else task.name
        columns[name] = list(map(task.class_name, data.current[task.name][positions]))
    if scope:
        predicted = scope.predictions.predicted[positions]
        columns["predicted"] = list(map(scope.task.class_name, predicted))
        columns["confidence"] = np.where(predicted >= 0, scope.predictions.confidence[positions], np.nan)
    return columns | {"excluded": data.excluded[positions]}


def keep_list(storage: Storage, data: Dataset, title: str, positions: Ints) -> str:
    """Store any list of rows under a short key, so that an address can name it."""
    content = json.dumps([title, positions.tolist(), data.label_version]).encode()
    key = hashlib.blake2b(content, digest_size=6).hexdigest()
    with storage.editing(data.name) as (tx, now):
        documents.put(tx, now.id, documents.ROW_LIST, key, content)
    return key


def row_list(storage: Storage, data: Dataset, key: str) -> RowList:
    with storage.db.read() as tx:
        content = documents.get(tx, data.id, documents.ROW_LIST, key)
    if content is None:
        raise HatevizError("That list of rows is not in this dataset. Choose the rows again.")
    title, positions, version = json.loads(content)
    return RowList(title, np.array(positions, dtype=np.int64), version)


def saved_slices(storage: Storage, data: Dataset) -> dict[str, Filter]:
    with storage.db.read() as tx:
        return {
            name: Filter(**json.loads(content))
            for name, content in documents.every(tx, data.id, documents.SLICE).items()
        }


def save_slice(storage: Storage, data: Dataset, name: str, wanted: Filter | None) -> None:
    """Only what describes the texts is kept, so that the slice suits any run and split. None deletes it."""
    with storage.editing(data.name) as (tx, now):
        if wanted is None:
            documents.delete(tx, now.id, documents.SLICE, name)
            return
        kept = {
            key: value
            for key, value in asdict(wanted).items()
            if key in ("search", "term", "column", "value") and value
        }
        if not kept:
            raise HatevizError("A slice needs a search or a column. Set one first.")
        documents.put(tx, now.id, documents.SLICE, checked_name("slice", name), json.dumps(kept).encode())

"""Small things that belong to a dataset: results worth keeping, lists of rows, and what users have written."""

import sqlalchemy as sa

from hateviz.store import tables
from hateviz.store.database import Transaction, insert_into

RESULT, ROW_LIST, SLICE, PREFERENCE, MERGE = "result", "rows", "slice", "preference", "merge"
MARK = "term mark"

_document = tables.documents.c


def _of_kind(dataset_id: int, kind: str) -> sa.ColumnElement[bool]:
    return sa.and_(_document.dataset_id == dataset_id, _document.kind == kind)


def get(tx: Transaction, dataset_id: int, kind: str, name: str, stamp: str = "") -> bytes | None:
    """None also where it was stored under another stamp, and so is out of date."""
    where = _of_kind(dataset_id, kind), _document.name == name, _document.stamp == stamp
    content: bytes | None = tx.scalar(sa.select(_document.content).where(*where))
    return content


def every(tx: Transaction, dataset_id: int, kind: str) -> dict[str, bytes]:
    query = sa.select(_document.name, _document.content).where(_of_kind(dataset_id, kind)).order_by(_document.name)
    return {row.name: row.content for row in tx.execute(query)}


def put(tx: Transaction, dataset_id: int, kind: str, name: str, content: bytes, stamp: str = "") -> None:
    insert = insert_into(tx, tables.documents)
    key = {"dataset_id": dataset_id, "kind": kind, "name": name}
    values = {"stamp": stamp, "content": content}
    tx.execute(insert.values(**key, **values).on_conflict_do_update(index_elements=list(key), set_=values))


def delete(tx: Transaction, dataset_id: int, kind: str, name: str | None = None) -> None:
    named = sa.true() if name is None else _document.name == name
    tx.execute(tables.documents.delete().where(_of_kind(dataset_id, kind), named))

"""The cache in the database: slow results, stored until the stamp of what they were made from changes."""

from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError

from hateviz.store import documents
from hateviz.store.datasets import Dataset
from hateviz.text.words import CUTTING
from hateviz.workspace.storage import Storage

T = TypeVar("T")


@cache
def _adapter(kind: Any) -> TypeAdapter[Any]:
    return TypeAdapter(kind)


def get(storage: Storage, data: Dataset, name: str, stamp: str, kind: type[T]) -> T | None:
    with storage.db.read() as tx:
        content = documents.get(tx, data.id, documents.RESULT, name, stamp)
    try:
        return _adapter(kind).validate_json(content) if content else None  # type: ignore[arg-type]
    except ValidationError:  # stored by a release that gave it another shape
        return None


def get_or_compute(storage: Storage, data: Dataset, name: str, stamp: str, kind: type[T], make: Callable[[], T]) -> T:
    stamp = f"{stamp} {CUTTING}"  # results name words, so they go with the way that words are cut
    if (value := get(storage, data, name, stamp, kind)) is None:
        value = make()
        put(storage, data, name, stamp, kind, value)
    return value


def put(storage: Storage, data: Dataset, name: str, stamp: str, kind: type[T], value: T) -> None:
    put_bytes(storage, data, name, stamp, _adapter(kind).dump_json(value))  # type: ignore[arg-type]


def put_bytes(storage: Storage, data: Dataset, name: str, stamp: str, content: bytes) -> None:
    with storage.editing(data) as (tx, now):
        if now.revision == data.revision:  # otherwise it might bring back a purged text
            documents.put(tx, data.id, documents.RESULT, name, content, stamp)

"""Results that are stored until what they were made from changes, and what users have noted down."""

from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError

from hateviz.store import documents
from hateviz.store.datasets import Dataset
from hateviz.workspace.home import Home

T = TypeVar("T")


@cache
def _adapter(kind: Any) -> TypeAdapter[Any]:
    return TypeAdapter(kind)


def recall(home: Home, data: Dataset, name: str, stamp: str, kind: type[T]) -> T | None:
    with home.db.read() as tx:
        content = documents.get(tx, data.id, documents.RESULT, name, stamp)
    try:
        return _adapter(kind).validate_json(content) if content else None  # type: ignore[arg-type]
    except ValidationError:  # stored by a release that gave it another shape
        return None


def remembered(home: Home, data: Dataset, name: str, stamp: str, kind: type[T], make: Callable[[], T]) -> T:
    if (value := recall(home, data, name, stamp, kind)) is None:
        value = make()
        store(home, data, name, stamp, kind, value)
    return value


def store(home: Home, data: Dataset, name: str, stamp: str, kind: type[T], value: T) -> None:
    keep(home, data, name, stamp, _adapter(kind).dump_json(value))  # type: ignore[arg-type]


def keep(home: Home, data: Dataset, name: str, stamp: str, content: bytes) -> None:
    with home.editing(data.name) as (tx, now):
        if (now.id, now.revision) == (data.id, data.revision):  # otherwise it might bring back a purged text
            documents.put(tx, data.id, documents.RESULT, name, content, stamp)


def preference(home: Home, data: Dataset, name: str) -> str:
    with home.db.read() as tx:
        return (documents.get(tx, data.id, documents.PREFERENCE, name) or b"").decode()


def set_preference(home: Home, data: Dataset, name: str, value: str) -> None:
    with home.editing(data.name) as (tx, now):
        documents.put(tx, now.id, documents.PREFERENCE, name, value.encode(errors="replace"))

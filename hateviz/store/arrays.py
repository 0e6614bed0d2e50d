"""Columns of numbers, one value a row of a dataset.

Splits, imported labels and predictions are always read whole, to be counted and sorted. Kept as
arrays, a million of them load in milliseconds; kept as table rows, they would take seconds.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import sqlalchemy as sa
from numpy.typing import NDArray
from safetensors.numpy import load, save

from hateviz.store.database import Transaction, check_exists

_PIECE_BYTES = 32 << 20


def _named(table: sa.Table, owner: int, name: str) -> sa.ColumnElement[bool]:
    return sa.and_(table.c[0] == owner, table.c.name == name)


def put(tx: Transaction, table: sa.Table, owner: int, name: str, array: NDArray[Any]) -> None:
    data = save({"array": np.ascontiguousarray(array)})
    tx.execute(table.delete().where(_named(table, owner, name)))
    for piece, start in enumerate(range(0, len(data), _PIECE_BYTES)):
        values = {table.c[0].name: owner, "name": name, "piece": piece, "data": data[start : start + _PIECE_BYTES]}
        tx.execute(table.insert(), values)


def get(tx: Transaction, table: sa.Table, owner: int, name: str) -> NDArray[Any] | None:
    pieces = tx.scalars(sa.select(table.c.data).where(_named(table, owner, name)).order_by(table.c.piece)).all()
    if pieces:
        return load(b"".join(pieces))["array"]
    [owner_key] = table.foreign_keys
    check_exists(tx, owner_key.column.table, owner)
    return None


def every(tx: Transaction, table: sa.Table, owner: int) -> Iterator[tuple[str, NDArray[Any]]]:
    for name in tx.scalars(sa.select(table.c.name).where(table.c[0] == owner).distinct()).all():
        if (array := get(tx, table, owner, name)) is not None:
            yield name, array


def padded(array: NDArray[Any] | None, size: int, filler: Any, dtype: Any) -> NDArray[Any]:
    """Rows that were imported after an array was written have the filler."""
    whole = np.full((size, *(() if array is None else array.shape[1:])), filler, dtype=dtype)
    if array is not None:
        whole[: len(array)] = array[:size]
    return whole

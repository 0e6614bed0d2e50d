"""Which rows each annotator has in hand, so that two people on one queue get different rows."""

import time
from collections.abc import Sequence

import sqlalchemy as sa

from hateviz.store import tables
from hateviz.store.database import Transaction

_SECONDS = 15 * 60
_claim = tables.claims.c


def held_by_others(tx: Transaction, dataset_id: int, annotator: str) -> list[int]:
    where = _claim.dataset_id == dataset_id, _claim.annotator != annotator, _claim.until > time.time()
    return [position for held in tx.scalars(sa.select(_claim.positions).where(*where)) for position in held]


def hold(tx: Transaction, dataset_id: int, annotator: str, positions: Sequence[int]) -> None:
    tx.execute(tables.claims.delete().where(_claim.dataset_id == dataset_id, _claim.annotator == annotator))
    values = {"dataset_id": dataset_id, "annotator": annotator, "positions": positions, "until": time.time() + _SECONDS}
    tx.execute(tables.claims.insert(), values)

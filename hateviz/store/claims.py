"""Which rows each annotator holds, so that two people on one queue get different rows."""

import time
from collections.abc import Sequence
from typing import NamedTuple

import sqlalchemy as sa

from hateviz.store import tables
from hateviz.store.database import Transaction

SECONDS = 60
"""An open Relabel page renews its claim well within this."""

_claim = tables.claims.c


class Claim(NamedTuple):
    annotator: str
    positions: list[int]
    until: float


def in_force(tx: Transaction, dataset_id: int) -> list[Claim]:
    query = sa.select(_claim.annotator, _claim.positions, _claim.until).order_by(_claim.annotator)
    return [Claim(*row) for row in tx.execute(query.where(_claim.dataset_id == dataset_id, _claim.until > time.time()))]


def replace(tx: Transaction, dataset_id: int, annotator: str, positions: Sequence[int]) -> None:
    tx.execute(tables.claims.delete().where(_claim.dataset_id == dataset_id, _claim.annotator == annotator))
    if positions:
        insert = tables.claims.insert().values(dataset_id=dataset_id, annotator=annotator, positions=positions)
        tx.execute(insert.values(until=time.time() + SECONDS))

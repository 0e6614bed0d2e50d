"""Sharing out a queue. A row on somebody's screen is held for them, and nobody else is given it."""

import time
from typing import NamedTuple

import numpy as np

from hateviz.schema import Ints
from hateviz.store import claims, labels
from hateviz.store.datasets import Dataset
from hateviz.workspace.storage import Storage

_FEWEST, _MOST = 5, 80


class Hold(NamedTuple):
    annotator: str
    rows: int
    seconds: float
    """How long it lasts unless it is renewed."""


def take(storage: Storage, data: Dataset, waiting: Ints, annotator: str, overlap: bool) -> tuple[Ints, list[Hold]]:
    """The next of the waiting rows for this person, in place of those that they held, and who holds any others.

    With `overlap`, rows are meant to be answered twice: no hold is heeded, and none is made.
    """
    count, others = int(np.clip(len(waiting) // 2, _FEWEST, _MOST)), []
    with storage.editing(data) as (tx, _):
        for claim in [] if overlap else claims.in_force(tx, data.id):
            if claim.annotator.casefold() != annotator.casefold():
                # The hold was for an answer. Once a row has had one, it is free for a review.
                answered = labels.answered_after(tx, data, claim.positions, claim.until - claims.SECONDS)
                theirs = np.isin(waiting, np.setdiff1d(claim.positions, answered))
                if theirs.any():
                    others.append(Hold(claim.annotator, int(theirs.sum()), claim.until - time.time()))
                    waiting = waiting[~theirs]
        claims.replace(tx, data.id, annotator, [] if overlap else waiting[:count].tolist())
    return waiting[:count], others


def release(storage: Storage, data: Dataset, annotator: str) -> None:
    with storage.db.write() as tx:
        claims.replace(tx, data.id, annotator, [])

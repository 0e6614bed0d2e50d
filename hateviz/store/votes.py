"""The votes that came with a dataset. Those given since are in the label log.

A task's votes are an array with a line for each: the row, the stored label, the annotator and the weight. Like any
stored label, they are untouched by a merge of classes. The annotators' names are one document for the dataset.
"""

import json
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import sqlalchemy as sa
from numpy.typing import NDArray

from hateviz.schema import Bools
from hateviz.store import datasets, documents, tables
from hateviz.store.database import Transaction
from hateviz.store.tasks import StoredTask
from hateviz.votes import SHARE, Votes

PREFIX = "votes."
_NAMES = "votes", "annotators"
_MILLIONTHS = 1e6
"""A share is stored in these."""
_array = tables.dataset_arrays.c


def _names(tx: Transaction, dataset_id: int) -> tuple[str, ...]:
    return tuple(json.loads(documents.get(tx, dataset_id, *_NAMES) or "[]"))


def put(tx: Transaction, dataset_id: int, task: StoredTask, origin: str, votes: Votes) -> None:
    """Beside the task's votes of any other origin."""
    if not len(votes):
        return
    votes = Votes.joined([Votes.cast(names=_names(tx, dataset_id)), votes])
    documents.put(tx, dataset_id, *_NAMES, json.dumps(votes.names).encode())
    weights = np.rint(votes.weights * np.where(votes.annotators == SHARE, _MILLIONTHS, 1))
    lines = np.column_stack([votes.rows, task.encode(votes.labels), votes.annotators, weights]).astype(np.int32)
    earlier = datasets.get_array(tx, dataset_id, name := f"{PREFIX}{task.id}.{origin}")
    datasets.put_array(tx, dataset_id, name, lines if earlier is None else np.concatenate([earlier, lines]))


def add(
    tx: Transaction, dataset_id: int, task: StoredTask, start: int, parts: Sequence[tuple[int, Votes | None]]
) -> None:
    """The votes of new rows, from `start` on. Each part says how many rows it has, and counts them from 0."""
    placed = []
    for size, votes in parts:
        if votes:
            placed.append(replace(votes, rows=votes.rows + start))
        start += size
    put(tx, dataset_id, task, "imported", Votes.joined(placed))


def delete(tx: Transaction, dataset_id: int, task: StoredTask, origin: str) -> None:
    named = _array.dataset_id == dataset_id, _array.name == f"{PREFIX}{task.id}.{origin}"
    tx.execute(tables.dataset_arrays.delete().where(*named))


def _lines(tx: Transaction, dataset_id: int, task: StoredTask) -> NDArray[Any]:
    of_task = _array.dataset_id == dataset_id, _array.name.startswith(f"{PREFIX}{task.id}.")
    names = tx.scalars(sa.select(_array.name).where(*of_task).distinct().order_by(_array.name)).all()
    stored = (datasets.get_array(tx, dataset_id, name) for name in names)
    return np.concatenate([np.zeros((0, 4), np.int64), *(lines for lines in stored if lines is not None)])


def get(tx: Transaction, dataset_id: int, task: StoredTask) -> Votes:
    """In today's classes, and in the order of their rows."""
    rows, codes, annotators, weights = _lines(tx, dataset_id, task).T
    weights = weights / np.where(annotators == SHARE, _MILLIONTHS, 1)
    return Votes.joined([Votes(rows, task.decode(codes), annotators, weights, _names(tx, dataset_id))])


def highest_code(tx: Transaction, dataset_id: int, task: StoredTask) -> int:
    return int(_lines(tx, dataset_id, task)[:, 1].max(initial=-1))


def keeping(lines: NDArray[Any], stays: Bools) -> NDArray[Any]:
    """One stored array, once only these rows are left."""
    rest: NDArray[Any] = lines[stays[lines[:, 0]]]
    rest[:, 0] = (np.cumsum(stays) - 1)[rest[:, 0]]
    return rest

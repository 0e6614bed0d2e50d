"""Whether a split's labelled rows stand for the whole split, or were picked."""

import json
from typing import Any

import numpy as np

from hateviz.analysis.audit.likeness import is_unlike
from hateviz.schema import UNLABELLED, Bools, Floats, Task
from hateviz.store import documents, labels
from hateviz.store.database import Transaction
from hateviz.store.datasets import Dataset
from hateviz.workspace.storage import Storage

_KIND = "queues"
_NEGLIGIBLE = 0.05
"""The share of the labels that may be picked, or lacking, before a score is in doubt."""


def shuffled(size: int, seed: int) -> Floats:
    """A random queue takes rows by these numbers, highest first."""
    return np.random.default_rng(seed).random(size)


def _opened(tx: Transaction, data: Dataset, split: str) -> dict[str, Any]:
    """The label version when a queue first picked rows of the split, and the seeds of its random queues."""
    opened: dict[str, Any] = json.loads(documents.get(tx, data.id, _KIND, split) or '{"since": null, "seeds": [0]}')
    return opened


def note_queue(storage: Storage, data: Dataset, split: str, seed: int | None) -> None:
    """A label does not say which queue it came from, so this is kept. Only a random queue gives its `seed`."""

    def with_this(opened: dict[str, Any]) -> dict[str, Any]:
        if seed is None:
            return opened | {"since": data.label_version if opened["since"] is None else opened["since"]}
        return opened | {"seeds": sorted({*opened["seeds"], seed})}

    with storage.db.read() as tx:
        opened = _opened(tx, data, split)
    if with_this(opened) != opened:
        with storage.editing(data) as (tx, _):
            documents.put(tx, data.id, _KIND, split, json.dumps(with_this(_opened(tx, data, split))).encode())


def _from_random_queues(data: Dataset, open_rows: Bools, given: Bools, seeds: list[int]) -> Bools:
    """The labels that come from working through a random queue, nearly without a gap."""
    rows, random = np.flatnonzero(open_rows), np.zeros(len(data), dtype=bool)
    for seed in seeds:
        order = rows[np.argsort(-shuffled(len(data), seed)[rows])]
        lead = np.r_[0, np.cumsum(np.where(given[order], 1, -4))]
        random[order[: lead.argmax()]] = True
    return given & random


def picked_rows(storage: Storage, data: Dataset, task: Task, split: str, scores: Floats | None) -> Bools:
    """The labelled rows that are no random sample of a partly labelled split. None, if they are too few to matter.

    Imported labels are trusted. So are those from a file for which no queue was asked, unless a run's `scores` for
    their rows are plainly unlike those for the others.
    """
    included, none = data.in_split(split) & ~data.excluded, np.zeros(len(data), dtype=bool)
    labelled = included & (data.current[task.name] != UNLABELLED)
    open_rows = included & (data.imported[task.name] == UNLABELLED)
    given, lacking, few = open_rows & labelled, included & ~labelled, _NEGLIGIBLE * labelled.sum()
    if min(given.sum(), lacking.sum()) <= few:
        return none
    with storage.db.read() as tx:
        opened = _opened(tx, data, split)
        chosen = labels.rows_marked(tx, data, [labels.KEY, labels.ACCEPTED, labels.BULK])
        chosen += [] if opened["since"] is None else labels.rows_since(tx, data, opened["since"])
    others = given & ~_from_random_queues(data, open_rows, given, opened["seeds"])
    picked: Bools = others & np.isin(np.arange(len(data)), chosen)
    if scores is not None and is_unlike(scores[others], scores[lacking]):
        picked = others
    return picked if picked.sum() > few else none

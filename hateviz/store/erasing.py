"""Overwriting what is otherwise never changed, because it holds a text that is being purged."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import sqlalchemy as sa

from hateviz.formats.tables.table import Cell
from hateviz.schema import Bools, Ints
from hateviz.store import arrays, datasets, rows, tables
from hateviz.store.database import Transaction
from hateviz.store.datasets import COPY_KEY, SEARCH, Dataset
from hateviz.text.copies import key_of_searchable

_PURGED = "purged"


def purged(tx: Transaction, dataset: Dataset) -> Bools:
    return arrays.padded(datasets.get_array(tx, dataset.id, _PURGED), len(dataset), False, bool)


def exclude_for_good(tx: Transaction, dataset: Dataset, positions: Ints) -> None:
    flags = purged(tx, dataset).copy()
    flags[positions] = True
    datasets.put_array(tx, dataset.id, _PURGED, flags)
    datasets.set_excluded(tx, dataset, positions, True)


def replace_row(tx: Transaction, dataset: Dataset, position: int, cells: list[Cell], **values: str) -> None:
    where = tables.rows.c.dataset_id == dataset.id, tables.rows.c.position == position
    tx.execute(tables.rows.update().where(*where).values(cells=rows.as_json(cells), **values))


def blank_derived(tx: Transaction, dataset: Dataset, positions: Ints) -> None:
    """The rows' lines in the search text, and the keys by which their copies are found."""
    lines, keys = rows.search_text(tx, dataset.id).split(b"\n"), rows.copy_keys(tx, dataset.id)
    for position in positions.tolist():
        lines[position], keys[position] = b"", key_of_searchable("")
    datasets.put_array(tx, dataset.id, SEARCH, np.frombuffer(b"\n".join(lines), np.uint8))
    datasets.put_array(tx, dataset.id, COPY_KEY, keys)


def put_copy_keys(tx: Transaction, dataset: Dataset, by_position: Mapping[int, int]) -> None:
    if by_position:
        keys = rows.copy_keys(tx, dataset.id).copy()
        keys[list(by_position)] = list(by_position.values())
        datasets.put_array(tx, dataset.id, COPY_KEY, keys)


def blank_notes(tx: Transaction, dataset: Dataset, positions: Sequence[int], quotes: Callable[[str], bool]) -> None:
    """Every note on these rows, and any note in the workspace that `quotes` one of their texts."""
    event, blank = tables.label_events.c, tables.label_events.update().values(note="")
    for batch in rows.batched(positions):
        tx.execute(blank.where(event.dataset_id == dataset.id, event.position.in_(batch)))
    notes = tx.execute(sa.select(event.id, event.note).where(event.note != ""))
    for batch in rows.batched([number for number, note in notes if quotes(note)]):
        tx.execute(blank.where(event.id.in_(batch)))


def redact_policies(tx: Transaction, redact: Callable[[str], str]) -> None:
    """An LLM's policy may give a post as an example."""
    run = tables.runs.c
    for number, definition in tx.execute(sa.select(run.id, run.definition)).all():
        if (policy := definition["settings"].get("policy")) and (redacted := redact(policy)) != policy:
            definition["settings"]["policy"] = redacted
            tx.execute(tables.runs.update().where(run.id == number).values(definition=definition))


def redact_jobs(tx: Transaction, redact: Callable[[Any], Any]) -> None:
    job = tables.jobs.c
    for row in tx.execute(sa.select(job.id, job.title, job.message, job.arguments, job.result)).mappings().all():
        if changes := {name: new for name, old in row.items() if (new := redact(old)) != old}:
            tx.execute(tables.jobs.update().where(job.id == row["id"]).values(changes))

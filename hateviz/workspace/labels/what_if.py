"""Keeping a text that was edited or typed on Inspect as a new training row."""

from typing import NamedTuple

import numpy as np

from hateviz.errors import HatevizError, quoted
from hateviz.formats import limits
from hateviz.formats.datasets.appending import free_ids, one_row
from hateviz.formats.datasets.dataset import Imported
from hateviz.progress import SILENT
from hateviz.schema import TRAIN, UNLABELLED
from hateviz.store import datasets, labels, rows
from hateviz.store.labels import Answer
from hateviz.text.context import parts_of
from hateviz.workspace.datasets.appending import copy_keys, sources_by_likeness
from hateviz.workspace.datasets.importing import check_size
from hateviz.workspace.labels import labelling
from hateviz.workspace.scope import Scope

WHAT_IF = "what-if"
"""Stands in the place of a file's name for a row that was kept on Inspect."""


class KeptRow(NamedTuple):
    position: int
    id: str
    warnings: list[str]


def keep_in_train(scope: Scope, text: str, label: int, annotator: str, origin: int | None = None) -> KeptRow:
    """Add a text, which may carry its context, to train. `origin` is the row that it is an edit of.

    Its label is the annotator's answer in the log, so the record says who gave it, and when.
    """
    text, *context = parts_of(text)
    if not text.strip() or len(text) > limits.TEXT_CHARACTERS:
        raise HatevizError(f"A row needs a text, of at most {limits.TEXT_CHARACTERS:,} characters.")
    with scope.storage.editing(scope.data) as (tx, data):
        if data.tasks != scope.data.tasks:
            raise HatevizError("The classes have just changed. Look them over, and try again.")
        sources = sources_by_likeness(tx, data, TRAIN)
        like = next((source for source in sources if source.context or not any(context)), sources[0])
        row_id = next(iter(free_ids(TRAIN, data.splits[TRAIN], {*rows.ids(tx, data.id, np.arange(len(data)))})))
        unlabelled = {task.name: np.array([UNLABELLED]) for task in data.tasks}
        imported = Imported(data.tasks, [one_row(like, WHAT_IF, row_id, TRAIN, text, context, unlabelled)])
        check_size(data, imported)
        copies = np.flatnonzero((rows.copy_keys(tx, data.id) == copy_keys(imported)[0]) & ~data.excluded)
        if len(twins := copies[data.in_split(TRAIN)[copies]]):
            raise HatevizError(
                f"Train already has this text, as row {quoted(rows.ids(tx, data.id, twins[:1])[0])}. "
                "To teach another label, relabel that row."
            )
        kin = np.array([*copies[:1], *([] if origin is None else [origin])], dtype=np.int64)
        kin_ids = rows.ids(tx, data.id, kin)
        rows.add(tx, data, imported, SILENT)
        position, data = len(data), datasets.load(tx, data.name)
        answer = labelling.consistent(data, position, {scope.task.name: label}, lift=True)
        if scope.task.name not in answer:
            raise HatevizError(f"{quoted(scope.task.name)} does not apply to that text.")
        note = "Kept from a what-if" + ("" if origin is None else f" on row {kin_ids[-1]}")
        labels.record(tx, data, [Answer(position, answer, note)], labelling.annotator_name(annotator), labels.KEY)
    warnings = [
        f"It is close to row {quoted(kin_id)} of {quoted(split)}, so that row is no fair test of a run that learns it."
        for kin_id, split in zip(kin_ids, map(data.split_at, kin.tolist()), strict=True)
        if split != TRAIN
    ]
    return KeptRow(position, row_id, warnings[:1])

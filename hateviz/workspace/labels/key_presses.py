"""Storing what is pressed on the Relabel page. A key press may be sent any number of times, and is stored once."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from hateviz.errors import HatevizError
from hateviz.store import labels
from hateviz.store.datasets import Dataset
from hateviz.workspace.labels import labelling, undoing
from hateviz.workspace.storage import Storage


def store(storage: Storage, data: Dataset, annotator: str, press: Mapping[str, Any]) -> list[int]:
    """Returns the rows that it reopens, for an undo of something that the browser no longer knows."""
    kind, token, of = press["kind"], str(press["token"]), press.get("of")
    if kind in ("undo", "redo"):
        with suppress(undoing.NothingToUndoError):
            undone = undoing.undo(storage, data, annotator, of=of, redo=kind == "redo", token=token)
            return [] if of else undone.positions
        return []
    positions = np.array([row["position"] for row in press["rows"]], dtype=np.int64)
    if positions.max() >= len(data) or storage.ids(data, positions) != [row["id"] for row in press["rows"]]:
        raise HatevizError("That answer was for a row that this dataset no longer has.")
    how = kind if kind in (labels.SKIP, labels.UNSURE) else labels.REVIEW if press["review"] else labels.KEY
    note = press["note"].encode(errors="replace").decode()
    answers = [labels.Answer(position, press["labels"], note) for position in positions.tolist()]
    labelling.record_answers(storage, data, answers, annotator, how, token)
    return []

"""Storing what is pressed on the Relabel page. A key press may be sent any number of times, and is stored once."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from hateviz.errors import HatevizError, quoted
from hateviz.schema import find_task
from hateviz.store import labels
from hateviz.store.datasets import Dataset
from hateviz.workspace.labels import labelling, undoing
from hateviz.workspace.storage import Storage


@dataclass(frozen=True)
class Outcome:
    """What the browser could not know when the key went down."""

    message: str = ""
    reopened: int | None = None
    """The row to go back to."""
    closed: int | None = None
    """The row that has its answer again."""
    ask_to_undo: int | None = None
    """The version of a large action, which is taken back only if the user then says so."""
    reranks: bool = False


def _undo(storage: Storage, data: Dataset, annotator: str, press: Mapping[str, Any]) -> Outcome:
    """`of` is the token of a press that the browser remembers, or the version that it was asked about."""
    of, redo = press.get("of"), press["kind"] == "redo"
    try:
        undone = undoing.undo(
            storage, data, annotator, of=of, redo=redo, token=str(press["token"]), keys_only=of is None and not redo
        )
    except undoing.NothingToUndoError:
        return Outcome("" if of else f"There is nothing to {press['kind']}.")
    except undoing.LargeActionError as error:
        return Outcome(f"{error} Nothing was undone.", ask_to_undo=error.version)
    if isinstance(of, str) or not undone.message:
        return Outcome()
    if undone.position is None:
        return Outcome(undone.message + ("" if redo else " Redo brings it back."), reranks=True)
    return Outcome(undone.message, closed=undone.position) if redo else Outcome(undone.message, undone.position)


def store(storage: Storage, shown: Dataset, annotator: str, press: Mapping[str, Any]) -> Outcome:
    data, kind = storage.dataset(shown), press["kind"]
    if kind in ("undo", "redo"):
        return _undo(storage, data, annotator, press)
    positions = np.array([row["position"] for row in press["rows"]], dtype=np.int64)
    if positions.max() >= len(data) or storage.ids(data, positions) != [row["id"] for row in press["rows"]]:
        raise HatevizError("That answer was for a row that this dataset no longer has.")
    # Classes come by name, since a merge renumbers them while a press waits. One left by release 0.1 has a number.
    chosen = {
        task.name: value if isinstance(value, int) else task.index(value)
        for task, value in ((find_task(data.tasks, name), value) for name, value in press["labels"].items())
    }
    how = kind if kind in (labels.SKIP, labels.UNSURE) else labels.REVIEW if press["review"] else labels.KEY
    note = press["note"]
    if suggester := press.get("accepted"):
        how, note = labels.ACCEPTED if how == labels.KEY else how, f"Suggested by {suggester}. {note}".strip()
    note = note.encode(errors="replace").decode()
    answers = [labels.Answer(position, chosen, note) for position in positions.tolist()]
    labelled = labelling.record_answers(storage, data, answers, annotator, how, str(press["token"]))
    return Outcome(f"Row {quoted(press['rows'][0]['id'])} is saved. {labelled.message}" if labelled.message else "")

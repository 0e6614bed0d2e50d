"""Taking an action back, and bringing it back."""

from typing import NamedTuple

from hateviz.errors import HatevizError, counted
from hateviz.naming import option
from hateviz.progress import SILENT, Progress
from hateviz.store import labels
from hateviz.store.datasets import Dataset
from hateviz.workspace.labels.labelling import annotator_name
from hateviz.workspace.storage import Storage


class NothingToUndoError(HatevizError):
    pass


class Undone(NamedTuple):
    changed: int
    message: str
    positions: list[int]
    """The rows of the action."""


def undo(
    storage: Storage,
    dataset: Dataset,
    annotator: str | None,
    *,
    of: str | None = None,
    redo: bool = False,
    token: str | None = None,
    progress: Progress = SILENT,
) -> Undone:
    """Take back the action whose token is `of`, or else this person's last."""
    name = annotator_name(annotator)
    with storage.editing(dataset) as (tx, data):
        if token and labels.version_of_token(tx, data, token):
            return Undone(0, "", [])
        target = labels.version_of_token(tx, data, of) if of else labels.last_action(tx, data, name, undone=redo)
        if target is None:
            verb = "redo" if redo else "undo"
            raise NothingToUndoError(f"{name} has nothing to {verb} here. Check {option('annotator')}.")
        changed = labels.undo(tx, data, target, name, not redo, token, progress)
        message = f"Undone: {counted(changed, 'label')} changed back."
        return Undone(changed, message, labels.rows_of_action(tx, data, target))

"""Taking an action back, and bringing it back."""

from datetime import datetime
from typing import NamedTuple

import numpy as np

from hateviz.errors import HatevizError, counted, quoted
from hateviz.naming import option
from hateviz.progress import SILENT, Progress
from hateviz.schema import NOT_APPLICABLE, UNLABELLED
from hateviz.store import datasets, labels, rows
from hateviz.store.database import Transaction
from hateviz.store.datasets import Dataset
from hateviz.workspace.labels import merging
from hateviz.workspace.labels.labelling import annotator_name
from hateviz.workspace.storage import Storage

_OF_ONE_ROW = {
    labels.KEY: "answer",
    labels.ACCEPTED: "answer",
    labels.REVIEW: "review",
    labels.SKIP: "skip",
    labels.UNSURE: "'unsure'",
}


class NothingToUndoError(HatevizError):
    pass


class LargeActionError(HatevizError):
    """The action is more than one key press, and the caller wished to ask before taking back such a one."""

    def __init__(self, message: str, version: int) -> None:
        super().__init__(message)
        self.version = version


class Undone(NamedTuple):
    changed: int
    message: str
    position: int | None = None
    """The row that was on the screen, if the action was one key press."""


def _describe(tx: Transaction, data: Dataset, action: labels.Action, positions: list[int]) -> str:
    if action.how in _OF_ONE_ROW and positions:
        others = f" and {counted(len(positions) - 1, 'other')}" if len(positions) > 1 else ""
        return (
            f"the {_OF_ONE_ROW[action.how]} for row {quoted(rows.ids(tx, data.id, np.array(positions[:1]))[0])}{others}"
        )
    return f"{'a label file' if action.how == labels.FILE else 'one change'} of {counted(len(positions), 'row')}"


def _rows_that_differ(before: Dataset, after: Dataset) -> int:
    """By the names of the classes, since a merge renumbers them. Only tasks that both have are compared."""
    differs = np.zeros(len(before), dtype=bool)
    for old in before.tasks:
        if old.name in after.current:
            classes = after.stored(old.name).task.classes
            numbers = [classes.index(name) if name in classes else len(classes) for name in old.classes]
            renumbered = np.array([*numbers, NOT_APPLICABLE, UNLABELLED])[before.current[old.name]]
            differs |= renumbered != after.current[old.name]
    return int(differs.sum())


def undo(
    storage: Storage,
    dataset: Dataset | str,
    annotator: str | None,
    *,
    of: str | int | None = None,
    redo: bool = False,
    token: str | None = None,
    keys_only: bool = False,
    progress: Progress = SILENT,
) -> Undone:
    """Take back an action, or with `redo` bring it back. Asking twice for the same one changes nothing more.

    Args:
        of: The action's token or version. Without it, this person's last action.
        keys_only: Raise `LargeActionError` for a label file, a change of a whole list or a merge.
    """
    name, verb = annotator_name(annotator), "redo" if redo else "undo"
    with storage.editing(dataset) as (tx, data):
        if token and labels.find_action(tx, data, token):
            return Undone(0, "")
        action = labels.last_action(tx, data, name, undone=redo) if of is None else labels.find_action(tx, data, of)
        if action is None:
            fix = f" Check {option('annotator')}." if of is None else ""
            raise NothingToUndoError(f"{name} has nothing to {verb} here.{fix}")
        positions, merge = labels.rows_of_action(tx, data, action.version), merging.find(tx, data, action.version)
        what = merge.description if merge else _describe(tx, data, action, positions)
        if action.undone != redo:
            return Undone(0, f"Already {verb}ne: {what}.")
        if keys_only and action.how not in _OF_ONE_ROW:
            when = f"{datetime.fromtimestamp(action.time):%Y-%m-%d %H:%M}"
            raise LargeActionError(f"Your last action was {what}, at {when}.", action.version)
        before = data
        if merge and redo:
            merging.redo(tx, data, merge)
            data = datasets.load(tx, data.name)
        changed = labels.undo(tx, data, action.version, name, not redo, token, progress)
        if merge and not redo:
            merging.undo(tx, datasets.load(tx, data.name), merge)
        if merge:
            changed = _rows_that_differ(before, datasets.load(tx, data.name))
        message = f"{verb.capitalize()}ne: {what}. {counted(changed, 'label')} changed."
        return Undone(changed, message, positions[0] if positions and action.how in _OF_ONE_ROW else None)


def undo_merge(storage: Storage, dataset: Dataset | str, annotator: str | None, redo: bool = False) -> Undone:
    """Take back the dataset's last merge, whoever made it. Labels that were given since stay."""
    with storage.editing(dataset) as (tx, data):
        merges = merging.every(tx, data, undone=redo)
    if not merges:
        raise NothingToUndoError(f"{quoted(data.name)} has no merge to {'redo' if redo else 'undo'}.")
    return undo(storage, data, annotator, of=merges[-1].version, redo=redo)

"""Splits where labels would be wasted, or would do harm."""

from typing import NamedTuple

import numpy as np

from hateviz.errors import counted, quoted
from hateviz.schema import TRAIN, UNLABELLED, Ints
from hateviz.store.datasets import Dataset
from hateviz.workspace.datasets.splitting import held_out_name, is_held_out
from hateviz.workspace.scope import Scope

_HARM = "No run learns from labels given there, and changing them after seeing a run's answers spoils its score."


class Caution(NamedTuple):
    message: str
    better_split: str


def about_split(scope: Scope) -> Caution | None:
    """Why not to work through a queue on this split, if there is a reason."""
    data, split = scope.data, scope.split
    if is_held_out(split):
        source = split.removesuffix(held_out_name(""))
        better = source if source in data.splits else next(iter(data.splits))
        return Caution(f"{quoted(split)} is set aside for scoring. {_HARM} Label {quoted(better)} instead.", better)
    if split == TRAIN or TRAIN not in data.splits or not (scope.labels[scope.rows] == UNLABELLED).any():
        return None
    taught = scope.labels[data.rows(TRAIN)]
    if len(np.unique(taught[taught >= 0])) >= 2 or scope.storage.runs(data.name):
        return None
    message = f"A model learns from {quoted(TRAIN)}, which still needs labels of two classes. Start there."
    return Caution(f"{message} Labels on {quoted(split)} serve to score the model afterwards.", TRAIN)


def about_rows(data: Dataset, positions: Ints) -> str:
    """What to say of labels for these rows, if some of them are held out."""
    held_out = [index for index, name in enumerate(data.split_names) if is_held_out(name)]
    count = int(np.isin(data.split_of[positions], held_out).sum())
    return f"This includes {counted(count, 'row')} of a split that is set aside for scoring. {_HARM}" if count else ""

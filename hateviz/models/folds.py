"""Stratified parts that keep copies of a text together."""

from collections.abc import Sequence

import numpy as np

from hateviz.errors import HatevizError, counted, quoted
from hateviz.models.protocol import Examples
from hateviz.schema import Bools, Ints, Tasks
from hateviz.text.copies import copy_key

HELD_OUT_SHARE = 0.1


def assign_parts(examples: Examples, shares: Sequence[float], seed: int) -> Ints:
    keys = np.array([copy_key(text) for text in examples.texts], dtype=np.int64)
    return stratified_parts(keys, list(examples.labels.values()), shares, seed)


def stratified_parts(keys: Ints, labels: Sequence[Ints], shares: Sequence[float], seed: int) -> Ints:
    """A part for each row, with the parts' sizes and label mixes as near the shares as copies allow."""
    _, first_row, group_of_row, sizes = np.unique(keys, return_index=True, return_inverse=True, return_counts=True)
    strata = [values[first_row] for values in reversed(labels)]
    # Within a stratum the large groups go first, so that single rows can even out what they leave.
    order = np.lexsort([np.random.default_rng(seed).random(len(sizes)), -sizes, *strata])
    owed = [0.0] * len(shares)
    part_of_group = np.zeros(len(sizes), dtype=np.int64)
    for group, size in zip(order.tolist(), sizes[order].tolist(), strict=True):
        owed = [debt + share * size for debt, share in zip(owed, shares, strict=True)]
        part_of_group[group] = part = owed.index(max(owed))
        owed[part] -= size
    return part_of_group[group_of_row]


def held_out(examples: Examples, seed: int, share: float = HELD_OUT_SHARE) -> Bools:
    chosen: Bools = assign_parts(examples, (1 - share, share), seed) == 1
    return chosen


def check_folds(tasks: Tasks, examples: Examples, folds: int, option: str) -> None:
    if folds < 2:
        raise HatevizError(f"Cross-validation needs at least 2 folds, not {folds}. Raise {option}.")
    for task in tasks:
        labels = examples.labels[task.name]
        for name, rows in zip(task.classes, np.bincount(labels[labels >= 0]), strict=False):
            if 0 < rows < folds:
                raise HatevizError(
                    f"Class {quoted(name)} of {quoted(task.name)} has {counted(rows, 'training row')}, too few for "
                    f"{folds} folds. Lower {option}, or label more rows of that class."
                )

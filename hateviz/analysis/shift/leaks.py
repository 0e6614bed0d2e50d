"""Do the splits leak?"""

from dataclasses import dataclass
from itertools import chain

import numpy as np

from hateviz.analysis.conflicts import disagrees
from hateviz.analysis.near_copies import near_copy_pairs
from hateviz.analysis.shift.sides import SOURCE, TARGET, Side
from hateviz.progress import Progress
from hateviz.schema import Bools, Ints
from hateviz.scoring import confusion, macro_f1


@dataclass(frozen=True)
class Copies:
    """Rows of one side. A row is near only if it is not exact; conflicting rows are among those two."""

    exact: list[int]
    near: list[int]
    conflicting: list[int]

    def counts(self) -> dict[str, int]:
        return {"exact": len(self.exact), "near": len(self.near), "conflicting": len(self.conflicting)}


@dataclass(frozen=True)
class Leaks:
    target_in_source: Copies
    source_in_target: Copies
    within_source: Copies
    within_target: Copies
    macro_f1_without: float | None


def find_leaks(source: Side, target: Side, classes: int, progress: Progress) -> Leaks:
    sides = np.repeat([SOURCE, TARGET], [len(source), len(target)])
    keys = np.r_[source.keys, target.keys]
    labels = np.r_[source.labels, target.labels]
    pairs = near_copy_pairs(chain(source.lines(), target.lines()), keys, sides, progress)
    pairs = np.vstack([pairs, pairs[:, ::-1]])

    def copies(own: int, other: int) -> Copies:
        mine, theirs = sides == own, sides == other
        if own == other:
            _, group, sizes = np.unique(keys[mine], return_inverse=True, return_counts=True)
            exact = sizes[group] > 1
        else:
            exact = np.isin(keys[mine], keys[theirs])
        row, twin = pairs[mine[pairs[:, 0]] & theirs[pairs[:, 1]]].T
        near = np.isin(keys[mine], keys[row]) & ~exact
        conflicting = disagrees(keys[mine], labels[mine], keys[theirs], labels[theirs])
        conflicting |= near & disagrees(keys[mine], labels[mine], keys[row], labels[twin])
        return Copies(_rows(exact), _rows(near), _rows(conflicting))

    across, without = copies(TARGET, SOURCE), None
    if target.predicted is not None:
        kept: Ints = np.where(target.predicted >= 0, target.labels, -1)
        kept[across.exact + across.near] = -1
        without = float(macro_f1(confusion(kept, target.predicted, classes))) if (kept >= 0).any() else None
    return Leaks(across, copies(SOURCE, TARGET), copies(SOURCE, SOURCE), copies(TARGET, TARGET), without)


def _rows(flags: Bools) -> list[int]:
    return np.flatnonzero(flags).tolist()

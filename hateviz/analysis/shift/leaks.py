"""Do the splits leak?"""

from dataclasses import dataclass
from itertools import chain

import numpy as np

from hateviz.analysis.conflicts import disagrees
from hateviz.analysis.near_copies import near_copy_pairs
from hateviz.analysis.shift.sides import SOURCE, TARGET, Side
from hateviz.progress import Progress
from hateviz.results.diagnostics import CopyCounts
from hateviz.schema import Bools
from hateviz.scoring import macro_f1


@dataclass(frozen=True)
class Copies:
    """Rows of one side. A row is near only if it is not exact; conflicting rows are among those two."""

    exact: list[int]
    near: list[int]
    conflicting: list[int]

    @property
    def rows(self) -> list[int]:
        return self.exact + self.near

    def counts(self) -> CopyCounts:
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
    contexts = [side.context_keys() if side.context_keys else np.zeros_like(side.keys) for side in (source, target)]
    pairs = near_copy_pairs(chain(source.lines(), target.lines()), keys, sides, progress, np.concatenate(contexts))
    pairs = np.vstack([pairs, pairs[:, ::-1]])

    def copies(side: int, other: int) -> Copies:
        here, there = sides == side, sides == other
        if side == other:
            _, group, sizes = np.unique(keys[here], return_inverse=True, return_counts=True)
            exact = sizes[group] > 1
        else:
            exact = np.isin(keys[here], keys[there])
        row, twin = pairs[here[pairs[:, 0]] & there[pairs[:, 1]]].T
        near = np.isin(keys[here], keys[row]) & ~exact
        conflicting = disagrees(keys[here], labels[here], keys[there], labels[there])
        conflicting |= near & disagrees(keys[here], labels[here], keys[row], labels[twin])
        return Copies(_rows(exact), _rows(near), _rows(conflicting))

    across, without = copies(TARGET, SOURCE), None
    if target.predicted is not None:
        weights = target.label_weights * (target.predicted >= 0)
        weights[across.rows] = 0
        if (scored := weights > 0).any():
            cells = np.bincount((target.labels * classes + target.predicted)[scored], weights[scored], classes**2)
            without = float(macro_f1(cells.reshape(classes, classes)))
    return Leaks(across, copies(SOURCE, TARGET), copies(SOURCE, SOURCE), copies(TARGET, TARGET), without)


def _rows(flags: Bools) -> list[int]:
    return np.flatnonzero(flags).tolist()

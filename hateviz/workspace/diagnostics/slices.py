"""Slices of a split on which a run is weak."""

from dataclasses import replace

import numpy as np

from hateviz.analysis.probes import at_most
from hateviz.analysis.slices import Slice, find_slices
from hateviz.progress import SILENT, Progress
from hateviz.workspace import cache
from hateviz.workspace.datasets import browsing, search
from hateviz.workspace.datasets.similar import vectors_of
from hateviz.workspace.datasets.vectors import encoder_of
from hateviz.workspace.scope import Scope

MOST_ROWS = 30_000


def weak_slices(scope: Scope, progress: Progress = SILENT) -> list[Slice]:
    """Each slice's `rows` are positions in the dataset."""
    storage, data, run = scope.storage, scope.data, scope.require_run()
    encoder = encoder_of(storage, data)

    def make() -> list[Slice]:
        rows = at_most(np.flatnonzero(scope.scored), MOST_ROWS)
        columns = search.column_values(storage, data, search.other_columns(storage, data), rows)
        vectors, texts = vectors_of(storage, data, encoder, progress.between(0, 0.5))(rows), storage.texts(data, rows)
        slices = find_slices(texts, scope.wrong[rows], columns, vectors, progress=progress.between(0.5, 1))
        return [replace(weak, rows=rows[weak.rows].tolist()) for weak in slices]

    name = f"slices/{run.id}/{scope.task.name}/{scope.split}"
    return cache.get_or_compute(storage, data, name, f"{data.stamp} {run.revision} {encoder}", list[Slice], make)


def saved_slices(scope: Scope) -> list[Slice]:
    slices = []
    for name, chosen in browsing.saved_slices(scope.storage, scope.data).items():
        rows = np.flatnonzero(browsing.matching(scope, chosen) & scope.scored)
        slices.append(
            Slice(name, len(rows), float(scope.wrong[rows].mean()) if len(rows) else 0.0, None, rows.tolist())
        )
    return slices

"""Where else a run is weak: slices of a split, and functional test suites."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from hateviz.analysis.probes import at_most
from hateviz.analysis.slices import Slice, find_slices
from hateviz.errors import HatevizError, listed, quoted
from hateviz.formats.datasets.labels import is_harmless
from hateviz.formats.tables.table import name_key
from hateviz.models.predictor import Predictor
from hateviz.progress import SILENT, Progress
from hateviz.schema import Ints, Task
from hateviz.workspace import cache
from hateviz.workspace.datasets import browsing
from hateviz.workspace.datasets.similar import vectors_of
from hateviz.workspace.predictions import blank_predictions, fill
from hateviz.workspace.runs.external_models import class_maps_onto
from hateviz.workspace.scope import Scope, open_scope
from hateviz.workspace.storage import Storage

MOST_ROWS = 30_000
_SUITE_COLUMNS = {"test": ("functionality", "test"), "group": ("target_ident", "target", "group")}


def slices(scope: Scope, progress: Progress = SILENT) -> list[Slice]:
    """Each slice's `rows` are positions in the dataset."""
    storage, data, run = scope.storage, scope.data, scope.require_run()

    def make() -> list[Slice]:
        rows = at_most(np.flatnonzero(scope.evaluated & (scope.labels >= 0)), MOST_ROWS)
        columns = browsing.column_values(storage, data, browsing.other_columns(storage, data), rows)
        vectors = vectors_of(storage, data, progress=progress.between(0, 0.5))(rows)
        wrong = (scope.labels != scope.predictions.predicted)[rows]
        found = find_slices(storage.texts(data, rows), wrong, columns, vectors, progress=progress.between(0.5, 1))
        return [replace(weak, rows=rows[weak.rows].tolist()) for weak in found]

    return cache.get_or_compute(
        storage,
        data,
        f"slices/{run.id}/{scope.task.name}/{scope.split}",
        f"{data.stamp} {run.revision}",
        list[Slice],
        make,
    )


def own_slices(scope: Scope) -> list[Slice]:
    """Those that users have saved."""
    found, wrong = [], scope.labels != scope.predictions.predicted
    for name, wanted in browsing.saved_slices(scope.storage, scope.data).items():
        rows = np.flatnonzero(browsing.matching(scope, wanted) & scope.evaluated & (scope.labels >= 0))
        found.append(Slice(name, len(rows), float(wrong[rows].mean()) if len(rows) else 0.0, None, rows.tolist()))
    return found


def is_suite(storage: Storage, dataset: str) -> bool:
    data = storage.dataset(dataset)
    return bool(data.tasks) and any(
        name_key(column) in _SUITE_COLUMNS["test"] for column in browsing.other_columns(storage, data)
    )


def _harmless_class(task: Task) -> str | None:
    found = [name for name in task.classes if is_harmless(name)]
    return found[0] if len(found) == 1 else None


def suite_mapping(own: Task, suite: Task) -> dict[str, str]:
    """Harmless to harmless and the rest to harmful, where the names on both sides say which is which."""
    ours, theirs = _harmless_class(own), _harmless_class(suite)
    if ours is None or theirs is None or len(suite.classes) != 2:
        return {}
    return {name: theirs if name == ours else suite.classes[1 - suite.index(theirs)] for name in own.classes}


def check(
    scope: Scope,
    suite_name: str,
    by: str = "test",
    mapping: Mapping[str, str] | None = None,
    progress: Progress = SILENT,
) -> list[dict[str, Any]]:
    """One entry for each value of a column. `wrong` holds positions in the suite."""
    storage = scope.storage
    suite = open_scope(scope.storage, suite_name)
    run = scope.require_run()
    columns = browsing.other_columns(storage, suite.data)
    column = next(
        (c for wanted in _SUITE_COLUMNS.get(by, (by,)) for c in columns if name_key(c) == name_key(wanted)), None
    )
    if column is None:
        raise HatevizError(
            f"{quoted(suite_name)} has no column for each row's {by}. "
            f"Name one of {listed(columns) or 'its own'} with --by."
        )
    mapping = mapping or suite_mapping(scope.task, suite.task)

    def predict() -> list[int]:
        predictor = Predictor(scope.predictor.model, suite.data.tasks, class_maps_onto(scope, suite.task, mapping))
        into = blank_predictions(suite.data, [suite.task.name])
        fill(storage, suite.data, predictor, into, np.arange(len(suite.data)), progress)
        decided: list[int] = into.probabilities[suite.task.name].argmax(axis=1).tolist()
        return decided

    stamp = repr((suite.data.revision, scope.data.revision, sorted(mapping.items())))
    predicted: Ints = np.array(
        cache.get_or_compute(storage, suite.data, f"check/{run.id}/{scope.task.name}", stamp, list[int], predict)
    )
    values, codes = browsing.column_codes(storage, suite.data, column)
    calm = _harmless_class(suite.task)
    harmless = suite.labels == (suite.task.index(calm) if calm else -9)
    wrong = predicted != suite.labels
    found = []
    for code, value in enumerate(values):
        rows = (codes == code) & (suite.labels >= 0) & ~suite.data.excluded
        if rows.any():
            alarms = float(wrong[rows & harmless].mean()) if (rows & harmless).any() else None
            entry = {"test": value or "(none)", "n": int(rows.sum()), "accuracy": float(1 - wrong[rows].mean())}
            found.append(
                entry
                | {
                    "harmless_n": int((rows & harmless).sum()),
                    "false_alarm_rate": alarms,
                    "wrong": np.flatnonzero(rows & wrong),
                }
            )
    return found

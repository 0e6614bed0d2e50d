"""Functional test suites, such as HateCheck."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from hateviz.errors import HatevizError, listed, quoted
from hateviz.formats.datasets.labels import is_harmless
from hateviz.formats.tables.table import name_key
from hateviz.models.predictor import Predictor
from hateviz.naming import option
from hateviz.progress import SILENT, Progress
from hateviz.results.scores import SuiteScore
from hateviz.schema import Ints, Task
from hateviz.workspace import cache
from hateviz.workspace.datasets import search
from hateviz.workspace.predictions import blank_predictions, fill
from hateviz.workspace.runs.external_models import class_maps_onto
from hateviz.workspace.scope import Scope
from hateviz.workspace.storage import Storage

_COLUMNS = {"test": ("functionality", "test"), "group": ("target_ident", "target", "group")}


class CheckedGroup(NamedTuple):
    score: SuiteScore
    failed: Ints
    """Positions in the suite."""


def suite_names(storage: Storage) -> list[str]:
    datasets = (data for data in map(storage.dataset, storage.dataset_names()) if data.tasks)
    return [d.name for d in datasets if any(name_key(c) in _COLUMNS["test"] for c in search.other_columns(storage, d))]


def _harmless_class(task: Task) -> str | None:
    names = [name for name in task.classes if is_harmless(name)]
    return names[0] if len(names) == 1 else None


def suite_mapping(task: Task, suite: Task) -> dict[str, str]:
    """Harmless to harmless and the rest to harmful, where the names on both sides say which is which."""
    ours, theirs = _harmless_class(task), _harmless_class(suite)
    if ours is None or theirs is None or len(suite.classes) != 2:
        return {}
    return {name: theirs if name == ours else suite.classes[1 - suite.index(theirs)] for name in task.classes}


def _predict(scope: Scope, suite: Scope, mapping: Mapping[str, str], progress: Progress) -> Ints:
    def make() -> list[int]:
        predictor = Predictor(scope.predictor.model, suite.data.tasks, class_maps_onto(scope, suite.task, mapping))
        into = blank_predictions(suite.data, [suite.task.name])
        fill(scope.storage, suite.data, predictor, into, np.arange(len(suite.data)), progress)
        return list(map(int, into.probabilities[suite.task.name].argmax(axis=1)))

    name = f"check/{scope.require_run().id}/{scope.task.name}"
    stamp = repr((suite.data.revision, scope.data.revision, sorted(mapping.items())))
    return np.array(cache.get_or_compute(scope.storage, suite.data, name, stamp, list[int], make))


def check(
    scope: Scope, suite: Scope, by: str, mapping: Mapping[str, str] | None, progress: Progress = SILENT
) -> list[CheckedGroup]:
    """One entry for each value of a column."""
    columns = search.other_columns(scope.storage, suite.data)
    column = next((c for name in _COLUMNS.get(by, (by,)) for c in columns if name_key(c) == name_key(name)), None)
    if column is None:
        raise HatevizError(
            f"{quoted(suite.data.name)} has no column for each row's {by}. "
            f"Name one of {listed(columns) or 'its own'} with {option('by')}."
        )
    wrong = _predict(scope, suite, mapping or suite_mapping(scope.task, suite.task), progress) != suite.labels
    values, codes = search.column_codes(scope.storage, suite.data, column)
    harmless_name, groups = _harmless_class(suite.task), []
    for code, value in enumerate(values):
        if (rows := (codes == code) & (suite.labels >= 0) & ~suite.data.excluded).any():
            harmless = rows & (suite.labels == suite.task.index(harmless_name) if harmless_name else False)
            score = SuiteScore(
                test=value or "(none)",
                n=int(rows.sum()),
                accuracy=float(1 - wrong[rows].mean()),
                harmless_n=int(harmless.sum()),
                false_alarm_rate=float(wrong[harmless].mean()) if harmless.any() else None,
            )
            groups.append(CheckedGroup(score, np.flatnonzero(rows & wrong)))
    return groups

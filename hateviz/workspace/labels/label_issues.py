"""The evidence behind the `suspect` queue, cached until the labels change."""

import numpy as np
from safetensors.numpy import load, save

from hateviz.analysis.suspects import Suspicion, find_suspects
from hateviz.errors import HatevizError, counted, quoted
from hateviz.progress import Progress
from hateviz.schema import Floats, Ints
from hateviz.store import documents
from hateviz.workspace import cache
from hateviz.workspace.datasets.similar import vectors_of
from hateviz.workspace.scope import Scope

_FEWEST_ROWS = 20
_STALE_SHARE = 0.03


def _opinions(scope: Scope, rows: Ints) -> list[Floats]:
    """The run's probabilities, if it saw none of these rows; failing that, those of another run that did not."""
    others = [] if scope.run else scope.storage.runs(scope.data.name)[::-1]
    for judge in [scope, *map(scope.by, others[:3])]:
        if judge.has_predictions and judge.predictions.not_fitted[rows].all():
            return [judge.predictions.probabilities[rows]]
    return []


def find_label_issues(scope: Scope, encoder: str, seed: int, stale_ok: bool, progress: Progress) -> Suspicion:
    """For every row of the dataset. The chance of a row that is not judged is negative."""
    storage, data = scope.storage, scope.data
    rows = np.flatnonzero(scope.included & (data.current[scope.task.name] >= 0))
    labels, keys = scope.labels[rows], storage.copy_keys(data)[rows]
    if len(np.unique(keys)) < _FEWEST_ROWS or len(np.unique(labels)) < 2:
        raise HatevizError(
            f"Too little to tell: {quoted(scope.split)} has {counted(len(rows), 'labelled row')}. "
            f"Label at least {_FEWEST_ROWS} different texts, of two classes or more."
        )
    opinions = _opinions(scope, rows)
    name = f"label-issues/{scope.task.name}/{scope.split}"
    stamp = repr((data.revision, encoder, seed, [float(p[:, 0].sum()) for p in opinions]))
    with storage.db.read() as tx:
        content = documents.get(tx, data.id, documents.RESULT, name, stamp)
    cached = load(content) if content else None
    most_changed = _STALE_SHARE * stale_ok
    if not cached or not np.array_equal(cached["rows"], rows) or (cached["labels"] != labels).mean() > most_changed:
        vectors = vectors_of(storage, data, encoder, progress.between(0, 0.1))
        suspicion = find_suspects(
            lambda some: storage.texts(data, rows[some]),
            lambda some: vectors(rows[some]),
            labels,
            keys,
            len(scope.task.classes),
            opinions,
            seed,
            progress.between(0.1, 1),
        )
        cached = {"rows": rows, "labels": labels} | {k: np.atleast_1d(v) for k, v in suspicion._asdict().items()}
        cache.put_bytes(storage, data, name, stamp, save(cached))
    wrong = np.full(len(data), -1.0)
    likelier = np.zeros(len(data), dtype=np.int64)
    wrong[rows] = np.where(cached["labels"] == labels, cached["wrong"], 0)
    likelier[rows] = cached["likelier"]
    return Suspicion(wrong, likelier, float(cached["margin"][0]))

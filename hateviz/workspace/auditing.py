"""The evidence behind the `suspect` queue, kept until the labels change."""

import numpy as np
from safetensors.numpy import load, save

from hateviz.analysis.suspects import Suspicion, find_suspects
from hateviz.errors import HatevizError, counted, quoted
from hateviz.progress import Progress
from hateviz.schema import Floats, Ints
from hateviz.store import documents
from hateviz.workspace import memory
from hateviz.workspace.similar import vectors_of
from hateviz.workspace.view import View

_FEWEST_ROWS = 20
_STALE_SHARE = 0.03


def _opinions(view: View, rows: Ints) -> list[Floats]:
    """The run's probabilities, if it saw none of these rows; failing that, those of another run that did not."""
    others = [] if view.run else view.home.runs(view.data.name)[::-1]
    for own in [view, *map(view.by, others[:3])]:
        if own.has_guesses and own.guesses.honest[rows].all():
            return [own.guesses.probabilities[rows]]
    return []


def audit(view: View, encoder: str, seed: int, stale_ok: bool, progress: Progress) -> Suspicion:
    """For every row of the dataset. The chance of a row that is not judged is negative."""
    home, data = view.home, view.data
    rows = np.flatnonzero(view.inside & (data.current[view.task.name] >= 0))
    labels, keys = view.labels[rows], home.copy_keys(data)[rows]
    if len(np.unique(keys)) < _FEWEST_ROWS or len(np.unique(labels)) < 2:
        raise HatevizError(
            f"Too little to tell: {quoted(view.split)} has {counted(len(rows), 'labelled row')}. "
            f"Label at least {_FEWEST_ROWS} different texts, of two classes or more."
        )
    opinions = _opinions(view, rows)
    name = f"suspect/{view.task.name}/{view.split}"
    stamp = repr((data.revision, encoder, seed, [float(p[:, 0].sum()) for p in opinions]))
    with home.db.read() as tx:
        content = documents.get(tx, data.id, documents.RESULT, name, stamp)
    kept = load(content) if content else None
    if (
        kept is None
        or not np.array_equal(kept["rows"], rows)
        or (kept["labels"] != labels).mean() > _STALE_SHARE * stale_ok
    ):
        vectors = vectors_of(home, data, encoder, progress.between(0, 0.1))
        found = find_suspects(
            lambda some: home.texts(data, rows[some]),
            lambda some: vectors(rows[some]),
            labels,
            keys,
            len(view.task.classes),
            opinions,
            seed,
            progress.between(0.1, 1),
        )
        kept = {"rows": rows, "labels": labels, "wrong": found.wrong, "likelier": found.likelier}
        kept["margin"] = np.array([found.margin])
        memory.keep(home, data, name, stamp, save(kept))
    wrong = np.full(len(data), -1.0)
    likelier = np.zeros(len(data), dtype=np.int64)
    wrong[rows] = np.where(kept["labels"] == labels, kept["wrong"], 0)
    likelier[rows] = kept["likelier"]
    return Suspicion(wrong, likelier, float(kept["margin"][0]))

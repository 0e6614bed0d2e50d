"""The evidence behind the `suspect` queue, cached until the labels change."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import numpy as np
from safetensors.numpy import load, save

from hateviz.analysis.suspects import Opinion, Suspicion, find_suspects
from hateviz.errors import HatevizError, counted, listed, quoted
from hateviz.progress import Progress
from hateviz.schema import Ints, Role
from hateviz.store import documents
from hateviz.workspace import cache
from hateviz.workspace.datasets.similar import vectors_of
from hateviz.workspace.scope import Scope

_METHOD = 2
_FEWEST_ROWS, _FEWEST_ANSWERED, _MOST_RUNS = 20, 100, 8
_STALE_SHARE = 0.03


def _opinions(scope: Scope, rows: Ints) -> dict[str, Opinion]:
    """By run: the one in view, those from elsewhere, then the newest. Stored predictions only: no model is called."""
    opinions: dict[str, Opinion] = {}
    in_view = scope.run and scope.run.id
    for run in sorted(scope.runs_of_task(), key=lambda run: (run.id != in_view, run.provenance.trained_here, -run.id)):
        if len(opinions) == _MOST_RUNS:
            break
        said, made = replace(scope, run=run).predictions, run.provenance
        usable = ((said.predicted >= 0) & np.isin(said.roles, (Role.UNSEEN, Role.OUT_OF_FOLD)))[rows]
        if usable.sum() >= min(len(rows), _FEWEST_ANSWERED) and made.recipe != "majority":
            is_vouched_for = made.trained_here or made.notes.get("seen_unknown") is False
            opinions[run.name] = Opinion(said.probabilities[rows], usable, is_vouched_for)
    return opinions


def _sources(opinions: dict[str, Opinion], heard: Sequence[bool]) -> str:
    used = list(compress(opinions, heard))
    unknown = [name for name in used if not opinions[name].is_vouched_for]
    left_out = [name for name in opinions if name not in used]
    sentences = {
        f"Its evidence includes the predictions of {listed(used, _MOST_RUNS)}.": used,
        f"That assumes that {listed(unknown)} never learned these labels.": unknown,
        f"It leaves out {listed(left_out)} for upholding so many doubtful labels, as if fitted on them.": left_out,
    }
    return " ".join(sentence for sentence, applies in sentences.items() if applies)


def find_label_issues(
    scope: Scope, encoder: str, seed: int, stale_ok: bool, progress: Progress
) -> tuple[Suspicion, str]:
    """For every row of the dataset, and which runs it rests on. The chance of a row that is not judged is negative."""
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
    said = [(run, float(each.probabilities[each.usable, 0].sum())) for run, each in opinions.items()]
    stamp = repr((_METHOD, data.revision, encoder, seed, said))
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
            list(opinions.values()),
            seed,
            progress.between(0.1, 1),
        )
        cached = {"rows": rows, "labels": labels} | {k: np.atleast_1d(v) for k, v in suspicion._asdict().items()}
        cache.put_bytes(storage, data, name, stamp, save(cached))
    wrong = np.full(len(data), -1.0)
    likelier = np.zeros(len(data), dtype=np.int64)
    wrong[rows] = np.where(cached["labels"] == labels, cached["wrong"], 0)
    likelier[rows] = cached["likelier"]
    return Suspicion(wrong, likelier, float(cached["margin"][0])), _sources(opinions, cached["heard"].tolist())

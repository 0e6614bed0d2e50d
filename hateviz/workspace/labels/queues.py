"""Which rows to label next. A strategy is one function, and one line in `STRATEGIES`."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from hateviz.analysis.conflicts import disagrees
from hateviz.errors import HatevizError, counted, quoted, unknown
from hateviz.features.defaults import DEFAULT_VECTORS
from hateviz.progress import SILENT, Progress
from hateviz.schema import UNLABELLED, Bools, Floats, Ints
from hateviz.store import claims, labels
from hateviz.workspace.datasets import browsing
from hateviz.workspace.labels import annotators
from hateviz.workspace.scope import Scope

ROUND = 50
LIST = "list"


@dataclass(frozen=True)
class QueueRequest:
    """What a strategy is asked."""

    scope: Scope
    candidates: Bools
    limit: int | None = None
    encoder: str = DEFAULT_VECTORS
    seed: int = 0
    stale_ok: bool = False
    """Whether slow evidence may predate the last few labels."""
    progress: Progress = SILENT


@dataclass(frozen=True, eq=False)
class Queue:
    positions: Ints
    scores: Floats
    reason: Callable[[int], str]
    """Given a row's position in the dataset."""
    note: str = ""


def _ranked(rows: Bools, scores: Floats, reason: Callable[[int], str], note: str = "") -> Queue:
    positions = np.flatnonzero(rows)
    positions = positions[np.argsort(-scores[positions], kind="stable")]
    return Queue(positions, scores[positions], reason, note)


def _name(scope: Scope, label: int) -> str:
    return quoted(scope.task.title(label))


def _errors(request: QueueRequest) -> Queue:
    scope, predictions = request.scope, request.scope.predictions
    wrong = request.candidates & browsing.matching(scope, browsing.Filter(browsing.WRONG))
    return _ranked(
        wrong,
        predictions.confidence,
        lambda row: (
            f"The run says {_name(scope, predictions.predicted[row])} ({predictions.confidence[row]:.0%}); "
            f"the label is {_name(scope, scope.labels[row])}."
        ),
    )


def _uncertain(request: QueueRequest) -> Queue:
    scope, predictions = request.scope, request.scope.predictions
    if not scope.require_run().provenance.has_probabilities:
        raise HatevizError(
            "This run has labels and no probabilities, so it is never uncertain. Import its probabilities."
        )
    top = np.argsort(-predictions.probabilities, axis=1)[:, :2]
    shares = np.take_along_axis(predictions.probabilities, top, axis=1)

    def reason(row: int) -> str:
        return (
            f"The run wavers between {_name(scope, top[row, 0])} ({shares[row, 0]:.0%}) and "
            f"{_name(scope, top[row, 1])} ({shares[row, 1]:.0%})."
        )

    return _ranked(
        request.candidates & (predictions.predicted >= 0) & scope.evaluated.any(),
        1 - shares[:, 0] + shares[:, 1],
        reason,
    )


def _suspect(request: QueueRequest) -> Queue:
    from hateviz.workspace.labels.label_issues import find_label_issues  # slow to import

    scope = request.scope
    found = find_label_issues(scope, request.encoder, request.seed, request.stale_ok, request.progress)
    wrong, likelier = found.wrong, found.likelier
    evaluated, expected = int((wrong >= 0).sum()), wrong[wrong > 0].sum()
    fewest, most = np.clip(expected + found.margin * evaluated * np.array([-1, 1]), 0, evaluated)
    note = (
        f"An estimated {expected:,.0f} of {counted(evaluated, 'label')} are wrong "
        f"(likely {fewest:,.0f} to {most:,.0f}), counting those that are only debatable."
    )

    def reason(row: int) -> str:
        return (
            f"A {wrong[row]:.0%} chance that {_name(scope, scope.labels[row])} is wrong; "
            f"the next best is {_name(scope, likelier[row])}."
        )

    return _ranked(request.candidates & (wrong >= 0), wrong, reason, note)


def _repair(request: QueueRequest) -> Queue:
    from hateviz.workspace.labels.repair import pick_for_repair  # slow to import

    positions, gains = pick_for_repair(
        request.scope, request.candidates, request.limit or ROUND, request.encoder, request.seed, request.progress
    )
    note = "Label a round, then retrain with adapting on. The next round takes those labels into account."
    return Queue(positions, gains, lambda row: "Its label tells the run most about similar rows of this split.", note)


def _conflicts(request: QueueRequest) -> Queue:
    scope, keys = request.scope, request.scope.storage.copy_keys(request.scope.data)
    known = np.where(scope.data.excluded, UNLABELLED, scope.labels)
    _, group, sizes = np.unique(keys, return_inverse=True, return_counts=True)
    positions = np.flatnonzero(request.candidates & disagrees(keys, known, keys, known))
    positions = positions[np.lexsort([keys[positions], -sizes[group[positions]]])]

    def reason(row: int) -> str:
        twin = int(np.flatnonzero((keys == keys[row]) & (known >= 0) & (known != known[row]))[0])
        return (
            f"Labelled {_name(scope, known[row])} here, and a copy in {scope.data.split_at(twin)} is labelled "
            f"{_name(scope, known[twin])}."
        )

    return Queue(positions, sizes[group[positions]].astype(float), reason)


def _disputed(request: QueueRequest) -> Queue:
    scope, split = request.scope, np.zeros(len(request.scope.data))
    disputes = annotators.disputes(scope.storage, scope.data, scope.task)
    for row, answers in disputes.items():
        split[row] = 1 - np.bincount(list(answers.values())).max() / len(answers)
    return _ranked(
        scope.inside & (split > 0),
        split,
        lambda row: "; ".join(f"{who} says {_name(scope, label)}" for who, label in disputes[row].items()) + ".",
    )


def _shuffled(request: QueueRequest, rows: Bools, reason: str) -> Queue:
    return _ranked(rows, np.random.default_rng(request.seed).random(len(rows)), lambda row: reason)


def _unlabelled(request: QueueRequest) -> Queue:
    return _shuffled(request, request.candidates & (request.scope.labels == UNLABELLED), "It has no label yet.")


def _random(request: QueueRequest) -> Queue:
    return _shuffled(request, request.candidates, "Picked at random, which keeps scores unbiased.")


def _unsure(request: QueueRequest) -> Queue:
    scope, marked = request.scope, np.zeros(len(request.scope.data), dtype=bool)
    with scope.storage.db.read() as tx:
        marked[labels.rows_marked(tx, scope.data, [labels.UNSURE, labels.SKIP])] = True
    return _shuffled(request, request.candidates & marked, "Somebody skipped it, or was unsure.")


class Strategy(NamedTuple):
    build: Callable[[QueueRequest], Queue]
    summary: str
    needs_run: bool = False


STRATEGIES = {
    "errors": Strategy(_errors, "The run's mistakes, most confident first", needs_run=True),
    "suspect": Strategy(_suspect, "Labels that are probably wrong"),
    "repair": Strategy(_repair, "Rows that best teach the run a shifted split", needs_run=True),
    "uncertain": Strategy(_uncertain, "Rows that the run is least sure of", needs_run=True),
    "conflicts": Strategy(_conflicts, "Copies of one text with different labels"),
    "disputed": Strategy(_disputed, "Rows that annotators disagree on"),
    "unlabelled": Strategy(_unlabelled, "Rows with no label"),
    "random": Strategy(_random, "Any rows, at random"),
    "unsure": Strategy(_unsure, "Rows that were skipped or marked unsure"),
}


def open_rows(scope: Scope, annotator: str | None = None, overlap: bool = False, passed_over: bool = False) -> Bools:
    """The rows, of any split, that still want an answer: from anybody, or with `overlap` from this person."""
    data = scope.data
    waiting: Bools = (
        (scope.labels >= UNLABELLED)
        & ~data.excluded
        & (overlap | ~data.answered[scope.task.name] | (scope.labels == UNLABELLED))
    )
    if annotator:
        hows = [] if passed_over else [labels.SKIP, labels.UNSURE]
        if overlap:
            hows += [labels.KEY, labels.BULK, labels.FILE]
        with scope.storage.db.read() as tx:
            dealt_with = labels.rows_marked(tx, data, hows, annotator, scope.task.name)
        waiting[[row for row in dealt_with if row < len(data)]] = False
    return waiting


def build(strategy: str, request: QueueRequest) -> Queue:
    if strategy not in STRATEGIES:
        raise unknown("strategy", strategy, STRATEGIES)
    scope = request.scope
    if STRATEGIES[strategy].needs_run and scope.run is None and (runs := scope.storage.runs(scope.data.name)):
        scope = scope.by(runs[-1])
    queue = STRATEGIES[strategy].build(replace(request, scope=scope, candidates=request.candidates & scope.inside))
    return replace(queue, positions=queue.positions[: request.limit], scores=queue.scores[: request.limit])


def no_queue() -> Queue:
    return Queue(np.arange(0), np.zeros(0), lambda row: "")


def from_list(scope: Scope, key: str) -> tuple[Queue, int]:
    """Also the label version when the list was made: a row answered since then is done."""
    kept = browsing.row_list(scope.storage, scope.data, key)
    positions = kept.positions[scope.labels[kept.positions] >= UNLABELLED]
    return Queue(positions, np.zeros(len(positions)), lambda row: f"In the list: {kept.title}."), kept.label_version


def still_open(scope: Scope, positions: Ints, annotator: str, overlap: bool, since: int) -> Ints:
    """A ranked queue without the rows that have been dealt with since it was ranked."""
    done = np.zeros(len(scope.data), dtype=bool)
    with scope.storage.db.read() as tx:
        dealt_with = labels.rows_since(tx, scope.data, since, annotator if overlap else None)
    done[[row for row in dealt_with if row < len(done)]] = True
    waiting: Ints = positions[~done[positions]]
    return waiting


def take(scope: Scope, wanted: Ints, annotator: str, count: int, overlap: bool) -> Ints:
    """The first of these rows that nobody else has in hand. They are then held for this person for a while."""
    if overlap:
        return wanted[:count]
    with scope.storage.editing(scope.data.name) as (tx, data):
        held = claims.held_by_others(tx, data.id, annotator)
        first = wanted[: count + len(held)]
        taken: Ints = first[~np.isin(first, held)][:count]
        claims.hold(tx, data.id, annotator, taken.tolist())
    return taken

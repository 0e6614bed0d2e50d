"""Which rows to label next. A strategy is one function, and one line in `STRATEGIES`."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from hateviz.analysis.conflicts import disagrees
from hateviz.errors import HatevizError, counted, quoted, unknown
from hateviz.features.defaults import DEFAULT_VECTORS
from hateviz.progress import SILENT, Progress
from hateviz.results.labels import QueuedRow
from hateviz.schema import UNLABELLED, Bools, Floats, Ints
from hateviz.store import claims, labels
from hateviz.workspace.datasets import browsing, row_lists
from hateviz.workspace.labels import annotators
from hateviz.workspace.scope import Scope

ROUND = 50
LIST = "list"


@dataclass(frozen=True)
class QueueRequest:
    scope: Scope
    strategy: str
    row_list: str = ""
    """For the strategy `list`, the key of a stored list of rows."""
    annotator: str | None = None
    overlap: bool = False
    """Whether rows that others have answered are still open to this annotator."""
    limit: int | None = None
    encoder: str = DEFAULT_VECTORS
    seed: int = 0
    stale_ok: bool = False
    """Whether slow evidence may predate the last few labels."""

    @cached_property
    def candidates(self) -> Bools:
        """The split's rows that still want an answer: from anybody, or with `overlap` from this person."""
        scope, data = self.scope, self.scope.data
        waiting: Bools = scope.inside & (scope.labels >= UNLABELLED)
        if not self.overlap:
            waiting &= ~data.answered[scope.task.name] | (scope.labels == UNLABELLED)
        if self.annotator:
            hows = [] if self.strategy == "unsure" else [labels.SKIP, labels.UNSURE]
            hows += [labels.KEY, labels.BULK, labels.FILE] if self.overlap else []
            waiting &= ~_marked(scope, hows, self.annotator)
        return waiting


@dataclass(frozen=True, eq=False)
class Queue:
    positions: Ints
    scores: Floats
    reason: Callable[[int], str]
    """Given a row's position in the dataset."""
    note: str = ""
    since: int = 0
    """The label version when it was ranked. A row that has been answered since is done."""


def _marked(scope: Scope, hows: list[str], annotator: str | None = None) -> Bools:
    with scope.storage.db.read() as tx:
        return np.isin(np.arange(len(scope.data)), labels.rows_marked(tx, scope.data, hows, annotator, scope.task.name))


def _ranked(rows: Bools, scores: Floats, reason: Callable[[int], str], note: str = "") -> Queue:
    positions = np.flatnonzero(rows)
    positions = positions[np.argsort(-scores[positions], kind="stable")]
    return Queue(positions, scores[positions], reason, note)


def _name(scope: Scope, label: int) -> str:
    return quoted(scope.task.title(label))


def _errors(request: QueueRequest, progress: Progress) -> Queue:
    scope, predictions = request.scope, request.scope.predictions
    wrong = request.candidates & browsing.matching(scope, browsing.Filter(browsing.WRONG))

    def reason(row: int) -> str:
        guess = f"{_name(scope, predictions.predicted[row])} ({predictions.confidence[row]:.0%})"
        return f"The run says {guess}; the label is {_name(scope, scope.labels[row])}."

    return _ranked(wrong, predictions.confidence, reason)


def _uncertain(request: QueueRequest, progress: Progress) -> Queue:
    scope, predictions = request.scope, request.scope.predictions
    if not scope.require_run().provenance.has_probabilities:
        raise HatevizError(
            "This run has labels and no probabilities, so it is never uncertain. Import its probabilities."
        )
    top = np.argsort(-predictions.probabilities, axis=1)[:, :2]
    shares = np.take_along_axis(predictions.probabilities, top, axis=1)

    def reason(row: int) -> str:
        first, second = (f"{_name(scope, top[row, rank])} ({shares[row, rank]:.0%})" for rank in (0, 1))
        return f"The run wavers between {first} and {second}."

    predicted = request.candidates & (predictions.predicted >= 0) & scope.evaluated.any()
    return _ranked(predicted, 1 - shares[:, 0] + shares[:, 1], reason)


def _suspect(request: QueueRequest, progress: Progress) -> Queue:
    from hateviz.workspace.labels.label_issues import find_label_issues  # slow to import

    scope = request.scope
    wrong, likelier, margin = find_label_issues(scope, request.encoder, request.seed, request.stale_ok, progress)
    judged, expected = int((wrong >= 0).sum()), wrong[wrong > 0].sum()
    fewest, most = np.clip(expected + margin * judged * np.array([-1, 1]), 0, judged)
    note = (
        f"An estimated {expected:,.0f} of {counted(judged, 'label')} are wrong "
        f"(likely {fewest:,.0f} to {most:,.0f}), counting those that are only debatable."
    )

    def reason(row: int) -> str:
        label, other = _name(scope, scope.labels[row]), _name(scope, likelier[row])
        return f"A {wrong[row]:.0%} chance that {label} is wrong; the next best is {other}."

    return _ranked(request.candidates & (wrong >= 0), wrong, reason, note)


def _repair(request: QueueRequest, progress: Progress) -> Queue:
    from hateviz.workspace.labels.repair import pick_for_repair  # slow to import

    positions, gains = pick_for_repair(
        request.scope, request.candidates, request.limit or ROUND, request.encoder, request.seed, progress
    )
    note = "Label a round, then retrain with adapting on. The next round takes those labels into account."
    return Queue(positions, gains, lambda row: "Its label tells the run most about similar rows of this split.", note)


def _conflicts(request: QueueRequest, progress: Progress) -> Queue:
    scope, keys = request.scope, request.scope.storage.copy_keys(request.scope.data)
    known = np.where(scope.data.excluded, UNLABELLED, scope.labels)
    _, group, sizes = np.unique(keys, return_inverse=True, return_counts=True)
    positions = np.flatnonzero(request.candidates & disagrees(keys, known, keys, known))
    positions = positions[np.lexsort([keys[positions], -sizes[group[positions]]])]

    def reason(row: int) -> str:
        twin = int(np.flatnonzero((keys == keys[row]) & (known >= 0) & (known != known[row]))[0])
        here, there = _name(scope, known[row]), _name(scope, known[twin])
        return f"Labelled {here} here, and a copy in {scope.data.split_at(twin)} is labelled {there}."

    return Queue(positions, sizes[group[positions]].astype(float), reason)


def _disputed(request: QueueRequest, progress: Progress) -> Queue:
    scope, dissent = request.scope, np.zeros(len(request.scope.data))
    disputes = annotators.disputes(scope)
    for row, answers in disputes.items():
        dissent[row] = 1 - np.bincount(list(answers.values())).max() / len(answers)
    return _ranked(
        scope.inside & (dissent > 0),
        dissent,
        lambda row: "; ".join(f"{who} says {_name(scope, label)}" for who, label in disputes[row].items()) + ".",
    )


def _shuffled(request: QueueRequest, rows: Bools, reason: str) -> Queue:
    return _ranked(rows, np.random.default_rng(request.seed).random(len(rows)), lambda row: reason)


def _unlabelled(request: QueueRequest, progress: Progress) -> Queue:
    return _shuffled(request, request.candidates & (request.scope.labels == UNLABELLED), "It has no label yet.")


def _random(request: QueueRequest, progress: Progress) -> Queue:
    return _shuffled(request, request.candidates, "Picked at random, which keeps scores unbiased.")


def _unsure(request: QueueRequest, progress: Progress) -> Queue:
    marked = _marked(request.scope, [labels.UNSURE, labels.SKIP])
    return _shuffled(request, request.candidates & marked, "Somebody skipped it, or was unsure.")


class Strategy(NamedTuple):
    build: Callable[[QueueRequest, Progress], Queue]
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


def _stored_list(scope: Scope, key: str) -> Queue:
    title, positions, label_version = row_lists.load(scope.storage, scope.data, key)
    positions = positions[scope.labels[positions] >= UNLABELLED]
    return Queue(positions, np.zeros(len(positions)), lambda row: f"In the list: {title}.", since=label_version)


def build(request: QueueRequest, progress: Progress = SILENT) -> Queue:
    scope, limit = request.scope, request.limit
    if request.strategy == LIST and request.row_list:
        return _stored_list(scope, request.row_list)
    if (strategy := STRATEGIES.get(request.strategy)) is None:
        raise unknown("strategy", request.strategy, STRATEGIES)
    if strategy.needs_run and scope.run is None and (runs := scope.storage.runs(scope.data.name)):
        request = replace(request, scope=scope.by(runs[-1]))
    queue = strategy.build(request, progress)
    return replace(
        queue, positions=queue.positions[:limit], scores=queue.scores[:limit], since=scope.data.label_version
    )


def rows_of(scope: Scope, queue: Queue) -> list[QueuedRow]:
    ids, texts = scope.storage.ids(scope.data, queue.positions), scope.storage.texts(scope.data, queue.positions)
    return [
        {"id": row_id, "text": text, "score": score, "reason": queue.reason(row)}
        for row_id, text, score, row in zip(ids, texts, queue.scores.tolist(), queue.positions.tolist(), strict=True)
    ]


def still_open(scope: Scope, queue: Queue, annotator: str, overlap: bool) -> Ints:
    """The queue without the rows that have been dealt with since it was ranked."""
    with scope.storage.db.read() as tx:
        done = labels.rows_since(tx, scope.data, queue.since, annotator if overlap else None)
    return queue.positions[~np.isin(queue.positions, done)]


def hold(scope: Scope, waiting: Ints, annotator: str, count: int) -> Ints:
    """The first of these rows that nobody else holds. They are then held for this person for a while."""
    with scope.storage.editing(scope.data) as (tx, data):
        others = claims.held_by_others(tx, data.id, annotator)
        first = waiting[: count + len(others)]
        held: Ints = first[~np.isin(first, others)][:count]
        claims.hold(tx, data.id, annotator, held.tolist())
    return held

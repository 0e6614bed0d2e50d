"""Which rows to label next. A strategy is one function, and one line in `STRATEGIES`."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from hateviz.analysis.agreement import weighed_by_votes
from hateviz.analysis.conflicts import disagrees
from hateviz.errors import HatevizError, counted, listed, quoted, unknown
from hateviz.features.defaults import DEFAULT_VECTORS
from hateviz.progress import SILENT, Progress
from hateviz.results.labels import QueuedRow
from hateviz.schema import UNLABELLED, Bools, Floats, Ints, find_task
from hateviz.store import labels
from hateviz.workspace import audits, picking
from hateviz.workspace.datasets import row_lists
from hateviz.workspace.labels import annotators, cautions
from hateviz.workspace.scope import Scope
from hateviz.workspace.votes import Tally, has_votes, votes_of

ROUND = 50
LIST = "list"
_MOST_NAMED = 4
WITH_VECTORS = ("suspect", "repair")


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
        scope = self.scope
        waiting: Bools = scope.included & applies(scope)
        if not self.overlap:
            answered = scope.data.answered[scope.task.name]
            waiting &= ~answered | (scope.labels == UNLABELLED)
            if (waiting & answered).any():  # a tie leaves a row without a label, but it needs a review
                disputed = annotators.disputes(scope)
                waiting[disputed[answered[disputed]]] = False
        if self.annotator:
            hows = [] if self.strategy == "unsure" else [labels.SKIP, labels.UNSURE]
            hows += [labels.KEY, labels.ACCEPTED, labels.BULK, labels.FILE, labels.REVIEW] if self.overlap else []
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
    votes: Callable[[int], str] = lambda row: ""
    """The votes that rank a row, apart from its reason because Relabel shows every row's votes anyway."""


def applies(scope: Scope) -> Bools:
    """The rows that can be asked about: for a nested task, those whose parent has a label that it applies under."""
    if scope.task.parent is None:
        return np.ones(len(scope.data), dtype=bool)
    return np.isin(scope.data.current[scope.task.parent], scope.task.applies_under)


def _marked(scope: Scope, hows: list[str], annotator: str | None = None) -> Bools:
    with scope.storage.db.read() as tx:
        return np.isin(np.arange(len(scope.data)), labels.rows_marked(tx, scope.data, hows, annotator, scope.task.name))


def _ranked(rows: Bools, scores: Floats, reason: Callable[[int], str], note: str = "") -> Queue:
    positions = np.flatnonzero(rows)
    positions = positions[np.argsort(-scores[positions], kind="stable")]
    return Queue(positions, scores[positions], reason, note)


def _name(scope: Scope, label: int) -> str:
    return quoted(scope.task.title(label))


def _tallied(scope: Scope, tallies: list[Tally]) -> str:
    return f"Votes: {', '.join(f'{t.amount} for {_name(scope, t.label)}' for t in tallies)}." if tallies else ""


def _errors(request: QueueRequest, progress: Progress) -> Queue:
    scope, predictions = request.scope, request.scope.predictions
    wrong = scope.evaluated & (scope.labels >= 0) & (scope.labels != predictions.predicted)
    if request.overlap:  # a row that somebody has corrected is the very one to get a second opinion on
        wrong |= scope.evaluated & (scope.imported >= 0) & (scope.imported != predictions.predicted)

    def reason(row: int) -> str:
        guess = f"{_name(scope, predictions.predicted[row])} ({predictions.confidence[row]:.0%})"
        was_corrected = scope.labels[row] == predictions.predicted[row]
        label = f"was {_name(scope, scope.imported[row])}" if was_corrected else f"is {_name(scope, scope.labels[row])}"
        return f"The run says {guess}; the label {label}."

    return _ranked(request.candidates & wrong, predictions.confidence, reason)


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
    suspicion, sources = find_label_issues(scope, request.encoder, request.seed, request.stale_ok, progress)
    wrong, likelier, margin, _ = suspicion
    judged, expected = int((wrong >= 0).sum()), wrong[wrong > 0].sum()
    fewest, most = np.clip(expected + margin * judged * np.array([-1, 1]), 0, judged)
    estimate = judged and (
        f"An estimated {expected:,.0f} of {counted(judged, 'label')} are wrong "
        f"(likely {fewest:,.0f} to {most:,.0f}). That and each row's chance count only random slips: "
        "a second annotator may dispute many times as many."
    )
    unjudged = scope.labels[scope.included & (scope.data.current[scope.task.name] >= 0) & (wrong < 0)]
    caveat = len(unjudged) and (
        f"It cannot judge the {counted(len(unjudged), 'row')} of {listed(map(scope.task.title, np.unique(unjudged)))}: "
        "there are too few sound examples to learn from. Read those yourself."
    )
    votes = (
        votes_of(scope.storage, scope.data, scope.task) if has_votes(scope.storage, scope.data, scope.task) else None
    )
    if votes and votes.several[rows := np.flatnonzero(wrong > 0)].any():
        wrong[rows] = weighed_by_votes(wrong[rows], scope.labels[rows], votes.counts_of(votes.standing)[rows])

    def reason(row: int) -> str:
        label, other = _name(scope, scope.labels[row]), _name(scope, likelier[row])
        return f"A {wrong[row]:.0%} chance that {label} is wrong; the next best is {other}."

    queue = _ranked(request.candidates & (wrong >= 0), wrong, reason, _joined(estimate, caveat, sources))
    return replace(queue, votes=lambda row: _tallied(scope, votes.tallies(row, standing=True))) if votes else queue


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
    scope = request.scope
    votes = votes_of(scope.storage, scope.data, scope.task)

    def who_said_what(row: int) -> str:
        of_row = votes.standing.of_row(row)
        if len(of_row) > _MOST_NAMED or (of_row.annotators < 0).any():
            return _tallied(scope, votes.tallies(row, standing=True))
        said = zip(of_row.annotators, of_row.labels, strict=True)
        return "; ".join(f"{of_row.names[who]} says {_name(scope, label)}" for who, label in said) + "."

    return replace(_ranked(scope.included & (votes.dissent > 0), votes.dissent, lambda row: ""), votes=who_said_what)


def _shuffled(request: QueueRequest, rows: Bools, reason: str) -> Queue:
    return _ranked(rows, picking.shuffled(len(rows), request.seed), lambda row: reason)


def _unlabelled(request: QueueRequest, progress: Progress) -> Queue:
    scope = request.scope
    if request.overlap:
        unlabelled = (scope.labels == UNLABELLED) | (scope.data.imported[scope.task.name] < 0)
        return _shuffled(request, request.candidates & unlabelled, "It came with no label.")
    return _shuffled(request, request.candidates & (scope.labels == UNLABELLED), "It has no label yet.")


def _random(request: QueueRequest, progress: Progress) -> Queue:
    return _shuffled(request, request.candidates, "Picked at random, which keeps scores unbiased.")


def _audit(request: QueueRequest, progress: Progress) -> Queue:
    audit = audits.draw(request.scope, request.seed)
    positions = audits.next_rows(request.scope, request.candidates)
    scores = audits.chances(audit, positions, request.limit)
    note = "Label these in order, without the run's guess in view. Skipping a row widens the estimate's interval."
    if audit.origin.is_recheck:
        note += " Every row had a label already, so the audit checks those, and counts only the answers given here."
    return Queue(positions, scores, lambda row: "Drawn for the audit, so its label stands for many rows.", note)


def _unsure(request: QueueRequest, progress: Progress) -> Queue:
    marked = _marked(request.scope, [labels.UNSURE, labels.SKIP])
    return _shuffled(request, request.candidates & marked, "Somebody skipped it, or was unsure.")


class Strategy(NamedTuple):
    build: Callable[[QueueRequest, Progress], Queue]
    summary: str
    needs_run: bool = False
    is_random: bool = False


STRATEGIES = {
    "audit": Strategy(_audit, "A sample that tells the whole split's score", needs_run=True),
    "errors": Strategy(_errors, "The run's mistakes, most confident first", needs_run=True),
    "suspect": Strategy(_suspect, "Labels that are probably wrong"),
    "repair": Strategy(_repair, "Rows that best teach the run a shifted split", needs_run=True),
    "uncertain": Strategy(_uncertain, "Rows that the run is least sure of", needs_run=True),
    "conflicts": Strategy(_conflicts, "Copies of one text with different labels"),
    "disputed": Strategy(_disputed, "Rows that annotators disagree on"),
    "unlabelled": Strategy(_unlabelled, "Rows with no label", is_random=True),
    "random": Strategy(_random, "Any rows, at random", is_random=True),
    "unsure": Strategy(_unsure, "Rows that were skipped or marked unsure"),
}


def _stored_list(scope: Scope, key: str) -> Queue:
    title, listed_rows, label_version = row_lists.load(scope.storage, scope.data, key)
    positions = listed_rows[applies(scope)[listed_rows]]
    notes = _left_out(scope, len(listed_rows) - len(positions)), cautions.about_rows(scope.data, positions)
    return Queue(
        positions, np.zeros(len(positions)), lambda row: f"In the list: {title}.", _joined(*notes), label_version
    )


def _joined(*notes: object) -> str:
    return " ".join(note for note in notes if isinstance(note, str) and note)


def _left_out(scope: Scope, count: int) -> str:
    if not count:
        return ""
    root = scope.task
    while root.parent:
        root = find_task(scope.data.tasks, root.parent)
    return (
        f"This leaves out {counted(count, 'row')} where {quoted(scope.task.name)} does not apply, or not yet. "
        f"To label those, work on the task {quoted(root.name)}."
    )


def build(request: QueueRequest, progress: Progress = SILENT) -> Queue:
    scope = request.scope
    if request.strategy == LIST and request.row_list:
        return _stored_list(scope, request.row_list)
    if (strategy := STRATEGIES.get(request.strategy)) is None:
        raise unknown("strategy", request.strategy, STRATEGIES)
    if strategy.needs_run and scope.run is None and (runs := scope.storage.runs(scope.data.name)):
        request = replace(request, scope=scope.by(runs[-1]))
    queue, caution = strategy.build(request, progress), cautions.about_split(scope)
    if (scope.labels[scope.rows] == UNLABELLED).any():
        picking.note_queue(scope.storage, scope.data, scope.split, request.seed if strategy.is_random else None)
    order = np.arange(len(queue.positions))
    if request.overlap:  # agreement needs shared rows, so those that others have answered come first
        order = np.argsort(~scope.data.answered[scope.task.name][queue.positions], kind="stable")
    order, left_out = order[: request.limit], int((scope.included & ~applies(scope)).sum())
    note = _joined(caution and caution.message, queue.note, _left_out(scope, left_out))
    positions, scores = queue.positions[order], queue.scores[order]
    return replace(queue, positions=positions, scores=scores, note=note, since=scope.data.label_version)


def rows_of(scope: Scope, queue: Queue) -> list[QueuedRow]:
    ids, texts = scope.storage.ids(scope.data, queue.positions), scope.storage.texts(scope.data, queue.positions)
    queued: list[QueuedRow] = [
        {"id": row_id, "text": text, "score": score, "reason": _joined(queue.reason(row), queue.votes(row))}
        for row_id, text, score, row in zip(ids, texts, queue.scores.tolist(), queue.positions.tolist(), strict=True)
    ]
    if scope.storage.context_source(scope.data):
        for queued_row, turns in zip(queued, scope.storage.contexts(scope.data, queue.positions), strict=True):
            queued_row["context"] = [turn for _, turn in turns]
    return queued


def still_open(scope: Scope, queue: Queue, annotator: str, overlap: bool) -> Ints:
    """The queue without the rows that have been dealt with since it was ranked."""
    with scope.storage.db.read() as tx:
        done = labels.rows_since(tx, scope.data, queue.since, annotator if overlap else None)
    return queue.positions[~np.isin(queue.positions, done) & applies(scope)[queue.positions]]

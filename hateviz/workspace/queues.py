"""Which rows to label next. A strategy is one function, and one line in `STRATEGIES`."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from hateviz.analysis.conflicts import disagrees
from hateviz.errors import HatevizError, counted, quoted, unknown
from hateviz.models.recipes import DEFAULT_VECTORS
from hateviz.progress import SILENT, Progress
from hateviz.schema import UNLABELLED, Bools, Floats, Ints
from hateviz.store import claims, labels
from hateviz.workspace import annotators, browsing
from hateviz.workspace.view import View

ROUND = 50
LIST = "list"


@dataclass(frozen=True)
class Order:
    """What a strategy is asked."""

    view: View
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


def _name(view: View, label: int) -> str:
    return quoted(view.task.title(label))


def _errors(order: Order) -> Queue:
    view, guesses = order.view, order.view.guesses
    wrong = order.candidates & browsing.matching(view, browsing.Filter(browsing.WRONG))
    return _ranked(
        wrong,
        guesses.confidence,
        lambda row: (
            f"The run says {_name(view, guesses.predicted[row])} ({guesses.confidence[row]:.0%}); "
            f"the label is {_name(view, view.labels[row])}."
        ),
    )


def _uncertain(order: Order) -> Queue:
    view, guesses = order.view, order.view.guesses
    if not view.needing_run().origin.has_probabilities:
        raise HatevizError(
            "This run has labels and no probabilities, so it is never uncertain. Import its probabilities."
        )
    top = np.argsort(-guesses.probabilities, axis=1)[:, :2]
    shares = np.take_along_axis(guesses.probabilities, top, axis=1)

    def reason(row: int) -> str:
        return (
            f"The run wavers between {_name(view, top[row, 0])} ({shares[row, 0]:.0%}) and "
            f"{_name(view, top[row, 1])} ({shares[row, 1]:.0%})."
        )

    return _ranked(
        order.candidates & (guesses.predicted >= 0) & view.judged.any(), 1 - shares[:, 0] + shares[:, 1], reason
    )


def _suspect(order: Order) -> Queue:
    from hateviz.workspace.auditing import audit  # slow to import

    view = order.view
    found = audit(view, order.encoder, order.seed, order.stale_ok, order.progress)
    wrong, likelier = found.wrong, found.likelier
    judged, expected = int((wrong >= 0).sum()), wrong[wrong > 0].sum()
    fewest, most = np.clip(expected + found.margin * judged * np.array([-1, 1]), 0, judged)
    note = (
        f"An estimated {expected:,.0f} of {counted(judged, 'label')} are wrong (likely {fewest:,.0f} to {most:,.0f}), "
        "counting those that are only debatable."
    )

    def reason(row: int) -> str:
        return (
            f"A {wrong[row]:.0%} chance that {_name(view, view.labels[row])} is wrong; "
            f"the next best is {_name(view, likelier[row])}."
        )

    return _ranked(order.candidates & (wrong >= 0), wrong, reason, note)


def _repair(order: Order) -> Queue:
    from hateviz.workspace.repairing import pick_for_repair  # slow to import

    positions, gains = pick_for_repair(
        order.view, order.candidates, order.limit or ROUND, order.encoder, order.seed, order.progress
    )
    note = "Label a round, then retrain with adapting on. The next round takes those labels into account."
    return Queue(positions, gains, lambda row: "Its label tells the run most about similar rows of this split.", note)


def _conflicts(order: Order) -> Queue:
    view, keys = order.view, order.view.home.copy_keys(order.view.data)
    known = np.where(view.data.excluded, UNLABELLED, view.labels)
    _, group, sizes = np.unique(keys, return_inverse=True, return_counts=True)
    positions = np.flatnonzero(order.candidates & disagrees(keys, known, keys, known))
    positions = positions[np.lexsort([keys[positions], -sizes[group[positions]]])]

    def reason(row: int) -> str:
        twin = int(np.flatnonzero((keys == keys[row]) & (known >= 0) & (known != known[row]))[0])
        return (
            f"Labelled {_name(view, known[row])} here, and a copy in {view.data.split_at(twin)} is labelled "
            f"{_name(view, known[twin])}."
        )

    return Queue(positions, sizes[group[positions]].astype(float), reason)


def _disputed(order: Order) -> Queue:
    view, split = order.view, np.zeros(len(order.view.data))
    disputes = annotators.disputes(view.home, view.data, view.task)
    for row, answers in disputes.items():
        split[row] = 1 - np.bincount(list(answers.values())).max() / len(answers)
    return _ranked(
        view.inside & (split > 0),
        split,
        lambda row: "; ".join(f"{who} says {_name(view, label)}" for who, label in disputes[row].items()) + ".",
    )


def _shuffled(order: Order, rows: Bools, reason: str) -> Queue:
    return _ranked(rows, np.random.default_rng(order.seed).random(len(rows)), lambda row: reason)


def _unlabelled(order: Order) -> Queue:
    return _shuffled(order, order.candidates & (order.view.labels == UNLABELLED), "It has no label yet.")


def _random(order: Order) -> Queue:
    return _shuffled(order, order.candidates, "Picked at random, which keeps scores unbiased.")


def _unsure(order: Order) -> Queue:
    view, marked = order.view, np.zeros(len(order.view.data), dtype=bool)
    with view.home.db.read() as tx:
        marked[labels.rows_marked(tx, view.data, [labels.UNSURE, labels.SKIP])] = True
    return _shuffled(order, order.candidates & marked, "Somebody skipped it, or was unsure.")


class Strategy(NamedTuple):
    build: Callable[[Order], Queue]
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


def open_rows(view: View, annotator: str | None = None, overlap: bool = False, passed_over: bool = False) -> Bools:
    """The rows, of any split, that still want an answer: from anybody, or with `overlap` from this person."""
    data = view.data
    waiting: Bools = (
        (view.labels >= UNLABELLED)
        & ~data.excluded
        & (overlap | ~data.answered[view.task.name] | (view.labels == UNLABELLED))
    )
    if annotator:
        hows = [] if passed_over else [labels.SKIP, labels.UNSURE]
        if overlap:
            hows += [labels.KEY, labels.BULK, labels.FILE]
        with view.home.db.read() as tx:
            dealt_with = labels.rows_marked(tx, data, hows, annotator, view.task.name)
        waiting[[row for row in dealt_with if row < len(data)]] = False
    return waiting


def build(strategy: str, order: Order) -> Queue:
    if strategy not in STRATEGIES:
        raise unknown("strategy", strategy, STRATEGIES)
    view = order.view
    if STRATEGIES[strategy].needs_run and view.run is None and (runs := view.home.runs(view.data.name)):
        view = view.by(runs[-1])
    queue = STRATEGIES[strategy].build(replace(order, view=view, candidates=order.candidates & view.inside))
    return replace(queue, positions=queue.positions[: order.limit], scores=queue.scores[: order.limit])


def no_queue() -> Queue:
    return Queue(np.arange(0), np.zeros(0), lambda row: "")


def from_list(view: View, key: str) -> tuple[Queue, int]:
    """Also the label version when the list was made: a row answered since then is done."""
    kept = browsing.row_list(view.home, view.data, key)
    positions = kept.positions[view.labels[kept.positions] >= UNLABELLED]
    return Queue(positions, np.zeros(len(positions)), lambda row: f"In the list: {kept.title}."), kept.label_version


def still_open(view: View, positions: Ints, annotator: str, overlap: bool, since: int) -> Ints:
    """A ranked queue without the rows that have been dealt with since it was ranked."""
    done = np.zeros(len(view.data), dtype=bool)
    with view.home.db.read() as tx:
        dealt_with = labels.rows_since(tx, view.data, since, annotator if overlap else None)
    done[[row for row in dealt_with if row < len(done)]] = True
    waiting: Ints = positions[~done[positions]]
    return waiting


def take(view: View, wanted: Ints, annotator: str, count: int, overlap: bool) -> Ints:
    """The first of these rows that nobody else has in hand. They are then held for this person for a while."""
    if overlap:
        return wanted[:count]
    with view.home.editing(view.data.name) as (tx, data):
        held = claims.held_by_others(tx, data.id, annotator)
        first = wanted[: count + len(held)]
        taken: Ints = first[~np.isin(first, held)][:count]
        claims.hold(tx, data.id, annotator, taken.tolist())
    return taken

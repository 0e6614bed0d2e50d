"""The server's half of the labelling desk. `assets/desk.js` is the browser's."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

import numpy as np
import streamlit as st

from hateviz.errors import HatevizError, counted
from hateviz.features.state import digest
from hateviz.progress import Progress
from hateviz.schema import Task
from hateviz.text.repair import repair
from hateviz.ui.components import markup, screen
from hateviz.ui.state import session
from hateviz.workspace.datasets import browsing, similar
from hateviz.workspace.labels import labelling, queues
from hateviz.workspace.records import Event, StoreError
from hateviz.workspace.scope import Scope

_MOST_IN_HAND, _FEWEST_IN_HAND = 80, 5
_LONGEST_TEXT = 5000


@dataclass
class Sitting:
    """One person's pass through one queue."""

    key: str
    queue: queues.Queue
    since: int
    """The label version when it began."""
    name: str
    alike: dict[int, list[tuple[int, bool]]] = field(default_factory=dict)


@dataclass
class Receipt:
    """The answer to what the browser last sent."""

    handled: list[str] = field(default_factory=list)
    problem: str = ""
    reopened: tuple[str, int] | None = None
    """An undo's token, and the row to go back to."""


def _asked(scope: Scope) -> list[Task]:
    """The task in view, then those nested in it."""
    tasks = [scope.task]
    for task in scope.data.tasks:
        if task.parent in [known.name for known in tasks]:
            tasks.append(task)
    return tasks


def _history_line(scope: Scope, event: Event) -> str:
    task = next((task for task in scope.data.tasks if task.name == event.task), None)
    what = event.how if task is None or event.label is None else f"{task.title(event.label)} ({event.how})"
    if event.undone:
        what += ", undone"
    return f"{datetime.fromtimestamp(event.time):%Y-%m-%d %H:%M} {event.annotator}: {what}. {event.note}"


def _rows(
    scope: Scope, sitting: Sitting, positions: list[int], blind: bool, progress: Progress
) -> list[dict[str, Any]]:
    storage, data = scope.storage, scope.data
    if new := [position for position in positions if position not in sitting.alike]:
        sitting.alike |= similar.companions(scope, new, progress)
    others = np.unique([other for position in positions for other, _ in sitting.alike[position]]).astype(np.int64)
    row_summaries = {
        card.position: card for card in browsing.row_summaries(scope, np.union1d(others, positions).astype(np.int64))
    }
    history = labelling.history(storage, data, positions)

    def basics(position: int, longest: int) -> dict[str, Any]:
        card = row_summaries[position]
        text = repair(card.text[:longest]) + ("\u2026" if len(card.text) > longest else "")
        return {
            "position": position,
            "id": card.id,
            "split": card.split,
            "text": text,
            "labels": None if blind else data.labels_at(position),
        }

    def whole(position: int) -> dict[str, Any]:
        row = basics(position, _LONGEST_TEXT) | {
            "history": [],
            "similar": [basics(other, 280) | {"copy": copy} for other, copy in sitting.alike[position]],
        }
        if blind:
            return row
        lines = [_history_line(scope, event) for event in history[position][-8:]]
        return row | {
            "reason": sitting.queue.reason(position),
            "guess": {scope.task.name: row_summaries[position].predicted},
            "history": lines,
        }

    return list(map(whole, positions))


def _store(dataset: str, key: str) -> None:
    """Take in what the browser has sent. An answer counts as handled only once it is in the database, or refused."""
    sent, receipt = st.session_state[key].get("outbox"), Receipt()
    storage, annotator = session.storage(), session.annotator()
    st.session_state["receipt"] = receipt
    for event in sent["events"] if sent else []:
        try:
            if reopened := labelling.take_event(storage, dataset, annotator, event):
                receipt.reopened = event["token"], reopened[0]
        except HatevizError as error:
            receipt.problem = f"Not saved: {error}"
            if isinstance(error, StoreError):
                break
        receipt.handled.append(event["token"])


def _status(scope: Scope, annotator: str, queue: str, left: int) -> str:
    changed, recent = labelling.recent_yield(scope.storage, scope.data, annotator)
    done = int((scope.data.answered[scope.task.name] & scope.inside).sum())
    status = f"{done:,} done in {scope.split}, {left:,} left in this queue."
    if recent:
        status += f" You changed {changed} of your last {counted(recent, 'label')}."
    if recent >= 30 and changed <= 1 and queue != "repair":  # there a confirmed label teaches too
        status += " This queue may have run dry."
    return status


def _when_empty(queue: str, left: int) -> str:
    if left:
        return "Somebody else has the remaining rows in hand."
    if queue == "repair":
        return "This round is done. Pick the next round, or retrain."
    return "Nothing is left in this queue. Retrain, or choose another."


@st.fragment
def draw(first: Scope, sitting: Sitting, blind: bool, overlap: bool) -> None:
    storage, annotator = first.storage, session.annotator()
    scope = Scope(storage, storage.dataset(first.data.name), first.task, first.split, first.run)
    if scope.data.revision != first.data.revision:
        st.rerun()
    waiting = queues.still_open(scope, sitting.queue.positions, annotator, overlap, sitting.since)
    in_hand = queues.take(
        scope, waiting, annotator, int(np.clip(len(waiting) // 2, _FEWEST_IN_HAND, _MOST_IN_HAND)), overlap
    )
    receipt = st.session_state.get("receipt", Receipt())
    reopened = receipt.reopened if receipt.reopened and receipt.reopened[1] < len(scope.data) else None
    tasks = [
        {
            "name": task.name,
            "parent": task.parent,
            "classes": [
                {
                    "label": label,
                    "name": task.title(label),
                    "colour": markup.colour(label),
                    "digit": task.classes[label] if all(name in tuple("0123456789") for name in task.classes) else None,
                    "under": task.under[label] if task.parent else [],
                }
                for label in range(len(task.classes))
            ],
        }
        for task in _asked(scope)
    ]
    outbox = f"hateviz/{digest([str(storage.folder), str(scope.data.id), annotator])}/"
    with screen.working("similar") as progress:
        rows = _rows(scope, sitting, in_hand.tolist(), blind, progress)
        again = reopened and _rows(scope, Sitting("", queues.no_queue(), 0, ""), [reopened[1]], blind, progress)[0]
    data = {
        "queue": f"{sitting.key} {blind}",
        "outbox": outbox,
        "tasks": tasks,
        "rows": rows,
        "review": sitting.name == "disputed",
        "status": _status(scope, annotator, sitting.name, len(waiting)),
        "whenEmpty": _when_empty(sitting.name, len(waiting)),
        "handled": receipt.handled,
        "problem": receipt.problem,
        "reopened": reopened and {"token": reopened[0], "row": again},
    }
    key = f"desk-{digest([outbox])}"
    screen.component("labeller")(key=key, data=data, on_outbox_change=lambda: _store(scope.data.name, key))

"""The server's half of the labelling widget. `assets/labeller.js` is the browser's."""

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
from hateviz.workspace.labels import key_presses, labelling, queues
from hateviz.workspace.records import Event, StoreError
from hateviz.workspace.scope import Scope

_MOST_HELD, _FEWEST_HELD = 80, 5
_LONGEST_TEXT = 5000

Json = dict[str, Any]


@dataclass
class OpenQueue:
    """A queue that one person is working through."""

    key: str
    strategy: str
    queue: queues.Queue
    similar_rows: dict[int, list[tuple[int, bool]]] = field(default_factory=dict)


@dataclass
class Reply:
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


def _rows(scope: Scope, opened: OpenQueue, positions: list[int], blind: bool, progress: Progress) -> list[Json]:
    if new := [position for position in positions if position not in opened.similar_rows]:
        opened.similar_rows |= similar.companions(scope, new, progress)
    others = [other for position in positions for other, _ in opened.similar_rows[position]]
    summaries = {row.position: row for row in browsing.row_summaries(scope, np.unique(others + positions).astype(int))}
    history = labelling.history(scope.storage, scope.data, positions)

    def basics(position: int, longest: int) -> Json:
        row, labels = summaries[position], None if blind else scope.data.labels_at(position)
        text = repair(row.text[:longest]) + ("\u2026" if len(row.text) > longest else "")
        return {"position": position, "id": row.id, "split": row.split, "text": text, "labels": labels}

    def whole(position: int) -> Json:
        alike = [basics(other, 280) | {"copy": copy} for other, copy in opened.similar_rows[position]]
        row = basics(position, _LONGEST_TEXT) | {"history": [], "similar": alike}
        if blind:
            return row
        return row | {
            "reason": opened.queue.reason(position) if position in opened.queue.positions else "",
            "guess": {scope.task.name: summaries[position].predicted},
            "history": [_history_line(scope, event) for event in history if event.position == position][-8:],
        }

    return list(map(whole, positions))


def _classes(task: Task) -> list[Json]:
    are_digits = all(name in tuple("0123456789") for name in task.classes)
    return [
        {
            "label": label,
            "name": task.title(label),
            "colour": markup.colour(label),
            "digit": name if are_digits else None,
            "under": task.under[label] if task.parent else [],
        }
        for label, name in enumerate(task.classes)
    ]


def _store(dataset: str, key: str) -> None:
    """Take in what the browser has sent. An answer counts as handled only once it is in the database, or refused."""
    sent, storage = st.session_state[key].get("outbox"), session.storage()
    st.session_state["labeller-reply"] = reply = Reply()
    for press in sent["events"] if sent else []:
        try:
            if reopened := key_presses.store(storage, storage.dataset(dataset), session.annotator(), press):
                reply.reopened = press["token"], reopened[0]
        except HatevizError as error:
            reply.problem = f"Not saved: {error}"
            if isinstance(error, StoreError):
                break
        reply.handled.append(press["token"])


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
def draw(first: Scope, opened: OpenQueue, blind: bool, overlap: bool) -> None:
    storage, annotator = first.storage, session.annotator()
    scope = Scope(storage, storage.dataset(first.data.name), first.task, first.split, first.run)
    if scope.data.revision != first.data.revision:
        st.rerun()
    waiting = queues.still_open(scope, opened.queue, annotator, overlap)
    count = int(np.clip(len(waiting) // 2, _FEWEST_HELD, _MOST_HELD))
    held = waiting[:count] if overlap else queues.hold(scope, waiting, annotator, count)
    reply = st.session_state.get("labeller-reply", Reply())
    reopened = reply.reopened if reply.reopened and reply.reopened[1] < len(scope.data) else None
    outbox = f"hateviz/{digest([str(storage.folder), str(scope.data.id), annotator])}/"
    with screen.working("similar") as progress:
        rows = _rows(scope, opened, held.tolist(), blind, progress)
        again = reopened and _rows(scope, opened, [reopened[1]], blind, progress)[0]
    data = {
        "queue": f"{opened.key} {blind}",
        "outbox": outbox,
        "tasks": [{"name": task.name, "parent": task.parent, "classes": _classes(task)} for task in _asked(scope)],
        "rows": rows,
        "review": opened.strategy == "disputed",
        "status": _status(scope, annotator, opened.strategy, len(waiting)),
        "whenEmpty": _when_empty(opened.strategy, len(waiting)),
        "handled": reply.handled,
        "problem": reply.problem,
        "reopened": reopened and {"token": reopened[0], "row": again},
    }
    key = f"labeller-{digest([outbox])}"
    screen.component("labeller")(key=key, data=data, on_outbox_change=lambda: _store(scope.data.name, key))

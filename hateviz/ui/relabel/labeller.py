"""The server's half of the labelling widget. `assets/labeller.js` is the browser's."""

from dataclasses import asdict, dataclass, field, replace
from datetime import datetime
from itertools import groupby
from typing import Any

import numpy as np
import streamlit as st

from hateviz.errors import HatevizError, counted, quoted
from hateviz.features.state import digest
from hateviz.progress import Progress
from hateviz.schema import Task
from hateviz.text.languages import direction
from hateviz.text.repair import repair
from hateviz.ui.components import markup, screen, votes
from hateviz.ui.state import address, session
from hateviz.ui.state.tab import this_tab
from hateviz.workspace.datasets import browsing, similar
from hateviz.workspace.labels import holds, key_presses, labelling, queues
from hateviz.workspace.models.connecting import llm_answers
from hateviz.workspace.records import Dataset, Event, StoreError
from hateviz.workspace.scope import Scope

_RECENT = 30
_FOR_CORRECTING = ("errors", "suspect", "uncertain", "conflicts", queues.LIST)
"""In any other queue, a confirmed label is worth as much as a changed one."""
_LONGEST_TEXT, _MOST_TURNS = 5000, 100

Json = dict[str, Any]


@dataclass
class OpenQueue:
    """A queue that one person is working through."""

    key: str
    strategy: str
    queue: queues.Queue
    round: int
    """How often this tab had asked for a fresh ranking."""
    similar_rows: dict[int, list[tuple[int, bool]]] = field(default_factory=dict)


@dataclass
class Reply:
    """The answer to what the browser last sent."""

    handled: list[str] = field(default_factory=list)
    problem: str = ""
    outcomes: dict[str, key_presses.Outcome] = field(default_factory=dict)
    """By token, for the presses that the browser must be told more about."""


def _asked(scope: Scope) -> list[Task]:
    """The task in view, then those nested in it; or all the labels of its set."""
    if scope.label_set:
        return list(scope.label_set)
    tasks = [scope.task]
    for task in scope.data.tasks:
        if task.parent in [known.name for known in tasks]:
            tasks.append(task)
    return tasks


def _history_line(scope: Scope, event: Event, title: str = "") -> str:
    task = next((task for task in scope.data.tasks if task.name == event.task), None)
    what = event.how if task is None or event.label is None else f"{title or task.title(event.label)} ({event.how})"
    if event.undone:
        what += ", undone"
    return f"{datetime.fromtimestamp(event.time):%Y-%m-%d %H:%M} {event.annotator}: {what}. {event.note}"


def _history(scope: Scope, events: list[Event]) -> list[str]:
    """An answer to a label set is one line, which names the labels that were switched on."""
    names, lines = {task.name for task in scope.label_set}, []
    for _, of_action in groupby(events, lambda event: event.version):
        answers = list(of_action)
        if names and {event.task for event in answers if event.label is not None} == names:
            on = ", ".join(str(event.task) for event in answers if event.label == 1)
            lines.append(_history_line(scope, answers[0], on or "none of the labels"))
        else:
            lines += [_history_line(scope, event) for event in answers]
    return lines[-8:]


def _shown(text: str, longest: int) -> Json:
    cut = repair(text[:longest]) + ("\u2026" if len(text) > longest else "")
    return {"text": cut, "direction": direction(cut)}


def _rows(scope: Scope, opened: OpenQueue, positions: list[int], blind: bool, progress: Progress) -> list[Json]:
    if new := [position for position in positions if position not in opened.similar_rows]:
        opened.similar_rows |= similar.companions(scope, new, progress)
    others = [other for position in positions for other, _ in opened.similar_rows[position]]
    summaries = {row.position: row for row in browsing.row_summaries(scope, np.unique(others + positions).astype(int))}
    history = labelling.history(scope.storage, scope.data, positions)
    said = llm_answers(scope, [summaries[position].text for position in positions])

    voted = {} if blind else votes.in_words(scope, _asked(scope), positions)

    def basics(position: int, longest: int) -> Json:
        row, labels = summaries[position], None if blind else scope.data.labels_at(position)
        parent = scope.task.parent and int(scope.data.current[scope.task.parent][position])
        return {
            "position": position,
            "id": row.id,
            "split": row.split,
            **_shown(row.text, longest),
            "context": [{"heading": heading, **_shown(turn, longest)} for heading, turn in row.context[-_MOST_TURNS:]],
            "labels": labels,
            "parent": parent,
        }

    def whole(position: int) -> Json:
        row = basics(position, _LONGEST_TEXT)
        alike = (basics(other, 280) | {"copy": copy} for other, copy in opened.similar_rows[position])
        row |= {"history": [], "similar": [other for other in alike if other["parent"] == row["parent"]]}
        if blind:
            return row
        if (answer := said.get(summaries[position].text)) and summaries[position].predicted is not None:
            row["suggestion"] = {"run": scope.require_run().name, "reply": answer.reply}
        return row | {
            "reason": opened.queue.reason(position) if position in opened.queue.positions else "",
            "guess": {name: int(predicted[position]) for name, predicted in scope.predicted_labels.items()},
            "votes": voted.get(position, ""),
            "history": _history(scope, [event for event in history if event.position == position]),
        }

    return list(map(whole, positions))


def _classes(task: Task) -> list[Json]:
    are_digits = all(name in tuple("0123456789") for name in task.classes)
    return [
        {
            "label": label,
            "value": name,
            "name": task.title(label),
            "colour": markup.colour(label),
            "digit": name if are_digits else None,
            "under": task.under[label] if task.parent else [],
        }
        for label, name in enumerate(task.classes)
    ]


def _tasks(scope: Scope) -> list[Json]:
    """The parent's classes are named too, so that a key which would change the parent can say so."""
    classes = {task.name: _classes(task) for task in scope.data.tasks}
    return [
        {
            "name": task.name,
            "classes": classes[task.name],
            "colour": markup.colour(index),
            "parent": task.parent,
            "above": classes.get(task.parent or ""),
        }
        for index, task in enumerate(_asked(scope))
    ]


def rank_afresh() -> None:
    st.session_state["round"] = st.session_state.get("round", 0) + 1


def _store(shown: Dataset, annotator: str, key: str) -> None:
    """Take in what the browser has sent. An answer counts as handled only once it is in the database, or refused."""
    presses = (st.session_state[key].get("outbox") or {}).get("events")
    if not presses:  # the page is still open, and that is all
        return
    st.session_state[f"{key}-reply"] = reply = Reply()
    for press in presses:
        try:
            outcome = key_presses.store(session.storage(), shown, annotator, press)
            if outcome.message:
                reply.outcomes[press["token"]] = outcome
            if outcome.reranks:
                rank_afresh()
        except HatevizError as error:
            reply.problem = f"Not saved: {error}"
            if isinstance(error, StoreError):
                break
        reply.handled.append(press["token"])


def let_go(but: tuple[int, str] | None = None) -> None:
    """Free the rows that this tab holds, unless it holds them in that dataset under that name."""
    data, annotator = st.session_state.get("holder", (None, ""))
    if data and (data.id, annotator) != but:
        holds.release(session.storage(), data, annotator)
        del st.session_state["holder"]


def _held_by(others: list[holds.Hold]) -> str:
    return ", ".join(f"{hold.annotator} holds {counted(hold.rows, 'row')}" for hold in others)


def _status(scope: Scope, opened: OpenQueue, annotator: str, left: int, others: list[holds.Hold]) -> str:
    changed, recent = labelling.recent_yield(scope.storage, scope.data, annotator, opened.queue.since, _RECENT)
    place = "round" if address.get("until") else "queue"
    held = f" ({_held_by(others)})" if others else ""
    status = f"{scope.answered:,} done in {scope.split}, {left:,} left in this {place}{held}."
    if scope.label_set and opened.strategy not in (queues.LIST, "random"):
        status += f" The rows are picked for {quoted(scope.task.name)}, the task in the sidebar."
    if recent:
        status += f" You changed {changed} of your last {counted(recent, 'label')}."
    if recent >= _RECENT and changed <= 1 and opened.strategy in _FOR_CORRECTING:
        status += " This queue may have run dry."
    return status


def _when_empty(strategy: str, others: list[holds.Hold]) -> str:
    if others:
        seconds = counted(max(1, round(max(hold.seconds for hold in others))), "second")
        return (
            f"{_held_by(others)}, for {seconds} more, or for as long as they keep labelling. "
            "Any that they leave will appear here."
        )
    if address.get("until"):
        return "This round is done."
    if strategy == "repair":
        return "This round is done. Pick the next round, or retrain."
    return "Nothing is left in this queue. Retrain, or choose another."


@st.fragment
def draw(first: Scope, opened: OpenQueue, blind: bool, overlap: bool) -> None:
    if this_tab().going:  # a link in a fragment reruns only the fragment
        st.rerun()
    storage, annotator = first.storage, session.annotator()
    try:
        scope = replace(first, data=storage.dataset(first.data))
    except HatevizError as error:  # drawing the page anew could put another dataset's rows under the same keys
        screen.notice(f"No more answers were saved. {error}", "bad")
        return
    if scope.data.revision != first.data.revision or opened.round != st.session_state.get("round", 0):
        st.rerun()
    let_go(but=(scope.data.id, annotator))
    waiting = queues.still_open(scope, opened.queue, annotator, overlap)
    if until := address.number("until", 0):  # a round of the guided path ends once the split has so many answers
        waiting = waiting[: max(until - scope.answered, 0)]
    held, others = holds.take(storage, scope.data, waiting, annotator, overlap)
    st.session_state["holder"] = scope.data, annotator
    outbox = f"hateviz/{digest([str(storage.folder), str(scope.data.id), annotator])}/"
    key = f"labeller-{digest([outbox])}"
    reply: Reply = st.session_state.get(f"{key}-reply", Reply())
    applies = queues.applies(scope)
    reopened = [row for o in reply.outcomes.values() if (row := o.reopened) is not None and applies[row]]
    with screen.working("similar") as progress:
        rows = _rows(scope, opened, held.tolist(), blind, progress)
        reopened_rows = _rows(scope, opened, reopened, blind, progress) if reopened else []
    data = {
        "queue": f"{opened.key} {blind}",
        "outbox": outbox,
        "tasks": _tasks(scope),
        "isLabelSet": bool(scope.label_set),
        "hasContext": bool(storage.context_source(scope.data)),
        "rows": rows,
        "review": opened.strategy == "disputed",
        "blind": blind,
        "status": _status(scope, opened, annotator, len(waiting), others),
        "whenEmpty": "" if rows else _when_empty(opened.strategy, others),
        "isBlocked": bool(others and not rows),
        "handled": reply.handled,
        "problem": reply.problem,
        "outcomes": {token: asdict(outcome) for token, outcome in reply.outcomes.items()},
        "reopened": reopened_rows,
    }
    screen.component("labeller")(key=key, data=data, on_outbox_change=lambda: _store(scope.data, annotator, key))
    if until and not rows and not others:
        screen.show(markup.link("See what it tells", "overview", css="hv-go"), key="round-done")

"""The label log. Events are only ever added; `current_labels` is what they come to."""

import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import sqlalchemy as sa

from hateviz.analysis.votes import Vote, current_labels
from hateviz.progress import SILENT, Progress
from hateviz.store import documents, tables, tasks
from hateviz.store.database import Transaction
from hateviz.store.datasets import Dataset
from hateviz.store.rows import batched

KEY, BULK, FILE, REVIEW, UNDO = "key", "bulk", "file", "review", "undo"
SKIP, UNSURE = "skip", "unsure"
ACCEPTED = "accepted"
"""A key that gave the class which an LLM was suggesting on the screen."""

_TIES = "log", "first-version-with-open-ties"
"""The document that tells this release's actions from those of release 0.1, whose votes broke ties."""

_action, _event = tables.actions.c, tables.label_events.c
_LOG = tables.label_events.join(
    tables.actions, sa.and_(_action.dataset_id == _event.dataset_id, _action.version == _event.version)
)


@dataclass(frozen=True)
class Answer:
    position: int
    labels: dict[str, int] = field(default_factory=dict)
    """Empty for a skip or an 'unsure'."""
    note: str = ""


@dataclass(frozen=True)
class Event:
    version: int
    position: int
    task: str | None
    label: int | None
    before: int | None
    annotator: str
    how: str
    note: str
    time: float
    undone: bool

    @property
    def is_vote(self) -> bool:
        return self.label is not None and self.how != UNDO and not self.undone


class LogLine(NamedTuple):
    version: int
    position: int
    task: str | None
    old_label: str | None
    new_label: str | None
    annotator: str
    how: str
    note: str
    time: float
    undone: bool


class Action(NamedTuple):
    version: int
    how: str
    time: float
    undone: bool


def find_action(tx: Transaction, dataset: Dataset, name: str | int) -> Action | None:
    """By its version, or by the token that it was sent with."""
    named = _action.token == name if isinstance(name, str) else _action.version == name
    query = sa.select(_action.version, _action.how, _action.time, _action.undone)
    row = tx.execute(query.where(_action.dataset_id == dataset.id, named)).first()
    return Action(*row) if row else None


def annotators(tx: Transaction, dataset: Dataset) -> list[str]:
    return list(tx.scalars(sa.select(_action.annotator).where(_action.dataset_id == dataset.id).distinct()))


def _is_by(tx: Transaction, dataset: Dataset, annotator: str) -> sa.ColumnElement[bool]:
    """Names that differ only in case are one person's. SQLite folds the case of ASCII alone, so Python does it."""
    return _action.annotator.in_([name for name in annotators(tx, dataset) if name.casefold() == annotator.casefold()])


def record(
    tx: Transaction,
    dataset: Dataset,
    answers: Sequence[Answer],
    annotator: str,
    how: str,
    token: str | None = None,
    progress: Progress = SILENT,
) -> list[Answer]:
    """One action, which one undo takes back. Returns the labels that it changed."""
    version = _open_action(tx, dataset, annotator, how, token)
    _append(tx, dataset, version, answers, progress.between(0, 0.3))
    labelled = sorted({answer.position for answer in answers if answer.labels})
    return _settle(tx, dataset, version, labelled, progress.between(0.3, 1))


def undo(
    tx: Transaction,
    dataset: Dataset,
    target: int,
    annotator: str,
    undone: bool,
    token: str | None = None,
    progress: Progress = SILENT,
) -> int:
    """Take an action back, or bring it back. Returns how many rows that changed."""
    version = _open_action(tx, dataset, annotator, UNDO, token, undoes=target)
    tx.execute(
        tables.actions.update().where(_action.dataset_id == dataset.id, _action.version == target).values(undone=undone)
    )
    changes = _settle(tx, dataset, version, rows_of_action(tx, dataset, target), progress.between(0, 0.7))
    _append(tx, dataset, version, changes, progress.between(0.7, 1))
    return len(changes)


def last_action(tx: Transaction, dataset: Dataset, annotator: str, undone: bool = False) -> Action | None:
    """What undo would take back, or with `undone` what redo would bring back. A new action leaves nothing to redo."""
    theirs = _action.dataset_id == dataset.id, _is_by(tx, dataset, annotator)
    newest = sa.select(sa.func.max(_action.version)).where(*theirs, _action.how != UNDO)
    if undone:
        target = tables.actions.alias().c
        is_undone = sa.exists().where(target.dataset_id == dataset.id, target.version == _action.undoes, target.undone)
        undos = sa.select(_action.undoes).where(*theirs, _action.version > (tx.scalar(newest) or 0), is_undone)
        version = tx.scalar(undos.order_by(_action.version.desc()).limit(1))
    else:
        version = tx.scalar(newest.where(~_action.undone))
    return find_action(tx, dataset, version) if version else None


def _open_action(
    tx: Transaction, dataset: Dataset, annotator: str, how: str, token: str | None, undoes: int | None = None
) -> int:
    version = dataset.label_version + 1
    tx.execute(tables.datasets.update().where(tables.datasets.c.id == dataset.id).values(label_version=version))
    if documents.get(tx, dataset.id, *_TIES) is None:
        documents.put(tx, dataset.id, *_TIES, str(version).encode())
    action = tables.actions.insert().values(dataset_id=dataset.id, version=version, time=time.time(), undone=False)
    tx.execute(action.values(annotator=annotator, how=how, undoes=undoes, token=token))
    return version


def _append(tx: Transaction, dataset: Dataset, version: int, answers: Sequence[Answer], progress: Progress) -> None:
    stored = {stored.task.name: stored for stored in dataset.stored_tasks}
    for batch in batched(answers, progress, "Writing the log"):
        events: list[dict[str, Any]] = []
        for answer in batch:
            shared = {"dataset_id": dataset.id, "version": version, "position": answer.position, "note": answer.note}
            for name, label in answer.labels.items():
                task, before = stored[name], int(dataset.current[name][answer.position])
                events.append({**shared, "task_id": task.id, "label": task.code(label), "before": task.code(before)})
            if not answer.labels:
                events.append({**shared, "task_id": None, "label": None, "before": None})
        tx.execute(tables.label_events.insert(), events)


def _settle(
    tx: Transaction, dataset: Dataset, version: int, positions: Sequence[int], progress: Progress = SILENT
) -> list[Answer]:
    """Work out these rows' current labels afresh, and return those that moved."""
    table, changes = tables.current_labels, []
    for batch in batched(positions, progress, "Working out the labels"):
        votes, values = votes_by_row(tx, dataset, batch), []
        for position in batch:
            imported = {name: int(labels[position]) for name, labels in dataset.imported.items()}
            now = current_labels(dataset.tasks, imported, votes[position])
            answered = {v.task for v in votes[position]}
            if moved := {name: label for name, label in now.items() if label != dataset.current[name][position]}:
                changes.append(Answer(position, moved))
            shared = {"dataset_id": dataset.id, "position": position, "version": version}
            values += [
                {**shared, "task_id": s.id, "label": s.code(now[s.task.name]), "answered": s.task.name in answered}
                for s in dataset.stored_tasks
            ]
        tx.execute(table.delete().where(table.c.dataset_id == dataset.id, table.c.position.in_(batch)))
        tx.execute(table.insert(), values)
    return changes


def resettle(tx: Transaction, dataset: Dataset) -> None:
    """After the tasks have changed, so that the votes may come to something else."""
    table = tables.current_labels.c
    positions = tx.scalars(sa.select(table.position).where(table.dataset_id == dataset.id).distinct()).all()
    _settle(tx, dataset, dataset.label_version, positions)


def votes_by_row(tx: Transaction, dataset: Dataset, positions: Sequence[int] | None = None) -> dict[int, list[Vote]]:
    """Each annotator has the first spelling of their name."""
    open_ties_from = float(documents.get(tx, dataset.id, *_TIES) or "inf")
    votes, names = defaultdict(list), dict[str, str]()
    for event in events(tx, dataset, positions):
        if event.is_vote and event.task is not None and event.label is not None:
            name = names.setdefault(event.annotator.casefold(), event.annotator)
            is_review, breaks_ties = event.how == REVIEW, event.version < open_ties_from
            votes[event.position].append(Vote(name, event.task, event.label, is_review, breaks_ties, event.version))
    return votes


def events(tx: Transaction, dataset: Dataset, positions: Sequence[int] | None = None) -> list[Event]:
    """Oldest first."""
    where = [] if positions is None else [_event.position.in_(positions)]
    return _events(tx, dataset, _log(dataset).where(*where).order_by(_event.id))


def count_accepted(tx: Transaction, dataset: Dataset, task: str) -> int:
    where = _action.how == ACCEPTED, ~_action.undone, _event.task_id == dataset.stored(task).id
    return tx.scalar(sa.select(sa.func.count()).select_from(_select(dataset, _event.id).where(*where).subquery())) or 0


def written_log(tx: Transaction, dataset: Dataset) -> list[LogLine]:
    """Oldest first, and untouched by any merge: with the classes that were given, and with tasks that have gone."""
    stored = {stored.id: stored for stored in tasks.load(tx, dataset.id, hidden_too=True)}
    lines = []
    for version, position, task_id, label, before, *rest in map(tuple, tx.execute(_log(dataset).order_by(_event.id))):
        task = stored.get(task_id)
        what = (task.task.name, task.written_name(before), task.written_name(label)) if task else (None, None, None)
        lines.append(LogLine(version, position, *what, *rest))
    return lines


def recent_answers(tx: Transaction, dataset: Dataset, annotator: str, since: int, most: int) -> list[Event]:
    """Those given one at a time after that version, newest first."""
    theirs = _is_by(tx, dataset, annotator), _action.how.in_((KEY, ACCEPTED)), ~_action.undone, _event.version > since
    return _events(tx, dataset, _log(dataset).where(*theirs).order_by(_event.version.desc()).limit(most))


def _select(dataset: Dataset, *columns: sa.Column[Any]) -> sa.Select[Any]:
    return sa.select(*columns).select_from(_LOG).where(_event.dataset_id == dataset.id)


def _log(dataset: Dataset) -> sa.Select[Any]:
    what = _event.version, _event.position, _event.task_id, _event.label, _event.before
    return _select(dataset, *what, _action.annotator, _action.how, _event.note, _action.time, _action.undone)


def _events(tx: Transaction, dataset: Dataset, query: sa.Select[Any]) -> list[Event]:
    stored = {stored.id: stored for stored in dataset.stored_tasks}
    log = []
    for version, position, task_id, label, before, *rest in map(tuple, tx.execute(query)):
        if task_id is None:
            log.append(Event(version, position, None, None, None, *rest))
        elif task := stored.get(task_id):
            log.append(Event(version, position, task.task.name, task.meaning(label), task.meaning(before), *rest))
    return log


def rows_marked(
    tx: Transaction, dataset: Dataset, hows: Sequence[str], annotator: str | None = None, task: str | None = None
) -> list[int]:
    """The rows that have a standing event of those kinds. An event without a label counts for any task."""
    query = _select(dataset, _event.position).where(_action.how.in_(hows), ~_action.undone)
    if annotator is not None:
        query = query.where(_is_by(tx, dataset, annotator))
    if task is not None:
        query = query.where(sa.or_(_event.task_id.is_(None), _event.task_id == dataset.stored(task).id))
    return list(tx.scalars(query))


def rows_since(tx: Transaction, dataset: Dataset, version: int, annotator: str | None = None) -> list[int]:
    """The rows answered or passed over after that version."""
    query = _select(dataset, _event.position).where(_event.version > version, _action.how != UNDO, ~_action.undone)
    return list(tx.scalars(query if annotator is None else query.where(_is_by(tx, dataset, annotator))))


def answered_after(tx: Transaction, dataset: Dataset, positions: Sequence[int], moment: float) -> list[int]:
    where = _event.position.in_(positions), _action.time > moment, _action.how != UNDO, ~_action.undone
    return list(tx.scalars(_select(dataset, _event.position).where(*where)))


def rows_of_action(tx: Transaction, dataset: Dataset, version: int) -> list[int]:
    query = sa.select(_event.position).where(_event.dataset_id == dataset.id, _event.version == version)
    return list(dict.fromkeys(tx.scalars(query.order_by(_event.id))))

"""Giving labels."""

import getpass
import os
import secrets
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from hateviz.errors import HatevizError, counted, quoted
from hateviz.formats.corrections import Correction, read_corrections
from hateviz.formats.datasets.columns import split_name
from hateviz.formats.tables.table import Table
from hateviz.progress import SILENT, Progress
from hateviz.results.labels import RelabelResult
from hateviz.schema import NOT_APPLICABLE, UNLABELLED, Ints, Task, find_task, settle
from hateviz.store import datasets, labels, rows
from hateviz.store.database import Transaction
from hateviz.store.datasets import Dataset
from hateviz.store.labels import Answer, Event
from hateviz.workspace.datasets.search import position_of
from hateviz.workspace.datasets.search import positions_of as positions_of
from hateviz.workspace.storage import Storage, checked_name

_LONGEST_NOTE = 2000


class Labelled(NamedTuple):
    changed: int
    message: str


def new_token() -> str:
    """Names an action before it is sent, so that one sent twice is stored once, and an undo can name it."""
    return secrets.token_hex(16)


def annotator_name(name: str | None = None) -> str:
    name = name or os.environ.get("HATEVIZ_ANNOTATOR")
    with suppress(OSError, KeyError, ImportError):
        name = name or getpass.getuser()
    return checked_name("annotator", name or "annotator")


def _consistent(data: Dataset, position: int, chosen: Mapping[str, int], lift: bool) -> dict[str, int]:
    """The labels to store. A child implies an unlabelled parent, and with `lift` overrules a labelled one."""
    answer, current = dict(chosen), data.labels_at(position)
    for task in reversed(data.tasks):
        label = answer.get(task.name)
        if label is not None and not (0 <= label < len(task.classes) or (label == NOT_APPLICABLE and task.parent)):
            raise HatevizError(f"{quoted(task.name)} has no such class any more. Reload the page")
        if task.parent and task.parent not in answer and label is not None and label >= 0 and label != task.fallback:
            parents = task.under[label]
            parent = settle(data.tasks, current | answer)[task.parent]
            if len(parents) == 1 and parent not in parents and (lift or parent == UNLABELLED):
                answer[task.parent] = parents[0]
    for task in data.tasks:
        if task.parent and task.name in answer:
            parent = settle(data.tasks, current | answer)[task.parent]
            allowed, label = task.allowed(parent), answer[task.name]
            if not allowed and label in (NOT_APPLICABLE, task.fallback):
                del answer[task.name]
            elif label not in allowed:
                above = find_task(data.tasks, task.parent).class_name(parent) or "empty"
                raise HatevizError(
                    f"{task.name} cannot be {quoted(task.class_name(label) or 'none')} where {task.parent} is "
                    f"{quoted(above)}. Change one of the two"
                )
    if answer.keys() - current.keys():
        raise HatevizError("That task does not exist any more. Reload the page")
    return answer


def record_answers(
    storage: Storage,
    dataset: Dataset | str,
    answers: Sequence[Answer],
    annotator: str,
    how: str = labels.KEY,
    token: str | None = None,
    progress: Progress = SILENT,
) -> int:
    """One action, from the app. Returns how many rows it changed."""
    with storage.editing(dataset) as (tx, data):
        if token and labels.version_of_token(tx, data, token):
            return 0
        if not all(0 <= answer.position < len(data) for answer in answers):
            raise HatevizError("That row is not in this dataset. Reload the page.")
        checked = [
            Answer(a.position, _consistent(data, a.position, a.labels, lift=True), a.note[:_LONGEST_NOTE])
            for a in progress.between(0, 0.2).through(answers, len(answers), "Checking the labels")
        ]
        return labels.record(tx, data, checked, annotator_name(annotator), how, token, progress.between(0.2, 1))


def label_rows(
    storage: Storage,
    data: Dataset,
    positions: Iterable[int],
    task_name: str,
    class_name: str,
    annotator: str,
    token: str | None = None,
    progress: Progress = SILENT,
) -> Labelled:
    """Give one row, or a whole list, the same label."""
    task = find_task(data.tasks, task_name)
    answers = [Answer(int(position), {task.name: task.index(class_name)}) for position in positions]
    how = labels.KEY if len(answers) == 1 else labels.BULK
    changed = record_answers(storage, data, answers, annotator, how, token, progress)
    return Labelled(changed, f"{counted(changed, 'label')} changed to {quoted(task.title(task.index(class_name)))}.")


def label_all(
    storage: Storage, dataset: str, positions: Ints, task: Task, label: int, annotator: str, progress: Progress
) -> int:
    return label_rows(storage, storage.dataset(dataset), positions, task.name, task.classes[label], annotator).changed


def undo(storage: Storage, dataset: str, annotator: str) -> int | None:
    with storage.editing(dataset) as (tx, data):
        return (target := labels.last_action(tx, data, annotator)) and labels.undo(tx, data, target, annotator, True)


def _answers(
    tx: Transaction, data: Dataset, corrections: Sequence[Correction], split: str | None, progress: Progress
) -> list[Answer]:
    known = rows.with_ids(tx, data.id, (line.id for line in corrections))
    answers = dict[int, Answer]()
    for line in progress.through(corrections, len(corrections), "Checking the labels"):
        try:
            position = position_of(data, known, line.id, line.split or split)
            answer = Answer(position, _consistent(data, position, line.labels, lift=False), line.note[:_LONGEST_NOTE])
            if answers.setdefault(position, answer).labels != answer.labels:
                raise HatevizError(f"The id {quoted(line.id)} was given another label further up. Keep one of the two")
        except HatevizError as error:
            raise HatevizError(f"{line.place}: {error}.") from error
    return list(answers.values())


def relabel(
    storage: Storage,
    dataset: Dataset | str,
    table: Table,
    annotator: str | None,
    task: str | None = None,
    split: str | None = None,
    columns: Sequence[str] = (),
    progress: Progress = SILENT,
    token: str | None = None,
) -> RelabelResult:
    """Each of `columns` holds one annotator's answers, and names that annotator."""
    with storage.editing(dataset) as (tx, before):
        data, touched = before, set[int]()
        for index, column in enumerate(columns or [""]):
            step = progress.step(index, len(columns) or 1, column)
            corrections = read_corrections(table, data.tasks, task, column, step.between(0, 0.1))
            answers = _answers(tx, data, corrections, split and split_name(split), step.between(0.1, 0.3))
            touched.update(answer.position for answer in answers)
            answers, name = [answer for answer in answers if answer.labels], annotator_name(column or annotator)
            labels.record(tx, data, answers, name, labels.FILE, None if index else token, step.between(0.3, 1))
            data = datasets.load(tx, data.name, data)
        changed = int(np.logical_or.reduce([data.current[name] != old for name, old in before.current.items()]).sum())
        return {"changed": changed, "unchanged": len(touched) - changed}


def history(storage: Storage, data: Dataset, positions: Sequence[int]) -> list[Event]:
    with storage.db.read() as tx:
        return labels.events(tx, data, positions)


def recent_yield(storage: Storage, data: Dataset, annotator: str, most: int = 30) -> tuple[int, int]:
    """Of this person's last answers to rows that had a label: how many changed it, and how many there were."""
    changed: dict[int, bool] = {}
    with storage.db.read() as tx:
        for event in labels.recent_answers(tx, data, annotator, most * len(data.tasks)):
            if event.before is not None and event.before >= 0 and (event.version in changed or len(changed) < most):
                changed[event.version] = changed.get(event.version, False) or event.label != event.before
    return sum(changed.values()), len(changed)

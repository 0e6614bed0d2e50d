"""Giving labels, and taking them back."""

import getpass
import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from hateviz.errors import HatevizError, listed, quoted
from hateviz.formats.corrections import Correction, read_corrections
from hateviz.formats.datasets.columns import split_name
from hateviz.formats.tables.table import Table
from hateviz.progress import SILENT, Progress
from hateviz.schema import NOT_APPLICABLE, UNLABELLED, Ints, Task, find_task, settle
from hateviz.store import datasets, labels, rows
from hateviz.store.database import Transaction
from hateviz.store.datasets import Dataset
from hateviz.store.labels import Answer, Event
from hateviz.workspace.storage import Storage, checked_name

_LONGEST_NOTE = 2000


def annotator_name(given: str | None = None) -> str:
    name = given or os.environ.get("HATEVIZ_ANNOTATOR")
    with suppress(OSError, KeyError, ImportError):
        name = name or getpass.getuser()
    return checked_name("annotator", name or "annotator")


def _consistent(data: Dataset, position: int, given: Mapping[str, int], lift: bool) -> dict[str, int]:
    """The labels to store. A child implies an unlabelled parent, and with `lift` overrules a labelled one."""
    answer, current = dict(given), data.labels_at(position)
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
                    f"{quoted(above)}. "
                    "Change one of the two"
                )
    if answer.keys() - current.keys():
        raise HatevizError("That task does not exist any more. Reload the page")
    return answer


def record_answers(
    storage: Storage,
    dataset: str,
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


def label_all(
    storage: Storage, dataset: str, positions: Ints, task: Task, label: int, annotator: str, progress: Progress
) -> int:
    answers = [Answer(position, {task.name: label}) for position in positions.tolist()]
    return record_answers(storage, dataset, answers, annotator, labels.BULK, progress=progress)


def undo(
    storage: Storage,
    dataset: str,
    annotator: str,
    redo: bool = False,
    token: str | None = None,
    of_token: str | None = None,
    progress: Progress = SILENT,
) -> int | None:
    """Take back this person's last action, or the one of that token. None if there is none."""
    with storage.editing(dataset) as (tx, data):
        if token and labels.version_of_token(tx, data, token):
            return 0
        target = (
            labels.version_of_token(tx, data, of_token)
            if of_token
            else labels.last_action(tx, data, annotator, undone=redo)
        )
        return None if target is None else labels.undo(tx, data, target, annotator, not redo, token, progress)


def take_event(storage: Storage, dataset: str, annotator: str, event: Mapping[str, Any]) -> list[int]:
    """One key press at the labelling desk, stored once however often it is sent.

    Returns the rows that it reopens, for an undo of something that the browser no longer knows.
    """
    data, token = storage.dataset(dataset), str(event["token"])
    if event["kind"] in ("undo", "redo"):
        with storage.db.read() as tx:
            is_new = not event.get("of") and not labels.version_of_token(tx, data, token)
            last = labels.last_action(tx, data, annotator) if is_new else None
            reopened = labels.rows_of_action(tx, data, last) if last else []
        undo(storage, dataset, annotator, event["kind"] == "redo", token, event.get("of"))
        return reopened
    positions = np.array([row["position"] for row in event["rows"]], dtype=np.int64)
    if positions.max() >= len(data) or storage.ids(data, positions) != [row["id"] for row in event["rows"]]:
        raise HatevizError("That answer was for a row that this dataset no longer has.")
    how = {"skip": labels.SKIP, "unsure": labels.UNSURE}.get(
        event["kind"], labels.REVIEW if event["review"] else labels.KEY
    )
    record_answers(
        storage,
        dataset,
        [
            Answer(position, event["labels"], event["note"].encode(errors="replace").decode())
            for position in positions.tolist()
        ],
        annotator,
        how,
        token,
    )
    return []


def _position(data: Dataset, known: Mapping[str, list[int]], row_id: str, split: str | None) -> int:
    found = known.get(row_id, [])
    if len(found) > 1 and split:
        found = [position for position in found if data.split_at(position) == split]
    if not found:
        raise HatevizError(f"{quoted(data.name)} has no row with the id {quoted(row_id)}. Check the id and the dataset")
    if len(found) > 1:
        raise HatevizError(
            f"The id {quoted(row_id)} stands in {listed(map(data.split_at, found))}. "
            f"Give --split, or add a split column"
        )
    return found[0]


def positions_of(storage: Storage, data: Dataset, ids: Iterable[str], split: str | None = None) -> Ints:
    wanted = [str(row_id) for row_id in ids]
    with storage.db.read() as tx:
        known = rows.with_ids(tx, data.id, wanted)
    return np.array([_position(data, known, row_id, split and split_name(split)) for row_id in wanted], dtype=np.int64)


def _answers(
    tx: Transaction, data: Dataset, corrections: Sequence[Correction], split: str | None, progress: Progress
) -> list[Answer]:
    known = rows.with_ids(tx, data.id, (line.id for line in corrections))
    answers = dict[int, Answer]()
    for line in progress.through(corrections, len(corrections), "Checking the labels"):
        try:
            position = _position(data, known, line.id, line.split or split)
            answer = Answer(position, _consistent(data, position, line.labels, lift=False), line.note[:_LONGEST_NOTE])
            if answers.setdefault(position, answer).labels != answer.labels:
                raise HatevizError(f"The id {quoted(line.id)} was given another label further up. Keep one of the two")
        except HatevizError as error:
            raise HatevizError(f"{line.place}: {error}.") from error
    return list(answers.values())


def relabel(
    storage: Storage,
    dataset: str,
    table: Table,
    annotator: str | None,
    task: str | None = None,
    split: str | None = None,
    columns: Sequence[str] = (),
    progress: Progress = SILENT,
) -> dict[str, int]:
    """Each of `columns` holds one annotator's answers, and names that annotator."""
    with storage.editing(dataset) as (tx, before):
        data, touched = before, set[int]()
        for index, column in enumerate(columns or [""]):
            own = progress.step(index, len(columns) or 1, column)
            corrections = read_corrections(table, data.tasks, task, column, own.between(0, 0.1))
            answers = _answers(tx, data, corrections, split and split_name(split), own.between(0.1, 0.3))
            touched.update(answer.position for answer in answers)
            labels.record(
                tx,
                data,
                [answer for answer in answers if answer.labels],
                annotator_name(column or annotator),
                labels.FILE,
                progress=own.between(0.3, 1),
            )
            data = datasets.load(tx, dataset, data)
        changed = int(np.logical_or.reduce([data.current[name] != old for name, old in before.current.items()]).sum())
        return {"changed": changed, "unchanged": len(touched) - changed}


def history(storage: Storage, data: Dataset, positions: Sequence[int]) -> dict[int, list[Event]]:
    found: dict[int, list[Event]] = {position: [] for position in positions}
    with storage.db.read() as tx:
        for event in labels.events(tx, data, positions):
            found[event.position].append(event)
    return found


def recent_yield(storage: Storage, data: Dataset, annotator: str, most: int = 30) -> tuple[int, int]:
    """Of this person's last answers to rows that had a label: how many changed it, and how many there were."""
    changed: dict[int, bool] = {}
    with storage.db.read() as tx:
        for event in labels.recent_answers(tx, data, annotator, most * len(data.tasks)):
            if event.before is not None and event.before >= 0 and (event.version in changed or len(changed) < most):
                changed[event.version] = changed.get(event.version, False) or event.label != event.before
    return sum(changed.values()), len(changed)

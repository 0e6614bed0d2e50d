"""Giving labels."""

import getpass
import os
import secrets
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from hateviz.errors import HatevizError, counted, quoted
from hateviz.formats.corrections import Correction, read_corrections
from hateviz.formats.datasets.columns import split_name
from hateviz.formats.tables.table import Table
from hateviz.progress import SILENT, Progress
from hateviz.results.labels import RelabelResult
from hateviz.schema import NOT_APPLICABLE, UNLABELLED, find_task, settle
from hateviz.store import datasets, labels, rows
from hateviz.store.database import Transaction
from hateviz.store.datasets import Dataset
from hateviz.store.labels import Answer, Event
from hateviz.workspace.datasets.search import position_of
from hateviz.workspace.labels import cautions
from hateviz.workspace.storage import Storage, checked_name

_LONGEST_NOTE = 2000


class Labelled(NamedTuple):
    changed: int
    message: str
    is_repeat: bool = False


def new_token() -> str:
    """Names an action before it is sent, so that one sent twice is stored once, and an undo can name it."""
    return secrets.token_hex(16)


def annotator_name(name: str | None = None) -> str:
    name = name or os.environ.get("HATEVIZ_ANNOTATOR")
    with suppress(OSError, KeyError, ImportError):
        name = name or getpass.getuser()
    name = checked_name("annotator", name or "annotator")
    return name.lower() if "@" in name else name


def consistent(data: Dataset, position: int, chosen: Mapping[str, int], lift: bool) -> dict[str, int]:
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


def _outvoted(count: int) -> str:
    return (
        f"Annotators disagree on {counted(count, 'row')}, and an answer without a majority changes no label. "
        "The queue 'disputed' settles that."
    )


def _caveats(data: Dataset, chosen: Sequence[Answer], stored: Sequence[Answer], changes: Sequence[Answer]) -> str:
    """Whatever came of the answers that was not plainly asked for."""
    moved, asked = {change.position: change.labels for change in changes}, {name for a in chosen for name in a.labels}
    outvoted = sum(
        any(moved.get(a.position, {}).get(name, data.current[name][a.position]) != a.labels[name] for name in a.labels)
        for a in stored
    )
    lifted = Counter(
        name for a in stored for name in a.labels if name not in asked and name in moved.get(a.position, {})
    )
    sentences = [
        *(f"That also changed {quoted(name)} on {counted(count, 'row')}." for name, count in lifted.items()),
        len(stored) < len(chosen) and f"It does not apply to {counted(len(chosen) - len(stored), 'row')}.",
        outvoted and _outvoted(outvoted),
    ]
    return " ".join(sentence for sentence in sentences if isinstance(sentence, str))


def record_answers(
    storage: Storage,
    dataset: Dataset | str,
    answers: Sequence[Answer],
    annotator: str,
    how: str = labels.KEY,
    token: str | None = None,
    progress: Progress = SILENT,
    lift: bool = False,
) -> Labelled:
    """One action, from the app. The message is empty unless something unexpected came of it.

    With `lift`, an answer to a nested task may change its parent's label to the one that allows it.
    """
    with storage.editing(dataset) as (tx, data):
        if token and labels.find_action(tx, data, token):
            return Labelled(0, "", is_repeat=True)
        if not all(0 <= answer.position < len(data) for answer in answers):
            raise HatevizError("That row is not in this dataset. Reload the page.")
        if isinstance(dataset, Dataset) and dataset.tasks != data.tasks:
            raise HatevizError("The classes have just changed. Look them over, and try again.")
        checked = [
            Answer(a.position, settled, a.note[:_LONGEST_NOTE])
            for a in progress.between(0, 0.2).through(answers, len(answers), "Checking the labels")
            if (settled := consistent(data, a.position, a.labels, lift)) or not a.labels
        ]
        if answers and not checked:
            task = find_task(data.tasks, next(iter(answers[0].labels)))
            raise HatevizError(f"{quoted(task.name)} does not apply there. Change {quoted(task.parent)} first.")
        changes = labels.record(tx, data, checked, annotator_name(annotator), how, token, progress.between(0.2, 1))
        return Labelled(len(changes), _caveats(data, answers, checked, changes))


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
    task, chosen = find_task(data.tasks, task_name), np.fromiter(positions, np.int64)
    label, how = task.index(class_name), labels.KEY if len(chosen) == 1 else labels.BULK
    answers = [Answer(position, {task.name: label}) for position in chosen.tolist()]
    labelled = record_answers(storage, data, answers, annotator, how, token, progress, lift=True)
    if labelled.is_repeat:
        return labelled._replace(message="That was saved already.")
    done = f"Saved {quoted(task.title(label))}: {counted(labelled.changed, 'label')} changed."
    return labelled._replace(
        message=" ".join(filter(None, [done, labelled.message, cautions.about_rows(data, chosen)]))
    )


def _answers(
    tx: Transaction, data: Dataset, corrections: Sequence[Correction], split: str | None, progress: Progress
) -> list[Answer]:
    known = rows.with_ids(tx, data.id, (line.id for line in corrections))
    answers = dict[int, Answer]()
    for line in progress.through(corrections, len(corrections), "Checking the labels"):
        try:
            position = position_of(data, known, line.id, line.split or split)
            answer = Answer(position, consistent(data, position, line.labels, lift=False), line.note[:_LONGEST_NOTE])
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
    warn: Callable[[str], object] = lambda message: None,
) -> RelabelResult:
    """Each of `columns` holds one annotator's answers, and names that annotator."""
    with storage.editing(dataset) as (tx, before):
        if token and labels.find_action(tx, before, token):
            return {"changed": 0, "unchanged": 0}
        data, touched, stored = before, set[int](), list[Answer]()
        for index, column in enumerate(columns or [""]):
            step = progress.step(index, len(columns) or 1, column)
            corrections = read_corrections(table, data.tasks, task, column, step.between(0, 0.1))
            answers = _answers(tx, data, corrections, split and split_name(split), step.between(0.1, 0.3))
            touched.update(answer.position for answer in answers)
            answers, name = [answer for answer in answers if answer.labels], annotator_name(column or annotator)
            labels.record(tx, data, answers, name, labels.FILE, None if index else token, step.between(0.3, 1))
            data, stored = datasets.load(tx, data.name, data), stored + answers
        changed = int(np.logical_or.reduce([data.current[name] != old for name, old in before.current.items()]).sum())
    outvoted = {a.position for a in stored for name in a.labels if data.current[name][a.position] != a.labels[name]}
    if outvoted:
        warn(_outvoted(len(outvoted)))
    if caution := cautions.about_rows(data, np.unique([answer.position for answer in stored]).astype(np.int64)):
        warn(caution)
    return {"changed": changed, "unchanged": len(touched) - changed}


def history(storage: Storage, data: Dataset, positions: Sequence[int]) -> list[Event]:
    with storage.db.read() as tx:
        return labels.events(tx, data, positions)


def recent_yield(storage: Storage, data: Dataset, annotator: str, since: int, most: int) -> tuple[int, int]:
    """Of this person's last answers after that version, to rows that had a label: how many changed it, of how many."""
    changed: dict[int, bool] = {}
    with storage.db.read() as tx:
        for event in labels.recent_answers(tx, data, annotator, since, most * len(data.tasks)):
            if event.before is not None and event.before >= 0 and (event.version in changed or len(changed) < most):
                changed[event.version] = changed.get(event.version, False) or event.label != event.before
    return sum(changed.values()), len(changed)

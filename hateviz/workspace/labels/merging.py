"""Merging two classes or two tasks. A merge is an action in the label log, and can be undone like any other.

No stored label is rewritten: a merge changes what a stored code means, and notes what it meant before. Merges are
undone last first. So between a merge and its undo, classes can have been added and renamed but never renumbered.
"""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from pydantic import TypeAdapter

from hateviz.errors import HatevizError, quoted
from hateviz.formats.datasets.labels import label_key
from hateviz.naming import operation
from hateviz.results.classes import MergedTasks, TaskList
from hateviz.schema import NOT_APPLICABLE, UNLABELLED, Role, find_task
from hateviz.store import documents, labels, rows, runs, tasks, votes
from hateviz.store.database import Transaction
from hateviz.store.datasets import Dataset
from hateviz.store.tasks import StoredTask
from hateviz.workspace.datasets import classes
from hateviz.workspace.labels.labelling import annotator_name
from hateviz.workspace.storage import Storage


@dataclass(frozen=True)
class Merge:
    version: int
    """Of its action."""
    description: str
    before: tuple[StoredTask, ...]
    """As they were: the task whose classes were merged and those nested in it, or the task that stays and the other."""
    codes: tuple[int, int] | None = None
    """For a merge of classes, the stored codes of the class that went and of the one that stays."""
    spellings: dict[str, Any] = field(default_factory=dict)
    """How each file spelt the class that went."""
    turn: int = 0
    """The dataset's revision when it was last made or undone."""


_JSON = TypeAdapter(Merge)


def find(tx: Transaction, data: Dataset, version: int) -> Merge | None:
    content = documents.get(tx, data.id, documents.MERGE, str(version))
    return _JSON.validate_json(content) if content else None


def every(tx: Transaction, data: Dataset, undone: bool = False) -> list[Merge]:
    """Those in force, or those that were undone. The latest comes last."""
    merges = sorted(
        map(_JSON.validate_json, documents.every(tx, data.id, documents.MERGE).values()), key=lambda m: m.turn
    )
    return [m for m in merges if (action := labels.find_action(tx, data, m.version)) and action.undone == undone]


def in_force(storage: Storage, data: Dataset) -> list[Merge]:
    with storage.db.read() as tx:
        return every(tx, data)


def _save(tx: Transaction, data: Dataset, merge: Merge) -> None:
    documents.put(tx, data.id, documents.MERGE, str(merge.version), _JSON.dump_json(replace(merge, turn=data.revision)))


def _today(data: Dataset, stored: StoredTask) -> StoredTask:
    if (today := next((other for other in data.stored_tasks if other.id == stored.id), None)) is None:
        raise HatevizError(f"The task {quoted(stored.task.name)} has been merged into another. Undo that first.")
    return today


def _children(data: Dataset, stored: StoredTask) -> list[StoredTask]:
    return [child for child in data.stored_tasks if child.task.parent == stored.task.name]


def merge_classes(
    storage: Storage,
    dataset: Dataset | str,
    task: str | None,
    name: str,
    into: str,
    annotator: str | None = None,
    token: str | None = None,
) -> TaskList:
    with storage.editing(dataset) as (tx, data):
        if not (token and labels.find_action(tx, data, token)):
            stored = data.stored(find_task(data.tasks, task).name)
            _join_classes(tx, data, data.label_version + 1, stored, stored.task.index(name), stored.task.index(into))
            labels.record(tx, data, [], annotator_name(annotator), labels.BULK, token)
        return classes.describe(classes.finish(tx, data))


def _join_classes(tx: Transaction, data: Dataset, version: int, stored: StoredTask, gone: int, target: int) -> None:
    old, children = stored.task, _children(data, stored)
    name, into = quoted(old.classes[gone]), quoted(old.classes[target])
    if gone == target or old.fallback is not None or len(old.classes) <= 2:
        raise HatevizError(f"{name} cannot be merged into {into}. Name two classes of a task that has more.")
    for child in children:
        if (gone in child.task.applies_under) != (target in child.task.applies_under):
            raise HatevizError(
                f"{quoted(child.task.name)} applies under only one of the two classes, so they cannot be merged."
            )
    spellings = {
        source.name: spelt[str(gone)]
        for source in rows.sources(tx, data.id).values()
        if str(gone) in (spelt := source.spellings.get(old.name, {}))
    }
    description, codes = f"the merge of the class {name} into {into}", (stored.code(gone), stored.code(target))
    _save(tx, data, Merge(version, description, (stored, *children), codes, spellings))
    for run in runs.every(tx, data.name):  # predictions that are stored again later have the two classes as one
        runs.put_predictions(tx, data, run, runs.get_predictions(tx, data, run), _copy_name(version))

    survivors = [label for label in range(len(old.classes)) if label != gone]
    now = [survivors.index(target if label == gone else label) for label in range(len(old.classes))]
    under = [{*parents, *old.under[gone]} if label == target else parents for label, parents in enumerate(old.under)]
    merged = stored.retiring(stored.codes_of(gone)).edited(
        classes=tuple(old.classes[label] for label in survivors),
        under=tuple(tuple(sorted(parents)) for label, parents in enumerate(under) if label != gone),
        codes=old.codes[:gone] + old.codes[gone + 1 :],
    )
    respelled = tuple(sorted({*stored.respelled, *stored.codes_of(gone)}))
    tasks.save(tx, replace(merged, meanings=tuple(now[label] for label in stored.meanings), respelled=respelled))
    for child in children:
        allowed = tuple(tuple(sorted({now[parent] for parent in parents})) for parents in child.task.under)
        tasks.save(tx, child.edited(under=allowed))
    negative = {NOT_APPLICABLE: NOT_APPLICABLE, UNLABELLED: UNLABELLED}
    classes.renumber_spellings(tx, data, old.name, negative | {label: now[label] for label in survivors})


def _copy_name(version: int) -> str:
    return f"before-merge-{version}."


def _part_classes(tx: Transaction, data: Dataset, merge: Merge, gone_code: int, target_code: int) -> None:
    before, *children_before = merge.before
    stored, gone, target = _today(data, before), before.meaning(gone_code), before.meaning(target_code)
    name, today = before.task.classes[gone], stored.task
    if label_key(name) in map(label_key, today.classes):
        raise HatevizError(f"Another class is now called {quoted(name)}. Rename it with {operation('rename_class')}.")
    shifted = {label: label + (label >= gone) for label in range(NOT_APPLICABLE, len(today.classes))}
    parted = stored.edited(
        classes=(*today.classes[:gone], name, *today.classes[gone:]),
        under=(*before.task.under, *today.under[len(before.task.classes) - 1 :]),
        codes=before.task.codes,
    )
    codes = before.codes_of(gone) - {*before.dropped}
    parted = replace(
        parted,
        meanings=tuple(gone if code in codes else shifted[label] for code, label in enumerate(stored.meanings)),
        retired=tuple(entry for entry in stored.retired if entry[0] not in codes or entry in before.retired),
        respelled=tuple(sorted({*stored.respelled} - codes | {*before.respelled})),
    )
    tasks.save(tx, parted)
    for child in _children(data, stored):
        under = next((old.task.under for old in children_before if old.id == child.id), ())
        later = [{shifted[parent] for parent in parents} for parents in child.task.under[len(under) :]]
        under += tuple(tuple(sorted(parents | {gone} if target in parents else parents)) for parents in later)
        tasks.save(tx, child.edited(under=under))
    classes.renumber_spellings(tx, data, today.name, shifted, {gone: merge.spellings})
    after = classes.finish(tx, data)
    _restore_predictions(tx, data, after, _copy_name(merge.version))


def _restore_predictions(tx: Transaction, merged: Dataset, parted: Dataset, copy_name: str) -> None:
    """Rows whose predictions have not changed since the merge get them back. A model predicts the others anew."""
    for run in runs.every(tx, parted.name):
        copy, now = runs.get_predictions(tx, merged, run, copy_name), runs.get_predictions(tx, merged, run)
        if not copy.roles.any():
            continue
        unchanged = copy.roles == now.roles
        for task, values in copy.probabilities.items():
            unchanged &= np.isclose(values, now.probabilities[task]).all(axis=1)
        restored = runs.get_predictions(tx, parted, run)
        for task, values in runs.get_predictions(tx, parted, run, copy_name).probabilities.items():
            restored.probabilities[task][unchanged] = values[unchanged]
        if run.provenance.checkpoint:
            restored.roles[~unchanged] = Role.MISSING
        runs.put_predictions(tx, parted, run, restored)


def merge_tasks(
    storage: Storage,
    dataset: Dataset | str,
    task: str,
    into: str,
    annotator: str | None = None,
    token: str | None = None,
) -> MergedTasks:
    """Classes are matched by name. Where both tasks have a label, that of `into` stands, as do its votes."""
    with storage.editing(dataset) as (tx, data):
        if token and labels.find_action(tx, data, token):
            return {**classes.describe(data), "differed": 0}
        gone, target = (data.stored(find_task(data.tasks, name).name) for name in (task, into))
        answers, differed = _join_tasks(tx, data, data.label_version + 1, gone, target)
        labels.record(tx, data := classes.finish(tx, data), answers, annotator_name(annotator), labels.BULK, token)
        return {**classes.describe(data), "differed": differed}


def _join_tasks(
    tx: Transaction, data: Dataset, version: int, gone: StoredTask, target: StoredTask
) -> tuple[list[labels.Answer], int]:
    """Returns the labels to move, and on how many rows the two tasks differ."""
    if gone.id == target.id or gone.task.parent or target.task.parent or _children(data, gone):
        raise HatevizError("Only two different tasks that are not nested can be merged.")
    name, into = gone.task.name, target.task.name
    _save(tx, data, Merge(version, f"the merge of the task {quoted(name)} into {quoted(into)}", (target, gone)))
    keys = [label_key(own) for own in target.task.classes]
    names = classes.checked_classes([*target.task.classes, *(n for n in gone.task.classes if label_key(n) not in keys)])
    tasks.save(tx, grown := target.grown(replace(target.task, classes=names)))
    tasks.save(tx, gone, hidden=True)
    theirs, ours, keys = data.current[name], data.current[into], list(map(label_key, names))
    translation = np.array([*(keys.index(label_key(own)) for own in gone.task.classes), UNLABELLED])
    translated, their_votes = translation[theirs], votes.get(tx, data.id, gone)
    carried = their_votes.take(~np.isin(their_votes.rows, votes.get(tx, data.id, target).rows))
    votes.put(tx, data.id, grown, _copy_name(version), replace(carried, labels=translation[carried.labels]))
    moving = np.flatnonzero((ours < 0) & (theirs >= 0)).tolist()
    answers = [labels.Answer(row, {into: int(translated[row])}, f"From the task {name}") for row in moving]
    return answers, int(((ours >= 0) & (theirs >= 0) & (ours != translated)).sum())


def _new_classes_are_used(tx: Transaction, data: Dataset, merge: Merge, target: StoredTask, first: int) -> bool:
    """Whether anything but the merge relies on the task's classes from `first` on."""
    action, name = labels.find_action(tx, data, merge.version), target.task.name
    from_merge = {label_key(own) for own in merge.before[1].task.classes}
    return bool(
        any(label_key(own) not in from_merge for own in target.task.classes[first:])
        or (data.imported[name] >= first).any()
        or (votes.get(tx, data.id, target).labels >= first).any()
        or any(parent >= first for child in _children(data, target) for parent in child.task.applies_under)
        or any(action and run.created > action.time for run in runs.every(tx, data.name))
        or any(
            event.task == name and (event.label or 0) >= first and event.how != labels.UNDO
            for event in labels.events(tx, data)
            if event.version != merge.version
        )
    )


def _part_tasks(tx: Transaction, data: Dataset, merge: Merge) -> None:
    before, gone = merge.before
    if any(task.name.casefold() == gone.task.name.casefold() for task in data.tasks):
        fix = f"Rename it with {operation('rename_task')}."
        raise HatevizError(f"Another task is now called {quoted(gone.task.name)}. {fix}")
    target, first = _today(data, before), len(before.task.classes)
    votes.delete(tx, data.id, target, _copy_name(merge.version))
    if first and not _new_classes_are_used(tx, data, merge, target, first):
        tasks.save(tx, target.shrunk(first))
    tasks.save(tx, gone)
    classes.finish(tx, data)


def undo(tx: Transaction, data: Dataset, merge: Merge) -> None:
    """Once its action is marked as undone."""
    if later := [other for other in every(tx, data) if other.turn > merge.turn]:
        raise HatevizError(f"Merges are undone last first. Undo {later[-1].description} before this one.")
    _save(tx, data, merge)
    if merge.codes:
        _part_classes(tx, data, merge, *merge.codes)
    else:
        _part_tasks(tx, data, merge)


def redo(tx: Transaction, data: Dataset, merge: Merge) -> None:
    """Before its action is brought back."""
    stored = _today(data, merge.before[0])
    if merge.codes:
        gone, target = map(stored.meaning, merge.codes)
        _join_classes(tx, data, merge.version, stored, gone, target)
        classes.finish(tx, data)
        return
    answers, _ = _join_tasks(tx, data, merge.version, _today(data, merge.before[1]), stored)
    data = classes.finish(tx, data)
    written = {e.position: e.label for e in labels.events(tx, data) if e.version == merge.version}
    if written != {answer.position: answer.labels[stored.task.name] for answer in answers}:
        raise HatevizError(
            f"The two tasks' labels have changed since. Merge them anew with {operation('merge_tasks')}."
        )

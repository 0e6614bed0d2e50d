"""Adding, renaming and merging tasks and classes after import."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from hateviz.errors import HatevizError, quoted
from hateviz.formats import limits
from hateviz.formats.datasets.dataset import Source
from hateviz.formats.datasets.labels import label_key
from hateviz.naming import option
from hateviz.results.classes import MergedTasks, TaskList
from hateviz.schema import NOT_APPLICABLE, UNLABELLED, Task, find_task
from hateviz.store import datasets, labels, rows, tasks
from hateviz.store.database import Transaction
from hateviz.store.datasets import Dataset
from hateviz.store.labels import Answer
from hateviz.workspace.labels.labelling import annotator_name
from hateviz.workspace.storage import Storage, checked_name


def _checked_classes(names: Sequence[str]) -> tuple[str, ...]:
    classes = tuple(checked_name("class", name) for name in names)
    if len({label_key(name) for name in classes}) < len(classes):
        raise HatevizError("Two classes would have the same name. Choose another, or merge them.")
    if not 2 <= len(classes) <= limits.CLASSES:
        raise HatevizError(f"A task needs 2 to {limits.CLASSES} classes, and this would have {len(classes)}.")
    return classes


def _free_name(data: Dataset, name: str, old_name: str = "") -> str:
    if any(task.name.casefold() == name.strip().casefold() and task.name != old_name for task in data.tasks):
        raise HatevizError(f"{quoted(data.name)} already has a task {quoted(name)}. Choose another name.")
    return checked_name("task", name)


def _edit_sources(tx: Transaction, data: Dataset, task: str, edit: Callable[[Source], Source]) -> None:
    for start, source in rows.sources(tx, data.id).items():
        if task in source.labels:
            rows.save_source(tx, data.id, start, edit(source))


def _renumber_spellings(tx: Transaction, data: Dataset, task: str, new_labels: Mapping[int, int]) -> None:
    """A file keeps its spelling of the labels that `new_labels` has, and of no others."""

    def renumbered(source: Source) -> Source:
        spellings = {int(label): cell for label, cell in source.spellings[task].items()}
        source.spellings[task] = {str(new): spellings[old] for old, new in new_labels.items() if old in spellings}
        return source

    _edit_sources(tx, data, task, renumbered)


def _finish(tx: Transaction, data: Dataset) -> TaskList:
    datasets.revise(tx, data.id)
    labels.resettle(tx, data := datasets.load(tx, data.name))
    return {"splits": data.splits, "tasks": {task.name: list(task.classes) for task in data.tasks}}


def add_task(
    storage: Storage,
    dataset: Dataset | str,
    name: str,
    classes: Sequence[str],
    parent: str | None = None,
    under: Sequence[str] = (),
) -> TaskList:
    """With a parent, the task applies only under those of its classes."""
    with storage.editing(dataset) as (tx, data):
        task = Task(_free_name(data, name), _checked_classes(classes))
        if bool(parent) != bool(under):
            fix = f"Give {option('parent')} and {option('under')}."
            raise HatevizError(f"A nested task needs both its parent and the classes that it applies under. {fix}")
        imported = np.full(len(data), UNLABELLED)
        if parent:
            above = find_task(data.tasks, parent)
            task = replace(task, parent=above.name, under=(tuple(sorted(map(above.index, under))),) * len(task.classes))
            imported[~np.isin(data.imported[above.name], [*task.applies_under, UNLABELLED])] = NOT_APPLICABLE
        datasets.put_imported_codes(tx, data.id, tasks.add(tx, data.id, task).id, imported)
        return _finish(tx, data)


def add_class(storage: Storage, dataset: Dataset | str, task: str | None, name: str) -> TaskList:
    with storage.editing(dataset) as (tx, data):
        old = find_task(data.tasks, task)
        classes = _checked_classes([*old.classes, name]) if old.classes else (checked_name("class", name),)
        new = replace(old, classes=classes, under=(*old.under, old.applies_under) if old.parent else ())
        tasks.save(tx, data.stored(old.name).grown(new))
        return _finish(tx, data)


def rename_class(storage: Storage, dataset: Dataset | str, task: str | None, name: str, new_name: str) -> TaskList:
    with storage.editing(dataset) as (tx, data):
        old = find_task(data.tasks, task)
        stored, label = data.stored(old.name), old.index(name)
        classes = _checked_classes([new_name if other == name else other for other in old.classes])
        fallback = {NOT_APPLICABLE} if label == old.fallback else set()
        respelled = {*stored.respelled, *stored.codes_of(label), *fallback}
        tasks.save(tx, replace(stored.edited(classes=classes), respelled=tuple(sorted(respelled))))
        others = set(range(NOT_APPLICABLE, len(classes))) - {label, *fallback}
        _renumber_spellings(tx, data, old.name, {other: other for other in others})
        return _finish(tx, data)


def merge_classes(storage: Storage, dataset: Dataset | str, task: str | None, name: str, into: str) -> TaskList:
    with storage.editing(dataset) as (tx, data):
        old = find_task(data.tasks, task)
        stored, gone, target = data.stored(old.name), old.index(name), old.index(into)
        if gone == target or old.fallback is not None:
            fix = "Name two classes of a task that has more."
            raise HatevizError(f"{quoted(name)} cannot be merged into {quoted(into)}. {fix}")
        survivors = [label for label in range(len(old.classes)) if label != gone]
        now = [survivors.index(target if label == gone else label) for label in range(len(old.classes))]
        under = [
            {*parents, *old.under[gone]} if label == target else parents for label, parents in enumerate(old.under)
        ]
        merged = stored.edited(
            classes=_checked_classes([old.classes[label] for label in survivors]),
            under=tuple(tuple(sorted(parents)) for label, parents in enumerate(under) if label != gone),
            codes=old.codes[:gone] + old.codes[gone + 1 :],
        )
        respelled = tuple(sorted({*stored.respelled, *stored.codes_of(gone)}))
        tasks.save(tx, replace(merged, meanings=tuple(now[m] for m in stored.meanings), respelled=respelled))
        for child in (s for s in data.stored_tasks if s.task.parent == old.name):
            if (gone in child.task.applies_under) != (target in child.task.applies_under):
                raise HatevizError(
                    f"{quoted(child.task.name)} applies under only one of the two classes, so they cannot be merged."
                )
            allowed = tuple(tuple(sorted({now[parent] for parent in parents})) for parents in child.task.under)
            tasks.save(tx, child.edited(under=allowed))
        negative = {NOT_APPLICABLE: NOT_APPLICABLE, UNLABELLED: UNLABELLED}
        _renumber_spellings(tx, data, old.name, negative | {label: now[label] for label in survivors})
        return _finish(tx, data)


def rename_task(storage: Storage, dataset: Dataset | str, task: str, new_name: str) -> TaskList:
    with storage.editing(dataset) as (tx, data):
        old = find_task(data.tasks, task).name
        new = _free_name(data, new_name, old)
        for stored in data.stored_tasks:
            name, parent = stored.task.name, stored.task.parent
            tasks.save(tx, stored.edited(name=new if name == old else name, parent=new if parent == old else parent))

        def renamed(source: Source) -> Source:
            source.labels[new] = source.labels.pop(old)
            source.spellings[new] = source.spellings.pop(old)
            source.columns[source.labels[new]] = new
            return source

        _edit_sources(tx, data, old, renamed)
        return _finish(tx, data)


def merge_tasks(
    storage: Storage, dataset: Dataset | str, task: str, into: str, annotator: str | None = None
) -> MergedTasks:
    """Classes are matched by name. Where both tasks have a label, that of `into` stands."""
    with storage.editing(dataset) as (tx, data):
        gone, target = find_task(data.tasks, task), find_task(data.tasks, into)
        if gone == target or gone.parent or target.parent or any(other.parent == gone.name for other in data.tasks):
            raise HatevizError("Only two different tasks that are not nested can be merged.")
        keys = [label_key(name) for name in target.classes]
        classes = _checked_classes([*target.classes, *(name for name in gone.classes if label_key(name) not in keys)])
        tasks.save(tx, data.stored(target.name).grown(replace(target, classes=classes)))
        tasks.save(tx, data.stored(gone.name), hidden=True)
        described = _finish(tx, data)
        theirs, ours, keys = data.current[gone.name], data.current[target.name], list(map(label_key, classes))
        translated = np.array([*(keys.index(label_key(name)) for name in gone.classes), UNLABELLED])[theirs]
        answers = [
            Answer(int(row), {target.name: int(translated[row])}, f"From the task {gone.name}")
            for row in np.flatnonzero((ours < 0) & (theirs >= 0))
        ]
        labels.record(tx, datasets.load(tx, data.name), answers, annotator_name(annotator), labels.BULK)
        return {**described, "differed": int(((ours >= 0) & (theirs >= 0) & (ours != translated)).sum())}

"""Adding, renaming and merging tasks and classes after import."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from hateviz.errors import HatevizError, quoted
from hateviz.formats import limits
from hateviz.formats.datasets.dataset import Source
from hateviz.formats.datasets.labels import label_key
from hateviz.schema import NOT_APPLICABLE, UNLABELLED, Task, find_task
from hateviz.store import datasets, labels, rows, tasks
from hateviz.store.database import Transaction
from hateviz.store.datasets import Dataset
from hateviz.store.labels import Answer
from hateviz.workspace.storage import Storage, checked_name


def _checked_classes(names: Sequence[str]) -> tuple[str, ...]:
    classes = tuple(checked_name("class", name) for name in names)
    if len({label_key(name) for name in classes}) < len(classes):
        raise HatevizError("Two classes would have the same name. Choose another, or merge them.")
    if not 2 <= len(classes) <= limits.CLASSES:
        raise HatevizError(f"A task needs 2 to {limits.CLASSES} classes, and this would have {len(classes)}.")
    return classes


def _free_name(data: Dataset, name: str, own: str = "") -> str:
    if any(task.name.casefold() == name.strip().casefold() and task.name != own for task in data.tasks):
        raise HatevizError(f"{quoted(data.name)} already has a task {quoted(name)}. Choose another name.")
    return checked_name("task", name)


def _edit_sources(tx: Transaction, data: Dataset, task: str, edit: Callable[[Source], Source]) -> None:
    for start, source in rows.sources(tx, data.id).items():
        if task in source.labels:
            rows.save_source(tx, data.id, start, edit(source))


def _finish(tx: Transaction, data: Dataset) -> None:
    datasets.revise(tx, data.id)
    labels.resettle(tx, datasets.load(tx, data.name))


def add_task(
    storage: Storage,
    dataset: str,
    name: str,
    classes: Sequence[str],
    parent: str | None = None,
    under: Sequence[str] = (),
) -> None:
    """With a parent, the task applies only under those of its classes."""
    with storage.editing(dataset) as (tx, data):
        task = Task(_free_name(data, name), _checked_classes(classes))
        if bool(parent) != bool(under):
            raise HatevizError(
                "A nested task needs both its parent and the classes that it applies under. Give --parent and --under."
            )
        imported = np.full(len(data), UNLABELLED)
        if parent:
            above = find_task(data.tasks, parent)
            task = replace(task, parent=above.name, under=(tuple(sorted(map(above.index, under))),) * len(task.classes))
            imported[~np.isin(data.imported[above.name], [*task.applies_under, UNLABELLED])] = NOT_APPLICABLE
        datasets.put_imported_codes(tx, data.id, tasks.add(tx, data.id, task).id, imported)
        _finish(tx, data)


def add_class(storage: Storage, dataset: str, task: str | None, name: str) -> None:
    with storage.editing(dataset) as (tx, data):
        old = find_task(data.tasks, task)
        classes = _checked_classes([*old.classes, name]) if old.classes else (checked_name("class", name),)
        new = replace(old, classes=classes, under=(*old.under, old.applies_under) if old.parent else ())
        tasks.save(tx, data.stored(old.name).grown(new))
        _finish(tx, data)


def rename_class(storage: Storage, dataset: str, task: str | None, name: str, new_name: str) -> None:
    with storage.editing(dataset) as (tx, data):
        old = find_task(data.tasks, task)
        stored, label = data.stored(old.name), old.index(name)
        classes = _checked_classes([new_name if other == name else other for other in old.classes])
        respelled = {*stored.respelled, *(code for code, meaning in enumerate(stored.meanings) if meaning == label)}
        if label == old.fallback:
            respelled.add(NOT_APPLICABLE)
        tasks.save(tx, replace(stored, task=replace(old, classes=classes), respelled=tuple(sorted(respelled))))
        gone = {str(label), str(NOT_APPLICABLE) * (label == old.fallback)}
        _edit_sources(
            tx,
            data,
            old.name,
            lambda s: replace(
                s, spellings=s.spellings | {old.name: {k: v for k, v in s.spellings[old.name].items() if k not in gone}}
            ),
        )
        _finish(tx, data)


def merge_classes(storage: Storage, dataset: str, task: str | None, name: str, into: str) -> None:
    with storage.editing(dataset) as (tx, data):
        old = find_task(data.tasks, task)
        stored = data.stored(old.name)
        gone = old.index(name)
        kept = old.index(into)
        if gone == kept or old.fallback is not None:
            raise HatevizError(
                f"{quoted(name)} cannot be merged into {quoted(into)}. Name two classes of a task that has more."
            )
        survivors = [label for label in range(len(old.classes)) if label != gone]
        now = [survivors.index(kept if label == gone else label) for label in range(len(old.classes))]
        under = (
            tuple(
                tuple(sorted({*old.under[label], *(old.under[gone] if label == kept else ())})) for label in survivors
            )
            if old.parent
            else ()
        )
        new = replace(
            old,
            classes=_checked_classes([old.classes[label] for label in survivors]),
            under=under,
            codes=tuple(old.codes[label] for label in survivors if label < len(old.codes)),
        )
        respelled = {*stored.respelled, *(code for code, meaning in enumerate(stored.meanings) if meaning == gone)}
        tasks.save(
            tx,
            replace(
                stored, task=new, meanings=tuple(now[m] for m in stored.meanings), respelled=tuple(sorted(respelled))
            ),
        )
        for child in (s for s in data.stored_tasks if s.task.parent == old.name):
            if (gone in child.task.applies_under) != (kept in child.task.applies_under):
                raise HatevizError(
                    f"{quoted(child.task.name)} applies under only one of the two classes, so they cannot be merged."
                )
            allowed = tuple(tuple(sorted({now[parent] for parent in parents})) for parents in child.task.under)
            tasks.save(tx, replace(child, task=replace(child.task, under=allowed)))

        def renumbered(source: Source) -> Source:
            usual = {
                str(now[int(k)]) if int(k) >= 0 else k: cell
                for k, cell in source.spellings[old.name].items()
                if int(k) != gone
            }
            return replace(source, spellings=source.spellings | {old.name: usual})

        _edit_sources(tx, data, old.name, renumbered)
        _finish(tx, data)


def rename_task(storage: Storage, dataset: str, task: str, new_name: str) -> None:
    with storage.editing(dataset) as (tx, data):
        old = find_task(data.tasks, task).name
        new = _free_name(data, new_name, own=old)
        for stored in data.stored_tasks:
            name, parent = stored.task.name, stored.task.parent
            tasks.save(
                tx,
                replace(
                    stored,
                    task=replace(
                        stored.task, name=new if name == old else name, parent=new if parent == old else parent
                    ),
                ),
            )

        def renamed(source: Source) -> Source:
            source.labels[new] = source.labels.pop(old)
            source.spellings[new] = source.spellings.pop(old)
            source.columns[source.labels[new]] = new
            return source

        _edit_sources(tx, data, old, renamed)
        _finish(tx, data)


def merge_tasks(storage: Storage, dataset: str, task: str, into: str, annotator: str) -> int:
    """Classes are matched by name.

    Where both tasks have a label, that of `into` stands; returns how often they differed.
    """
    with storage.editing(dataset) as (tx, data):
        gone, kept = find_task(data.tasks, task), find_task(data.tasks, into)
        if gone == kept or gone.parent or kept.parent or any(other.parent == gone.name for other in data.tasks):
            raise HatevizError("Only two different tasks that are not nested can be merged.")
        names = {label_key(name): name for name in (*kept.classes, *gone.classes)} | {
            label_key(name): name for name in kept.classes
        }
        tasks.save(tx, data.stored(kept.name).grown(replace(kept, classes=_checked_classes(list(names.values())))))
        tasks.save(tx, data.stored(gone.name), hidden=True)
        datasets.revise(tx, data.id)
        theirs, ours = data.current[gone.name], data.current[kept.name]
        translated = np.array([*(list(names).index(label_key(name)) for name in gone.classes), UNLABELLED])[theirs]
        answers = [
            Answer(int(row), {kept.name: int(translated[row])}, f"From the task {gone.name}")
            for row in np.flatnonzero((ours < 0) & (theirs >= 0))
        ]
        labels.record(tx, datasets.load(tx, dataset), answers, annotator, labels.BULK)
        return int(((ours >= 0) & (theirs >= 0) & (ours != translated)).sum())

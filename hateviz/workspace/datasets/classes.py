"""Adding and renaming tasks and classes after import."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from hateviz.errors import HatevizError, quoted
from hateviz.formats import limits
from hateviz.formats.datasets.dataset import Source
from hateviz.formats.datasets.labels import label_key
from hateviz.formats.tables.table import Cell
from hateviz.naming import option
from hateviz.results.classes import TaskList
from hateviz.schema import NOT_APPLICABLE, UNLABELLED, Task, find_task
from hateviz.store import datasets, labels, rows, tasks
from hateviz.store.database import Transaction
from hateviz.store.datasets import Dataset
from hateviz.workspace.storage import Storage, checked_name


def checked_classes(names: Sequence[str], fewest: int = 2) -> tuple[str, ...]:
    classes = tuple(checked_name("class", name) for name in names)
    if len({label_key(name) for name in classes}) < len(classes):
        raise HatevizError("Two classes would have the same name. Choose another, or merge them.")
    if not fewest <= len(classes) <= limits.CLASSES:
        raise HatevizError(f"A task needs 2 to {limits.CLASSES} classes, and this would have {len(classes)}.")
    return classes


def _free_name(data: Dataset, name: str, old_name: str = "") -> str:
    if any(task.name.casefold() == name.strip().casefold() and task.name != old_name for task in data.tasks):
        raise HatevizError(f"{quoted(data.name)} already has a task {quoted(name)}. Choose another name.")
    return checked_name("task", name)


def _edit_sources(tx: Transaction, data: Dataset, task: str, edit: Callable[[Source], Source]) -> None:
    for start, source in rows.sources(tx, data.id).items():
        if task in source.labels or task in source.placements:
            rows.save_source(tx, data.id, start, edit(source))


def renumber_spellings(
    tx: Transaction,
    data: Dataset,
    task: str,
    new_labels: Mapping[int, int],
    restored: Mapping[int, Mapping[str, Cell]] | None = None,
) -> None:
    """A file keeps its spelling of the labels that `new_labels` has. `restored` adds others, by label and file name."""

    def renumbered(source: Source) -> Source:
        if task not in source.spellings:
            return source
        spellings = {int(label): cell for label, cell in source.spellings[task].items()}
        source.spellings[task] = {str(new): spellings[old] for old, new in new_labels.items() if old in spellings} | {
            str(label): cells[source.name] for label, cells in (restored or {}).items() if source.name in cells
        }
        return source

    _edit_sources(tx, data, task, renumbered)


def finish(tx: Transaction, data: Dataset) -> Dataset:
    """After its tasks have been saved: the dataset as it now is, with the votes counted anew."""
    datasets.revise(tx, data.id)
    labels.resettle(tx, datasets.load(tx, data.name))
    return datasets.load(tx, data.name)


def describe(data: Dataset) -> TaskList:
    return {"splits": data.splits, "tasks": {task.name: list(task.classes) for task in data.tasks}}


def add_task(
    storage: Storage,
    dataset: Dataset | str,
    name: str,
    classes: Sequence[str],
    parent: str | None = None,
    under: Sequence[str] = (),
) -> TaskList:
    """With a parent, the task applies only under those of its classes.

    An empty label column is imported as a task without classes. Adding that task gives it them.
    """
    with storage.editing(dataset) as (tx, data):
        for empty in data.tasks:
            if not empty.classes and not parent and empty.name.casefold() == name.strip().casefold():
                return _grow(tx, data, empty, checked_classes(classes))
        task = Task(_free_name(data, name), checked_classes(classes))
        if bool(parent) != bool(under):
            fix = f"Give {option('parent')} and {option('under')}."
            raise HatevizError(f"A nested task needs both its parent and the classes that it applies under. {fix}")
        imported = np.full(len(data), UNLABELLED)
        if parent:
            above = find_task(data.tasks, parent)
            task = replace(task, parent=above.name, under=(tuple(sorted(map(above.index, under))),) * len(task.classes))
            imported[~np.isin(data.imported[above.name], [*task.applies_under, UNLABELLED])] = NOT_APPLICABLE
        datasets.put_imported_codes(tx, data.id, tasks.add(tx, data.id, task).id, imported)
        return describe(finish(tx, data))


def _grow(tx: Transaction, data: Dataset, old: Task, classes: tuple[str, ...]) -> TaskList:
    under = old.under + (old.applies_under,) * (len(classes) - len(old.classes)) if old.parent else ()
    tasks.save(tx, data.stored(old.name).grown(replace(old, classes=classes, under=under)))
    return describe(finish(tx, data))


def add_classes(storage: Storage, dataset: Dataset | str, task: str | None, names: Sequence[str]) -> TaskList:
    with storage.editing(dataset) as (tx, data):
        old = find_task(data.tasks, task)
        if not names:
            raise HatevizError(f"Name at least one class in {option('name')}.")
        return _grow(tx, data, old, checked_classes([*old.classes, *names], fewest=1))


def rename_class(storage: Storage, dataset: Dataset | str, task: str | None, name: str, new_name: str) -> TaskList:
    with storage.editing(dataset) as (tx, data):
        old = find_task(data.tasks, task)
        stored, label = data.stored(old.name), old.index(name)
        classes = checked_classes([new_name if other == name else other for other in old.classes])
        fallback = {NOT_APPLICABLE} if label == old.fallback else set()
        respelled = {*stored.respelled, *stored.codes_of(label), *fallback}
        tasks.save(tx, replace(stored.edited(classes=classes), respelled=tuple(sorted(respelled))))
        others = set(range(NOT_APPLICABLE, len(classes))) - {label, *fallback}
        renumber_spellings(tx, data, old.name, {other: other for other in others})
        return describe(finish(tx, data))


def rename_task(storage: Storage, dataset: Dataset | str, task: str, new_name: str) -> TaskList:
    with storage.editing(dataset) as (tx, data):
        old = find_task(data.tasks, task).name
        new = _free_name(data, new_name, old)
        for stored in data.stored_tasks:
            name, parent = stored.task.name, stored.task.parent
            tasks.save(tx, stored.edited(name=new if name == old else name, parent=new if parent == old else parent))

        def renamed(source: Source) -> Source:
            if old in source.placements:
                source.placements[new] = source.placements.pop(old)
                return source
            source.labels[new] = source.labels.pop(old)
            source.spellings[new] = source.spellings.pop(old)
            source.columns[source.labels[new]] = new
            return source

        _edit_sources(tx, data, old, renamed)
        return describe(finish(tx, data))

"""A model as one dataset sees it: with that dataset's tasks and classes."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from hateviz.errors import HatevizError, listed, quoted, unknown
from hateviz.formats.datasets.labels import label_key
from hateviz.models.protocol import Model
from hateviz.naming import option
from hateviz.schema import UNLABELLED, Scores, Task, Tasks, decide, find_task

NO_OR_YES = ("no", "yes")
"""The classes of one output of a multi-label head. The task has the output's name."""


@dataclass(frozen=True)
class ClassMap:
    source: str
    """The model's task."""
    targets: tuple[int, ...]
    """For each of that task's classes, the dataset's."""


ClassMaps = dict[str, ClassMap]
"""By the dataset's task. A task that the model cannot answer has none."""


@dataclass(frozen=True)
class Predictor:
    """Any model, with the description of its output that the model itself need not have."""

    model: Model
    tasks: Tasks
    class_maps: ClassMaps

    def probabilities(self, texts: Sequence[str]) -> Scores:
        if not len(texts):
            return {name: np.zeros((0, len(find_task(self.tasks, name).classes))) for name in self.class_maps}
        scores = self.model.predict(texts)
        return {
            name: scores[class_map.source] @ np.eye(len(find_task(self.tasks, name).classes))[list(class_map.targets)]
            for name, class_map in self.class_maps.items()
        }


def identity_class_maps(tasks: Tasks) -> ClassMaps:
    return {task.name: ClassMap(task.name, tuple(range(len(task.classes)))) for task in tasks}


def _letters_and_digits(name: str) -> str:
    return "".join(sign for sign in name.casefold() if sign.isalnum())


def _same_name(first: str, second: str) -> bool:
    return (_letters_and_digits(first) or first) == (_letters_and_digits(second) or second)


def _is_yes_or_no(task: Task) -> bool:
    return sorted(map(label_key, task.classes)) in (["0", "1"], list(NO_OR_YES))


def meaning_yes(target: Task, label: int) -> dict[str, str]:
    """The mapping by which an output stands for that one of two classes."""
    return dict(zip(NO_OR_YES, (target.classes[1 - label], target.classes[label]), strict=True))


def classes_by_name(source: Task, target: Task) -> dict[str, str]:
    """Those of the source's classes that the target has too, whatever the case and punctuation.

    An output says yes to the class of its own name, or to the class 1 of the task of its own name.
    """
    if source.classes == NO_OR_YES and len(target.classes) == 2:
        for label, name in enumerate(target.classes):
            if _same_name(source.name, name) or (_same_name(source.name, target.name) and label_key(name) == "1"):
                return meaning_yes(target, label)
    return {theirs: ours for theirs in source.classes for ours in target.classes if _same_name(theirs, ours)}


def source_by_name(sources: Tasks, target: Task) -> Task | None:
    """The model's task that answers the target, if names settle it. No output of several is the first by right."""
    outputs = [source for source in sources if _is_yes_or_no(source) and not source.parent]
    named = [source for source in sources if _same_name(source.name, target.name)] or [
        output for output in outputs if any(_same_name(output.name, name) for name in target.classes)
    ]
    if len(named) == 1:
        return named[0]
    return None if len(outputs) > 1 and sources[0] in outputs else sources[0]


def pair_tasks(
    sources: Tasks, targets: Tasks, task: str | None, model_task: str | None, only_one: bool, choice: str = "model_task"
) -> list[tuple[Task, Task]]:
    """Which of the model's tasks answers which of the dataset's. `choice` is the argument that gave `model_task`."""
    pairs = [(source, target) for target in targets for source in sources if _same_name(source.name, target.name)]
    if pairs and len(sources) > 1 and not (only_one or task or model_task):
        return pairs
    target, names = find_task(targets, task), [source.name for source in sources]
    if model_task and not any(model_task.casefold() == name.casefold() for name in names):
        raise unknown("output" if choice == "output" else "task of the model called", model_task, names)
    if source := find_task(sources, model_task) if model_task else source_by_name(sources, target):
        return [(source, target)]
    raise HatevizError(
        f"The model has the outputs {listed(names, 20)}, and their names do not say which answers "
        f"{quoted(target.name)}.\nChoose one with {option(choice, 'NAME')}."
    )


def _class_map(source: Task, target: Task, mapping: Mapping[str, str], whose: str) -> ClassMap:
    for name in mapping.keys() - set(source.classes):
        refusal = unknown(f"class of the {whose} called", name, source.classes)
        raise HatevizError(f"{refusal}\nIn {option('mapping')}, the {whose}'s class comes first, then its meaning.")
    meanings = classes_by_name(source, target) | dict(mapping)
    targets = tuple(target.index(meanings[name]) for name in source.classes if name in meanings)
    if unmatched := [name for name in source.classes if name not in meanings]:
        raise HatevizError(
            f"No class of {quoted(target.name)} ({listed(target.classes)}) matches the {whose}'s {listed(unmatched)}.\n"
            f"Say what each means, with {option('mapping', {unmatched[0]: 'CLASS'})}."
        )
    return ClassMap(source.name, targets)


def match_classes(
    sources: Tasks,
    targets: Tasks,
    mapping: Mapping[str, str],
    task: str | None,
    model_task: str | None,
    whose: str = "model",
) -> ClassMaps:
    """Classes are matched by name, never by position: a wrong guess would turn every score upside down."""
    pairs = pair_tasks(sources, targets, task, model_task, only_one=bool(mapping))
    return {target.name: _class_map(source, target, mapping, whose) for source, target in pairs}


def prediction_columns(tasks: Tasks, probabilities: Scores) -> dict[str, list[Any]]:
    """One task gives `label` and `p_CLASS`; several give `TASK` and `p_TASK_CLASS`."""
    answered = [task for task in tasks if task.name in probabilities]
    decided = decide(tasks, probabilities)
    labels: dict[str, list[Any]] = {}
    shares: dict[str, list[Any]] = {}
    for task in answered:
        column, prefix = (task.name, f"p_{task.name}_") if len(answered) > 1 else ("label", "p_")
        is_blank = np.isnan(probabilities[task.name][:, 0])
        labels[column] = [task.class_name(label) for label in np.where(is_blank, UNLABELLED, decided[task.name])]
        for position, name in enumerate(task.classes):
            rounded = probabilities[task.name][:, position].astype(float).round(6)
            shares[prefix + name] = [None if math.isnan(share) else share for share in rounded.tolist()]
    return labels | shares

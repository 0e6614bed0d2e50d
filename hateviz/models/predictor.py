"""A model as one dataset sees it: with that dataset's tasks and classes."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from hateviz.errors import HatevizError, listed, quoted, unknown
from hateviz.models.protocol import Model
from hateviz.naming import option
from hateviz.schema import UNLABELLED, Scores, Task, Tasks, decide, find_task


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


def classes_by_name(source: Task, target: Task) -> dict[str, str]:
    """Those of the source's classes that the target has too, whatever the case and punctuation."""
    by_name = {_letters_and_digits(name): name for name in target.classes}
    return {name: by_name[_letters_and_digits(name)] for name in source.classes if _letters_and_digits(name) in by_name}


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
    by_name = {source.name.casefold(): source for source in sources}
    pairs = [(by_name[target.name.casefold()], target) for target in targets if target.name.casefold() in by_name]
    if len(pairs) > 1 and not (mapping or task or model_task):
        return {target.name: _class_map(source, target, {}, whose) for source, target in pairs}
    target = find_task(targets, task)
    source = find_task(sources, model_task) if model_task else by_name.get(target.name.casefold(), sources[0])
    return {target.name: _class_map(source, target, mapping, whose)}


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

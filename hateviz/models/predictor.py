"""A model as one dataset sees it: with that dataset's tasks and classes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from hateviz.errors import HatevizError, listed, quoted, unknown
from hateviz.models.base import Model
from hateviz.schema import Scores, Task, Tasks, find_task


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
    model: Model[Any]
    tasks: Tasks
    class_maps: ClassMaps

    def probabilities(self, texts: Sequence[str]) -> Scores:
        own = self.model.probabilities(texts)
        return {
            name: own[class_map.source] @ np.eye(len(find_task(self.tasks, name).classes))[list(class_map.targets)]
            for name, class_map in self.class_maps.items()
        }


def identity_class_maps(tasks: Tasks) -> ClassMaps:
    return {task.name: ClassMap(task.name, tuple(range(len(task.classes)))) for task in tasks}


def _plain(name: str) -> str:
    return "".join(sign for sign in name.casefold() if sign.isalnum())


def _class_map(source: Task, target: Task, mapping: Mapping[str, str], whose: str) -> ClassMap:
    by_name = {_plain(name): label for label, name in enumerate(target.classes)}
    for name in mapping.keys() - set(source.classes):
        refusal = unknown(f"class of the {whose} called", name, source.classes)
        raise HatevizError(f"{refusal}\nIn --map, the {whose}'s class comes first, then '=' and what it means.")
    targets = [target.index(mapping[name]) if name in mapping else by_name.get(_plain(name)) for name in source.classes]
    unmatched = [name for name, label in zip(source.classes, targets, strict=True) if label is None]
    if unmatched:
        raise HatevizError(
            f"No class of {quoted(target.name)} ({listed(target.classes)}) matches the {whose}'s {listed(unmatched)}.\n"
            f"Say what each means, with --map {unmatched[0]}=CLASS."
        )
    return ClassMap(source.name, tuple(label for label in targets if label is not None))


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

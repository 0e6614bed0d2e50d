"""What a model's classes mean in a dataset. They are matched by name, never by position."""

from collections.abc import Mapping

from hateviz.models.predictor import ClassMap, ClassMaps, classes_by_name, match_classes
from hateviz.schema import Task
from hateviz.workspace.scope import Scope


def propose_mapping(theirs: Task, ours: Task) -> dict[str, str]:
    """The classes that their names settle. The user must say what the others mean."""
    return classes_by_name(theirs, ours)


def chained(first: ClassMaps, onward: ClassMaps) -> ClassMaps:
    """From a model's own classes to those that `onward` leads to, by way of those that `first` gives them."""
    return {
        task: ClassMap(first[step.source].source, tuple(step.targets[label] for label in first[step.source].targets))
        for task, step in onward.items()
    }


def class_maps_onto(scope: Scope, target: Task, mapping: Mapping[str, str]) -> ClassMaps:
    """From a run's model to another dataset's task, by way of the class names that the run has here."""
    return chained(scope.predictor.class_maps, match_classes((scope.task,), (target,), mapping, None, None))

"""What a model's classes mean in a dataset. They are matched by name, never by position."""

from collections.abc import Mapping
from contextlib import suppress

from hateviz.errors import HatevizError, quoted
from hateviz.formats.datasets.labels import is_harmless
from hateviz.models.predictor import (
    NO_OR_YES,
    ClassMap,
    ClassMaps,
    classes_by_name,
    match_classes,
    meaning_yes,
    pair_tasks,
    source_by_name,
)
from hateviz.naming import option
from hateviz.schema import Task, Tasks


def propose_mapping(theirs: Task, ours: Task) -> dict[str, str]:
    """The classes that their names settle. The user must say what the others mean."""
    return classes_by_name(theirs, ours)


def propose_source(theirs: Tasks, ours: Task) -> Task | None:
    """The model's task that answers ours, if the user need not choose."""
    return source_by_name(theirs, ours)


def answered_by_name(theirs: Tasks, ours: Tasks) -> list[str]:
    """The dataset's tasks that the model answers with no choice made."""
    with suppress(HatevizError):
        return list(match_classes(theirs, ours, {}, None, None))
    return []


def _output_mapping(output: Task, target: Task, mapping: Mapping[str, str], warnings: list[str]) -> Mapping[str, str]:
    """Of two classes it is enough to name one. With none named, an output is taken to stand for the harmful one."""
    if output.classes != NO_OR_YES:
        return mapping
    mapping = {"yes" if name == output.name else name: meaning for name, meaning in mapping.items()}
    if len(target.classes) != 2:
        return mapping
    if mapping.keys() in ({"yes"}, {"no"}):
        [(answer, meaning)] = mapping.items()
        return meaning_yes(target, target.index(meaning) if answer == "yes" else 1 - target.index(meaning))
    harmful = [label for label, name in enumerate(target.classes) if not is_harmless(name, target.classes)]
    if mapping or len(classes_by_name(output, target)) == 2 or len(harmful) != 1 or is_harmless(output.name):
        return mapping
    warnings.append(
        f"A high {quoted(output.name)} is taken to mean {quoted(target.title(harmful[0]))}. If it means the opposite, "
        f"add the model with {option('mapping', {'no': target.classes[harmful[0]]})}."
    )
    return meaning_yes(target, harmful[0])


def match_model(
    theirs: Tasks, ours: Tasks, mapping: Mapping[str, str], task: str | None, model_task: str | None
) -> tuple[ClassMaps, list[str]]:
    """For a model that is being added. The warnings say what was assumed."""
    choice = "output" if all(source.classes == NO_OR_YES for source in theirs) else "model_task"
    class_maps, warnings = ClassMaps(), list[str]()
    for source, target in pair_tasks(theirs, ours, task, model_task, bool(mapping), choice):
        meanings = _output_mapping(source, target, mapping, warnings)
        class_maps |= match_classes((source,), (target,), meanings, None, None)
    return class_maps, warnings


def chained(first: ClassMaps, onward: ClassMaps) -> ClassMaps:
    """From a model's own classes to those that `onward` leads to, by way of those that `first` gives them."""
    return {
        task: ClassMap(first[step.source].source, tuple(step.targets[label] for label in first[step.source].targets))
        for task, step in onward.items()
    }

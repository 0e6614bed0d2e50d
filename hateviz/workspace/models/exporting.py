"""A run's checkpoint, as it leaves the workspace and as it is read again."""

import json
from dataclasses import asdict
from pathlib import Path

from hateviz.errors import HatevizError, quoted
from hateviz.formats.files import atomic_write
from hateviz.models import checkpoint
from hateviz.models.predictor import ClassMap, ClassMaps, Predictor, identity_class_maps
from hateviz.models.wrappers import reads_context
from hateviz.naming import option
from hateviz.schema import Task, Tasks
from hateviz.store.datasets import Dataset
from hateviz.store.runs import Run
from hateviz.workspace.connections.connection import is_connected
from hateviz.workspace.models.model_card import model_card
from hateviz.workspace.run_models import require_model
from hateviz.workspace.scope import Scope

_OUTPUTS = "outputs"
"""The manifest's key for what the weights' classes mean after any mapping, merging and renaming."""


def can_export(run: Run) -> bool:
    return run.provenance.checkpoint is not None and not is_connected(run)


def export_run(scope: Scope, target: Path) -> None:
    run = scope.require_run()
    require_model(scope.storage, run)
    if not can_export(run):
        raise HatevizError(f"The model of {quoted(run.name)} is outside the workspace, so it has no weights to export.")
    checkpoint.read_manifest(folder := scope.storage.checkpoint(run))
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise HatevizError(f"{target} exists and is not an empty folder. Name a new one.")
    card = model_card(scope)
    with atomic_write(target) as draft:
        checkpoint.copy_checkpoint(folder, draft)
        manifest = json.loads((draft / checkpoint.MANIFEST).read_bytes()) | {_OUTPUTS: _outputs(scope.data, run)}
        (draft / checkpoint.MANIFEST).write_text(json.dumps(manifest, indent=2) + "\n", encoding="utf-8")
        (draft / checkpoint.CARD).write_text(card, encoding="utf-8")


def _outputs(data: Dataset, run: Run) -> list[dict[str, object]]:
    class_maps = run.class_maps(data)
    return [{"task": task.to_json(), **asdict(class_maps[task.name])} for task in data.tasks if task.name in class_maps]


def read_export(folder: Path) -> tuple[Predictor, checkpoint.Manifest]:
    """A checkpoint's model, answering in the tasks and classes that its run had when it was exported."""
    model, manifest = checkpoint.read_checkpoint(folder)
    return Predictor(model, *exported_outputs(folder, manifest)), manifest


def exported_outputs(folder: Path, manifest: checkpoint.Manifest) -> tuple[Tasks, ClassMaps]:
    if not (outputs := json.loads((folder / checkpoint.MANIFEST).read_bytes()).get(_OUTPUTS)):
        return manifest.tasks, identity_class_maps(manifest.tasks)
    widths, tasks, class_maps = {task.name: len(task.classes) for task in manifest.tasks}, [], {}
    try:
        for output in outputs:
            tasks.append(task := Task.from_json(output["task"]))
            targets = tuple(map(range(len(task.classes)).index, output["targets"]))
            if len(targets) != widths[output["source"]]:
                raise ValueError(targets)
            class_maps[task.name] = ClassMap(output["source"], targets)
    except (KeyError, TypeError, ValueError) as error:
        raise HatevizError(
            f"The checkpoint in {folder} is damaged: its {_OUTPUTS} do not fit its weights.\nExport it again."
        ) from error
    return tuple(tasks), class_maps


def check_context(predictor: Predictor, is_given: bool) -> None:
    if is_given and not reads_context(predictor.model):
        raise HatevizError(
            f"This model was trained on texts alone, so it cannot read context. Leave out {option('context')}."
        )

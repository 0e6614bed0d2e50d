"""What leaves the workspace: a run's checkpoint, and its predictions for a file."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from hateviz.errors import HatevizError, quoted
from hateviz.formats.datasets.columns import ColumnChoice
from hateviz.formats.datasets.texts import ContextColumns, text_batches
from hateviz.formats.files import atomic_write
from hateviz.formats.tables.table import Cell, ReadOptions
from hateviz.formats.tables.write import format_of, write_table
from hateviz.models import checkpoint
from hateviz.models.predictor import ClassMap, ClassMaps, Predictor, identity_class_maps, prediction_columns
from hateviz.models.wrappers import reads_context
from hateviz.naming import option
from hateviz.progress import SILENT, Progress
from hateviz.results.runs import PredictedFile
from hateviz.schema import Task, Tasks
from hateviz.store.datasets import Dataset
from hateviz.store.runs import Run
from hateviz.text.context import in_context
from hateviz.workspace.connections import consent
from hateviz.workspace.connections.connection import is_connected
from hateviz.workspace.connections.models import remote
from hateviz.workspace.models.model_card import model_card
from hateviz.workspace.run_models import predictor_of, require_model
from hateviz.workspace.scope import Scope
from hateviz.workspace.storage import Storage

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


def predict_file(
    storage: Storage,
    run: str,
    source: Path,
    target: Path,
    reading: ReadOptions,
    columns: ColumnChoice,
    progress: Progress = SILENT,
    context: Sequence[str] = (),
) -> PredictedFile:
    format_of(target)
    if target.exists() and source.exists() and target.samefile(source):
        raise HatevizError(f"{quoted(target.name)} is the input too, and would be overwritten. Name another output.")
    stored = storage.run(run)
    predictor = predictor_of(storage, data := storage.dataset(stored.dataset), stored)
    check_context(predictor, bool(context))
    turns = (
        ContextColumns(context, storage.context_source(data), in_context) if reads_context(predictor.model) else None
    )

    def predicted(texts: list[str]) -> dict[str, list[Cell]]:
        return prediction_columns(predictor.tasks, predictor.probabilities(texts))

    warnings: list[str] = []
    lines = (
        line
        for ids, texts in text_batches(source, reading, columns, progress, warnings, turns)
        for line in zip(ids, *predicted(texts).values(), strict=True)
    )
    # The user must hear how many texts leave before any does, so the file is first read once to count them.
    counting = text_batches(source, reading, columns, SILENT, []) if remote(predictor.model) else ()
    with consent.at_most(sum(len(texts) for _, texts in counting)):
        rows = write_table(target, ["id", *predicted([])], lines, streamed=True)
    return {"rows": rows, "warnings": warnings} if warnings else {"rows": rows}

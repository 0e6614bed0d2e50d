"""Models and predictions that come from elsewhere, or leave."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from hateviz.errors import HatevizError, quoted
from hateviz.formats.datasets.columns import ColumnChoice
from hateviz.formats.files import atomic_write
from hateviz.formats.predictions import read_prediction_file, read_predictions
from hateviz.formats.tables.stream import text_batches
from hateviz.formats.tables.table import Cell, ReadOptions, Table
from hateviz.formats.tables.write import format_of, write_table
from hateviz.models import checkpoint
from hateviz.models.base import prediction_columns
from hateviz.models.predictor import ClassMap, ClassMaps, Predictor, identity_class_maps, match_classes
from hateviz.models.recipes.registry import FINE_TUNED
from hateviz.places import given_path
from hateviz.progress import SILENT, Progress
from hateviz.schema import Role, Task, find_task
from hateviz.store import runs
from hateviz.store.datasets import Dataset
from hateviz.store.runs import Provenance, Run
from hateviz.workspace.predictions import blank_predictions, fill, predictor_of, roles_by_hash, stored_predictions
from hateviz.workspace.runs.model_card import model_card
from hateviz.workspace.runs.registry import free_run_name, register
from hateviz.workspace.scope import Scope, open_scope
from hateviz.workspace.storage import Storage

PREDICTIONS = "predictions"


def import_predictions(
    scope: Scope, source: Path | Table, name: str, mapping: Mapping[str, str], whole: bool | None, progress: Progress
) -> Run:
    """For the split in view, or the `whole` dataset; with None, the file's length says which.

    Under the name of earlier predictions, it adds to them.
    """
    storage, data = scope.storage, scope.data
    table = (
        source
        if isinstance(source, Table)
        else read_prediction_file(source, data.tasks, mapping, progress.between(0, 0.3))
    )
    whole = len(table.rows) == len(data) if whole is None else whole
    rows = np.arange(len(data)) if whole else np.flatnonzero(data.in_split(scope.split))
    progress(0.3, "Matching the ids")
    scores, has_probabilities = read_predictions(
        table, data.tasks, scope.task, storage.ids(data, rows), mapping, progress.between(0.6, 1)
    )
    earlier = next(
        (run for run in storage.runs(data.name) if run.name == name.strip() and run.provenance.recipe == PREDICTIONS),
        None,
    )
    known = stored_predictions(storage, data, earlier) if earlier else blank_predictions(data, list(scores))
    if (
        not earlier
        or known.roles[rows].any()
        or (known.probabilities.keys(), earlier.provenance.has_probabilities) != (scores.keys(), has_probabilities)
    ):
        name = free_run_name(storage, name)
    merged = known.copy()
    merged.roles[rows] = Role.UNSEEN
    for task, values in scores.items():
        merged.probabilities[task][rows] = values
    if earlier:
        with storage.editing(data.name) as (tx, _):
            runs.put_predictions(tx, data, runs.find(tx, earlier.name), merged)
        return earlier
    provenance = Provenance(
        PREDICTIONS, label_version=data.label_version, has_probabilities=has_probabilities, notes={"seen_unknown": True}
    )
    return register(
        storage,
        data,
        name,
        provenance,
        identity_class_maps(tuple(task for task in data.tasks if task.name in scores)),
        merged,
    )


def _register_model(
    storage: Storage,
    data: Dataset,
    name: str,
    provenance: Provenance,
    predictor: Predictor,
    folder: Path | None,
    progress: Progress,
) -> Run:
    """`folder` is the model's hateviz checkpoint, if it has one."""
    predictions = blank_predictions(data, list(predictor.class_maps))
    everything = np.arange(len(data))
    fill(storage, data, predictor, predictions, everything, progress)
    seen = checkpoint.load_seen(folder) if folder else None
    predictions.roles[:] = roles_by_hash(storage, data, seen, everything)

    def write(target: Path) -> None:
        if folder:
            checkpoint.copy_checkpoint(folder, target)
        else:
            checkpoint.save_checkpoint(predictor.model, FINE_TUNED, 0, target)

    provenance = replace(provenance, label_version=data.label_version, notes={"seen_unknown": seen is None})
    return register(storage, data, name, provenance, predictor.class_maps, predictions, write)


def add_checkpoint(
    storage: Storage,
    source: str,
    dataset: str,
    name: str,
    mapping: Mapping[str, str],
    task: str | None = None,
    model_task: str | None = None,
    progress: Progress = SILENT,
) -> Run:
    data = open_scope(storage, dataset).data
    name = free_run_name(storage, name)
    folder = given_path(source)
    progress(0.0, "Loading the model")
    if is_ours := (folder / checkpoint.MANIFEST).is_file():
        manifest = checkpoint.read_manifest(folder)
        model = checkpoint.load_checkpoint(folder)
        provenance = Provenance(manifest.recipe, manifest.settings, manifest.seed)
    else:
        if folder.is_dir() and not (folder / "config.json").is_file():
            raise HatevizError(
                f"{folder} holds neither {checkpoint.MANIFEST} nor a Hugging Face config.json. "
                f"Name the checkpoint's own folder."
            )
        if not folder.is_dir() and (
            folder.exists() or source.startswith((".", "~")) or folder.is_absolute() or source.count("/") > 1
        ):
            raise HatevizError(f"There is no folder {folder}. Check the path.")
        from hateviz.models.recipes.transformer import FineTuned  # needs torch

        model = FineTuned.open(str(folder) if folder.is_dir() else source)
        provenance = Provenance(FINE_TUNED, model.settings.model_dump(mode="json"))
    predictor = Predictor(model, data.tasks, match_classes(model.tasks, data.tasks, mapping, task, model_task))
    return _register_model(storage, data, name, provenance, predictor, folder if is_ours else None, progress)


def class_maps_onto(scope: Scope, target: Task, mapping: Mapping[str, str]) -> ClassMaps:
    """From a run's model to another dataset's task, by way of the class names that the run has here."""
    own = scope.predictor.class_maps[scope.task.name]
    onward = match_classes((scope.task,), (target,), mapping, None, None)[target.name]
    return {target.name: ClassMap(own.source, tuple(onward.targets[label] for label in own.targets))}


def apply_run(
    scope: Scope,
    dataset: str,
    name: str,
    mapping: Mapping[str, str],
    task: str | None = None,
    progress: Progress = SILENT,
) -> Run:
    storage = scope.storage
    run = scope.require_run()
    name = free_run_name(scope.storage, name)
    data, own = open_scope(storage, dataset).data, run.class_maps(scope.data)
    shared = [t for t in data.tasks if t.name in own]
    if len(shared) > 1 and not (mapping or task):
        class_maps = {
            t.name: class_maps_onto(replace(scope, task=find_task(scope.data.tasks, t.name)), t, {})[t.name]
            for t in shared
        }
    else:
        class_maps = class_maps_onto(scope, find_task(data.tasks, task), mapping)
    provenance = Provenance(run.provenance.recipe, run.provenance.settings, run.provenance.seed, parent=run.name)
    predictor = Predictor(scope.predictor.model, data.tasks, class_maps)
    return _register_model(storage, data, name, provenance, predictor, storage.checkpoint(run), progress)


def export_run(scope: Scope, target: Path) -> None:
    folder = scope.storage.checkpoint(scope.require_run())
    checkpoint.read_manifest(folder)
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise HatevizError(f"{target} exists and is not an empty folder. Name a new one.")
    card = model_card(scope)
    with atomic_write(target) as draft:
        checkpoint.copy_checkpoint(folder, draft)
        (draft / checkpoint.CARD).write_text(card, encoding="utf-8")


def predict_file(
    storage: Storage,
    run: Run,
    source: Path,
    target: Path,
    reading: ReadOptions,
    columns: ColumnChoice,
    progress: Progress = SILENT,
) -> int:
    format_of(target)
    if target.exists() and source.exists() and target.samefile(source):
        raise HatevizError(f"{quoted(target.name)} is the input too, and would be overwritten. Name another output.")
    data = storage.dataset(run.dataset)
    predictor = predictor_of(storage, data, run)

    def lines(batch: tuple[list[str], list[str]]) -> Iterator[Any]:
        return zip(batch[0], *prediction_columns(data.tasks, predictor.probabilities(batch[1])).values(), strict=True)

    header: list[Cell] = ["id", *prediction_columns(data.tasks, predictor.probabilities([]))]
    return write_table(
        target, header, chain.from_iterable(map(lines, text_batches(source, reading, columns, progress))), streamed=True
    )

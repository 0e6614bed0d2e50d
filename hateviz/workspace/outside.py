"""Models and predictions that come from elsewhere, or leave."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from hateviz.errors import HatevizError, quoted
from hateviz.formats.columns import ColumnChoice
from hateviz.formats.files import written_whole
from hateviz.formats.predictions import read_prediction_file, read_predictions
from hateviz.formats.stream import text_batches
from hateviz.formats.table import Cell, ReadOptions, Table
from hateviz.formats.write import format_of, write_table
from hateviz.models import checkpoint
from hateviz.models.base import prediction_columns
from hateviz.models.predictor import Predictor, Route, Routes, match_routes, same_routes
from hateviz.models.recipes import FINE_TUNED
from hateviz.places import given_path
from hateviz.progress import SILENT, Progress
from hateviz.schema import Role, Task, find_task
from hateviz.store import runs
from hateviz.store.datasets import Dataset
from hateviz.store.runs import Origin, Run
from hateviz.workspace.card import model_card
from hateviz.workspace.home import Home
from hateviz.workspace.predicting import blank_predictions, fill, predictor_of, roles_by_hash, stored_predictions
from hateviz.workspace.registering import free_run_name, register
from hateviz.workspace.view import View, open_view

PREDICTIONS = "predictions"


def import_predictions(
    view: View, source: Path | Table, name: str, mapping: Mapping[str, str], whole: bool | None, progress: Progress
) -> Run:
    """For the split in view, or the `whole` dataset; with None, the file's length says which.

    Under the name of earlier predictions, it adds to them.
    """
    home, data = view.home, view.data
    table = (
        source
        if isinstance(source, Table)
        else read_prediction_file(source, data.tasks, mapping, progress.between(0, 0.3))
    )
    whole = len(table.rows) == len(data) if whole is None else whole
    rows = np.arange(len(data)) if whole else np.flatnonzero(data.in_split(view.split))
    progress(0.3, "Matching the ids")
    scores, has_probabilities = read_predictions(
        table, data.tasks, view.task, home.ids(data, rows), mapping, progress.between(0.6, 1)
    )
    earlier = next(
        (run for run in home.runs(data.name) if run.name == name.strip() and run.origin.recipe == PREDICTIONS), None
    )
    known = stored_predictions(home, data, earlier) if earlier else blank_predictions(data, list(scores))
    if (
        not earlier
        or known.roles[rows].any()
        or (known.probabilities.keys(), earlier.origin.has_probabilities) != (scores.keys(), has_probabilities)
    ):
        name = free_run_name(home, name)
    merged = known.copy()
    merged.roles[rows] = Role.UNSEEN
    for task, values in scores.items():
        merged.probabilities[task][rows] = values
    if earlier:
        with home.editing(data.name) as (tx, _):
            runs.put_predictions(tx, data, runs.find(tx, earlier.name), merged)
        return earlier
    origin = Origin(
        PREDICTIONS, label_version=data.label_version, has_probabilities=has_probabilities, notes={"seen_unknown": True}
    )
    return register(
        home, data, name, origin, same_routes(tuple(task for task in data.tasks if task.name in scores)), merged
    )


def _register_model(
    home: Home, data: Dataset, name: str, origin: Origin, predictor: Predictor, folder: Path | None, progress: Progress
) -> Run:
    """`folder` is the model's hateviz checkpoint, if it has one."""
    predictions = blank_predictions(data, list(predictor.routes))
    everything = np.arange(len(data))
    fill(home, data, predictor, predictions, everything, progress)
    seen = checkpoint.load_seen(folder) if folder else None
    predictions.roles[:] = roles_by_hash(home, data, seen, everything)

    def write(target: Path) -> None:
        if folder:
            checkpoint.copy_checkpoint(folder, target)
        else:
            checkpoint.save_checkpoint(predictor.model, FINE_TUNED, 0, target)

    origin = replace(origin, label_version=data.label_version, notes={"seen_unknown": seen is None})
    return register(home, data, name, origin, predictor.routes, predictions, write)


def add_checkpoint(
    home: Home,
    source: str,
    dataset: str,
    name: str,
    mapping: Mapping[str, str],
    task: str | None = None,
    model_task: str | None = None,
    progress: Progress = SILENT,
) -> Run:
    data = open_view(home, dataset).data
    name = free_run_name(home, name)
    folder = given_path(source)
    progress(0.0, "Loading the model")
    if is_ours := (folder / checkpoint.MANIFEST).is_file():
        manifest = checkpoint.read_manifest(folder)
        model = checkpoint.load_checkpoint(folder)
        origin = Origin(manifest.recipe, manifest.settings, manifest.seed)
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
        from hateviz.models.neural.transformer import FineTuned  # needs torch

        model = FineTuned.open(str(folder) if folder.is_dir() else source)
        origin = Origin(FINE_TUNED, model.settings.model_dump(mode="json"))
    predictor = Predictor(model, data.tasks, match_routes(model.tasks, data.tasks, mapping, task, model_task))
    return _register_model(home, data, name, origin, predictor, folder if is_ours else None, progress)


def routes_onto(view: View, target: Task, mapping: Mapping[str, str]) -> Routes:
    """From a run's model to another dataset's task, by way of the class names that the run has here."""
    own = view.predictor.routes[view.task.name]
    onward = match_routes((view.task,), (target,), mapping, None, None)[target.name]
    return {target.name: Route(own.source, tuple(onward.targets[label] for label in own.targets))}


def apply_run(
    view: View,
    dataset: str,
    name: str,
    mapping: Mapping[str, str],
    task: str | None = None,
    progress: Progress = SILENT,
) -> Run:
    home = view.home
    run = view.needing_run()
    name = free_run_name(view.home, name)
    data, own = open_view(home, dataset).data, run.routes(view.data)
    shared = [t for t in data.tasks if t.name in own]
    if len(shared) > 1 and not (mapping or task):
        routes = {
            t.name: routes_onto(replace(view, task=find_task(view.data.tasks, t.name)), t, {})[t.name] for t in shared
        }
    else:
        routes = routes_onto(view, find_task(data.tasks, task), mapping)
    origin = Origin(run.origin.recipe, run.origin.settings, run.origin.seed, parent=run.name)
    predictor = Predictor(view.predictor.model, data.tasks, routes)
    return _register_model(home, data, name, origin, predictor, home.checkpoint(run), progress)


def export_run(view: View, target: Path) -> None:
    folder = view.home.checkpoint(view.needing_run())
    checkpoint.read_manifest(folder)
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise HatevizError(f"{target} exists and is not an empty folder. Name a new one.")
    card = model_card(view)
    with written_whole(target) as draft:
        checkpoint.copy_checkpoint(folder, draft)
        (draft / checkpoint.CARD).write_text(card, encoding="utf-8")


def predict_file(
    home: Home,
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
    data = home.dataset(run.dataset)
    predictor = predictor_of(home, data, run)

    def lines(batch: tuple[list[str], list[str]]) -> Iterator[Any]:
        return zip(batch[0], *prediction_columns(data.tasks, predictor.probabilities(batch[1])).values(), strict=True)

    header: list[Cell] = ["id", *prediction_columns(data.tasks, predictor.probabilities([]))]
    return write_table(
        target, header, chain.from_iterable(map(lines, text_batches(source, reading, columns, progress))), streamed=True
    )

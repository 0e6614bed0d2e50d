"""The built-in sample and the public datasets, with the checkpoints that ship for them."""

import os
import shutil
import tempfile
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import load_file

from hateviz import sample
from hateviz.errors import HatevizError, quoted
from hateviz.formats import catalogue
from hateviz.formats.files import written_whole
from hateviz.models import checkpoint
from hateviz.models.predictor import Predictor, same_routes
from hateviz.places import SHIPPED
from hateviz.progress import SILENT, Progress
from hateviz.schema import DEV, TEST, TRAIN, UNLABELLED, Role
from hateviz.store.datasets import Dataset
from hateviz.store.runs import Origin, Predictions
from hateviz.workspace.home import Home
from hateviz.workspace.importing import ImportOptions, import_rows
from hateviz.workspace.predicting import blank_predictions, fill
from hateviz.workspace.registering import next_run_name, register

SAMPLE = "sample"
STORED_PREDICTIONS = "predictions.safetensors"
"""Beside the sample's checkpoints, so that the first page needs no torch."""


def welcome(home: Home) -> None:
    """A new workspace opens on the sample. Once deleted, it stays deleted."""
    marker = home.folder / ".opened"
    if not marker.exists():
        with suppress(HatevizError):  # another browser tab was quicker
            if not home.dataset_names():
                fetch(home, SAMPLE)
        marker.touch()


def is_fetched(home: Home, name: str) -> bool:
    if (entry := catalogue.CATALOGUE.get(name)) and not entry.is_dataset:
        return all((home.resources / file).is_file() for file in entry.sha256)
    return name in home.dataset_names()


def fetch(
    home: Home, name: str, source: Path | None = None, progress: Progress = SILENT, with_runs: bool = True
) -> dict[str, Any]:
    entry = None if name == SAMPLE else catalogue.find_entry(name)
    if (entry is None or entry.is_dataset) and name in home.dataset_names():
        raise HatevizError(f"The workspace already has {quoted(name)}. Delete that dataset first to fetch it anew.")
    if entry is None:
        result = import_rows(home, name, sample.POSTS, ImportOptions(), about=sample.ABOUT)
        return result | {"runs": _add_shipped_runs(home, home.dataset(name), progress) if with_runs else []}
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        if source:
            catalogue.copy_files(entry, source, folder)
        else:
            catalogue.download_files(
                entry, os.environ.get("HATEVIZ_MIRROR", catalogue.HOST), folder, progress.between(0, 0.2)
            )
        files = [folder / file for file in entry.sha256]
        altered = [
            f"{file.name} differs from the published file."
            for file in files
            if not catalogue.is_published_file(entry, file)
        ]
        if not entry.is_dataset:
            with written_whole(home.resources / files[0].name) as draft:
                shutil.copyfile(files[0], draft)
            return {"name": name, "path": str(home.resources / files[0].name), "warnings": altered}
        options = ImportOptions(split=TEST if entry.is_suite else None)
        result = import_rows(
            home,
            name,
            folder if len(files) > 1 else files[0],
            options,
            progress.between(0.2, 0.3),
            f"{entry.title}. {entry.credit}",
        )
    runs = _add_shipped_runs(home, home.dataset(name), progress.between(0.3, 1)) if with_runs and not altered else []
    return result | {"runs": runs, "warnings": result["warnings"] + altered}


def _add_shipped_runs(home: Home, data: Dataset, progress: Progress) -> list[str]:
    """They were trained on exactly these rows, so they count as trained here."""
    folders = sorted((SHIPPED / "checkpoints").glob(f"{data.name}-*"), reverse=True)
    names = []
    for index, folder in enumerate(folders):
        manifest = checkpoint.read_manifest(folder)
        routes = same_routes(manifest.tasks)
        if (folder / STORED_PREDICTIONS).is_file():
            stored = load_file(folder / STORED_PREDICTIONS)
            predictions = Predictions(stored.pop("roles"), stored)
        else:
            predictions = blank_predictions(data, list(routes))
            predictor = Predictor(checkpoint.load_checkpoint(folder), data.tasks, routes)
            fill(
                home,
                data,
                predictor,
                predictions,
                np.arange(len(data)),
                progress.step(index, len(folders), folder.name),
            )
            predictions.roles[:] = np.select(
                [data.in_split(TRAIN), data.in_split(DEV)], [Role.FITTED, Role.TUNED], Role.UNSEEN
            )
        taught = {task: np.where(data.in_split(TRAIN), data.imported[task], UNLABELLED) for task in routes}
        origin = Origin(manifest.recipe, manifest.settings, manifest.seed, trained_here=True)
        names.append(
            register(
                home,
                data,
                next_run_name(home, folder.name),
                origin,
                routes,
                predictions,
                partial(checkpoint.copy_checkpoint, folder),
                taught,
            ).name
        )
    return names

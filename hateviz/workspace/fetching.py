"""The built-in sample and the public datasets, with the checkpoints that ship for them."""

import os
import shutil
import tempfile
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import cast

import numpy as np
from safetensors.numpy import load_file

from hateviz import sample
from hateviz.errors import HatevizError, quoted
from hateviz.formats.datasets import catalogue
from hateviz.formats.datasets.dataset import ImportOptions
from hateviz.formats.files import atomic_write
from hateviz.formats.term_lists import TermGroup
from hateviz.models import checkpoint
from hateviz.models.predictor import Predictor, identity_class_maps
from hateviz.places import SHIPPED
from hateviz.progress import SILENT, Progress
from hateviz.results.datasets import FetchResult, ImportResult
from hateviz.schema import DEV, TEST, TRAIN, UNLABELLED, Role
from hateviz.store.runs import Predictions, Provenance
from hateviz.workspace import identity_terms
from hateviz.workspace.datasets.importing import import_rows
from hateviz.workspace.predictions import blank_predictions, fill
from hateviz.workspace.runs.registry import next_run_name, register
from hateviz.workspace.storage import Storage

SAMPLE = "sample"
STORED_PREDICTIONS = "predictions.safetensors"
"""Beside the sample's checkpoints, so that the first page needs no torch."""


def welcome(storage: Storage) -> None:
    """A new workspace opens on the sample. Once deleted, it stays deleted."""
    marker = storage.folder / ".opened"
    if not marker.exists():
        with suppress(HatevizError):  # another browser tab was quicker
            if not storage.dataset_names():
                fetch(storage, SAMPLE)
        marker.touch()


def is_fetched(storage: Storage, name: str) -> bool:
    if (entry := catalogue.CATALOGUE.get(name)) and not entry.is_dataset:
        return all((storage.resources / file).is_file() for file in entry.sha256)
    return name in storage.dataset_names()


def fetch(
    storage: Storage, name: str, source: Path | None = None, progress: Progress = SILENT, with_runs: bool = True
) -> FetchResult:
    entry = None if name == SAMPLE else catalogue.find_entry(name)
    if (entry is None or entry.is_dataset) and name in storage.dataset_names():
        raise HatevizError(f"The workspace already has {quoted(name)}. Delete that dataset first to fetch it anew.")
    if entry is None:
        result = import_rows(storage, name, sample.POSTS, ImportOptions(), about=sample.ABOUT)
        peoples = [TermGroup(people, "people", list(terms)) for people, terms in sample.PEOPLES.items()]
        identity_terms.keep(storage, storage.dataset(name), peoples)
        return _with_runs(result, _add_shipped_runs(storage, name, progress) if with_runs else [])
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        if source:
            catalogue.copy_files(entry, source, folder)
        else:
            catalogue.download_files(
                entry, os.environ.get("HATEVIZ_MIRROR", catalogue.HOST), folder, progress.between(0, 0.2)
            )
        files = [folder / file for file in entry.files]
        altered = [
            f"{file.name} differs from the published file."
            for file in files
            if not catalogue.is_published_file(entry, file)
        ]
        if not entry.is_dataset:
            return {"name": name, "path": _add_resource(storage, files[0]), "warnings": altered}
        options = replace(entry.options, split=TEST if entry.is_suite else None)
        inputs, about = catalogue.read_entry(entry, folder), f"{entry.title}. {entry.credit}"
        result = import_rows(storage, name, inputs, options, progress.between(0.2, 0.3), about)
        extras = [_add_resource(storage, folder / file) for file in entry.extras]
    runs = _add_shipped_runs(storage, name, progress.between(0.3, 1)) if with_runs and not altered else []
    result["warnings"] += altered
    fetched = _with_runs(result, runs)
    if extras:
        fetched["path"] = extras[0]
    return fetched


def _add_resource(storage: Storage, file: Path) -> str:
    with atomic_write(storage.resources / file.name) as draft:
        shutil.copyfile(file, draft)
    return str(storage.resources / file.name)


def _with_runs(result: ImportResult, runs: list[str]) -> FetchResult:
    return cast(FetchResult, {**result, "runs": runs})


def _add_shipped_runs(storage: Storage, name: str, progress: Progress) -> list[str]:
    """They were trained on exactly these rows, so they count as trained here."""
    data = storage.dataset(name)
    folders = sorted((SHIPPED / "checkpoints").glob(f"{data.name}-*"), reverse=True)
    names = []
    for index, folder in enumerate(folders):
        manifest = checkpoint.read_manifest(folder)
        class_maps = identity_class_maps(manifest.tasks)
        if (folder / STORED_PREDICTIONS).is_file():
            stored = load_file(folder / STORED_PREDICTIONS)
            predictions = Predictions(stored.pop("roles"), stored)
        else:
            predictions = blank_predictions(data, list(class_maps))
            predictor = Predictor(checkpoint.read_checkpoint(folder).model, data.tasks, class_maps)
            step = progress.step(index, len(folders), folder.name)
            fill(storage, data, predictor, predictions, np.arange(len(data)), step)
            predictions.roles[:] = np.select(
                [data.in_split(TRAIN), data.in_split(DEV)], [Role.FITTED, Role.TUNED], Role.UNSEEN
            )
        train_labels = {task: np.where(data.in_split(TRAIN), data.imported[task], UNLABELLED) for task in class_maps}
        provenance = Provenance(manifest.recipe, manifest.settings, manifest.seed, trained_here=True)
        names.append(next_run_name(storage, folder.name))
        save = partial(checkpoint.copy_checkpoint, folder)
        register(storage, data, names[-1], provenance, class_maps, predictions, save, train_labels)
    return names

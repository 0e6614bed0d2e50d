"""A checkpoint is a folder of JSON and safetensors. Opening one runs none of it."""

import hashlib
import json
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file, save

from hateviz.errors import HatevizError, first_line
from hateviz.features.state import State
from hateviz.models.base import Model
from hateviz.models.recipes.registry import loadable_class
from hateviz.schema import Ints, Scores, Task, Tasks

FORMAT_VERSION = 1
MANIFEST = "hateviz.json"
WEIGHTS = "weights.safetensors"
EXTRAS = "extras.json"
SEEN = "seen.safetensors"
CARD = "README.md"


Seen = dict[str, Ints]
"""Hashes of the texts that a model saw, by use, so that a score on them is marked in any workspace."""


@dataclass(frozen=True)
class Manifest:
    recipe: str
    settings: dict[str, Any]
    seed: int
    tasks: Tasks
    offsets: dict[str, list[float]]
    notes: dict[str, Any]
    sha256: dict[str, str]


def save_checkpoint(model: Model[Any], recipe: str, seed: int, folder: Path) -> None:
    state = State().add("model", model.state())
    if model.correction:
        state.add("correction", model.correction.state(model.tasks))
    files = {
        WEIGHTS: save({name: np.array(array, order="C") for name, array in state.arrays.items()}),
        EXTRAS: json.dumps(state.extras).encode(),
    }
    manifest = {
        "format_version": FORMAT_VERSION,
        "recipe": recipe,
        "settings": model.settings.model_dump(mode="json"),
        "seed": seed,
        "tasks": [task.to_json() for task in model.tasks],
        "offsets": {name: offsets.tolist() for name, offsets in model.offsets.items()},
        "notes": model.notes,
        "sha256": {name: hashlib.sha256(content).hexdigest() for name, content in files.items()},
    }
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in {**files, MANIFEST: json.dumps(manifest, indent=2).encode() + b"\n"}.items():
        (folder / name).write_bytes(content)


@contextmanager
def _reporting_damage(folder: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, KeyError, TypeError, AttributeError, RuntimeError, SafetensorError) as error:
        cause = f"it lacks the entry {error}" if isinstance(error, KeyError) else first_line(error)
        raise HatevizError(
            f"The checkpoint in {folder} is damaged: {cause}.\nCopy it again, or train it anew."
        ) from error


def read_manifest(folder: Path) -> Manifest:
    if not (folder / MANIFEST).is_file():
        raise HatevizError(f"{folder} is not a hateviz checkpoint: it has no {MANIFEST}. Check the path.")
    with _reporting_damage(folder):
        data = json.loads((folder / MANIFEST).read_bytes())
        if data["format_version"] > FORMAT_VERSION:
            raise HatevizError(
                f"The checkpoint in {folder} has format {data['format_version']}, and this hateviz reads up to "
                f"{FORMAT_VERSION}. Upgrade hateviz."
            )
        tasks = tuple(map(Task.from_json, data["tasks"]))
        return Manifest(
            data["recipe"], data["settings"], data["seed"], tasks, data["offsets"], data["notes"], data["sha256"]
        )


def load_checkpoint(folder: Path) -> Model[Any]:
    manifest = read_manifest(folder)
    model_class = loadable_class(manifest.recipe)
    with _reporting_damage(folder):
        for name in (WEIGHTS, EXTRAS):
            with (folder / name).open("rb") as file:
                if hashlib.file_digest(file, "sha256").hexdigest() != manifest.sha256[name]:
                    raise ValueError(f"{name} does not match its checksum")
        model = model_class(manifest.tasks, model_class.settings_class.parse(manifest.settings))
        state = State(load_file(folder / WEIGHTS), json.loads((folder / EXTRAS).read_bytes()))
        model.restore(state.part("model"))
        if "correction" in state.extras:
            from hateviz.models.adapt.correction import Correction  # brings SciPy, which the first page does without

            model.correction = Correction.restore(state.part("correction"), model.tasks)
        model.offsets = {task.name: np.reshape(manifest.offsets[task.name], len(task.classes)) for task in model.tasks}
        model.notes = manifest.notes
        if any(z.shape != (1, len(model.offsets[name])) for name, z in model.logits([""]).items()):
            raise ValueError("its weights do not fit its classes")
    return model


def fingerprints(texts: Iterable[str]) -> Ints:
    digests = b"".join(hashlib.blake2b(text.encode(errors="replace"), digest_size=8).digest() for text in texts)
    return np.frombuffer(digests, dtype="<i8")


def seen_texts(fitted: Iterable[str], tuned: Iterable[str]) -> Seen:
    return {"fitted": fingerprints(fitted), "tuned": fingerprints(tuned), "adapted": fingerprints([])}


def save_seen(folder: Path, seen: Seen) -> None:
    (folder / SEEN).write_bytes(save({use: np.unique(hashes) for use, hashes in seen.items()}))


def load_seen(folder: Path) -> Seen | None:
    if not (folder / SEEN).is_file():
        return None
    with _reporting_damage(folder):
        stored = load_file(folder / SEEN)
        return {use: stored[use] for use in seen_texts([], [])}


def copy_checkpoint(source: Path, target: Path, offsets: Scores | None = None) -> None:
    """Only the checkpoint's own files. `offsets` are added to its logits."""
    target.mkdir(parents=True)
    for name in (MANIFEST, WEIGHTS, EXTRAS, *([SEEN] if (source / SEEN).is_file() else [])):
        shutil.copyfile(source / name, target / name)
    if offsets:
        manifest = json.loads((source / MANIFEST).read_bytes())
        manifest["offsets"] |= {task: (added + manifest["offsets"][task]).tolist() for task, added in offsets.items()}
        (target / MANIFEST).write_text(json.dumps(manifest, indent=2) + "\n", encoding="utf-8")

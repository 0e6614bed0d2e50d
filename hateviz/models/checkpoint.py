"""A checkpoint is a folder of JSON and safetensors. Opening one runs none of it."""

import hashlib
import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file, save

from hateviz.errors import HatevizError, first_line
from hateviz.models.base import Model, State
from hateviz.models.recipes import loadable_class
from hateviz.schema import Ints, Task, Tasks

FORMAT_VERSION = 1
MANIFEST, WEIGHTS, EXTRAS, SEEN, CARD = (
    "hateviz.json",
    "weights.safetensors",
    "extras.json",
    "seen.safetensors",
    "README.md",
)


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
    state = model.state()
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
        model.restore(State(load_file(folder / WEIGHTS), json.loads((folder / EXTRAS).read_bytes())))
        model.offsets = {task.name: np.reshape(manifest.offsets[task.name], len(task.classes)) for task in model.tasks}
        model.notes = manifest.notes
        if any(z.shape != (1, len(model.offsets[name])) for name, z in model.logits([""]).items()):
            raise ValueError("its weights do not fit its classes")
    return model


def fingerprints(texts: Iterable[str]) -> Ints:
    digests = b"".join(hashlib.blake2b(text.encode(errors="replace"), digest_size=8).digest() for text in texts)
    return np.frombuffer(digests, dtype="<i8")


def save_seen(folder: Path, fitted: Iterable[str], tuned: Iterable[str]) -> None:
    """Hashes of the texts that a model saw, so that a score on them is marked in any workspace."""
    (folder / SEEN).write_bytes(
        save({"fitted": np.unique(fingerprints(fitted)), "tuned": np.unique(fingerprints(tuned))})
    )


def load_seen(folder: Path) -> tuple[Ints, Ints] | None:
    if not (folder / SEEN).is_file():
        return None
    with _reporting_damage(folder):
        seen = load_file(folder / SEEN)
        return seen["fitted"], seen["tuned"]

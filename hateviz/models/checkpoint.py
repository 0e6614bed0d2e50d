"""A checkpoint is a folder of JSON and safetensors. Opening one runs none of it."""

import hashlib
import json
import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple
from unicodedata import normalize

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file, save

from hateviz.errors import HatevizError, first_line
from hateviz.features.state import State
from hateviz.models.protocol import Model, Savable, ignored_terms
from hateviz.models.recipes.registry import find_recipe
from hateviz.models.wrappers import Adapted, unwrap, with_offsets
from hateviz.schema import Bools, Ints, Task, Tasks
from hateviz.text.context import text_of
from hateviz.text.normalization import composed
from hateviz.text.steps import BY_SIGN
from hateviz.text.words import CUTTING

FORMAT_VERSION = 2
"""Format 2 adds terms to ignore. A checkpoint without any is still written in format 1, which every release reads."""
MANIFEST = "hateviz.json"
WEIGHTS = "weights.safetensors"
EXTRAS = "extras.json"
SEEN = "seen.safetensors"
CARD = "README.md"
FINE_TUNED = "hugging-face"
"""Stands in the place of a recipe for a classifier that came ready-made."""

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
    word_cutting: str | None = None
    """None in a checkpoint from before scripts without spaces were cut into words."""

    @property
    def settings_as_trained(self) -> dict[str, Any]:
        if self.word_cutting or "steps" not in self.settings:
            return self.settings
        return self.settings | {"steps": [BY_SIGN, *self.settings["steps"]]}


class Checkpoint(NamedTuple):
    model: Model
    manifest: Manifest


def can_save(model: Model) -> bool:
    return isinstance(unwrap(model).base, Savable)


def save_checkpoint(model: Model, recipe: str, seed: int, folder: Path) -> None:
    base, correction, offsets = unwrap(model)
    if not isinstance(base, Savable):
        raise HatevizError("This model can only predict, so it has no weights to save.")
    state = State().add("model", base.state())
    if correction:
        state.add("correction", correction.state(base.tasks))
    files = {
        WEIGHTS: save({name: np.array(array, order="C") for name, array in state.arrays.items()}),
        EXTRAS: json.dumps(state.extras).encode(),
    }
    manifest = {
        "format_version": FORMAT_VERSION if ignored_terms(model) else 1,
        "recipe": recipe,
        "settings": base.settings.model_dump(mode="json"),
        "seed": seed,
        "tasks": [task.to_json() for task in base.tasks],
        "offsets": {task.name: offsets.get(task.name, np.zeros(len(task.classes))).tolist() for task in base.tasks},
        "notes": base.notes,
        "word_cutting": CUTTING,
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
        described = data["recipe"], data["settings"], data["seed"], tasks, data["offsets"], data["notes"]
        return Manifest(*described, data["sha256"], data.get("word_cutting"))


def _model_class(recipe: str) -> Any:
    if recipe != FINE_TUNED:
        return find_recipe(recipe).model_class
    from hateviz.models.external.hugging_face import HuggingFaceClassifier  # needs torch

    return HuggingFaceClassifier


def read_checkpoint(folder: Path, connect: Callable[[Tasks], Any] | None = None) -> Checkpoint:
    """`connect` makes the base model where that is outside the checkpoint. Such a model is not tried out."""
    manifest = read_manifest(folder)
    model_class: Any = None if connect else _model_class(manifest.recipe)
    tasks = manifest.tasks
    with _reporting_damage(folder):
        for name in (WEIGHTS, EXTRAS):
            with (folder / name).open("rb") as file:
                if hashlib.file_digest(file, "sha256").hexdigest() != manifest.sha256[name]:
                    raise ValueError(f"{name} does not match its checksum")
        state = State(load_file(folder / WEIGHTS), json.loads((folder / EXTRAS).read_bytes()))
        base = (
            connect(tasks)
            if connect
            else model_class(tasks, model_class.settings_class.parse(manifest.settings_as_trained))
        )
        base.restore(state.part("model"))
        base.notes = manifest.notes
        offsets = {task.name: np.reshape(manifest.offsets[task.name], len(task.classes)) for task in tasks}
        if not connect and any(z.shape != (1, len(offsets[task])) for task, z in base.logits([""]).items()):
            raise ValueError("its weights do not fit its classes")
        model: Model = base
        if "correction" in state.extras:
            from hateviz.models.adapt.correction import Correction  # brings SciPy, which the first page does without

            model = Adapted(base, Correction.restore(state.part("correction"), tasks))
    return Checkpoint(with_offsets(model, offsets), manifest)


def _hashes(texts: Iterable[str]) -> Ints:
    digests = b"".join(hashlib.blake2b(text.encode(errors="replace"), digest_size=8).digest() for text in texts)
    return np.frombuffer(digests, dtype="<i8")


def fingerprints(texts: Iterable[str]) -> Ints:
    return _hashes(map(composed, texts))


def seen_by_use(seen: Seen, texts: Sequence[str]) -> dict[str, Bools]:
    """Which of the texts each use had. Earlier checkpoints hashed a text as it stood, so each spelling is tried."""
    canonical = list(map(composed, texts))
    spellings = np.stack([_hashes(form) for form in (canonical, texts, (normalize("NFD", t) for t in canonical))])
    return {use: np.isin(spellings, hashes).sum(axis=0) > 0 for use, hashes in seen.items()}


def seen_texts(fitted: Iterable[str], tuned: Iterable[str]) -> Seen:
    """Without their context, which another dataset with the same texts may lack."""
    uses = {"fitted": fitted, "tuned": tuned, "adapted": []}
    return {use: fingerprints(map(text_of, texts)) for use, texts in uses.items()}


def save_seen(folder: Path, seen: Seen) -> None:
    (folder / SEEN).write_bytes(save({use: np.unique(hashes) for use, hashes in seen.items()}))


def load_seen(folder: Path) -> Seen | None:
    if not (folder / SEEN).is_file():
        return None
    with _reporting_damage(folder):
        stored = load_file(folder / SEEN)
        return {use: stored[use] for use in seen_texts([], [])}


def copy_checkpoint(source: Path, target: Path) -> None:
    """Only the checkpoint's own files."""
    target.mkdir(parents=True)
    for name in (MANIFEST, WEIGHTS, EXTRAS, *([SEEN] if (source / SEEN).is_file() else [])):
        shutil.copyfile(source / name, target / name)

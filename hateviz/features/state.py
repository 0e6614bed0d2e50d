"""What a model has learned, as arrays and JSON; and a place to keep arrays between trainings."""

import hashlib
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.numpy import load_file, save_file

from hateviz.errors import HatevizError
from hateviz.formats.files import atomic_write

_CACHE_BYTES = 512 << 20


@dataclass
class State:
    """The two forms that can be shared without running code."""

    arrays: dict[str, NDArray[Any]] = field(default_factory=dict)
    extras: dict[str, Any] = field(default_factory=dict)

    def add(self, name: str, part: "State") -> Self:
        self.arrays |= {f"{name}/{key}": array for key, array in part.arrays.items()}
        self.extras[name] = part.extras
        return self

    def part(self, name: str) -> "State":
        prefix = f"{name}/"
        arrays = {key.removeprefix(prefix): a for key, a in self.arrays.items() if key.startswith(prefix)}
        return State(arrays, self.extras.get(name, {}))


def digest(parts: Iterable[str]) -> str:
    hashed = hashlib.blake2b(digest_size=16)
    for part in parts:
        hashed.update(f"{len(part)}:{part}".encode(errors="replace"))
    return hashed.hexdigest()


@dataclass(frozen=True)
class DiskCache:
    """Work that a retraining need not do again. Anything in it may vanish at any time."""

    folder: Path | None = None
    recall: bool = False
    """A first training only writes, so that its result depends on nothing that came before."""

    def get(self, key: str) -> State | None:
        with suppress(OSError, SafetensorError):
            if self.folder and self.recall:
                return State(load_file(self.folder / key))
        return None

    def put(self, key: str, state: State) -> None:
        if not self.folder:
            return
        with suppress(OSError, SafetensorError, HatevizError):
            with atomic_write(self.folder / key) as draft:
                save_file({name: np.ascontiguousarray(array) for name, array in state.arrays.items()}, draft)
            used = 0
            for file in sorted(self.folder.iterdir(), key=lambda file: -file.stat().st_mtime):
                if (used := used + file.stat().st_size) > _CACHE_BYTES:
                    file.unlink()

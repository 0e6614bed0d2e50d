"""Uploaded files, put on disk for the readers."""

import re
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from hateviz.errors import HatevizError, quoted


def save_uploads(uploads: Sequence[Any], folder: Path) -> Path:
    """One file, or the folder of several. A browser can send any name, so only its plain end is kept."""
    folder.mkdir(parents=True, exist_ok=True)
    names: set[str] = set()
    for upload in uploads:
        path = folder / (re.sub(r"[^\w.\- ]", "_", re.split(r"[/\\]", upload.name)[-1])[-100:].lstrip(". ") or "upload")
        if path.name.casefold() in names:
            raise HatevizError(f"Two of the files are called {quoted(path.name)}. Remove one, or rename it.")
        names.add(path.name.casefold())
        path.write_bytes(upload.getbuffer())
    return path if len(uploads) == 1 else folder


@contextmanager
def on_disk(uploads: Sequence[Any]) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        yield save_uploads(uploads, Path(folder))

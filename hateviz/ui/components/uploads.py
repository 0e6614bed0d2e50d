"""Uploaded files, put on disk for the readers."""

import re
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any


def save_uploads(uploads: Sequence[Any], folder: Path) -> Path:
    """One file, or the folder of several. A browser can send any name, so only its plain end is kept."""
    folder.mkdir(parents=True, exist_ok=True)
    for upload in uploads:
        path = folder / (re.sub(r"[^\w.\- ]", "_", re.split(r"[/\\]", upload.name)[-1])[-100:].lstrip(". ") or "upload")
        path.write_bytes(upload.getbuffer())
    return path if len(uploads) == 1 else folder


@contextmanager
def on_disk(uploads: Sequence[Any]) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        yield save_uploads(uploads, Path(folder))

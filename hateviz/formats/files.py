"""Opening users' files with a clear refusal, and writing so that nothing is ever half written."""

import os
import shutil
import time
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from hateviz.errors import HatevizError

_DAY = 24 * 3600


def existing_file(path: Path) -> Path:
    if path.is_dir():
        raise HatevizError(f"{path} is a folder. Name a file in it.")
    if not path.is_file():
        raise HatevizError(f"There is no file {path}. Check the path.")
    if not os.access(path, os.R_OK):
        raise HatevizError(f"{path} cannot be read. Check its permissions.")
    return path


@contextmanager
def atomic_write(target: Path) -> Iterator[Path]:
    """A path beside the target, for a file or a folder, that becomes the target if all goes well."""
    draft = target.parent / f".{uuid.uuid4().hex[:12]}.part{target.suffix}"
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        yield draft
        if draft.is_dir() and target.is_dir():
            target.rmdir()  # refuses unless empty
        draft.replace(target)
    except OSError as error:
        cause = error.strerror or error
        raise HatevizError(f"Could not write {target}: {cause}. Free some space or choose another place.") from error
    finally:
        if draft.is_dir():
            shutil.rmtree(draft, ignore_errors=True)
        elif draft.exists():
            draft.unlink()


def sweep(folders: Iterable[Path]) -> None:
    """Delete those that are too old for anybody to be using them still."""
    for folder in folders:
        with suppress(OSError):
            if time.time() - folder.stat().st_mtime > _DAY:
                shutil.rmtree(folder)

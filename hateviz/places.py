"""Where things are on disk."""

import os
from pathlib import Path

from platformdirs import user_data_path

from hateviz.errors import HatevizError

_PACKAGE = Path(__file__).resolve().parent

SHIPPED = _PACKAGE if (_PACKAGE / "app.py").is_file() else _PACKAGE.parent
"""Holds `app.py`, `pages/` and `checkpoints/`: the package in a wheel, the repository in a checkout."""


def given_path(given: str | os.PathLike[str]) -> Path:
    """A path as a user gave it. `Path.expanduser` raises on a name such as `~$posts.xlsx`, and this leaves it be."""
    if not isinstance(given, str | os.PathLike):
        raise HatevizError(f"A path is needed here, and a {type(given).__name__} was given.")
    return Path(os.path.expanduser(given))  # noqa: PTH111


def workspace_folder(given: str | os.PathLike[str] | None = None) -> Path:
    chosen = given or os.environ.get("HATEVIZ_WORKSPACE") or user_data_path("hateviz", appauthor=False)
    return given_path(chosen).resolve()

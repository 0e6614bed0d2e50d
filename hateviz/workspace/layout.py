"""The files that make up a workspace, and the check that keeps users' outputs off them."""

import os
from fnmatch import fnmatchcase
from pathlib import Path

from hateviz.errors import HatevizError
from hateviz.places import given_path

DATABASE_FILE = "hateviz.db"
CHECKPOINTS, RESOURCES, CACHE, LOGS, LOCKS, UPGRADES = "checkpoints", "resources", "cache", "logs", "locks", "backups"
_OWN = (CHECKPOINTS, RESOURCES, CACHE, LOGS, LOCKS, *(DATABASE_FILE + end for end in ("", "-wal", "-shm", "-journal")))


def copy_before_upgrade(folder: Path, version: int | str) -> Path:
    return folder / UPGRADES / f"format-{version}.db"


def _real(path: Path) -> Path:
    """Without links, and without case, which the usual disks of macOS and Windows ignore."""
    return Path(os.path.realpath(path).casefold())


def _belongs_to(folder: Path, target: Path) -> bool:
    upgrades = _real(folder / UPGRADES)
    return (
        target in (_real(folder), upgrades)
        or any(target.is_relative_to(_real(folder / name)) for name in _OWN)
        or (target.parent == upgrades and fnmatchcase(target.name, copy_before_upgrade(folder, "*").name))
    )


def output_path(path: str | os.PathLike[str], workspace: Path | None = None) -> Path:
    """Where a user wants a file or folder written. Refuses the own files of `workspace`, and of any other."""
    target = given_path(path)
    real = Path(os.path.realpath(target))
    above = {real, *real.parents, *target.absolute().parents}
    workspaces = [folder for folder in above if os.path.isfile(folder / DATABASE_FILE)]  # noqa: PTH113 - never raises
    for folder in filter(None, (workspace, *workspaces)):
        if _belongs_to(folder, _real(target)):
            raise HatevizError(
                f"{target} belongs to the workspace {folder}, and writing there could destroy it. Choose another place."
            )
    return target

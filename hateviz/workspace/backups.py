"""A whole workspace in one file, and back."""

import os
import re
import shutil
import socket
import tempfile
import time
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import psutil

from hateviz.errors import HatevizError, first_line, quoted
from hateviz.formats.files import atomic_write, existing_file
from hateviz.naming import operation, option
from hateviz.places import workspace_folder
from hateviz.progress import SILENT, Progress
from hateviz.results.workspace import Restored
from hateviz.store import copying, runs
from hateviz.store.database import Database
from hateviz.workspace.layout import CHECKPOINTS, DATABASE_FILE, RESOURCES
from hateviz.workspace.storage import Storage

_BLOCK = 1 << 22
_FILE_NAME = r"[^./\\:\x00-\x1f\ud800-\udfff][^/\\:\x00-\x1f\ud800-\udfff]*"
_MEMBER = re.compile(rf"{re.escape(DATABASE_FILE)}|(?:{CHECKPOINTS}/\w+|{RESOURCES})/{_FILE_NAME}")
"""What `backup` packs and `restore` unpacks. Neither takes anything else, so a stray file cannot part them."""


@contextmanager
def _scratch_folder(parent: Path) -> Iterator[Path]:
    """It bears its process's name, so that the next backup can clear away what a killed one left."""
    prefix = f".hateviz-backup-{zlib.crc32(socket.gethostname().encode()):x}-"
    for left in parent.glob(f"{prefix}*"):
        pid = left.name.removeprefix(prefix).partition("-")[0]
        if pid.isdecimal() and not psutil.pid_exists(int(pid)):
            shutil.rmtree(left, ignore_errors=True)
    with tempfile.TemporaryDirectory(prefix=f"{prefix}{os.getpid()}-", dir=parent) as folder:
        yield Path(folder)


def _files_beside(storage: Storage, database_copy: Path) -> dict[str, Path]:
    """The resources, and the checkpoints of that database's runs, by their names in the backup."""
    with closing(Database(database_copy)) as database, database.read() as tx:
        checkpoints = {run.name: storage.checkpoint(run) for run in runs.every(tx) if run.provenance.checkpoint}
    if lost := [name for name, folder in checkpoints.items() if not folder.is_dir()]:
        raise HatevizError(f"The checkpoint of {quoted(lost[0])} is gone. Delete that run, and back up again.")
    files = (file for folder in (*checkpoints.values(), storage.resources) for file in sorted(folder.glob("*")))
    named = {file.relative_to(storage.folder).as_posix(): file for file in files if file.is_file()}
    return {name: file for name, file in named.items() if _MEMBER.fullmatch(name)}


def backup(storage: Storage, path: str | os.PathLike[str], progress: Progress = SILENT) -> None:
    """The database at one moment, with the checkpoints of the runs that it had then."""
    target = storage.output_path(path)
    if os.path.isdir(target):  # noqa: PTH112 - never raises
        raise HatevizError(f"{target} is a folder. Name the file to write, such as {target / 'backup.zip'}.")
    with atomic_write(target) as draft, _scratch_folder(target.parent) as scratch:
        copy, packed = scratch / DATABASE_FILE, scratch / "backup.zip"
        copying.snapshot(storage.db, copy, progress.between(0, 0.2))
        files = _files_beside(storage, copy)
        with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, compresslevel=1, strict_timestamps=False) as archive:
            with copy.open("rb") as plain, archive.open(DATABASE_FILE, "w", force_zip64=True) as member:
                while member.write(plain.read(_BLOCK)):
                    progress(0.2 + 0.7 * plain.tell() / copy.stat().st_size, "Packing the database")
            for index, (name, file) in enumerate(files.items()):
                progress(0.9 + 0.1 * index / len(files), "Packing the checkpoints")
                archive.write(file, name, zipfile.ZIP_STORED)
        packed.rename(draft)


def restore(source: Path, place: str | os.PathLike[str] | None, replace: bool, progress: Progress) -> Restored:
    """With `replace`, a workspace that is there is moved aside, never deleted."""
    folder = workspace_folder(place)
    in_use = folder.exists() and (not folder.is_dir() or any(folder.iterdir()))
    if in_use and not (replace and (folder / DATABASE_FILE).is_file()):
        raise HatevizError(
            f"{folder} is not empty. Restore into a new folder; "
            f"or, if it is a workspace, stop the app and give {option('replace', True)}."
        )
    aside = folder.with_name(f"{folder.name}-before-{time.strftime('%Y%m%d-%H%M%S')}") if in_use else None
    with atomic_write(folder) as draft:
        _unpack(existing_file(source), draft, progress)
        with closing(Database(draft / DATABASE_FILE)) as database:
            if not database.format_version():
                raise HatevizError(f"{source.name} holds no workspace. Give a file that {operation('backup')} wrote.")
            database.use_write_ahead_log()
        if aside:
            folder.rename(aside)
    return {"path": str(folder), "moved_aside": str(aside) if aside else None}


def _is_stray(name: str) -> bool:
    """Release 0.1 packed whatever lay among the checkpoints. That is passed over."""
    return name.startswith((f"{CHECKPOINTS}/", f"{RESOURCES}/")) and ".." not in name.split("/")


def _unpack(source: Path, folder: Path, progress: Progress) -> None:
    try:
        with zipfile.ZipFile(source) as archive:
            names = list(filter(_MEMBER.fullmatch, archive.namelist()))
            if DATABASE_FILE not in names or not all(map(_is_stray, set(archive.namelist()).difference(names))):
                raise zipfile.BadZipFile("it holds other files")
            done, size = 0, sum(member.file_size for member in archive.infolist())
            if size > shutil.disk_usage(folder.parent).free:
                raise HatevizError(f"{source.name} would not fit on this disk. Free some space.")
            for name in names:
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                with archive.open(name) as packed, (folder / name).open("wb") as file:
                    while block := packed.read(_BLOCK):
                        done += file.write(block)
                        progress(done / size, "Unpacking")
    except (zipfile.BadZipFile, zlib.error, EOFError) as error:
        raise HatevizError(
            f"{source.name} is not a whole hateviz backup: {first_line(error)}. Copy it again."
        ) from error


def copy_to_server(storage: Storage, url: str, progress: Progress = SILENT) -> None:
    with closing(Database(url)) as target:
        copying.copy_database(storage.db, target, progress)

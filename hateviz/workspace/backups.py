"""A whole workspace in one file, and back."""

import os
import re
import shutil
import tempfile
import time
import zipfile
import zlib
from contextlib import closing
from pathlib import Path

from hateviz.errors import HatevizError, first_line, quoted
from hateviz.formats.files import atomic_write, existing_file
from hateviz.naming import operation, option
from hateviz.places import workspace_folder
from hateviz.progress import SILENT, Progress
from hateviz.results.workspace import Restored
from hateviz.store import copying, runs
from hateviz.store.database import Database
from hateviz.workspace.storage import CHECKPOINTS, DATABASE_FILE, RESOURCES, Storage

_BLOCK = 1 << 22
_MEMBER = re.compile(rf"{re.escape(DATABASE_FILE)}|(?:{CHECKPOINTS}/\w+|{RESOURCES})/\w[\w.]*")


def backup(storage: Storage, target: Path, progress: Progress = SILENT) -> None:
    """The database at one moment, with the checkpoints of the runs that it had then."""
    with atomic_write(target) as draft, tempfile.TemporaryDirectory(dir=target.parent) as scratch:
        copy = Path(scratch) / DATABASE_FILE
        copying.snapshot(storage.db, copy, progress.between(0, 0.2))
        with closing(Database(copy)) as database, database.read() as tx:
            with_model = [run for run in runs.every(tx) if run.provenance.checkpoint]
        if lost := [run.name for run in with_model if not storage.checkpoint(run).is_dir()]:
            raise HatevizError(
                f"The checkpoint of {quoted(lost[0])} is gone. "
                f"Delete that run if it is still listed, and back up again."
            )
        folders = (*map(storage.checkpoint, with_model), storage.resources)
        files = [file for folder in folders for file in sorted(folder.glob("[!.]*"))]
        with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, compresslevel=1, strict_timestamps=False) as archive:
            with copy.open("rb") as plain, archive.open(DATABASE_FILE, "w", force_zip64=True) as packed:
                while packed.write(plain.read(_BLOCK)):
                    progress(0.2 + 0.7 * plain.tell() / copy.stat().st_size, "Packing the database")
            for index, file in enumerate(files):
                progress(0.9 + 0.1 * index / len(files), "Packing the checkpoints")
                archive.write(file, file.relative_to(storage.folder).as_posix(), zipfile.ZIP_STORED)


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


def _unpack(source: Path, folder: Path, progress: Progress) -> None:
    try:
        with zipfile.ZipFile(source) as archive:
            if DATABASE_FILE not in archive.namelist() or not all(map(_MEMBER.fullmatch, archive.namelist())):
                raise zipfile.BadZipFile("it holds other files")
            done, size = 0, sum(member.file_size for member in archive.infolist())
            if size > shutil.disk_usage(folder.parent).free:
                raise HatevizError(f"{source.name} would not fit on this disk. Free some space.")
            for name in archive.namelist():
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

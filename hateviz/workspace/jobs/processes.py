"""Long work in a process of its own, so that the app stays usable and a reload loses nothing."""

import os
import shutil
import socket
import subprocess
import sys
import threading
import time
import uuid
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

from hateviz.errors import HatevizError
from hateviz.formats.files import sweep
from hateviz.store import jobs
from hateviz.store.jobs import CANCELLED, FAILED, RUNNING, Job
from hateviz.workspace.layout import LOGS
from hateviz.workspace.runs import registry
from hateviz.workspace.storage import Storage

_SECONDS_TO_START = 60
_SECONDS_TO_DIE = 2
_UPLOADS = "uploads"
_LOG_BYTES = 8000


def log_file(storage: Storage, number: int) -> Path:
    return storage.folder / LOGS / f"job-{number}.log"


def _identity(process: psutil.Process) -> dict[str, Any]:
    """A process id alone can come round again."""
    return {"host": socket.gethostname(), "pid": process.pid, "born": process.create_time()}


def start(storage: Storage, kind: str, title: str, arguments: dict[str, Any]) -> int:
    """Refused while another job does the same work or makes a run of the same name."""
    recent(storage)  # so that a dead job is not in the way
    with storage.db.write() as tx:
        others, number = jobs.running(tx), jobs.add(tx, kind, title, arguments)
        job = jobs.find(tx, number)
        for other in others:
            if job and job.run_name and job.run_name == other.run_name:
                raise registry.name_in_progress(job.run_name)
            if job and (job.kind, job.arguments) == (other.kind, other.arguments):
                raise HatevizError(f"{other.title} is under way already.")
    package_parent = str(Path(__file__).resolve().parents[3])
    environment = os.environ | {
        "HATEVIZ_DATABASE_URL": storage.database_url or "",
        "PYTHONPATH": os.pathsep.join(filter(None, [package_parent, os.environ.get("PYTHONPATH")])),
        "PYTHONUTF8": "1",
        "OMP_WAIT_POLICY": os.environ.get("OMP_WAIT_POLICY", "PASSIVE"),  # spinning threads would starve the app
    }
    log_file(storage, number).parent.mkdir(exist_ok=True)
    with log_file(storage, number).open("wb") as log:
        command = [sys.executable, "-P", "-m", "hateviz.workspace.jobs.worker", str(storage.folder), str(number)]
        child = psutil.Popen(
            command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, env=environment, start_new_session=True
        )
    with storage.db.write() as tx:
        jobs.update_running(tx, number, process=_identity(child))
    threading.Thread(target=child.wait, daemon=True).start()
    return number


def restart(storage: Storage, job: Job) -> None:
    start(storage, job.kind, job.title, job.arguments)
    _forget(storage, job)


def _process(job: Job) -> psutil.Process | None:
    with suppress(psutil.Error):
        if job.process and job.process["host"] == socket.gethostname():
            process = psutil.Process(job.process["pid"])
            if abs(process.create_time() - job.process["born"]) < 2 and process.status() != psutil.STATUS_ZOMBIE:
                return process
    return None


def _is_dead(job: Job) -> bool:
    return job.state == RUNNING and (
        _process(job) is None if job.process else time.time() - job.created > _SECONDS_TO_START
    )


def recent(storage: Storage, most: int = 20) -> list[Job]:
    """Newest first. One whose process has gone is marked as failed."""
    with storage.db.read() as tx:
        newest = jobs.newest(tx, most)
    if dead := [job for job in newest if _is_dead(job)]:
        registry.remove_abandoned_drafts(storage)
        with storage.db.write() as tx:
            for job in dead:
                jobs.update_running(
                    tx, job.id, state=FAILED, message="Its process ended early: it was killed, or ran out of memory."
                )
            return jobs.newest(tx, most)
    return newest


def cancel(storage: Storage, job: Job) -> None:
    with storage.db.write() as tx:
        was_running = jobs.update_running(tx, job.id, state=CANCELLED, message="Cancelled")
        if was_running and (process := _process(job)):
            with suppress(psutil.Error):
                process.kill()
                process.wait(_SECONDS_TO_DIE)
    registry.remove_abandoned_drafts(storage)


def new_upload_folder(storage: Storage) -> Path:
    """For files that a job reads as its `source`. They stay until it is done or dismissed, or for a day."""
    sweep((storage.folder / _UPLOADS).glob("*"))
    return storage.folder / _UPLOADS / uuid.uuid4().hex


def remove_upload(storage: Storage, job: Job) -> None:
    for folder in (storage.folder / _UPLOADS).glob("*"):
        if str(folder) == job.arguments.get("source"):
            shutil.rmtree(folder, ignore_errors=True)


def dismiss(storage: Storage, job: Job) -> None:
    _forget(storage, job)
    remove_upload(storage, job)


def _forget(storage: Storage, job: Job) -> None:
    with storage.db.write() as tx:
        jobs.delete(tx, job.id)
    log_file(storage, job.id).unlink(missing_ok=True)


def log(storage: Storage, job: Job) -> str:
    with suppress(OSError):
        return log_file(storage, job.id).read_bytes()[-_LOG_BYTES:].decode(errors="replace")
    return ""

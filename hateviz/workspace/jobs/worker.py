"""The process that does one background job."""

import sys
import time
import traceback
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import asdict
from typing import Any

import psutil

from hateviz.errors import HatevizError, first_line
from hateviz.naming import named_by
from hateviz.places import given_path
from hateviz.progress import Progress, Update
from hateviz.results.connections import ConnectedRun
from hateviz.results.runs import NewRun, TrainedRun
from hateviz.store import jobs
from hateviz.workspace import fetching
from hateviz.workspace.connections.connection import Target
from hateviz.workspace.connections.consent import asking
from hateviz.workspace.diagnostics import explanations
from hateviz.workspace.jobs.messages import DeferredNaming, filled_in
from hateviz.workspace.jobs.processes import remove_upload
from hateviz.workspace.models import connecting, external_models
from hateviz.workspace.runs import training
from hateviz.workspace.runs.plans import TrainRequest
from hateviz.workspace.scope import open_scope
from hateviz.workspace.storage import Storage

_SECONDS_BETWEEN_REPORTS = 0.7

Arguments = dict[str, Any]


def _survey(storage: Storage, arguments: Arguments, progress: Progress) -> Arguments:
    with asking():
        return {"best": explanations.explain_split(open_scope(storage, **arguments), progress).best}


def _train(storage: Storage, arguments: Arguments, progress: Progress) -> TrainedRun:
    return training.train(storage, TrainRequest(**arguments), progress)


def _fetch(storage: Storage, arguments: Arguments, progress: Progress) -> Mapping[str, object]:
    return fetching.fetch(storage, arguments["name"], arguments["source"] and given_path(arguments["source"]), progress)


def _add_checkpoint(storage: Storage, arguments: Arguments, progress: Progress) -> NewRun:
    return external_models.add_checkpoint(storage, **arguments, progress=progress)


def _apply(storage: Storage, arguments: Arguments, progress: Progress) -> NewRun:
    model_task = arguments.pop("own_task")  # its name in the jobs that workspaces have stored
    with asking(print, progress):
        return {"run": external_models.apply_run(storage, **arguments, model_task=model_task, progress=progress).name}


def _connect(storage: Storage, arguments: Arguments, progress: Progress) -> ConnectedRun:
    """A job allows nothing, since it may have come with the workspace."""
    scope, target = open_scope(storage, arguments.pop("dataset"), task=arguments.pop("task")), arguments.pop("target")
    request = connecting.Request(source=Target(**target) if target else None, **arguments)
    with asking(print, progress):
        return connecting.carry_out(connecting.plan(scope, request))


_OPERATIONS: dict[str, Callable[[Storage, Arguments, Progress], Mapping[str, object]]] = {
    "train": _train,
    "fetch": _fetch,
    "checkpoint": _add_checkpoint,
    "apply": _apply,
    "connect": _connect,
    "survey": _survey,
}


def work(storage: Storage, number: int) -> None:
    curve: list[dict[str, Any]] = []
    last_report = 0.0

    def save(**values: Any) -> None:
        with storage.db.write() as tx:
            if not jobs.update_running(tx, number, curve=curve, **values):
                raise SystemExit("Cancelled")

    def report(update: Update) -> None:
        nonlocal last_report
        if update.point:
            curve.append(asdict(update.point))
            print(update.message, curve[-1], flush=True)
        if update.point or time.monotonic() - last_report > _SECONDS_BETWEEN_REPORTS:
            save(fraction=update.fraction, message=update.message)
            last_report = time.monotonic()

    with storage.db.read() as tx:
        job = jobs.find(tx, number)
    assert job
    print(job.title, flush=True)
    try:
        with named_by(DeferredNaming()):
            result = _OPERATIONS[job.kind](storage, job.arguments, Progress(report))
        remove_upload(storage, job)
        save(state=jobs.DONE, result=result, fraction=1.0, message="Done")
    except HatevizError as error:
        print(filled_in(str(error)))
        save(state=jobs.FAILED, message=str(error))
    except Exception as error:  # noqa: BLE001 - whatever happened, the page must be able to say so
        traceback.print_exc()
        save(state=jobs.FAILED, message=f"It stopped on an error in hateviz: {first_line(error)}. The log has more.")


if __name__ == "__main__":
    with suppress(psutil.Error):  # the app comes first
        psutil.Process().nice(getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", 10))
    work(Storage(sys.argv[1]), int(sys.argv[2]))

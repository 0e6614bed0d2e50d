"""The process that does one background job."""

import sys
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict
from typing import Any

import psutil

from hateviz.errors import HatevizError, first_line
from hateviz.places import given_path
from hateviz.progress import Progress, Update
from hateviz.store import jobs
from hateviz.workspace import explaining, fetching, outside, training
from hateviz.workspace.home import Home
from hateviz.workspace.plans import Request
from hateviz.workspace.view import open_view

_SECONDS_BETWEEN_REPORTS = 0.7

Arguments = dict[str, Any]


def _survey(home: Home, arguments: Arguments, progress: Progress) -> Arguments:
    return {"best": explaining.survey_split(open_view(home, **arguments), progress, afresh=True).best}


def _apply(home: Home, arguments: Arguments, progress: Progress) -> Arguments:
    view = open_view(home, run=arguments.pop("run"), task=arguments.pop("own_task"))
    return {"run": outside.apply_run(view, **arguments, progress=progress).name}


_KINDS: dict[str, Callable[[Home, Arguments, Progress], Arguments]] = {
    "train": lambda home, arguments, progress: training.train(home, Request(**arguments), progress),
    "fetch": lambda home, given, progress: fetching.fetch(
        home, given["name"], given["source"] and given_path(given["source"]), progress
    ),
    "checkpoint": lambda home, arguments, progress: {
        "run": outside.add_checkpoint(home, **arguments, progress=progress).name
    },
    "apply": _apply,
    "survey": _survey,
}


def work(home: Home, number: int) -> None:
    curve: list[dict[str, Any]] = []
    last_report = 0.0

    def save(**values: Any) -> None:
        with home.db.write() as tx:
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

    with home.db.read() as tx:
        job = jobs.find(tx, number)
    assert job
    print(job.title, flush=True)
    try:
        save(
            state=jobs.DONE,
            result=_KINDS[job.kind](home, job.arguments, Progress(report)),
            fraction=1.0,
            message="Done",
        )
    except HatevizError as error:
        print(error)
        save(state=jobs.FAILED, message=str(error))
    except Exception as error:  # noqa: BLE001 - whatever happened, the page must be able to say so
        traceback.print_exc()
        save(state=jobs.FAILED, message=f"It stopped on an error in hateviz: {first_line(error)}. The log has more.")


if __name__ == "__main__":
    with suppress(psutil.Error):  # the app comes first
        psutil.Process().nice(getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", 10))
    work(Home(sys.argv[1]), int(sys.argv[2]))

"""The record of background work."""

import time
from dataclasses import dataclass
from typing import Any

from hateviz.store import tables
from hateviz.store.database import Transaction

RUNNING, DONE, FAILED, CANCELLED = "running", "done", "failed", "cancelled"

_job = tables.jobs.c


@dataclass(frozen=True)
class Job:
    id: int
    kind: str
    title: str
    arguments: dict[str, Any]
    state: str
    created: float
    process: dict[str, Any] | None
    fraction: float
    message: str
    curve: list[dict[str, Any]]
    result: Any

    @property
    def run_name(self) -> str | None:
        """The run that it makes, if any."""
        return self.arguments["name"].strip() if self.kind in ("train", "checkpoint", "apply", "connect") else None


def add(tx: Transaction, kind: str, title: str, arguments: dict[str, Any]) -> int:
    values = {"kind": kind, "title": title, "arguments": arguments, "state": RUNNING, "created": time.time()}
    start = {"fraction": 0.0, "message": "Starting", "curve": []}
    number: int = tx.execute(tables.jobs.insert().returning(_job.id), values | start).scalar_one()
    return number


def update_running(tx: Transaction, number: int, **values: Any) -> bool:
    """A job that has ended stays as it ended."""
    return bool(
        tx.execute(tables.jobs.update().where(_job.id == number, _job.state == RUNNING).values(values)).rowcount
    )


def find(tx: Transaction, number: int) -> Job | None:
    row = tx.execute(tables.jobs.select().where(_job.id == number)).one_or_none()
    return None if row is None else Job(*row)


def newest(tx: Transaction, most: int) -> list[Job]:
    return [Job(*row) for row in tx.execute(tables.jobs.select().order_by(_job.id.desc()).limit(most))]


def running(tx: Transaction) -> list[Job]:
    return [Job(*row) for row in tx.execute(tables.jobs.select().where(_job.state == RUNNING))]


def delete(tx: Transaction, number: int) -> None:
    tx.execute(tables.jobs.delete().where(_job.id == number, _job.state != RUNNING))

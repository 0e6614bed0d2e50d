"""Twenty people labelling at once, against one alone.

    python -m benchmarks.team [POSTGRESQL_URL]

The URL names an empty database. People are threads of one process, as the app's visitors are.
"""

import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np

from benchmarks.common import publish, seconds
from hateviz import Workspace
from hateviz.store.labels import Answer
from hateviz.workspace.labels import labelling
from hateviz.workspace.storage import Storage
from tests.support import posts

PEOPLE, LABELS, SECONDS_TO_READ = 20, 30, 0.5


def work(storage: Storage, person: int) -> list[float]:
    random, waits = np.random.default_rng(person), []
    for row in range(person * LABELS, (person + 1) * LABELS):
        time.sleep(random.exponential(SECONDS_TO_READ))
        waits.append(
            seconds(partial(labelling.record_answers, storage, "team", [Answer(row, {"label": 1})], f"person {person}"))
        )
    return waits


def measure(url: str | None) -> list[str]:
    with (
        tempfile.TemporaryDirectory() as folder,
        Workspace(folder, database=url) as workspace,
        ThreadPoolExecutor(PEOPLE) as pool,
    ):
        workspace.import_data("team", posts([("train", 10_000)]))
        storage = Storage(folder, url)
        alone, together = (
            1000 * np.quantile(waits, 0.95)
            for waits in (work(storage, PEOPLE), list(pool.map(partial(work, storage), range(PEOPLE))))
        )
        lost = (PEOPLE + 1) * LABELS - int(storage.dataset("team").answered["label"].sum())
        workspace.delete_dataset("team")
    return [
        "PostgreSQL" if url else "SQLite",
        f"{alone:.0f} ms",
        f"{together:.0f} ms ({together / alone:.1f}x)",
        str(lost),
    ]


if __name__ == "__main__":
    publish(
        "team", ["Store", "One person", f"{PEOPLE} people", "Labels lost"], list(map(measure, [None, *sys.argv[1:]]))
    )

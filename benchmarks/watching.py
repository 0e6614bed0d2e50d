"""What leaving the Train page open costs a training."""

import statistics
import time
from dataclasses import asdict
from itertools import count

from benchmarks.common import publish, workspace_with
from hateviz.store.jobs import RUNNING
from hateviz.workspace.jobs import processes
from hateviz.workspace.runs.plans import TrainRequest
from hateviz.workspace.storage import Storage
from tests.browser.harness import Visitor, app, chromium

_names = (f"run-{n}" for n in count())


def train(storage: Storage, watcher: Visitor | None) -> float:
    request = TrainRequest("hateval", "attention-lstm", next(_names), settings={"epochs": 2})
    processes.start(storage, "train", "Training", asdict(request))
    if watcher:
        watcher.open("train").sees("Training loss")
    while any(job.state == RUNNING for job in processes.recent(storage)):
        time.sleep(1)
    if watcher:
        watcher.page.goto("about:blank")
    return storage.run(request.name).provenance.seconds


if __name__ == "__main__":
    with workspace_with("hateval") as workspace, chromium() as browser, app(workspace.path) as url:
        user, folder = Visitor(browser, url).open("train"), Storage(workspace.path)
        user.page.goto("about:blank")
        pairs = [(train(folder, None), train(folder, user)) for _ in range(2)]
    alone, watched = map(statistics.mean, zip(*pairs, strict=True))
    publish(
        "watching",
        ["Two epochs of `attention-lstm`", "Unwatched", "With Train open"],
        [["In the background", f"{alone:.0f} s", f"{watched:.0f} s ({watched / alone:.2f}x)"]],
    )

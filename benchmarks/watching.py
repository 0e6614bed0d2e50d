"""What leaving the Train page open costs a training."""

import statistics
import time
from dataclasses import asdict
from itertools import count

from benchmarks.common import publish, workspace_with
from hateviz.store.jobs import RUNNING
from hateviz.workspace import jobs
from hateviz.workspace.home import Home
from hateviz.workspace.plans import Request
from tests.browser.harness import Visitor, app, chromium

_names = (f"run-{n}" for n in count())


def train(home: Home, watcher: Visitor | None) -> float:
    request = Request("hateval", "attention-lstm", next(_names), settings={"epochs": 2})
    jobs.start(home, "train", "Training", asdict(request))
    if watcher:
        watcher.open("train").sees("Training loss")
    while any(job.state == RUNNING for job in jobs.recent(home)):
        time.sleep(1)
    if watcher:
        watcher.page.goto("about:blank")
    return home.run(request.name).origin.seconds


if __name__ == "__main__":
    with workspace_with("hateval") as workspace, chromium() as browser, app(workspace.path) as url:
        user, folder = Visitor(browser, url).open("train"), Home(workspace.path)
        user.page.goto("about:blank")
        pairs = [(train(folder, None), train(folder, user)) for _ in range(2)]
    alone, watched = map(statistics.mean, zip(*pairs, strict=True))
    publish(
        "watching",
        ["Two epochs of `attention-lstm`", "Unwatched", "With Train open"],
        [["In the background", f"{alone:.0f} s", f"{watched:.0f} s ({watched / alone:.2f}x)"]],
    )

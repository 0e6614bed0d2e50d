"""From 100,000 to 1,000,000 distinct texts. It takes about ten minutes.

    python -m benchmarks.size [STEP...]

Each step is the command, in a process of its own. Naming steps measures only those beside import and
export, and publishes nothing. The one step `votes` measures and publishes only the import of votes.
"""

import resource
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import psutil

from benchmarks.common import publish, workspace_with
from benchmarks.pages import click, median
from tests.browser.harness import Visitor, app, chromium
from tests.support import hateviz, python

SMALL, MEDIUM, LARGE = 10_000, 100_000, 1_000_000
PANDAS = "import pandas, sqlite3; pandas.read_csv('in.csv').to_sql('rows', sqlite3.connect('pandas.db'))"
TRANSFERS = {"import": "import d in.csv", "export": "export d -o out.csv"}
VOTES = 200_000
VOTE_SHAPES = {
    "Rows with one label each": "rows.csv",
    "Votes, one a line and three a row": "lines.csv --votes label --annotator-column who",
    "Votes, one a line and one a row": "lone.csv --votes label --annotator-column who",
    "Votes, in a column for each of five annotators": "columns.csv --votes a b c d e",
}
STEPS = {
    "linear": "train d --name r",
    "predict": "predict r in.csv -o said.csv",
    "shift": "shift d --source train --target test --run r",
    "suspect": "queue d --split train --strategy suspect --limit 100",
}


def write_texts(source: pd.DataFrame, size: int, path: Path) -> None:
    """Each text is the first half of one tweet, the second half of another with its label, and a word of its own."""
    random, frames = np.random.default_rng(0), []
    for label, own in source.groupby("label"):
        words = [text.split() for text in own.text]
        heads = [" ".join(w[: len(w) // 2]) for w in words]
        tails = [" ".join(w[len(w) // 2 :]) for w in words]
        pairs = random.integers(len(words), size=(size // 2, 2)).tolist()
        frames.append(
            pd.DataFrame(
                {"text": [f"{heads[a]} {tails[b]} {label[0]}{n:x}" for n, (a, b) in enumerate(pairs)], "label": label}
            )
        )
    frame = pd.concat(frames).sample(frac=1, random_state=0)
    frame.assign(id=range(size), split=np.where(np.arange(size) % 5, "train", "test")).to_csv(path, index=False)


def run(command: list[str], folder: Path) -> tuple[float, float]:
    """Seconds, and the most memory in GB."""
    start, peak = time.perf_counter(), 0
    process = psutil.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.Error):
            peak = max(peak, process.memory_info().rss)
        time.sleep(0.02)
    if process.returncode:
        raise RuntimeError(f"{command[3:]} failed")
    return time.perf_counter() - start, peak / 1e9


def transfer(folder: Path) -> dict[str, tuple[float, float]]:
    """Medians of three turns each, as single runs of this length vary by a third."""
    commands = {"pandas": python(PANDAS)} | {name: hateviz("workspace", *c.split()) for name, c in TRANSFERS.items()}
    rounds = []
    for _ in range(3):
        shutil.rmtree(folder / "workspace", ignore_errors=True)
        (folder / "pandas.db").unlink(missing_ok=True)
        rounds.append({name: run(command, folder) for name, command in commands.items()})
    return {name: sorted(costs[name] for costs in rounds)[1] for name in commands}


def time_votes(source: pd.DataFrame, folder: Path) -> None:
    """CPU time, as the least of three turns."""
    write_texts(source, VOTES, folder / "rows.csv")
    rows, random = pd.read_csv(folder / "rows.csv").drop(columns="id"), np.random.default_rng(0)
    places, labels = np.arange(VOTES), rows.label.to_numpy()
    rows.assign(who=places % 8).to_csv(folder / "lone.csv", index=False)
    lines = rows.iloc[places // 3].assign(label=labels, who=places % 8)
    lines.iloc[random.permutation(VOTES)].to_csv(folder / "lines.csv", index=False)
    votes = dict(zip("abcde", labels.reshape(5, -1), strict=True))
    rows[: VOTES // 5].drop(columns="label").assign(**votes).to_csv(folder / "columns.csv", index=False)

    def cpu_seconds(arguments: str) -> float:
        shutil.rmtree(folder / "workspace", ignore_errors=True)
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        run(hateviz("workspace", "import", "d", *arguments.split()), folder)
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before

    seconds = np.min([list(map(cpu_seconds, VOTE_SHAPES.values())) for _ in range(3)], axis=0)
    table = ([name, f"{s:.1f} s", f"{s / seconds[0]:.2f}x"] for name, s in zip(VOTE_SHAPES, seconds, strict=True))
    publish("size-votes", [f"Importing {VOTES:,}", "CPU time", "Against rows"], table)


def browse(folder: Path) -> dict[str, float]:
    with chromium() as browser, app(folder / "workspace") as url:
        user = Visitor(browser, url)
        user.page.set_default_timeout(300_000)
        user.open(split="train")

        def open_errors(_: int) -> float:
            user.go("Train")
            return click(user, "[data-testid=stSidebar] a[href*=errors]", ".hv-count", False)

        def search(n: int) -> float:
            word = ("wall", "women", "xylophone", "refugees", "border", "crazy")[n]
            user.page.get_by_role("textbox", name="Search").fill(word)
            start = time.perf_counter()
            user.page.keyboard.press("Enter")
            user.page.wait_for_function(f"document.querySelector('.hv-pager').textContent.includes('{word}')")
            return time.perf_counter() - start

        return {
            "Opening Errors": median(open_errors, 5),
            "Clicking a cell": median(lambda n: click(user, f'[data-cell="{n % 2}-1"] a', ".hv-row"), 5),
            "Labelling a row": median(lambda _: click(user, ".hv-actions button", ".hv-row"), 5),
            "Searching": median(search, 5),
        }


def main(steps: list[str]) -> None:
    with workspace_with("hateval") as workspace:
        source = workspace.rows("hateval")
    if steps in (["votes"], list(STEPS)):
        with tempfile.TemporaryDirectory() as name:
            time_votes(source, Path(name))
    if steps == ["votes"]:
        return
    costs, waits = {}, {}
    for size in (SMALL, MEDIUM, LARGE):
        with tempfile.TemporaryDirectory() as name:
            write_texts(source, size, (folder := Path(name)) / "in.csv")
            costs |= {(step, size): cost for step, cost in transfer(folder).items()}
            for step in ["linear"] if size == SMALL else steps:
                costs[step, size] = run(hateviz("workspace", *STEPS[step].split()), folder)
            print({key: cost for key, cost in costs.items() if key[1] == size}, file=sys.stderr, flush=True)
            if size != MEDIUM and "linear" in steps:
                print(waits.setdefault(size, browse(folder)), file=sys.stderr, flush=True)
    if steps != list(STEPS):
        return
    rows = []
    for step in [*TRANSFERS, *steps]:
        (medium, _), (large, memory) = costs[step, MEDIUM], costs[step, LARGE]
        against = f"{large / costs['pandas', LARGE][0]:.1f}x" if step in TRANSFERS else ""
        rows.append(
            [f"`{step}`", f"{medium:.1f} s", f"{large:.0f} s", f"{large / medium:.1f}x", f"{memory:.1f} GB", against]
        )
    publish("size", ["Command", "100,000 rows", "1,000,000 rows", "Growth", "Memory", "Against pandas"], rows)
    browsing = (
        [name, f"{small:.2f} s", f"{waits[LARGE][name]:.2f} s", f"{waits[LARGE][name] / small:.1f}x"]
        for name, small in waits[SMALL].items()
    )
    publish("size-pages", ["In Chromium, warm", "10,000 rows", "1,000,000 rows", "Growth"], browsing)


if __name__ == "__main__":
    main(sys.argv[1:] or list(STEPS))

import json
import os
import re
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from hateviz import Workspace
from hateviz.workspace.fetching import fetch
from hateviz.workspace.storage import Storage

DOCS = Path(__file__).parent.parent / "docs"
TITLES = {"hateval": "HatEval", "olid": "OLID", "edos": "EDOS"}
_FOLDERS = {"hateval": "tweeteval/hate", "olid": "tweeteval/offensive"}


def data_folder(name: str) -> Path | None:
    """Without HATEVIZ_TEST_DATA, the data is downloaded."""
    root = os.environ.get("HATEVIZ_TEST_DATA")
    return Path(root) / _FOLDERS.get(name, name) if root else None


@contextmanager
def workspace_with(*names: str, shipped_runs: bool = False) -> Iterator[Workspace]:
    with tempfile.TemporaryDirectory() as folder, Workspace(folder) as workspace:
        for name in names:
            fetch(Storage(folder), name, data_folder(name), with_runs=shipped_runs)
        yield workspace


class Kept:
    """A slow benchmark's finished results, in a JSON file beside it. Delete that file to start afresh."""

    def __init__(self, benchmark: str) -> None:
        self._path = Path(benchmark).with_suffix(".json")

    def all(self) -> dict[str, Any]:
        return json.loads(self._path.read_text(encoding="utf-8")) if self._path.exists() else {}

    def __call__(self, key: str, make: Callable[..., object], *arguments: object) -> Any:
        if key not in self.all():
            result = json.dumps(make(*arguments), default=lambda value: value.tolist())
            results = self.all() | {key: json.loads(result, parse_float=lambda number: round(float(number), 4))}
            lines = (json.dumps(dict([entry]), ensure_ascii=False)[1:-1] for entry in results.items())
            self._path.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")
            print("Finished", key, file=sys.stderr, flush=True)
        return self.all()[key]


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def median_seconds(work: Callable[[], object], times: int = 5) -> float:
    return statistics.median(seconds(work) for _ in range(times))


def publish(name: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    lines = [header, ["---"] * len(header), *rows]
    table = "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)
    print(table)
    place = re.compile(rf"(<!-- {name} -->\n).*?(<!-- end -->)", re.DOTALL)
    for page in DOCS.glob("*.md"):
        if place.search(text := page.read_text(encoding="utf-8")):
            page.write_text(place.sub(lambda found: f"{found[1]}{table}\n{found[2]}", text), encoding="utf-8")
            return
    sys.exit(f"No page of the docs has a place for the table {name}.")

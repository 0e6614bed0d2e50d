"""Release 0.1 as a baseline: its code is taken from git, and timed in a process of its own, as today's is."""

import io
import json
import os
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from hateviz.workspace.predicting.on_cores import ONE_THREAD

TODAY = Path(__file__).parent.parent
_COMMIT = "a26a46c"
_TRAIN = """
with hateviz.Workspace(tempfile.mkdtemp(dir=".")) as workspace:
    workspace.import_data("d", rows)
    workspace.train("d", name="run", model=recipe, settings=settings)
    workspace.export_run("run", checkpoint)
    result = None
"""
_PREDICT = """
model = hateviz.load_model(checkpoint)
model.predict(["a first call loads what the model needs"] * 64)
start = time.process_time()
labels = model.predict(texts).label
result = time.process_time() - start, labels.tolist()
"""


@contextmanager
def first_release() -> Iterator[Path]:
    archive = subprocess.check_output(["git", "archive", _COMMIT], cwd=TODAY)
    with tempfile.TemporaryDirectory() as folder, tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(folder, filter="data")
        yield Path(folder)


def run_with(code: Path, program: str, **names: object) -> Any:
    """The `result` of a program that is given these names, on one thread."""
    start = "import json, sys, tempfile, time, hateviz\nglobals().update(json.load(sys.stdin))"
    with tempfile.TemporaryDirectory() as folder:
        printed = subprocess.check_output(
            [sys.executable, "-c", f"{start}\n{program}\nprint(json.dumps(result))"],
            input=json.dumps(names, default=str).encode(),
            env=os.environ | ONE_THREAD | {"PYTHONPATH": str(code)},
            cwd=folder,
        )
    return json.loads(printed.splitlines()[-1])


def train_with(code: Path, rows: Path, recipe: str, settings: dict[str, Any], checkpoint: Path) -> Path:
    run_with(code, _TRAIN, rows=rows, recipe=recipe, settings=settings, checkpoint=checkpoint)
    return checkpoint


def predict_with(code: Path, checkpoint: Path, texts: list[str], first: str = "") -> tuple[float, list[str]]:
    """CPU seconds, and the labels. `first` is code that changes one thing beforehand."""
    seconds, labels = run_with(code, first + _PREDICT, checkpoint=checkpoint, texts=texts)
    return seconds, labels

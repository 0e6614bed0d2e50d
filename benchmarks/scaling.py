"""`predict` on a folder with one worker, with two, and on Ray; and how fast its one reader and writer could go."""

import subprocess
import tempfile
from itertools import chain
from pathlib import Path

import pandas as pd

from benchmarks.common import publish, seconds, workspace_with
from benchmarks.size import write_texts
from tests.support import hateviz

FILES = 8
ROWS = {"linear": 1_000_000, "attention-lstm": 200_000}
WAYS = {"One worker": "--workers 1", "Two workers": "--workers 2", "Ray, two workers": "--ray local"}


def write_pile(source: pd.DataFrame, rows: int, folder: Path) -> Path:
    write_texts(source, rows, folder / "all.csv")
    frame = pd.read_csv(folder / "all.csv")[["id", "text"]]
    (pile := folder / "pile").mkdir()
    for part in range(FILES):
        frame[part::FILES].to_parquet(pile / f"{part}.parquet", index=False)
    return pile


def main() -> None:
    lines = []
    with workspace_with("hateval", shipped_runs=True) as workspace:
        for recipe in ("linear", "majority"):
            workspace.train("hateval", name=f"hateval-{recipe}", model=recipe)
        for recipe, rows in chain(ROWS.items(), [("majority", ROWS["linear"])]):
            with tempfile.TemporaryDirectory() as name:
                pile, times = write_pile(workspace.rows("hateval"), rows, Path(name)), []
                for number, flags in enumerate(list(WAYS.values())[: 1 if recipe == "majority" else None]):
                    command = hateviz(workspace.path, "predict", f"hateval-{recipe}", pile, "-o", f"{name}/{number}")
                    run = ["env", "OMP_NUM_THREADS=1", *command, *flags.split()]
                    times.append(seconds(lambda run=run: subprocess.run(run, check=True, capture_output=True)))
            cells = [f"{rows / time:,.0f} ({times[0] / time:.2f}x)" for time in times]
            lines.append([f"`{recipe}`", f"{rows:,}", *cells, *[""] * (len(WAYS) - len(cells))])
    publish("scaling", ["Recipe", "Rows", *(f"{way}: rows a second" for way in WAYS)], lines)


if __name__ == "__main__":
    main()

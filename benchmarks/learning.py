"""Training `linear` and making the `suspect` queue, against release 0.1: CPU time on one thread."""

import tempfile
from pathlib import Path

from benchmarks.common import publish, workspace_with
from benchmarks.release import TODAY, first_release, run_with
from benchmarks.size import write_texts

LARGE = 250_000
PROGRAM = """
def cpu_seconds(work):
    start = time.process_time()
    work()
    return time.process_time() - start

with hateviz.Workspace("workspace") as workspace:
    workspace.import_data("d", rows)
    training = cpu_seconds(lambda: workspace.train("d", name="run"))
    queue = cpu_seconds(lambda: workspace.queue("d", "train", "suspect", limit=100))
    result = training, queue, workspace.evaluate("run", "test")["macro_f1"]
"""


def main() -> None:
    table = []
    with workspace_with("hateval") as workspace, tempfile.TemporaryDirectory() as name, first_release() as release:
        rows = workspace.rows("hateval")[["id", "text", "label", "split"]]
        rows.to_csv(small := Path(name, "small.csv"), index=False)
        write_texts(rows, LARGE, large := Path(name, "large.csv"))
        for title, file in {"HatEval": small, f"{LARGE:,} spliced texts": large}.items():
            before, today = (run_with(code, PROGRAM, rows=file) for code in (release, TODAY))
            times = [f"{today[i]:.1f} s against {before[i]:.1f} s ({before[i] / today[i]:.1f}x)" for i in (0, 1)]
            table.append([title, *times, f"{today[2]:.3f} against {before[2]:.3f}"])
    publish("learning", ["Rows", "Training, with its folds", "The `suspect` queue", "Test macro-F1"], table)


if __name__ == "__main__":
    main()

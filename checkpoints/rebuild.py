"""Rebuild the shipped checkpoints, and the sample that some of them are trained on.

python -m checkpoints.rebuild [--hateval DIR] [NAME...]
"""

import argparse
import shutil
import tempfile
from pathlib import Path

from safetensors.numpy import save_file

from hateviz import sample
from hateviz.cli.output import progress_bar
from hateviz.models.checkpoint import SEEN
from hateviz.progress import Progress
from hateviz.sample.generate import generate
from hateviz.workspace import fetching, outside, training
from hateviz.workspace.home import Home
from hateviz.workspace.plans import Request
from hateviz.workspace.predicting import stored_predictions
from hateviz.workspace.view import open_view

NAMES = ("sample-linear", "sample-attention-lstm", "sample-capsule", "hateval-attention-lstm", "hateval-capsule")


def rebuild(home: Home, name: str, hateval: Path | None, progress: Progress) -> None:
    dataset, recipe = name.split("-", 1)
    if dataset not in home.dataset_names():
        if dataset == fetching.SAMPLE:
            generate(sample.POSTS)
        fetching.fetch(home, dataset, hateval, progress, with_runs=False)
    training.train(home, Request(dataset, recipe, name), progress)
    view, target = open_view(home, run=name), Path(__file__).parent / name
    shutil.rmtree(target, ignore_errors=True)
    outside.export_run(view, target)
    if dataset == fetching.SAMPLE:
        predictions = stored_predictions(home, view.data, view.needing_run())
        save_file({"roles": predictions.roles, **predictions.probabilities}, target / fetching.STORED_PREDICTIONS)
    else:
        (target / SEEN).unlink()  # weights only: not even hashes of the tweets


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"Else all of: {', '.join(NAMES)}")
    parser.add_argument("--hateval", type=Path, metavar="DIR", help="HatEval's files, in place of a download.")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, progress_bar() as report:
        home = Home(folder)
        for name in arguments.names or NAMES:
            rebuild(
                home,
                name,
                arguments.hateval,
                Progress(lambda update: report(update.fraction, update.message), title=name),
            )
        home.db.close()


if __name__ == "__main__":
    main()

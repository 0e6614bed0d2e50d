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
from hateviz.workspace import fetching
from hateviz.workspace.models import exporting
from hateviz.workspace.predictions import stored_predictions
from hateviz.workspace.runs import training
from hateviz.workspace.runs.plans import TrainRequest
from hateviz.workspace.scope import open_scope
from hateviz.workspace.storage import Storage

NAMES = ("sample-linear", "sample-attention-lstm", "sample-capsule", "hateval-attention-lstm", "hateval-capsule")


def rebuild(storage: Storage, name: str, hateval: Path | None, progress: Progress) -> None:
    dataset, recipe = name.split("-", 1)
    if dataset not in storage.dataset_names():
        if dataset == fetching.SAMPLE:
            generate(sample.POSTS)
        fetching.fetch(storage, dataset, hateval, progress, with_runs=False)
    training.train(storage, TrainRequest(dataset, recipe, name), progress)
    scope, target = open_scope(storage, run=name), Path(__file__).parent / name
    shutil.rmtree(target, ignore_errors=True)
    exporting.export_run(scope, target)
    if dataset == fetching.SAMPLE:
        predictions = stored_predictions(storage, scope.data, scope.require_run())
        save_file({"roles": predictions.roles, **predictions.probabilities}, target / fetching.STORED_PREDICTIONS)
    else:
        (target / SEEN).unlink()  # weights only: not even hashes of the tweets


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"Else all of: {', '.join(NAMES)}")
    parser.add_argument("--hateval", type=Path, metavar="DIR", help="HatEval's files, in place of a download.")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, progress_bar() as report:
        storage = Storage(folder)
        for name in arguments.names or NAMES:
            rebuild(
                storage,
                name,
                arguments.hateval,
                Progress(lambda update: report(update.fraction, update.message), title=name),
            )
        storage.db.close()


if __name__ == "__main__":
    main()

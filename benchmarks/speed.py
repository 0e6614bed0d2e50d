"""Predicting with networks against release 0.1, and what ONNX Runtime, int8 and bfloat16 would each change.

    python -m benchmarks.speed [RECIPE...]

Naming recipes measures only those, and publishes nothing.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.common import publish
from benchmarks.corpora import corpus
from benchmarks.release import TODAY, first_release, predict_with, train_with
from hateviz.features.inference import has_bfloat16

TEXTS = {"attention-lstm": 10_000, "capsule": 10_000, "cnn": 10_000, "transformer": 2_000}
TRAINING_ROWS, TURNS = 2_000, 2
_OTHER = "from benchmarks import alternatives; alternatives."
WAYS = {
    "Today": "",
    "ONNX Runtime": _OTHER + "onnx(int8=False)",
    "ONNX Runtime, int8": _OTHER + "onnx(int8=True)",
    "torch, int8": _OTHER + "torch_int8()",
    **({"bfloat16": "import os; os.environ['HATEVIZ_PRECISION'] = 'bfloat16'"} if has_bfloat16() else {}),
}


def measure(recipe: str, release: Path, folder: Path) -> list[str]:
    rows = corpus("hateval")
    if not (checkpoint := release / "checkpoints" / f"hateval-{recipe}").exists():
        rows.query("split == 'train'").sample(TRAINING_ROWS, random_state=0).to_csv(folder / "rows.csv", index=False)
        checkpoint = train_with(release, folder / "rows.csv", recipe, {"epochs": 1}, folder / recipe)
    texts = list(rows.text.sample(TEXTS[recipe], random_state=0))
    pairs = [[predict_with(code, checkpoint, texts) for code in (release, TODAY)] for _ in range(TURNS)]
    (before, labels), today = map(min, zip(*pairs, strict=True))
    cells = []
    for change in WAYS.values():
        seconds, said = predict_with(TODAY, checkpoint, texts, change) if change else today
        cells.append(f"{before / seconds:.1f}x, {np.mean(np.equal(said, labels)):.2%}")
    print(recipe, before, cells, file=sys.stderr, flush=True)
    return [f"`{recipe}`", f"{len(texts) / before:,.0f}", *cells]


if __name__ == "__main__":
    with first_release() as release, tempfile.TemporaryDirectory() as folder:
        table = [measure(recipe, release, Path(folder)) for recipe in sys.argv[1:] or TEXTS]
    if not sys.argv[1:]:
        publish("speed", ["Recipe", "Release 0.1: rows a CPU second", *WAYS], table)

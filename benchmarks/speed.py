"""The two paper models against the papers' way: every tweet padded to 58 tokens, with torch's dropout, in float32."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from unittest.mock import patch

import numpy as np
from torch.nn.functional import dropout

from benchmarks.common import median_seconds, publish, workspace_with
from hateviz.models.nn import training
from hateviz.models.nn.network import Dropout
from hateviz.models.nn.recurrent import BiGru
from hateviz.models.nn.token_models import VectorModel
from hateviz.models.protocol import Examples
from hateviz.models.recipes.registry import RECIPES
from hateviz.models.training import fit
from hateviz.schema import Task
from hateviz.text import steps

PADDED_TO, ROWS = 58, 3000


@contextmanager
def the_papers_way() -> Iterator[None]:
    encode = VectorModel._encode

    def padded(self, texts):
        encoded, table = encode(self, texts)
        return [(ids + [0] * PADDED_TO)[:PADDED_TO] for ids in encoded], table

    with (
        patch.object(VectorModel, "_encode", padded),
        patch.object(training, "mixed_precision", lambda device, enabled: nullcontext()),
        patch.object(BiGru, "forward", lambda self, values, mask: self.gru(values)[0]),
        patch.object(Dropout, "forward", lambda self, values: dropout(values, self.rate, self.training)),
    ):
        yield


def timed(work: Callable[..., object], *arguments: object) -> float:
    def afresh() -> None:
        steps._chunk_reader.cache_clear()
        steps._apply.cache_clear()
        work(*arguments)

    return median_seconds(afresh, 3)


def measure(recipe: str, examples: Examples) -> list[str]:
    model_class, times = RECIPES[recipe].model_class, []
    model = model_class((Task("label", ("0", "1")),), model_class.settings_class.parse({"epochs": 1, "checks": 1}))
    few = examples.take(np.arange(200))
    for way in (the_papers_way, nullcontext):
        with way():
            fit(model, few, few, seed=0)
            times.append((timed(fit, model, examples, few, 0), timed(model.predict, examples.texts)))
    return [
        f"`{recipe}`",
        *(f"{ours:.1f} s against {theirs:.1f} s ({theirs / ours:.1f}x)" for theirs, ours in zip(*times, strict=True)),
    ]


if __name__ == "__main__":
    with workspace_with("hateval") as workspace:
        frame = workspace.rows("hateval", split="train").sample(ROWS, random_state=0)
    tweets = Examples(list(frame.text), {"label": (frame.label == "hate").to_numpy(dtype=np.int64)})
    publish(
        "speed",
        ["Model", "An epoch", "Predicting"],
        [measure(recipe, tweets) for recipe in ("attention-lstm", "capsule")],
    )

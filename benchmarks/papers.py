"""Published scores beside ours.

    python -m benchmarks.papers [--only TEXT...] [--vectors FOLDER]

Scores are kept in papers.json, and only rows that are missing there are trained; all of them take some
hours on two cores. Delete an entry to train it again. FOLDER holds the vector files that some rows name.
"""

import argparse
import json
import statistics
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from benchmarks.common import TITLES, publish, workspace_with

RESULTS = Path(__file__).with_suffix(".json")
SEEDS, SECONDS_FOR_MORE_SEEDS = 3, 300


@dataclass(frozen=True)
class Row:
    dataset: str
    recipe: str
    published: str
    settings: dict[str, Any] = field(default_factory=dict)

    @property
    def variant(self) -> str:
        return " ".join([self.recipe, *(f"{key}={value}" for key, value in self.settings.items())])

    @property
    def key(self) -> str:
        return f"{self.dataset} {self.variant}"


ROWS = [
    Row("hateval", "majority", ""),
    Row("hateval", "svm", "- / 0.45"),
    Row("hateval", "linear", ""),
    Row("hateval", "attention-lstm", "0.761 / -"),
    Row("hateval", "attention-lstm", "0.751 / -", {"encoder": "bigru", "size": 150}),
    Row("hateval", "attention-lstm", "0.742 / -", {"encoder": "bilstm", "size": 150}),
    Row("hateval", "attention-lstm", "0.761 / -", {"vectors": "crawl-300d-2M.vec"}),
    Row("hateval", "attention-lstm", "0.763 / -", {"vectors": "glove.840B.300d.txt"}),
    Row("hateval", "attention-lstm", "0.746 / -", {"vectors": "GoogleNews-vectors-negative300.bin"}),
    Row("hateval", "capsule", "0.758 / -"),
    Row("hateval", "capsule", "", {"routing": "textbook", "adversarial": 0}),
    Row("hateval", "ensemble", "0.782 / 0.493"),
    Row("hateval", "bilstm", "accuracy 0.703 / 0.484"),
    Row("hateval", "bilstm", "accuracy 0.667 / -", {"split_hashtags": False}),
    Row("hateval", "lstm-xgboost", "0.68 / 0.45"),
    Row("hateval", "lstm-xgboost", "", {"classifier": "lstm"}),
    Row("hateval", "lstm-xgboost", "", {"features": "lstm,sentiment,lexicon", "lexicon": "lexicon"}),
    Row("hateval", "transformer", "best system - / 0.651"),
    Row("olid", "svm", "- / 0.69"),
    Row("olid", "linear", ""),
    Row("olid", "bilstm-avg", "- / 0.75"),
    Row("olid", "cnn", "- / 0.80"),
    Row("olid", "lstm-xgboost", "- / 0.74"),
    Row("olid", "emoji-capsule", "- / 0.81"),
    Row("olid", "emoji-capsule", "", {"emoji_vectors": "emoji2vec", "folds": 1}),
    Row("olid", "emoji-capsule", "", {"emoji": "none", "folds": 1}),
    Row("olid", "transformer", "best system - / 0.829"),
]


def stored() -> dict[str, list[dict[str, float]]]:
    return json.loads(RESULTS.read_text()) if RESULTS.exists() else {}


def train(row: Row, settings: dict[str, Any]) -> None:
    fetched = [name for name in ("emoji2vec", "lexicon") if name in settings.values()]
    while len(done := stored().get(row.key, [])) < (
        1 if done and done[0]["seconds"] > SECONDS_FOR_MORE_SEEDS else SEEDS
    ):
        with workspace_with(row.dataset, *fetched) as workspace:
            taken = workspace.train(row.dataset, name="run", model=row.recipe, settings=settings, seed=len(done))[
                "seconds"
            ]
            dev, test = (workspace.evaluate("run", split) for split in ("dev", "test"))
        scores = {"dev": dev["macro_f1"], "dev_accuracy": dev["accuracy"], "test": test["macro_f1"], "seconds": taken}
        everything = stored() | {row.key: [*done, {name: round(value, 4) for name, value in scores.items()}]}
        RESULTS.write_text(
            "{\n"
            + ",\n".join(f"{json.dumps(key)}: {json.dumps(runs)}" for key, runs in sorted(everything.items()))
            + "\n}\n"
        )


def cells(row: Row) -> list[str]:
    def spread(name: str) -> str:
        values = [run[name] for run in runs]
        return f"{statistics.mean(values):.3f}" + (f" ± {statistics.stdev(values):.3f}" if len(values) > 1 else "")

    runs = stored().get(row.key)
    start = [TITLES[row.dataset], f"`{row.variant}`", row.published]
    if not runs:
        more = " --vectors FOLDER" if "vectors" in row.settings else ""
        return [*start, "not run", f"`python -m benchmarks.papers --only '{row.key}'{more}`"]
    return [
        *start,
        f"accuracy {spread('dev_accuracy')}" if "accuracy" in row.published else spread("dev"),
        spread("test"),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="*", metavar="TEXT", help="Train only these rows, such as 'olid cnn'.")
    parser.add_argument("--vectors", type=Path, metavar="FOLDER")
    arguments = parser.parse_args()
    for row in ROWS if arguments.only is None else [row for key in arguments.only for row in ROWS if row.key == key]:
        if "vectors" not in row.settings:
            train(row, row.settings)
        elif arguments.vectors and (file := arguments.vectors / row.settings["vectors"]).is_file():
            train(row, row.settings | {"vectors": str(file)})
    publish("papers", ["Data", "Recipe", "Published dev / test", "Our dev", "Our test"], list(map(cells, ROWS)))


if __name__ == "__main__":
    main()

"""Published scores beside ours.

    python -m benchmarks.papers [--only ROW...] [--seeds N] [--vectors FOLDER] [--workspace FOLDER]

Scores are kept in papers.json, and only the seeds that are missing there are trained; all of them take about a day on
one core. Delete an entry to train it again. A ROW is a key of that file, or a pattern such as 'olid *tuned*'.
"""

import argparse
import json
import statistics
import tempfile
import time
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from benchmarks.common import data_folder, publish
from hateviz import Workspace
from hateviz.features.defaults import SMALL_ENCODER
from hateviz.workspace.fetching import fetch
from hateviz.workspace.storage import Storage

RESULTS = Path(__file__).with_suffix(".json")
SPACY = "en_core_web_lg"
FILES = {
    "crawl-300d-2M.vec": "fastText",
    "glove.840B.300d.txt": "GloVe",
    "GoogleNews-vectors-negative300.bin": "word2vec",
    SPACY: "spaCy's vectors",
}
SHORTCUTS = "shortcuts.txt"
LARGER = {"olid-toxic-bert": {"encoder": "unitary/toxic-bert", "epochs": 1, "learning_rate": 3e-5}}


@dataclass(frozen=True)
class Row:
    dataset: str
    recipe: str
    published: str = ""
    settings: dict[str, Any] = field(default_factory=dict)

    @property
    def key(self) -> str:
        return " ".join([self.dataset, self.recipe, *(f"{key}={value}" for key, value in self.settings.items())])

    @property
    def flags(self) -> str:
        flags = (
            f"--ignore {value}" if key == "ignore" else f"--set {key}={value}" for key, value in self.settings.items()
        )
        return " ".join([f"--model {self.recipe}", *flags])

    @property
    def design(self) -> str:
        vectors = self.settings.get("vectors", "")
        changes = {
            FILES.get(vectors, ""): vectors in FILES,
            "Frozen encoder": vectors == SMALL_ENCODER,
            "Tuned encoder": vectors == tuned_run(self.dataset),
            "Larger tuned encoder": vectors in LARGER,
            "Taught": "teacher" in self.settings,
            "Shortcuts ignored": "ignore" in self.settings,
        }
        usual = "Ours" if self.recipe in ("linear", "transformer") else "Paper's"
        return ", ".join(change for change, applies in changes.items() if applies) or usual


def tuned_run(dataset: str) -> str:
    """Seed 0 of the `transformer` row. Every row that builds on a tuned encoder shares it."""
    return f"{dataset}-tuned"


def shared_runs(dataset: str) -> dict[str, dict[str, Any]]:
    """The settings of each `transformer` run that other rows build on, by its name."""
    return {tuned_run(dataset): {}} | {name: settings for name, settings in LARGER.items() if name.startswith(dataset)}


def on_tuned(dataset: str, recipe: str, published: str, **settings: Any) -> Row:
    return Row(dataset, recipe, published, {"vectors": tuned_run(dataset), "epochs": 2, **settings})


def taught(dataset: str, recipe: str, published: str, **settings: Any) -> Row:
    return Row(dataset, recipe, published, {"teacher": tuned_run(dataset), "epochs": 5, **settings})


ROWS = [
    Row("hateval", "majority"),
    Row("hateval", "svm", "- / 0.45"),
    Row("hateval", "svm", "- / 0.45", {"ignore": SHORTCUTS}),
    Row("hateval", "linear"),
    Row("hateval", "linear", "", {"contrast": True}),
    Row("hateval", "linear", "", {"ignore": SHORTCUTS}),
    Row("hateval", "attention-lstm", "0.761 / -"),
    Row("hateval", "attention-lstm", "0.751 / -", {"encoder": "bigru", "size": 150}),
    Row("hateval", "attention-lstm", "0.742 / -", {"encoder": "bilstm", "size": 150}),
    Row("hateval", "attention-lstm", "0.761 / -", {"vectors": "crawl-300d-2M.vec"}),
    Row("hateval", "attention-lstm", "0.763 / -", {"vectors": "glove.840B.300d.txt"}),
    Row("hateval", "attention-lstm", "0.746 / -", {"vectors": "GoogleNews-vectors-negative300.bin"}),
    Row("hateval", "attention-lstm", "0.761 / -", {"vectors": SPACY}),
    Row("hateval", "attention-lstm", "0.761 / -", {"vectors": SMALL_ENCODER, "epochs": 5, "adversarial": 0}),
    on_tuned("hateval", "attention-lstm", "0.761 / -", adversarial=0),
    taught("hateval", "attention-lstm", "0.761 / -", adversarial=0),
    Row("hateval", "capsule", "0.758 / -"),
    Row("hateval", "capsule", "", {"routing": "textbook", "adversarial": 0}),
    on_tuned("hateval", "capsule", "0.758 / -", adversarial=0),
    taught("hateval", "capsule", "0.758 / -", adversarial=0),
    Row("hateval", "ensemble", "0.782 / 0.493"),
    on_tuned("hateval", "ensemble", "0.782 / 0.493", adversarial=0, folds=2),
    on_tuned("hateval", "ensemble", "0.782 / 0.493", adversarial=0, folds=2, ignore=SHORTCUTS),
    Row("hateval", "bilstm", "accuracy 0.703 / 0.484"),
    Row("hateval", "bilstm", "accuracy 0.667 / -", {"split_hashtags": False}),
    Row("hateval", "bilstm", "accuracy 0.703 / 0.484", {"ignore": SHORTCUTS}),
    Row("hateval", "lstm-xgboost", "0.68 / 0.45"),
    Row("hateval", "lstm-xgboost", "", {"classifier": "lstm"}),
    Row("hateval", "lstm-xgboost", "", {"features": "lstm,sentiment,lexicon", "lexicon": "lexicon"}),
    Row("hateval", "lstm-xgboost", "0.68 / 0.45", {"ignore": SHORTCUTS}),
    Row("hateval", "transformer", "best system - / 0.651"),
    Row("olid", "svm", "- / 0.69"),
    Row("olid", "linear"),
    Row("olid", "linear", "", {"contrast": True}),
    Row("olid", "bilstm-avg", "- / 0.75"),
    Row("olid", "bilstm-avg", "- / 0.75", {"vectors": SPACY}),
    on_tuned("olid", "bilstm-avg", "- / 0.75", checks=4),
    taught("olid", "bilstm-avg", "- / 0.75"),
    Row("olid", "cnn", "- / 0.80"),
    Row("olid", "cnn", "- / 0.80", {"vectors": SPACY}),
    on_tuned("olid", "cnn", "- / 0.80", checks=4),
    on_tuned("olid", "cnn", "- / 0.80", checks=4, vectors="olid-toxic-bert"),
    taught("olid", "cnn", "- / 0.80"),
    Row("olid", "lstm-xgboost", "- / 0.74"),
    Row("olid", "lstm-xgboost", "- / 0.74", {"vectors": SPACY}),
    on_tuned("olid", "lstm-xgboost", "- / 0.74", grid="dev"),
    Row("olid", "emoji-capsule", "- / 0.81"),
    Row("olid", "emoji-capsule", "", {"emoji_vectors": "emoji2vec", "folds": 1}),
    Row("olid", "emoji-capsule", "", {"emoji": "none", "folds": 1}),
    Row("olid", "emoji-capsule", "- / 0.81", {"vectors": SPACY, "folds": 1}),
    on_tuned("olid", "emoji-capsule", "- / 0.81", checks=4, folds=1),
    on_tuned("olid", "emoji-capsule", "- / 0.81", checks=4, folds=1, vectors="olid-toxic-bert"),
    Row("olid", "transformer", "best system - / 0.829"),
    Row("olid", "transformer", "best system - / 0.829", LARGER["olid-toxic-bert"]),
]


def stored() -> dict[str, list[dict[str, Any]]]:
    return json.loads(RESULTS.read_text()) if RESULTS.exists() else {}


def _prepare(workspace: Workspace, row: Row, vectors: Path | None) -> dict[str, Any] | None:
    """The row's settings, once all that they name is at hand. None if it names a file that is not."""
    settings, contents = dict(row.settings), workspace.list()
    if (name := settings.get("vectors")) in FILES:
        if not (vectors and (vectors / name).exists()):
            return None
        settings["vectors"] = str(vectors / name)
    needed = {row.dataset, *({"emoji2vec", "lexicon"} & set(settings.values()))}
    for name in needed - {dataset["name"] for dataset in contents["datasets"]}:
        fetch(Storage(workspace.path), name, data_folder(name), with_runs=False)
    for name, tuning in shared_runs(row.dataset).items():
        if name in settings.values() and not _has_run(workspace, name):
            workspace.train(row.dataset, name=name, model="transformer", settings=tuning)
    if "ignore" in settings:
        settings["ignore"] = shortcuts_of(workspace, row.dataset)
    return settings


def shortcuts_of(workspace: Workspace, dataset: str) -> list[str]:
    """The terms that `shortcuts` lists from train and has no doubt about, with those that come with them."""
    listed = [found for found in workspace.shortcuts(dataset) if found["kind"] not in ("length", "style", "column")]
    return [term for found in listed if not found["doubts"] for term in (found["term"], *found["comes_with"])]


def _has_run(workspace: Workspace, name: str) -> bool:
    return any(run["name"] == name for run in workspace.list()["runs"])


def train(workspace: Workspace, row: Row, seeds: int, vectors: Path | None) -> None:
    while (seed := len(stored().get(row.key, []))) < seeds:
        if (settings := _prepare(workspace, row, vectors)) is None:
            return
        this = row.recipe, row.settings, seed
        shared = (name for name, tuning in shared_runs(row.dataset).items() if this == ("transformer", tuning, 0))
        name, started = next(shared, "scored"), time.process_time()
        is_shared = name != "scored"
        if not is_shared and _has_run(workspace, name):  # left by an interrupted benchmark
            workspace.delete_run(name)
        if not _has_run(workspace, name):
            workspace.train(row.dataset, name=name, model=row.recipe, settings=settings, seed=seed)
        dev, test = (workspace.evaluate(name, split) for split in ("dev", "test"))
        if not is_shared:
            workspace.delete_run(name)
        scores = {"dev": dev["macro_f1"], "dev_accuracy": dev["accuracy"], "test": test["macro_f1"]}
        scores |= {"test_low": test["ci"][0], "test_high": test["ci"][1]}
        print(f"{row.key}, seed {seed}: {scores}, {time.process_time() - started:.0f} CPU seconds", flush=True)
        everything = stored()
        everything.setdefault(row.key, []).append({name: round(value, 4) for name, value in scores.items()})
        lines = (f"{json.dumps(key)}: {json.dumps(runs)}" for key, runs in sorted(everything.items()))
        RESULTS.write_text("{\n" + ",\n".join(lines) + "\n}\n")


def cells(row: Row) -> list[object]:
    def spread(name: str) -> str:
        values = [run[name] for run in runs]
        return f"{statistics.mean(values):.3f}" + (f" ± {statistics.stdev(values):.3f}" if len(values) > 1 else "")

    start = [f"`{row.flags}`", row.design, row.published]
    if not (runs := stored().get(row.key)):
        return [*start, 0, "not run", "not run", ""]
    interval = " to ".join(f"{statistics.mean(run[end] for run in runs):.2f}" for end in ("test_low", "test_high"))
    dev = f"accuracy {spread('dev_accuracy')}" if "accuracy" in row.published else spread("dev")
    return [*start, len(runs), dev, spread("test"), interval]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="*", default=["*"], metavar="ROW", help="Train only these, in this order.")
    parser.add_argument("--seeds", type=int, default=3, metavar="N")
    parser.add_argument("--vectors", type=Path, metavar="FOLDER", help="Holds the files that some rows name.")
    parser.add_argument("--workspace", type=Path, metavar="FOLDER", help="Keeps the tuned encoders for next time.")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, Workspace(arguments.workspace or folder) as workspace:
        for row in (row for pattern in arguments.only for row in ROWS if fnmatchcase(row.key, pattern)):
            train(workspace, row, arguments.seeds, arguments.vectors)
    header = ["Flags", "Design", "Published dev / test", "Seeds", "Our dev", "Our test", "Test's 95% interval"]
    for dataset in dict.fromkeys(row.dataset for row in ROWS):
        publish(f"papers-{dataset}", header, [cells(row) for row in ROWS if row.dataset == dataset])


if __name__ == "__main__":
    main()

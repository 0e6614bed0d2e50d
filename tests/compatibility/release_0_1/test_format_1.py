"""The workspace and the checkpoint that release 0.1 wrote open whole.

`format_1/` is frozen. It holds the rows that went in, and what release 0.1 read back: the log, the runs, and each
run's probability of the last class of each task, both as stored and fresh from its checkpoint.
"""

import json
import shutil

import pandas as pd
import pytest

import hateviz

from .doors import Both
from .inputs import answers, by_id
from .record import FORMAT_1, HERE


def frozen(name):
    return pd.read_csv(HERE / "format_1" / name, dtype=str, keep_default_na=False)


EXPECTED = json.loads((FORMAT_1 / "expected.json").read_text(encoding="utf-8"))
ROWS, LOG, STORED, FRESH = map(frozen, ("rows.csv", "log.csv", "stored.csv", "fresh.csv"))
RUNS = json.loads((HERE / "format_1" / "runs.json").read_text(encoding="utf-8"))
NAMES = [entry["name"] for entry in RUNS]
TASKS = {"label": ["not-rude", "rude"], "kind": ["insult", "threat"]}


also_in_place = pytest.mark.parametrize("old", ["restored", "found on disk"], indirect=True)


@pytest.fixture
def old(request, tmp_path):
    """A backup is restored, but a user who upgrades just opens the folder that they had."""
    for twin in ("python", "command"):
        (tmp_path / twin).mkdir()
        if getattr(request, "param", "restored") == "restored":
            hateviz.Workspace.restore(FORMAT_1 / "workspace.zip", tmp_path / twin / "workspace")
        else:
            shutil.unpack_archive(FORMAT_1 / "workspace.zip", tmp_path / twin / "workspace")
    opened = Both(tmp_path.resolve())
    yield opened
    opened.close()


def as_released(values):
    return pytest.approx(list(map(float, values)), abs=1e-4)


def check_predictions(model, name):
    assert model.tasks == TASKS
    said = model.predict(ROWS.text)
    for task, classes in TASKS.items():
        assert list(said[f"p_{task}_{classes[-1]}"]) == as_released(FRESH[f"{name} {task}"]), (name, task)
    assert list(model.predict(EXPECTED["texts"]).p_label_rude) == as_released(EXPECTED["probabilities"][name]), name


@also_in_place
def test_rows_and_labels(old):
    rows = old.rows("posts")
    assert rows[["id", "text", "split"]].to_dict("list") == ROWS[["id", "text", "split"]].to_dict("list")
    assert by_id(rows, "label") == EXPECTED["labels"]
    assert by_id(rows, "kind") == by_id(ROWS.replace({"kind": {"none": ""}}), "kind")
    assert not rows.excluded.any()
    old.export("posts", "rows.csv")
    assert old.read("rows.csv").to_csv() == ROWS.to_csv()


@also_in_place
def test_the_log_and_the_dispute(old):
    old.export("posts", "log.csv", log=True)
    assert old.read("log.csv")[list(LOG)].to_dict("records") == LOG.to_dict("records")
    assert old.agreement("posts")["disputed"] == 1
    assert [entry["id"] for entry in old.queue("posts", "train", "disputed")] == ["p0"]
    old.undo("posts", annotator="second")
    assert by_id(old.rows("posts"), "label") == EXPECTED["labels"] | {"p0": "rude"}


@also_in_place
def test_the_runs(old):
    listed = old.list()
    (dataset,) = listed["datasets"]
    assert (dataset["name"], dataset["tasks"], dataset["label_version"]) == ("posts", TASKS, 2)
    assert dataset["splits"] == {"train": 80, "dev": 20, "test": 30}
    for today, released in zip(listed["runs"], RUNS, strict=True):
        assert today["settings"].items() >= released["settings"].items()
        assert today.items() >= (released | {"settings": today["settings"]}).items()


def test_stored_predictions_and_scores(old):
    for name in NAMES:
        for task, classes in TASKS.items():
            rows = old.rows("posts", run=name, task=task).dropna(subset=task)
            last = rows.confidence.where(rows.predicted == classes[-1], 1 - rows.confidence)
            assert list(last) == as_released(STORED[f"{name} {task}"][rows.index]), (name, task)
        assert old.evaluate(name, "test")["confusion"] == EXPECTED["confusion"][name]


def test_every_checkpoint_predicts_as_it_did(old, tmp_path):
    for name in NAMES:
        check_predictions(old.workspace.model(name), name)
        old.workspace.export_run(name, tmp_path / name)
        check_predictions(hateviz.load_model(tmp_path / name), name)


def test_work_goes_on(old):
    weights = [token["score"] for token in old.explain("attention", ROWS.text[1], method="attention")["tokens"]]
    assert sum(weights) == pytest.approx(1, abs=1e-3)
    assert old.relabel("posts", answers(p1="not-rude"), annotator="third")["changed"] == 1
    assert old.retrain("linear", name="later")["labels_changed"] == 1
    assert old.compare("linear", "later", "dev")["n"] == 20


def test_the_exported_checkpoint(empty, tmp_path):
    folder = shutil.copytree(FORMAT_1 / "checkpoint", tmp_path / "checkpoint")
    check_predictions(hateviz.load_model(folder), "capsule")
    empty.import_data("posts", ROWS, label=["label", "kind"])
    empty.add_checkpoint(folder, dataset="posts", name="capsule")
    assert empty.evaluate("capsule", "test")["confusion"] == EXPECTED["confusion"]["capsule"]
    assert empty.evaluate("capsule", "train")["warnings"], "it remembers the texts that it learned from"

"""Labels, classes and annotators, on both databases."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import cohen_kappa_score

from hateviz import HatevizError
from hateviz.analysis.votes import Vote, current_labels
from hateviz.schema import Task
from tests.support import answers, labels_of, read_csv

FRAME = pd.DataFrame(
    {
        "id": list("abcd"),
        "text": ["one \0 \uffff0", "two secret words", "three", "four"],
        "label": ["no", "yes", "yes", "no"],
        "kind": ["none", "x", "y", "none"],
        "mood": ["calm", "cross", "sad", "calm"],
    }
)


@pytest.fixture
def small(either):
    either.import_data("posts", FRAME, label=["label", "kind", "mood"])
    return either


def test_any_text_is_stored_exactly(small):
    assert small.rows("posts").text.tolist() == FRAME.text.tolist()


@pytest.mark.parametrize(
    ("votes", "expected"),
    [
        ("", 0),
        ("a1", 1),
        ("a1 a2", 2),
        ("a1 b2", 2),
        ("a1 b1 c2", 1),
        ("a1 a1 b2", 2),
        ("a1 b1 R2", 2),
        ("a1 b1 R2 c1", 1),
    ],
)
def test_the_rule_for_the_current_label(votes, expected):
    cast = [Vote(vote[0], "t", int(vote[1]), vote[0] == "R") for vote in votes.split()]
    assert current_labels((Task("t", ("x", "y", "z")),), {"t": 0}, cast) == {"t": expected}


def test_undo_and_redo_only_ever_add_to_the_log(small, tmp_path):
    assert small.relabel("posts", answers(a="no", b="no"), annotator="ana") == {"changed": 1, "unchanged": 1}
    assert labels_of(small, task="kind")["b"] == ""
    assert small.undo("posts", annotator="ana") == {"changed": 1}
    assert labels_of(small, task="kind")["b"] == "x"
    small.undo("posts", annotator="ana", redo=True)
    assert labels_of(small)["b"] == "no"
    with pytest.raises(HatevizError, match="nothing to undo"):
        small.undo("posts", annotator="ben")
    small.export("posts", tmp_path / "log.csv", log=True)
    log = [
        (row["how"], row["new_label"])
        for row in read_csv(tmp_path / "log.csv")
        if (row["id"], row["task"]) == ("b", "label")
    ]
    assert log == [("file", "no"), ("undo", "yes"), ("undo", "no")]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("zz,no,", "no row with the id"),
        ("c,maybe,", "not a class"),
        ("c,no,x", "cannot be 'x'"),
        ("d,,x", "cannot be 'x'"),
        ("a,no,", "another label"),
    ],
)
def test_a_bad_label_file_is_refused_whole_with_its_line(small, tmp_path, line, cause):
    (tmp_path / "labels.csv").write_text(f"id,label,kind\na,yes,y\n{line}\n")
    with pytest.raises(HatevizError, match=f"line 3: .*{cause}"):
        small.relabel("posts", tmp_path / "labels.csv")
    assert labels_of(small)["a"] == "no"


def test_agreement_uses_each_persons_latest_answer_and_not_the_import(small):
    ana, ben = ["calm", "cross", "sad", "calm"], ["calm", "cross", "calm", "cross"]
    small.relabel("posts", answers("mood", a="sad"), annotator="ana")
    assert small.agreement("posts", task="mood")["alpha"] is None
    small.relabel("posts", FRAME[["id"]].assign(ana=ana, ben=ben), task="mood", columns=["ana", "ben"])
    found = small.agreement("posts", task="mood")
    assert found["alpha"] == pytest.approx(1 - (4 / 8) / ((64 - 16 - 9 - 1) / 56))
    assert found["pairs"][0]["kappa"] == pytest.approx(cohen_kappa_score(ana, ben))
    assert [row["id"] for row in small.queue("posts", "train", "disputed", task="mood")] == ["c", "d"]


def test_renamed_and_merged_classes_reach_labels_predictions_and_exports(small, tmp_path):
    small.import_predictions(
        "posts", FRAME[["id"]].assign(mood=["calm", "sad", "cross", "calm"]), split="train", name="r", task="mood"
    )
    small.relabel("posts", answers("mood", a="cross"))
    small.merge_classes("posts", "cross", "sad", task="mood")
    small.rename_class("posts", "sad", "upset", task="mood")
    small.add_class("posts", "glad", task="mood")
    small.relabel("posts", answers("mood", d="glad"))
    small.rename_task("posts", "mood", "feeling")
    assert small.evaluate("r", "train")["confusion"] == [[0, 0, 0], [1, 2, 0], [1, 0, 0]]
    small.export("posts", tmp_path / "out.csv")
    assert [row["feeling"] for row in read_csv(tmp_path / "out.csv")] == ["upset", "upset", "upset", "glad"]


def test_a_file_without_labels_gains_tasks_which_can_be_merged(either, tmp_path):
    either.import_data("posts", FRAME[["id", "text"]])
    either.add_task("posts", "label", ["ok", "bad"])
    either.add_task("posts", "second", ["bad", "worse"])
    either.relabel("posts", pd.DataFrame({"id": ["a", "b"], "label": ["ok", ""], "second": ["bad", "worse"]}))
    assert either.merge_tasks("posts", "second", "label")["differed"] == 1
    either.export("posts", tmp_path / "out.csv")
    assert [row["label"] for row in read_csv(tmp_path / "out.csv")] == ["ok", "worse", "", ""]
    assert {row["id"] for row in either.queue("posts", "train", "unlabelled")} == {"c", "d"}


def test_excluded_rows_leave_the_scores_and_come_back(small):
    small.import_predictions("posts", FRAME[["id", "label"]], split="train", name="r")
    small.exclude("posts", ["a", "b"])
    assert small.evaluate("r", "train")["n"] == 2
    assert small.exclude("posts", "a", undo=True) == {"changed": 1}
    assert small.evaluate("r", "train")["n"] == 3


def test_a_purged_text_is_nowhere_on_disk(small):
    small.relabel("posts", answers(b="no").assign(note="it says secret"))
    small.purge("posts", "b")
    assert small.rows("posts").text[1] == ""
    assert not [file for file in small.path.rglob("*") if file.is_file() and b"secret" in file.read_bytes()]


def test_split_is_stratified_and_keeps_copies_together(either):
    texts = [f"text number {n % 400}" for n in range(600)]
    either.import_data("posts", pd.DataFrame({"text": texts, "label": [int(n % 400 < 100) for n in range(600)]}))
    sizes = either.split("posts", dev=0.2, test=0.2)["splits"]
    rows = either.rows("posts")
    np.testing.assert_allclose(list(sizes.values()), [360, 120, 120], atol=3)
    np.testing.assert_allclose((rows.label == "1").groupby(rows.split).mean(), 1 / 3, atol=0.02)
    assert rows.groupby("text").split.nunique().max() == 1
    with pytest.raises(HatevizError, match="already has"):
        either.split("posts")


def test_rows_keep_a_task_that_is_named_like_another_column(workspace):
    workspace.import_data("posts", FRAME.rename(columns={"mood": "predicted"}), label=["label", "predicted"])
    workspace.import_predictions("posts", FRAME[["id"]].assign(prediction="sad"), name="r", task="predicted")
    rows = workspace.rows("posts", run="r", task="predicted")
    assert (list(rows.predicted_label), set(rows.predicted)) == (list(FRAME.mood), {"sad"})

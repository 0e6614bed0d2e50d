"""Merging classes and tasks, and undoing that."""

import pandas as pd
import pytest

from hateviz import HatevizError
from tests.support import answers, labels_of, posts, read_csv
from tests.workspace.labels.conftest import FRAME


@pytest.fixture
def exported(tmp_path):
    def export(workspace, **options):
        workspace.export("posts", tmp_path / "out.csv", **options)
        return read_csv(tmp_path / "out.csv")

    return export


def predict_moods(workspace, moods):
    workspace.import_predictions("posts", FRAME[["id"]].assign(mood=moods), split="train", name="r", task="mood")


def test_renamed_and_merged_classes_reach_labels_predictions_and_exports(small, exported):
    predict_moods(small, ["calm", "sad", "cross", "calm"])
    small.relabel("posts", answers("mood", a="cross"))
    small.merge_classes("posts", "cross", "sad", task="mood")
    small.rename_class("posts", "sad", "upset", task="mood")
    small.add_class("posts", "glad", task="mood")
    small.relabel("posts", answers("mood", d="glad"))
    small.rename_task("posts", "mood", "feeling")
    assert small.evaluate("r", "train")["confusion"] == [[0, 0, 0], [1, 2, 0], [1, 0, 0]]
    assert [row["feeling"] for row in exported(small)] == ["upset", "upset", "upset", "glad"]


def test_undoing_a_merge_brings_back_labels_predictions_and_exports(either, exported):
    spelt = FRAME.assign(mood=["calm", "Cross", "sad", "calm"])
    either.import_data("posts", spelt, label=["label", "kind", "mood"])
    cross = labels_of(either, task="mood")["b"]
    predict_moods(either, ["calm", "sad", cross, "calm"])
    either.relabel("posts", answers("mood", a=cross))

    def state():
        return exported(either), exported(either, log=True), either.evaluate("r", "train")["confusion"]

    before = state()
    either.merge_classes("posts", cross, "sad", task="mood")
    merged = state()
    assert merged[1] == before[1]
    assert merged[2] == [[1, 0], [1, 2]]
    assert either.undo("posts") == {"changed": 2}
    assert state() == before
    assert either.undo("posts", redo=True) == {"changed": 2}
    assert state() == merged


def test_undoing_a_merge_counts_a_row_whose_votes_tie_again(small):
    small.relabel("posts", answers("ana", a="cross").assign(ben="sad"), task="mood", columns=["ana", "ben"])
    small.merge_classes("posts", "cross", "sad", task="mood")
    assert labels_of(small, task="mood")["a"] == "sad"
    assert [small.undo("posts", merge=True, redo=redo)["changed"] for redo in (False, True)] == [2, 2]


def test_what_was_done_after_a_merge_outlasts_its_undo(small, exported):
    small.merge_classes("posts", "calm", "sad", task="mood", annotator="ana")
    small.relabel("posts", answers("mood", b="sad"))
    small.import_data("posts", FRAME.assign(id=list("efgh"), mood="sad"), split="test", label=["label", "kind", "mood"])
    small.add_class("posts", ["glad", "mad"], task="mood")
    small.rename_class("posts", "cross", "angry", task="mood")
    small.add_task("posts", "depth", ["mild", "deep"], parent="mood", under="sad")
    small.relabel("posts", answers("mood", c="mad"))
    small.undo("posts", merge=True)
    assert small.list()["datasets"][0]["tasks"]["mood"] == ["calm", "angry", "sad", "glad", "mad"]
    assert [row["mood"] for row in exported(small)] == ["calm", "sad", "mad", "calm", *["sad"] * 4]
    small.relabel("posts", answers("depth", a="deep", b="mild"))


def test_a_run_gets_both_classes_back_even_if_it_predicted_new_rows_while_they_were_one(workspace):
    frame = posts([("train", 90), ("test", 30)])
    workspace.import_data("posts", frame[frame.split == "train"], label="topic")
    workspace.train("posts", name="r")
    before = workspace.rows("posts", run="r")
    workspace.merge_classes("posts", "food", "sport")
    workspace.import_data("posts", frame[frame.split == "test"].assign(topic=None), label="topic")
    assert "food" not in set(workspace.rows("posts", run="r").predicted)
    workspace.undo("posts")
    after = workspace.rows("posts", run="r")
    assert after.confidence[:90].tolist() == before.confidence.tolist()
    assert after.predicted[90:].tolist() == frame.topic[90:].tolist()


def test_merges_are_undone_last_first_and_never_onto_a_name_that_is_taken(small):
    small.add_class("posts", "glad", task="mood")
    small.merge_classes("posts", "calm", "glad", task="mood", annotator="ana")
    small.merge_classes("posts", "glad", "sad", task="mood", annotator="ben")
    with pytest.raises(HatevizError, match="Undo the merge of the class 'glad' into 'sad' before"):
        small.undo("posts", annotator="ana")
    small.undo("posts", annotator="ben")
    small.rename_class("posts", "cross", "calm", task="mood")
    with pytest.raises(HatevizError, match="Another class is now called 'calm'"):
        small.undo("posts", annotator="ana")
    small.rename_class("posts", "calm", "cross", task="mood")
    small.undo("posts", annotator="ana")
    assert list(labels_of(small, task="mood").values()) == FRAME.mood.tolist()
    with pytest.raises(HatevizError, match="no merge to undo"):
        small.undo("posts", merge=True)


def test_a_nested_task_gets_its_own_classes_back(workspace):
    fine = ["none", "a1", "a2", "b1", "b2", "c1"] * 2
    coarse = [name if name == "none" else name[0] for name in fine]
    columns = {"text": [f"text {n}" for n in range(12)], "label": [int(name != "none") for name in fine]}
    frame = pd.DataFrame({"rewire_id": range(12), "text": columns["text"]}).assign(
        label_sexist=[["not sexist", "sexist"][label] for label in columns["label"]],
        label_category=coarse,
        label_vector=fine,
    )
    workspace.import_data("posts", frame)
    before = workspace.rows("posts")
    workspace.merge_classes("posts", "a", "b", task="label_category")
    workspace.merge_classes("posts", "a1", "c1", task="label_vector")
    for _ in range(2):
        workspace.undo("posts")
    pd.testing.assert_frame_equal(workspace.rows("posts"), before)
    with pytest.raises(HatevizError, match="cannot be 'a1'"):
        workspace.relabel("posts", answers("label_vector", **{"3": "a1"}))


@pytest.fixture
def two_tasks(either):
    either.import_data("posts", FRAME[["id", "text"]])
    either.add_task("posts", "label", ["ok", "bad"])
    either.add_task("posts", "second", ["bad", "worse"])
    either.relabel("posts", pd.DataFrame({"id": ["a", "b"], "label": ["ok", ""], "second": ["bad", "worse"]}))
    return either


def test_a_merge_of_tasks_keeps_the_log_and_can_be_undone(two_tasks, exported):
    before, log = two_tasks.rows("posts"), exported(two_tasks, log=True)
    assert two_tasks.merge_tasks("posts", "second", "label")["differed"] == 1
    assert [row["label"] for row in exported(two_tasks)] == ["ok", "worse", "", ""]
    assert {row["id"] for row in two_tasks.queue("posts", "train", "unlabelled")} == {"c", "d"}
    merged_log = exported(two_tasks, log=True)
    assert merged_log[: len(log)] == log

    two_tasks.undo("posts")
    pd.testing.assert_frame_equal(two_tasks.rows("posts"), before)
    assert two_tasks.list()["datasets"][0]["tasks"] == {"label": ["ok", "bad"], "second": ["bad", "worse"]}
    assert exported(two_tasks, log=True)[len(log)]["new_label"] == "worse"
    two_tasks.undo("posts", redo=True)
    assert labels_of(two_tasks) == {"a": "ok", "b": "worse", "c": "", "d": ""}


def test_a_class_that_came_with_a_merged_task_stays_once_somebody_has_used_it(two_tasks):
    two_tasks.merge_tasks("posts", "second", "label")
    two_tasks.relabel("posts", answers(c="worse"), annotator="ben")
    two_tasks.undo("posts")
    assert labels_of(two_tasks) == {"a": "ok", "b": "", "c": "worse", "d": ""}
    two_tasks.relabel("posts", answers("second", d="bad"), annotator="ben")
    with pytest.raises(HatevizError, match="labels have changed since"):
        two_tasks.undo("posts", redo=True)


def test_the_command_asks_first_only_at_a_terminal(small, command, monkeypatch):
    merge = "class", "merge", "posts", "calm", "sad", "--task", "mood"
    assert command(*merge)["tasks"]["mood"] == ["cross", "sad"]
    assert command("undo", "posts", "--merge") == {"changed": 2}
    monkeypatch.setattr("sys.stdin.isatty", lambda: True)
    monkeypatch.setattr("sys.stdin.readline", lambda: "n\n")
    assert "Count the class calm as sad?" in command(*merge, refused=True)
    assert labels_of(small, task="mood")["a"] == "calm"


def test_an_empty_label_column_gets_all_its_classes_at_once(workspace, command):
    for name in ("posts", "others"):
        workspace.import_data(name, FRAME[["id", "text"]].assign(label=""))
    assert command("class", "add", "posts", "fine", "rude", "vile")["tasks"] == {"label": ["fine", "rude", "vile"]}
    assert workspace.add_task("others", "label", ["fine", "rude"])["tasks"] == {"label": ["fine", "rude"]}

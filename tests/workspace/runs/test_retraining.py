"""Retraining and adapting."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest

from hateviz import HatevizError, load_model
from tests.support import answers, posts
from tests.workspace.diagnostics.test_shift import corpus, tagged


def test_retrain_counts_the_changed_labels_and_warns_of_none(trained):
    assert "No training label has changed" in trained.retrain("base", name="same")["warnings"][0]
    trained.relabel("posts", answers(p0="rude", p1="rude", p2="rude", p3="rude", p379="rude"))
    expected = int((posts().label[:4] != "rude").sum())
    assert trained.list()["runs"][0]["labels_changed"] == expected > 0
    assert trained.retrain("base", name="next")["labels_changed"] == expected
    trained.train("posts", name="afresh")
    np.testing.assert_allclose(*(trained.rows("posts", run=run).confidence for run in ("next", "afresh")), atol=0.02)


def test_a_corrected_split_is_scored_on_both_sets_of_labels(trained):
    trained.relabel("posts", pd.DataFrame({"id": posts().id[-20:], "label": "rude"}))
    result = trained.evaluate("base", "test")
    assert result["macro_f1_by_labels"] == {"original": 1, "current": result["macro_f1"]}
    assert trained.evaluate("base", "test", labels="original")["macro_f1"] == 1 > result["macro_f1"]
    mistakes = trained.errors("base", "test")
    assert [row["confidence"] for row in mistakes] == sorted((row["confidence"] for row in mistakes), reverse=True)
    assert trained.queue("posts", "test", "errors") == []  # somebody has answered those


def test_repair_mends_a_shift_without_seeing_imported_labels(workspace):
    source, target = corpus(1500, 0), corpus(1200, 1)
    workspace.import_data("d", tagged(source, "#Tag", (source.label == 1) & (source.index % 3 > 0)))
    workspace.import_data("d", tagged(target, "#Tag", target.index % 4 > 0), split="test")
    workspace.set_aside("d", "test")
    workspace.train("d", name="base")
    assert workspace.retrain("base", name="blind", adapt="test")["adapted_with"] == 0
    truth, asked = workspace.rows("d").set_index("id").label, []
    for _ in range(2):
        asked += (ids := [row["id"] for row in workspace.queue("d", "test", "repair", run="base", limit=30)])
        workspace.relabel("d", truth[ids].reset_index())
    assert workspace.retrain("base", name="mended", adapt="test")["adapted_with"] == len(set(asked)) == 60
    result = workspace.compare("base", "mended", "test-held-out")
    assert (result["ci"][0] > 0.1, result["p"] < 0.01, result["left_out"]) == (True, True, 0)
    assert workspace.compare("base", "mended", "test")["left_out"] == 60
    assert workspace.evaluate("mended", "test")["n"] == 540
    assert workspace.retrain("mended", name="all", adapt="test", use_imported=True)["adapted_with"] == 600
    with pytest.raises(HatevizError, match="fitted on"):
        workspace.compare("base", "all", "test")


def test_adapting_without_labels_is_not_fooled_by_a_biased_sample(workspace):
    """Train met the word only in harmful rows, so the model takes a test full of it for a harmful one."""
    source, target = corpus(1500, 0, (0.75, 0.25)), corpus(1000, 1, (0.75, 0.25))
    workspace.import_data("d", tagged(source, "umbrella", (source.label == 1) & (source.index % 3 == 0)))
    workspace.import_data("d", tagged(target, "umbrella", target.index % 2 == 0), split="test")
    workspace.train("d", name="base")
    workspace.retrain("base", name="blind", adapt="test")
    assert workspace.compare("base", "blind", "test")["delta_macro_f1"] > 0.1


def test_adapting_without_labels_trusts_no_estimate_of_shares_on_texts_of_another_kind(workspace):
    target = corpus(1000, 1, (0.3, 0.7))
    workspace.import_data("d", corpus(1500, 0))
    workspace.import_data("d", tagged(target, "unheard of novelties", target.index % 2 == 0), split="test")
    workspace.train("d", name="base")
    workspace.retrain("base", name="blind", adapt="test")
    in_train = (workspace.rows("d", split="train").label == "1").mean()
    assert (workspace.rows("d", split="test", run="blind").predicted == "1").mean() == pytest.approx(in_train, abs=0.02)


def test_adapting_without_labels_follows_a_true_change_of_shares(workspace):
    workspace.import_data("d", corpus(1500, 0))
    workspace.import_data("d", corpus(1000, 1, (0.3, 0.7)), split="test")
    workspace.train("d", name="base")
    workspace.retrain("base", name="blind", adapt="test")
    assert (workspace.rows("d", split="test", run="blind").predicted == "1").mean() == pytest.approx(0.7, abs=0.07)


def repeats(result):
    return any("repeats it" in warning for warning in result["warnings"])


def test_adapting_again_says_whether_anything_is_new(trained):
    trained.relabel("posts", answers(p300="rude", p301="rude"))
    assert not repeats(trained.retrain("base", name="adapted", adapt="test"))
    assert repeats(trained.retrain("adapted", name="same"))
    assert not repeats(trained.retrain("adapted", name="elsewhere", adapt="dev"))
    trained.relabel("posts", answers(p300="not-rude"))  # as many labels as before
    assert not repeats(trained.retrain("adapted", name="corrected"))


def test_retraining_after_an_exclusion_is_no_repeat_and_the_old_card_says_that_it_is_out_of_date(trained, tmp_path):
    trained.exclude("posts", ["p0"])
    assert not repeats(trained.retrain("base", name="second"))
    trained.export_run("base", tmp_path / "out")
    assert "1 training row excluded" in (tmp_path / "out" / "README.md").read_text()


def test_changed_dev_labels_are_news_only_to_a_run_that_is_tuned_on_them(trained):
    trained.train("posts", name="tuned", settings={"threshold": "dev"})
    assert repeats(trained.retrain("tuned", name="same"))
    trained.relabel("posts", answers(p240="rude", p241="rude", p242="not-rude", p243="not-rude"))
    assert not repeats(trained.retrain("tuned", name="tuned-again"))
    assert repeats(trained.retrain("base", name="base-again"))


def test_a_moved_threshold_or_a_new_task_is_no_repeat(trained):
    trained.threshold("base", name="strict", value=0.9)
    [warning] = trained.retrain("strict", name="plain")["warnings"]
    assert "does not carry over" in warning
    trained.add_task("posts", "tone", ["calm", "cross"])
    trained.relabel("posts", answers("tone", p0="calm", p1="cross"))
    assert not repeats(trained.retrain("base", name="wider"))


def test_retraining_after_a_merge_of_classes_is_no_repeat(workspace):
    workspace.import_data("posts", posts(), label="topic")
    workspace.train("posts", name="base", model="majority")
    workspace.merge_classes("posts", "food", "travel")
    assert not repeats(workspace.retrain("base", name="merged"))


def test_a_run_that_uses_one_of_its_models_tasks_can_be_adapted(workspace, tmp_path):
    workspace.import_data("both", posts(), label=["label", "topic"])
    workspace.train("both", name="base", model="svm")
    workspace.import_data("posts", posts(seed=1), label="topic")
    workspace.apply("base", dataset="posts", name="applied")
    workspace.retrain("applied", name="adapted", adapt="test")
    workspace.retrain("adapted", name="again", adapt="dev", use_imported=True)
    workspace.export_run("again", tmp_path / "out")
    rows = workspace.rows("posts", run="again")
    assert load_model(tmp_path / "out").predict(rows.text).label.tolist() == rows.predicted.tolist()


@pytest.mark.parametrize(
    ("problem", "options"),
    [
        (None, {"mapping": {"fine": "not-rude", "toxic": "rude"}}),
        ("multi_label_classification", {"mapping": {"no": "not-rude", "yes": "rude"}, "model_task": "toxic"}),
    ],
)
def test_a_hugging_face_run_is_adapted_and_not_retrained(trained, tiny_bert, tmp_path, problem, options):
    config = shutil.copytree(tiny_bert, tmp_path / "bert") / "config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | {"problem_type": problem}))
    trained.add_checkpoint(config.parent, dataset="posts", name="bert", **options)
    with pytest.raises(HatevizError, match="no recipe to repeat"):
        trained.retrain("bert", name="again")
    assert trained.retrain("bert", name="adapted", adapt="dev", use_imported=True)["adapted_with"] == 60
    assert trained.compare("bert", "adapted", "test")["ci"][0] > 0
    trained.export_run("adapted", tmp_path / "out")
    rows = trained.rows("posts", split="test", run="adapted")
    assert load_model(tmp_path / "out").predict(rows.text).label.tolist() == rows.predicted.tolist()


def test_labels_outside_train_are_named_as_the_reason_that_nothing_can_be_trained(workspace):
    frame = posts()
    workspace.import_data("posts", frame[["id", "text", "split"]].assign(label=frame.label[frame.split == "test"]))
    with pytest.raises(HatevizError, match=r"it has none\. The labels in 'test' are for scoring"):
        workspace.train("posts", name="first")
    workspace.relabel("posts", answers(p0="rude", p1="not-rude"))
    assert workspace.train("posts", name="first")["run"] == "first"

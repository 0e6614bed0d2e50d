"""The Train page, and the forms that bring a model."""

import re

import pytest
from playwright.sync_api import expect

from tests.support import posts
from tests.tiny_classifiers import classifier, own_logits


def run_names(workspace):
    return [run["name"] for run in workspace.list()["runs"]]


def test_training_from_no_labels_to_a_retraining_that_changes_nothing(visit, workspace):
    frame = posts()
    workspace.import_data("posts", frame[["id", "text", "split"]].assign(label=frame.label[frame.split == "test"]))
    user = visit().open("train").sees("The labels in 'test' are for scoring").click("Label rows of train")
    assert ("/relabel" in user.page.url, "split=train" in user.page.url) == (True, True)

    workspace.relabel("posts", frame[["id", "label"]][:60])
    user.open("train").double_click(user.page.locator(".st-key-train button")).sees("Training linear: done")
    assert run_names(workspace) == ["linear"]

    user.reload().sees("No training label has changed since 'linear', so this run repeats it")
    user.fill("Name", "linear").click(user.page.locator(".st-key-train button")).sees("already a run 'linear'")
    user.click("Retrain on today's labels")
    expect(user.page.locator("h1")).to_have_text("Compare")
    expect(user.page.locator("body")).to_contain_text("so this run repeats it")
    assert run_names(workspace) == ["linear", "linear-2"]


def test_the_forms_ask_for_the_column_and_for_classes_that_names_do_not_settle(visit, trained, tmp_path):
    other = posts([("test", 40)], seed=1).replace({"label": {"rude": "abusive", "not-rude": "fine"}})
    trained.import_data("other", other)
    scores = other[["id", "label"]].assign(toxicity=(other.label == "abusive") * 0.8 + 0.1)
    scores[1:].to_csv(tmp_path / "said.csv", index=False)

    user = visit().open("data", dataset="other", tab="models").upload(tmp_path / "said.csv")
    user.click("Import the predictions").sees("Name it with 'Column'")
    user.choose("Column", "toxicity").click("Import the predictions").sees("with 'A high score means'")
    user.choose("A high score means", "abusive").double_click("Import the predictions").sees("Macro-F1 is")
    expect(user.page.locator("body")).to_contain_text("no prediction for 1 row")
    assert run_names(trained) == ["base", "predictions"]
    assert trained.evaluate("predictions", "test")["accuracy"] == 1

    user.open("data", dataset="other", tab="models")
    apply = user.page.get_by_role("button", name="Apply the run")
    expect(apply).to_be_disabled()
    user.choose("Its rude means", "abusive")
    expect(apply).to_be_disabled()
    user.choose(re.compile("Its not.*rude means"), "fine").click("Apply the run").sees("Macro-F1 is")
    assert trained.evaluate("base on other", "test")["accuracy"] == 1

    trained.export_run("base", tmp_path / "out")
    user.open("data", dataset="other", tab="models").fill("Its folder, or a Hugging Face name", str(tmp_path / "out"))
    expect(user.page.get_by_role("button", name="Add the model")).to_be_disabled()
    user.choose("Its rude means", "abusive").choose(re.compile("Its not.*rude means"), "fine")
    user.click("Add the model").sees("Macro-F1 is")
    assert trained.evaluate("checkpoint", "test")["accuracy"] == 1


def test_an_output_and_its_meaning_are_chosen_with_nothing_preselected(visit, workspace, tmp_path):
    workspace.import_data("posts", posts([("test", 20)]))
    folder = classifier(tmp_path / "head", labels=["threat", "toxic"], problem_type="multi_label_classification")
    user = visit().open("data", tab="models").fill("Its folder, or a Hugging Face name", str(folder))
    add = user.page.get_by_role("button", name="Add the model")
    expect(user.page.get_by_role("combobox", name="Its output for label")).to_be_visible()
    expect(add).to_be_disabled()
    user.choose("Its output for label", "toxic").sees("Choose a class for 'no', 'yes'")
    expect(add).to_be_disabled()
    user.choose("Its no means", "not-rude").choose("Its yes means", re.compile("^rude"))
    user.click("Add the model")
    expect(user.main).to_contain_text("Macro-F1 is", timeout=180_000)  # the job has torch to import
    expected = own_logits(folder, ["river"]).sigmoid()[0, 1]
    assert workspace.model("checkpoint").predict(["river"]).p_rude[0] == pytest.approx(float(expected), abs=1e-5)

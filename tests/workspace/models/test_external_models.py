import json
import shutil

import numpy as np
import pandas as pd
import pytest
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from hateviz import HatevizError, Workspace
from tests.support import TRIGGER, posts


def test_an_exported_run_keeps_its_scores_and_its_marks(trained, tmp_path):
    trained.export_run("base", tmp_path / "out")
    trained.add_checkpoint(tmp_path / "out", dataset="posts", name="back")
    assert trained.evaluate("back", "test")["confusion"] == trained.evaluate("base", "test")["confusion"]
    assert "fitted on" in trained.evaluate("back", "train")["warnings"][0]


@pytest.mark.parametrize(
    ("file", "spoil", "cause"),
    [
        ("weights.safetensors", lambda data: data[:-9], "damaged"),
        ("hateviz.json", lambda data: data[:40], "damaged"),
        ("hateviz.json", lambda data: data.replace(b'"format_version": 1', b'"format_version": 99'), "Upgrade"),
    ],
)
def test_a_damaged_or_newer_checkpoint_is_refused(trained, tmp_path, file, spoil, cause):
    trained.export_run("base", tmp_path / "out")
    (tmp_path / "out" / file).write_bytes(spoil((tmp_path / "out" / file).read_bytes()))
    with pytest.raises(HatevizError, match=cause):
        trained.add_checkpoint(tmp_path / "out", dataset="posts", name="back")
    assert len(list((trained.path / "checkpoints").iterdir())) == 1


def test_a_hugging_face_classifier_is_mapped_and_its_code_is_never_run(trained, tiny_bert, tmp_path):
    folder = shutil.copytree(tiny_bert, tmp_path / "theirs")
    (folder / "custom.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(
        json.dumps(config | {"auto_map": {"AutoModelForSequenceClassification": "custom.Model"}})
    )
    with pytest.raises(HatevizError, match="mapping"):
        trained.add_checkpoint(folder, dataset="posts", name="bert")
    with pytest.raises(HatevizError, match="the model's class comes first"):
        trained.add_checkpoint(folder, dataset="posts", name="bert", mapping={"not-rude": "fine", "rude": "toxic"})
    trained.add_checkpoint(folder, dataset="posts", name="bert", mapping={"fine": "not-rude", "toxic": "rude"})
    assert not (tmp_path / "ran").exists()

    from transformers import pipeline

    [expected] = pipeline("text-classification", str(tiny_bert), top_k=None)([f"river {TRIGGER}"])
    shutil.rmtree(folder)
    explanation = trained.explain("bert", f"river {TRIGGER}").to_dict()
    assert explanation["probabilities"]["rude"] == pytest.approx(
        next(e["score"] for e in expected if e["label"] == "toxic"), abs=1e-5
    )
    assert [token["text"] for token in explanation["tokens"]] == ["river", TRIGGER]


def test_a_run_applies_to_another_dataset_and_to_later_rows(trained):
    trained.import_data("other", posts([("test", 50)], seed=1).replace({"label": {"rude": "bad", "not-rude": "ok"}}))
    trained.apply("base", dataset="other", name="there", mapping={"rude": "bad", "not-rude": "ok"})
    assert trained.evaluate("there", "test")["accuracy"] == 1
    trained.import_data("posts", posts([("later", 30)], seed=2).drop(columns="id"))
    assert trained.evaluate("base", "later")["accuracy"] == 1


def test_a_moved_threshold_is_kept_in_the_predictions_and_the_model(trained):
    trained.threshold("base", name="strict", value=0.8)
    before, after = (trained.rows("posts", split="test", run=run) for run in ("base", "strict"))
    expected = (before.predicted == "rude") & (before.confidence >= 0.8)
    assert 0 < expected.sum() < (before.predicted == "rude").sum()
    assert (after.predicted == "rude").equals(expected)
    assert trained.model("strict").predict(after.text).label.tolist() == after.predicted.tolist()


class KeywordModel:
    """It knows the trigger, and wrongly takes talk of food for rudeness."""

    def predict(self, texts):
        rude = np.array([0.9 if TRIGGER in text else 0.6 if "food" in text else 0.1 for text in texts])
        return np.c_[1 - rude, rude]


def test_a_model_of_one_method_gets_everything_that_needs_only_predictions(workspace):
    frame = posts([("train", 240), ("dev", 60), ("test", 400)])
    workspace.import_data("posts", frame)
    workspace.add_model(dataset="posts", name="mine", predict=KeywordModel())
    false_alarms = frame.query("split == 'test' and topic == 'food' and label == 'not-rude'")

    assert workspace.evaluate("mine", "test")["accuracy"] == pytest.approx(1 - len(false_alarms) / 400)
    assert {row["id"] for row in workspace.errors("mine", "test")} == set(false_alarms.id)
    assert "food" in workspace.slices("mine", "test")[0]["description"]

    cases = {"text": ["good food", "a river", TRIGGER], "functionality": ["food", "river", "trigger"]}
    workspace.import_data("suite", pd.DataFrame(cases).assign(label=["not-rude", "not-rude", "rude"]), split="test")
    passed = {entry["test"]: entry["accuracy"] for entry in workspace.check("mine", "suite")}
    assert passed == {"food": 0, "river": 1, "trigger": 1}

    tokens = workspace.explain("mine", f"river {TRIGGER} table", method="occlusion").to_dict()["tokens"]
    assert max(tokens, key=lambda token: token["score"])["text"] == TRIGGER
    what_if = workspace.explain("mine", "river table").to_dict()
    assert what_if["probabilities"] == pytest.approx({"not-rude": 0.9, "rude": 0.1})

    workspace.threshold("mine", name="strict", value=0.75)
    assert workspace.evaluate("strict", "test")["accuracy"] == 1
    assert workspace.model("strict").predict(["food", TRIGGER]).label.tolist() == ["not-rude", "rude"]

    workspace.retrain("mine", name="adapted", adapt="dev", use_imported=True)
    assert workspace.compare("mine", "adapted", "test")["ci"][0] > 0
    adapted = workspace.rows("posts", split="test", run="adapted")
    assert workspace.model("adapted").predict(adapted.text).label.tolist() == adapted.predicted.tolist()

    assert not list(workspace.path.glob("checkpoints/*"))
    with pytest.raises(HatevizError, match="no weights"):
        workspace.export_run("mine", workspace.path.parent / "out")
    with pytest.raises(HatevizError, match="no recipe"):
        workspace.retrain("mine", name="again")


def test_a_model_in_memory_ends_with_its_workspace_and_its_predictions_stay(trained):
    trained.add_model(dataset="posts", name="mine", predict=KeywordModel().predict)
    expected = trained.evaluate("mine", "test")
    trained.close()
    with Workspace(trained.path) as reopened:
        assert reopened.evaluate("mine", "test") == expected
        for workspace in (reopened, trained):
            with pytest.raises(HatevizError, match="only in the memory"):
                workspace.explain("mine", "a text")


def test_a_pipeline_and_named_scores_are_matched_by_name_not_by_position(trained):
    train = posts().query("split == 'train'")
    pipeline = make_pipeline(CountVectorizer(), LogisticRegression())
    pipeline.fit(train.text, train.label.map({"rude": "abusive", "not-rude": "fine"}))
    with pytest.raises(HatevizError, match="'abusive' is not one of"):
        trained.add_model(dataset="posts", name="pipeline", predict=pipeline)
    mapping = {"abusive": "rude", "fine": "not-rude"}
    models = {
        "pipeline": pipeline,
        "classes": pipeline.predict,
        "method": pipeline.predict_proba,
        "dicts": lambda texts: [{"rude": float(TRIGGER in text)} for text in texts],
        "tasks": lambda texts: {"label": ["rude" if TRIGGER in text else "fine" for text in texts]},
    }
    for name, model in models.items():
        trained.add_model(dataset="posts", name=name, predict=model, mapping=mapping)
        assert trained.evaluate(name, "test")["accuracy"] == 1


@pytest.mark.parametrize(
    ("predict", "cause"),
    [
        ("a name", "must be a function"),
        (lambda texts: 1 / 0, "ZeroDivisionError"),
        (lambda texts: ["rude"], "1 answer for 380 texts"),
        (lambda texts: [[-2.0, 3.0]] * len(texts), "not logits"),
        (lambda texts: [[0.2, 0.3, 0.5]] * len(texts), "3 columns"),
        (lambda texts: None, "a row for each text"),
    ],
)
def test_a_model_that_misbehaves_is_refused(trained, predict, cause):
    with pytest.raises(HatevizError, match=cause):
        trained.add_model(dataset="posts", name="mine", predict=predict)
    assert [run["name"] for run in trained.list()["runs"]] == ["base"]

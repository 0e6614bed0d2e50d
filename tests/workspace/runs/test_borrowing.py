"""Networks on an encoder's vectors, and networks with a teacher."""

import shutil

import numpy as np
import pytest

from hateviz import HatevizError, Workspace, load_model
from hateviz.models.nn.contextual import ContextualVectors
from hateviz.models.predictor import Predictor
from tests.models.small import SETTINGS
from tests.support import TRIGGER, posts

SIZES = ("train", 120), ("dev", 30), ("test", 30)
QUICK = SETTINGS["cnn"] | {"epochs": 4, "batch_size": 30}


@pytest.fixture(scope="module")
def lab(tmp_path_factory, tiny_bert):
    with Workspace(tmp_path_factory.mktemp("borrowing")) as opened:
        opened.import_data("posts", posts(SIZES), label="label")
        settings = SETTINGS["transformer"] | {"encoder": str(tiny_bert), "epochs": 12}
        opened.train("posts", name="tuned", model="transformer", settings=settings)
        opened.train("posts", name="linear")
        yield opened


def calls_of(monkeypatch, kind, method):
    """The first argument of each call."""
    calls, original = [], getattr(kind, method)
    monkeypatch.setattr(kind, method, lambda self, first: calls.append(first) or original(self, first))
    return calls


@pytest.mark.parametrize(
    ("recipe", "methods"),
    [("ensemble", {"attention", "coupling"}), ("emoji-capsule", {"coupling"}), ("lstm-xgboost", ())],
)
def test_a_network_on_a_tuned_encoder_learns_travels_and_explains_each_word(lab, tmp_path, recipe, methods):
    settings = SETTINGS[recipe] | {"vectors": "tuned", "epochs": 5, "batch_size": 20}
    assert not lab.train("posts", name=recipe, model=recipe, settings=settings)["warnings"]
    assert lab.evaluate(recipe, "test")["macro_f1"] > 0.85
    lab.export_run(recipe, tmp_path / "out")
    stored = lab.rows("posts", split="test", run=recipe)
    loaded = load_model(tmp_path / "out").predict([*stored.text, ""]).filter(like="p_").max(axis=1)
    np.testing.assert_allclose(loaded[:-1], stored.confidence, atol=1e-3)

    explained = lab.explain(recipe, f"river 😀 {TRIGGER} table food", label="rude").to_dict()
    for name, method in (explained.get("methods") or {"occlusion": explained}).items():
        if name in methods:
            assert all(token["score"] for token in method["tokens"])
        else:
            assert max(method["tokens"], key=lambda token: token["score"])["text"] == TRIGGER
    assert set(methods) <= set(explained.get("methods", ()))


def test_a_frozen_encoder_reads_each_text_once_and_is_not_needed_again(lab, tiny_bert, tmp_path, monkeypatch):
    folder = shutil.copytree(tiny_bert, tmp_path / "encoder")
    batches = calls_of(monkeypatch, ContextualVectors, "_encode")
    lab.train("posts", name="frozen", model="cnn", settings=QUICK | {"vectors": str(folder)}, cv=2)
    assert sum(map(len, batches)) == len(posts(SIZES))
    shutil.rmtree(folder)
    lab.export_run("frozen", tmp_path / "out")
    assert len(load_model(tmp_path / "out").predict([TRIGGER])) == 1


@pytest.mark.parametrize("tuning", [{}, {"epochs": 1, "learning_rate": 0.01}], ids=["usual", "changed"])
def test_tuning_in_one_command_is_the_transformer_recipe_and_then_its_run_as_vectors(lab, tiny_bert, tuning):
    first, *runs = (f"{name} {len(tuning)}" for name in ("first", "then", "at once"))
    lab.train("posts", name=first, model="transformer", settings={"encoder": str(tiny_bert), **tuning})
    lab.train("posts", name=runs[0], model="cnn", settings=QUICK | {"vectors": first})
    tuned = {"vectors": str(tiny_bert), "tune": True} | {f"tune_{name}": value for name, value in tuning.items()}
    lab.train("posts", name=runs[1], model="cnn", settings=QUICK | tuned)
    then, at_once = (lab.rows("posts", split="test", run=run).confidence for run in runs)
    np.testing.assert_allclose(at_once, then, atol=1e-4)


def test_a_teacher_teaches_unlabelled_rows_and_is_never_asked_about_dev_or_test(lab, tmp_path, monkeypatch):
    frame = posts(SIZES, seed=1)
    frame.loc[10:119, "label"] = None
    frame.loc[11, "text"] = frame.text.iloc[-1]
    lab.import_data("few", frame, label="label")
    lab.apply("linear", dataset="few", name="knows")
    lab.train("few", name="alone", model="cnn", settings=QUICK)
    asked = calls_of(monkeypatch, Predictor, "probabilities")
    lab.train("few", name="taught", model="cnn", settings=QUICK | {"teacher": "knows"})
    assert len(asked[0]) == 3 * 119
    assert not set(asked[0]) & set(frame.text[120:])
    assert lab.evaluate("taught", "test")["macro_f1"] > 0.8 > lab.evaluate("alone", "test")["macro_f1"]


def test_rows_that_the_encoder_has_learned_count_as_seen(lab):
    frame = posts(SIZES).assign(split=["test"] * 30 + ["train"] * 150)
    lab.import_data("recut", frame, label="label")
    warnings = lab.train("recut", name="leaky", model="cnn", settings=QUICK | {"vectors": "tuned"})["warnings"]
    assert any("'tuned' has seen 30 rows outside train" in warning for warning in warnings)
    assert "fitted on these rows" in lab.evaluate("leaky", "test")["warnings"][0]


@pytest.mark.parametrize(
    ("settings", "more", "message"),
    [
        ({"vectors": "tuned"}, {"cv": 2}, "no fold would be new"),
        ({"teacher": "linear"}, {"cv": 2}, "no fold would be new"),
        ({"vectors": "linear"}, {}, "no tuned encoder"),
        ({"vectors": "tuned", "steps": "lower"}, {}, "reads the text as it stands"),
        ({"vectors": "no-such-run"}, {}, "There is no file"),
        ({"teacher": "no-such-run"}, {}, "is no run"),
        ({"tune": True}, {}, "needs a Hugging Face encoder"),
        ({"tune_epochs": 1}, {}, "No encoder is fine-tuned"),
        ({"vectors": "tuned", "tune_learning_rate": 0.01}, {}, "No encoder is fine-tuned"),
        ({"teacher": "linear", "tune_epochs": 1}, {}, "No encoder is fine-tuned"),
    ],
)
def test_what_cannot_be_borrowed_is_refused(lab, settings, more, message):
    with pytest.raises(HatevizError, match=message):
        lab.train("posts", name="refused", model="cnn", settings=settings, **more)

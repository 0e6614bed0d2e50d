"""One contract for every recipe."""

import json
from unicodedata import normalize

import numpy as np
import pytest

from hateviz import Workspace, load_model
from hateviz.models.recipes.registry import RECIPES
from hateviz.models.training import fit
from tests.models.small import SETTINGS, examples, untrained
from tests.support import TRIGGER, posts

AWKWARD = ["", "@someone", "שלום 👨‍👩‍👧", "word " * 600]


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    with Workspace(tmp_path_factory.mktemp("recipes")) as opened:
        opened.import_data("posts", posts(), label=["label", "kind", "topic"])
        yield opened


@pytest.fixture(scope="module", params=list(RECIPES))
def recipe(request, shared, tiny_bert):
    settings = SETTINGS.get(request.param, {}) | ({"encoder": str(tiny_bert)} if request.param == "transformer" else {})
    shared.train("posts", name=request.param, model=request.param, settings=settings, seed=3)
    return request.param


def numbers(model, texts):
    return model.predict(texts).filter(like="p_").to_numpy()


def test_it_learns_two_classes_many_classes_and_a_nested_task(shared, recipe):
    scores = shared.evaluate(recipe, "test")["tasks"]
    assert list(scores) == ["label", "kind", "topic"]
    assert (
        max(scores.values()) < 0.5 if recipe == "majority" else scores["label"] > 0.85 and min(scores.values()) > 0.55
    )


def test_a_child_never_contradicts_its_parent(shared, recipe):
    predicted = shared.model(recipe).predict([*posts().text[:60], *AWKWARD])
    assert (predicted.kind.notna() == (predicted.label == "rude")).all()


@pytest.mark.parametrize("name", sorted(set(RECIPES) - {"majority"}))
def test_the_seed_alone_decides_the_predictions(name, tiny_bert):
    is_network = name in SETTINGS
    settings = ({"epochs": 1} if is_network else {}) | ({"encoder": str(tiny_bert)} if name == "transformer" else {})
    rows = examples(posts([("train", 24)]))
    first, again, other = (
        fit(untrained(name, **settings), rows, rows, seed).predict(rows.texts)["label"] for seed in (3, 3, 4)
    )
    np.testing.assert_allclose(again, first, atol=1e-5)
    assert not is_network or not np.allclose(other, first, atol=1e-5)


def test_it_loads_elsewhere_and_predicts_what_was_stored(shared, recipe, tmp_path):
    shared.export_run(recipe, tmp_path / "out")
    stored = shared.rows("posts", split="test", run=recipe)
    loaded = load_model(tmp_path / "out").predict(stored.text)
    np.testing.assert_allclose(loaded.filter(like="p_label").max(axis=1), stored.confidence, atol=1e-4)
    assert {file.suffix for file in (tmp_path / "out").iterdir()} == {".json", ".safetensors", ".md"}


def test_a_prediction_does_not_depend_on_its_batch(shared, recipe):
    texts, model = [*posts().text[:4], *AWKWARD], shared.model(recipe)
    np.testing.assert_allclose(numbers(model, texts), np.vstack([numbers(model, [text]) for text in texts]), atol=1e-4)


def test_a_prediction_does_not_depend_on_how_accents_are_written(shared, recipe):
    text = f"#CaféÑandú rivér {TRIGGER} tiếng 한국어 ≠ naïve food"
    composed, apart = numbers(shared.model(recipe), [text, normalize("NFD", text)])
    np.testing.assert_allclose(apart, composed, atol=2e-6)


@pytest.mark.parametrize("name", ["linear", "svm", "bilstm"])
def test_a_word_learned_with_its_accent_apart_is_known_composed(name):
    frame = posts([("train", 240)])
    rows = examples(frame.assign(text=frame.text.str.replace(TRIGGER, "e\u0301")))
    model = fit(untrained(name), rows, rows, 0)
    if name == "bilstm":  # as an earlier checkpoint holds it
        state = model.state()
        words = state.extras["task0"]["vocabulary"]["words"]
        words[words.index("é")] = "e\u0301"
        model.restore(state)
    predicted = model.predict(list(frame.text.str.replace(TRIGGER, "é")))["label"].argmax(axis=1)
    assert (predicted == rows.labels["label"]).mean() > 0.9


def test_the_trigger_comes_out_on_top_at_its_true_span(shared, recipe):
    text = f"@you 😀 cafe\u0301 river &amp; {TRIGGER} threat table food"
    explanation = shared.explain(recipe, text, label="rude").to_dict()
    for name, method in (explanation.get("methods") or {explanation["method"]: explanation}).items():
        top = max(method["tokens"], key=lambda token: token["score"])
        if name == "attention":
            assert sum(token["score"] for token in method["tokens"]) == pytest.approx(1)
        elif name == "coupling":
            assert all(
                sum(token["capsules"]) == pytest.approx(int(token["read"]), abs=1e-5) for token in method["tokens"]
            )
        else:
            assert top["score"] == 0 if recipe == "majority" else text[top["start"] : top["end"]] == TRIGGER
        assert all(token["score"] == 0 for token in method["tokens"] if not token["read"])
    assert bool(explanation["parts"]) == (recipe in ("ensemble", "lstm-xgboost"))


@pytest.mark.parametrize("text", AWKWARD, ids=["empty", "mention", "script", "long"])
def test_awkward_texts_get_an_answer(shared, recipe, text):
    method = "occlusion" if len(text) > 1000 else None
    explanation = json.loads(json.dumps(shared.explain(recipe, text, method=method).to_dict(), allow_nan=False))
    assert sum(explanation["probabilities"].values()) == pytest.approx(1)
    assert all(text[token["start"] : token["end"]] == token["text"] for token in explanation["tokens"])


def test_it_adapts_and_the_adapted_run_is_explained(shared, recipe):
    shared.retrain(recipe, name=f"{recipe} adapted", adapt="test")
    stored = shared.rows("posts", split="test", run=f"{recipe} adapted")
    live = shared.model(f"{recipe} adapted").predict(stored.text)
    np.testing.assert_allclose(live.filter(like="p_label").max(axis=1), stored.confidence, atol=2e-3)
    assert not shared.explain(f"{recipe} adapted", f"river {TRIGGER} food").to_dict()["warnings"]

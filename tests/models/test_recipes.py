"""One contract for every recipe, and what the networks promise besides."""

import json
import shutil

import numpy as np
import pytest
import torch

from hateviz import HatevizError, Workspace, load_model
from hateviz.features.device import seeded
from hateviz.formats.vectors import read_vectors
from hateviz.models.nn.recurrent import BiGru, Lstm
from hateviz.models.recipes import linear
from hateviz.models.recipes.registry import RECIPES
from tests.support import FILLER, TRIGGER, posts

QUICK = {"epochs": 8, "learning_rate": 0.01, "batch_size": 32, "checks": 1, "word_dropout": 0, "input_dropout": 0.1}
SMALL = {
    "attention-lstm": QUICK | {"size": 16},
    "capsule": QUICK | {"size": 12, "adversarial": 0},
    "ensemble": QUICK | {"folds": 2, "attention_size": 12, "capsule_encoder_size": 8, "epochs": 10},
    "bilstm": {"epochs": 10, "learning_rate": 0.02, "size": 8, "embedding": 16, "word_dropout": 0},
    "lstm-xgboost": QUICK
    | {
        "size": 32,
        "epochs": 25,
        "dropout": 0.1,
        "eta": "0,0.3",
        "gamma": "1",
        "grid": "dev",
        "features": "lstm,sentiment",
    },
    "emoji-capsule": QUICK | {"folds": 2, "size": 12, "epochs": 20, "patience": 20, "dropout": 0.1},
    "bilstm-avg": QUICK | {"size": 12},
    "cnn": QUICK | {"filters": 8},
    "transformer": {"epochs": 30, "patience": 30, "learning_rate": 0.004, "checks": 1},
}
AWKWARD = ["", "@someone", "שלום 👨‍👩‍👧", "word " * 2000]


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    with Workspace(tmp_path_factory.mktemp("recipes")) as opened:
        opened.import_data("posts", posts(), label=["label", "kind", "topic"])
        yield opened


@pytest.fixture(scope="module", params=list(RECIPES))
def recipe(request, shared, tiny_bert):
    settings = SMALL.get(request.param, {}) | ({"encoder": str(tiny_bert)} if request.param == "transformer" else {})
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


def test_the_same_seed_gives_the_same_predictions(shared, recipe):
    shared.retrain(recipe, name=f"{recipe} again")
    texts = list(posts().text[-20:])
    np.testing.assert_allclose(
        numbers(shared.model(f"{recipe} again"), texts), numbers(shared.model(recipe), texts), atol=1e-5
    )


def test_it_loads_elsewhere_and_predicts_what_was_stored(shared, recipe, tmp_path):
    shared.export_run(recipe, tmp_path / "out")
    stored = shared.rows("posts", split="test", run=recipe)
    loaded = load_model(tmp_path / "out").predict(stored.text)
    np.testing.assert_allclose(loaded.filter(like="p_label").max(axis=1), stored.confidence, atol=1e-4)
    assert {file.suffix for file in (tmp_path / "out").iterdir()} == {".json", ".safetensors", ".md"}


def test_a_prediction_does_not_depend_on_its_batch(shared, recipe):
    texts, model = [*posts().text[:4], *AWKWARD], shared.model(recipe)
    np.testing.assert_allclose(numbers(model, texts), np.vstack([numbers(model, [text]) for text in texts]), atol=1e-4)


def test_the_trigger_comes_out_on_top_at_its_true_span(shared, recipe):
    text = f"@you 😀 river &amp; {TRIGGER} threat table food"
    found = shared.explain(recipe, text, label="rude").to_dict()
    for name, own in (found.get("methods") or {found["method"]: found}).items():
        top = max(own["tokens"], key=lambda token: token["score"])
        if name == "attention":
            assert sum(token["score"] for token in own["tokens"]) == pytest.approx(1)
        elif name == "coupling":
            assert all(sum(token["capsules"]) == pytest.approx(int(token["read"]), abs=1e-5) for token in own["tokens"])
        else:
            assert top["score"] == 0 if recipe == "majority" else text[top["start"] : top["end"]] == TRIGGER
        assert all(token["score"] == 0 for token in own["tokens"] if not token["read"])
    assert bool(found["parts"]) == (recipe in ("ensemble", "lstm-xgboost"))


@pytest.mark.parametrize("text", AWKWARD, ids=["empty", "mention", "script", "long"])
def test_awkward_texts_get_an_answer(shared, recipe, text):
    method = "occlusion" if len(text) > 1000 else None
    found = json.loads(json.dumps(shared.explain(recipe, text, method=method).to_dict(), allow_nan=False))
    assert sum(found["probabilities"].values()) == pytest.approx(1)
    assert all(text[token["start"] : token["end"]] == token["text"] for token in found["tokens"])


def test_it_adapts_and_the_adapted_run_is_explained(shared, recipe):
    shared.retrain(recipe, name=f"{recipe} adapted", adapt="test")
    stored = shared.rows("posts", split="test", run=f"{recipe} adapted")
    live = shared.model(f"{recipe} adapted").predict(stored.text)
    np.testing.assert_allclose(live.filter(like="p_label").max(axis=1), stored.confidence, atol=2e-3)
    assert not shared.explain(f"{recipe} adapted", f"river {TRIGGER} food").to_dict()["warnings"]


@pytest.mark.parametrize("layer", [BiGru, Lstm])
def test_our_recurrent_layers_agree_with_torchs_in_values_and_gradients(layer):
    ours = layer(5, 4, reads_words=True).double()
    (theirs,) = ours.children()
    words = torch.linspace(-2, 2, 35, dtype=torch.float64).sin().reshape(7, 5)
    values = words[torch.arange(18).reshape(3, 6) % 7].requires_grad_()
    lengths = [6, 2, 4]
    mask, inputs = torch.arange(6) < torch.tensor(lengths)[:, None], [values, *ours.parameters()]
    states = ours(values, mask)
    one = (states * mask[..., None]).sin().sum()
    other = sum(theirs(values[row : row + 1, :length])[0].sin().sum() for row, length in enumerate(lengths))
    torch.testing.assert_close(one, other)
    torch.testing.assert_close(torch.autograd.grad(one, inputs), torch.autograd.grad(other, inputs))
    with torch.no_grad():
        torch.testing.assert_close(ours(values, mask), states)


@pytest.mark.parametrize("layer", [Lstm, BiGru])
def test_the_quick_kernels_give_what_the_plain_ones_do(layer):
    with seeded(0):
        network, values = layer(24, 16, reads_words=True), torch.randn(9, 24)[torch.randint(9, (40, 12))]
    mask, weights = torch.ones(40, 12, dtype=torch.bool), list(network.parameters())
    states = network(values, mask)
    with torch.no_grad():
        torch.testing.assert_close(network(values, mask), states)
    with torch.autocast("cpu", torch.bfloat16):
        coarse = network(values, mask).float()
    for exact, rough in zip(*(torch.autograd.grad(z.sin().sum(), weights) for z in (states, coarse)), strict=True):
        assert (rough - exact).norm() < 0.02 * exact.norm()


@pytest.mark.parametrize("model", ["linear", "lstm-xgboost"])
def test_shuffled_labels_score_at_chance_under_cross_validation(workspace, model):
    frame = posts([("train", 300)])
    frame["label"] = np.random.default_rng(0).permutation(frame.label)
    twice = frame.loc[frame.index.repeat(2)].drop(columns="id")  # copies across folds would give it away
    workspace.import_data("noise", twice)
    settings = {"c": 100} if model == "linear" else SMALL[model] | {"features": "lstm"}
    folds = workspace.train("noise", name="cv", model=model, cv=3, settings=settings)["folds"]
    assert len(folds) == 3
    assert 0.36 < np.mean(folds) < 0.58
    assert "Out of fold" in workspace.evaluate("cv", "train")["warnings"][0]


def test_text_too_large_to_hold_is_fitted_in_pieces(workspace, monkeypatch):
    monkeypatch.setattr(linear, "_WHOLE_CHARACTERS", 10_000)
    monkeypatch.setattr(linear, "_PIECE_CHARACTERS", 8_000)
    workspace.import_data("posts", posts([("train", 1500), ("test", 100)]))
    workspace.train("posts", name="pieces")
    assert min(workspace.evaluate("pieces", split)["macro_f1"] for split in ("train", "test")) > 0.95


def write_vectors(path, kind):
    words = [*FILLER, TRIGGER, "😀"]
    table = np.random.default_rng(0).normal(size=(len(words), 8)).astype("<f4").round(3)
    lines = [
        word.encode() + b" " + (row.tobytes() if kind == "binary" else " ".join(map(str, row)).encode() + b"\n")
        for word, row in zip(words, table, strict=True)
    ]
    path.write_bytes(f"{len(words)} 8\n".encode() * (kind != "glove") + b"".join(lines))
    return words, table


@pytest.mark.parametrize("kind", ["fasttext", "glove", "binary"])
def test_vector_files_are_read_and_a_cut_one_is_refused(shared, tmp_path, kind):
    words, table = write_vectors(path := tmp_path / "vectors", kind)
    found = read_vectors(path, lambda *_: True)
    assert found[0] == words
    np.testing.assert_allclose(found[1], table)
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(HatevizError, match="cut short"):
        shared.train("posts", name="cut", model="cnn", settings={"vectors": str(path)})


def test_a_checkpoint_outlives_its_vector_and_lexicon_files(shared, tmp_path):
    (files := tmp_path / "files").mkdir()
    write_vectors(files / "words.vec", "fasttext")
    (files / "lexicon.txt").write_text(f"{TRIGGER}\rsomething else")
    shared.train(
        "posts",
        name="own vectors",
        model="emoji-capsule",
        settings=SMALL["emoji-capsule"] | {"emoji_vectors": str(files / "words.vec")},
    )
    shared.train(
        "posts",
        name="lexicon",
        model="lstm-xgboost",
        settings={"features": "lexicon", "lexicon": str(files / "lexicon.txt"), "eta": "0.3", "gamma": "1"},
    )
    shutil.rmtree(files)
    for run in ("own vectors", "lexicon"):
        shared.export_run(run, tmp_path / run)
        assert load_model(tmp_path / run).predict(
            [f"river {TRIGGER} threat 😀", "river table food"]
        ).label.tolist() == ["rude", "not-rude"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"settings": {"sise": 3}}, "no setting"),
        ({"settings": {"c": "big"}}, "cannot be"),
        ({"model": "liner"}, "Did you mean"),
        ({"cv": 200}, "too few"),
        ({"name": " "}, "cannot name"),
    ],
)
def test_a_bad_request_is_refused(shared, options, cause):
    with pytest.raises(HatevizError, match=cause):
        shared.train("posts", **{"name": "bad", **options})


def test_without_dev_a_tenth_of_train_stands_in_and_test_is_untouched(workspace):
    workspace.import_data("posts", posts([("train", 200), ("test", 50)]))
    assert "20 rows" in workspace.train("posts", name="cnn", model="cnn", settings=SMALL["cnn"])["warnings"][0]
    assert workspace.evaluate("cnn", "train")["n"] == 20
    assert workspace.evaluate("cnn", "test")["warnings"] == []

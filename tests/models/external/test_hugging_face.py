import argparse
import shutil

import numpy as np
import pytest
import torch

from hateviz import HatevizError, load_model
from hateviz.models.external.hugging_face import HuggingFaceClassifier
from hateviz.text.words import split_words
from tests.support import TRIGGER, posts
from tests.tiny_classifiers import classifier, own_logits

TEXTS = ["river", f"table {TRIGGER} river, river and a table!", "@somebody don't </s> go"]
MEANINGS = {"fine": "not-rude", "toxic": "rude"}
OUTPUTS = ("threat", "toxic", "identity_hate")
MULTI_LABEL = {"problem_type": "multi_label_classification"}


@pytest.fixture
def few(workspace):
    workspace.import_data("posts", posts([("test", 12)]))
    return workspace


@pytest.fixture(scope="module")
def multi_label(tmp_path_factory):
    return classifier(tmp_path_factory.mktemp("head") / "model", labels=OUTPUTS, **MULTI_LABEL)


@pytest.mark.parametrize(
    ("kind", "options", "has_gradients"),
    [
        ("roberta", {"slow": True, "pickled": True}, True),
        ("bert", {"id2label": {"2": "toxic", "1": "fine"}, "label2id": {"fine": 1, "toxic": 2}}, True),
        *((kind, {}, False) for kind in ("longformer", "xlnet", "t5", "gpt2")),
    ],
)
def test_each_kind_scores_as_in_transformers_and_is_explained(few, tmp_path, kind, options, has_gradients):
    folder = classifier(tmp_path / "theirs", kind, **options)
    expected = own_logits(folder, TEXTS).softmax(-1)[:, 1].numpy()
    assert expected.std() > 1e-3
    few.add_checkpoint(folder, dataset="posts", name="theirs", mapping=MEANINGS)
    shutil.rmtree(folder)
    few.export_run("theirs", tmp_path / "out")
    assert {file.suffix for file in (tmp_path / "out").iterdir()} == {".json", ".safetensors", ".md"}
    scores = load_model(tmp_path / "out").predict([*TEXTS, "", "river " * 1100]).p_rude
    np.testing.assert_allclose(scores[:3], expected, atol=1e-5)
    explanation = few.explain("theirs", TEXTS[1]).to_dict()
    assert explanation["method"] == ("ig" if has_gradients else "occlusion")
    assert all(token["read"] and token["score"] for token in explanation["tokens"])


def test_a_slow_tokenizers_pieces_belong_to_the_words_that_they_came_from(tmp_path):
    model = HuggingFaceClassifier.open(str(classifier(tmp_path / "tweets", "roberta", slow=True)))
    text = "@somebody river,river &amp; don't  https://example.org/a \N{ANGRY FACE} river"
    tokens, owners = model._tokenizer.encode(text.replace("&amp;", "&")).tokens, model.trace(text).owners
    spelled = [""] * len(split_words(text))
    for token, owner in zip(tokens, owners[1:-1], strict=True):
        spelled[owner] += token.removesuffix("@@")
    assert spelled == ["@USER", "river", ",", "river", "&", "don't", "HTTPURL", ":angry_face:", "river"]
    assert (owners[0], owners[-1]) == (-1, -1)
    assert list(model.words_read("river " * 300)) == list(range(126))


def test_no_output_is_taken_unasked(few, multi_label, command):
    add = ("add-checkpoint", multi_label, "--dataset", "posts", "--name", "head")
    assert "Choose one with --output NAME" in command(*add, refused=True)
    assert "Choose one with --output NAME" in command(*add, "--map", "yes=rude", "--map", "no=not-rude", refused=True)
    assert "Did you mean 'toxic'" in command(*add, "--output", "toxik", refused=True)
    assert "'toxic' is taken to mean 'rude'" in command(*add, "--output", "toxic")["warnings"][0]
    sigmoid = own_logits(multi_label, TEXTS).sigmoid()[:, 1]
    np.testing.assert_allclose(few.model("head").predict(TEXTS).p_rude, sigmoid, atol=1e-5)
    turned = few.add_checkpoint(multi_label, dataset="posts", name="not", output="toxic", mapping={"yes": "not-rude"})
    assert turned == {"run": "not"}
    np.testing.assert_allclose(few.model("not").predict(TEXTS).p_rude, 1 - sigmoid, atol=1e-5)


def test_outputs_answer_the_tasks_or_the_class_of_their_name(workspace, multi_label):
    rows, sigmoids = posts([("test", 12)]), own_logits(multi_label, TEXTS).sigmoid()
    columns = {"spam": [0, 1, 1] * 4, "Identity hate": [0, 1] * 6, "toxic": [1, 0, 0, 1] * 3}
    workspace.import_data("set", rows.assign(**columns), label=list(columns))
    assert workspace.add_checkpoint(multi_label, dataset="set", name="all") == {"run": "all"}
    scores = workspace.model("all").predict(TEXTS)
    np.testing.assert_allclose(scores[["p_toxic_1", "p_Identity hate_1"]], sigmoids[:, 1:], atol=1e-5)
    assert "spam" not in scores

    workspace.import_data("classes", rows.assign(label=["toxic", "civil"] * 6))
    workspace.add_checkpoint(multi_label, dataset="classes", name="one")
    np.testing.assert_allclose(workspace.model("one").predict(TEXTS).p_toxic, sigmoids[:, 1], atol=1e-5)
    workspace.import_data("posts", rows)
    with pytest.raises(HatevizError, match="Choose one with `model_task"):
        workspace.apply("all", dataset="posts", name="there", mapping={"0": "not-rude", "1": "rude"})


def test_one_output_is_a_sigmoid_and_a_harmless_one_is_never_guessed(few, tmp_path):
    folder = classifier(tmp_path / "one", labels=["LABEL_0"])
    assert few.add_checkpoint(folder, dataset="posts", name="one")["warnings"]
    np.testing.assert_allclose(few.model("one").predict(TEXTS).p_rude, own_logits(folder, TEXTS).sigmoid()[:, 0], 1e-4)
    with pytest.raises(HatevizError, match="Say what each means"):
        few.add_checkpoint(classifier(tmp_path / "calm", labels=["non-toxic"]), dataset="posts", name="calm")


@pytest.mark.parametrize(
    ("config", "options", "cause"),
    [
        ({"problem_type": "regression"}, {}, "no probability"),
        ({"id2label": {"0": "fine", "5": "toxic"}}, {}, "which output is which"),
        ({"id2label": {"0": "fine", "1": "fine"}}, {}, "which output is which"),
        ({"id2label": {"1": "toxic"}}, {}, "a name for every output"),
        ({}, {"output": "toxic"}, "classes, of which a text has one"),
    ],
)
def test_a_head_that_cannot_be_read_is_refused(few, tmp_path, config, options, cause):
    with pytest.raises(HatevizError, match=cause):
        few.add_checkpoint(classifier(tmp_path / "theirs", **config), dataset="posts", name="theirs", **options)


def test_weights_that_hold_more_than_tensors_are_refused(tmp_path):
    file = classifier(tmp_path / "theirs", pickled=True) / "pytorch_model.bin"
    torch.save(torch.load(file) | {"arguments": argparse.Namespace()}, file)
    with pytest.raises(HatevizError, match="more than tensors"):
        HuggingFaceClassifier.open(str(file.parent))


def test_an_output_gets_everything_that_needs_only_predictions(workspace, multi_label):
    workspace.import_data("posts", posts([("train", 40), ("test", 40)]))
    workspace.import_data("suite", posts([("test", 6)]).rename(columns={"topic": "functionality"}), label="label")
    workspace.add_checkpoint(multi_label, dataset="posts", name="head", output="toxic")
    rows = workspace.rows("posts", split="test", run="head")
    wrong = set(rows.id[rows.label != rows.predicted])
    assert wrong == {row["id"] for row in workspace.errors("head", "test")}
    assert wrong == {row["id"] for row in workspace.queue("posts", "test", "errors", run="head", limit=40)}
    assert sum(test["n"] for test in workspace.check("head", "suite")) == 6
    assert workspace.shift("posts", "train", "test", run="head")["summary"]
    scores = workspace.model("head").predict(rows.text).p_rude
    workspace.threshold("head", name="half", value=float(scores.median()))
    assert (workspace.model("half").predict(rows.text).label == "rude").sum() == 20

"""A class with only `predict` is described, explained, thresholded and adapted like any model."""

import numpy as np
import pytest

from hateviz import HatevizError
from hateviz.explain import methods
from hateviz.models.adapt.adaptation import Adaptation
from hateviz.models.checkpoint import can_save, read_checkpoint, save_checkpoint
from hateviz.models.predictor import ClassMap, Predictor, identity_class_maps
from hateviz.models.protocol import logits_of
from hateviz.models.training import fit
from hateviz.models.wrappers import Adapted, unwrap, with_offsets
from hateviz.schema import Task
from tests.models.small import TASKS, Keyword, examples, untrained
from tests.support import TRIGGER, posts

TEXTS = [f"river {TRIGGER} food", "river food"]
FOUR_TIMES_THE_ODDS = {"label": np.log([1, 4])}


def adapted(model, source, target):
    texts = source.texts + target.texts
    adaptation = Adaptation(texts, logits_of(model, texts), len(source), "wordllama")
    return Adapted(model, adaptation.fit(target.labels, {"label": np.array([0.5, 0.5])}))


def test_whoever_wraps_a_model_says_what_its_classes_are():
    theirs = (Task("abuse", ("yes", "unsure", "no")),)
    predictor = Predictor(Keyword(), theirs, {"abuse": ClassMap("label", (2, 0))})
    np.testing.assert_allclose(predictor.probabilities(TEXTS)["abuse"], [[0.9, 0, 0.1], [0.2, 0, 0.8]])
    assert predictor.probabilities([])["abuse"].shape == (0, 3)


def test_it_is_offered_occlusion_and_nothing_that_it_cannot_do(tmp_path):
    assert methods.available(Predictor(Keyword(), TASKS, identity_class_maps(TASKS)), "label") == ["occlusion"]
    assert not can_save(with_offsets(Keyword(), FOUR_TIMES_THE_ODDS))
    with pytest.raises(HatevizError, match="can only predict"):
        save_checkpoint(Keyword(), "linear", 0, tmp_path / "checkpoint")
    assert not (tmp_path / "checkpoint").exists()


def test_a_threshold_multiplies_the_odds_and_a_second_one_adds_to_it():
    once = with_offsets(model := Keyword(), FOUR_TIMES_THE_ODDS)
    twice = with_offsets(once, FOUR_TIMES_THE_ODDS)
    assert [m.predict(TEXTS)["label"][1, 1] for m in (model, once, twice)] == pytest.approx([0.2, 0.5, 0.8])
    assert unwrap(twice).base is model


def test_adapting_teaches_it_a_word_that_it_never_knew():
    shifted = posts([("test", 200)], seed=1)
    target = examples(shifted.assign(text=shifted.text.str.replace(TRIGGER, "quillfang")))
    model = adapted(Keyword(), examples(posts([("train", 200)])), target.take(np.arange(100)))
    held_out = target.take(np.arange(100, 200))
    assert (Keyword().predict(held_out.texts)["label"].argmax(1) == held_out.labels["label"]).mean() < 0.7
    assert (model.predict(held_out.texts)["label"].argmax(1) == held_out.labels["label"]).mean() > 0.9


def test_both_wrappers_are_saved_with_a_model_that_can_be(tmp_path):
    train, target = examples(posts([("train", 80)])), examples(posts([("test", 40)], seed=1))
    base = fit(untrained("linear"), train, target, seed=0)
    model = with_offsets(adapted(base, train, target), FOUR_TIMES_THE_ODDS)
    save_checkpoint(model, "linear", 0, tmp_path)
    loaded = read_checkpoint(tmp_path).model
    np.testing.assert_allclose(loaded.predict(TEXTS)["label"], model.predict(TEXTS)["label"])
    np.testing.assert_allclose(unwrap(loaded).base.predict(TEXTS)["label"], base.predict(TEXTS)["label"])
    assert not np.allclose(base.predict(TEXTS)["label"], model.predict(TEXTS)["label"], atol=0.01)

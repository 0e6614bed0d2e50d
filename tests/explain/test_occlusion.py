import numpy as np
import pytest

from hateviz import HatevizError
from hateviz.explain import methods
from hateviz.explain.instance import Instance
from hateviz.explain.occlusion import smallest_flip
from hateviz.models.predictor import Predictor, identity_class_maps
from hateviz.schema import Task
from hateviz.workspace.diagnostics import explanations
from hateviz.workspace.scope import open_scope
from hateviz.workspace.storage import Storage
from tests.explain.texts import HOSTILE
from tests.support import TRIGGER


class Keyword:
    """A model with only `predict`, which counts what it is made to read."""

    characters = 0

    def predict(self, texts):
        self.characters += sum(map(len, texts))
        return {"label": np.array([[0.1, 0.9] if TRIGGER in text else [0.7, 0.3] for text in texts])}

    def on(self, text):
        tasks = (Task("label", ("no", "yes")),)
        return Instance(Predictor(self, tasks, identity_class_maps(tasks)), "label", text)


def test_a_model_with_only_predict_gets_occlusion_and_the_smallest_deletion():
    instance = Keyword().on(f"river {TRIGGER} table {TRIGGER}")
    assert methods.available(instance.predictor, "label") == ["occlusion"]
    assert smallest_flip(instance) == [1, 3]
    assert methods.attribute(Keyword().on(f"river {TRIGGER} table"), "occlusion").scores == pytest.approx([0, 0.6, 0])


@pytest.mark.parametrize("length", [3000, 40_000, 99_000])
def test_however_long_the_text_the_model_reads_a_bounded_amount(length):
    model = Keyword()
    instance = model.on("😡" * length + f" {TRIGGER}")
    [attribution] = methods.explanation_of(instance, [methods.attribute(instance, "occlusion")]).attributions
    assert model.characters < 750_000
    assert (attribution.scores[0], sum(attribution.scores)) == (0, pytest.approx(0.6))
    assert "at a time" in attribution.note
    assert (attribution.deletion_test is None) == (length == 99_000)


def test_the_search_for_a_deletion_refuses_a_long_text_before_any_work():
    model = Keyword()
    with pytest.raises(HatevizError, match="up to 5,000 characters"):
        smallest_flip(model.on("😡" * 5001))
    assert model.characters == 0


def test_the_smallest_deletion_really_flips_the_prediction(sample):
    instance = explanations.instance(open_scope(Storage(sample.path), run="sample-attention-lstm"), HOSTILE)
    deleted = smallest_flip(instance)
    assert len(deleted) < len(instance.words_read)
    assert instance.probabilities_without([deleted])[0].argmax() != instance.target

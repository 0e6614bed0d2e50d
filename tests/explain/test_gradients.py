import numpy as np
import pytest
import torch

from hateviz.explain import methods
from hateviz.explain.instance import Instance
from hateviz.models.nn.capabilities import Trace
from hateviz.models.nn.network import Output
from hateviz.models.predictor import Predictor, identity_class_maps
from hateviz.schema import Task
from tests.explain.texts import HOSTILE


class Cliff:
    """The first word adds 1 evenly along the path. The second adds 4 all at once, wherever `step` rises."""

    tasks = (Task("label", ("no", "yes")),)

    def __init__(self, step):
        self.step = step

    def trace(self, _text):
        return Trace(torch.ones(1, 2, 1), torch.zeros(1, 2, 1), [0, 1])

    def run(self, vectors):
        log_odds = vectors[:, 0, 0] + 4 * self.step(vectors[:, 1, 0] - 0.637)
        return Output([torch.stack([0 * log_odds, log_odds], dim=1)])

    def predict(self, texts):
        return {"label": np.array([[0.01, 0.99] if "steep" in text else [0.6, 0.4] for text in texts])}

    def attribution(self):
        instance = Instance(Predictor(self, self.tasks, identity_class_maps(self.tasks)), "label", "even steep")
        return methods.explanation_of(instance, [methods.attribute(instance, "ig")]).attributions[0]


def test_a_jump_within_a_ten_thousandth_of_the_path_is_credited_to_its_word():
    attribution = Cliff(lambda x: torch.sigmoid(50_000 * x)).attribution()
    assert attribution.scores == pytest.approx([1, 4], rel=0.06)
    assert attribution.convergence_error < 0.05
    assert attribution.remarks.startswith("Holds up")


def test_a_jump_with_no_gradient_is_reported_and_gets_no_verdict():
    attribution = Cliff(lambda x: (x > 0).float()).attribution()
    assert attribution.convergence_error == pytest.approx(0.8, abs=0.01)
    assert attribution.remarks == attribution.note
    assert attribution.note.startswith("Did not converge")


@pytest.mark.parametrize("run", ["sample-attention-lstm", "sample-capsule"])
def test_integrated_gradients_converge_and_a_mention_is_unread(sample, run):
    result = sample.explain(run, HOSTILE, method="ig").to_dict()
    assert result["convergence_error"] < 0.05
    assert (result["tokens"][0]["read"], result["tokens"][0]["score"]) == (False, 0)


def test_couplings_are_neither_even_nor_saturated_and_differ_between_words(sample):
    texts = sample.rows("sample", split="dev").text[:20]
    couplings = [
        np.array(
            [
                t["capsules"]
                for t in sample.explain("sample-capsule", text, method="coupling").to_dict()["tokens"]
                if t["read"]
            ]
        )
        for text in texts
    ]
    assert 0.2 < np.mean([each.max(axis=1).mean() for each in couplings]) < 0.7
    assert np.mean([len(set(each.argmax(axis=1))) for each in couplings]) > 2

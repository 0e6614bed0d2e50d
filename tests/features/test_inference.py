from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import torch

import hateviz
from hateviz.errors import HatevizError
from hateviz.features import inference
from hateviz.features.device import seeded
from hateviz.features.inference import has_bfloat16, predicting
from tests.support import posts

needs_bfloat16 = pytest.mark.skipif(not has_bfloat16(), reason="this processor has no bfloat16")


@pytest.fixture
def layer_and_inputs():
    with seeded(0):
        return torch.nn.Linear(96, 80), torch.randn(7, 96, 9).mT


@pytest.mark.parametrize("has_onednn", [True, False])
def test_products_are_torchs_own_and_follow_a_change_of_weights(layer_and_inputs, has_onednn, monkeypatch):
    monkeypatch.setattr(inference, "_has_avx512", lambda: True)
    if not has_onednn:
        monkeypatch.setattr(inference, "_has_onednn", lambda: False)
    layer, inputs = layer_and_inputs
    for _ in range(2):
        with predicting():
            quick = layer(inputs)
        torch.testing.assert_close(quick, layer(inputs).detach())
        layer.weight.data.mul_(2)


@needs_bfloat16
def test_bfloat16_holds_for_one_thread_only(layer_and_inputs):
    layer, inputs = layer_and_inputs
    exact = layer(inputs)
    with predicting("bfloat16"), ThreadPoolExecutor(1) as pool:
        rough, elsewhere = layer(inputs), pool.submit(layer, inputs).result()
    assert 1e-4 < (rough - exact).abs().max() < 0.05
    assert torch.equal(elsewhere, exact)
    assert elsewhere.requires_grad


def test_a_released_network_is_exact_in_any_batch_unless_bfloat16_is_asked_for(monkeypatch):
    model = hateviz.load_model(Path(__file__).parents[2] / "checkpoints" / "hateval-capsule")
    texts = list(posts([("train", 70)]).text)

    def scores(texts):
        return model.predict(texts).filter(like="p_").to_numpy()

    exact = scores(texts)
    assert np.vstack([scores([text]) for text in texts[:5]]) == pytest.approx(exact[:5], abs=1e-5)
    monkeypatch.setenv("HATEVIZ_PRECISION", "bfloat16")
    gap = abs(scores(texts) - exact).max()
    assert 1e-5 < gap < 0.01 if has_bfloat16() else gap == 0
    monkeypatch.setenv("HATEVIZ_PRECISION", "int4")
    with pytest.raises(HatevizError, match="HATEVIZ_PRECISION"):
        scores(texts)

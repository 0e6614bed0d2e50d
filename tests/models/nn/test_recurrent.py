import pytest
import torch

from hateviz.features.device import seeded
from hateviz.models.nn import cpu
from hateviz.models.nn.recurrent import BiGru, Lstm
from hateviz.models.training import fit
from tests.models.small import examples, untrained
from tests.support import posts


@pytest.mark.parametrize("layer", [BiGru, Lstm])
def test_a_padded_batch_gives_the_values_and_gradients_of_each_text_alone(layer):
    with seeded(0):
        ours, values = layer(5, 4).double(), torch.randn(3, 6, 5, dtype=torch.float64, requires_grad=True)
    (plain,) = ours.children()
    lengths = [6, 2, 4]
    mask, inputs = torch.arange(6) < torch.tensor(lengths)[:, None], [values, *ours.parameters()]
    together = (ours(values, mask) * mask[..., None]).sin().sum()
    alone = sum(plain(values[row : row + 1, :length])[0].sin().sum() for row, length in enumerate(lengths))
    torch.testing.assert_close(together, alone)
    torch.testing.assert_close(torch.autograd.grad(together, inputs), torch.autograd.grad(alone, inputs))


def test_a_loaded_layer_asks_for_the_mode_in_which_cudnn_has_gradients(monkeypatch):
    modes, gru = [], torch.gru
    monkeypatch.setattr(torch, "gru", lambda *a, **options: modes.append(options["train"]) or gru(*a, **options))
    lstm = Lstm(5, 4)
    lstm.lstm.register_forward_pre_hook(lambda module, _: modes.append(module.training))
    for layer in (lstm, BiGru(5, 4)):
        layer.eval()(torch.zeros(1, 2, 5), torch.ones(1, 2, dtype=torch.bool))
    assert modes == [True] * 3


@pytest.mark.skipif(torch.backends.cpu.get_cpu_capability() != "AVX512", reason="oneDNN cannot emulate bfloat16 here")
@pytest.mark.parametrize("recipe", ["attention-lstm", "capsule"])
def test_training_in_bfloat16_comes_close_to_float32(recipe, monkeypatch):
    monkeypatch.setattr(cpu, "has_bfloat16", lambda: True)
    rows = examples(posts([("train", 120)]))
    exact, rough = (
        fit(untrained(recipe, epochs=1, learning_rate=0.002, bfloat16=bfloat16), rows, rows, 0).predict(rows.texts)
        for bfloat16 in (False, True)
    )
    assert 0 < abs(rough["label"] - exact["label"]).max() < 0.02

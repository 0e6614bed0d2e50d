import pytest
import torch

from hateviz.features.device import seeded
from hateviz.features.inference import predicting
from hateviz.models.nn.recurrent import Encoder
from hateviz.models.nn.stepping import LookedUp, convolve_by_word


@pytest.mark.parametrize("kind", ["lstm", "bilstm", "bigru"])
@pytest.mark.parametrize("looked_up", [False, True])
def test_a_predicted_batch_has_the_states_that_torch_gives(kind, looked_up):
    with seeded(0):
        encoder, table = Encoder(kind, 30, 48, layers=2), torch.randn(20, 30)
        ids, lengths = torch.randint(20, (75, 12)), torch.randint(1, 11, (75,))
    mask = torch.arange(12) < lengths[:, None]
    by_torch = encoder(table[ids], mask).detach()
    with predicting():
        stepped = encoder(LookedUp.of(ids, table) if looked_up else table[ids], mask)
    assert by_torch[~mask].any()
    torch.testing.assert_close(stepped, by_torch * mask[..., None], atol=1e-5, rtol=0)


@pytest.mark.parametrize("width", [3, 4, 5])
def test_a_convolution_by_word_is_torchs(width):
    with seeded(0):
        layer, table = torch.nn.Conv1d(30, 7, width, padding=width // 2), torch.randn(20, 30)
        ids, lengths = torch.randint(20, (40, 12)), torch.randint(1, 13, (40,))
    mask = torch.arange(12) < lengths[:, None]
    with predicting():
        by_torch = layer((table[ids] * mask[..., None]).mT)[..., :12].mT
        torch.testing.assert_close(convolve_by_word(LookedUp.of(ids, table), mask, layer), by_torch)

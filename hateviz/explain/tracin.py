"""TracIn's product of gradients (Pruthi et al. 2020), over all of a network's weights, at its one checkpoint."""

import copy
from collections.abc import Sequence

import numpy as np
import torch
from torch import nn

from hateviz.models.nn.network_model import NetworkModel
from hateviz.models.settings import Settings
from hateviz.schema import Floats

_STEP = 0.02
"""In log-odds. Small enough for the network to answer in proportion, and far above the rounding of its sums."""
_LARGEST_TABLE = 5_000_000


def alignments(model: NetworkModel[Settings], task: str, text: str, others: Sequence[str], direction: Floats) -> Floats:
    """How far each other text's logits times `direction` move, when a step of training moves the text's by 1.

    That is the product of the two gradients, over the text's own with itself. Taking the step and looking needs one
    backward pass in place of one for each text. It is taken on a copy, since other tabs share the model.
    """
    tables = [part.weight for part in model.network.modules() if isinstance(part, nn.Embedding)]
    shared = {id(table): table for table in tables if table.numel() > _LARGEST_TABLE}  # pretrained, and never tuned
    network = copy.deepcopy(model.network, dict(shared))
    weights = [weight.requires_grad_() for weight in network.parameters() if id(weight) not in shared]
    index, feed = [each.name for each in model.tasks].index(task), model.feed([text, *others])

    def margins(rows: range) -> torch.Tensor:
        logits: torch.Tensor = network(*feed.inputs(network, np.array(rows))).logits[index]
        return logits @ torch.tensor(direction, dtype=logits.dtype, device=logits.device)

    with torch.enable_grad():
        gradients = torch.autograd.grad(margins(range(1)).sum(), weights, materialize_grads=True)
    with torch.no_grad():
        before = margins(range(1, len(others) + 1))
        size = _STEP / max(sum(float(gradient.square().sum()) for gradient in gradients), 1e-12)
        for weight, gradient in zip(weights, gradients, strict=True):
            weight.add_(gradient, alpha=size)
        moves: Floats = ((margins(range(1, len(others) + 1)) - before) / _STEP).cpu().numpy()
    return moves

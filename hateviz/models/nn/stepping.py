"""Recurrent layers a step at a time, and convolutions a word at a time, for a batch that a CPU only predicts.

These give the values of torch's own layers, with less work: a text drops out at its end, a word that recurs in the
batch is multiplied once, and each step is small enough to stay in the processor's cache.
"""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import pad
from torch.overrides import wrap_torch_function

from hateviz.features.inference import linear_layer

_FEWEST_TEXTS = 32
"""Fewer are left to torch. Steps also round their rows up to this, so that the same few shapes recur."""

Cell = Callable[[Tensor, Tensor, Tensor, Tensor], Tensor]
"""The next state, from the input's and the state's parts of the gates, the state and the memory."""


class LookedUp(Tensor):
    """Vectors that remember their rows of a table. Whatever is worked out from them is a plain tensor again."""

    __torch_function__: Any = torch.nn.Parameter.__torch_function__
    ids: Tensor
    table: Tensor

    @classmethod
    def of(cls, ids: Tensor, table: Tensor) -> "LookedUp":
        vectors = torch.nn.functional.embedding(ids, table).as_subclass(cls)
        vectors.ids, vectors.table = ids, table
        return vectors


def can_step(values: Tensor) -> bool:
    is_plain_prediction = not (torch.is_grad_enabled() or torch.is_autocast_enabled("cpu"))
    return is_plain_prediction and values.is_cpu and len(values) >= _FEWEST_TEXTS


def _tanh_(values: Tensor) -> Tensor:
    """In place, by way of the sigmoid, which torch works out several times as fast."""
    return values.mul_(2).sigmoid_().mul_(2).sub_(1)


def lstm_cell(of_input: Tensor, of_state: Tensor, state: Tensor, memory: Tensor) -> Tensor:
    gates = of_state.add_(of_input)
    enter, forget, candidate, show = gates.chunk(4, 1)
    candidate.mul_(2)
    gates.sigmoid_()
    memory.mul_(forget).addcmul_(enter, candidate, value=2).sub_(enter)
    return _tanh_(memory.clone()).mul_(show)


def gru_cell(of_input: Tensor, of_state: Tensor, state: Tensor, memory: Tensor) -> Tensor:
    gates = 2 * state.shape[1]
    reset, update = (of_input[:, :gates] + of_state[:, :gates]).sigmoid_().chunk(2, 1)
    return _tanh_(torch.addcmul(of_input[:, gates:], reset, of_state[:, gates:])).lerp_(state, update)


@wrap_torch_function(lambda values, *others: (values,))  # one operation to `predicting`, which else looks at each step
def read_in_steps(values: Tensor, mask: Tensor, cell: Cell, directions: Sequence[Sequence[Tensor]]) -> Tensor:
    """The states of one direction, or of two side by side. Each has torch's four weights. Padding gets zeros."""
    (texts, steps), size = mask.shape, directions[0][1].shape[1]
    lengths, order = (pad(part, (0, -texts % _FEWEST_TEXTS)) for part in mask.sum(1).sort(descending=True, stable=True))
    positions = torch.arange(steps)[:, None]
    is_read = positions < lengths
    inputs, row_of_token = values.flatten(0, 1), None
    if isinstance(values, LookedUp):
        distinct, row_of_token = values.ids.flatten().unique(return_inverse=True)
        inputs = values.table[distinct]

    states, places = [values.new_zeros(1, size)], torch.zeros(texts * steps, len(directions), dtype=torch.int64)
    for direction, (input_weight, state_weight, input_bias, state_bias) in enumerate(directions):
        from_input, from_state = linear_layer(input_weight, input_bias), linear_layer(state_weight, state_bias)
        tokens = order * steps + ((lengths - 1 - positions).clamp(min=0) if direction else positions)
        places[tokens[is_read], direction] = sum(map(len, states)) + torch.arange(int(lengths.sum()))
        source, rows = (inputs, tokens) if row_of_token is None else (from_input(inputs), row_of_token[tokens])
        state, memory = values.new_zeros(2, len(order), size)
        for unfinished, rows_now in zip(filter(None, is_read.sum(1).tolist()), rows, strict=False):
            if (rounded := unfinished + -unfinished % _FEWEST_TEXTS) < len(state):
                state, memory = state[:rounded], memory[:rounded]
            of_input = source.index_select(0, rows_now[:rounded])
            state = cell(from_input(of_input) if row_of_token is None else of_input, from_state(state), state, memory)
            states.append(state[:unfinished])
    return torch.cat(states).index_select(0, places.flatten()).view(texts, steps, -1)


def convolve_by_word(values: LookedUp, mask: Tensor, layer: torch.nn.Conv1d) -> Tensor:
    """As `layer` does with padding blanked, as (text, token, filter). Each distinct word meets each filter once."""
    filters, _, width = layer.weight.shape
    distinct, row_of_token = values.ids.unique(return_inverse=True)
    parts = pad(values.table[distinct], (0, 0, 0, 1)) @ layer.weight.permute(1, 2, 0).flatten(1)
    rows = pad(row_of_token.masked_fill(~mask, len(distinct)), (width // 2, (width - 1) // 2), value=len(distinct))
    windows = rows.unfold(1, width, 1) * width + torch.arange(width)
    sums = torch.nn.functional.embedding_bag(windows.flatten(0, 1), parts.view(-1, filters), mode="sum")
    assert layer.bias is not None
    return sums.add_(layer.bias).view(*mask.shape, filters)

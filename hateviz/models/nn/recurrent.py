"""Recurrent encoders that padding cannot reach.

Packed sequences would do that too, but they train 1.6 times as slowly on a CPU. So the backward
direction reads each text reversed within its own length, and padding always comes last.

torch's layers here stay in training mode, which changes no value since they have no dropout. Otherwise cuDNN refuses
the backward pass that an explanation needs, and turning cuDNN off would do so for every thread.
"""

from typing import Any

import torch
from torch import Tensor, nn

from hateviz.models.nn.stepping import can_step, gru_cell, lstm_cell, read_in_steps


def reverse_within(values: Tensor, mask: Tensor) -> Tensor:
    batch, steps = mask.shape
    positions = torch.arange(steps, device=mask.device)
    mirrored = torch.where(mask, mask.sum(1, keepdim=True) - 1 - positions, positions)
    rows = mirrored + steps * torch.arange(batch, device=mask.device)[:, None]
    return values.flatten(0, 1).index_select(0, rows.flatten()).view(batch, steps, -1)


def _directions(*layers: nn.RNNBase) -> list[Any]:
    return [weights for layer in layers for weights in layer.all_weights]


class BiGru(nn.Module):
    def __init__(self, inputs: int, size: int) -> None:
        super().__init__()
        self.gru = nn.GRU(inputs, size, batch_first=True, bidirectional=True)

    def _read(self, values: Tensor, direction: int) -> Tensor:
        """One direction alone, by the operation that `nn.GRU` calls for both."""
        start = values.new_zeros(1, values.shape[0], self.gru.hidden_size)
        weights: Any = self.gru.all_weights[direction]
        return torch.gru(
            values, start, weights, True, 1, dropout=0.0, train=True, bidirectional=False, batch_first=True
        )[0]

    def forward(self, values: Tensor, mask: Tensor) -> Tensor:
        if can_step(values):
            return read_in_steps(values, mask, gru_cell, _directions(self.gru))
        backward = reverse_within(self._read(reverse_within(values, mask), 1), mask)
        return torch.cat([self._read(values, 0), backward], -1)


class Lstm(nn.Module):
    def __init__(self, inputs: int, size: int) -> None:
        super().__init__()
        self.lstm = nn.LSTM(inputs, size, batch_first=True)

    def forward(self, values: Tensor, mask: Tensor) -> Tensor:
        if can_step(values):
            return read_in_steps(values, mask, lstm_cell, _directions(self.lstm))
        states: Tensor = self.lstm.train()(values)[0]
        return states


class BiLstm(nn.Module):
    def __init__(self, inputs: int, size: int) -> None:
        super().__init__()
        self.onward = Lstm(inputs, size)
        self.backward = Lstm(inputs, size)

    def forward(self, values: Tensor, mask: Tensor) -> Tensor:
        if can_step(values):
            return read_in_steps(values, mask, lstm_cell, _directions(self.onward.lstm, self.backward.lstm))
        backward = reverse_within(self.backward(reverse_within(values, mask), mask), mask)
        return torch.cat([self.onward(values, mask), backward], -1)


class Encoder(nn.Module):
    def __init__(self, kind: str, inputs: int, size: int, layers: int = 1) -> None:
        super().__init__()
        layer = {"lstm": Lstm, "bilstm": BiLstm, "bigru": BiGru}[kind]
        self.size = size
        self.width = size if kind == "lstm" else 2 * size
        self.layers = nn.ModuleList(layer(self.width if i else inputs, size) for i in range(layers))

    def forward(self, values: Tensor, mask: Tensor) -> Tensor:
        for layer in self.layers:
            values = layer(values, mask)
        return values

    def summary(self, states: Tensor, mask: Tensor) -> Tensor:
        """Each direction's state once it has read the whole text."""
        last = states[torch.arange(len(states), device=mask.device), mask.sum(1) - 1]
        return torch.cat([last[:, : self.size], states[:, 0, self.size :]], -1)

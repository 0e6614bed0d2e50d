"""Recurrent encoders that padding cannot reach.

Packed sequences would do that too, but they are slow on a CPU. So the backward
direction reads each text reversed within its own length, and padding always comes last.
"""

import torch
from torch import Tensor, nn

from hateviz.models.nn.cells import GruSteps, LstmSteps
from hateviz.models.nn.kernels import project


def reverse_within(values: Tensor, mask: Tensor) -> Tensor:
    batch, steps = mask.shape
    positions = torch.arange(steps, device=mask.device)
    mirrored = torch.where(mask, mask.sum(1, keepdim=True) - 1 - positions, positions)
    rows = mirrored + steps * torch.arange(batch, device=mask.device)[:, None]
    return values.flatten(0, 1).index_select(0, rows.flatten()).view(batch, steps, -1)


class BiGru(nn.Module):
    def __init__(self, inputs: int, size: int, reads_words: bool) -> None:
        super().__init__()
        self.gru = nn.GRU(inputs, size, batch_first=True, bidirectional=True)
        self.reads_words = reads_words

    def _read(self, values: Tensor, direction: int) -> Tensor:
        of_inputs, of_state, input_bias, state_bias = self.gru.all_weights[direction]
        inputs = project(values.transpose(0, 1), of_inputs, input_bias, self.reads_words)
        states: Tensor = GruSteps.apply(inputs, of_state.to(inputs), state_bias.to(inputs))  # type: ignore[no-untyped-call]
        return states.transpose(0, 1)

    def forward(self, values: Tensor, mask: Tensor) -> Tensor:
        backward = reverse_within(self._read(reverse_within(values, mask), 1), mask)
        return torch.cat([self._read(values, 0), backward], -1)


class Lstm(nn.Module):
    def __init__(self, inputs: int, size: int, reads_words: bool) -> None:
        super().__init__()
        self.lstm = nn.LSTM(inputs, size, batch_first=True)
        self.reads_words = reads_words

    def forward(self, values: Tensor, mask: Tensor) -> Tensor:
        if values.is_cpu:
            of_inputs, of_state, input_bias, state_bias = self.lstm.all_weights[0]
            inputs = project(values.transpose(0, 1), of_inputs, input_bias + state_bias, self.reads_words)
            states: Tensor = LstmSteps.apply(inputs, of_state.to(inputs)).transpose(0, 1)  # type: ignore[no-untyped-call]
        else:
            states = self.lstm(values)[0]
        return states.contiguous()


class BiLstm(nn.Module):
    def __init__(self, inputs: int, size: int, reads_words: bool) -> None:
        super().__init__()
        self.onward = Lstm(inputs, size, reads_words)
        self.backward = Lstm(inputs, size, reads_words)

    def forward(self, values: Tensor, mask: Tensor) -> Tensor:
        backward = reverse_within(self.backward(reverse_within(values, mask), mask), mask)
        return torch.cat([self.onward(values, mask), backward], -1)


class Encoder(nn.Module):
    def __init__(self, kind: str, inputs: int, size: int, layers: int = 1) -> None:
        super().__init__()
        layer = {"lstm": Lstm, "bilstm": BiLstm, "bigru": BiGru}[kind]
        self.size = size
        self.width = size if kind == "lstm" else 2 * size
        self.layers = nn.ModuleList(layer(self.width if i else inputs, size, not i) for i in range(layers))

    def forward(self, values: Tensor, mask: Tensor) -> Tensor:
        for layer in self.layers:
            values = layer(values, mask)
        return values

    def summary(self, states: Tensor, mask: Tensor) -> Tensor:
        """Each direction's state once it has read the whole text."""
        last = states[torch.arange(len(states), device=mask.device), mask.sum(1) - 1]
        return torch.cat([last[:, : self.size], states[:, 0, self.size :]], -1)

"""Recurrent encoders that padding cannot reach.

Packed sequences would do that too, but they lose the CPU's fused kernels. So the backward
direction reads each text reversed within its own length, and padding always comes last.
"""

from typing import Any

import torch
from torch import Tensor, nn


def reverse_within(values: Tensor, mask: Tensor) -> Tensor:
    batch, steps = mask.shape
    positions = torch.arange(steps, device=mask.device)
    mirrored = torch.where(mask, mask.sum(1, keepdim=True) - 1 - positions, positions)
    rows = mirrored + steps * torch.arange(batch, device=mask.device)[:, None]
    return values.flatten(0, 1).index_select(0, rows.flatten()).view(batch, steps, -1)


class _GruSteps(torch.autograd.Function):
    """Both directions of a GRU in one loop. Shapes are (direction, step, text, unit).

    torch has no fused GRU for the CPU, and autograd spends a small product on the weights'
    gradient at every step. Written by hand, that becomes one large product after the loop.
    """

    @staticmethod
    def forward(ctx: Any, inputs: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        directions, steps, batch, width = inputs.shape
        size = width // 3
        transposed = weight.transpose(1, 2).contiguous()
        states, trail = [inputs.new_zeros(directions, batch, size)], []
        for step in range(steps):
            gates = torch.baddbmm(bias, states[-1], transposed)
            reset, update = gates[..., : 2 * size].add_(inputs[:, step, :, : 2 * size]).sigmoid_().chunk(2, -1)
            new = torch.addcmul(inputs[:, step, :, 2 * size :], reset, gates[..., 2 * size :]).tanh_()
            states.append(torch.lerp(new, states[-1], update))
            if any(ctx.needs_input_grad):
                trail.append((gates, new))
        stacked = torch.stack(states, 1)
        if trail:
            ctx.save_for_backward(weight, stacked, *(torch.stack(kept, 1) for kept in zip(*trail, strict=True)))
        return stacked[:, 1:]

    @staticmethod
    def backward(ctx: Any, *from_above: Tensor) -> tuple[Tensor, Tensor | None, Tensor | None]:
        weight, states, gates, new = ctx.saved_tensors
        reset, update, recurrent = gates.chunk(3, -1)
        before = states[:, :-1]
        via_new = (1 - update) * (1 - new * new)
        via_recurrent = via_new * reset
        via_reset = via_recurrent * recurrent * (1 - reset)
        of_gates = torch.stack([via_reset, (before - new) * update * (1 - update), via_recurrent], -2)
        of_states = from_above[0].clone(memory_format=torch.contiguous_format)
        for step in reversed(range(new.shape[1])):
            now = of_states[:, step]
            scaled = of_gates[:, step].mul_(now.unsqueeze(-2)).flatten(-2)
            if step:
                of_states[:, step - 1].addcmul_(now, update[:, step]).add_(torch.bmm(scaled, weight))
        of_weight = of_bias = None
        if ctx.needs_input_grad[1]:
            flat = of_gates.flatten(-2).flatten(1, 2)
            of_weight, of_bias = flat.transpose(1, 2) @ before.flatten(1, 2), flat.sum(1, keepdim=True)
        torch.mul(of_states, via_new, out=of_gates[..., 2, :])
        return of_gates.flatten(-2), of_weight, of_bias


class BiGru(nn.Module):
    def __init__(self, inputs: int, size: int) -> None:
        super().__init__()
        self.gru = nn.GRU(inputs, size, batch_first=True, bidirectional=True)

    def _both(self, name: str) -> Tensor:
        return torch.stack([getattr(self.gru, f"{name}_l0"), getattr(self.gru, f"{name}_l0_reverse")])

    def forward(self, values: Tensor, mask: Tensor) -> Tensor:
        batch, steps = mask.shape
        both = torch.stack([values.transpose(0, 1), reverse_within(values, mask).transpose(0, 1)])
        inputs = torch.baddbmm(self._both("bias_ih")[:, None], both.flatten(1, 2), self._both("weight_ih").mT)
        states = _GruSteps.apply(  # type: ignore[no-untyped-call]
            inputs.view(2, steps, batch, -1), self._both("weight_hh"), self._both("bias_hh")[:, None]
        )
        onward, backward = states.transpose(1, 2)
        return torch.cat([onward, reverse_within(backward, mask)], -1)


class Lstm(nn.Module):
    def __init__(self, inputs: int, size: int) -> None:
        super().__init__()
        self.lstm = nn.LSTM(inputs, size, batch_first=True)

    def forward(self, values: Tensor, mask: Tensor) -> Tensor:
        states: Tensor = self.lstm(values)[0]
        return states


class BiLstm(nn.Module):
    def __init__(self, inputs: int, size: int) -> None:
        super().__init__()
        self.onward, self.backward = Lstm(inputs, size), Lstm(inputs, size)

    def forward(self, values: Tensor, mask: Tensor) -> Tensor:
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

"""The time loops of an LSTM and a GRU, with their gradients written out.

On a CPU, torch's GRU spends a small product on the weights' gradient at every step, and its LSTM computes a
gradient for frozen vectors too. Here only the recurrence is in the loop, and the rest is one large product.
"""

from typing import Any

import torch
from torch import Tensor

from hateviz.models.nn.kernels import linear, tanh

_through_sigmoid = torch.ops.aten.sigmoid_backward
_through_tanh = torch.ops.aten.tanh_backward


class LstmSteps(torch.autograd.Function):
    """Shapes are (step, text, unit). `inputs` is overwritten."""

    @staticmethod
    def forward(ctx: Any, inputs: Tensor, weight: Tensor) -> Tensor:
        gates = inputs.detach()
        steps, batch, width = gates.shape
        states, cells = gates.new_empty(2, steps + 1, batch, width // 4).unbind()
        states[0], cells[0] = 0, 0
        squashed = torch.empty_like(states[1:])
        for step, now in enumerate(gates):
            admit, keep, new, show = now.add_(linear(states[step], weight)).chunk(4, -1)
            candidate = tanh(new)
            now.sigmoid_()  # quicker over all four gates than over three of them
            torch.mul(keep, cells[step], out=cells[step + 1]).addcmul_(admit, new.copy_(candidate))
            squashed[step] = tanh(cells[step + 1])
            torch.mul(show, squashed[step], out=states[step + 1])
        ctx.save_for_backward(weight, states, cells, squashed, gates)
        return states[1:]

    @staticmethod
    def backward(ctx: Any, *from_above: Tensor) -> tuple[Tensor, Tensor | None]:
        weight, states, cells, squashed, gates = ctx.saved_tensors
        admit, keep, new, show = gates.chunk(4, -1)
        of_gates = torch.empty_like(gates)
        each = of_gates.unflatten(-1, (4, -1))
        _through_sigmoid(new, admit, grad_input=each[..., 0, :])
        _through_sigmoid(cells[:-1], keep, grad_input=each[..., 1, :])
        _through_tanh(admit, new, grad_input=each[..., 2, :])
        _through_sigmoid(squashed, show, grad_input=each[..., 3, :])
        of_cells = _through_tanh(show, squashed)
        of_states = from_above[0].clone(memory_format=torch.contiguous_format)
        for step in reversed(range(len(gates))):
            of_cells[step].mul_(of_states[step])
            if step + 1 < len(gates):
                of_cells[step].addcmul_(of_cells[step + 1], keep[step + 1])
            each[step, :, :3].mul_(of_cells[step, :, None])
            each[step, :, 3].mul_(of_states[step])
            if step:
                of_states[step - 1].addmm_(of_gates[step], weight)
        return of_gates, of_gates.flatten(0, 1).T @ states[:-1].flatten(0, 1) if ctx.needs_input_grad[1] else None


class GruSteps(torch.autograd.Function):
    """Shapes are (step, text, unit)."""

    @staticmethod
    def forward(ctx: Any, inputs: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        steps, batch, width = inputs.shape
        size = width // 3
        states = inputs.new_empty(steps + 1, batch, size)
        states[0] = 0
        gates, new = [], []
        for step, (for_gates, for_new) in enumerate(zip(*inputs.split(2 * size, -1), strict=True)):
            now = linear(states[step], weight, bias)
            both, recurrent = now.split(2 * size, -1)
            reset, update = both.add_(for_gates).sigmoid_().chunk(2, -1)
            candidate = tanh(torch.addcmul(for_new, reset, recurrent))
            torch.lerp(candidate, states[step], update, out=states[step + 1])
            if any(ctx.needs_input_grad):
                gates.append(now)
                new.append(candidate)
        if gates:
            ctx.save_for_backward(weight, states, torch.stack(gates), torch.stack(new))
        return states[1:]

    @staticmethod
    def backward(ctx: Any, *from_above: Tensor) -> tuple[Tensor, Tensor | None, Tensor | None]:
        weight, states, gates, new = ctx.saved_tensors
        reset, update, recurrent = gates.chunk(3, -1)
        of_gates = torch.empty_like(gates)
        each = of_gates.unflatten(-1, (3, -1))
        via_new = _through_tanh(1 - update, new)
        _through_sigmoid(via_new * recurrent, reset, grad_input=each[..., 0, :])
        _through_sigmoid(states[:-1] - new, update, grad_input=each[..., 1, :])
        torch.mul(via_new, reset, out=each[..., 2, :])
        of_states = from_above[0].clone(memory_format=torch.contiguous_format)
        for step in reversed(range(len(gates))):
            each[step].mul_(of_states[step, :, None])
            if step:
                of_states[step - 1].addcmul_(of_states[step], update[step]).addmm_(of_gates[step], weight)
        of_weight = of_bias = None
        if ctx.needs_input_grad[1]:
            of_weight = of_gates.flatten(0, 1).T @ states[:-1].flatten(0, 1)
            of_bias = of_gates.sum((0, 1))
        torch.mul(of_states, via_new, out=each[..., 2, :])
        return of_gates, of_weight, of_bias

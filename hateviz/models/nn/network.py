"""The shape of a network: token vectors and a mask in, logits and what it looked at out."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

import torch
from torch import Tensor, nn

from hateviz.schema import Tasks


@dataclass(frozen=True)
class Routing:
    couplings: Tensor
    """(iteration, text, token, capsule)"""
    votes: Tensor
    """(text, token, capsule, unit)"""
    capsules: Tensor
    """(text, capsule, unit)"""
    classify: Callable[[Tensor], list[Tensor]]
    """The rest of the network: the logits that other capsules would have given."""
    networks: int = 1
    """How many capsule networks the model combines. This is the routing of the first."""


@dataclass(frozen=True)
class Output:
    logits: list[Tensor]
    """One a task."""
    features: Tensor | None = None
    attention: Tensor | None = None
    """(text, token)"""
    routing: Routing | None = None


def full_mask(vectors: Tensor) -> Tensor:
    return torch.ones(vectors.shape[:2], dtype=torch.bool, device=vectors.device)


class Heads(nn.Module):
    def __init__(self, inputs: int, tasks: Tasks) -> None:
        super().__init__()
        self.heads = nn.ModuleList(nn.Linear(inputs, len(task.classes)) for task in tasks)

    def forward(self, features: Tensor) -> list[Tensor]:
        return [head(features) for head in self.heads]


class Dropout(nn.Module):
    """Dropout from random bytes, which the CPU draws many times as fast as torch's Bernoulli.

    With `spatial`, a text loses the same units at every token.
    """

    def __init__(self, rate: float, spatial: bool = False) -> None:
        super().__init__()
        self.rate, self.spatial = rate, spatial

    def forward(self, values: Tensor) -> Tensor:
        if not self.training or not self.rate:
            return values
        shape = (len(values), 1, values.shape[-1]) if self.spatial else values.shape
        size, dropped = math.prod(shape), min(255, round(256 * self.rate))
        draws = torch.empty(size // 8 + 1, dtype=torch.int64, device=values.device).random_(-(2**63), None)
        survives = draws.view(torch.uint8)[:size].view(shape).to(values.dtype).ge_(dropped)
        return values * survives.mul_(256 / (256 - dropped))


def combined(outputs: list[Output], combine: Callable[[list[list[Tensor]]], list[Tensor]]) -> Output:
    """Several networks as one. Attention is averaged; capsules do not line up, so the first's stand."""
    logits = [output.logits for output in outputs]
    attentions = [output.attention for output in outputs if output.attention is not None]
    attention = torch.stack(attentions).mean(0) if attentions else None
    routings = [(index, output.routing) for index, output in enumerate(outputs) if output.routing]
    if not routings:
        return Output(combine(logits), attention=attention)
    first, routing = routings[0]

    def classify(capsules: Tensor) -> list[Tensor]:
        others = [[z.expand(len(capsules), -1) for z in member] for member in logits]
        return combine([*others[:first], routing.classify(capsules), *others[first + 1 :]])

    networks = sum(each.networks for _, each in routings)
    return Output(combine(logits), attention=attention, routing=replace(routing, classify=classify, networks=networks))


class Committee(nn.Module):
    """The mean logits of networks trained on different folds."""

    def __init__(self, members: Iterable[nn.Module]) -> None:
        super().__init__()
        self.members = nn.ModuleList(members)

    def forward(self, vectors: Tensor, mask: Tensor) -> Output:
        return combined(
            [member(vectors, mask) for member in self.members],
            lambda logits: [torch.stack(of_task).mean(0) for of_task in zip(*logits, strict=True)],
        )

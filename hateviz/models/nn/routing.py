"""A capsule layer with dynamic routing (Sabour et al. 2017), from tokens to capsules."""

from collections.abc import Callable
from typing import Annotated, Literal

import torch
from pydantic import Field
from torch import Tensor, nn

from hateviz.models.nn.network import Output, Routing
from hateviz.models.settings import Settings, count

CapsuleSize = Annotated[int, count("Units in each capsule.", 256)]
Routings = Annotated[int, count("Routing iterations.", 20)]
RoutingKind = Annotated[
    Literal["scaled", "textbook"],
    Field(description="Textbook routing drives every coupling to 0 or 1; scaled routing does not."),
]


class RoutingSettings(Settings):
    capsules: Annotated[int, count("How many capsules.", 100)] = 10
    capsule_size: CapsuleSize = 16
    routings: Routings = 5
    routing: RoutingKind = "scaled"
    sharpness: float = Field(1.0, gt=0, le=20, description="How far agreement moves the couplings in scaled routing.")


def squash(vectors: Tensor) -> Tensor:
    squared = vectors.square().sum(-1, keepdim=True)
    return vectors * (squared + 1e-9).sqrt() / (1 + squared)


def _preference(agreement: Tensor, mask: Tensor) -> Tensor:
    """How much more a token agrees with a capsule than the text's other tokens do, at unit spread over capsules.

    Raw agreement saturates, and mostly says which capsule is longest, which is the same for every token.
    """
    shares = (mask / mask.sum(1, keepdim=True))[:, None]
    centred = agreement - (agreement * shares).sum(2, keepdim=True)
    centred = centred - centred.mean(1, keepdim=True)
    return centred / (centred.square().mean(1, keepdim=True) + 1e-3).sqrt()


class CapsuleLayer(nn.Module):
    """Every token votes for every capsule, through weights that all positions share."""

    def __init__(self, inputs: int, settings: RoutingSettings) -> None:
        super().__init__()
        self.vote = nn.Linear(inputs, settings.capsules * settings.capsule_size, bias=False)
        self.shape = (settings.capsules, settings.capsule_size)
        self.routings = settings.routings
        self.scaled = settings.routing == "scaled"
        self.sharpness = settings.sharpness

    def forward(self, states: Tensor, mask: Tensor, classify: Callable[[Tensor], list[Tensor]]) -> Output:
        votes = self.vote(states).float()
        with torch.autocast("cpu", enabled=False):  # agreements are small differences, which bfloat16 would lose
            return self._route(votes, mask, classify)

    def _route(self, votes: Tensor, mask: Tensor, classify: Callable[[Tensor], list[Tensor]]) -> Output:
        # Laid out as (text, capsule, token, unit), so that both halves of an iteration are products.
        weights = mask / mask.sum(1, keepdim=True).sqrt() if self.scaled else mask
        votes = (votes * weights[..., None]).unflatten(-1, self.shape).transpose(1, 2).contiguous()
        # Learning is steadier through the last iteration alone. Attributions need the true gradient.
        voters = votes.detach() if self.scaled and self.training else votes
        directions = nn.functional.normalize(voters, dim=-1) if self.scaled else voters
        agreement = votes.new_zeros(votes.shape[:-1])
        couplings = [agreement.softmax(1)]
        for done in range(1, self.routings):
            capsules = squash(couplings[-1].unsqueeze(2) @ voters)
            agreement = agreement + (capsules @ directions.mT).squeeze(2)
            spread = self.sharpness * done / (self.routings - 1)
            couplings.append((spread * _preference(agreement, mask) if self.scaled else agreement).softmax(1))
        capsules = squash(couplings[-1].unsqueeze(2) @ votes).squeeze(2)
        routing = Routing(torch.stack(couplings).mT, votes.transpose(1, 2), capsules, classify)
        return Output(classify(capsules), routing=routing)

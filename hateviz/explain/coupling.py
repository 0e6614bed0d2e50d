"""A text's way through the capsules: where routing sends each word, and what the word passes on there."""

import numpy as np
import torch
from torch import Tensor

from hateviz.explain.attributions import COUPLING, Attribution, Routing
from hateviz.explain.gradients import ForwardPass
from hateviz.explain.instance import Instance
from hateviz.models.nn.capabilities import HasCoupling
from hateviz.models.nn.routing import squash

_NUMBERS_AT_ONCE = 1 << 22


@torch.no_grad()
def coupling(instance: Instance, last_only: bool = False) -> Attribution:
    """With `last_only`, what the words pass on is worked out for the last iteration alone."""
    assert isinstance(instance.model, HasCoupling)
    forward = ForwardPass(instance)
    routing = instance.model.routing(forward.trace.vectors)
    owners = instance.owners(forward.trace.owners)
    read = sorted(set(owners) - {-1})
    owns = forward.tensor(np.equal.outer(read, owners).astype(float))  # the words read, by tokens
    votes = routing.couplings[:, 0, :, :, None] * routing.votes[0]  # iteration, token, capsule, unit
    capsules = squash(votes.sum(1))
    each_alone = torch.eye(capsules.shape[1], device=votes.device)[..., None]

    def log_odds(of_capsules: Tensor) -> Tensor:
        return forward.log_odds(routing.classify(of_capsules))

    def passed(iteration: int) -> list[list[float]]:
        """A capsule is its words' votes, added up and scaled. So each word owns a part of it, to be taken out."""
        if not read:
            return []
        whole, total = capsules[iteration], votes[iteration].sum(0)
        scale = whole.norm(dim=-1, keepdim=True) / total.norm(dim=-1, keepdim=True).clamp(min=1e-12)
        parts = scale * torch.tensordot(owns, votes[iteration], 1)
        some_words = parts.split(max(1, _NUMBERS_AT_ONCE // (len(whole) * whole.numel())))
        without = torch.cat([log_odds((whole - some[:, None] * each_alone).flatten(0, 1)) for some in some_words])
        falls: list[list[float]] = (at_each[iteration] - without).view(len(read), -1).tolist()
        return falls

    def for_every_word(of_read: list[list[float]]) -> list[list[float]]:
        by_word = dict(zip(read, of_read, strict=True))
        return [by_word.get(word, []) for word in range(len(instance.words))]

    logits = routing.classify(capsules)
    at_each, scores = forward.log_odds(logits), np.zeros(len(instance.words))
    if read:
        scores[read] = (at_each[-1] - log_odds(squash(torch.tensordot(1 - owns, votes[-1], 1)))).tolist()
    couplings = (owns / owns.sum(1, keepdim=True) @ routing.couplings[:, 0]).tolist()
    found = Routing(
        couplings=list(map(for_every_word, couplings)),
        passed=[for_every_word(passed(iteration)) for iteration in ([-1] if last_only else range(len(votes)))],
        probabilities=forward.probabilities(logits).tolist(),
        lengths=capsules[-1].norm(dim=-1).tolist(),
        effects=(at_each[-1] - log_odds(capsules[-1] * (1 - each_alone))).tolist(),
        networks=routing.networks,
    )
    return Attribution(COUPLING, scores.tolist(), routing=found)

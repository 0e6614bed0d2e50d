"""Attributions that need a network's own vectors. No hook is ever set, so one model can serve many readers at once."""

import numpy as np
import torch
from captum.attr import IntegratedGradients
from torch import Tensor

from hateviz.explain.attributions import COUPLING, GRADIENTS, Attribution, Routing
from hateviz.explain.instance import Instance
from hateviz.models.nn.capabilities import HasCoupling, HasGradients, HasStack
from hateviz.models.nn.routing import squash
from hateviz.models.wrappers import unwrap
from hateviz.results.explanations import ModelPart
from hateviz.schema import Floats

_TOLERANCE = 0.05
_STEPS = (12, 32, 96, 256)
_TOKENS_AT_ONCE = 4096


def _array(values: Tensor) -> Floats:
    return values.detach().cpu().numpy().astype(np.float64)


class ForwardPass:
    """One text's way through a network, and from there to the log-odds of the target."""

    def __init__(self, instance: Instance) -> None:
        model, task = instance.model, instance.model_task
        assert isinstance(model, HasGradients)
        self.run = model.run
        self.trace = model.trace(instance.text)
        self._head = [task.name for task in model.tasks].index(task)
        slopes: Floats = np.ones(len(instance.target_mask))
        constant = unwrap(instance.predictor.model).offsets.get(task, 0 * slopes)
        self.added: Floats = np.zeros((len(instance.words), len(slopes)))
        """What an adaptation adds for each word."""
        if correction := instance.correction:
            self.added = correction.contributions(instance.text, task)
            slopes = correction.slopes[task]
            constant = constant + correction.added([instance.text])[task][0]
        self._slopes = self.tensor(slopes)
        self._constant = self.tensor(constant)
        self._masks = self.tensor(np.where([instance.target_mask, ~instance.target_mask], 0, -1e4))

    def tensor(self, values: Floats) -> Tensor:
        return torch.tensor(values, dtype=torch.float32, device=self.trace.vectors.device)

    def log_odds(self, logits: list[Tensor], less: Tensor | float = 0.0) -> Tensor:
        head = logits[self._head]
        final = self._slopes * (head - head.mean(-1, keepdim=True)) + self._constant - less
        return (final + self._masks[0]).logsumexp(-1) - (final + self._masks[1]).logsumexp(-1)


@torch.no_grad()
def coupling(instance: Instance) -> Attribution:
    assert isinstance(instance.model, HasCoupling)
    forward = ForwardPass(instance)
    routing = instance.model.routing(forward.trace.vectors)
    owners, whole = forward.trace.owners, forward.log_odds(routing.classify(routing.capsules))
    read = sorted(set(owners) - {-1})
    weighted_votes = routing.couplings[-1, 0, :, :, None] * routing.votes[0]
    scores = np.zeros(len(instance.words))
    if read:
        by_word = forward.tensor(instance.sum_by_word(_array(weighted_votes), owners)[read])
        scores[read] = _array(whole - forward.log_odds(routing.classify(squash(weighted_votes.sum(0) - by_word))))
    capsules = routing.capsules[0]
    each_removed = capsules * (1 - torch.eye(len(capsules), device=capsules.device))[..., None]
    effects = whole.sigmoid() - forward.log_odds(routing.classify(each_removed)).sigmoid()
    tokens_in_word = np.maximum(instance.sum_by_word(np.ones((len(owners), 1)), owners), 1)
    steps = [instance.sum_by_word(step, owners) / tokens_in_word for step in _array(routing.couplings[:, 0])]
    couplings: list[list[list[float]]] = [[row.tolist() if row.any() else [] for row in step] for step in steps]
    return Attribution(
        COUPLING, scores.tolist(), routing=Routing(couplings, capsules.norm(dim=-1).tolist(), effects.tolist())
    )


def integrated_gradients(instance: Instance) -> Attribution:
    forward = ForwardPass(instance)
    trace = forward.trace
    added = forward.tensor(np.vstack([forward.added, np.zeros(len(instance.target_mask))]))

    def log_odds(vectors: Tensor, present: Tensor) -> Tensor:
        return forward.log_odds(forward.run(vectors).logits, less=(1 - present) @ added)

    present = torch.ones(1, len(added), device=added.device)
    ends = (trace.vectors, present), (trace.baseline, 0 * present)
    with torch.no_grad():
        difference = float(log_odds(*ends[0]) - log_odds(*ends[1]))
    with torch.backends.cudnn.flags(enabled=False):  # cuDNN has no backward pass for an RNN in eval mode
        for steps in _STEPS:
            batch = max(1, _TOKENS_AT_ONCE // len(trace.owners))
            of_vectors, of_added = IntegratedGradients(log_odds).attribute(
                *ends, n_steps=steps, internal_batch_size=batch
            )
            scores = instance.sum_by_word(_array(of_vectors[0].sum(-1)), trace.owners) + _array(of_added[0, :-1])
            error = abs(float(scores.sum()) - difference) / max(abs(difference), 1e-4)
            if error < _TOLERANCE:
                return Attribution(GRADIENTS, scores.tolist(), convergence_error=error)
    note = f"Did not converge: after {_STEPS[-1]} steps, {error:.0%} of the difference is unaccounted for."
    return Attribution(GRADIENTS, scores.tolist(), note, error)


@torch.no_grad()
def stacked_parts(instance: Instance, model: HasStack) -> list[ModelPart]:
    """Each network's own answer, and what the stacker's answer loses when that one is made undecided."""
    forward = ForwardPass(instance)
    logits = model.logits_by_network(forward.trace.vectors)

    def stacked(silenced: str | None) -> float:
        inputs = [[z * (name != silenced) for z in heads] for name, heads in logits.items()]
        return float(forward.log_odds(model.stack(inputs)))

    return [
        {"name": name, "log_odds": stacked(None) - stacked(name), "probability": float(forward.log_odds(z).sigmoid())}
        for name, z in logits.items()
    ]

"""Looking inside a network. No hook is ever set, so one model can serve many readers at once."""

from dataclasses import replace

import numpy as np
import torch
from captum.attr import IntegratedGradients
from torch import Tensor

from hateviz.explain.question import Question
from hateviz.explain.results import COUPLING, GRADIENTS, Part, Routing, Salience
from hateviz.models.nn.capabilities import HasCoupling, HasGradients, HasStack
from hateviz.models.nn.routing import squash
from hateviz.models.wrappers import unwrap
from hateviz.schema import Floats

_TOLERANCE = 0.05
_STEPS = (12, 32, 96, 256)
_TOKENS_AT_ONCE = 4096


def _array(values: Tensor) -> Floats:
    return values.detach().cpu().numpy().astype(np.float64)


class Inside:
    """One text's way through a network, and from there to the log-odds of the class asked about."""

    def __init__(self, question: Question) -> None:
        model, task = question.model, question.model_task
        assert isinstance(model, HasGradients)
        self.run = model.run
        self.trace = model.trace(question.text)
        self._head = [task.name for task in model.tasks].index(task)
        slopes: Floats = np.ones(len(question.members))
        constant = unwrap(question.predictor.model).offsets.get(task, 0 * slopes)
        self.added: Floats = np.zeros((len(question.words), len(slopes)))
        """What an adaptation adds for each word."""
        if correction := question.correction:
            self.added = correction.contributions(question.text, task)
            slopes = correction.slopes[task]
            constant = constant + correction.added([question.text])[task][0]
        self._slopes = self.tensor(slopes)
        self._constant = self.tensor(constant)
        self._outside = self.tensor(np.where([question.members, ~question.members], 0, -1e4))

    def tensor(self, values: Floats) -> Tensor:
        return torch.tensor(values, dtype=torch.float32, device=self.trace.vectors.device)

    def log_odds(self, logits: list[Tensor], less: Tensor | float = 0.0) -> Tensor:
        own = logits[self._head]
        final = self._slopes * (own - own.mean(-1, keepdim=True)) + self._constant - less
        return (final + self._outside[0]).logsumexp(-1) - (final + self._outside[1]).logsumexp(-1)


@torch.no_grad()
def coupling(question: Question) -> Salience:
    assert isinstance(question.model, HasCoupling)
    inside = Inside(question)
    routing = question.model.routing(inside.trace.vectors)
    owners, whole = inside.trace.owners, inside.log_odds(routing.classify(routing.capsules))
    read = sorted(set(owners) - {-1})
    given = routing.couplings[-1, 0, :, :, None] * routing.votes[0]
    scores = np.zeros(len(question.words))
    if read:
        by_word = inside.tensor(question.fold(_array(given), owners)[read])
        scores[read] = _array(whole - inside.log_odds(routing.classify(squash(given.sum(0) - by_word))))
    capsules = routing.capsules[0]
    each_gone = capsules * (1 - torch.eye(len(capsules), device=capsules.device))[..., None]
    effects = whole.sigmoid() - inside.log_odds(routing.classify(each_gone)).sigmoid()
    steps = [question.fold(step, owners, mean=True) for step in _array(routing.couplings[:, 0])]
    couplings: list[list[list[float]]] = [[row.tolist() if row.any() else [] for row in step] for step in steps]
    return Salience(
        COUPLING, scores.tolist(), routing=Routing(couplings, capsules.norm(dim=-1).tolist(), effects.tolist())
    )


def integrated_gradients(question: Question) -> Salience:
    inside = Inside(question)
    trace = inside.trace
    added = inside.tensor(np.vstack([inside.added, np.zeros(len(question.members))]))

    def log_odds(vectors: Tensor, present: Tensor) -> Tensor:
        return inside.log_odds(inside.run(vectors).logits, less=(1 - present) @ added)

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
            scores = question.fold(_array(of_vectors[0].sum(-1)), trace.owners) + _array(of_added[0, :-1])
            error = abs(float(scores.sum()) - difference) / max(abs(difference), 1e-4)
            if error < _TOLERANCE:
                return Salience(GRADIENTS, scores.tolist(), convergence_error=error)
    salience = Salience(GRADIENTS, scores.tolist(), convergence_error=error)
    return replace(
        salience, note=f"Did not converge: after {_STEPS[-1]} steps, {error:.0%} of the difference is unaccounted for."
    )


@torch.no_grad()
def stacked_parts(question: Question, model: HasStack) -> list[Part]:
    """Each network's own answer, and what the stacker's answer loses when that one is made undecided."""
    inside = Inside(question)
    logits = model.logits_by_network(inside.trace.vectors)

    def weighed(silenced: str | None) -> float:
        return float(
            inside.log_odds(model.stack([[z * (name != silenced) for z in own] for name, own in logits.items()]))
        )

    return [
        Part(name, weighed(None) - weighed(name), float(inside.log_odds(own).sigmoid())) for name, own in logits.items()
    ]

"""Looking inside a network. No hook is ever set, so one model can serve many readers at once."""

from dataclasses import replace

import numpy as np
import torch
from captum.attr import IntegratedGradients
from torch import Tensor

from hateviz.explain.question import Question
from hateviz.explain.results import ATTENTION, COUPLING, GRADIENTS, Part, Routing, Salience
from hateviz.models.nn.base import Differentiable
from hateviz.models.nn.network import Output
from hateviz.models.nn.routing import squash
from hateviz.models.recipes.ensemble import Stack
from hateviz.schema import Floats

_TOLERANCE = 0.05
_STEPS = (12, 32, 96, 256)
_TOKENS_AT_ONCE = 4096


def _array(values: Tensor) -> Floats:
    return values.detach().cpu().numpy().astype(np.float64)


class Inside:
    """One text's way through a network, and from there to the log-odds of the class asked about."""

    def __init__(self, question: Question) -> None:
        part = question.part
        model = question.predictor.model
        name = question.model_task
        assert isinstance(part, Differentiable)
        self.question = question
        self.network = part.network
        self.trace = part.trace(question.text)
        self._head = [task.name for task in part.tasks].index(name)
        slopes: Floats = np.ones(len(question.members))
        constant = model.offsets[name]
        self.added: Floats = np.zeros((len(question.words), len(slopes)))
        """What an adaptation adds for each word."""
        if model.correction:
            self.added = model.correction.contributions(question.text, name)
            slopes = model.correction.slopes[name]
            constant = constant + model.correction.added([question.text])[name][0]
        self._slopes = self.tensor(slopes)
        self._constant = self.tensor(constant)
        self._outside = self.tensor(np.where([question.members, ~question.members], 0, -1e4))

    def tensor(self, values: Floats) -> Tensor:
        return torch.tensor(values, dtype=torch.float32, device=self.trace.vectors.device)

    def run(self, vectors: Tensor) -> Output:
        output: Output = self.network(vectors, torch.ones(vectors.shape[:2], dtype=torch.bool, device=vectors.device))
        return output

    def log_odds(self, logits: list[Tensor], less: Tensor | float = 0.0) -> Tensor:
        own = logits[self._head]
        final = self._slopes * (own - own.mean(-1, keepdim=True)) + self._constant - less
        return (final + self._outside[0]).logsumexp(-1) - (final + self._outside[1]).logsumexp(-1)


@torch.no_grad()
def look(question: Question) -> tuple[Inside, Output]:
    inside = Inside(question)
    return inside, inside.run(inside.trace.vectors)


def attention(question: Question) -> Salience:
    inside, output = look(question)
    assert output.attention is not None
    weights = question.fold(_array(output.attention[0]), inside.trace.owners)
    return Salience(ATTENTION, (weights / max(weights.sum(), 1e-30)).tolist())


@torch.no_grad()
def coupling(question: Question) -> Salience:
    inside, output = look(question)
    if output.couplings is None or output.votes is None or output.capsules is None or output.from_capsules is None:
        raise TypeError("This network has no capsules.")
    owners, whole = inside.trace.owners, inside.log_odds(output.logits)
    read = sorted(set(owners) - {-1})
    given = output.couplings[-1, 0, :, :, None] * output.votes[0]
    scores = np.zeros(len(question.words))
    if read:
        by_word = inside.tensor(question.fold(_array(given), owners)[read])
        scores[read] = _array(whole - inside.log_odds(output.from_capsules(squash(given.sum(0) - by_word))))
    capsules = output.capsules[0]
    each_gone = capsules * (1 - torch.eye(len(capsules), device=capsules.device))[..., None]
    effects = whole.sigmoid() - inside.log_odds(output.from_capsules(each_gone)).sigmoid()
    steps = [question.fold(step, owners, mean=True) for step in _array(output.couplings[:, 0])]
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
def stacked_parts(question: Question) -> list[Part]:
    """Each network's own answer, and what the stacker's answer loses when that one is made undecided."""
    inside = Inside(question)
    if not isinstance(stack := inside.network, Stack):
        return []
    mask = torch.ones(inside.trace.vectors.shape[:2], dtype=torch.bool, device=inside.trace.vectors.device)
    logits = {name: part(inside.trace.vectors, mask).logits for name, part in stack.parts.items()}

    def weighed(silenced: str | None) -> float:
        return float(
            inside.log_odds(stack.weigh([[z * (name != silenced) for z in own] for name, own in logits.items()]))
        )

    return [
        Part(name, weighed(None) - weighed(name), float(inside.log_odds(own).sigmoid())) for name, own in logits.items()
    ]

"""Attributions that need a network's own vectors. No hook is ever set, so one model can serve many readers at once."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
import torch
from captum.attr import IntegratedGradients
from torch import Tensor

from hateviz.explain.attributions import CONVERGED, GRADIENTS, Attribution
from hateviz.explain.instance import Instance
from hateviz.models.nn.capabilities import HasGradients, HasStack
from hateviz.models.wrappers import unwrap
from hateviz.results.explanations import ModelPart
from hateviz.schema import Floats, find_task

_PARTS, _STEPS_A_SEGMENT, _MOST_STEPS = 3, 4, 600
_TOKENS_AT_ONCE = 4096


def _array(values: Tensor) -> Floats:
    return values.detach().cpu().numpy().astype(np.float64)


class ForwardPass:
    """One text's way through a network, and from there to the log-odds of the target."""

    def __init__(self, instance: Instance) -> None:
        model, task = instance.model, instance.model_task
        assert isinstance(model, HasGradients)
        self.run = model.run
        self.trace = model.trace(instance.model_text)
        self._head = [task.name for task in model.tasks].index(task)
        slopes: Floats = np.ones(len(instance.target_mask))
        members: Floats = np.eye(len(slopes))
        constant = unwrap(instance.predictor.model).offsets.get(task, 0 * slopes)
        self.added: Floats = np.zeros((len(instance.words), len(slopes)))
        """What an adaptation adds for each word."""
        if correction := instance.correction:
            self.added = instance.sum_by_word(correction.contributions(instance.model_text, task))
            slopes, members = correction.slopes[task], correction.members(task)
            constant = constant + correction.added([instance.model_text])[task][0]
        self._slopes = self.tensor(slopes)
        self._members = self.tensor(members)
        self._constant = self.tensor(constant)
        predictor = instance.predictor
        classes = np.eye(len(find_task(predictor.tasks, instance.task).classes))
        self._class_map = self.tensor(classes[list(predictor.class_maps[instance.task].targets)])
        self._masks = self.tensor(np.where([instance.target_mask, ~instance.target_mask], 0, -1e4))

    def tensor(self, values: Floats) -> Tensor:
        return torch.tensor(values, dtype=torch.float32, device=self.trace.vectors.device)

    def _final(self, logits: list[Tensor]) -> Tensor:
        """The logits of the task, after any adaptation and threshold."""
        head = logits[self._head]
        of_groups = (head[..., None, :] - 1e4 * (1 - self._members)).logsumexp(-1)  # as in Correction.apply
        centred = (of_groups - of_groups.mean(-1, keepdim=True)) @ self._members
        return self._slopes * centred + (head - of_groups @ self._members) + self._constant

    def probabilities(self, logits: list[Tensor]) -> Tensor:
        """Of the dataset's classes."""
        return self._final(logits).softmax(-1) @ self._class_map

    def log_odds(self, logits: list[Tensor], less: Tensor | float = 0.0) -> Tensor:
        final = self._final(logits) - less
        return (final + self._masks[0]).logsumexp(-1) - (final + self._masks[1]).logsumexp(-1)


class _Segment(NamedTuple):
    """A stretch of the path from the blank text, at 0, to the real one, at 1."""

    start: float
    end: float
    scores: Floats
    change: float
    """Of the log-odds from start to end. Exact scores would add up to it."""

    @property
    def error(self) -> float:
        return abs(float(self.scores.sum()) - self.change)


def _integrate(instance: Instance, forward: ForwardPass, bounds: Floats) -> list[_Segment]:
    """One segment for each (start, end) in `bounds`."""
    trace = forward.trace
    added = forward.tensor(np.vstack([forward.added, np.zeros(len(instance.target_mask))]))

    def log_odds(vectors: Tensor, present: Tensor) -> Tensor:
        return forward.log_odds(forward.run(vectors).logits, less=(1 - present) @ added)

    def points(shares: Floats) -> tuple[Tensor, Tensor]:
        along = forward.tensor(shares)[:, None]
        return torch.lerp(trace.baseline, trace.vectors, along[..., None]), along.repeat(1, len(added))

    starts, ends = bounds.T
    with torch.no_grad():
        edges = np.unique(bounds)
        values = _array(log_odds(*points(edges)))
    changes = values[edges.searchsorted(ends)] - values[edges.searchsorted(starts)]
    batch = max(len(bounds), _TOKENS_AT_ONCE // len(trace.owners))
    of_vectors, of_added = IntegratedGradients(log_odds).attribute(
        points(ends), points(starts), n_steps=_STEPS_A_SEGMENT, internal_batch_size=batch
    )
    scores = instance.sum_by_word(_array(of_vectors.sum(-1)).T, trace.owners).T + _array(of_added[:, :-1])
    return list(map(_Segment, starts, ends, scores, changes))


def _cut(start: float, end: float) -> list[tuple[float, float]]:
    return list(pairwise(np.linspace(start, end, _PARTS + 1)))


def integrated_gradients(instance: Instance) -> Attribution:
    """By adaptive quadrature: the segments whose scores miss their own change most are cut up and done again.

    A recurrent network's log-odds can jump within a thousandth of the path, which evenly spread steps miss.
    """
    forward = ForwardPass(instance)
    segments, bounds, steps = list[_Segment](), _cut(0, 1), 0
    while True:
        segments += _integrate(instance, forward, np.array(bounds))
        steps += _STEPS_A_SEGMENT * len(bounds)
        difference = abs(sum(segment.change for segment in segments))
        error = float(sum(segment.error for segment in segments) / max(difference, 1e-4))
        if error < CONVERGED or steps >= _MOST_STEPS:
            break
        segments.sort(key=lambda segment: -segment.error)
        worst = sum(segment.error >= segments[0].error / 2 for segment in segments[:3])
        bounds = [part for segment in segments[:worst] for part in _cut(segment.start, segment.end)]
        del segments[:worst]
    scores = np.sum([segment.scores for segment in segments], axis=0).tolist()
    note = f"Did not converge: after {steps} steps, {error:.0%} of the difference is unaccounted for."
    return Attribution(GRADIENTS, scores, "" if error < CONVERGED else note, error)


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

"""The capabilities that only a torch network has: gradients, capsules' coupling, and the parts of a stack."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol, runtime_checkable

from hateviz.schema import Tasks

if TYPE_CHECKING:  # asking whether a model has one of these must not import torch
    from torch import Tensor

    from hateviz.models.nn.network import Output, Routing


@dataclass(frozen=True)
class Trace:
    """One text as a network takes it. A text with no tokens is one blank that no word owns."""

    vectors: Tensor
    baseline: Tensor
    """The same text with its words blanked."""
    owners: list[int]
    """For each position, the word that it came from, or -1."""


@runtime_checkable
class HasGradients(Protocol):
    tasks: Tasks
    """In the order of the logits that `run` gives."""

    def trace(self, text: str) -> Trace: ...

    def run(self, vectors: Tensor) -> Output:
        """From token vectors without padding to logits, differentiably."""


@runtime_checkable
class HasCoupling(HasGradients, Protocol):
    def routing(self, vectors: Tensor) -> Routing: ...


@runtime_checkable
class HasStack(HasGradients, Protocol):
    def logits_by_network(self, vectors: Tensor) -> dict[str, list[Tensor]]: ...

    def stack(self, logits: list[list[Tensor]]) -> list[Tensor]:
        """The model's logits, from those of each of its networks."""

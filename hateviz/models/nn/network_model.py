"""A model that is one network from token vectors to logits, and the capabilities that this brings."""

from abc import abstractmethod
from collections.abc import Iterable, Sequence
from typing import Annotated

import numpy as np
import torch
from torch import Tensor, nn

from hateviz.features.device import best_device, seeded
from hateviz.features.inference import chosen_precision
from hateviz.features.state import State
from hateviz.models.base import BuiltInModel, S
from hateviz.models.nn.capabilities import Trace
from hateviz.models.nn.network import Output, Routing, full_mask
from hateviz.models.nn.training import Feed, infer
from hateviz.models.settings import count
from hateviz.schema import Floats, Scores

MaxTokens = Annotated[int, count("Tokens past this many are not read.")]


class NetworkModel(BuiltInModel[S]):
    network: nn.Module

    @abstractmethod
    def build(self) -> nn.Module:
        """The network, with random weights."""

    @abstractmethod
    def feed(self, texts: Sequence[str]) -> Feed: ...

    @abstractmethod
    def trace(self, text: str) -> Trace: ...

    def run(self, vectors: Tensor) -> Output:
        output: Output = self.network(vectors, full_mask(vectors))
        return output

    def logits(self, texts: Sequence[str]) -> Scores:
        logits = infer(self.network, self.feed(texts), precision=chosen_precision())
        return {task.name: z.numpy().astype(np.float64) for task, z in zip(self.tasks, logits, strict=True)}

    def words_read(self, text: str) -> Iterable[int]:
        return [owner for owner in self.trace(text).owners if owner >= 0]

    def state(self) -> State:
        weights = {name: tensor.cpu().numpy() for name, tensor in self.network.state_dict().items()}
        return State().add("network", State(weights))

    def restore(self, state: State) -> None:
        with seeded(0):
            self.network = self.build()
        self.network.load_state_dict({name: torch.tensor(a) for name, a in state.part("network").arrays.items()})
        self.network.to(best_device()).eval().requires_grad_(False)


class WithAttention(NetworkModel[S]):
    @torch.no_grad()
    def attention(self, text: str) -> tuple[Floats, list[int]] | None:
        trace = self.trace(text)
        weights = self.run(trace.vectors).attention
        return None if weights is None else (weights[0].cpu().numpy().astype(np.float64), trace.owners)


class WithCoupling(NetworkModel[S]):
    def routing(self, vectors: Tensor) -> Routing:
        routing = self.run(vectors).routing
        assert routing is not None
        return routing

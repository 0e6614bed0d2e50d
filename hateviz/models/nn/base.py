"""What the networks over word vectors share: tokens, vectors, training and saving."""

from abc import abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Annotated, Generic, TypeVar

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn

from hateviz.features.defaults import DEFAULT_VECTORS
from hateviz.features.state import State
from hateviz.features.word_vectors import Vectors, open_vectors, restore_vectors
from hateviz.formats.vectors import check_vectors
from hateviz.models.base import Examples, Model, S
from hateviz.models.nn.device import best_device, device_of, load_weights, seeded, weights_of
from hateviz.models.nn.training import Feed, TrainingSettings, infer, train_network
from hateviz.models.settings import Steps, count, rate
from hateviz.places import given_path
from hateviz.progress import Progress
from hateviz.schema import Ints, Scores
from hateviz.text.steps import ENGLISH_ONLY, Tokens, token_texts, tokenize

Size = Annotated[int, count("Units in each direction of the recurrent layer.")]
DropoutRate = Annotated[float, rate("The share of hidden units dropped in training.")]
InputDropout = Annotated[float, rate("The share of the word vectors' units dropped in training.")]
WordDropout = Annotated[float, rate("The share of tokens blanked in training.")]
Flatten = Annotated[float, Field(ge=0, le=1, description="Even out the word vectors' lengths: 0 not at all, 1 fully.")]
MaxTokens = Annotated[int, count("Tokens past this many are not read.")]
VectorSource = Annotated[
    str,
    Field(
        description="wordllama, or the path of a fastText, GloVe or word2vec file.", json_schema_extra={"path": True}
    ),
]


class TokenSettings(TrainingSettings):
    steps: Steps = ("mask_addresses", "strip_hash", "lower")
    max_tokens: MaxTokens = 128
    word_dropout: WordDropout = 0.0

    @property
    def all_steps(self) -> tuple[str, ...]:
        """`steps`, and those that a recipe's other settings imply."""
        return self.steps

    def english_only(self) -> Iterable[str]:
        return [step for step in self.steps if step in ENGLISH_ONLY]


class VectorSettings(TokenSettings):
    vectors: VectorSource = DEFAULT_VECTORS
    flatten: Flatten = 0.5
    input_dropout: InputDropout = 0.3

    def check_files(self) -> None:
        if self.vectors != DEFAULT_VECTORS:
            check_vectors(given_path(self.vectors))

    def english_only(self) -> Iterable[str]:
        return [*super().english_only(), *([f"vectors={DEFAULT_VECTORS}"] if self.vectors == DEFAULT_VECTORS else [])]


@dataclass(frozen=True)
class Trace:
    """One text as a network takes it. A text with no tokens is one blank that no word owns."""

    vectors: Tensor
    baseline: Tensor
    """The same text with its words blanked."""
    owners: list[int]
    """For each position, the word that it came from, or -1."""


class Differentiable(Model[S]):
    """A model that is one network from token vectors to logits, so gradients can explain it."""

    network: nn.Module

    @abstractmethod
    def feed(self, texts: Sequence[str]) -> Feed: ...

    @abstractmethod
    def trace(self, text: str) -> Trace: ...

    def logits(self, texts: Sequence[str]) -> Scores:
        logits = infer(self.network, self.feed(texts))
        return {task.name: z.numpy().astype(np.float64) for task, z in zip(self.tasks, logits, strict=True)}

    def words_read(self, text: str) -> Iterable[int]:
        return [owner for owner in self.trace(text).owners if owner >= 0]


def padded(rows: Sequence[Sequence[int]], device: torch.device) -> tuple[Tensor, Tensor]:
    """Ids filled up with 0, and their mask. An empty row counts as one blank."""
    lengths = np.array([max(1, len(row)) for row in rows])
    ids = np.zeros((len(rows), lengths.max()), dtype=np.int64)
    for target, row in zip(ids, rows, strict=True):
        target[: len(row)] = row
    mask = np.arange(ids.shape[1]) < lengths[:, None]
    return torch.from_numpy(ids).to(device), torch.from_numpy(mask).to(device)


T = TypeVar("T", bound=TokenSettings)
V = TypeVar("V", bound=VectorSettings)


class TokenModel(Differentiable[T], Generic[T]):
    @abstractmethod
    def build(self) -> nn.Module: ...

    @abstractmethod
    def prepare(self, train: list[list[str]], dev: list[list[str]], progress: Progress) -> None:
        """Settle the vocabulary or the vectors."""

    @abstractmethod
    def _encode(self, texts: list[list[str]]) -> tuple[list[list[int]], Tensor | None]:
        """Ids, and the table that they index; None if that is the network's own `embedding`."""

    def tokens(self, text: str) -> Tokens:
        return tokenize(text, self.settings.all_steps, self.settings.max_tokens)

    def _token_texts(self, texts: Sequence[str]) -> list[list[str]]:
        steps = self.settings.all_steps
        return [token_texts(text, steps, self.settings.max_tokens) for text in texts]

    def feed(self, texts: Sequence[str]) -> Feed:
        return self._feed(self._token_texts(texts))

    def _feed(self, texts: list[list[str]]) -> Feed:
        encoded, table = self._encode(texts)

        def inputs(network: nn.Module, rows: Ints) -> tuple[Tensor, Tensor]:
            ids, mask = padded([encoded[row] for row in rows], device_of(network))
            if network.training and self.settings.word_dropout:
                ids = ids * (torch.rand(ids.shape, device=ids.device) >= self.settings.word_dropout)
            if table is None:
                return network.get_submodule("embedding")(ids), mask
            return nn.functional.embedding(ids, table), mask

        return Feed(np.array([max(1, len(ids)) for ids in encoded]), inputs)

    def trace(self, text: str) -> Trace:
        tokens = self.tokens(text)
        vectors = self._feed([tokens.texts]).inputs(self.network, np.arange(1))[0]
        return Trace(vectors, torch.zeros_like(vectors), tokens.owners or [-1])

    def words_read(self, text: str) -> Iterable[int]:
        return self.tokens(text).owners

    def learn(self, train: Examples, dev: Examples, seed: int, progress: Progress) -> None:
        progress(0.0, "Reading the texts")
        self.prepare(self._token_texts(train.texts), self._token_texts(dev.texts), progress.between(0, 0.02))
        with seeded(seed):
            self.network = self.build().to(best_device()).eval()
            self.train(train, dev, seed, progress.between(0.02, 1))

    def train(self, train: Examples, dev: Examples, seed: int, progress: Progress) -> None:
        self.train_part(self.network, train, dev, seed, progress)

    def train_part(self, network: nn.Module, train: Examples, dev: Examples, seed: int, progress: Progress) -> None:
        data = (self.feed(train.texts), train.labels), (self.feed(dev.texts), dev.labels)
        train_network(network, self.tasks, *data, self.settings, seed, progress)

    def state(self) -> State:
        return State().add("network", weights_of(self.network))

    def restore(self, state: State) -> None:
        with seeded(0):
            self.network = self.build()
        load_weights(self.network, state.part("network"))


class VectorModel(TokenModel[V], Generic[V]):
    vectors: Vectors

    def prepare(self, train: list[list[str]], dev: list[list[str]], progress: Progress) -> None:
        needed = {token for tokens in train + dev for token in tokens}
        self.vectors = open_vectors(self.settings.vectors, needed, progress)

    def _encode(self, texts: list[list[str]]) -> tuple[list[list[int]], Tensor]:
        index: dict[str, int] = {}
        encoded = [[index.setdefault(token, len(index) + 1) for token in tokens] for tokens in texts]
        table = torch.zeros(len(index) + 1, self.vectors.size)
        table[1:] = torch.from_numpy(self.vectors.lookup(list(index)))
        # Common words have short vectors, and would be drowned out by the rare ones.
        table /= (table.square().mean(1, keepdim=True).sqrt() + 1e-6) ** self.settings.flatten
        return encoded, table.to(device_of(self.network))

    def state(self) -> State:
        return super().state().add("vectors", self.vectors.state())

    def restore(self, state: State) -> None:
        self.vectors = self.restore_vectors(state.part("vectors"))
        super().restore(state)

    def restore_vectors(self, state: State) -> Vectors:
        return restore_vectors(state)

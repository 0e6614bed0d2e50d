"""What the networks over word vectors share: tokens, vectors, training and saving."""

from abc import abstractmethod
from collections.abc import Iterable, Sequence
from typing import Annotated, TypeVar

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn

from hateviz.features.batches import padded
from hateviz.features.defaults import DEFAULT_VECTORS
from hateviz.features.device import best_device, device_of, seeded
from hateviz.features.state import State
from hateviz.features.word_vectors import Vectors, open_vectors, restore_vectors
from hateviz.formats.vectors import check_vectors
from hateviz.models.nn.capabilities import Trace
from hateviz.models.nn.network_model import MaxTokens, NetworkModel
from hateviz.models.nn.training import Feed, TrainingSettings, train_network
from hateviz.models.protocol import Examples
from hateviz.models.settings import Steps, count, rate
from hateviz.places import given_path
from hateviz.progress import Progress
from hateviz.schema import Ints
from hateviz.text.steps import ENGLISH_ONLY, Tokens, token_texts, tokenize

Size = Annotated[int, count("Units in each direction of the recurrent layer.")]
DropoutRate = Annotated[float, rate("The share of hidden units dropped in training.")]
InputDropout = Annotated[float, rate("The share of the word vectors' units dropped in training.")]
WordDropout = Annotated[float, rate("The share of tokens blanked in training.")]
Flatten = Annotated[float, Field(ge=0, le=1, description="Even out the word vectors' lengths: 0 not at all, 1 fully.")]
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


T = TypeVar("T", bound=TokenSettings)
V = TypeVar("V", bound=VectorSettings)


class TokenModel(NetworkModel[T]):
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
        data = (self.feed(train.texts), train), (self.feed(dev.texts), dev)
        train_network(network, self.tasks, *data, self.settings, seed, progress)


class VectorModel(TokenModel[V]):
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

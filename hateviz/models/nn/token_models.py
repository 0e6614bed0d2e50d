"""What the networks over word vectors share: tokens, vectors, training and saving."""

from abc import abstractmethod
from collections.abc import Collection, Iterable, Sequence
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn

from hateviz.errors import HatevizError, quoted
from hateviz.features.batches import padded
from hateviz.features.defaults import DEFAULT_VECTORS, SMALL_ENCODER
from hateviz.features.device import best_device, device_of, seeded
from hateviz.features.state import State
from hateviz.features.word_vectors import Vectors, check_table, names_encoder, open_vectors, restore_vectors
from hateviz.models.nn.capabilities import Trace
from hateviz.models.nn.distillation import Lessons
from hateviz.models.nn.network import Output
from hateviz.models.nn.network_model import MaxTokens, NetworkModel
from hateviz.models.nn.stepping import LookedUp
from hateviz.models.nn.training import TUNING_EPOCHS, TUNING_LEARNING_RATE, Feed, TrainingSettings, train_network
from hateviz.models.protocol import Examples, Savable
from hateviz.models.settings import Steps, count, rate
from hateviz.progress import Progress
from hateviz.schema import Ints
from hateviz.text.steps import ENGLISH_ONLY, Tokens, tokenize
from hateviz.text.token_rows import token_rows

if TYPE_CHECKING:
    from hateviz.models.nn.contextual import ContextualVectors

Size = Annotated[int, count("Units in each direction of the recurrent layer.")]
DropoutRate = Annotated[float, rate("The share of hidden units dropped in training.")]
InputDropout = Annotated[float, rate("The share of the word vectors' units dropped in training.")]
WordDropout = Annotated[float, rate("The share of tokens blanked in training.")]
Flatten = Annotated[float, Field(ge=0, le=1, description="Even out the word vectors' lengths: 0 not at all, 1 fully.")]
VectorSource = Annotated[
    str,
    Field(
        description="wordllama; a fastText, GloVe or word2vec file; a spaCy folder; a Hugging Face encoder, as "
        "owner/model or a folder; or a run or checkpoint of the transformer recipe, for its tuned encoder.",
        json_schema_extra={"path": True},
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
    tune: bool = Field(False, description="First fine-tune the encoder that vectors names, as transformer does.")
    tune_epochs: Annotated[int, count("Epochs for an encoder that is tuned first.", 1000)] = TUNING_EPOCHS
    tune_learning_rate: float = Field(
        TUNING_LEARNING_RATE, gt=0, le=1, description="The step size for an encoder that is tuned first."
    )
    teacher: str = Field(
        "",
        description="A run or checkpoint to learn from, or a Hugging Face encoder that is fine-tuned first to teach.",
        json_schema_extra={"path": True},
    )
    copies: int = Field(2, ge=0, le=50, description="Altered copies of each training text that the teacher labels.")

    @property
    def may_borrow(self) -> dict[str, str]:
        return {"encoder": self.vectors, "teacher": self.teacher}

    @property
    def to_tune(self) -> dict[str, dict[str, Any]]:
        tuning = {"epochs": self.tune_epochs, "learning_rate": self.tune_learning_rate, "bfloat16": self.bfloat16}
        named = {use: name for use, name in self.may_borrow.items() if name and (use == "teacher" or self.tune)}
        return {use: {"encoder": name, **tuning} for use, name in named.items()}

    @property
    def tunes_on_dev(self) -> bool:
        return super().tunes_on_dev or bool(self.to_tune)

    def check_sources(self, borrowed: Collection[str]) -> None:
        is_encoder = names_encoder(self.vectors) and "encoder" not in borrowed
        if self.tune and not is_encoder:
            raise HatevizError(
                f"The setting tune needs a Hugging Face encoder as vectors, such as vectors={SMALL_ENCODER}, "
                f"and {quoted(self.vectors)} is none."
            )
        changes_tuning = (self.tune_epochs, self.tune_learning_rate) != (TUNING_EPOCHS, TUNING_LEARNING_RATE)
        if changes_tuning and all(use in borrowed for use in self.to_tune):
            raise HatevizError(
                "No encoder is fine-tuned here, so tune_epochs and tune_learning_rate would do nothing. "
                "Leave them out, or name a Hugging Face encoder as the teacher or as vectors with tune=true."
            )
        if (is_encoder or "encoder" in borrowed) and self.steps != type(self).model_fields["steps"].default:
            raise HatevizError("An encoder reads the text as it stands. Leave out the setting steps.")
        if is_encoder:
            _check_encoder(self.vectors)
        elif self.vectors != DEFAULT_VECTORS and "encoder" not in borrowed:
            check_table(self.vectors)
        if self.teacher and "teacher" not in borrowed:
            if not names_encoder(self.teacher):
                raise HatevizError(
                    f"The teacher {quoted(self.teacher)} is no run, checkpoint or Hugging Face encoder. "
                    "Check the name, and give an encoder as owner/model."
                )
            _check_encoder(self.teacher)

    def english_only(self) -> Iterable[str]:
        if self.vectors == SMALL_ENCODER:
            return [f"vectors={SMALL_ENCODER}"]
        if names_encoder(self.vectors):
            return []
        return [*super().english_only(), *([f"vectors={DEFAULT_VECTORS}"] if self.vectors == DEFAULT_VECTORS else [])]


def _check_encoder(source: str) -> None:
    from hateviz.features import hub  # transformers is slow to import

    if getattr(hub.read_config(source), "is_encoder_decoder", False):
        raise HatevizError(f"{quoted(source)} is an encoder with a decoder. Name an encoder alone, such as a BERT.")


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
        return token_rows(texts, self.settings.all_steps).cut(self.settings.max_tokens).lists()

    def feed(self, texts: Sequence[str]) -> Feed:
        return self._feed(self._token_texts(texts))

    def _feed(self, texts: list[list[str]]) -> Feed:
        encoded, table = self._encode(texts)

        def inputs(network: nn.Module, rows: Ints) -> tuple[Tensor, Tensor]:
            ids, mask = padded([encoded[row] for row in rows], device_of(network))
            if network.training and self.settings.word_dropout:
                ids = ids * (torch.rand(ids.shape, device=ids.device) >= self.settings.word_dropout)
            if not torch.is_grad_enabled():
                return LookedUp.of(ids, network.get_parameter("embedding.weight") if table is None else table), mask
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
    """It reads either a table of word `vectors` or an encoder's `contextual` ones."""

    vectors: Vectors
    contextual: "ContextualVectors | None" = None
    lessons: Lessons | None = None

    @property
    def inputs(self) -> int:
        return (self.contextual or self.vectors).size

    def _open_encoder(self) -> "ContextualVectors":
        from hateviz.models.nn.contextual import ContextualVectors  # transformers is slow to import

        if self.borrowed.encoder is None:
            return ContextualVectors.open(self.settings.vectors, self.settings.max_tokens)
        assert isinstance(self.borrowed.encoder, Savable)
        tuned = self.borrowed.encoder.state()
        network = tuned.part("network").arrays
        weights = {name.removeprefix("body."): array for name, array in network.items() if name.startswith("body.")}
        return ContextualVectors.restore(State({}, tuned.extras).add("body", State(weights)), self.settings.max_tokens)

    def learn(self, train: Examples, dev: Examples, seed: int, progress: Progress) -> None:
        settings, texts = self.settings, train.texts
        if teacher := self.borrowed.teacher:
            self.lessons = Lessons(teacher, train, settings.copies, settings.bfloat16, progress.between(0, 0.3))
            texts, progress = self.lessons.added_to(train).texts, progress.between(0.3, 1)
        if self.borrowed.encoder or names_encoder(settings.vectors):
            progress(0.0, "Loading the encoder")
            self.contextual = self._open_encoder()
            self.contextual.keep(texts + dev.texts, progress.between(0, 0.4))
            progress = progress.between(0.4, 1)
        super().learn(train, dev, seed, progress)
        self.lessons = None

    def prepare(self, train: list[list[str]], dev: list[list[str]], progress: Progress) -> None:
        if not self.contextual:
            needed = {token for tokens in train + dev for token in tokens}
            self.vectors = open_vectors(self.settings.vectors, needed, progress)

    def share_inputs(self, other: "VectorModel[Any]") -> None:
        """Read as that model does, so as to train a part of its network."""
        self.network, self.contextual, self.lessons = other.network, other.contextual, other.lessons
        if not other.contextual:
            self.vectors = other.vectors

    def train_part(self, network: nn.Module, train: Examples, dev: Examples, seed: int, progress: Progress) -> None:
        super().train_part(network, self.lessons.added_to(train) if self.lessons else train, dev, seed, progress)

    def _encode(self, texts: list[list[str]]) -> tuple[list[list[int]], Tensor]:
        index: dict[str, int] = {}
        encoded = [[index.setdefault(token, len(index) + 1) for token in tokens] for tokens in texts]
        table = torch.zeros(len(index) + 1, self.vectors.size)
        table[1:] = torch.from_numpy(self.vectors.lookup(list(index)))
        # Common words have short vectors, and would be drowned out by the rare ones.
        table /= (table.square().mean(1, keepdim=True).sqrt() + 1e-6) ** self.settings.flatten
        return encoded, table.to(device_of(self.network))

    def feed(self, texts: Sequence[str]) -> Feed:
        if not (contextual := self.contextual):
            return super().feed(texts)
        encoded = contextual.token_ids(texts)

        def inputs(network: nn.Module, rows: Ints) -> tuple[Tensor, Tensor]:
            vectors, mask = contextual.batch(texts, encoded, rows)
            if network.training and self.settings.word_dropout:
                vectors *= (torch.rand(mask.shape, device=mask.device) >= self.settings.word_dropout)[..., None]
            return vectors, mask

        return Feed(np.array([max(1, len(ids)) for ids in encoded]), inputs)

    def trace(self, text: str) -> Trace:
        return self.contextual.trace(text) if self.contextual else super().trace(text)

    def from_trace(self, vectors: Tensor) -> Tensor:
        """What the network is given for the vectors of a trace."""
        return self.contextual.from_trace(vectors) if self.contextual else vectors

    def run(self, vectors: Tensor) -> Output:
        return super().run(self.from_trace(vectors))

    def words_read(self, text: str) -> Iterable[int]:
        return self.contextual.words_read(text) if self.contextual else super().words_read(text)

    def state(self) -> State:
        if self.contextual:
            return super().state().add("contextual", self.contextual.state())
        return super().state().add("vectors", self.vectors.state())

    def restore(self, state: State) -> None:
        if "contextual" in state.extras:
            from hateviz.models.nn.contextual import ContextualVectors  # transformers is slow to import

            self.contextual = ContextualVectors.restore(state.part("contextual"), self.settings.max_tokens)
        else:
            self.vectors = self.restore_vectors(state.part("vectors"))
        super().restore(state)

    def restore_vectors(self, state: State) -> Vectors:
        return restore_vectors(state)

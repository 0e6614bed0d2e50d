"""The BiLSTM paper's system: learned embeddings, two BiLSTM layers, and a model for each task."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Annotated

from pydantic import Field
from torch import Tensor, nn

from hateviz.features.state import State
from hateviz.models.base import BuiltInModel
from hateviz.models.folds import held_out
from hateviz.models.nn.network import Dropout, Heads, Output
from hateviz.models.nn.recurrent import Encoder
from hateviz.models.nn.token_models import DropoutRate, Size, TokenModel, TokenSettings, WordDropout
from hateviz.models.nn.training import BatchSize, Checks, LearningRate, Patience, StopOn
from hateviz.models.protocol import Examples, Model
from hateviz.models.settings import ClassWeights, Steps, count
from hateviz.progress import Progress
from hateviz.schema import Scores, Tasks
from hateviz.text.normalization import composed

_VALIDATION_SHARE = 0.3


class BiLstmSettings(TokenSettings):
    steps: Steps = ("drop_mentions", "drop_urls", "drop_punctuation", "strip_hash", "lower")
    split_hashtags: bool = Field(True, description="First cut PascalCase hashtags into words: the paper's ablation.")
    resplit: bool = Field(
        False, description="Merge train and dev and split them 70/30, as the paper does. Dev then counts as seen."
    )
    embedding: Annotated[int, count("Units in each learned word vector.")] = 128
    min_count: Annotated[int, count("Words that occur less often in training are unknown.")] = 2
    size: Size = 64
    dropout: DropoutRate = 0.5
    word_dropout: WordDropout = 0.2
    batch_size: BatchSize = 32
    learning_rate: LearningRate = 0.0005
    stop_on: StopOn = "loss"
    patience: Patience = 2
    checks: Checks = 2
    class_weights: ClassWeights = "inverse"

    @property
    def all_steps(self) -> tuple[str, ...]:
        return ("split_hashtags", *self.steps) if self.split_hashtags else self.steps

    @property
    def fits_dev(self) -> bool:
        return self.resplit


class BiLstmNetwork(nn.Module):
    def __init__(self, words: int, tasks: Tasks, settings: BiLstmSettings) -> None:
        super().__init__()
        self.embedding = nn.Embedding(words + 1, settings.embedding, padding_idx=0)
        # Keras's starting range, which the paper had. torch's is so wide that little is learned.
        nn.init.uniform_(self.embedding.weight[1:], -0.05, 0.05)
        self.encoder = Encoder("bilstm", settings.embedding, settings.size, layers=2)
        self.dropout = Dropout(settings.dropout)
        self.heads = Heads(self.encoder.width, tasks)

    def forward(self, vectors: Tensor, mask: Tensor) -> Output:
        return Output(self.heads(self.dropout(self.encoder.summary(self.encoder(vectors, mask), mask))))


class _OneTask(TokenModel[BiLstmSettings]):
    def _use_words(self, words: Iterable[str]) -> None:
        """An earlier checkpoint may hold a word only with its accents apart."""
        self._words = list(words)
        self._ids = {composed(word): position for position, word in enumerate(self._words, 1)}
        self._ids |= {word: position for position, word in enumerate(self._words, 1)}

    def prepare(self, train: list[list[str]], dev: list[list[str]], progress: Progress) -> None:
        counts = Counter(token for tokens in train for token in tokens)
        self._use_words(word for word, n in counts.most_common() if n >= self.settings.min_count)

    def build(self) -> nn.Module:
        return BiLstmNetwork(len(self._words), self.tasks, self.settings)

    def _encode(self, texts: list[list[str]]) -> tuple[list[list[int]], None]:
        return [[self._ids.get(token, 0) for token in tokens] for tokens in texts], None

    def state(self) -> State:
        return super().state().add("vocabulary", State(extras={"words": self._words}))

    def restore(self, state: State) -> None:
        self._use_words(state.part("vocabulary").extras["words"])
        super().restore(state)


class BiLstm(BuiltInModel[BiLstmSettings]):
    settings_class = BiLstmSettings

    def __init__(self, tasks: Tasks, settings: BiLstmSettings) -> None:
        super().__init__(tasks, settings)
        self._parts = {task.name: _OneTask((task,), settings) for task in tasks}

    def submodel(self, task: str) -> Model:
        return self._parts[task]

    def learn(self, train: Examples, dev: Examples, seed: int, progress: Progress) -> None:
        if self.settings.resplit:
            merged = train + dev
            validation = held_out(merged, seed, _VALIDATION_SHARE)
            train, dev = merged.take(~validation), merged.take(validation)
        self.notes["validation_accuracy"] = {}
        for index, (name, part) in enumerate(self._parts.items()):
            applies = train.teaches(name)
            checked = dev.take(dev.labels[name] >= 0)
            step = progress.step(index, len(self._parts), name if len(self._parts) > 1 else "")
            part.learn(train.take(applies), checked or dev, seed, step)
            if checked:
                right = part.logits(checked.texts)[name].argmax(axis=1) == checked.labels[name]
                self.notes["validation_accuracy"][name] = float(right.mean())

    def logits(self, texts: Sequence[str]) -> Scores:
        return {name: part.logits(texts)[name] for name, part in self._parts.items()}

    def state(self) -> State:
        state = State()
        for index, part in enumerate(self._parts.values()):
            state.add(f"task{index}", part.state())
        return state

    def restore(self, state: State) -> None:
        for index, part in enumerate(self._parts.values()):
            part.restore(state.part(f"task{index}"))

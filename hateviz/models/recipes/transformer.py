"""Fine-tuning a Hugging Face encoder."""

from collections.abc import Iterable, Sequence
from itertools import accumulate, chain, islice
from typing import Any

from pydantic import Field
from torch import Tensor, nn
from transformers import AutoModel

from hateviz.features import hub
from hateviz.features.defaults import SMALL_ENCODER
from hateviz.features.device import best_device, seeded
from hateviz.models.nn.network import Dropout, Heads, Output
from hateviz.models.nn.subword_model import SubwordModel, SubwordSettings, read_with_attention
from hateviz.models.nn.training import (
    TUNING_EPOCHS,
    TUNING_LEARNING_RATE,
    Averaging,
    BatchSize,
    Checks,
    Epochs,
    LearningRate,
    Schedule,
    TrainingSettings,
    train_network,
)
from hateviz.models.protocol import Examples
from hateviz.models.settings import ContextSettings
from hateviz.models.wrappers import reads_context
from hateviz.progress import Progress
from hateviz.schema import Tasks
from hateviz.text.context import parts_of

MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


class TransformerSettings(ContextSettings, SubwordSettings, TrainingSettings):
    encoder: str = Field(
        SMALL_ENCODER,
        description=f"A Hugging Face name or folder. For other languages: {MULTILINGUAL}",
        json_schema_extra={"path": True},
    )
    epochs: Epochs = TUNING_EPOCHS
    batch_size: BatchSize = 32
    learning_rate: LearningRate = TUNING_LEARNING_RATE
    schedule: Schedule = "linear"
    checks: Checks = 4
    averaging: Averaging = 0.3

    def check_files(self) -> None:
        hub.read_config(self.encoder)

    def english_only(self) -> Iterable[str]:
        return [f"encoder={SMALL_ENCODER}"] if self.encoder == SMALL_ENCODER else []


class PooledEncoder(nn.Module):
    def __init__(self, body: Any, tasks: Tasks) -> None:
        super().__init__()
        self.body = body
        self.dropout = Dropout(0.1)
        self.heads = Heads(body.config.hidden_size, tasks)

    def forward(self, vectors: Tensor, mask: Tensor) -> Output:
        shares = mask / mask.sum(1, keepdim=True)
        output, attention = read_with_attention(self.body, vectors, mask, shares)
        pooled = (shares[:, None] @ output.last_hidden_state).squeeze(1)
        return Output(self.heads(self.dropout(pooled)), attention=attention)


class Transformer(SubwordModel[TransformerSettings]):
    settings_class = TransformerSettings

    def build(self) -> nn.Module:
        return PooledEncoder(hub.build_empty(self.config, AutoModel), self.tasks)

    def _as_read(self, of_parts: Iterable[list[int]]) -> list[int]:
        """The text, then its context from the latest turn back, so that the limit cuts off the oldest."""
        text, *turns = of_parts
        return list(islice(chain(text, *reversed(turns)), self.most_tokens))

    def token_ids(self, texts: Sequence[str]) -> list[list[int]]:
        if not reads_context(self):
            return super().token_ids(texts)
        by_text = list(map(parts_of, texts))
        encoded = iter(super().token_ids(list(chain(*by_text))))
        return [self._as_read(islice(encoded, len(parts))) for parts in by_text]

    def token_places(self, text: str) -> list[int]:
        parts = parts_of(text)
        starts = accumulate((len(part) + 1 for part in parts), initial=0)
        placed = zip(starts, map(super().token_places, parts), strict=False)
        return self._as_read([start + place if place >= 0 else -1 for place in places] for start, places in placed)

    def learn(self, train: Examples, dev: Examples, seed: int, progress: Progress) -> None:
        progress(0.0, "Loading the encoder")
        with seeded(seed):
            body, tokenizer = hub.load_pretrained(self.settings.encoder, AutoModel)
            # Often half of all weights, and a small dataset would move only a few of its rows.
            body.get_input_embeddings().requires_grad_(False)
            self.network = PooledEncoder(body, self.tasks).to(best_device())
            self.use_pretrained(body.config, tokenizer)
            data = (self.feed(train.texts), train), (self.feed(dev.texts), dev)
            train_network(self.network, self.tasks, *data, self.settings, seed, progress)

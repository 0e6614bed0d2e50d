"""Transformers: an encoder that hateviz fine-tunes, and a classifier that someone else has."""

import json
from abc import abstractmethod
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from typing import Any, Generic, TypeVar

import numpy as np
import torch
from pydantic import Field
from tokenizers import Tokenizer
from torch import Tensor, nn
from transformers import AutoModel, AutoModelForSequenceClassification

from hateviz.errors import HatevizError, quoted
from hateviz.features.defaults import SMALL_ENCODER
from hateviz.features.state import State
from hateviz.models.base import Examples
from hateviz.models.nn import hub
from hateviz.models.nn.base import Differentiable, MaxTokens, Trace, padded
from hateviz.models.nn.device import best_device, device_of, load_weights, seeded, weights_of
from hateviz.models.nn.network import Dropout, Heads, Output
from hateviz.models.nn.training import (
    Averaging,
    BatchSize,
    Checks,
    Epochs,
    Feed,
    LearningRate,
    Schedule,
    TrainingSettings,
    train_network,
)
from hateviz.models.settings import Settings
from hateviz.progress import Progress
from hateviz.schema import Ints, Task, Tasks
from hateviz.text.repair import repair, repair_with_spans
from hateviz.text.words import split_words

MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


class ReadingSettings(Settings):
    max_tokens: MaxTokens = 128


class TransformerSettings(ReadingSettings, TrainingSettings):
    encoder: str = Field(
        SMALL_ENCODER,
        description=f"A Hugging Face name or folder. For other languages: {MULTILINGUAL}",
        json_schema_extra={"path": True},
    )
    epochs: Epochs = 3
    batch_size: BatchSize = 32
    learning_rate: LearningRate = 1e-4
    schedule: Schedule = "linear"
    checks: Checks = 4
    averaging: Averaging = 0.3

    def check_files(self) -> None:
        hub.read_config(self.encoder)

    def english_only(self) -> Iterable[str]:
        return [f"encoder={SMALL_ENCODER}"] if self.encoder == SMALL_ENCODER else []


def _received(attentions: Sequence[Tensor], readers: Tensor) -> Tensor:
    """The last layer's attention to each token from those that the classifier reads, over all heads."""
    return (readers[:, None] @ attentions[-1].mean(1)).squeeze(1)


class PooledEncoder(nn.Module):
    def __init__(self, body: Any, tasks: Tasks) -> None:
        super().__init__()
        self.body = body
        self.dropout = Dropout(0.1)
        self.heads = Heads(body.config.hidden_size, tasks)

    def forward(self, vectors: Tensor, mask: Tensor) -> Output:
        read = self.body(inputs_embeds=vectors, attention_mask=mask.long(), output_attentions=len(mask) == 1)
        shares = mask / mask.sum(1, keepdim=True)
        pooled = (shares[:, None] @ read.last_hidden_state).squeeze(1)
        return Output(
            self.heads(self.dropout(pooled)), attention=_received(read.attentions, shares) if read.attentions else None
        )


class ReadyClassifier(nn.Module):
    def __init__(self, body: Any) -> None:
        super().__init__()
        self.body = body

    def forward(self, vectors: Tensor, mask: Tensor) -> Output:
        read = self.body(inputs_embeds=vectors, attention_mask=mask.long(), output_attentions=len(mask) == 1)
        logits = [read.logits]
        if _scores_each_label(self.body.config):
            logits = [torch.stack([-z, z], -1) / 2 for z in read.logits.unbind(-1)]
        first = (torch.arange(mask.shape[1], device=mask.device) == 0).float().expand_as(mask)
        return Output(logits, attention=_received(read.attentions, first) if read.attentions else None)


def _scores_each_label(config: Any) -> bool:
    return bool(config.num_labels == 1 or config.problem_type == "multi_label_classification")


R = TypeVar("R", bound=ReadingSettings)


class _SubwordModel(Differentiable[R], Generic[R]):
    network: PooledEncoder | ReadyClassifier

    @abstractmethod
    def _rebuild(self, config: dict[str, Any]) -> PooledEncoder | ReadyClassifier: ...

    def _use_tokenizer(self, tokenizer: Tokenizer) -> None:
        # Some architectures keep two positions for themselves.
        positions = getattr(self.network.body.config, "max_position_embeddings", 512) - 2
        tokenizer.no_padding()
        tokenizer.enable_truncation(min(self.settings.max_tokens + 2, positions))
        self._tokenizer = tokenizer

    def feed(self, texts: Sequence[str]) -> Feed:
        encoded = [encoding.ids for encoding in self._tokenizer.encode_batch([repair(text) for text in texts])]

        def inputs(network: Any, rows: Ints) -> tuple[Tensor, Tensor]:
            ids, mask = padded([encoded[row] for row in rows], device_of(network))
            return network.body.get_input_embeddings()(ids), mask

        return Feed(np.array([max(1, len(ids)) for ids in encoded]), inputs)

    def trace(self, text: str) -> Trace:
        repaired, spans = repair_with_spans(text)
        words = split_words(text)
        starts = [word.start for word in words]
        owners = []
        for start, end in self._tokenizer.encode(repaired).offsets:
            last = spans[end - 1][0] if spans and end > start else end - 1
            owner = bisect_right(starts, last) - 1
            owners.append(owner if end > start and owner >= 0 and last < words[owner].end else -1)
        vectors = self.feed([text]).inputs(self.network, np.arange(1))[0]
        is_marker = torch.tensor([owner < 0 for owner in owners or [-1]], device=vectors.device)
        return Trace(vectors, vectors * is_marker[:, None], owners or [-1])

    def state(self) -> State:
        config = json.loads(self.network.body.config.to_json_string(use_diff=False))
        config.pop("_name_or_path", None)
        return State(extras={"config": config, "tokenizer": self._tokenizer.to_str()}).add(
            "network", weights_of(self.network)
        )

    def restore(self, state: State) -> None:
        with seeded(0):
            self.network = self._rebuild(state.extras["config"])
        load_weights(self.network, state.part("network"))
        self._use_tokenizer(Tokenizer.from_str(state.extras["tokenizer"]))


class Transformer(_SubwordModel[TransformerSettings]):
    settings_class = TransformerSettings

    def _rebuild(self, config: dict[str, Any]) -> PooledEncoder:
        return PooledEncoder(hub.build_empty(config, AutoModel), self.tasks)

    def learn(self, train: Examples, dev: Examples, seed: int, progress: Progress) -> None:
        progress(0.0, "Loading the encoder")
        with seeded(seed):
            body, tokenizer, _ = hub.load_pretrained(self.settings.encoder, AutoModel)
            # Often half of all weights, and a small dataset would move only a few of its rows.
            body.get_input_embeddings().requires_grad_(False)
            self.network = PooledEncoder(body, self.tasks).to(best_device())
            self._use_tokenizer(tokenizer)
            data = (self.feed(train.texts), train.labels), (self.feed(dev.texts), dev.labels)
            train_network(self.network, self.tasks, *data, self.settings, seed, progress)


class FineTuned(_SubwordModel[ReadingSettings]):
    settings_class = ReadingSettings

    @classmethod
    def open(cls, source: str) -> "FineTuned":
        with seeded(0):
            body, tokenizer, missing = hub.load_pretrained(source, AutoModelForSequenceClassification)
        if missing:
            raise HatevizError(
                f"{quoted(source)} has no trained classification head. Fine-tune it first: "
                "train with --model transformer --set encoder=NAME."
            )
        if not hub.is_encoder(body.config):
            raise HatevizError(f"{quoted(source)} is not a BERT-like encoder. Use import-predictions for this model.")
        names = tuple(str(body.config.id2label[label]) for label in range(body.config.num_labels))
        each_alone = tuple(Task(name, ("no", "yes")) for name in names)
        model = cls(
            each_alone if _scores_each_label(body.config) else (Task("label", names),), ReadingSettings(max_tokens=510)
        )
        model.network = ReadyClassifier(body).to(best_device()).eval().requires_grad_(False)
        model._use_tokenizer(tokenizer)
        return model

    def _rebuild(self, config: dict[str, Any]) -> ReadyClassifier:
        return ReadyClassifier(hub.build_empty(config, AutoModelForSequenceClassification))

    def learn(self, train: Examples, dev: Examples, seed: int, progress: Progress) -> None:
        raise HatevizError("This classifier came ready-made. Train the transformer recipe with it as the encoder.")

"""What the transformers share: a Hugging Face tokenizer, and a body that is fed vectors."""

import json
from bisect import bisect_right
from collections.abc import Sequence
from typing import Any, TypeVar

import numpy as np
import torch
from torch import Tensor

from hateviz.features import hub
from hateviz.features.batches import padded
from hateviz.features.device import device_of
from hateviz.features.state import State
from hateviz.models.nn.capabilities import Trace
from hateviz.models.nn.network_model import MaxTokens, WithAttention
from hateviz.models.nn.training import Feed
from hateviz.models.settings import Settings
from hateviz.schema import Ints
from hateviz.text.context import words_of
from hateviz.text.repair import repair, repair_with_spans


class SubwordSettings(Settings):
    max_tokens: MaxTokens = 128


R = TypeVar("R", bound=SubwordSettings)


def read_with_attention(body: Any, vectors: Tensor, mask: Tensor, readers: Tensor) -> tuple[Any, Tensor | None]:
    """The body's output. For one text, also the last layer's attention from the `readers` to each token."""
    output = body(inputs_embeds=vectors, attention_mask=mask.long(), output_attentions=len(mask) == 1)
    attentions = getattr(output, "attentions", None)
    return output, (readers[:, None] @ attentions[-1].mean(1)).squeeze(1) if attentions else None


def last_characters(tokenizer: hub.AnyTokenizer, text: str) -> list[int]:
    """Where in the text each token's last character is. A marker has -1."""
    repaired, spans = repair_with_spans(text)
    offsets = tokenizer.encode(repaired).offsets
    return [-1 if end <= start else spans[end - 1][0] if spans else end - 1 for start, end in offsets]


def owners_at(text: str, places: Sequence[int]) -> list[int]:
    """The word at each of those places, or -1. No places at all stand for one blank."""
    words = words_of(text)
    starts = [word.start for word in words]
    owners = []
    for last in places:
        owner = bisect_right(starts, last) - 1
        owners.append(owner if owner >= 0 and last < words[owner].end else -1)
    return owners or [-1]


def trace_of(vectors: Tensor, owners: list[int]) -> Trace:
    """The blank text keeps the markers."""
    is_marker = torch.tensor([owner < 0 for owner in owners], device=vectors.device)
    return Trace(vectors, vectors * is_marker[:, None], owners)


class SubwordModel(WithAttention[R]):
    """Its network keeps the Hugging Face model as `body`."""

    config: dict[str, Any]

    def use_pretrained(self, config: Any, tokenizer: hub.AnyTokenizer) -> None:
        self.config = json.loads(config.to_json_string(use_diff=False))
        self.config.pop("_name_or_path", None)
        self._tokenizer = hub.truncating(tokenizer, config, self.settings.max_tokens + 2)
        self.most_tokens = hub.most_tokens(config, self.settings.max_tokens + 2)

    def token_ids(self, texts: Sequence[str]) -> list[list[int]]:
        return [encoding.ids for encoding in self._tokenizer.encode_batch([repair(text) for text in texts])]

    def token_places(self, text: str) -> list[int]:
        return last_characters(self._tokenizer, text)

    def feed(self, texts: Sequence[str]) -> Feed:
        encoded = self.token_ids(texts)

        def inputs(network: Any, rows: Ints) -> tuple[Tensor, Tensor]:
            ids, mask = padded([encoded[row] for row in rows], device_of(network))
            return network.body.get_input_embeddings()(ids), mask

        return Feed(np.array([max(1, len(ids)) for ids in encoded]), inputs, runs_a_transformer=True)

    def trace(self, text: str) -> Trace:
        vectors = self.feed([text]).inputs(self.network, np.arange(1))[0]
        return trace_of(vectors, owners_at(text, self.token_places(text)))

    def state(self) -> State:
        state = super().state()
        return State(state.arrays, {"config": self.config, "tokenizer": self._tokenizer.to_str(), **state.extras})

    def restore(self, state: State) -> None:
        self.use_pretrained(hub.safe_config(state.extras["config"]), hub.restore_tokenizer(state.extras["tokenizer"]))
        super().restore(state)

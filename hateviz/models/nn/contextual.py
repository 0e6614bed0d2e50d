"""Contextual vectors: the last layer of a frozen Hugging Face encoder, in the place of a table of word vectors."""

import hashlib
import json
import shutil
import tempfile
import threading
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn
from transformers import AutoModel

from hateviz.features import hub
from hateviz.features.batches import batches_for_prediction, padded
from hateviz.features.device import best_device, device_of, seeded
from hateviz.features.emoji_vectors import WithEmoji
from hateviz.features.inference import predicting
from hateviz.features.state import State
from hateviz.models.nn.capabilities import Trace
from hateviz.models.nn.network import full_mask
from hateviz.models.nn.subword_model import last_characters, owners_at, trace_of
from hateviz.progress import SILENT, Progress
from hateviz.schema import Floats, Ints
from hateviz.text.context import words_of
from hateviz.text.repair import repair

_MOST_KEPT_BYTES = 8 << 30
_TEXTS_BETWEEN_REPORTS = 100


class KeptStates:
    """An encoder's output for each text that it has read, so that no epoch, fold or seed works it out again.

    It lies in a nameless temporary file, so memory holds only its index and nothing outlasts the process.
    Once the file is full, further texts are encoded whenever they are needed.
    """

    def __init__(self, most_bytes: int = _MOST_KEPT_BYTES) -> None:
        self._file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115  # it is closed with this object
        self._room = min(most_bytes, shutil.disk_usage(tempfile.gettempdir()).free // 4)
        self._places: dict[bytes, tuple[int, int]] = {}
        self._lock = threading.Lock()

    def __del__(self) -> None:
        with suppress(AttributeError):  # the file could not be made
            self._file.close()

    @staticmethod
    def _key(ids: list[int]) -> bytes:
        return hashlib.blake2b(np.array(ids, dtype=np.int64).tobytes(), digest_size=16).digest()

    def __contains__(self, ids: list[int]) -> bool:
        return self._key(ids) in self._places

    @property
    def is_full(self) -> bool:
        return self._room <= 0

    def get(self, ids: list[int]) -> Floats | None:
        if (place := self._places.get(self._key(ids))) is None:
            return None
        with self._lock:
            self._file.seek(place[0])
            return np.frombuffer(self._file.read(place[1]), np.float16).reshape(max(1, len(ids)), -1)

    def put(self, ids: list[int], states: Floats) -> None:
        content = states.astype(np.float16).tobytes()
        with self._lock, suppress(OSError):
            self._room -= len(content)
            start = self._file.seek(0, 2)
            if self._room >= 0 and self._file.write(content) == len(content):
                self._places[self._key(ids)] = start, len(content)


@lru_cache(maxsize=1)
def _kept_for(encoder_digest: str) -> KeptStates:
    return KeptStates()


class ContextualVectors:
    """A vector for each of the encoder's own tokens. All of the encoder travels in the checkpoint."""

    def __init__(self, body: Any, tokenizer: hub.AnyTokenizer, max_tokens: int) -> None:
        self._body = body.to(best_device()).eval().requires_grad_(False)
        self._config = json.loads(body.config.to_json_string(use_diff=False))
        self._config.pop("_name_or_path", None)
        self._tokenizer = hub.truncating(tokenizer, body.config, max_tokens + 2)
        self._kept: KeptStates | None = None
        self.emoji: WithEmoji | None = None
        """Vectors that stand beside the encoder's at each emoji, which many encoders read as one unknown token."""

    @classmethod
    def open(cls, source: str, max_tokens: int) -> Self:
        with seeded(0):
            return cls(*hub.load_pretrained(source, AutoModel), max_tokens)

    @property
    def _emoji_size(self) -> int:
        return self.emoji.size if self.emoji else 0

    @property
    def size(self) -> int:
        return int(self._body.config.hidden_size) + self._emoji_size

    def token_ids(self, texts: Sequence[str]) -> list[list[int]]:
        return [encoding.ids for encoding in self._tokenizer.encode_batch([repair(text) for text in texts])]

    def _states(self, embedded: Tensor, mask: Tensor) -> Tensor:
        """At unit scale, so that the same settings suit any encoder."""
        states = self._body(inputs_embeds=embedded, attention_mask=mask.long()).last_hidden_state
        return nn.functional.layer_norm(states, states.shape[-1:])

    def _encode(self, encoded: list[list[int]]) -> Iterator[tuple[int, Floats]]:
        """Each text's position and its states, the longest first."""
        lengths, device = np.array([max(1, len(ids)) for ids in encoded]), device_of(self._body)
        for rows in batches_for_prediction(lengths, device, for_transformer=True):
            ids, mask = padded([encoded[row] for row in rows], device)
            with torch.no_grad():
                batch = self._states(self._body.get_input_embeddings()(ids), mask).cpu().numpy()
            for row, states in zip(rows, batch, strict=True):
                if self._kept:
                    self._kept.put(encoded[row], states[: lengths[row]])
                yield row, states[: lengths[row]]

    def keep(self, texts: Sequence[str], progress: Progress = SILENT) -> None:
        """Encode these texts now. From here on, the vectors of any text are worked out only once."""
        weights = hashlib.blake2b(json.dumps(self._config).encode())
        for tensor in self._body.state_dict().values():
            weights.update(tensor.cpu().numpy().tobytes())
        self._kept = kept = _kept_for(weights.hexdigest())
        new = [ids for ids in self.token_ids(texts) if ids not in kept and not kept.is_full]
        with predicting():
            for done, _ in enumerate(self._encode(new)):
                if kept.is_full:
                    break
                if not done % _TEXTS_BETWEEN_REPORTS:
                    progress(done / len(new), "Encoding the texts")

    def _owners(self, text: str) -> list[int]:
        return owners_at(text, last_characters(self._tokenizer, text))

    def _of_emoji(self, text: str) -> Floats:
        """Tokens by units, and zero but for the tokens of an emoji."""
        assert self.emoji
        words, owners = words_of(text), self._owners(text)
        tokens = [token for token, owner in enumerate(owners) if owner >= 0 and words[owner].kind == "emoji"]
        vectors = np.zeros((len(owners), self.emoji.size), dtype=np.float32)
        if tokens:
            found = self.emoji.lookup([words[owners[token]].text for token in tokens])
            vectors[tokens] = found / (np.sqrt(np.square(found).mean(1, keepdims=True)) + 1e-6)
        return vectors

    def batch(self, texts: Sequence[str], encoded: list[list[int]], rows: Ints) -> tuple[Tensor, Tensor]:
        """The vectors and the mask of those rows."""
        known = [self._kept.get(encoded[row]) if self._kept else None for row in rows]
        missing = [encoded[row] for row, states in zip(rows, known, strict=True) if states is None]
        fresh = (states for _, states in sorted(self._encode(missing), key=lambda pair: pair[0]))
        mask = padded([encoded[row] for row in rows], device_of(self._body))[1]
        vectors = torch.zeros(*mask.shape, self.size)
        for target, row, found in zip(vectors, rows, known, strict=True):
            states = torch.tensor(next(fresh) if found is None else found)
            target[: len(states), : states.shape[1]] = states
            if self.emoji and not repair(texts[row]).isascii():
                target[: len(states), states.shape[1] :] = torch.from_numpy(self._of_emoji(texts[row]))
        return vectors.to(mask.device), mask

    def trace(self, text: str) -> Trace:
        """The encoder's input and not its output, where each token's vector already tells of every other word."""
        ids = padded(self.token_ids([text]), device_of(self._body))[0]
        embedded = self._body.get_input_embeddings()(ids)
        if self.emoji:
            embedded = torch.cat([embedded, torch.from_numpy(self._of_emoji(text))[None].to(embedded)], -1)
        return trace_of(embedded, self._owners(text))

    def from_trace(self, traced: Tensor) -> Tensor:
        """The contextual vectors, differentiably."""
        embedded, of_emoji = traced.split([traced.shape[-1] - self._emoji_size, self._emoji_size], -1)
        return torch.cat([self._states(embedded, full_mask(embedded)), of_emoji], -1)

    def words_read(self, text: str) -> list[int]:
        return [owner for owner in self._owners(text) if owner >= 0]

    def state(self) -> State:
        weights = {name: tensor.cpu().numpy() for name, tensor in self._body.state_dict().items()}
        state = State(extras={"config": self._config, "tokenizer": self._tokenizer.to_str()})
        state.add("body", State(weights))
        return state.add("emoji", self.emoji.state()) if self.emoji else state

    @classmethod
    def restore(cls, state: State, max_tokens: int) -> Self:
        with seeded(0):
            body = hub.build_empty(state.extras["config"], AutoModel)
        body.load_state_dict({name: torch.tensor(array) for name, array in state.part("body").arrays.items()})
        restored = cls(body, hub.restore_tokenizer(state.extras["tokenizer"]), max_tokens)
        restored.emoji = WithEmoji.restore(state.part("emoji")) if "emoji" in state.extras else None
        return restored

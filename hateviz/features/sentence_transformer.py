"""Sentence vectors from a Hugging Face encoder."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from transformers import AutoModel

from hateviz.features import hub
from hateviz.features.batches import batches_for_prediction, padded
from hateviz.features.device import best_device, device_of, seeded
from hateviz.features.downloads import downloaded_folder
from hateviz.features.inference import chosen_precision, predicting
from hateviz.features.word_vectors import unit_rows
from hateviz.places import given_path
from hateviz.schema import Floats
from hateviz.text.repair import repair

_MOST_TOKENS, _MOST_CACHED = 128, 50_000


class MeanOfStates:
    def __init__(self, source: str) -> None:
        with seeded(0):
            body, tokenizer = hub.load_pretrained(source, AutoModel)
        self._body = body.to(best_device()).eval()
        self._cache: dict[str, Floats] = {}
        self._tokenizer = hub.truncating(tokenizer, body.config, _MOST_TOKENS)

    def encode(self, texts: Sequence[str]) -> Floats:
        """Recent texts are remembered: picking rows, adapting and explaining all ask for the same ones."""
        cached = self._cache = self._cache if len(self._cache) < _MOST_CACHED else {}
        new = [text for text in dict.fromkeys(texts) if text not in cached]
        cached.update(zip(new, self._encode(new), strict=True))
        return np.array([cached[text] for text in texts], dtype=np.float32).reshape(
            len(texts), self._body.config.hidden_size
        )

    def _encode(self, texts: Sequence[str]) -> Floats:
        encoded = [encoding.ids for encoding in self._tokenizer.encode_batch([repair(text) for text in texts])]
        sums = np.zeros((len(texts), self._body.config.hidden_size), dtype=np.float32)
        lengths = np.array([max(1, len(ids)) for ids in encoded])
        with predicting(chosen_precision()):
            for rows in batches_for_prediction(lengths, device_of(self._body), for_transformer=True):
                ids, mask = padded([encoded[row] for row in rows], device_of(self._body))
                states = self._body(input_ids=ids, attention_mask=mask.long()).last_hidden_state
                sums[rows] = (states * mask[..., None]).sum(1).cpu().numpy()
        return unit_rows(sums)


@lru_cache(maxsize=1)
def open_transformer(source: str) -> MeanOfStates:
    """One that has been downloaded is opened from the disk, so the hub is not even asked for news of it."""
    folder = None if given_path(source).is_dir() else downloaded_folder(source)
    return MeanOfStates(str(folder or source))

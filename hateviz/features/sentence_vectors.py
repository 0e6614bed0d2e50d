"""One vector a text, for finding similar texts and for probes."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from hateviz.features.defaults import DEFAULT_VECTORS
from hateviz.features.word_vectors import default_vectors, unit_rows
from hateviz.schema import Floats
from hateviz.text.steps import BY_SIGN, tokenize
from hateviz.text.token_rows import token_rows

_STEPS = (BY_SIGN, "drop_mentions", "drop_urls", "split_hashtags", "spell_emoji", "lower")
"""The default vectors know signs, and no words, of the scripts without spaces."""
_MOST_TOKENS = 256


class SentenceEncoder(Protocol):
    def encode(self, texts: Sequence[str]) -> Floats:
        """Rows of length 1, or 0 for a text with nothing in it."""


class MeanOfWords:
    """The default vectors, averaged. It needs neither torch nor the network."""

    def encode(self, texts: Sequence[str]) -> Floats:
        tokens = token_rows(texts, _STEPS).cut(_MOST_TOKENS)
        return unit_rows(tokens.sums(default_vectors().lookup(tokens.vocabulary, average=False)))

    def parts(self, text: str) -> Floats:
        """What each word adds to the text's vector."""
        tokens = tokenize(text, _STEPS, _MOST_TOKENS)
        sums = np.zeros((len(tokens.words), default_vectors().size))
        np.add.at(sums, tokens.owners, default_vectors().lookup(tokens.texts, average=False))
        shares: Floats = sums / max(float(np.linalg.norm(sums.sum(axis=0))), 1e-9)
        return shares


def open_encoder(name: str) -> SentenceEncoder:
    if name == DEFAULT_VECTORS:
        return MeanOfWords()
    from hateviz.features.sentence_transformer import open_transformer  # needs torch

    return open_transformer(name)

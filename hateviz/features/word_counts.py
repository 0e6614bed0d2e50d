"""The reproducibility paper's hand-made features: sentiment scores and lexicon counts."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

from hateviz.schema import Floats
from hateviz.text.repair import repair
from hateviz.text.steps import BY_SIGN, stop_words, token_texts
from hateviz.text.token_rows import TokenRows

_PLAIN_WORDS = (BY_SIGN, "strip_hash", "drop_punctuation", "lower")
"""By sign, so that a term is found however the text around it would be cut."""
_LONGEST_FOR_SENTIMENT = 2000  # VADER's time grows with the square of the length


@cache
def _vader() -> Any:
    return SentimentIntensityAnalyzer()


def sentiment(texts: Sequence[str]) -> Floats:
    scores = [_vader().polarity_scores(repair(text)[:_LONGEST_FOR_SENTIMENT]) for text in texts]
    return np.array([[score[key] for key in ("neg", "neu", "pos", "compound")] for score in scores])


def word_sentiment(tokens: TokenRows) -> Floats:
    """`sentiment` from VADER's word list alone, without its rules for negation and stress, which take all the time."""
    valence = np.array([_vader().lexicon.get(token, 0.0) for token in tokens.vocabulary])
    masses = [(valence < 0) * (1 - valence), valence == 0, (valence > 0) * (1 + valence)]
    sums = tokens.sums(np.column_stack([*masses, valence]))
    shares, total = sums[:, :3] / np.maximum(sums[:, :3].sum(axis=1, keepdims=True), 1), sums[:, 3]
    return np.column_stack([shares, total / np.sqrt(total**2 + 15)])


class Lexicon:
    def __init__(self, terms: list[str], meanings: list[str]) -> None:
        self.terms, self.meanings = terms, meanings
        self._phrases = {tuple(token_texts(term, _PLAIN_WORDS)) for term in terms} - {()}
        self._lengths = {len(phrase) for phrase in self._phrases}
        self._topics = {word for text in meanings for word in token_texts(text, _PLAIN_WORDS)} - stop_words()

    def counts(self, texts: Sequence[str]) -> Floats:
        """For each text: how many terms, and how many words of the terms' meanings."""
        counts = np.zeros((len(texts), 2))
        for row, text in zip(counts, texts, strict=True):
            words = tuple(token_texts(text, _PLAIN_WORDS))
            row[0] = sum(words[i : i + n] in self._phrases for n in self._lengths for i in range(len(words) - n + 1))
            row[1] = sum(word in self._topics for word in words)
        return counts

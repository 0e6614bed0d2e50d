"""TF-IDF of a text beside that of its context, so that a word may weigh differently in each."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from hateviz.features.state import State
from hateviz.features.tfidf import Features
from hateviz.schema import Floats
from hateviz.text.context import passage_of, text_of

_WEIGHT = 0.5
"""The length of the context's vector, against the text's. The label is about the text, so that counts for more."""


class FeaturesInContext:
    """As `Features`, for texts that carry their context. All of its turns count as one passage."""

    def __init__(self, steps: tuple[str, ...], kinds: Sequence[str]) -> None:
        self.kinds = tuple(kinds)
        self._of_text, self._of_context = Features(steps, kinds), Features(steps, kinds)

    @property
    def width(self) -> int:
        return self._of_text.width + self._of_context.width

    def fit_transform(self, texts: Sequence[str], min_rows: int) -> sparse.csr_matrix:
        of_text = self._of_text.fit_transform(list(map(text_of, texts)), min_rows)
        of_context = self._of_context.fit_transform(list(map(passage_of, texts)), min_rows)
        return sparse.hstack([of_text, _WEIGHT * of_context], "csr")

    def transform(self, texts: Sequence[str]) -> sparse.csr_matrix:
        of_text = self._of_text.transform(list(map(text_of, texts)))
        return sparse.hstack([of_text, _WEIGHT * self._of_context.transform(list(map(passage_of, texts)))], "csr")

    def product(self, texts: Sequence[str], weights: Floats) -> Floats:
        width = self._of_text.width
        of_text = self._of_text.product(list(map(text_of, texts)), weights[:width])
        products: Floats = of_text + _WEIGHT * self._of_context.product(list(map(passage_of, texts)), weights[width:])
        return products

    def contributions(self, text: str, weights: Floats) -> Floats:
        width = self._of_text.width
        of_text = self._of_text.contributions(text_of(text), weights[:width])
        return np.vstack([of_text, _WEIGHT * self._of_context.contributions(passage_of(text), weights[width:])])

    def state(self) -> State:
        return self._of_text.state().add("context", self._of_context.state())

    def restore(self, state: State) -> None:
        self._of_text.restore(state)
        self._of_context.restore(state.part("context"))

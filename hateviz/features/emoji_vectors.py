"""Word vectors joined with emoji vectors, in one space or side by side."""

from collections.abc import Sequence

import emoji
import numpy as np

from hateviz.features.state import State
from hateviz.features.word_vectors import TableVectors, Vectors, restore_vectors
from hateviz.schema import Floats
from hateviz.text.steps import emoji_meaning

_RIDGE = 10.0


def from_names(symbols: Sequence[str], words: Vectors) -> Floats:
    """Each emoji as the words of its Unicode name, which is what emoji2vec was trained to match."""
    names = [[word.lower() for word in emoji_meaning(symbol)] for symbol in symbols]
    vectors = [words.lookup(name).sum(axis=0) / max(1, len(name)) ** 0.5 for name in names]
    return np.array(vectors, dtype=np.float32).reshape(len(symbols), words.size)


def projected(table: TableVectors, words: Vectors) -> TableVectors:
    """The emoji table in the words' space, by ridge regression onto the emoji's names."""
    source = table.lookup(table.words)
    target = from_names(table.words, words)
    projection = np.linalg.solve(source.T @ source + _RIDGE * np.eye(table.size), source.T @ target)
    return TableVectors(table.words, source @ projection)


class WithEmoji:
    def __init__(self, words: Vectors, table: Vectors | None, side_by_side: bool) -> None:
        self._words = words
        self._table = table
        self._side_by_side = side_by_side
        self.size = words.size + ((table or words).size if side_by_side else 0)

    def lookup(self, words: Sequence[str]) -> Floats:
        vectors = np.zeros((len(words), self.size), dtype=np.float32)
        vectors[:, : self._words.size] = self._words.lookup(words)
        rows = [row for row, word in enumerate(words) if emoji.is_emoji(word)]
        symbols = [words[row] for row in rows]
        emoji_vectors = self._emoji(symbols)
        vectors[rows] = 0
        vectors[rows, -emoji_vectors.shape[1] :] = emoji_vectors
        return vectors

    def _emoji(self, symbols: list[str]) -> Floats:
        if self._table is None:
            return from_names(symbols, self._words)
        # A file rarely lists skin tones and joined sequences; their first sign comes close.
        whole = self._table.lookup(symbols)
        first = self._table.lookup([symbol[0] for symbol in symbols])
        return np.where(whole.any(axis=1, keepdims=True), whole, first)

    def state(self) -> State:
        state = State(extras={"side_by_side": self._side_by_side}).add("words", self._words.state())
        return state.add("emoji", self._table.state()) if self._table else state

    @classmethod
    def restore(cls, state: State) -> "WithEmoji":
        table = restore_vectors(state.part("emoji")) if "emoji" in state.extras else None
        return cls(restore_vectors(state.part("words")), table, state.extras["side_by_side"])

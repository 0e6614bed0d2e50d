"""Which rows hold which words, pairs of words, hashtags and emoji."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy import sparse

from hateviz.schema import Bools, Floats, Ints
from hateviz.text.normalization import composed
from hateviz.text.words import Word, split_words

_KINDS = ("word", "hashtag", "mention", "emoji", "url")
_MEANINGFUL = frozenset({"word", "hashtag", "emoji", "emoticon", "number"})


def _single(words: Sequence[Word]) -> list[str]:
    return [word.text for word in words if word.kind in _MEANINGFUL]


def _pairs(words: Sequence[Word]) -> list[str]:
    return [
        one.text + other.text if one.end == other.start else f"{one.text} {other.text}"
        for one, other in pairwise(words)
        if one.kind == other.kind == "word"
    ]


def spellings(words: Sequence[Word]) -> list[str]:
    """A text's terms as they were typed, so a pair has no space where the script has none."""
    return _single(words) + _pairs(words)


def term_key(spelling: str) -> str:
    return composed(spelling).casefold().replace("\u2019", "'").replace("\ufe0f", "")


def has_term(text: str, term: str) -> bool:
    return term_key(term) in map(term_key, spellings(split_words(text)))


@dataclass(frozen=True)
class Terms:
    names: list[str]
    """Each term in its most common spelling."""
    matrix: sparse.csr_matrix
    """Rows by terms, 0 or 1."""
    is_pair: Bools
    kinds: dict[str, Ints]
    """For each kind of word, how many each row has."""

    @classmethod
    def of(cls, texts: Sequence[str]) -> "Terms":
        typed: dict[str, int] = {}
        occurrences, ends, kinds, single = [], [0], [], set[str]()
        for text in texts:
            words = split_words(text)
            single.update(alone := _single(words))
            occurrences += [typed.setdefault(spelling, len(typed)) for spelling in alone + _pairs(words)]
            ends.append(len(occurrences))
            kinds.append(Counter(word.kind for word in words))
        uses, spelt = np.bincount(occurrences, minlength=len(typed)), list(typed)
        columns: dict[str, int] = {}
        names, column_of = list[str](), np.zeros(len(typed), dtype=np.int64)
        for index in np.argsort(-uses, kind="stable").tolist():
            column_of[index] = columns.setdefault(term_key(spelt[index]), len(columns))
            if len(columns) > len(names):
                names.append(spelt[index])
        matrix = sparse.csr_matrix(
            (np.ones(len(occurrences), np.float32), column_of[occurrences], ends), (len(texts), len(names))
        )
        matrix.sum_duplicates()
        matrix.data[:] = 1
        per_row = {kind: np.array([row[kind] for row in kinds]) for kind in _KINDS}
        return cls(names, matrix, np.array([name not in single for name in names], dtype=bool), per_row)

    @property
    def lengths(self) -> Ints:
        return np.asarray(sum(self.kinds.values()))

    def rows_with(self, rows: Ints | Bools | slice = slice(None)) -> Floats:
        """For each term, in how many of these rows it stands."""
        return np.asarray(self.matrix[rows].sum(axis=0), dtype=np.float64).ravel()

    def holding(self, columns: Sequence[int]) -> Bools:
        """Whether each row has any of these terms."""
        return np.asarray(self.matrix[:, list(columns)].sum(axis=1)).ravel() > 0

    def weighted(self) -> tuple[sparse.csr_matrix, Ints]:
        """TF-IDF of the terms that two rows or more have, and which terms those are."""
        counts = self.rows_with()
        repeated = np.flatnonzero(counts >= 2)
        matrix = self.matrix[:, repeated].astype(np.float64)
        matrix.data = (np.log((1 + matrix.shape[0]) / (1 + counts[repeated])) + 1)[matrix.indices]
        matrix.data /= np.repeat(np.sqrt(np.asarray(matrix.power(2).sum(axis=1)).ravel()), np.diff(matrix.indptr))
        return matrix, repeated

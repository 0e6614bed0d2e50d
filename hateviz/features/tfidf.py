"""Hashed TF-IDF. Hashing keeps users' words out of checkpoints and bounds the memory."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from hateviz.features.hashing import Checksums, Strings, character_grams, word_pairs
from hateviz.features.state import State
from hateviz.schema import Floats, Ints
from hateviz.text.steps import tokenize
from hateviz.text.token_rows import Rows, TokenRows, token_rows

_BUCKETS = 1 << 22
_TEXTS_AT_ONCE = 50_000
"""The more texts are read together, the more of their words repeat. This bounds the memory that it takes."""
_TOKENS_AT_ONCE = 40_000
"""Rows with this many tokens have features that stay in the processor's cache."""


class _Hashed(NamedTuple):
    """The features of each of some rows, as buckets. One may stand several times in a row."""

    buckets: Ints
    bounds: Ints

    @classmethod
    def of(cls, checksums: Checksums, bounds: Ints) -> "_Hashed":
        return cls((checksums & (_BUCKETS - 1)).astype(np.int64), bounds)


def _ones(columns: NDArray[np.integer], bounds: Ints, width: int) -> sparse.csr_matrix:
    """A column that stands twice in a row is left as two entries, which sparse arithmetic adds up."""
    return sparse.csr_matrix((np.ones(len(columns), np.float32), columns, bounds), shape=(len(bounds) - 1, width))


def _words_and_pairs(tokens: TokenRows) -> _Hashed:
    """Each token, then the pair that it begins unless it is the last of its text."""
    vocabulary = Strings.of(tokens.vocabulary)
    checksums, is_feature = np.zeros((len(tokens.ids), 2), np.uint32), np.ones((len(tokens.ids), 2), bool)
    checksums[:, 0], checksums[:-1, 1] = vocabulary.checksums[tokens.ids], word_pairs(vocabulary, tokens.ids)
    has_tokens = np.diff(tokens.bounds) > 0
    is_feature[tokens.bounds[1:][has_tokens] - 1, 1] = False
    return _Hashed.of(checksums[is_feature], 2 * tokens.bounds - np.concatenate([[0], np.cumsum(has_tokens)]))


def _row_sums(values: Floats, bounds: Ints) -> Floats:
    sums, filled = np.zeros(len(bounds) - 1, np.float32), np.diff(bounds) > 0
    sums[filled] = np.add.reduceat(values, bounds[:-1][filled])
    return sums


class Block:
    """One family of features: `words`, `pairs` (words and their pairs) or `characters`."""

    def __init__(self, kind: str) -> None:
        self.kind = kind
        self._keep(np.zeros(0, dtype=np.int64), np.zeros(0, dtype=np.float32))

    def _keep(self, buckets: Ints, idf: Floats) -> None:
        self.buckets, self.idf = buckets, idf
        self._columns = np.zeros(_BUCKETS, np.int32)
        """For each bucket, one more than its column; 0 where it has none."""
        self._columns[buckets] = np.arange(1, len(buckets) + 1)

    def _hashed(self, tokens: TokenRows) -> _Hashed:
        """A row for each text; for `characters`, a row for each distinct token."""
        if self.kind == "characters":
            return _Hashed.of(*character_grams(tokens.vocabulary))
        if self.kind == "pairs":
            return _words_and_pairs(tokens)
        return _Hashed.of(Strings.of(tokens.vocabulary).checksums[tokens.ids], tokens.bounds)

    def _known(self, hashed: _Hashed) -> sparse.csr_matrix:
        columns = self._columns.take(hashed.buckets)
        known = np.flatnonzero(columns)
        return _ones(columns[known] - 1, np.searchsorted(known, hashed.bounds), len(self.buckets))

    def _counts(self, tokens: TokenRows, hashed: _Hashed) -> Iterator[sparse.csr_matrix]:
        """Texts by features, a stretch of texts at a time."""
        known = self._known(hashed)
        if self.kind != "characters":
            known.sum_duplicates()
            yield known
            return
        texts = len(tokens.bounds) - 1
        step = max(1, texts * _TOKENS_AT_ONCE // max(len(tokens.ids), 1))
        for start in range(0, max(texts, 1), step):
            bounds = tokens.bounds[start : start + step + 1]
            yield _ones(tokens.ids[bounds[0] : bounds[-1]], bounds - bounds[0], len(tokens.vocabulary)) @ known

    def fit_transform(self, tokens: TokenRows, min_rows: int) -> sparse.csr_matrix:
        hashed, is_used = self._hashed(tokens), np.zeros(_BUCKETS, bool)
        is_used[hashed.buckets] = True
        self._keep(used := np.flatnonzero(is_used), self.idf)
        parts = list(self._counts(tokens, hashed))
        rows_with = np.sum([np.bincount(counts.indices, minlength=len(used)) for counts in parts], axis=0)
        frequent = np.flatnonzero(rows_with >= max(1, min(min_rows, rows_with.max(initial=0))))
        idf = np.log(len(tokens.bounds) / (1 + rows_with[frequent])) + 1
        self._keep(used[frequent], idf.astype(np.float32))
        return self._stacked(counts[:, frequent] for counts in parts)

    def transform(self, tokens: TokenRows) -> sparse.csr_matrix:
        return self._stacked(self._counts(tokens, self._hashed(tokens)))

    def product(self, tokens: TokenRows, weights: Floats) -> Floats:
        """`transform(tokens) @ weights`, without ever holding the whole matrix."""
        parts = []
        for counts in self._counts(tokens, self._hashed(tokens)):
            lengths = self._weigh(counts)
            parts.append((counts @ weights) / np.maximum(lengths, 1e-30)[:, None])
        return np.vstack(parts)

    def _weigh(self, counts: sparse.csr_matrix) -> Floats:
        """Turns counts into TF-IDF in place, and gives each row's length."""
        values = np.log(counts.data, out=counts.data)
        values += 1
        values *= self.idf.take(counts.indices)
        lengths: Floats = np.sqrt(_row_sums(values * values, counts.indptr))
        return lengths

    def _stacked(self, parts: Iterable[sparse.csr_matrix]) -> sparse.csr_matrix:
        weighed = []
        for counts in parts:
            lengths = self._weigh(counts)
            counts.data /= np.repeat(lengths, np.diff(counts.indptr))
            weighed.append(counts)
        return sparse.vstack(weighed, "csr") if len(weighed) > 1 else weighed[0]

    def makers(self, tokens: TokenRows) -> sparse.csr_matrix:
        """Tokens by features, for a single text: how often the token at each position has a part in each feature."""
        hashed, size = self._hashed(tokens), len(tokens.ids)
        if self.kind == "characters":
            return self._known(hashed)[tokens.ids]
        each = self._known(hashed._replace(bounds=np.arange(len(hashed.buckets) + 1)))
        if self.kind == "words":
            return each
        # Token i is feature 2i, and is in the pairs on either side of that.
        around = 2 * np.arange(size)[:, None] + [-1, 0, 1]
        exists = (around >= 0) & (around < each.shape[0])
        return _ones(around[exists], np.concatenate([[0], np.cumsum(exists.sum(axis=1))]), each.shape[0]) @ each

    def state(self) -> State:
        return State({"buckets": self.buckets.astype(np.int32), "idf": self.idf})

    def restore(self, state: State) -> None:
        self._keep(state.arrays["buckets"], state.arrays["idf"])


class Features:
    """Several blocks side by side, from texts."""

    def __init__(self, steps: tuple[str, ...], kinds: Sequence[str]) -> None:
        self._steps, self.kinds = steps, tuple(kinds)
        self._blocks = [Block(kind) for kind in kinds]

    @property
    def width(self) -> int:
        return sum(len(block.buckets) for block in self._blocks)

    def _with_weights(self, weights: Floats) -> Iterator[tuple[Block, Floats]]:
        ends = np.cumsum([len(block.buckets) for block in self._blocks])
        return zip(self._blocks, np.split(weights, ends), strict=False)

    def fit_transform(self, texts: Sequence[str], min_rows: int) -> sparse.csr_matrix:
        tokens = token_rows(texts, self._steps)
        return sparse.hstack([block.fit_transform(tokens, min_rows) for block in self._blocks], "csr")

    def transform(self, texts: Sequence[str]) -> sparse.csr_matrix:
        return self.of_tokens(token_rows(texts, self._steps))

    def of_tokens(self, tokens: TokenRows) -> sparse.csr_matrix:
        return sparse.hstack([block.transform(tokens) for block in self._blocks], "csr")

    def product(self, texts: Sequence[str], weights: Floats) -> Floats:
        """`transform(texts) @ weights[:width]`, quicker and in less memory."""
        products = np.zeros((len(texts), weights.shape[1]))
        for start in range(0, len(texts), _TEXTS_AT_ONCE):
            tokens = token_rows(texts[start : start + _TEXTS_AT_ONCE], self._steps)
            for block, part in self._with_weights(weights):
                products[start : start + _TEXTS_AT_ONCE] += block.product(tokens, part)
        return products

    def contributions(self, text: str, weights: Floats) -> Floats:
        """Words by classes: each feature's part in the product with `weights`, shared among the words that make it."""
        placed = tokenize(text, self._steps)
        tokens, shares = Rows.of([placed.texts]), np.zeros((len(placed.words), weights.shape[1]))
        for block, part in self._with_weights(weights):
            row = block.transform(tokens)
            makers = block.makers(tokens)[:, row.indices].astype(np.float64)
            parts = row.data[:, None] * part[row.indices] / np.asarray(makers.sum(axis=0)).T
            np.add.at(shares, np.array(placed.owners, dtype=np.int64), makers @ parts)
        return shares

    def state(self) -> State:
        state = State()
        for block in self._blocks:
            state.add(block.kind, block.state())
        return state

    def restore(self, state: State) -> None:
        for block in self._blocks:
            block.restore(state.part(block.kind))

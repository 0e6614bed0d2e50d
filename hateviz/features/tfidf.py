"""Hashed TF-IDF. Hashing keeps users' words out of checkpoints and bounds the memory."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import chain, pairwise, repeat
from zlib import crc32

import numpy as np
from scipy import sparse

from hateviz.features.state import State
from hateviz.schema import Floats, Ints
from hateviz.text.steps import token_texts, tokenize

_BUCKETS = 1 << 22
_GRAM_SIZES = (2, 3, 4, 5)
_LONGEST_TOKEN = 60


def _bucket(feature: str) -> int:
    return crc32(feature.encode(errors="replace")) % _BUCKETS


@lru_cache(maxsize=30_000)
def _character_buckets(token: str) -> list[int]:
    padded = f" {token[:_LONGEST_TOKEN]} "
    return [_bucket(padded[i : i + n]) for n in _GRAM_SIZES for i in range(len(padded) - n + 1)]


def _count(rows: Sequence[Sequence[int]], width: int) -> sparse.csr_matrix:
    """A column that stands twice in a row is left as two entries, which sparse arithmetic adds up."""
    ends = np.cumsum([0, *map(len, rows)])
    columns = (np.fromiter(chain.from_iterable(rows), dtype=np.int64, count=ends[-1]) % width).astype(np.int32)
    return sparse.csr_matrix((np.ones(len(columns), np.float32), columns, ends), shape=(len(rows), width))


def _word_hashes(tokens: Sequence[str], pairs: bool) -> list[int]:
    """Those of `Block.occurrences`. A pair's checksum goes on from its first word's, so no pair is spelt out."""
    words = [token.encode(errors="replace") for token in tokens]
    hashes = list(map(crc32, words))
    return [*hashes, *map(crc32, words[1:], map(crc32, repeat(b" "), hashes))] if pairs else hashes


class Block:
    """One family of features: `words`, `pairs` (words and their pairs) or `characters`."""

    def __init__(self, kind: str) -> None:
        self.kind = kind
        self.buckets: Ints = np.zeros(0, dtype=np.int64)
        self.idf: Floats = np.zeros(0, dtype=np.float32)

    def occurrences(self, tokens: Sequence[str]) -> Iterable[tuple[int, tuple[int, ...]]]:
        """Each feature's bucket, with the positions of the tokens that make it."""
        for position, token in enumerate(tokens):
            for bucket in _character_buckets(token) if self.kind == "characters" else [_bucket(token)]:
                yield bucket, (position,)
        if self.kind == "pairs":
            for position, (first, second) in enumerate(pairwise(tokens)):
                yield _bucket(f"{first} {second}"), (position, position + 1)

    def _factors(self, texts: Sequence[Sequence[str]]) -> tuple[sparse.csr_matrix | None, sparse.csr_matrix]:
        """The counts as a product: texts by distinct tokens, and those by buckets. Words need only the second."""
        if self.kind != "characters":
            counts = _count([_word_hashes(tokens, self.kind == "pairs") for tokens in texts], _BUCKETS)
            counts.sum_duplicates()
            return None, counts
        index: dict[str, int] = {}
        rows = [[index.setdefault(token, len(index)) for token in tokens] for tokens in texts]
        return _count(rows, max(len(index), 1)), _count(
            [_character_buckets(token) for token in index] or [[]], _BUCKETS
        )

    def fit_transform(self, texts: Sequence[Sequence[str]], min_rows: int) -> sparse.csr_matrix:
        tokens, hashed = self._factors(texts)
        used = np.flatnonzero(np.bincount(hashed.indices, minlength=1))
        counts = hashed[:, used] if tokens is None else tokens @ hashed[:, used]
        rows_with = np.bincount(counts.indices, minlength=1)
        frequent = np.flatnonzero(rows_with >= max(1, min(min_rows, rows_with.max())))
        self.buckets = used[frequent]
        self.idf = (np.log((1 + len(texts)) / (1 + rows_with[frequent])) + 1).astype(np.float32)
        return self._weigh(counts[:, frequent])

    def transform(self, texts: Sequence[Sequence[str]]) -> sparse.csr_matrix:
        tokens, hashed = self._factors(texts)
        return self._weigh(hashed[:, self.buckets] if tokens is None else tokens @ hashed[:, self.buckets])

    def _weigh(self, matrix: sparse.csr_matrix) -> sparse.csr_matrix:
        matrix.data = (1 + np.log(matrix.data)) * self.idf[matrix.indices]
        sizes = np.diff(matrix.indptr)
        starts = matrix.indptr[:-1][sizes > 0]
        matrix.data /= np.repeat(np.sqrt(np.add.reduceat(matrix.data**2, starts)), sizes[sizes > 0])
        return matrix

    def state(self) -> State:
        return State({"buckets": self.buckets.astype(np.int32), "idf": self.idf})

    def restore(self, state: State) -> None:
        self.buckets, self.idf = state.arrays["buckets"], state.arrays["idf"]


class Features:
    """Several blocks side by side, from texts."""

    def __init__(self, steps: tuple[str, ...], kinds: Sequence[str]) -> None:
        self._steps, self.kinds = steps, tuple(kinds)
        self._blocks = [Block(kind) for kind in kinds]

    @property
    def width(self) -> int:
        return sum(len(block.buckets) for block in self._blocks)

    def _tokens(self, texts: Sequence[str]) -> list[list[str]]:
        return [token_texts(text, self._steps) for text in texts]

    def fit_transform(self, texts: Sequence[str], min_rows: int) -> sparse.csr_matrix:
        tokens = self._tokens(texts)
        return sparse.hstack([block.fit_transform(tokens, min_rows) for block in self._blocks], "csr")

    def transform(self, texts: Sequence[str]) -> sparse.csr_matrix:
        tokens = self._tokens(texts)
        return sparse.hstack([block.transform(tokens) for block in self._blocks], "csr")

    def contributions(self, text: str, weights: Floats) -> Floats:
        """Words by classes: each feature's part in the product with `weights`, shared among the words that make it."""
        tokens = tokenize(text, self._steps)
        shares = np.zeros((len(tokens.words), weights.shape[1]))
        first_column = 0
        for block in self._blocks:
            makers: dict[int, list[int]] = defaultdict(list)
            for bucket, positions in block.occurrences(tokens.texts):
                makers[bucket] += [tokens.owners[position] for position in positions]
            row = block.transform([tokens.texts])
            for column, value in zip(row.indices, row.data, strict=True):
                owners = makers[int(block.buckets[column])]
                np.add.at(shares, owners, value * weights[first_column + column] / len(owners))
            first_column += len(block.buckets)
        return shares

    def state(self) -> State:
        state = State()
        for block in self._blocks:
            state.add(block.kind, block.state())
        return state

    def restore(self, state: State) -> None:
        for block in self._blocks:
            block.restore(state.part(block.kind))

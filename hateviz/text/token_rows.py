"""The tokens of many texts as arrays, so that whatever is asked of a token is worked out once.

Arrow cuts the texts at their spaces and finds the distinct chunks. Only those are cut into words and preprocessed.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from itertools import count, pairwise, starmap
from typing import Any, Generic, TypeVar

import numpy as np

from hateviz.schema import Floats, Ints
from hateviz.text.steps import STEPS, repaired_or_cut
from hateviz.text.words import Piece, pieces_of_chunk

K = TypeVar("K", bound=Hashable)
L = TypeVar("L", bound=Hashable)

_LETTERS = "[A-Za-z\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u024f\u0400-\u045f]+"
_WORD_AND_MARKS = f'^([#@]?{_LETTERS})([.?!,")]+|[:;\u201d\u2026])$'
"""A space between the two changes neither. With it, a word is one chunk whatever follows it."""
_MAY_NEED_CARE = r"&|\d{3}[.\-]\d{4}"
"""Without this, an ASCII text needs no repair and has no word with a space in it."""


@dataclass(frozen=True)
class Rows(Generic[K]):
    """Rows of any length, each item as its position in a vocabulary."""

    vocabulary: list[K]
    ids: Ints
    bounds: Ints
    """Row `i` is `ids[bounds[i] : bounds[i + 1]]`."""

    @staticmethod
    def of(rows: Iterable[Iterable[L]]) -> "Rows[L]":
        numbers: dict[L, int] = defaultdict(count().__next__)
        number_of = numbers.__getitem__
        ids: list[int] = []
        bounds = [0]
        for row in rows:
            ids += map(number_of, row)
            bounds.append(len(ids))
        return Rows(list(numbers), np.fromiter(ids, np.int64, len(ids)), np.array(bounds))

    def take(self, rows: Ints) -> "Rows[K]":
        sizes = np.diff(self.bounds)[rows]
        bounds = np.concatenate([[0], np.cumsum(sizes)])
        places = np.arange(bounds[-1]) + np.repeat(self.bounds[rows] - bounds[:-1], sizes)
        return Rows(self.vocabulary, self.ids[places], bounds)

    def through(self, parts: "Rows[L]") -> "Rows[L]":
        """Each item replaced by its own row of `parts`, which has a row for each item of the vocabulary."""
        replaced = parts.take(self.ids)
        return Rows(parts.vocabulary, replaced.ids, replaced.bounds[self.bounds])

    def followed_by(self, other: "Rows[K]") -> "Rows[K]":
        """The vocabulary may then hold an item twice."""
        return Rows(
            self.vocabulary + other.vocabulary,
            np.concatenate([self.ids, other.ids + len(self.vocabulary)]),
            np.concatenate([self.bounds, other.bounds[1:] + len(self.ids)]),
        )

    def cut(self, most: int) -> "Rows[K]":
        """Only the first `most` items of each row."""
        sizes = np.diff(self.bounds)
        is_kept = np.arange(len(self.ids)) - np.repeat(self.bounds[:-1], sizes) < most
        return Rows(self.vocabulary, self.ids[is_kept], np.concatenate([[0], np.cumsum(np.minimum(sizes, most))]))

    def sums(self, values: Floats) -> Floats:
        """For each row, the sum of its items' rows of `values`."""
        from scipy import sparse

        shape = len(self.bounds) - 1, len(self.vocabulary)
        sums: Floats = sparse.csr_matrix((np.ones(len(self.ids), np.float32), self.ids, self.bounds), shape) @ values
        return sums

    def lists(self) -> list[list[K]]:
        items = list(map(self.vocabulary.__getitem__, self.ids.tolist()))
        return [items[start:end] for start, end in pairwise(self.bounds.tolist())]


TokenRows = Rows[str]


def _split_at_spaces(strings: Any) -> tuple[Any, Ints, Ints]:
    import pyarrow.compute as pc

    chunks = pc.split_pattern(strings, " ")
    numbered = pc.dictionary_encode(chunks.flatten())
    return numbered.dictionary, numbered.indices.to_numpy(), chunks.offsets.to_numpy()


def _pieces_by_chunk(strings: Any) -> Rows[Piece]:
    import pyarrow.compute as pc

    chunks, *of_texts = _split_at_spaces(strings)
    parts, *of_chunks = _split_at_spaces(pc.replace_substring_regex(chunks, _WORD_AND_MARKS, r"\1 \2"))
    of_parts = Rows.of(map(pieces_of_chunk, parts.to_pylist()))
    return Rows([], *of_texts).through(Rows([], *of_chunks).through(of_parts))


def _pieces(texts: Sequence[str], steps: tuple[str, ...]) -> Rows[Piece]:
    import pyarrow as pa
    import pyarrow.compute as pc

    plain = list(texts)
    stand_ins = pa.array([text if text.isascii() else "&" for text in plain], pa.large_string())
    cut_already: list[list[Piece]] = []
    places = np.arange(len(plain))
    for row in pc.indices_nonzero(pc.match_substring_regex(stand_ins, _MAY_NEED_CARE)).to_pylist():
        read = repaired_or_cut(plain[row], steps)
        if isinstance(read, str):
            plain[row] = read
        else:
            plain[row], places[row] = "", len(plain) + len(cut_already)
            cut_already.append(read)
    by_chunk = _pieces_by_chunk(pa.array(plain, pa.large_string()))
    return by_chunk.followed_by(Rows.of(cut_already)).take(places) if cut_already else by_chunk


def _preprocessed(pieces: list[Piece], steps: tuple[str, ...]) -> TokenRows:
    bounds = np.arange(len(pieces) + 1)
    for name in steps:
        before, pieces, ends = pieces, [], [0]
        for results in starmap(STEPS[name], before):
            pieces += results
            ends.append(len(pieces))
        bounds = np.array(ends)[bounds]
    tokens = Rows.of([[text for text, _ in pieces]])
    return Rows(tokens.vocabulary, tokens.ids, bounds)


def token_rows(texts: Sequence[str], steps: tuple[str, ...]) -> TokenRows:
    """The same tokens as `tokenize` gives for each text."""
    pieces = _pieces(texts, steps)
    return pieces.through(_preprocessed(pieces.vocabulary, steps))

"""The CRC-32 checksums of tokens, of pairs of them and of their character n-grams, a whole array at a time.

The checksum of two strings joined follows from each one's checksum and the second's size, so none is spelt out.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from hateviz.schema import Ints

Checksums = NDArray[np.uint32]

_SHORTEST_GRAM, _LONGEST_GRAM = 2, 5
_LONGEST_TOKEN = 60
_BITS_OF_BYTES = (np.arange(256, dtype=np.uint32)[:, None] >> np.arange(8, dtype=np.uint32)) & 1


@lru_cache(maxsize=256)
def _carrying_table(size: int) -> Checksums:
    """What each value of each of a checksum's four bytes turns into once `size` more bytes have followed."""
    zeros = bytes(size)
    of_bits = np.array([crc32(zeros, 1 << bit) ^ crc32(zeros) for bit in range(32)], np.uint32)
    table: Checksums = np.bitwise_xor.reduce(of_bits.reshape(4, 1, 8) * _BITS_OF_BYTES, axis=2)
    return table


class Strings(NamedTuple):
    """All that need be known of some strings to put them after others."""

    checksums: Checksums
    tables: Checksums
    """For each byte of a checksum, the carrying tables of all the strings' sizes, end to end."""
    table_starts: Ints

    @classmethod
    def of(cls, texts: Sequence[str]) -> "Strings":
        encoded = [text.encode("utf-8", "replace") for text in texts]
        sizes, size_of = np.unique(np.fromiter(map(len, encoded), np.int64, len(texts)), return_inverse=True)
        tables = np.hstack([_carrying_table(size) for size in sizes.tolist() or [0]])
        return cls(np.fromiter(map(crc32, encoded), np.uint32, len(texts)), tables, 256 * size_of)

    def take(self, ids: Ints | slice) -> "Strings":
        return Strings(self.checksums[ids], self.tables, self.table_starts[ids])

    def after(self, before: Checksums) -> Checksums:
        """The checksum of each of these strings when it follows one whose checksum is `before`."""
        joined: Checksums = self.checksums
        for table, byte in zip(self.tables, before.astype("<u4").view(np.uint8).reshape(-1, 4).T, strict=True):
            joined = joined ^ table.take(self.table_starts + byte)
        return joined


_SPACE = Strings.of([" "])


def word_pairs(vocabulary: Strings, ids: Ints) -> Checksums:
    """Of each token in `ids` but the last, with a space and the next."""
    return vocabulary.take(ids[1:]).after(_SPACE.after(vocabulary.checksums)[ids[:-1]])


def character_grams(tokens: Sequence[str]) -> tuple[Checksums, Ints]:
    """Of the runs of 2 to 5 characters in each token between two spaces, and each token's bounds among them."""
    cut = [token[:_LONGEST_TOKEN] for token in tokens]
    lengths = np.fromiter(map(len, cut), np.int64, len(cut)) + 2
    line = f" {'  '.join(cut)} {' ' * _LONGEST_GRAM}"
    code_points = np.frombuffer(line.encode("utf-32-le", "replace"), "<u4").astype(np.int64)
    alphabet = np.flatnonzero(np.bincount(code_points))
    place_in_alphabet = np.empty(alphabet[-1] + 1, np.int64)
    place_in_alphabet[alphabet] = np.arange(len(alphabet))
    characters = Strings.of(list(map(chr, alphabet.tolist()))).take(place_in_alphabet[code_points])

    ends, places = np.cumsum(lengths), int(lengths.sum())
    room = np.repeat(ends, lengths) - np.arange(places)
    sizes = range(_SHORTEST_GRAM, _LONGEST_GRAM + 1)
    grams, fits = np.empty((places, len(sizes)), np.uint32), np.empty((places, len(sizes)), bool)
    so_far = characters.checksums[:places]
    for column, size in enumerate(sizes):
        grams[:, column] = so_far = characters.take(slice(size - 1, size - 1 + places)).after(so_far)
        fits[:, column] = room >= size
    counts = sum(np.maximum(lengths - size + 1, 0) for size in sizes)
    return grams[fits], np.concatenate([[0], np.cumsum(counts)])

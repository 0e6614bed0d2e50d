"""Texts that are nearly the same, found by MinHash so that time grows with the rows, not the pairs."""

from array import array
from collections.abc import Iterable
from zlib import crc32

import numpy as np
import regex
from scipy import sparse

from hateviz.progress import Progress
from hateviz.schema import Ints
from hateviz.text.words import find_words, has_unspaced_script

SIMILAR = 0.8
"""The share of their words that two texts have in common."""
_FEWEST_WORDS = 5
_BANDS, _HASHES_IN_BAND = 12, 5
_WORD = regex.compile(r"https?://\S+|@\w+|(\p{So}|\w+)")


def _words(line: str) -> list[str]:
    if has_unspaced_script(line):
        line = " ".join(word.text for word in find_words(line))
    words: list[str] = _WORD.findall(line)
    return words


def _word_sets(lines: Iterable[str]) -> sparse.csr_matrix:
    words, ends = array("i"), array("q", [0])
    for line in lines:
        words.extend(sorted({crc32(word.encode()) >> 1 for word in _words(line) if word}))
        ends.append(len(words))
    shape = len(ends) - 1, 2**31 - 1
    return sparse.csr_matrix((np.ones(len(words), np.int8), np.array(words), np.array(ends)), shape)


def near_copy_pairs(
    lines: Iterable[str], keys: Ints, sides: Ints, progress: Progress, contexts: Ints | None = None
) -> Ints:
    """Pairs of rows whose searchable texts are similar and not copies, and whose `contexts` have the same key.

    Within a bucket each row is held against the first row of each side only, which is enough to
    say whether it has a near copy there.
    """
    sets = _word_sets(progress.between(0, 0.6).through(lines, len(keys), "Looking for copies"))
    sizes = np.diff(sets.indptr)
    rows = np.flatnonzero(sizes >= _FEWEST_WORDS)
    if not len(rows):
        return np.zeros((0, 2), dtype=np.int64)
    long_enough, random = sets[rows], np.random.default_rng(0)
    words, candidates = long_enough.indices.astype(np.uint32), []
    for done in range(_BANDS):
        progress(0.6 + 0.4 * done / _BANDS, "Looking for near copies")
        band = np.zeros(len(rows), dtype=np.uint64) if contexts is None else contexts[rows].astype(np.uint64)
        for mask, factor in random.integers(1, 2**32, (_HASHES_IN_BAND, 2), dtype=np.uint32):
            smallest = np.minimum.reduceat((words ^ mask) * (factor | 1), long_enough.indptr[:-1])
            band = band * np.uint64(0x9E3779B97F4A7C15) + smallest
        for side in np.unique(sides[rows]):
            on_side = sides[rows] == side
            buckets, first = np.unique(band[on_side], return_index=True)
            at = np.minimum(np.searchsorted(buckets, band), len(buckets) - 1)
            leader = rows[on_side][first[at]]
            met = (buckets[at] == band) & (keys[leader] != keys[rows])
            candidates.append(rows[met] * len(keys) + leader[met])
    one, other = np.divmod(np.unique(np.concatenate(candidates)), len(keys))
    batches = np.array_split(np.arange(len(one)), len(one) // 100_000 + 1)
    common = np.concatenate([np.diff(sets[one[batch]].multiply(sets[other[batch]]).indptr) for batch in batches])
    pairs: Ints = np.stack([one, other], axis=1)[common >= SIMILAR * (sizes[one] + sizes[other] - common)]
    return pairs

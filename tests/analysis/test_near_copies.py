import numpy as np
from scipy.spatial.distance import jaccard

from hateviz.analysis.near_copies import near_copy_pairs
from hateviz.progress import SILENT


def test_near_copies_are_the_pairs_whose_jaccard_similarity_is_four_fifths():
    sources = [[f"r{row}w{n}" for n in range(20)] for row in range(80)]
    targets = [
        words[row % 4 + 1 :] + [f"new{row}x{n}" for n in range(row % 4 + 1)] for row, words in enumerate(sources)
    ]
    lines = [" ".join(words) for words in sources + targets]
    pairs = {
        tuple(sorted(pair)) for pair in near_copy_pairs(lines, np.arange(160), np.repeat([0, 1], 80), SILENT).tolist()
    }

    def similarity(one, other):
        return 1 - jaccard(*(np.isin(sorted({*one, *other}), words) for words in (one, other)))

    expected = {(row, row + 80) for row in range(80) if similarity(sources[row], targets[row]) >= 0.8}
    assert len(expected) == 40
    assert pairs <= expected
    assert len(pairs) >= 38, "MinHash may miss a few"

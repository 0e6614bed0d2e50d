"""How many rows of each class have a word or an emoji. They are counted by the filter that lists them."""

from collections import Counter

import numpy as np

from hateviz.analysis.terms import term_key
from hateviz.schema import Ints
from hateviz.text.words import split_words
from hateviz.workspace.datasets import browsing
from hateviz.workspace.scope import Scope

_MOST_SCANNED = 100_000


def by_class(scope: Scope, term: str) -> tuple[int, Ints]:
    """How many rows of the split have the term: in all, and with each label."""
    labels = scope.labels[browsing.matching(scope, browsing.Filter(term=term))]
    return len(labels), np.bincount(labels[labels >= 0], minlength=len(scope.task.classes))


def top_emoji(scope: Scope, most: int = 10) -> dict[int, list[tuple[str, int]]]:
    """By label: the emoji that the most rows have. In a very large split they are chosen on an even sample."""

    def count() -> dict[int, list[tuple[str, int]]]:
        rows = scope.rows[scope.labels[scope.rows] >= 0]
        rows = rows[:: max(1, len(rows) // _MOST_SCANNED)]
        seen, spelling = {label: Counter[str]() for label in range(len(scope.task.classes))}, dict[str, str]()
        for label, text in zip(scope.labels[rows].tolist(), scope.storage.texts(scope.data, rows), strict=True):
            if not text.isascii():
                emoji = (word.text for word in split_words(text) if word.kind == "emoji")
                seen[label].update(dict.fromkeys((spelling.setdefault(term_key(sign), sign) for sign in emoji), 1))
        tops = {label: [sign for sign, _ in counter.most_common(most)] for label, counter in seen.items() if counter}
        counts = {sign: by_class(scope, sign)[1].tolist() for sign in set().union(*tops.values())}
        return {
            label: sorted(((sign, counts[sign][label]) for sign in top), key=lambda pair: -pair[1])
            for label, top in tops.items()
        }

    return scope.storage.cached("emoji", (scope.data.id, scope.data.stamp, scope.task.name, scope.split), count)

"""How many rows of each class have a word or an emoji."""

from collections import Counter

import emoji
import numpy as np

from hateviz.text.repair import repair
from hateviz.workspace.datasets import search
from hateviz.workspace.scope import Scope

_MOST_ROWS = 100_000


def top_emoji(scope: Scope, most: int = 10) -> dict[int, list[tuple[str, int]]]:
    """By label: the emoji that the most rows have."""

    def count() -> dict[int, list[tuple[str, int]]]:
        rows = scope.rows[scope.labels[scope.rows] >= 0]
        counts = {label: Counter[str]() for label in range(len(scope.task.classes))}
        rows = rows[:: max(1, len(rows) // _MOST_ROWS)]
        for label, text in zip(scope.labels[rows].tolist(), scope.storage.texts(scope.data, rows), strict=True):
            if not text.isascii():
                counts[label].update(emoji.distinct_emoji_list(repair(text)))
        return {label: counter.most_common(most) for label, counter in counts.items() if counter}

    return scope.storage.cached("emoji", (scope.data.id, scope.data.stamp, scope.task.name, scope.split), count)


def by_split(scope: Scope, term: str) -> dict[str, list[int]]:
    data, classes = scope.data, len(scope.task.classes)
    labels = np.where(search.with_term(scope.storage, data, term) & ~data.excluded, scope.labels, -1)
    return {s: np.bincount(labels[data.in_split(s) & (labels >= 0)], minlength=classes).tolist() for s in data.splits}

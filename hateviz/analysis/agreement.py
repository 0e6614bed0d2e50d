"""How far annotators agree."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import combinations

import numpy as np

from hateviz.results.labels import AnnotatorPair
from hateviz.schema import Floats


def _beyond_chance(observed: float, expected: float) -> float | None:
    """Undefined where everybody always gave the same class."""
    return float(1 - observed / expected) if expected > 1e-12 else None


def alpha(rows: Sequence[Mapping[str, int]], classes: int) -> float | None:
    """Krippendorff's, for nominal classes. Each row holds its answers by annotator."""
    shared = [np.bincount(list(row.values()), minlength=classes) for row in rows if len(row) > 1]
    if not shared:
        return None
    counts = np.array(shared)
    sizes, totals = counts.sum(axis=1), counts.sum(axis=0)
    observed = ((sizes**2 - (counts**2).sum(axis=1)) / (sizes - 1)).sum()
    return _beyond_chance(observed, (totals.sum() ** 2 - (totals**2).sum()) / (totals.sum() - 1))


def pairwise(rows: Sequence[Mapping[str, int]], classes: int) -> list[AnnotatorPair]:
    """Cohen's kappa for every two people who share a row."""
    tables: dict[tuple[str, str], Floats] = defaultdict(lambda: np.zeros((classes, classes)))
    for row in rows:
        for first, second in combinations(sorted(row), 2):
            tables[first, second][row[first], row[second]] += 1
    pairs = []
    for (first, second), table in sorted(tables.items()):
        shares = table / table.sum()
        same = float(np.trace(shares))
        kappa = _beyond_chance(1 - same, 1 - shares.sum(axis=0) @ shares.sum(axis=1))
        pairs.append(AnnotatorPair(first=first, second=second, n=int(table.sum()), agreement=same, kappa=kappa))
    return pairs

"""Groups of rows with significantly more errors, described in words."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy import stats
from sklearn.cluster import KMeans

from hateviz.analysis.terms import Terms
from hateviz.errors import listed, quoted
from hateviz.progress import SILENT, Progress
from hateviz.schema import Bools, Floats, Ints

_FALSE_DISCOVERIES = 0.05
_SMALLEST_EXCESS = 0.05
_NEAR_REPEAT = 0.5
_PAIRED = 30
_MOST_SLICES = 15
_MOST_VALUES = 100


@dataclass(frozen=True)
class Slice:
    description: str
    n: int
    error_rate: float
    q: float | None
    rows: list[int]


@dataclass(frozen=True, eq=False)
class _Candidate:
    condition: str
    rows: Bools


def _lengths(terms: Terms) -> Iterator[_Candidate]:
    lengths = terms.lengths
    for share in (0.1, 0.25):
        short, long = np.quantile(lengths, [share, 1 - share]).astype(int)
        yield _Candidate(f"has at most {short} words", lengths <= short)
        yield _Candidate(f"has at least {long} words", lengths >= long)
    for kind, name in {"hashtag": "a hashtag", "mention": "a mention", "emoji": "an emoji", "url": "a link"}.items():
        yield _Candidate(f"has {name}", terms.kinds[kind] > 0)


def _values(columns: Mapping[str, Sequence[str]]) -> Iterator[_Candidate]:
    for name, cells in columns.items():
        column = np.array(cells, dtype=object)
        for value, _ in Counter(cells).most_common(_MOST_VALUES):
            yield _Candidate(f"{name} is {quoted(value) if value else 'empty'}", column == value)


def _clusters(terms: Terms, vectors: Floats, seed: int) -> Iterator[_Candidate]:
    count = min(int(np.sqrt(len(vectors)) / 3), 30, len(np.unique(vectors[:, 0])))
    if count < 2:
        return
    clusters = KMeans(count, n_init=1, random_state=seed).fit_predict(vectors)
    overall = terms.rows_with()
    for rows in (clusters == cluster for cluster in range(count)):
        in_cluster = terms.rows_with(rows)
        # A word that is common everywhere, in whatever language, names no topic.
        is_telling = ~terms.is_pair & (in_cluster >= min(2 * rows.mean(), 0.8) * overall)
        typical = np.argsort(-(in_cluster**2 / (overall + 3) - in_cluster * rows.mean()) * is_telling)[:3]
        yield _Candidate(f"is on the topic of {listed(terms.names[term] for term in typical)}", rows)


def _p(errors: Ints | Floats | int, n: Ints | Floats | int, wrong: Bools) -> Floats:
    """The chance of that many errors, or more, in as many rows drawn blindly."""
    return np.asarray(stats.hypergeom.sf(errors - 1, len(wrong), wrong.sum(), n))


def _excess(errors: Floats, n: Floats, wrong: Bools) -> Floats:
    z: Floats = (errors - n * wrong.mean()) / np.sqrt(np.maximum(n * (1 - n / len(wrong)), 1e-9))
    return z


def find_slices(
    texts: Sequence[str],
    wrong: Bools,
    columns: Mapping[str, Sequence[str]],
    vectors: Floats,
    seed: int = 0,
    progress: Progress = SILENT,
) -> list[Slice]:
    fewest = max(10, len(texts) // 200)
    if len(texts) < 2 * fewest or wrong.all() or not wrong.any():
        return []
    progress(0.0, "Counting the terms")
    terms = Terms.of(texts)
    sizes = terms.rows_with()
    errors = terms.rows_with(wrong)
    common = np.flatnonzero(sizes >= fewest)
    worst = common[np.argsort(-_excess(errors[common], sizes[common], wrong))[: 10 * _MOST_SLICES]]
    progress(0.4, "Grouping the rows by topic")
    groups = (*_values(columns), *_lengths(terms), *_clusters(terms, vectors, seed))
    others = [group for group in groups if group.rows.sum() >= fewest]
    single = [_Candidate(f"contains {quoted(terms.names[t])}", terms.holding([t])) for t in worst] + others
    tests = len(others) + len(common)

    def count(candidates: list[_Candidate]) -> tuple[Floats, Floats]:
        errors, sizes = np.array([(wrong[c.rows].sum(), c.rows.sum()) for c in candidates], float).reshape(-1, 2).T
        return errors, sizes

    progress(0.8, "Testing the slices")
    leading = [single[i] for i in np.argsort(-_excess(*count(single), wrong))[:_PAIRED]]
    candidates = single + list(_pairs(leading, wrong, fewest))
    errors, sizes = count(candidates)
    p = _p(errors, sizes, wrong)
    # Pairs were chosen by looking at the errors, so each answers for every pair that could have been.
    p[len(single) :] = np.minimum(p[len(single) :] * tests / 2, 1)
    q = stats.false_discovery_control(np.r_[p, np.ones(tests - len(single))])
    weak: list[_Candidate] = []
    slices: list[Slice] = []
    for i in np.argsort(p, kind="stable"):
        candidate, rate = candidates[i], float(errors[i] / sizes[i])
        is_weak = q[i] <= _FALSE_DISCOVERIES and rate >= wrong.mean() + _SMALLEST_EXCESS
        if is_weak and len(weak) < _MOST_SLICES and not any(_repeats(candidate.rows, w.rows, wrong) for w in weak):
            weak.append(candidate)
            rows = np.flatnonzero(candidate.rows).tolist()
            slices.append(Slice(candidate.condition, len(rows), rate, float(q[i]), rows))
    return slices


def _pairs(leading: list[_Candidate], wrong: Bools, fewest: int) -> Iterator[_Candidate]:
    """Only those that are clearly worse than either condition alone."""
    for one, other in combinations(leading, 2):
        both = one.rows & other.rows
        errors, n = int(wrong[both].sum()), int(both.sum())
        if n >= fewest and all(_p(errors, n, wrong[part.rows]) < 0.001 for part in (one, other)):
            yield _Candidate(f"{one.condition} and {other.condition}", both)


def _repeats(rows: Bools, earlier: Bools, wrong: Bools) -> bool:
    """Much the same rows, or weak only by the rows that it shares with the earlier slice."""
    if (rows & earlier).sum() > _NEAR_REPEAT * (rows | earlier).sum():
        return True
    unshared = rows & ~earlier
    return bool(not unshared.any() or _p(int(wrong[unshared].sum()), int(unshared.sum()), wrong[~earlier]) > 0.01)

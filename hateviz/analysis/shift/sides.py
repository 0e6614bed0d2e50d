"""The splits being compared, and the sample of them that the word statistics are taken from."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from hateviz.analysis.probes import at_most, cross_fitted, one_of_each
from hateviz.analysis.terms import Terms
from hateviz.features.tfidf import Features
from hateviz.schema import Bools, Floats, Ints

MOST_ROWS = 30_000
FEWEST_ROWS = 30
SOURCE, TARGET, REFERENCE = 0, 1, 2
_DRAWS = 200
_MOST_ROWS_FOR_CHARACTERS = 8000


@dataclass(frozen=True)
class Side:
    name: str
    labels: Ints
    keys: Ints
    """Equal for copies."""
    texts: Callable[[Ints], Sequence[str]]
    """Given rows of this side. A large split is never held whole."""
    lines: Callable[[], Iterable[str]]
    """Every row's searchable text."""
    predicted: Ints | None = None
    """A run's predictions; negative where it was fitted on the row."""
    context_keys: Callable[[], Ints] | None = None
    """For every row, equal where the contexts are copies, and 0 without one."""
    weights: Floats | None = None
    """How many rows each label stands for, where they differ: an audit's weights, and 0 outside its sample."""
    representative: bool = True
    """False where a queue picked the labelled rows, so that they do not stand for the split."""

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def label_weights(self) -> Floats:
        """0 where there is no label."""
        return np.where(self.labels >= 0, 1.0 if self.weights is None else self.weights, 0.0)

    @property
    def sample_size(self) -> int:
        """How many labels stand for the split."""
        return int(np.count_nonzero(self.label_weights))

    def class_counts(self, classes: int) -> Floats:
        """With unequal weights, the counts in a simple random sample that is as precise."""
        weights = self.label_weights
        counts: Floats = np.bincount(np.maximum(self.labels, 0), weights, classes) * weights.sum() / (weights @ weights)
        return counts

    @property
    def has_labels(self) -> bool:
        """Enough of them to learn from, whoever picked them."""
        return int((self.labels >= 0).sum()) >= FEWEST_ROWS


@dataclass(frozen=True)
class Sample:
    """Rows of all sides, end to end."""

    side: Ints
    row: Ints
    labels: Ints
    weights: Floats
    """Those of `Side.label_weights`."""
    keys: Ints
    predicted: Ints
    is_first: Bools
    """False for a copy of an earlier row of the same side."""
    texts: list[str]
    terms: Terms
    features: sparse.csr_matrix
    feature_terms: Ints
    seed: int

    @classmethod
    def of(cls, sides: Sequence[Side], seed: int) -> "Sample":
        drawn = [(side, sampled_rows(side.labels)) for side in sides]
        texts = [text for side, rows in drawn for text in side.texts(rows)]
        terms = Terms.of(texts)

        def joined(column: Callable[[Side, Ints], NDArray[Any]]) -> NDArray[Any]:
            return np.concatenate([column(side, rows) for side, rows in drawn])

        return cls(
            np.repeat(np.arange(len(sides)), [len(rows) for _, rows in drawn]),
            joined(lambda side, rows: rows),
            joined(lambda side, rows: side.labels[rows]),
            joined(lambda side, rows: side.label_weights[rows]),
            joined(lambda side, rows: side.keys[rows]),
            joined(lambda side, rows: np.full(len(rows), -1) if side.predicted is None else side.predicted[rows]),
            joined(lambda side, rows: one_of_each(side.keys[rows])),
            texts,
            terms,
            *terms.weighted(),
            seed,
        )

    def probe(self, side: int, classes: int) -> Floats:
        """For every row, probabilities from a classifier of that side's labels which saw neither it nor its copies."""
        labels = np.where(self.side == side, self.labels, -1)
        return cross_fitted(self._probe_features, labels, self.keys, classes, c=3, seed=self.seed)[0]

    @cached_property
    def _probe_features(self) -> sparse.csr_matrix:
        """Runs of characters make a better probe where rows are few. Where they are many, time matters more."""
        if len(self.texts) > _MOST_ROWS_FOR_CHARACTERS:
            return self.features
        characters = Features(("mask_addresses", "lower"), ["characters"]).fit_transform(self.texts, min_rows=3)
        return sparse.hstack([self.features, characters], "csr", np.float64) * np.sqrt(0.5)

    @cached_property
    def _resamples(self) -> Floats:
        """Rows by draws. Every figure uses the same draws, so that sums and differences of them have intervals too."""
        draws = np.random.default_rng(self.seed).standard_exponential((len(self.side), _DRAWS + 1), np.float32)
        draws[:, 0] = 1
        return draws

    def tables(self, one: Ints, other: Ints, shape: tuple[int, int], weights: Floats) -> Floats:
        """The weight of the rows in each cell of `one` by `other`: as it is, and then in each bootstrap draw."""
        rows = np.flatnonzero(weights)
        cells = (one[rows] * shape[1] + other[rows], rows)
        members = sparse.csr_matrix((weights[rows].astype(np.float32), cells), (shape[0] * shape[1], len(weights)))
        tables: Floats = (members @ self._resamples).T.reshape(-1, *shape).astype(np.float64)
        return tables


def sampled_rows(labels: Ints) -> Ints:
    """At random, but where labels are scarce all of the labelled rows."""
    labelled, rows = np.flatnonzero(labels >= 0), at_most(np.arange(len(labels)), MOST_ROWS)
    return np.union1d(rows, labelled) if len(labelled) < MOST_ROWS // 10 else rows

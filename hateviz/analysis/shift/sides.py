"""The splits being compared, and the sample of them that the word statistics are taken from."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from hateviz.analysis.probes import at_most, one_of_each
from hateviz.analysis.terms import Terms
from hateviz.schema import Bools, Floats, Ints

MOST_ROWS = 30_000
FEWEST_ROWS = 30
SOURCE, TARGET, REFERENCE = 0, 1, 2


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

    def __len__(self) -> int:
        return len(self.labels)

    def class_counts(self, classes: int) -> Floats:
        return np.bincount(self.labels[self.labels >= 0], minlength=classes).astype(float)

    @property
    def has_labels(self) -> bool:
        """Enough of them to measure class shares."""
        return int((self.labels >= 0).sum()) >= FEWEST_ROWS


@dataclass(frozen=True)
class Sample:
    """Rows of all sides, end to end."""

    side: Ints
    row: Ints
    labels: Ints
    keys: Ints
    predicted: Ints
    is_first: Bools
    """False for a copy of an earlier row of the same side."""
    terms: Terms
    features: sparse.csr_matrix
    feature_terms: Ints

    @classmethod
    def of(cls, sides: Sequence[Side]) -> "Sample":
        drawn = [(side, sampled_rows(side.labels)) for side in sides]
        terms = Terms.of([text for side, rows in drawn for text in side.texts(rows)])

        def joined(column: Callable[[Side, Ints], Ints | Bools]) -> Ints:
            return np.concatenate([column(side, rows) for side, rows in drawn])

        return cls(
            np.repeat(np.arange(len(sides)), [len(rows) for _, rows in drawn]),
            joined(lambda side, rows: rows),
            joined(lambda side, rows: side.labels[rows]),
            joined(lambda side, rows: side.keys[rows]),
            joined(lambda side, rows: np.full(len(rows), -1) if side.predicted is None else side.predicted[rows]),
            joined(lambda side, rows: one_of_each(side.keys[rows])).astype(bool),
            terms,
            *terms.weighted(),
        )


def sampled_rows(labels: Ints) -> Ints:
    """At random, but where labels are scarce all of the labelled rows."""
    labelled, rows = np.flatnonzero(labels >= 0), at_most(np.arange(len(labels)), MOST_ROWS)
    return np.union1d(rows, labelled) if len(labelled) < MOST_ROWS // 10 else rows

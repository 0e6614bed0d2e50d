"""Many people's answers to one task, as arrays, so that a million of them stay quick."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from hateviz.schema import Bools, Floats, Ints

ANONYMOUS = -1
SHARE = -2
"""In the place of an annotator: a share of an unknown number of votes. A row's shares add up to 1."""


@dataclass(frozen=True, eq=False)
class Votes:
    """Each array has an entry for a vote, or for several anonymous votes for one class."""

    rows: Ints
    labels: Ints
    annotators: Ints
    """Positions in `names`, or one of the two negative codes."""
    weights: Floats
    names: tuple[str, ...] = ()

    @classmethod
    def cast(
        cls,
        rows: Ints | Sequence[int] = (),
        labels: Ints | Sequence[int] = (),
        annotators: Ints | Sequence[int] | None = None,
        names: Sequence[str] = (),
    ) -> "Votes":
        """From one entry a vote. A negative label is no vote."""
        who = np.full(len(rows), ANONYMOUS) if annotators is None else annotators
        at, said, by = (np.asarray(values, dtype=np.int64) for values in (rows, labels, who))
        return cls(at, said, by, np.ones(len(at)), tuple(names)).take(said >= 0)

    @classmethod
    def counted(cls, counts: Floats | Ints) -> "Votes":
        """From rows by classes. NaN is no vote."""
        rows, labels = np.nonzero(counts > 0)
        return cls(rows, labels, np.full(len(rows), ANONYMOUS), counts[rows, labels].astype(np.float64))

    @classmethod
    def shared(cls, shares: Floats) -> "Votes":
        """From rows by classes, where nobody says how many voted."""
        votes = cls.counted(shares)
        return replace(votes, annotators=np.full(len(votes), SHARE))

    @classmethod
    def joined(cls, parts: Sequence["Votes"]) -> "Votes":
        """In the order of their rows. Names that differ only in case are one person's, with the first spelling."""
        parts, people = [cls.cast(), *parts], dict[str, tuple[int, str]]()

        def renumbered(part: Votes) -> Ints:
            numbers = [people.setdefault(name.casefold(), (len(people), name))[0] for name in part.names]
            return np.array([*numbers, SHARE, ANONYMOUS])[part.annotators]  # the negative codes index from the end

        columns = zip(*((part.rows, part.labels, renumbered(part), part.weights) for part in parts), strict=True)
        rows, labels, annotators, weights = map(np.concatenate, columns)
        votes = cls(rows, labels, annotators, weights, tuple(name for _, name in people.values()))
        return votes.take(np.argsort(rows, kind="stable"))

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, chosen: Bools | Ints | slice) -> "Votes":
        return Votes(self.rows[chosen], self.labels[chosen], self.annotators[chosen], self.weights[chosen], self.names)

    def of_row(self, row: int) -> "Votes":
        """The votes must be in the order of their rows."""
        return self.take(slice(*np.searchsorted(self.rows, [row, row + 1])))

    def counts(self, rows: int, classes: int) -> Floats:
        """Rows by classes."""
        cells = np.bincount(self.rows * classes + self.labels, self.weights, rows * classes)
        return cells.astype(np.float64).reshape(rows, classes)

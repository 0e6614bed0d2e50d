"""A task's votes: those that were imported, joined by the answers given here."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from hateviz.analysis.votes import Vote, latest_votes
from hateviz.schema import TRAIN, Bools, Floats, Ints, Task
from hateviz.store import documents, labels, votes
from hateviz.store.datasets import Dataset
from hateviz.votes import SHARE, Votes
from hateviz.workspace.storage import Storage


class Band(NamedTuple):
    lowest: float
    title: str


_MOST_SHOWN, _MOST_NAMED = 2000, 12
UNANIMOUS = "100"
BANDS = {
    UNANIMOUS: Band(1.0, "everybody agreed"),
    "80": Band(0.8, "80% to 99% agreed"),
    "60": Band(0.6, "60% to 79% agreed"),
    "50": Band(0.5, "50% to 59% agreed"),
    "0": Band(0.0, "fewer than half agreed"),
}
"""Rows by the share of their votes that back their label. A band reaches up to the one before it."""


class Tally(NamedTuple):
    """One row's votes for one class."""

    label: int
    amount: str
    """A count, or a share where nobody says how many voted."""
    names: list[str]

    @property
    def voters(self) -> str:
        more = len(self.names) - _MOST_NAMED
        return ", ".join(self.names[:_MOST_NAMED]) + (f" and {more:,} more" if more > 0 else "")


@dataclass(frozen=True, eq=False)
class TaskVotes:
    data: Dataset
    task: Task
    imported: Votes
    log: dict[int, list[Vote]]
    """By row, what was answered here to any task."""

    def _joined(self, since_review: bool) -> Votes:
        """Each person's latest answer takes the place of their imported one."""
        task, people, entries, reviewed = self.task, dict[str, int](), [], []
        for row, log in self.log.items():
            counted = log if since_review else [vote for vote in log if not vote.is_review]
            parents = latest_votes(counted, task.parent or "")
            if any(vote.is_review and vote.task == task.name for vote in counted):
                reviewed.append(row)
            entries += [
                (row, vote.label, people.setdefault(name, len(people)))
                for name, vote in latest_votes(counted, task.name, since_review).items()
                # An answer lapses once its giver has said that the task does not apply.
                if name not in parents or parents[name].label in task.under[vote.label]
            ]
        if not entries and not reviewed:
            return self.imported
        rows, said, by = np.array(entries, dtype=np.int64).reshape(-1, 3).T
        earlier = self.imported.take(~np.isin(self.imported.rows, reviewed))
        both = Votes.joined([earlier, Votes.cast(rows, said, by, list(people))])
        contested = np.flatnonzero((both.annotators >= 0) & np.isin(both.rows, rows))[::-1]
        _, latest = np.unique(both.rows[contested] * len(both.names) + both.annotators[contested], return_index=True)
        stays = np.ones(len(both), dtype=bool)
        stays[np.delete(contested, latest)] = False
        return both.take(stays)

    def _allowed(self, some: Votes) -> Votes:
        """Without those that the parent's label rules out."""
        if not self.task.parent:
            return some
        parents, fits = self.data.current[self.task.parent][some.rows], np.zeros(len(some), dtype=bool)
        for label, under in enumerate(self.task.under):
            fits |= (some.labels == label) & np.isin(parents, under)
        return some.take(fits)

    def counts_of(self, some: Votes) -> Floats:
        return some.counts(len(self.data), len(self.task.classes))

    @cached_property
    def given(self) -> Votes:
        """What people said. A review is a verdict on their answers, and so is not one of them."""
        return self._joined(since_review=False)

    @cached_property
    def standing(self) -> Votes:
        """What bears on the label now. A review sets aside every vote before it."""
        return self._allowed(self._joined(since_review=True))

    @cached_property
    def counts(self) -> Floats:
        """Rows by classes, of what people said. A row's imported shares weigh as much as one vote."""
        return self.counts_of(self._allowed(self.given))

    @cached_property
    def has_shares(self) -> Bools:
        return np.bincount(self.imported.rows[self.imported.annotators == SHARE], minlength=len(self.data)) > 0

    @cached_property
    def several(self) -> Bools:
        """The rows that more than one person has answered."""
        voters = self.counts.sum(axis=1)
        flags: Bools = (voters > 1) | (self.has_shares & (voters > 0))
        return flags

    @cached_property
    def dissent(self) -> Floats:
        """For each row, the share of its standing votes that its leading class lacks. Excluded rows have none."""
        counts = self.counts_of(self.standing)
        voters = counts.sum(axis=1)
        return np.where(self.data.excluded, 0, (voters - counts.max(axis=1, initial=0)) / np.maximum(voters, 1e-9))

    @cached_property
    def soft_labels(self) -> Floats:
        """Rows by classes: the shares of each row's standing votes, or without any, its label alone."""
        counts, row_labels = self.counts_of(self.standing), self.data.current[self.task.name]
        unvoted = np.flatnonzero(~counts.any(axis=1) & (row_labels >= 0))
        counts[unvoted, row_labels[unvoted]] = 1
        shares: Floats = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1e-9)
        return shares

    def backing(self, row_labels: Ints) -> Floats:
        """The share of each row's votes that are for this label. NaN without a label, or with under two votes."""
        rows, shares = np.flatnonzero(self.several & (row_labels >= 0)), np.full(len(row_labels), np.nan)
        shares[rows] = (self.counts[rows, row_labels[rows]] / self.counts[rows].sum(axis=1)).round(9)
        return shares

    def bands(self, row_labels: Ints) -> dict[str, Bools]:
        backing, highest, bands = self.backing(row_labels), np.inf, {}
        for name, band in BANDS.items():
            bands[name], highest = (backing >= band.lowest) & (backing < highest), band.lowest
        return bands

    def tallies(self, row: int, standing: bool = False) -> list[Tally]:
        """The class with the most votes comes first. One answer given here is only a label, and is not shown."""
        of_row = (self.standing if standing else self.given).of_row(row)
        if len(of_row) < 2 and not len(self.imported.of_row(row)):
            return []
        weights, is_share = np.bincount(of_row.labels, of_row.weights), (of_row.annotators == SHARE).any()
        return [
            Tally(
                label,
                f"{weights[label] / weights.sum():.0%}" if is_share else f"{weights[label]:,.0f}",
                [of_row.names[who] for who in of_row.annotators[of_row.labels == label] if who >= 0],
            )
            for label in np.argsort(-weights, kind="stable").tolist()
            if weights[label]
        ]


def _imported(storage: Storage, data: Dataset, task: Task) -> Votes:
    def read() -> Votes:
        with storage.db.read() as tx:
            stored = votes.get(tx, data.id, data.stored(task.name))
        return stored.take(stored.rows < len(data))

    return storage.cached("imported votes", (data.id, data.revision, task.name), read, most=64)


def as_imported(storage: Storage, data: Dataset, task: Task) -> TaskVotes:
    return TaskVotes(data, task, _imported(storage, data, task), {})


def has_votes(storage: Storage, data: Dataset, task: Task) -> bool:
    """Whether a row can have several. It is quick, so a dataset without votes never pays for counting them."""
    if len(_imported(storage, data, task)):
        return True
    with storage.db.read() as tx:
        return len(labels.annotators(tx, data)) > 1


def soft_labels_digest(storage: Storage, data: Dataset, tasks: Iterable[str]) -> str:
    """Equal as long as train has the same soft labels, whatever rows come and go in other splits."""
    rows, digest = data.rows(TRAIN) if TRAIN in data.splits else np.arange(0), hashlib.sha256()
    for name in tasks:
        shares = votes_of(storage, data, data.stored(name).task).soft_labels[rows]
        digest.update(shares[:, shares.any(axis=0)].round(6).tobytes())
    return digest.hexdigest()[:16]


def tallies_of(storage: Storage, data: Dataset, task: Task, rows: Sequence[int]) -> dict[int, list[Tally]]:
    """For rows that are being shown. A longer list than any page has gets none."""
    if not 0 < len(rows) <= _MOST_SHOWN or not has_votes(storage, data, task):
        return {}
    shown = votes_of(storage, data, task, rows)
    return {row: shown.tallies(row) for row in rows}


def votes_of(storage: Storage, data: Dataset, task: Task, only: Sequence[int] | None = None) -> TaskVotes:
    """With `only`, just those rows' votes are read."""

    def read_log() -> tuple[dict[int, list[Vote]], set[int]]:
        with storage.db.read() as tx:
            return labels.votes_by_row(tx, data, only), set(map(int, documents.every(tx, data.id, documents.MERGE)))

    def read() -> TaskVotes:
        imported = _imported(storage, data, task)
        log, merges = read_log() if only else storage.cached("log", (data.id, data.stamp), read_log, most=1)
        if merges:  # a merge of tasks logs the labels that it moves, but where it moved their votes too it is no voter
            voted = set(imported.rows.tolist())
            log = {row: [v for v in some if v.version not in merges or row not in voted] for row, some in log.items()}
        log = {row: some for row, some in log.items() if row < len(data)}
        return TaskVotes(data, task, imported.take(np.isin(imported.rows, only)) if only else imported, log)

    return read() if only else storage.cached("votes", (data.id, data.stamp, task.name), read, most=8)

"""Queues and labels."""

from typing import NotRequired, TypedDict


class QueuedRow(TypedDict):
    id: str
    text: str
    context: NotRequired[list[str]]
    score: float
    """What the queue is ranked by, highest first."""
    reason: str


class UndoResult(TypedDict):
    changed: int


class RelabelResult(UndoResult):
    unchanged: int


class AnnotatorPair(TypedDict):
    first: str
    second: str
    n: int
    agreement: float
    """The share of their `n` common rows on which they gave the same class."""
    kappa: float | None


class Departure(TypedDict):
    """On `n` rows an annotator `said` one class, and more than half of the `others` gave another."""

    said: str
    others: str
    n: int


class AnnotatorScore(TypedDict):
    """One person, who answered `n` rows, against the others on the `shared` rows that somebody else answered too.

    `agreement` is the mean share of the others who gave the same class. `strictness` is how much more often than they
    this person gave any class but the lenient one. `departures` are the commonest ways of being `outvoted`.
    """

    name: str
    n: int
    shared: int
    agreement: float | None
    strictness: float | None
    outvoted: int
    departures: list[Departure]


class Agreement(TypedDict):
    task: str
    alpha: float | None
    disputed: int
    shared_rows: int
    lenient_class: str | None
    """The class that is named as harmless, or else the one with the most votes."""
    annotators: list[AnnotatorScore]
    pairs: list[AnnotatorPair]
    warnings: list[str]
    """Why `alpha` is None, if it is, and what it leaves out."""

"""Queues and labels."""

from typing import TypedDict


class QueuedRow(TypedDict):
    id: str
    text: str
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


class Agreement(TypedDict):
    task: str
    alpha: float | None
    disputed: int
    shared_rows: int
    annotators: list[str]
    pairs: list[AnnotatorPair]
    warnings: list[str]
    """Why `alpha` is None, if it is."""

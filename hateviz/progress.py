"""How long work tells a terminal, a page or a notebook where it is."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import TypeVar

T = TypeVar("T")

STRIDE = 10_000
"""Rows between two reports: a fraction of a second of any work that is done a row at a time."""


@dataclass(frozen=True)
class CurvePoint:
    epoch: float
    loss: float
    dev_macro_f1: float
    series: str = ""


@dataclass(frozen=True)
class Update:
    fraction: float
    message: str
    point: CurvePoint | None = None


Listener = Callable[[Update], None]


@dataclass(frozen=True)
class Progress:
    """A stretch of the whole bar. Each step reports 0 to 1, not knowing what it is part of."""

    listener: Listener | None = None
    start: float = 0.0
    width: float = 1.0
    title: str = ""

    def __call__(self, fraction: float, message: str, point: CurvePoint | None = None) -> None:
        if self.listener:
            text = f"{self.title}: {message}" if self.title else message
            named = replace(point, series=self.title) if point else None
            self.listener(Update(self.start + self.width * min(fraction, 1.0), text, named))

    def through(self, items: Iterable[T], count: int, message: str) -> Iterator[T]:
        """Those `count` items, with a report now and then."""
        remaining = iter(items)
        for done in range(0, count, STRIDE):
            self(done / count, message)
            yield from islice(remaining, STRIDE)
        yield from remaining

    def between(self, start: float, end: float, title: str = "") -> "Progress":
        titles = ", ".join(part for part in (self.title, title) if part)
        return Progress(self.listener, self.start + self.width * start, self.width * (end - start), titles)

    def step(self, index: int, count: int, title: str = "") -> "Progress":
        return self.between(index / count, (index + 1) / count, title)


SILENT = Progress()

"""Calls cost money and leave the machine, so a connected model is called only inside `asking`."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from hateviz.errors import HatevizError, counted
from hateviz.progress import SILENT, Progress
from hateviz.workspace.connections.connection import Target


@dataclass
class _Estimate:
    texts: int
    told: set[Target]


@dataclass(frozen=True)
class _Asked:
    tell: Callable[[str], object]
    progress: Progress
    only: Collection[Target] | None


_asked: ContextVar[_Asked | None] = ContextVar("asked", default=None)
_estimate: ContextVar[_Estimate | None] = ContextVar("estimate", default=None)


def cost(target: Target, texts: int, at_most: bool = False) -> str:
    amount = f"{'up to ' * at_most}{counted(texts, 'text')}"
    return f"This sends {amount} to {target.title}." if target.address else f"This runs {target.title} on {amount}."


class Unasked(HatevizError):
    """The work needs calls that nobody has asked for."""

    def __init__(self, cost: str, target: Target) -> None:
        super().__init__(f"The model was not called, because nobody asked for that. {cost}")
        self.cost, self.target = cost, target


@contextmanager
def asking(
    tell: Callable[[str], object] = print, progress: Progress = SILENT, only: Collection[Target] | None = None
) -> Iterator[None]:
    """Around work that the user has asked of a model. `tell` hears how many texts go where, before they do."""
    token = _asked.set(_Asked(tell, progress, only))
    try:
        yield
    finally:
        _asked.reset(token)


@contextmanager
def at_most(texts: int) -> Iterator[None]:
    """Around work that calls a model many times, so that the user hears one figure for all of it."""
    token = _estimate.set(_estimate.get() or _Estimate(texts, set()))
    try:
        yield
    finally:
        _estimate.reset(token)


def before_calling(target: Target, texts: int) -> Progress:
    """Refuses, or tells the user. Returns where to report how far the calls are."""
    estimate = _estimate.get()
    sentence = cost(target, estimate.texts if estimate else texts, at_most=bool(estimate))
    if (asked := _asked.get()) is None or (asked.only is not None and target not in asked.only):
        raise Unasked(sentence, target)
    if target.address and not (estimate and target in estimate.told):
        asked.tell(sentence)
    if estimate:
        estimate.told.add(target)
    return SILENT if estimate else asked.progress

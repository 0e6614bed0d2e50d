"""How a message names what the user must change: an argument in Python, a flag in a terminal, a control on a page.

Messages are written once, with `option` and `operation`, which take the names that `Workspace` uses.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar


class Naming:
    """For a Python caller. The command line and the app each override it."""

    def option(self, name: str, value: object) -> str:
        return f"`{name}`" if value is None else f"`{name}={value!r}`"

    def operation(self, name: str) -> str:
        return f"`{name}()`"


_current: ContextVar[Naming | None] = ContextVar("naming", default=None)


def option(name: str, value: object = None) -> str:
    """`option("header", False)` is `header=False`, --no-header, or the label of that checkbox."""
    return (_current.get() or Naming()).option(name, value)


def operation(name: str) -> str:
    """`operation("add_task")` is `add_task()`, `hateviz task add`, or where that form is."""
    return (_current.get() or Naming()).operation(name)


@contextmanager
def named_by(naming: Naming) -> Iterator[None]:
    token = _current.set(naming)
    try:
        yield
    finally:
        _current.reset(token)

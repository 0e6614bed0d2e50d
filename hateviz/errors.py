"""The errors that hateviz raises on purpose, and the pieces their messages are made of."""

from collections.abc import Iterable
from difflib import get_close_matches


class HatevizError(Exception):
    """A refusal. Its message names the cause and the fix, and nothing has been changed."""


class RequirementError(HatevizError):
    """The work was done, and a figure of its `result` is not as `require` demanded."""

    def __init__(self, message: str, result: object = None) -> None:
        super().__init__(message)
        self.result = result


def quoted(value: object) -> str:
    """A user's value on one short line, so that a message stays a message."""
    text = " ".join(str(value).split())
    return f"'{text[:57]}...'" if len(text) > 60 else f"'{text}'"


def listed(values: Iterable[object], most: int = 8) -> str:
    every = list(values)
    shown = ", ".join(quoted(value) for value in every[:most])
    return f"{shown} and {len(every) - most:,} more" if len(every) > most else shown


def counted(n: int, noun: str, plural: str | None = None) -> str:
    return f"{n:,} {noun if n == 1 else plural or noun + 's'}"


def first_line(error: BaseException) -> str:
    lines = str(error).strip().splitlines()
    return lines[0][:200].rstrip(".") if lines else type(error).__name__


def unknown(kind: str, name: object, known: Iterable[str]) -> HatevizError:
    choices = list(known)
    if not choices:
        return HatevizError(f"There is no {kind} {quoted(name)}, and no other yet.")
    close = get_close_matches(str(name), choices, n=1, cutoff=0.8)
    hint = f" Did you mean {quoted(close[0])}?" if close else ""
    return HatevizError(f"There is no {kind} {quoted(name)}.{hint} Choose from {listed(choices, 20)}.")

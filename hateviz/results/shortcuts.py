"""What predicts a class in the training rows, and probably should not."""

from typing import NotRequired, TypedDict

_WithClass = TypedDict("_WithClass", {"class": str})


class ShortcutResult(_WithClass):
    term: str
    """Or a description, where `kind` is length, style or column."""
    kind: str
    """hashtag, name, identity, link, emoji, word, phrase, length, style or column."""
    n: int
    rate: float
    """The class's share of the `n` rows that have the term. `usual_rate` is its share of the other rows."""
    usual_rate: float
    risk: float
    """What the list is ordered by. It has no unit."""
    mark: str | None
    doubts: list[str]
    """Why it may be fair evidence of the class, and no shortcut."""
    comes_with: list[str]
    """Terms that stand in nearly the same rows, and are not listed again."""
    examples: list[str]
    """The ids of its first rows."""
    reliance: NotRequired[float | None]
    """With a run: how far the class's probability rises when the term is added to texts of other classes."""
    flipped: NotRequired[float | None]
    """With a run: the share of its answers to those texts that turn to the class."""


class TermMarks(TypedDict):
    shortcut: list[str]
    fair: list[str]

"""A text and its context as one string, so that a model which reads both is still one method on texts.

The text comes first, so its words have the same numbers and places with or without the context.
"""

from collections.abc import Iterable

from hateviz.text.words import Word, split_words

_MARK = "\ufdd0"
"""Stands before each turn. It is a noncharacter, which Unicode keeps for a program's own use."""

Turns = list[tuple[str, str]]
"""What came before a text, oldest first. Each turn is its column's heading and its words."""


def in_context(text: str, context: Iterable[str] = ()) -> str:
    """`context` is what came before the text, oldest first. Blank turns are dropped."""
    return _MARK.join(part.replace(_MARK, "\ufffd") for part in (text, *filter(str.strip, context)))


def parts_of(whole: str) -> list[str]:
    """The text, then each turn of its context."""
    return whole.split(_MARK)


def text_of(whole: str) -> str:
    return whole.partition(_MARK)[0]


def passage_of(whole: str) -> str:
    """The context alone, a turn a line."""
    return whole.partition(_MARK)[2].replace(_MARK, "\n")


def place_of(whole: str, index: int) -> tuple[int, int]:
    """Which of `parts_of` a character is in, and where that part starts."""
    return whole.count(_MARK, 0, index), whole.rfind(_MARK, 0, index) + 1


def words_of(whole: str) -> list[Word]:
    """Those of the text, then those of `passage_of`."""
    start = len(text := text_of(whole)) + len(_MARK)
    of_context = split_words(passage_of(whole))
    return split_words(text) + [word._replace(start=start + word.start, end=start + word.end) for word in of_context]

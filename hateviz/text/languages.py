"""What can be told of a text's language without a model: whether it is English, and which way it reads."""

import unicodedata
from collections.abc import Sequence
from typing import Literal

import regex

from hateviz.text.words import split_words

Direction = Literal["ltr", "rtl"]

_ENGLISH = frozenset(
    """the and you your that this with for are not they them their have has what but all just like about from who how
    she his it it's i i'm don't of to is be my we when would if or out can get""".split()  # noqa: SIM905
)
"""Common in English, and mostly no word of its neighbours, unlike "a", "in", "no" and "was"."""
_FEWEST_ENGLISH = 0.1
_RIGHT_TO_LEFT = regex.compile(r"[\p{Bidi_Class=R}\p{Bidi_Class=AL}]")
_QUOTED = regex.compile(r"(?<!\w)'([^']+)'(?!\w)")
_RETWEET = "RT"
LEFT_TO_RIGHT_PIECE = regex.compile(r"([@#][A-Za-z0-9_]+(?!\w)|https?://[!-~]+)")
"""A mention, hashtag or link in Latin letters. Unless it is set apart, a right-to-left line moves its `@`."""


def looks_english(texts: Sequence[str], fewest_words: int = 0) -> bool:
    """A quarter of running English is a few common words. With under `fewest_words` to go by, the answer is yes.

    Keywords lack those words in English too, so a word in English letters counts only once towards `fewest_words`.
    """
    words = [word.text.lower() for text in texts for word in split_words(text[:1000]) if word.kind == "word"]
    evidence = len(set(words)) if all(word.isascii() for word in words) else len(words)
    return evidence < fewest_words or sum(word in _ENGLISH for word in words) >= _FEWEST_ENGLISH * len(words)


def has_right_to_left(text: str) -> bool:
    return not text.isascii() and _RIGHT_TO_LEFT.search(text) is not None


def first_direction(text: str) -> Direction | None:
    """That of the first letter. Digits, punctuation and emoji have none."""
    kind = next((kind for sign in text if (kind := unicodedata.bidirectional(sign)) in ("L", "R", "AL")), None)
    return None if kind is None else "ltr" if kind == "L" else "rtl"


def direction(text: str) -> Direction:
    """That of most words; in a tie, of the first. A browser goes by the first letter, which is often a mention's."""
    if not has_right_to_left(text):
        return "ltr"
    words = (word.text for word in split_words(text) if word.kind == "word" and word.text != _RETWEET)
    ways = list(filter(None, map(first_direction, words)))
    return max(dict.fromkeys(ways), key=ways.count, default="rtl")


def with_quotes_isolated(sentence: str) -> str:
    """For display. Right-to-left terms in an English sentence would swap places, and take its numbers along."""
    if not has_right_to_left(sentence):
        return sentence
    return str(_QUOTED.sub("'\u2068\\1\u2069'", sentence))

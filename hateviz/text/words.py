"""Cut a text into the words that its author typed."""

import re
from collections.abc import Collection, Sequence
from functools import cache
from itertools import repeat
from typing import NamedTuple

import regex

from hateviz.text.repair import repair_with_spans

CUTTING = "icu"
"""Names the way that scripts without spaces are cut into words, for whatever is stored and depends on it."""

EMOTICONS = {
    **dict.fromkeys([":)", ":-)", "=)", ":]"], "smile"),
    **dict.fromkeys([":(", ":-(", "=(", ":["], "sad"),
    **dict.fromkeys([":D", ":-D", "=D", "xD", "XD"], "laugh"),
    **dict.fromkeys([";)", ";-)"], "wink"),
    **dict.fromkeys([":P", ":-P", ":p", ":-p", ";P", ";p"], "playful"),
    **dict.fromkeys([":/", ":-/", "-_-"], "annoyed"),
    **dict.fromkeys([":O", ":-O", ":o"], "surprise"),
    ":'(": "cry",
    ":|": "neutral",
    ":*": "kiss",
    "<3": "love",
}

_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
_LETTER = rf"[\w--{_UNSPACED}--[\ufe0f\u20e3]]"
# \X would match a flag too, but counts back through all the flags before it each time.
_FLAG = r"\p{Regional_Indicator}{1,2}[\p{GCB=Extend}\p{GCB=ZWJ}\p{GCB=SpacingMark}]*"
_SPACED_WORD = rf"{_LETTER}+(?:(?:['\u2019]|\*+){_LETTER}+)*"
"""Asterisks inside a word are how people mask it."""
_KINDS = {
    "url": r"(?:https?://|www\.)[^\s<>\"]*[^\s<>\".,!?;:)]|\[URL\]|\bURL\b",
    "mention": r"(?<![A-Za-z0-9])@\w+|\[USER\]",
    "emoji": rf"{_FLAG}|(?=\p{{Extended_Pictographic}}|[0-9#*]\ufe0f?\u20e3)\X",
    "hashtag": r"#\w+",
    "emoticon": r"(?<!\S)(?:" + "|".join(map(regex.escape, EMOTICONS)) + r")(?![\w/])",
    "phone": r"(?:\+\d{1,3}[ .\-]?)?(?:\(\d{3}\) ?|\d{3}[.\-])\d{3}[.\-]\d{4}\b",
    "number": r"\d+(?:[.,:/\-]\d+)*\b(?!\ufe0f|\u20e3)",
    "word": rf"{_SPACED_WORD}|(?={_UNSPACED})\X",
    "punctuation": r"[.?!]+|(?![\s\p{Cf}\p{Cc}])\X",
}
_ANY_UNSPACED = regex.compile(_UNSPACED)
_FROM_THAI_ON = re.compile("[\u0e00-\u1fff\u2e80-\ufdff\ufe10-\U0001f2ff\U00020000-\U0010ffff]")
"""All of `_UNSPACED`, and the surrogates, are among these, which are much quicker to rule out."""
_END_OF_PHONE = re.compile(r"[.\-](?<=\d\d\d.)\d{4}")
_NOT_PLAIN_WORDS = frozenset({"URL", *EMOTICONS})
_SURROGATE = re.compile("[\ud800-\udfff]")

Piece = tuple[str, str]
"""A word's or token's text, and its kind."""


def _any_of(kinds: dict[str, str]) -> regex.Pattern[str]:
    return regex.compile("|".join(f"(?P<{kind}>{pattern})" for kind, pattern in kinds.items()), regex.V1)


_WORD_OR_SIGN = _any_of(_KINDS)


@cache
def _word_or_run() -> regex.Pattern[str]:
    """Takes a run of signs whole. No space need follow a link here, and a hashtag may be closed, as on Weibo."""
    in_link = rf"[^\s<>\"{_UNSPACED}\u3000-\u303f\uff00-\uff65]"
    sign = rf"(?=[[{_UNSPACED}&&\w]\u30fc\uff70])\X"  # with the long-vowel marks, which belong to no one script
    changes = {
        "url": rf"(?:https?://|www\.){in_link}+(?<![.,!?;:)])|\[URL\]|\bURL\b",
        "hashtag": rf"#(?=\w*?{_UNSPACED})\w++#|#\w+",
        "word": rf"(?:{sign})+|{_SPACED_WORD}",
    }
    return _any_of(_KINDS | changes)


class Word(NamedTuple):
    text: str
    """After repair, so it can differ from the original between `start` and `end`."""
    start: int
    end: int
    kind: str


def has_unspaced_script(text: str) -> bool:
    """Chinese, Japanese, Thai, Lao, Khmer or Burmese."""
    return not text.isascii() and bool(_FROM_THAI_ON.search(text) and _ANY_UNSPACED.search(text))


def needs_whole_text(repaired: str, by_sign: bool) -> bool:
    """Whether the text cannot be read chunk by chunk.

    A phone number may hold a space, a script without spaces is cut by another pattern, and UTF-8 has no surrogates.
    """
    if _END_OF_PHONE.search(repaired):
        return True
    if repaired.isascii() or not _FROM_THAI_ON.search(repaired):
        return False
    return bool((not by_sign and _ANY_UNSPACED.search(repaired)) or _SURROGATE.search(repaired))


def _matches(pattern: regex.Pattern[str], text: str) -> list[Word]:
    return [Word(match[0], match.start(), match.end(), match.lastgroup or "") for match in pattern.finditer(text)]


def _cut_by_dictionary(run: Word) -> list[Word]:
    if run.kind != "word" or not has_unspaced_script(run.text):
        return [run]
    from icu4py.breakers import WordBreaker  # 40 MB of tables, which other scripts never need

    segments = WordBreaker(run.text, "").segments()
    return [Word(run.text[start:end], run.start + start, run.start + end, "word") for start, end in segments]


def find_words(repaired: str, by_sign: bool = False) -> list[Word]:
    """With `by_sign`, each sign of a script without spaces counts as a word."""
    if by_sign or not has_unspaced_script(repaired):
        return _matches(_WORD_OR_SIGN, repaired)
    return [word for run in _matches(_word_or_run(), repaired) for word in _cut_by_dictionary(run)]


def find_pieces(repaired: str, by_sign: bool = False) -> list[Piece]:
    """`find_words` without the places, which take most of its time."""
    if by_sign or not has_unspaced_script(repaired):
        return [(match[0], match.lastgroup or "") for match in _WORD_OR_SIGN.finditer(repaired)]
    from icu4py.breakers import WordBreaker

    pieces: list[Piece] = []
    for match in _word_or_run().finditer(repaired):
        run, kind = match[0], match.lastgroup or ""
        pieces += zip(WordBreaker(run, "") if kind == "word" and has_unspaced_script(run) else [run], repeat(kind))
    return pieces


def pieces_of_chunk(chunk: str) -> list[Piece]:
    """`find_pieces`, by sign, of what stands between two spaces. Most is a word that needs no full pattern."""
    if chunk.isalpha() and (chunk.isascii() or max(chunk) < "\u0e00") and chunk not in _NOT_PLAIN_WORDS:
        return [(chunk, "word")]
    return find_pieces(chunk, by_sign=True)


def split_words(text: str, by_sign: bool = False) -> list[Word]:
    repaired, spans = repair_with_spans(text)
    words = find_words(repaired, by_sign)
    if spans is None:
        return words
    # Words that came from the same characters, as those of twice-garbled text do, can only be shown as one.
    groups: list[list[Word]] = []
    for word in words:
        placed = word._replace(start=spans[word.start][0], end=spans[word.end - 1][1])
        if groups and placed.start < groups[-1][-1].end:
            groups[-1].append(placed)
        else:
            groups.append([placed])
    return [group[0]._replace(text="".join(word.text for word in group), end=group[-1].end) for group in groups]


def without_words(text: str, words: Sequence[Word], removed: Collection[int]) -> str:
    """The text with some of its words taken out. Their neighbours never run together."""
    pieces, done = [], 0
    for index in sorted(removed):
        pieces.append(text[done : words[index].start].strip())
        done = words[index].end
    pieces.append(text[done:].strip() if pieces else text)
    return " ".join(piece for piece in pieces if piece)

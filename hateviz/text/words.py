"""Cut a text into the words that its author typed."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import regex

from hateviz.text.repair import repair_with_spans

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
_KINDS = {
    "url": r"(?:https?://|www\.)[^\s<>\"]*[^\s<>\".,!?;:)]|\[URL\]|\bURL\b",
    "mention": r"(?<![A-Za-z0-9])@\w+|\[USER\]",
    "emoji": rf"{_FLAG}|(?=\p{{Extended_Pictographic}}|[0-9#*]\ufe0f?\u20e3)\X",
    "hashtag": r"#\w+",
    "emoticon": r"(?<!\S)(?:" + "|".join(map(regex.escape, EMOTICONS)) + r")(?![\w/])",
    "phone": r"(?:\+\d{1,3}[ .\-]?)?(?:\(\d{3}\) ?|\d{3}[.\-])\d{3}[.\-]\d{4}\b",
    "number": r"\d+(?:[.,:/\-]\d+)*\b(?!\ufe0f|\u20e3)",
    # Asterisks inside a word are how people mask it. Scripts without spaces go sign by sign.
    "word": rf"{_LETTER}+(?:(?:['\u2019]|\*+){_LETTER}+)*|(?={_UNSPACED})\X",
    "punctuation": r"[.?!]+|(?![\s\p{Cf}\p{Cc}])\X",
}
_WORD = regex.compile("|".join(f"(?P<{kind}>{pattern})" for kind, pattern in _KINDS.items()), regex.V1)


class Word(NamedTuple):
    text: str
    """After repair, so it can differ from the original between `start` and `end`."""
    start: int
    end: int
    kind: str


def find_words(repaired: str) -> list[Word]:
    return [Word(match[0], match.start(), match.end(), match.lastgroup or "") for match in _WORD.finditer(repaired)]


def split_words(text: str) -> list[Word]:
    repaired, spans = repair_with_spans(text)
    words = find_words(repaired)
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

"""Find a list's terms and phrases in texts, with their places."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

import regex

from hateviz.text.normalization import composed
from hateviz.text.repair import repair_with_spans

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_LETTER = rf"[[\p{{L}}\p{{N}}\p{{M}}]--[{_UNSPACED}\ufe0f\u20e3]]"
_WHOLE = r"(?:https?://|www\.)[!#-~]+|(?<![A-Za-z0-9])@[A-Za-z0-9_]+"
"""Links and mentions, in which no term is looked for."""
_CONTRACTION = r"(?:['\u2019](?i:t|re|ve|ll|d|m)\b)?"
_PLAIN_PIECE = re.compile(rf"{_WHOLE}|#\w+|[A-Za-z0-9]+{_CONTRACTION}|[^\s_-]")
_PIECE = regex.compile(rf"{_WHOLE}|#(?:{_LETTER}|_)+|{_LETTER}+{_CONTRACTION}|(?![\s_\p{{Pd}}\p{{Cf}}])\X", regex.V1)
_HASHTAG_PART = regex.compile(r"\p{Lu}+(?!\p{Ll})|\p{Lu}?[^\p{Lu}\d#_]+|\d+")
_STEM = regex.compile(rf"({_LETTER}{{2,}})\*", regex.V1)
_SKIN_OR_STYLE = dict.fromkeys([0xFE0F, *range(0x1F3FB, 0x1F400)])
_SURE_IN_HASHTAG, _REST_OF_HASHTAG = 6, 3
"""In a hashtag without capitals, so many letters of a term beside so many others are no accident."""


class Match(NamedTuple):
    start: int
    end: int
    term: str
    """As it was listed."""


def _key(piece: str) -> str:
    if piece.isascii():
        return piece.lower()
    return piece.replace("\u0130", "i").casefold().replace("\u2019", "'").translate(_SKIN_OR_STYLE) or piece


def _keys(text: str) -> list[str]:
    return _PLAIN_PIECE.findall(text.lower()) if text.isascii() else list(map(_key, _PIECE.findall(text)))


def spelling_key(term: str) -> tuple[str, ...]:
    """The same for terms that match the same."""
    return tuple(_keys(composed(term)))


class Matcher:
    """Whole words in any case, with a hyphen as good as a space. The longest term at a place wins.

    A word is found inside a hashtag too, and anywhere in a script without spaces. `migra*` stands for every word that
    begins so. Nothing is found within one of the phrases `unless`.
    """

    def __init__(self, terms: Iterable[str], unless: Iterable[str] = ()) -> None:
        self._terms: dict[tuple[str, ...], str | None] = {}
        self._stems: dict[str, str] = {}
        for term in terms:
            if stem := _STEM.fullmatch(composed(term)):
                self._stems.setdefault(_key(stem[1]), term)
            elif keys := spelling_key(term):
                self._terms.setdefault(keys, term)
        self._terms |= dict.fromkeys(map(spelling_key, unless))
        self._longest: dict[str, int] = {}
        for keys in self._terms:
            self._longest[keys[0]] = max(len(keys), self._longest.get(keys[0], 0))
        self._joined = {"".join(keys): term for keys, term in self._terms.items()}
        self._by_length = tuple(sorted(self._stems, key=len, reverse=True))
        self._in_hashtag = lru_cache(maxsize=1 << 14)(self._search_hashtag)

    def find(self, text: str) -> list[Match]:
        """In order, and never overlapping."""
        repaired, spans = repair_with_spans(text)
        keys = _keys(repaired)
        if not self._stems and "#" not in repaired and self._longest.keys().isdisjoint(keys):
            return []
        pieces = (_PLAIN_PIECE if repaired.isascii() else _PIECE).finditer(repaired)
        matches = list(self._search(repaired, keys, [piece.span() for piece in pieces]))
        if spans is None:
            return matches
        return [Match(spans[start][0], spans[end - 1][1], term) for start, end, term in matches]

    def _search(self, text: str, keys: list[str], places: list[tuple[int, int]]) -> Iterator[Match]:
        done = 0
        for at, key in enumerate(keys):
            if at < done:
                continue
            start, end = places[at]
            for last in range(min(at + self._longest.get(key, 0), len(keys)), at, -1):
                if (phrase := tuple(keys[at:last])) in self._terms:
                    if term := self._terms[phrase]:
                        yield Match(start, places[last - 1][1], term)
                    done = last
                    break
            else:
                if key[0] == "#":
                    yield from (Match(start + a, start + b, term) for a, b, term in self._in_hashtag(text[start:end]))
                elif self._stems and (term := self._by_stem(key)):
                    yield Match(start, end, term)

    def _by_stem(self, key: str) -> str | None:
        if not key.startswith(self._by_length):
            return None
        return next(self._stems[stem] for stem in self._by_length if key.startswith(stem))

    def _search_hashtag(self, hashtag: str) -> list[Match]:
        parts = list(_HASHTAG_PART.finditer(hashtag))[:20]
        keys, matches, at = [_key(part[0]) for part in parts], [], 0
        while at < len(parts):
            last = next((last for last in range(len(parts), at, -1) if "".join(keys[at:last]) in self._joined), None)
            if term := self._by_stem(keys[at]) if last is None else self._joined["".join(keys[at:last])]:
                matches.append(Match(parts[at].start(), parts[(last or at + 1) - 1].end(), term))
            elif last is None and len(parts) == 1 and len(keys[0]) == len(parts[0][0]):
                return self._at_either_end(keys[0], parts[0].start())
            at = last or at + 1
        return matches

    def _at_either_end(self, letters: str, start: int) -> list[Match]:
        for size in range(min(len(letters) - _REST_OF_HASHTAG, 40), _SURE_IN_HASHTAG - 1, -1):
            for at in (0, len(letters) - size):
                if (part := letters[at : at + size]) in self._joined:
                    term = self._joined[part]
                    return [Match(start + at, start + at + size, term)] if term else []
        return []

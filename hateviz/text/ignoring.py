"""Take terms out of a text, and leave no trace of where they stood."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from hateviz.text.context import parts_of
from hateviz.text.matching import Matcher
from hateviz.text.words import has_unspaced_script, split_words

ANY_LINK = "[URL]"
"""As a term, it stands for every link."""
_SITE = re.compile(r"(?:[\w-]+\.)+[^\W\d]{2,}")
_HOST = re.compile(r"(?i)(?:https?://)?(?:www\.)?([^/?#:]*)")
_GAP = -1
"""The place of a space that keeps two words from running together."""

Span = tuple[int, int]


def site_of(link: str) -> str:
    """`example.org` for `https://www.example.org/page`. Empty for a link that a dataset has masked."""
    host = match[1].lower() if (match := _HOST.match(link)) else ""
    return host if _SITE.fullmatch(host) else ""


class Shortened(NamedTuple):
    text: str
    places: list[int]
    """For each of its characters, where that stood in the whole text."""


class Ignored:
    """Terms are found as `Matcher` finds them. One that names a site also takes out the links to it."""

    def __init__(self, terms: Iterable[str]) -> None:
        terms = list(terms)
        self._every_link = ANY_LINK in terms
        self._sites = {site_of(term) for term in terms if _SITE.fullmatch(term)}
        self._matcher = Matcher(term for term in terms if term != ANY_LINK)

    def _spans(self, part: str) -> list[Span]:
        spans = [(match.start, match.end) for match in self._matcher.find(part)]
        if self._every_link or (self._sites and ("://" in part or "www." in part)):
            links = (word for word in split_words(part) if word.kind == "url")
            spans += [(w.start, w.end) for w in links if self._every_link or site_of(w.text) in self._sites]
        return sorted(spans)

    def _kept(self, whole: str) -> Iterator[int]:
        offset = 0
        for part in parts_of(whole):
            if offset:
                yield offset - 1  # the mark before a turn of the context
            yield from (_GAP if at == _GAP else offset + at for at in _without(part, self._spans(part)))
            offset += len(part) + 1

    def shortened(self, whole: str) -> Shortened:
        places = list(self._kept(whole))
        return Shortened("".join([" " if at == _GAP else whole[at] for at in places]), places)

    def is_in(self, whole: str) -> bool:
        return any(map(self._spans, parts_of(whole)))

    def without(self, whole: str) -> str:
        return self.shortened(whole).text if self.is_in(whole) else whole


def _without(text: str, spans: list[Span]) -> list[int]:
    """The places that are left. A gap or a bare `#` would tell a transformer that a term was there."""
    kept, done = list[int](), 0

    def last() -> str:
        return text[kept[-1]] if kept and kept[-1] != _GAP else " "

    for start, end in spans:
        kept += range(done, start)
        if end <= done:
            continue
        done, after = end, text[end : end + 1]
        if last() == "#" and not after.isalnum():
            kept.pop()
        before = last()
        if before.isspace() and after.isspace():
            done += 1
        elif before.isspace() and kept and not after.isalnum():
            kept.pop()
        elif (
            (before + after).isalnum() and after and not (text[start].isalnum() or has_unspaced_script(before + after))
        ):
            kept.append(_GAP)
    return [*kept, *range(done, len(text))]


@lru_cache(maxsize=8)
def ignoring(terms: tuple[str, ...]) -> Ignored:
    return Ignored(terms)

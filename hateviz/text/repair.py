"""Compose accents, and undo HTML entities and mojibake, for the model and the eye, without losing the original places.

Every built-in model reads its text through `repair`, so texts that Unicode holds equivalent get the same prediction.
"""

import html
import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

import ftfy
from ftfy.badness import is_bad

from hateviz.text.normalization import COMPOSABLE, composed

Span = tuple[int, int]

_ENTITY = re.compile(r"&(?:amp;)*(?:[a-zA-Z][a-zA-Z0-9]{1,8}|#\d{1,7}|#[xX][0-9a-fA-F]{1,6});")
_ESCAPED_AGAIN = re.compile("^&(?:amp;)+")
_NOT_ASCII = re.compile(r"[^\x00-\x7f]{2,}")
_BYTES_AS_SIGNS = re.compile("[\x80-\u25ff\uf8ff\ufb01\ufb02\ufffd]{2}")
"""All mojibake has two such signs in a row. This is much quicker to rule out than to ask ftfy."""


def _unescape(entity: str) -> str:
    entity = _ESCAPED_AGAIN.sub("&", entity)
    while (plainer := html.unescape(entity)) != entity:
        entity = plainer
    return entity


def _decoded_spans(old: Sequence[Span], decoded: str) -> list[Span]:
    """Mojibake has one character for each UTF-8 byte. Anything else shares the whole stretch."""
    sizes = [len(character.encode(errors="replace")) for character in decoded]
    if sum(sizes) != len(old):
        return [(old[0][0], old[-1][1])] * len(decoded)
    spans, at = [], 0
    for size in sizes:
        spans.append((old[at][0], old[at + size - 1][1]))
        at += size
    return spans


def _composed_spans(old: Sequence[Span], text: str) -> list[Span]:
    """The first character covers the marks that it has taken in. Where one has come apart, the parts share the last."""
    taken_in = max(len(old) - len(text), 0)
    return [(old[0][0], old[taken_in][1]), *old[taken_in + 1 :], *[old[-1]] * (len(text) - len(old))]


class _Fix(NamedTuple):
    is_needed: Callable[[str], bool]
    pattern: Any
    replacement: Callable[[str], str]
    spans: Callable[[Sequence[Span], str], list[Span]]


_COMPOSE = _Fix(lambda text: composed(text) != text, COMPOSABLE, composed, _composed_spans)
_FIXES = (
    _COMPOSE,
    _Fix(
        lambda text: bool(_BYTES_AS_SIGNS.search(text)) and is_bad(text), _NOT_ASCII, ftfy.fix_encoding, _decoded_spans
    ),
    _Fix(lambda text: "&" in text, _ENTITY, _unescape, _decoded_spans),
    _COMPOSE,  # mojibake and entities can hide accents too
)


def _fixes(text: str) -> Sequence[_Fix]:
    return () if text.isascii() and "&" not in text else _FIXES


def repair(text: str) -> str:
    for fix in _fixes(text):
        if fix.is_needed(text):
            text = fix.pattern.sub(lambda match, fix=fix: fix.replacement(match[0]), text)
    return text


@lru_cache(maxsize=10_000)
def _replaced_one_to_one(fix: _Fix, stretch: str) -> str | None:
    if (fixed := fix.replacement(stretch)) == stretch:
        return stretch
    spans = fix.spans([(i, i + 1) for i in range(len(stretch))], fixed)
    return fixed if all(one[1] <= other[0] for one, other in pairwise(spans)) else None


def repair_one_to_one(text: str) -> str | None:
    """`repair`; but None if two characters come from the same place, since words that share one are joined."""
    for fix in _fixes(text):
        if fix.is_needed(text):
            fixed = {stretch: _replaced_one_to_one(fix, stretch) for stretch in fix.pattern.findall(text)}
            if None in fixed.values():
                return None
            text = fix.pattern.sub(lambda match, fixed=fixed: fixed[match[0]], text)
    return text


def repair_with_spans(text: str) -> tuple[str, Sequence[Span] | None]:
    """The repaired text and where each of its characters came from; None if nothing moved."""
    spans: Sequence[Span] | None = None
    for fix in _fixes(text):
        if not fix.is_needed(text):
            continue
        old_spans = spans or [(i, i + 1) for i in range(len(text))]
        new_spans: list[Span] = []
        pieces, done = [], 0
        for match in fix.pattern.finditer(text):
            fixed = fix.replacement(match[0])
            if fixed == match[0]:
                continue
            pieces += [text[done : match.start()], fixed]
            new_spans += old_spans[done : match.start()]
            new_spans += fix.spans(old_spans[match.start() : match.end()], fixed)
            done = match.end()
        if pieces:
            text = "".join(pieces) + text[done:]
            spans = [*new_spans, *old_spans[done:]]
    return text, spans

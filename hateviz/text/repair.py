"""Undo HTML entities and mojibake, for the model and the eye, without losing the original places."""

import html
import re
from collections.abc import Callable, Sequence

import ftfy
from ftfy.badness import is_bad

Span = tuple[int, int]
Fix = tuple[re.Pattern[str], Callable[[re.Match[str]], str]]

_ENTITY = re.compile(r"&(?:amp;)*(?:[a-zA-Z][a-zA-Z0-9]{1,8}|#\d{1,7}|#[xX][0-9a-fA-F]{1,6});")
_NOT_ASCII = re.compile(r"[^\x00-\x7f]{2,}")
_BYTES_AS_SIGNS = re.compile("[\x80-\u25ff\uf8ff\ufb01\ufb02\ufffd]{2}")
"""All mojibake has two such signs in a row. This is much quicker to rule out than to ask ftfy."""


def _decode(garbled: re.Match[str]) -> str:
    return ftfy.fix_encoding(garbled[0])


def _unescape(match: re.Match[str]) -> str:
    entity = match[0]
    while (plainer := html.unescape(entity)) != entity:
        entity = plainer
    return entity


def _fixes(text: str) -> list[Fix]:
    fixes: list[Fix] = []
    if not text.isascii() and _BYTES_AS_SIGNS.search(text) and is_bad(text):
        fixes.append((_NOT_ASCII, _decode))
    if "&" in text:
        fixes.append((_ENTITY, _unescape))
    return fixes


def repair(text: str) -> str:
    for pattern, fix in _fixes(text):
        text = pattern.sub(fix, text)
    return text


def repair_with_spans(text: str) -> tuple[str, Sequence[Span] | None]:
    """The repaired text and where each of its characters came from; None if nothing moved."""
    spans: Sequence[Span] | None = None
    for pattern, fix in _fixes(text):
        old_spans = spans or [(i, i + 1) for i in range(len(text))]
        new_spans: list[Span] = []
        pieces, done = [], 0
        for match in pattern.finditer(text):
            fixed = fix(match)
            if fixed == match[0]:
                continue
            pieces += [text[done : match.start()], fixed]
            new_spans += old_spans[done : match.start()]
            new_spans += _share_out(old_spans[match.start() : match.end()], fixed)
            done = match.end()
        if pieces:
            text = "".join(pieces) + text[done:]
            spans = [*new_spans, *old_spans[done:]]
    return text, spans


def _share_out(old: Sequence[Span], fixed: str) -> list[Span]:
    """Mojibake has one character for each UTF-8 byte. Anything else shares the whole stretch."""
    sizes = [len(character.encode(errors="replace")) for character in fixed]
    if sum(sizes) != len(old):
        return [(old[0][0], old[-1][1])] * len(fixed)
    spans, at = [], 0
    for size in sizes:
        spans.append((old[at][0], old[at + size - 1][1]))
        at += size
    return spans

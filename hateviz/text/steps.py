"""Preprocessing, as named steps. Each turns one token into none, one or several."""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from itertools import chain, islice
from typing import NamedTuple

import emoji
import regex

from hateviz.text.normalization import composed
from hateviz.text.repair import repair_one_to_one
from hateviz.text.words import (
    EMOTICONS,
    Piece,
    Word,
    find_pieces,
    has_unspaced_script,
    needs_whole_text,
    pieces_of_chunk,
    split_words,
)

Step = Callable[[str, str], list[Piece]]

BY_SIGN = "by_sign"
"""The step that reads scripts without spaces a sign at a time. It acts first, wherever it stands."""

_HASHTAG_PART = regex.compile(r"\p{Lu}+(?!\p{Ll})|\p{Lu}?[\p{Ll}\p{Lo}\p{M}]+|\d+")
_CONTRACTION = regex.compile(r"(?i)(.+?)(n't|'s|'re|'ve|'ll|'d|'m)")
_LONGEST_EMOJI = 64
"""Real ones have up to 10 characters. Naming a longer chain of joined ones takes quadratic time."""
_ENDINGS = {"n't": "not", "'s": "is", "'re": "are", "'ve": "have", "'ll": "will", "'d": "would", "'m": "am"}
_IRREGULAR_STEMS = {"ca": "can", "wo": "will", "sha": "shall", "ai": "is"}
_PLACEHOLDERS = {"url": "URL", "phone": "PHONENUMBER", "number": "NUMBER"}
_MASKS = {"mention": "@user", "url": "URL"}


def _as_words(texts: Sequence[str]) -> list[Piece]:
    return [(text, "word") for text in texts]


def _dropping(*kinds: str) -> Step:
    return lambda text, kind: [] if kind in kinds else [(text, kind)]


def _strip_hash(text: str, kind: str) -> list[Piece]:
    return [(text.strip("#") if kind == "hashtag" else text, kind)]


def _split_hashtags(text: str, kind: str) -> list[Piece]:
    parts = _HASHTAG_PART.findall(text) if kind == "hashtag" else []
    return _as_words(parts) or [(text, kind)]


def _mark_repeats(text: str, kind: str) -> list[Piece]:
    if kind == "punctuation" and len(text) > 1 and text[0] in ".?!":
        return [(text[0], kind), ("repeat", "word")]
    return [(text, kind)]


def _split_contractions(text: str, kind: str) -> list[Piece]:
    match = _CONTRACTION.fullmatch(text.replace("\u2019", "'")) if kind == "word" else None
    if not match:
        return [(text, kind)]
    stem, ending = match[1], match[2].lower()
    if ending == "n't":
        stem = _IRREGULAR_STEMS.get(stem.lower(), stem)
    return _as_words([stem, _ENDINGS[ending]])


def _placeholders(text: str, kind: str) -> list[Piece]:
    return [(_PLACEHOLDERS.get(kind, text), kind)]


def _mask_addresses(text: str, kind: str) -> list[Piece]:
    return [(_MASKS.get(kind, text), kind)]


def emoji_meaning(text: str) -> list[str]:
    meaning: list[str] = regex.findall(r"[\p{L}\d]+", emoji.demojize(text[:_LONGEST_EMOJI]))
    return meaning


def _spell_emoji(text: str, kind: str) -> list[Piece]:
    if kind == "emoticon":
        return _as_words([EMOTICONS.get(text, text)])
    return (kind == "emoji" and _as_words(emoji_meaning(text))) or [(text, kind)]


@cache
def stop_words() -> frozenset[str]:
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS  # slow to import

    return frozenset(ENGLISH_STOP_WORDS)


def _drop_stop_words(text: str, kind: str) -> list[Piece]:
    return [] if kind == "word" and text.lower() in stop_words() else [(text, kind)]


STEPS: dict[str, Step] = {
    BY_SIGN: lambda text, kind: [(text, kind)],
    "strip_hash": _strip_hash,
    "split_hashtags": _split_hashtags,
    "drop_mentions": _dropping("mention"),
    "drop_urls": _dropping("url"),
    "drop_punctuation": _dropping("punctuation", "emoticon"),
    "drop_emoji": _dropping("emoji"),
    "drop_stop_words": _drop_stop_words,
    "mask_addresses": _mask_addresses,
    "mark_repeats": _mark_repeats,
    "split_contractions": _split_contractions,
    "placeholders": _placeholders,
    "spell_emoji": _spell_emoji,
    "lower": lambda text, kind: [(text.lower(), kind)],
}
ENGLISH_ONLY = frozenset({"split_contractions", "spell_emoji", "drop_stop_words"})


class Tokens(NamedTuple):
    texts: list[str]
    owners: list[int]
    """For each token, the position in `words` of the word that it came from."""
    words: list[Word]


@lru_cache(maxsize=50_000)
def _apply(steps: tuple[str, ...], text: str, kind: str) -> tuple[str, ...]:
    pieces = [(text, kind)]
    for name in steps:
        pieces = [result for piece in pieces for result in STEPS[name](*piece)]
    return tuple(text for text, _ in pieces)


def tokenize(text: str, steps: tuple[str, ...], max_tokens: int | None = None) -> Tokens:
    words = read = split_words(text)
    positions: Sequence[int] = range(len(words))
    if BY_SIGN in steps and has_unspaced_script("".join([word.text for word in words])):
        read, starts = split_words(text, by_sign=True), [word.start for word in words]
        positions = [bisect_right(starts, sign.start) - 1 for sign in read]
    texts: list[str] = []
    owners: list[int] = []
    for position, word in zip(positions, read, strict=True):
        pieces = _apply(steps, word.text, word.kind)
        texts += pieces
        owners += [position] * len(pieces)
    return Tokens(texts[:max_tokens], owners[:max_tokens], words)


def repaired_or_cut(text: str, steps: tuple[str, ...]) -> str | list[Piece]:
    """The repaired text, if what stands between its spaces can be read on its own. Otherwise its words."""
    by_sign, repaired = BY_SIGN in steps, repair_one_to_one(text := composed(text))
    if repaired is None:
        return [(word.text, word.kind) for word in split_words(text, by_sign)]
    if needs_whole_text(repaired, by_sign):
        return find_pieces(repaired, by_sign)
    return repaired


@lru_cache(maxsize=8)
def _chunk_reader(steps: tuple[str, ...]) -> Callable[[str], list[str]]:
    @lru_cache(maxsize=100_000)
    def read(chunk: str) -> list[str]:
        return [token for piece in pieces_of_chunk(chunk) for token in _apply(steps, *piece)]

    return read


def token_texts(text: str, steps: tuple[str, ...], max_tokens: int | None = None) -> list[str]:
    """`tokenize(...).texts`, several times as fast. For many texts, `token_rows` is faster again."""
    read = repaired_or_cut(text, steps)
    if isinstance(read, str):
        return list(islice(chain.from_iterable(map(_chunk_reader(steps), read.split(" "))), max_tokens))
    return [token for piece in read for token in _apply(steps, *piece)][:max_tokens]

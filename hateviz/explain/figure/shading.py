"""The colours and words of a figure, whether it becomes HTML or SVG."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from hateviz.errors import listed
from hateviz.explain.attributions import METHODS, Attribution, LocalExplanation, Token
from hateviz.text.languages import LEFT_TO_RIGHT_PIECE, Direction, direction

TOWARDS, AWAY, ATTENDED, COUPLED, NEUTRAL = "178,24,43", "33,102,172", "27,158,119", "111,91,181", "128,136,148"
STRONGEST = 0.6
_MOST_WORDS = 2000
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


class ShadedWord(NamedTuple):
    token: Token
    is_spaced: bool
    score: float
    colour: str
    alpha: float


def printable(markup: str) -> str:
    return _NOT_XML.sub("\ufffd", markup)


def direction_of(tokens: list[Token]) -> Direction:
    return direction(" ".join(token.shown for token in tokens[:_MOST_WORDS]))


def stands_apart(token: Token) -> bool:
    return LEFT_TO_RIGHT_PIECE.fullmatch(token.shown) is not None


def shaded_words(tokens: list[Token], attribution: Attribution) -> Iterator[ShadedWord]:
    largest = max(map(abs, attribution.scores), default=0) or 1
    for index, (token, score) in enumerate(zip(tokens[:_MOST_WORDS], attribution.scores, strict=False)):
        colour = (TOWARDS if score >= 0 else AWAY) if METHODS[attribution.method].signed else ATTENDED
        is_spaced = index > 0 and token.turn == tokens[index - 1].turn and token.start > tokens[index - 1].end
        yield ShadedWord(token, is_spaced, score, colour, STRONGEST * abs(score) / largest)


def passages(tokens: list[Token], attribution: Attribution) -> list[list[ShadedWord]]:
    """As they are read: each turn of the context, then the text. All are shaded on one scale."""
    by_turn = {turn: list(words) for turn, words in groupby(shaded_words(tokens, attribution), lambda w: w.token.turn)}
    of_text = by_turn.pop(0, [])
    return [*by_turn.values(), of_text]


def legend(explanation: LocalExplanation) -> dict[str, str]:
    """What each colour means."""
    signed, name = [METHODS[each.method].signed for each in explanation.attributions], explanation.target_name
    directions = {TOWARDS: f"towards {name}", AWAY: f"away from {name}"} if any(signed) else {}
    return directions if all(signed) else directions | {ATTENDED: "attention"}


def footnote(explanation: LocalExplanation) -> str:
    count = len(explanation.tokens)
    cut = f"Only the first {_MOST_WORDS:,} of {count:,} words are drawn. " * (count > _MOST_WORDS)
    grey = "Grey words are not read by the model. " * any(not token.read for token in explanation.tokens)
    ignored = f"The run was trained to ignore terms, found here in {listed(explanation.ignored)}."
    return (cut + grey + ignored * bool(explanation.ignored)).strip()


def caption(run: str, explanation: LocalExplanation) -> str:
    sentences = f"The run '{run}' says {explanation.prediction}. Explaining {explanation.target_name}."
    return f"{sentences} {explanation.assumption}".strip()

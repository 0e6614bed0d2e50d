"""Reading an LLM's reply: the class that it names, and each class's probability from the tokens of that name."""

import math
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pydantic import BaseModel

_LEAD = r"""[\s*_`"'#>{\[]*"""
_NOUN = "(?:class|label|answer|classification|category)"
_INTRODUCTION = rf"""{_NOUN}[\s*_"']*:|(?:the|this) (?:{_NOUN}|post) is(?: classified as)?[: ]"""
_OPENING = rf"(?:```\w*)?{_LEAD}(?:(?:{_INTRODUCTION}){_LEAD})?"
_SEPARATORS = r"(?<=\w)[-_ ]+"


class Candidate(BaseModel):
    token: str
    logprob: float | None
    bytes: list[int] | None = None

    @property
    def probability(self) -> float:
        return 0.0 if self.logprob is None or math.isnan(self.logprob) else math.exp(min(self.logprob, 0))

    @property
    def raw(self) -> bytearray:
        """A token may be part of a character."""
        return bytearray(b % 256 for b in self.bytes) if self.bytes else bytearray(self.token, "utf-8", "replace")


class Token(Candidate):
    top_logprobs: list[Candidate] | None = None


class NamedClass(NamedTuple):
    name: str
    start: int
    """Where it stands in the reply."""


def without_thoughts(content: str) -> str:
    reply = content.rpartition("</think>")[2].strip()
    return "" if reply.startswith("<think>") else reply


def named_class(reply: str, classes: Sequence[str]) -> NamedClass | None:
    """Only a reply that opens with a class, standing alone, names one. "Hate speech is..." and "No, I can't" do not."""
    for flags in (re.NOFLAG, re.IGNORECASE):
        for name in sorted(classes, key=len, reverse=True):
            spelling = "[-_ ]?".join(map(re.escape, re.split(_SEPARATORS, name)))
            stop = r"\.[ \t]*(?:\n|\Z)" if name.isdecimal() else r"\.(?:\s|\Z)"  # "1. The post" starts a list
            end = rf"""(?:["']\s*[,}}]|[*_`"'\]]*(?:[ \t\r]*(?:\n|\Z|[:(|\u2013\u2014])| - |,? because |{stop}))"""
            if match := re.match(f"(?i:{_OPENING})({spelling}){end}", reply, flags):
                return NamedClass(name, match.start(1))
    return None


def _key(text: str) -> str:
    return re.sub(_SEPARATORS, "", re.sub(f"^{_LEAD}", "", text)).casefold()


def _classes_begun(written: bytearray, classes: Sequence[str]) -> list[str]:
    """Those whose name the reply may still turn out to be."""
    text = written.decode(errors="ignore")
    key = _key(text)
    ended = re.sub(r"""[\s*`"'.:,]+$""", "", key)
    return [name for name in classes if key and (_key(name).startswith(key) or _key(name) == ended)]


def _from_the_name(tokens: Sequence[Token], reply: str, start: int) -> Iterator[Token]:
    """The tokens may also hold thoughts, which come before the reply."""
    whole, encoded = b"".join(token.raw for token in tokens), reply.encode(errors="replace")
    offset = max(whole.rfind(encoded), 0) + len(reply[:start].encode(errors="replace"))
    for token in tokens:
        if (offset := offset - len(token.raw)) < 0:
            yield token


def class_probabilities(
    tokens: Sequence[Token], reply: str, named: NamedClass, classes: Sequence[str]
) -> dict[str, float] | None:
    """None where the tokens do not spell the class.

    It follows the name token by token, until no other class begins alike. Each token that was not chosen gives its
    probability to the classes that it begins. A class that no listed token begins gets the most that it could have had.
    """
    shares, written, reached, still_open = dict.fromkeys(classes, 0.0), bytearray(), 1.0, list(classes)
    for token in _from_the_name(tokens, reply, named.start):
        others = [other for other in token.top_logprobs or [] if other.raw != token.raw]
        onward = _classes_begun(written + token.raw, still_open)
        if not _key((written + token.raw).decode(errors="ignore")):
            onward = still_open  # the first bytes of a character
        if named.name not in onward:
            return None
        unlisted = set(still_open) - set(onward)
        for other in others:
            is_pronoun = not written and other.token.strip() == "I" and "I" not in classes  # "I cannot", not "insult"
            for name in (begun := [] if is_pronoun else _classes_begun(written + other.raw, still_open)):
                shares[name] += reached * other.probability / len(begun)
                unlisted.discard(name)
        listed = [other.probability for other in others]
        for name in unlisted:
            shares[name] += reached * min([max(1 - token.probability - sum(listed), 0), *listed]) / len(unlisted)
        written, reached, still_open = written + token.raw, reached * token.probability, onward
        if len(still_open) == 1:
            break
    if not written or not reached:
        return None
    shares[named.name] += reached
    return {name: share / sum(shares.values()) for name, share in shares.items()}

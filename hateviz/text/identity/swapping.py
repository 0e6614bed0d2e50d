"""Put one group's terms in the place of another's, so that the text still reads as its author's."""

import re
from collections.abc import Sequence

from hateviz.text.identity.groups import ADJECTIVE, OTHER, SINGULAR, Group, Mention

_ARTICLE = re.compile(r"(?i)\b(an?)( +)$")
_VOWEL_SOUND = re.compile(r"(?i:[aeio](?<!^e(?=u))|u(?!k|ni|s[eu]|ga|ru))|[FHLMNRSX][GBT][A-Z]+$")
_DETERMINED = re.compile(
    r"(?i)\b(?:an?|the|every|any|each|one|another|this|that|no|some|typical|my|your) (?:\w+ ){0,2}$"
)
_COPULA = re.compile(r"(?i)\b(?:am|is|are|was|were|be|being|been|not|looks?) $")
_NOUN_FOLLOWS = re.compile(
    r"(?i)[ -](?!(?:is|was|has|had|who|that|and|or|but|so|in|on|at|to|of|for|from|with|like|as|if|i|you|he|she|we|they"
    r"|will|would|can|could|should|must|does|did|said|says|ever|here|there|now|too|the|an?)\b)\w"
)
_SENTENCE_START = re.compile(r"(?:^|[.!?]\s|\n)[\s\"'\u201c(]*$")
_IN_HASHTAG = re.compile(r"#\w*$")
_LOOK_BACK = 60


def _form(text: str, mention: Mention) -> str:
    forms = [form for form, terms in mention.group.forms.items() if mention.term in terms]
    if ADJECTIVE not in forms or SINGULAR not in forms:
        return forms[0]
    # "A Muslim" becomes "a Jew", but "a Muslim friend" and "she is Muslim" need "Jewish".
    before = text[max(mention.start - _LOOK_BACK, 0) : mention.start]
    is_noun = _DETERMINED.search(before) and not _COPULA.search(before) and not _NOUN_FOLLOWS.match(text, mention.end)
    return SINGULAR if is_noun else ADJECTIVE


def _cased(new: str, typed: str, listed: str, before: str) -> str:
    """Capitals that the author chose carry over. Those that the old term demanded do not."""
    if typed.isupper() and not listed.isupper():
        return new.upper()
    if _IN_HASHTAG.search(before):
        words = re.split(r"[ '-]", new)
        return "".join(words).lower() if typed.islower() else "".join(word[:1].upper() + word[1:] for word in words)
    if typed.islower():
        return new if listed.islower() else new.lower()
    if typed[0].isupper() and (listed[0].islower() or _SENTENCE_START.search(before)):
        return new[0].upper() + new[1:]
    return new


def swapped(text: str, mentions: Sequence[Mention], group: Group) -> str | None:
    """The text with `group` in the place of these mentions. None if it lacks a form that one of them needs."""
    result, done = "", 0
    for mention in mentions:
        form = _form(text, mention)
        if form == OTHER or not (terms := [term for term in group.forms.get(form, ()) if not term.endswith("*")]):
            return None
        result += text[done : mention.start]
        typed = text[mention.start : mention.end]
        new = _cased(terms[0], typed, mention.term, result[-_LOOK_BACK:])
        article = _ARTICLE.search(result, max(len(result) - _LOOK_BACK, 0))
        # Other languages have an "a" too, so only an article that suited the old term by English rules is changed.
        if article and (len(article[1]) == 2) == bool(_VOWEL_SOUND.match(mention.term)):
            letter = ("N" if article[1][0] == "A" and typed.isupper() else "n") if _VOWEL_SOUND.match(terms[0]) else ""
            result = result[: article.start() + 1] + letter + article[2]
        result, done = result + new, mention.end
    return result + text[done:]

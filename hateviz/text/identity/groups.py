"""Groups of people with the terms that name them: the built-in list, or a user's."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

from hateviz.text.matching import Matcher, spelling_key

IDENTITY = "identity"
"""What users call the built-in list."""
ADJECTIVE, SINGULAR, PLURAL, IDEA, OTHER = FORMS = ("adjective", "singular", "plural", "idea", "other")
_NOT_PEOPLE = "not about people"
_PERSON = re.compile(
    r"(?i)[ -]?(?:\w+ )??(?:people|persons?|folks?|m[ae]n|wom[ae]n|guys?|girls?|boys?|lady|ladies|males?|females?|kids?"
    r"|child|children|couples?|friends?|famil(?:y|ies)|communit(?:y|ies)|workers?|students?|voters?|nationals?)\b"
)
_IS = re.compile(r"(?i)\b(?:am|being|(?:i|s?he|you|we|they)(?:['\u2019]?(?:m|s|re)| is| are)) $")


@dataclass(frozen=True, eq=False)
class Group:
    name: str
    category: str
    forms: Mapping[str, Sequence[str]]
    """The spellings of each grammatical form that it has. The first is the one to write."""

    @property
    def terms(self) -> list[str]:
        return list(dict.fromkeys(term for spellings in self.forms.values() for term in spellings))


class Mention(NamedTuple):
    start: int
    end: int
    term: str
    group: Group


@dataclass(frozen=True, eq=False)
class TermList:
    groups: Sequence[Group]
    unless: Sequence[str] = ()
    """Phrases that hold a term and are not about people."""
    ambiguous: frozenset[str] = frozenset()
    """Terms, such as "old", that count only where they describe people."""

    @cached_property
    def terms(self) -> list[str]:
        """Every spelling of every group."""
        return list(dict.fromkeys(term for group in self.groups for term in group.terms))

    @cached_property
    def _matcher(self) -> Matcher:
        return Matcher(self.terms, self.unless)

    @cached_property
    def _groups_of(self) -> dict[str, list[Group]]:
        by_key: dict[tuple[str, ...], dict[Group, None]] = {}
        for group in self.groups:
            for term in group.terms:
                by_key.setdefault(spelling_key(term), {})[group] = None
        return {term: list(by_key[spelling_key(term)]) for term in self.terms}

    def groups_of(self, term: str) -> list[Group]:
        """Those of which this word, phrase or hashtag holds a term."""
        return list(dict.fromkeys(mention.group for mention in self.mentions(term)))

    def mentions(self, text: str) -> list[Mention]:
        """In order. A term that is listed under two groups is a mention of each."""
        return [
            Mention(start, end, term, group)
            for start, end, term in self._matcher.find(text)
            if term not in self.ambiguous or _PERSON.match(text, end) or _IS.search(text, max(start - 12, 0), start)
            for group in self._groups_of[term]
        ]


def _split(cell: str) -> list[str]:
    return [term.strip() for term in cell.split(",") if term.strip()]


@cache
def built_in() -> TermList:
    """Model-written, and in English."""
    groups, unless, ambiguous, category = [], [], set[str](), ""
    for line in Path(__file__).with_name("terms.txt").read_text(encoding="utf-8").splitlines():
        if line.startswith("["):
            category = line.strip("[]")
        elif category == _NOT_PEOPLE:
            unless += _split(line)
        elif line and not line.startswith("#"):
            ambiguous.update(re.findall(r"(\w+)\?", line))
            name, *cells = line.replace("?", "").split("|")
            forms = {form: _split(cell) for form, cell in zip(FORMS, cells, strict=False) if cell.strip()}
            groups.append(Group(name.strip(), category, forms))
    return TermList(groups, unless, frozenset(ambiguous))


@cache
def _known_forms() -> dict[tuple[str, ...], set[str]]:
    known: dict[tuple[str, ...], set[str]] = {}
    for group in built_in().groups:
        for form, terms in group.forms.items():
            for term in terms:
                known.setdefault(spelling_key(term), set()).add(form)
    return known


def _forms_of(terms: Sequence[str]) -> dict[str, list[str]]:
    """Those that the built-in list knows have its forms. Others pair off by their place in their groups."""
    forms: dict[str, list[str]] = {}
    for place, term in enumerate(terms):
        is_plural = place == 1 or (len(terms) == 1 and re.search(r"(?i)(?<![su])s$|\bpeople$", term))
        guess = {PLURAL} if is_plural else {ADJECTIVE, SINGULAR} if place == 0 else {f"form {place + 1}"}
        for form in sorted(_known_forms().get(spelling_key(term), guess)):
            forms.setdefault(form, []).append(term)
    return forms


def own_terms(entries: Iterable[tuple[str, str, Sequence[str]]]) -> TermList:
    """A user's list, from each group's name, category and terms."""
    groups = [Group(name, category, _forms_of(terms)) for name, category, terms in entries]
    users: dict[tuple[str, str], int] = {}
    for group in groups:
        for form in group.forms:
            users[group.category, form] = users.get((group.category, form), 0) + 1

    def exchangeable(group: Group) -> Group:
        """One that shares no form with another was listed to be exchanged all the same."""
        if any(users[group.category, form] > 1 for form in group.forms):
            return group
        return Group(group.name, group.category, dict.fromkeys(FORMS[:3], group.terms) | dict(group.forms))

    return TermList([exchangeable(group) for group in groups])

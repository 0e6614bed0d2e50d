"""The terms that a run is trained to ignore. They are one of its settings, and so go wherever those do."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from hateviz.errors import HatevizError, counted, listed, quoted
from hateviz.models.settings import IGNORE
from hateviz.naming import operation
from hateviz.schema import Ints
from hateviz.store.datasets import Dataset
from hateviz.store.runs import Run
from hateviz.text.identity.groups import IDENTITY, built_in
from hateviz.text.ignoring import ignoring
from hateviz.text.matching import Matcher, spelling_key
from hateviz.workspace import term_marks
from hateviz.workspace.identity_terms import identity_terms, is_english
from hateviz.workspace.storage import Storage

MARKED = "marked"
NAMED_LISTS = (IDENTITY, MARKED)
PRICE_OF_IDENTITY = (
    "A run that cannot see who is named also misses more of the hate that only the name gives away. "
    "Compare its misses by group before you use it."
)
_MOST_CHECKED = 20_000


def without_head_nouns(terms: Sequence[str]) -> list[str]:
    """Were "gay people" taken out whole, "people" would vanish with some groups and stay with others."""
    alone = Matcher(term for term in terms if " " not in term)
    return [
        term for term in terms if " " not in term or not term.endswith(("people", "person")) or not alone.find(term)
    ]


def named_list(storage: Storage, data: Dataset, name: str) -> list[str]:
    if name == IDENTITY:
        return without_head_nouns(identity_terms(storage, data).terms)
    if terms := term_marks.marked(storage, data, term_marks.SHORTCUT):
        return terms
    raise HatevizError(f"No term of {quoted(data.name)} is marked as a shortcut. Mark some with {operation('mark')}.")


def terms_of(run: Run) -> list[str]:
    return list(run.provenance.settings.get(IGNORE, ()))


def not_yet_ignored(settings: Mapping[str, Any], terms: Iterable[str]) -> list[str]:
    known = set(map(spelling_key, settings.get(IGNORE, ())))
    return [term for key, term in {spelling_key(term): term for term in terms}.items() if key not in known]


def also_ignoring(settings: Mapping[str, Any], terms: Iterable[str]) -> dict[str, Any]:
    added = not_yet_ignored(settings, terms)
    return {**settings, IGNORE: [*settings.get(IGNORE, ()), *added]} if added else dict(settings)


def _others_than_built_in(terms: Sequence[str]) -> list[str] | None:
    """None unless the terms hold most of the built-in list, of which a dataset's own groups may replace some."""
    others = not_yet_ignored({IGNORE: built_in().terms}, terms)
    return others if len(terms) - len(others) > len(built_in().terms) / 2 else None


def in_words(terms: Sequence[str], quote: bool = True) -> str:
    """A sentence; empty for no terms."""
    if not terms:
        return ""
    others = _others_than_built_in(terms)
    own = terms if others is None else others
    parts = ["the built-in identity terms"] * (others is not None)
    parts += [listed(own) if quote else counted(len(own), "term")] * bool(own)
    return f"The run ignores {' and '.join(parts)}, which it deletes from every text before reading it."


def warnings(storage: Storage, data: Dataset, train: Ints, terms: Sequence[str]) -> list[str]:
    if _others_than_built_in(terms) is not None and not is_english(storage, data):
        return ["The built-in identity terms are English, and the texts do not look so. Give terms of their language."]
    if terms and len(train) <= _MOST_CHECKED and not any(map(ignoring(tuple(terms)).is_in, storage.texts(data, train))):
        return [f"No text of train holds {listed(terms, 3)}, so ignoring changes nothing that the run learns."]
    return []

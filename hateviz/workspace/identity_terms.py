"""The terms that name groups of people in a dataset: the built-in ones, and those that its users keep with it."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from hateviz.formats.term_lists import TermGroup, as_lines, parse_terms
from hateviz.store.datasets import Dataset
from hateviz.text.identity.groups import TermList, built_in, own_terms
from hateviz.text.languages import looks_english
from hateviz.text.matching import spelling_key
from hateviz.workspace import preferences
from hateviz.workspace.storage import Storage

_NAME = "identity terms"
_TEXTS_TO_TELL_LANGUAGE = 200


def kept_text(storage: Storage, data: Dataset) -> str:
    """As in a file of terms. Empty if the dataset has none of its own."""
    return preferences.get(storage, data, _NAME)


def keep(storage: Storage, data: Dataset, groups: Sequence[TermGroup]) -> None:
    """They replace those that were kept."""
    preferences.put(storage, data, _NAME, "\n".join(as_lines(groups)))


@lru_cache(maxsize=8)
def term_list(text: str) -> TermList:
    return own_terms(parse_terms([text]))


@lru_cache(maxsize=8)
def with_built_in(text: str) -> TermList:
    """A user's group takes the place of a built-in one with which it shares its name or a term."""
    if not text.strip():
        return built_in()
    own = term_list(text).groups
    taken = {spelling_key(term) for group in own for term in (group.name, *group.terms)}
    rest = [group for group in built_in().groups if taken.isdisjoint(map(spelling_key, (group.name, *group.terms)))]
    left_out = {term for group in built_in().groups for term in group.terms if spelling_key(term) in taken}
    return TermList([*own, *rest], built_in().unless, built_in().ambiguous - left_out)


def identity_terms(storage: Storage, data: Dataset) -> TermList:
    """The dataset's own groups, then the built-in ones."""
    return with_built_in(kept_text(storage, data))


def is_english(storage: Storage, data: Dataset) -> bool:
    """Whether the built-in terms are in the dataset's language."""

    def tell() -> bool:
        rows = np.unique(np.linspace(0, len(data) - 1, _TEXTS_TO_TELL_LANGUAGE).astype(np.int64))
        return looks_english(storage.texts(data, rows), fewest_words=50)

    return storage.cached("english", (data.id, data.revision), tell, most=8)

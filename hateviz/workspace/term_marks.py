"""What a dataset's users have judged its terms to be: shortcuts, or fair evidence of a class."""

import json
from collections.abc import Iterable

from hateviz.errors import HatevizError, quoted
from hateviz.store import documents
from hateviz.store.datasets import Dataset
from hateviz.text.matching import spelling_key
from hateviz.workspace.storage import Storage

SHORTCUT, FAIR = "shortcut", "fair"
_LONGEST_TERM = 200


def key_of(term: str) -> str:
    """The same for spellings that ignoring cannot tell apart."""
    return " ".join(spelling_key(term))


def marks_of(storage: Storage, data: Dataset) -> dict[str, str]:
    """By the term as it was spelt when it was marked."""
    with storage.db.read() as tx:
        return dict(map(json.loads, documents.every(tx, data.id, documents.MARK).values()))


def marked(storage: Storage, data: Dataset, mark: str) -> list[str]:
    return [term for term, its_mark in marks_of(storage, data).items() if its_mark == mark]


def put(storage: Storage, data: Dataset, marks: Iterable[tuple[str, str]]) -> None:
    """Each term with its new mark. An empty one takes the mark back."""
    by_key: dict[str, tuple[str, str]] = {}
    for given, mark in marks:
        term = " ".join(given.encode(errors="replace").decode().replace("\0", " ").split())
        if not key_of(term) or len(term) > _LONGEST_TERM:
            raise HatevizError(f"{quoted(term)} is no term. Give a word or a phrase of up to {_LONGEST_TERM} letters.")
        if by_key.setdefault(key_of(term), (term, mark))[1] != mark:
            raise HatevizError(f"{quoted(term)} is given two marks. Choose one.")
    with storage.editing(data) as (tx, _):
        for key, (term, mark) in by_key.items():
            if mark:
                documents.put(tx, data.id, documents.MARK, key, json.dumps([term, mark]).encode())
            else:
                documents.delete(tx, data.id, documents.MARK, key)

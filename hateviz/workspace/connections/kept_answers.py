"""Every answer is stored as it arrives, so that nothing is asked twice and work that was killed can go on."""

from collections.abc import Callable, Iterable, Mapping
from functools import cache

import numpy as np
from pydantic import TypeAdapter

from hateviz.errors import HatevizError, quoted
from hateviz.features.state import digest
from hateviz.models.external.answers import Answer
from hateviz.store import answers, datasets, rows
from hateviz.store.database import Transaction
from hateviz.store.datasets import Dataset
from hateviz.workspace.storage import Storage

_STORED = TypeAdapter(Answer)


def get(storage: Storage, question: str, texts: Iterable[str]) -> dict[str, Answer]:
    """By text, for those that have one."""
    by_hash = {digest([text]): text for text in texts}
    with storage.db.read() as tx:
        stored = answers.get(tx, question, list(by_hash))
    return {by_hash[text_hash]: _STORED.validate_json(content) for text_hash, content in stored.items()}


def put(storage: Storage, data: Dataset, question: str, by_text: Mapping[str, Answer]) -> None:
    with storage.editing(data) as (tx, now):
        if now.revision != data.revision:  # a purged text must be neither answered for nor sent
            raise HatevizError(f"The rows or classes of {quoted(data.name)} changed meanwhile.")
        answers.put(tx, data.id, question, {digest([text]): _STORED.dump_json(a) for text, a in by_text.items()})


def any_for(storage: Storage, data: Dataset) -> bool:
    with storage.db.read() as tx:
        return answers.any_for(tx, data.id)


def purge(tx: Transaction, quotes: Callable[[str], object]) -> None:
    """After rows were erased. Only answers about texts that are still rows stay: any other may be an edited copy."""

    @cache
    def of_rows() -> set[str]:
        every = (datasets.load(tx, name) for name in datasets.names(tx))
        return {digest([text]) for data in every for text in rows.texts(tx, data.id, np.arange(len(data)))}

    def goes(text_hash: str, content: bytes) -> bool:
        return text_hash not in of_rows() or bool(quotes(_STORED.validate_json(content).reply))

    answers.delete(tx, goes)

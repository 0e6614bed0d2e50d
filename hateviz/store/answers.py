"""What servers and LLMs have answered, so that nothing is asked twice. No text is stored, only its hash."""

from collections.abc import Callable, Mapping, Sequence

import sqlalchemy as sa

from hateviz.store import documents, tables
from hateviz.store.database import Transaction
from hateviz.store.rows import batched

_ANSWER = "answer"
_document = tables.documents.c
# Naming the datasets lets the primary key find the names.
_OF_ANY_DATASET = _document.dataset_id.in_(sa.select(tables.datasets.c.id)), _document.kind == _ANSWER


def get(tx: Transaction, question: str, text_hashes: Sequence[str]) -> dict[str, bytes]:
    """By the text's hash, whichever dataset they were given for."""
    query = sa.select(_document.name, _document.content).where(*_OF_ANY_DATASET)
    return {
        name.partition("/")[0]: content
        for batch in batched([f"{text_hash}/{question}" for text_hash in text_hashes])
        for name, content in tx.execute(query.where(_document.name.in_(batch)))
    }


def any_for(tx: Transaction, dataset_id: int) -> bool:
    return bool(tx.scalar(sa.select(sa.exists().where(_document.dataset_id == dataset_id, _document.kind == _ANSWER))))


def put(tx: Transaction, dataset_id: int, question: str, by_text_hash: Mapping[str, bytes]) -> None:
    for text_hash, content in by_text_hash.items():
        documents.put(tx, dataset_id, _ANSWER, f"{text_hash}/{question}", content)


def delete(tx: Transaction, goes: Callable[[str, bytes], bool]) -> None:
    """`goes` is given the text's hash and the answer."""
    every = tx.execute(sa.select(_document.name, _document.content).where(*_OF_ANY_DATASET)).all()
    for batch in batched([name for name, content in every if goes(name.partition("/")[0], content)]):
        tx.execute(tables.documents.delete().where(*_OF_ANY_DATASET, _document.name.in_(batch)))

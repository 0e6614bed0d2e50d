"""Small texts that a dataset remembers between visits, such as its guideline and the last queue."""

from hateviz.store import documents
from hateviz.store.datasets import Dataset
from hateviz.workspace.storage import Storage


def get(storage: Storage, data: Dataset, name: str) -> str:
    with storage.db.read() as tx:
        return (documents.get(tx, data.id, documents.PREFERENCE, name) or b"").decode()


def put(storage: Storage, data: Dataset, name: str, value: str) -> None:
    with storage.editing(data) as (tx, _):
        documents.put(tx, data.id, documents.PREFERENCE, name, value.encode(errors="replace"))

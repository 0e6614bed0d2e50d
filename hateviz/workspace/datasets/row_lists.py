"""Any list of rows, stored under a short key so that a page's address can name it."""

import hashlib
import json
from typing import NamedTuple

import numpy as np

from hateviz.errors import HatevizError
from hateviz.schema import Ints
from hateviz.store import documents
from hateviz.store.datasets import Dataset
from hateviz.workspace.storage import Storage


class RowList(NamedTuple):
    title: str
    positions: Ints
    label_version: int


def save(storage: Storage, data: Dataset, title: str, positions: Ints) -> str:
    content = json.dumps([title, positions.tolist(), data.label_version]).encode()
    key = hashlib.blake2b(content, digest_size=6).hexdigest()
    with storage.editing(data) as (tx, _):
        documents.put(tx, data.id, documents.ROW_LIST, key, content)
    return key


def load(storage: Storage, data: Dataset, key: str) -> RowList:
    with storage.db.read() as tx:
        content = documents.get(tx, data.id, documents.ROW_LIST, key)
    if content is None:
        raise HatevizError("That list of rows is not in this dataset. Choose the rows again.")
    title, positions, version = json.loads(content)
    return RowList(title, np.array(positions, dtype=np.int64), version)

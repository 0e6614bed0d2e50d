"""Sentence vectors for a dataset's rows, and the rows most like a text."""

from collections.abc import Callable

import numpy as np

from hateviz.features.defaults import DEFAULT_VECTORS
from hateviz.features.sentence_vectors import open_encoder
from hateviz.features.state import DiskCache, State, digest
from hateviz.progress import SILENT, Progress
from hateviz.schema import Floats, Ints
from hateviz.store.datasets import Dataset
from hateviz.workspace.datasets.vectors import are_unsuited, encoder_of
from hateviz.workspace.scope import Scope
from hateviz.workspace.storage import Storage

MOST_SEARCHED = 50_000
_BATCH, _BATCH_OF_WORD_MEANS = 1000, 20_000
"""Each distinct word of a batch is looked up once, so means of word vectors gain from a large one."""
_MOST_COPIES, _MOST_ALIKE, _ALIKE = 20, 3, 0.6


def vectors_of(storage: Storage, data: Dataset, encoder: str, progress: Progress = SILENT) -> Callable[[Ints], Floats]:
    """Batches are kept on disk under their texts' digest, so they outlive every change of labels."""
    disk_cache = DiskCache(storage.cache, recall=True)
    batch = _BATCH_OF_WORD_MEANS if encoder == DEFAULT_VECTORS else _BATCH

    def batch_vectors(positions: Ints) -> Floats:
        texts = storage.texts(data, positions)
        key = digest([encoder, *texts])
        if (state := disk_cache.get(key)) is None:
            state = State({"vectors": open_encoder(encoder).encode(texts).astype(np.float16)})
            if len(positions) > 100:
                disk_cache.put(key, state)
        return state.arrays["vectors"].astype(np.float32)

    def vectors(positions: Ints) -> Floats:
        parts = []
        for start in range(0, max(len(positions), 1), batch):
            progress(start / max(len(positions), 1), "Making sentence vectors")
            parts.append(batch_vectors(positions[start : start + batch]))
        return np.concatenate(parts)

    return vectors


def most_similar(
    storage: Storage, data: Dataset, texts: list[str], split: str, count: int, progress: Progress
) -> list[list[tuple[int, float]]]:
    """For each text, rows of that split with their cosine. A very large split is searched in an even sample."""
    encoder = encoder_of(storage, data)

    def index() -> tuple[Ints, Floats]:
        rows = data.rows(split)
        searched = rows[:: max(1, -(-len(rows) // MOST_SEARCHED))]
        return searched, vectors_of(storage, data, encoder, progress)(searched)

    searched, vectors = storage.cached("index", (data.id, data.revision, split, encoder), index, most=3)
    cosines = open_encoder(encoder).encode(texts) @ vectors.T
    if not len(searched):
        return [[] for _ in texts]
    nearest = np.argpartition(-cosines, min(count, len(searched)) - 1, axis=1)[:, :count]
    return [
        sorted(((int(searched[i]), float(row[i])) for i in near), key=lambda hit: -hit[1])
        for row, near in zip(cosines, nearest, strict=True)
    ]


def companions(scope: Scope, positions: list[int], progress: Progress) -> dict[int, list[tuple[int, bool]]]:
    """For each row: its copies in any split, then the most similar rows of this one. True marks a copy."""
    storage, data = scope.storage, scope.data
    keys, by_row = storage.copy_keys(data), {}
    sharing = np.flatnonzero(np.isin(keys, keys[positions]) & ~data.excluded)
    texts = storage.texts(data, np.array(positions))
    nearest: list[list[tuple[int, float]]] = [[] for _ in positions]
    if not are_unsuited(storage, data):
        nearest = most_similar(storage, data, texts, scope.split, _MOST_ALIKE + 2, progress)
    for position, hits in zip(positions, nearest, strict=True):
        same_text = sharing[keys[sharing] == keys[position]][: _MOST_COPIES + 1]
        copies = [(int(row), True) for row in same_text if row != position]
        alike = [(row, False) for row, cosine in hits if keys[row] != keys[position] and cosine >= _ALIKE]
        by_row[position] = copies + alike[:_MOST_ALIKE]
    return by_row

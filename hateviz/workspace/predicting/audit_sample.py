"""A simple random sample of a pile, drawn in one pass by any number of workers.

Each row has a random key that follows from its place alone, and the sample is the rows with the lowest keys. So it is
the same whoever scored which batch, and however often.
"""

import hashlib
import json
import math
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from hateviz.errors import counted, quoted
from hateviz.formats.datasets.columns import ColumnChoice
from hateviz.formats.datasets.dataset import ImportOptions
from hateviz.formats.tables.table import Cell
from hateviz.formats.tables.write import write_table
from hateviz.naming import option
from hateviz.text.context import parts_of
from hateviz.workspace.datasets.importing import import_rows
from hateviz.workspace.predicting.pile import Batch
from hateviz.workspace.storage import Storage

DEFAULT_SIZE = 20_000
LARGEST = 1_000_000
_ENOUGH_OF_A_CLASS = 500
"""An audit labels some 50 rows of a class. Among ten times as many, the sample adds a twentieth to its margin."""


class Candidate(NamedTuple):
    key: float
    file: str
    row: int
    id: str
    text: str
    predicted: str


class Sieve:
    """A worker's. It lets through the rows that are among the lowest that this worker has seen."""

    def __init__(self, size: int) -> None:
        self._size, self._lowest = size, np.zeros(0)

    def candidates(self, batch: Batch, predicted: list[str]) -> list[Candidate]:
        if not self._size:
            return []
        place = hashlib.sha256(f"{batch.file}:{batch.start}".encode(errors="replace")).digest()
        keys = np.random.default_rng(list(place)).random(len(batch.ids))
        self._lowest = np.union1d(self._lowest, keys)[: self._size]
        return [
            Candidate(float(keys[at]), batch.file, batch.start + at + 1, batch.ids[at], batch.texts[at], predicted[at])
            for at in np.flatnonzero(keys <= self._lowest[-1]).tolist()
        ]


class AuditSample:
    def __init__(self, size: int) -> None:
        self._size, self._kept = size, list[Candidate]()

    def add(self, candidates: Iterable[Candidate]) -> None:
        self._kept += candidates
        if len(self._kept) > 2 * self._size:
            self._kept = self.rows

    @property
    def rows(self) -> list[Candidate]:
        """In random order, so that the first so many are a sample too."""
        return sorted(self._kept)[: self._size]

    def write(self, path: Path, with_context: bool) -> int:
        """A pile's ids may repeat, so each row is named for its place."""

        def cells(row: Candidate) -> list[Cell]:
            text, *turns = parts_of(row.text) if with_context else [row.text]
            return [f"{row.file}:{row.row}", row.id, text, *([list(turns)] if with_context else [])]

        return write_table(path, ["id", "original_id", "text", *["context"] * with_context], map(cells, self.rows))

    def warnings(self, predicted: Counter[str]) -> Iterator[str]:
        """`predicted` counts the whole pile's classes."""
        in_sample, total = Counter(row.predicted for row in self.rows), predicted.total()
        scarce = [name for name, n in predicted.items() if name and in_sample[name] < min(_ENOUGH_OF_A_CLASS, n / 2)]
        if scarce:
            rarest = min(scarce, key=predicted.__getitem__)
            needed = min(math.ceil(1.1 * _ENOUGH_OF_A_CLASS * total / predicted[rarest]), total, LARGEST)
            larger = f" Give {option('sample_size', needed)}." if needed > self._size else ""
            yield (
                f"The audit sample has only {in_sample[rarest]:,} of the {counted(predicted[rarest], 'row')} predicted "
                f"as {quoted(rarest)}, so an audit's intervals for that class will be too narrow for the pile.{larger}"
            )


def import_sample(storage: Storage, dataset: str, file: Path, split: str) -> None:
    """As a new, unlabelled split."""
    with file.open(encoding="utf-8") as lines:
        context = ("context",) * ("context" in json.loads(lines.readline()))
    import_rows(storage, dataset, file, ImportOptions(split, ColumnChoice("text", (), "id", "", context=context)))

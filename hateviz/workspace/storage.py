"""An open workspace: its folder, its database and its cache in memory."""

import os
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from hateviz.errors import HatevizError, quoted
from hateviz.formats.files import atomic_write
from hateviz.naming import operation
from hateviz.places import workspace_folder
from hateviz.schema import Ints
from hateviz.store import copying, datasets, rows, runs
from hateviz.store.database import Database, Transaction
from hateviz.store.datasets import Dataset
from hateviz.store.runs import Run
from hateviz.store.tables import FORMAT_VERSION
from hateviz.workspace.memory_cache import MemoryCache

DATABASE_FILE, CHECKPOINTS, RESOURCES = "hateviz.db", "checkpoints", "resources"
_LONGEST_NAME = 100


def checked_name(kind: str, name: str) -> str:
    """Names are only ever text in the database, so anything printable will do."""
    plain = name.strip()
    if not plain or len(plain) > _LONGEST_NAME or any(sign < " " or "\ud800" <= sign <= "\udfff" for sign in plain):
        raise HatevizError(
            f"{quoted(ascii(name)[1:-1])} cannot name a {kind}. Give one line of 1 to {_LONGEST_NAME} characters."
        )
    return plain


class Storage:
    def __init__(self, folder: str | os.PathLike[str] | None = None, database_url: str | None = None) -> None:
        self.folder = workspace_folder(folder)
        self.database_url = database_url or os.environ.get("HATEVIZ_DATABASE_URL") or None
        self.checkpoints, self.resources = self.folder / CHECKPOINTS, self.folder / RESOURCES
        self.cache = self.folder / "cache"
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise HatevizError(
                f"{self.folder} cannot be a workspace: {error.strerror}. Choose another folder."
            ) from error
        self.db = Database(self.database_url or self.folder / DATABASE_FILE)
        self._datasets: dict[str, Dataset] = {}
        self.cached = MemoryCache().get_or_compute
        self.models_in_memory: dict[Hashable, Any] = {}
        """Models that cannot be saved, by run."""
        self._upgrade()

    def close(self) -> None:
        self.models_in_memory.clear()
        self.db.close()

    def _upgrade(self) -> None:
        version = self.db.format_version()
        if 0 < version < FORMAT_VERSION:
            with atomic_write(self.folder / "backups" / f"format-{version}.db") as draft:
                copying.snapshot(self.db, draft)
        if version < FORMAT_VERSION:
            self.db.migrate()

    def dataset_names(self) -> list[str]:
        with self.db.read() as tx:
            return datasets.names(tx)

    def dataset(self, name: str) -> Dataset:
        with self.db.read() as tx:
            return self._load(tx, name)

    def _load(self, tx: Transaction, name: str) -> Dataset:
        data = self._datasets[name] = datasets.load(tx, name, self._datasets.get(name))
        return data

    @contextmanager
    def editing(self, dataset: Dataset | str) -> Iterator[tuple[Transaction, Dataset]]:
        """A transaction, and the dataset as it stands once no other writer has it.

        Whoever holds a `Dataset` passes that, so that a new one under the same name is not taken for it.
        """
        name = dataset if isinstance(dataset, str) else dataset.name
        with self.db.write() as tx:
            datasets.lock(tx, name)
            data = self._load(tx, name)
            if isinstance(dataset, Dataset) and data.id != dataset.id:
                raise HatevizError(f"{quoted(name)} was deleted and imported again meanwhile. Start again.")
            yield tx, data

    def runs(self, dataset: str | None = None) -> list[Run]:
        with self.db.read() as tx:
            return runs.every(tx, dataset)

    def run(self, name: str) -> Run:
        with self.db.read() as tx:
            return runs.find(tx, name)

    def checkpoint(self, run: Run) -> Path:
        if run.provenance.checkpoint is None:
            raise HatevizError(
                f"The run {quoted(run.name)} is imported predictions, and this needs its model. "
                f"Add that with {operation('add_checkpoint')}."
            )
        return self.checkpoints / Path(run.provenance.checkpoint).name

    def texts(self, data: Dataset, positions: Ints) -> list[str]:
        with self.db.read() as tx:
            return rows.texts(tx, data.id, positions)

    def ids(self, data: Dataset, positions: Ints) -> list[str]:
        with self.db.read() as tx:
            return rows.ids(tx, data.id, positions)

    def copy_keys(self, data: Dataset) -> Ints:
        def read() -> Ints:
            with self.db.read() as tx:
                return rows.copy_keys(tx, data.id)[: len(data)]

        return self.cached("keys", (data.id, data.revision), read)

    def search_text(self, data: Dataset) -> tuple[bytes, Ints]:
        """A line a row, and where each line ends."""

        def read() -> tuple[bytes, Ints]:
            with self.db.read() as tx:
                lines = rows.search_text(tx, data.id)
            return lines, np.flatnonzero(np.frombuffer(lines, np.uint8) == ord("\n"))[: len(data)]

        return self.cached("search", (data.id, data.revision), read, most=2)

"""An open workspace: its folder, its database and its cache in memory."""

import os
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from hateviz.errors import HatevizError, quoted
from hateviz.formats.datasets.dataset import Source
from hateviz.formats.files import atomic_write
from hateviz.naming import operation
from hateviz.places import workspace_folder
from hateviz.schema import Bools, Ints
from hateviz.store import copying, datasets, rows, runs
from hateviz.store.database import Database, DeletedError, Transaction
from hateviz.store.datasets import Dataset
from hateviz.store.runs import Run
from hateviz.store.tables import FORMAT_VERSION
from hateviz.text.context import Turns, in_context
from hateviz.workspace import layout
from hateviz.workspace.memory_cache import MemoryCache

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
        self.checkpoints, self.resources = self.folder / layout.CHECKPOINTS, self.folder / layout.RESOURCES
        self.cache = self.folder / layout.CACHE
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise HatevizError(
                f"{self.folder} cannot be a workspace: {error.strerror}. Choose another folder."
            ) from error
        self.db = Database(self.database_url or self.folder / layout.DATABASE_FILE)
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
            with atomic_write(layout.copy_before_upgrade(self.folder, version)) as draft:
                copying.snapshot(self.db, draft)
        if version < FORMAT_VERSION:
            self.db.migrate()

    def output_path(self, path: str | os.PathLike[str]) -> Path:
        """Every file or folder that a user asks to have written goes through this."""
        return layout.output_path(path, self.folder)

    def dataset_names(self) -> list[str]:
        with self.db.read() as tx:
            return datasets.names(tx)

    def dataset(self, dataset: Dataset | str) -> Dataset:
        """As it stands now. Pass the `Dataset` that you hold, so that a new one of its name is not taken for it."""
        with self.db.read() as tx:
            return self._load(tx, dataset)

    def _load(self, tx: Transaction, dataset: Dataset | str) -> Dataset:
        name = dataset if isinstance(dataset, str) else dataset.name
        if isinstance(dataset, Dataset) and datasets.id_of(tx, name) != dataset.id:
            raise DeletedError("dataset", name)
        data = self._datasets[name] = datasets.load(tx, name, self._datasets.get(name))
        return data

    @contextmanager
    def editing(self, dataset: Dataset | str) -> Iterator[tuple[Transaction, Dataset]]:
        """A transaction, and the dataset as it stands once no other writer has it."""
        with self.db.write() as tx:
            datasets.lock(tx, dataset if isinstance(dataset, str) else dataset.name)
            yield tx, self._load(tx, dataset)

    def runs(self, dataset: str | None = None) -> list[Run]:
        with self.db.read() as tx:
            return runs.every(tx, dataset)

    def run(self, run: Run | str) -> Run:
        """As it stands now. Pass the `Run` that you hold, so that a new one of its name is not taken for it."""
        with self.db.read() as tx:
            if isinstance(run, str):
                return runs.find(tx, run)
            for current in runs.every(tx, run.dataset):
                if current.id == run.id:
                    return current
        raise DeletedError("run", run.name)

    def checkpoint(self, run: Run) -> Path:
        if run.provenance.checkpoint is None:
            raise HatevizError(
                f"The run {quoted(run.name)} is imported predictions, and this needs its model. "
                f"Add that with {operation('add_checkpoint')}."
            )
        folder = self.checkpoints / Path(run.provenance.checkpoint).name
        if not folder.is_dir():
            self.run(run)  # refuses if that is because the run was deleted
        return folder

    def texts(self, data: Dataset, positions: Ints) -> list[str]:
        with self.db.read() as tx:
            return rows.texts(tx, data.id, positions)

    def context_source(self, data: Dataset) -> Source | None:
        """The dataset's first file that came with context."""

        def read() -> list[Source]:
            with self.db.read() as tx:
                return [source for source in rows.sources(tx, data.id).values() if source.context]

        return next(iter(self.cached("context", (data.id, data.revision), read, most=8)), None)

    def appended(self, data: Dataset) -> Bools:
        """The rows that joined a split which was there."""
        with self.db.read() as tx:
            sources = rows.sources(tx, data.id)
        starts = [start for start, source in sources.items() if source.appended]
        return np.isin(rows.source_of(sources, np.arange(len(data))), starts)

    def contexts(self, data: Dataset, positions: Ints) -> list[Turns]:
        if not self.context_source(data):
            return [[] for _ in range(len(positions))]
        with self.db.read() as tx:
            return rows.contexts(tx, data.id, positions)

    def inputs(self, data: Dataset, positions: Ints, with_context: bool) -> list[str]:
        """What a model is given for these rows."""
        texts = self.texts(data, positions)
        if not with_context:
            return texts
        pairs = zip(texts, self.contexts(data, positions), strict=True)
        return [in_context(text, (turn for _, turn in turns)) for text, turns in pairs]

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

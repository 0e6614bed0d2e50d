"""The texts to predict: one file, or every table in a folder, as a stream of batches."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

from hateviz.errors import HatevizError, counted, listed
from hateviz.formats.datasets.columns import ColumnChoice
from hateviz.formats.datasets.texts import ContextColumns, text_batches
from hateviz.formats.files import existing_file
from hateviz.formats.tables.read import SUFFIXES, NoRowsError
from hateviz.formats.tables.table import ReadOptions
from hateviz.progress import Progress

_HIDDEN = (".", "_", "~$")
"""Spark and Arrow keep their own files under the first two, and Excel its locks under the last."""


class Batch(NamedTuple):
    """Consecutive rows of one file. It is plain enough to travel as JSON."""

    file: str
    start: int
    """How many rows of the file came before."""
    ids: list[str]
    texts: list[str]
    done: float
    """The share of the pile's bytes that has been read."""
    warnings: list[str]


def _files_under(folder: Path) -> list[Path]:
    def refuse(error: OSError) -> None:
        raise HatevizError(f"{error.filename} cannot be read. Check its permissions.")

    files = []
    for parent, folders, names in os.walk(folder, onerror=refuse):
        folders[:] = [name for name in folders if not name.startswith(_HIDDEN)]
        files += [Path(parent, name) for name in names if not name.startswith(_HIDDEN)]
        files += [path for name in folders if (path := Path(parent, name)).is_symlink()]  # to be named as not read
    return sorted(files)


@dataclass(frozen=True)
class Pile:
    source: Path
    reading: ReadOptions
    columns: ColumnChoice
    context: ContextColumns | None = None
    files: list[Path] = field(default_factory=list)

    @property
    def is_folder(self) -> bool:
        return self.files != [self.source]

    @cached_property
    def _bounds(self) -> list[float]:
        sizes = list(accumulate((file.stat().st_size for file in self.files), initial=0))
        return [size / max(sizes[-1], 1) for size in sizes]

    def _name(self, file: Path) -> str:
        return file.relative_to(self.source).as_posix() if self.is_folder else file.name

    def opened(self, warnings: list[str], progress: Progress) -> "Pile":
        """With its files. Each one's start is read now, so that a wrong column is refused before hours of work."""
        if not self.source.is_dir():
            return replace(self, files=[existing_file(self.source)])
        every = _files_under(self.source)
        tables = replace(self, files=[file for file in every if file.suffix.lower() in SUFFIXES and file.is_file()])
        with_rows = []
        for index, file in enumerate(tables.files):
            progress(index / len(tables.files), "Checking the files")
            if file.stat().st_size and next(tables.batches_of(index), None):
                with_rows.append(file)
        if not with_rows:
            raise HatevizError(f"{self.source} has no file with rows whose name ends in {', '.join(SUFFIXES)}.")
        for cause, files in (
            ("no rows", {*tables.files} - {*with_rows}),
            ("another format", {*every} - {*tables.files}),
        ):
            if files:
                names = listed(map(tables._name, sorted(files)))
                warnings.append(f"Not predicted, for having {cause}: {counted(len(files), 'file')}, {names}.")
        return replace(self, files=with_rows)

    def batches_of(self, index: int) -> Iterator[Batch]:
        """Of one file. They are the same wherever they are read, so that scores cannot depend on that."""
        file, name, warnings, start = self.files[index], self._name(self.files[index]), list[str](), 0
        done = [self._bounds[index]]
        progress = Progress(lambda update: done.append(update.fraction)).between(done[0], self._bounds[index + 1])
        prefix = f"{name}:" if self.is_folder else None
        try:
            for ids, texts in text_batches(file, self.reading, self.columns, progress, warnings, self.context, prefix):
                yield Batch(name, start, ids, texts, done[-1], list(warnings))
                start += len(ids)
        except HatevizError as error:
            if not self.is_folder:
                raise
            if not isinstance(error, NoRowsError):
                raise HatevizError(f"In {file.parent}: {error}") from error

    def batches(self) -> Iterator[Batch]:
        for index in range(len(self.files)):
            yield from self.batches_of(index)

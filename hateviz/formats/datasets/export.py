"""Stored rows back in the shape that they came in, with today's labels."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from hateviz.errors import HatevizError
from hateviz.formats.datasets.columns import split_name
from hateviz.formats.datasets.dataset import Source
from hateviz.formats.files import atomic_write
from hateviz.formats.tables.table import Cell, cell_text, name_key
from hateviz.schema import DEV, NOT_APPLICABLE, Task, Tasks


@dataclass(slots=True)
class StoredRow:
    source: int
    split: str
    cells: list[Cell]
    imported: Sequence[int]
    current: Sequence[int]
    """Both in the order of the tasks."""


def _spell(task: Task, label: int, source: Source) -> Cell:
    usual = source.spellings.get(task.name, {})
    if str(label) in usual:
        return usual[str(label)]
    if label == NOT_APPLICABLE and task.fallback is not None:
        return _spell(task, task.fallback, source)
    name = task.class_name(label)
    others = [cell for cell in usual.values() if cell is not None]
    if name is not None and name.isdecimal() and others and not isinstance(others[0], str):
        return type(others[0])(int(name))  # a class that this file lacks, typed like those it has
    return name


class Exporter:
    def __init__(
        self, tasks: Tasks, sources: dict[int, Source], with_text: bool = True, with_split: bool = False
    ) -> None:
        self._tasks, self._sources = tasks, sources
        self.columns: list[str] = []
        self._places = {key: self._place(source.columns) for key, source in sources.items()}
        self._text = self._shared([(key, source.text) for key, source in sources.items()], "text")
        self._labels = [
            self._shared([(k, s.labels[task.name]) for k, s in sources.items() if task.name in s.labels], task.name)
            for task in tasks
        ]
        holders = [(key, source.split) for key, source in sources.items() if source.split is not None]
        self._split = self._shared(holders, "split") if with_split or holders or len(sources) > 1 else None
        self._drop_unused(with_text)

    def _place(self, columns: Sequence[str]) -> list[int]:
        """Where one file's columns go. Files share a column when the names match."""
        places: list[int] = []
        for column in columns:
            same = (
                i for i, known in enumerate(self.columns) if name_key(known) == name_key(column) and i not in places
            )
            places.append(next(same, len(self.columns)))
            if places[-1] == len(self.columns):
                self.columns.append(column)
        return places

    def _shared(self, holders: Sequence[tuple[int, int]], name: str) -> int:
        """One column for a role, whatever each file called it."""
        if not holders:
            self.columns.append(name)
            return len(self.columns) - 1
        place = self._places[holders[0][0]][holders[0][1]]
        for key, column in holders:
            places = self._places[key]
            if place in places:
                places[places.index(place)] = places[column]
            places[column] = place
        return place

    def _drop_unused(self, with_text: bool) -> None:
        used = {place for places in self._places.values() for place in places} | {*self._labels, self._split}
        self._written = [
            place for place in range(len(self.columns)) if place in used and (with_text or place != self._text)
        ]
        self.header = [self.columns[place] for place in self._written]

    def rows(self, stored: Iterable[StoredRow]) -> Iterator[list[Cell]]:
        for row in stored:
            source = self._sources[row.source]
            cells: list[Cell] = [None] * len(self.columns)
            for place, cell in zip(self._places[row.source], row.cells, strict=True):
                cells[place] = cell
            for task, place, imported, current in zip(
                self._tasks, self._labels, row.imported, row.current, strict=True
            ):
                if current != imported or task.name not in source.labels:
                    cells[place] = _spell(task, current, source)
            if self._split is not None and split_name(cell_text(cells[self._split])) != row.split:
                cells[self._split] = row.split
            yield [cells[place] for place in self._written]


def write_tweeteval(folder: Path, task: Task, sources: dict[int, Source], stored: Iterable[StoredRow]) -> None:
    codes = task.codes or tuple(map(str, range(len(task.classes))))
    files = {"mapping.txt": [f"{code}\t{name}" for code, name in zip(codes, task.classes, strict=False)]}
    for row in stored:
        stem = "val" if row.split == DEV else row.split
        text = cell_text(row.cells[sources[row.source].text])
        if "\n" in text or not stem.replace("-", "_").isidentifier():
            raise HatevizError("The TweetEval layout cannot hold these texts or split names. Export to a .csv file.")
        files.setdefault(f"{stem}_text.txt", []).append(text)
        files.setdefault(f"{stem}_labels.txt", []).append(codes[row.current[0]] if row.current[0] >= 0 else "")
    with atomic_write(folder) as draft:
        draft.mkdir()
        for name, lines in files.items():
            (draft / name).write_text("".join(line + "\n" for line in lines), encoding="utf-8", newline="")

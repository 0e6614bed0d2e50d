"""Stored rows back in the shape that they came in, with today's labels."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from hateviz.errors import HatevizError, quoted
from hateviz.formats.datasets.columns import split_name
from hateviz.formats.datasets.dataset import Source
from hateviz.formats.files import atomic_write
from hateviz.formats.redaction import holds_text, is_distinctive
from hateviz.formats.tables.cells import as_date, plain_cell
from hateviz.formats.tables.layout import Layout
from hateviz.formats.tables.table import Cell, cell_text, name_key
from hateviz.schema import DEV, NOT_APPLICABLE, Task, Tasks


@dataclass(slots=True)
class StoredRow:
    source: int
    index: int
    """Among its source's rows."""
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
    if name is not None and name.isdecimal() and others and isinstance(others[0], int | float):
        return type(others[0])(int(name))  # a class that this file lacks, typed like those it has
    return name


class _Role(NamedTuple):
    """Files share a column of the export where theirs have the same role."""

    kind: str
    name: str = ""
    """A task's, or another column's."""
    repeat: int = 0


_TEXT, _SPLIT = _Role("text"), _Role("split")


def _roles(source: Source, tasks: Tasks, shares_split: bool) -> list[_Role]:
    labels = {source.labels[task.name]: task.name for task in tasks if task.name in source.labels}
    # A task that was named after an empty column fills it.
    empty = {name_key(source.columns[column]): column for column in source.layout.empty_columns}
    labels |= {empty[key]: t.name for t in tasks if t.name not in source.labels and (key := name_key(t.name)) in empty}
    known = {column: _Role("label", task) for column, task in labels.items()} | {source.text: _TEXT}
    if shares_split and source.split is not None:
        known.setdefault(source.split, _SPLIT)
    seen: Counter[str] = Counter()
    roles = []
    for column, key in enumerate(map(name_key, source.columns)):
        roles.append(known.get(column) or _Role("other", key, seen[key]))
        seen[key] += column not in known
    return roles


class Exporter:
    """Lays the rows of one or more files out as one table, for a file of this format."""

    def __init__(
        self,
        tasks: Tasks,
        sources: dict[int, Source],
        format: str,
        with_split: bool = False,
        left_out: Collection[tuple[int, int]] = (),
    ) -> None:
        """`left_out` has columns, each as its source's key and its place there."""
        self._tasks, self._sources, self._format = tasks, sources, format
        self.warnings: list[str] = []
        # A split column is shared unless a file has one of that name which says something else.
        split_names = {name_key(s.columns[s.split]) for s in sources.values() if s.split is not None}
        shares_split = not any(
            name_key(name) in split_names and column != source.split
            for source in sources.values()
            for column, name in enumerate(source.columns)
        )
        roles = {key: _roles(source, tasks, shares_split) for key, source in sources.items()}
        dropped = {roles[key][column] for key, column in left_out}
        self._origins: dict[_Role, tuple[Source, int] | None] = {}
        for key, source in sources.items():
            for column, role in enumerate(roles[key]):
                if role not in dropped:
                    self._origins.setdefault(role, (source, column))
        added = [_Role("label", task.name) for task in tasks] + [_SPLIT] * (with_split or len(sources) > 1)
        self._origins |= {role: None for role in added if role not in self._origins}
        self._place = {role: place for place, role in enumerate(self._origins)}
        self._places = {key: [self._place.get(role, -1) for role in roles[key]] for key in sources}
        self.header = self._name_columns()

    def _name_columns(self) -> list[str]:
        """No two columns have one name, unless they came so. The user's own keep theirs."""
        names = {
            role: origin[0].columns[origin[1]] if origin else role.name or role.kind
            for role, origin in self._origins.items()
        }

        def rank(role: _Role) -> int:
            origin = self._origins[role]
            is_renamed_task = origin and role.kind == "label" and origin[0].columns.count(names[role]) > 1
            return 2 if not origin else 1 if is_renamed_task else 0

        taken: set[str] = set()
        keys = set(map(name_key, (name for role, name in names.items() if self._origins[role])))
        for role in sorted(names, key=rank):
            name = first = names[role]
            while not role.repeat and (name in taken or (rank(role) == 2 and name_key(name) in keys)):
                name = f"hateviz_{name}" if role == _SPLIT else f"{name}_{'label' if role.kind == 'label' else '2'}"
            if name != first:
                what = {"label": f"the task {quoted(role.name)}", "split": "the split"}.get(role.kind, "the later one")
                self.warnings.append(
                    f"Two columns would be called {quoted(first)}, so {what} is written as {quoted(name)}."
                )
            names[role] = name
            taken.add(name)
        return list(names.values())

    def layout(self, as_it_came: bool) -> Layout:
        """A column keeps its style in its own format. Title rows and the like need one file, and its whole rows."""
        first = next(iter(self._sources.values()))
        columns = {
            place: origin[0].layout.columns[origin[1]]
            for place, origin in enumerate(self._origins.values())
            if origin and origin[0].dialect.format == self._format and origin[1] in origin[0].layout.columns
        }
        if first.dialect.format != self._format:
            return Layout(columns=columns)
        if as_it_came and len(self._sources) == 1:
            return replace(first.layout, columns=columns)
        metadata = first.layout.arrow_metadata if as_it_came else ""
        return Layout(
            columns=columns, unquoted=first.layout.unquoted, sheet=first.layout.sheet, arrow_metadata=metadata
        )

    def rows(self, stored: Iterable[StoredRow], layout: Layout) -> Iterator[list[Cell]]:
        labels, split = [self._place[_Role("label", task.name)] for task in self._tasks], self._place.get(_SPLIT)
        restorers = {key: _restorers(source, self._format) for key, source in self._sources.items()}
        for row in stored:
            source, places = self._sources[row.source], self._places[row.source]
            cells: list[Cell] = [None] * (len(self.header) + 1)  # the last takes what is left out
            for place, cell in zip(places, row.cells, strict=True):
                cells[place] = cell
            for task, place, imported, current in zip(self._tasks, labels, row.imported, row.current, strict=True):
                if current != imported or task.name not in source.labels:
                    cells[place] = _spell(task, current, source)
            if split is not None and split_name(cell_text(cells[split])) != row.split:
                cells[split] = row.split
            for column, restore in restorers[row.source].items():
                cells[places[column]] = restore(cells[places[column]], row.index)
            if layout.gaps:
                yield from ([] for _ in range(layout.gap_above(row.index)))
            cells.pop()
            yield cells


def _restorers(source: Source, format: str) -> dict[int, Callable[[Cell, int], Any]]:
    """For the columns that need it, what turns a row's stored cell into the value that this format is given."""
    styles = source.layout.columns
    typed_columns = [column for column, style in styles.items() if style.arrow_field]
    if format not in ("xlsx", "parquet"):
        return dict.fromkeys(typed_columns, lambda cell, _: plain_cell(cell))  # no other format has NaN
    if typed_columns:
        from hateviz.formats.tables.parquet import column_types, typed  # slow to import

        def of_type(kind: Any) -> Callable[[Cell, int], Any]:
            return lambda cell, _: typed(cell, kind)

        return {column: of_type(kind) for column, kind in column_types(source.layout).items()}

    def dates_but(text_rows: set[int]) -> Callable[[Cell, int], Any]:
        return lambda cell, row: cell if row in text_rows else as_date(cell)

    return {column: dates_but(set(style.text_rows)) for column, style in styles.items() if style.has_dates}


def columns_with_text(sources: dict[int, Source], rows: Iterable[tuple[int, list[Cell]]]) -> set[tuple[int, int]]:
    """The columns of text and context, and any other that gives one away. A one-word text may match by chance."""
    holders = {(key, column) for key, source in sources.items() for column in (source.text, *source.context)}
    chance_matches: Counter[tuple[int, int]] = Counter()
    sizes: Counter[int] = Counter()
    exempt = {key: {source.split, *source.labels.values()} for key, source in sources.items()}
    for key, cells in rows:
        text = cell_text(cells[sources[key].text])
        turns = [turn for _, turn in sources[key].context_of(cells) if is_distinctive(turn)]
        sizes[key] += 1
        for column, cell in enumerate(cells):
            if column in exempt[key] or (key, column) in holders:
                continue
            if any(holds_text(cell, turn) for turn in turns):
                holders.add((key, column))
            elif holds_text(cell, text):
                chance_matches[key, column] += 1
                if is_distinctive(text):
                    holders.add((key, column))
    return holders | {column for column, count in chance_matches.items() if 2 * count >= sizes[column[0]]}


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

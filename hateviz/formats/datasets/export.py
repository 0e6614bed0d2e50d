"""Stored rows back in the shape that they came in, with today's labels."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from hateviz.errors import HatevizError, listed, quoted
from hateviz.formats.datasets.columns import split_name
from hateviz.formats.datasets.dataset import Source
from hateviz.formats.datasets.labels import label_key
from hateviz.formats.datasets.shapes import lists, vote_lines
from hateviz.formats.datasets.shapes.answers import Placement
from hateviz.formats.files import atomic_write
from hateviz.formats.redaction import holds_text, is_distinctive
from hateviz.formats.tables.cells import as_date, plain_cell
from hateviz.formats.tables.label_studio import CHOICES
from hateviz.formats.tables.layout import LABEL_STUDIO, ColumnStyle, Layout
from hateviz.formats.tables.table import Cell, cell_text, is_blank, name_key
from hateviz.schema import DEV, NOT_APPLICABLE, UNLABELLED, Task, Tasks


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
    line: int | None = None
    """With one vote a line, the place in the file of the line that these cells are."""
    id: str = ""
    """For an appended row that came without one."""


def as_lines(stored: Iterable[StoredRow], sources: dict[int, Source]) -> list[StoredRow]:
    """Each row of a file with one vote a line as its lines, in the file's order."""
    lines = []
    for row in stored:
        per_vote = sources[row.source].per_vote
        for cells in vote_lines.lines_of(row.cells, per_vote) if per_vote else [row.cells]:
            line = cells[-1] if per_vote else row.index
            lines.append(replace(row, cells=cells, line=line))
    return sorted(lines, key=lambda row: (row.source, row.line))


def _placements(source: Source, tasks: Tasks) -> dict[str, Placement]:
    """Those that can still hold their task. Lists can hold a label that a later file brought, too."""
    sets = {task.label_set: placed for task in tasks if (placed := source.placements.get(task.name)) and task.label_set}
    placements = {}
    for task in tasks:
        placement, sibling = source.placements.get(task.name), sets.get(task.label_set or "")
        if not placement and sibling and sibling.kind == "member" and task.name not in source.labels:
            placement = replace(sibling, value=task.name, heading=task.name)
        if placement and (len(task.classes) == 2 or placement.kind == "votes"):
            placements[task.name] = placement
    return placements


def _corrected(cell: Cell, task: Task, label: int, placement: Placement) -> Cell:
    """A list or a count, with this task's label in it."""
    if placement.kind == "count":
        count, example = label * placement.value, placement.example
        if label < 0 or not isinstance(example, str):
            return None if label < 0 else type(example)(count)
        return f"{count}.0" if example.endswith(".0") else str(count)
    values = lists.items(cell, placement.separator)
    keys, key = list(map(label_key, values)), label_key(placement.value)
    value = placement.value if task.name == placement.heading else task.name
    if key in keys:
        at = keys.index(key)
        values = [*values[:at], *[value] * (label == 1), *values[at + 1 :]]
    else:
        values = [*values, value] if label == 1 else values
    is_same = list(map(label_key, values)) == keys and (label != 0 or not is_blank(cell))
    return cell if is_same else lists.cell_like(placement.example, values, placement.separator)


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
        corrected: Collection[str] = (),
    ) -> None:
        """`left_out` has columns, each as its source's key and its place there. `corrected` has tasks."""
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
        # Appended rows take their place in the table of the others, and do not make it one of several files.
        self._files = [key for key, source in sources.items() if not source.appended] or list(sources)[:1]
        id_role = next((roles[key][column] for key in self._files if (column := sources[key].id) is not None), None)
        for key, source in sources.items():
            if source.appended and id_role and id_role not in roles[key] and source.id not in (None, source.text):
                roles[key] = [id_role if column == source.id else role for column, role in enumerate(roles[key])]
        dropped = {roles[key][column] for key, column in left_out}
        dropped |= {roles[key][-1] for key, source in sources.items() if source.per_vote}
        self._placements = {key: _placements(source, tasks) for key, source in sources.items()}
        self._origins: dict[_Role, tuple[Source, int] | None] = {}
        for key, source in sources.items():
            for column, role in enumerate(roles[key]):
                if role not in dropped:
                    self._origins.setdefault(role, (source, column))
        self._beside_votes: set[str] = set()
        added = [_Role("label", task.name) for task in tasks if self._needs_column(task.name, task.name in corrected)]
        added += [_SPLIT] * (with_split or len(self._files) > 1 or (len(sources) > 1 and not shares_split))
        self._origins |= {role: None for role in added if role not in self._origins}
        self._place = {role: place for place, role in enumerate(self._origins)}
        self._places = {key: [self._place.get(role, -1) for role in roles[key]] for key in sources}
        self._id_place = self._place.get(id_role, -1) if id_role and id_role != _TEXT else -1
        self.header = self._name_columns()
        if beside := [self.header[self._place[role]] for role in added if role.name in self._beside_votes]:
            self.warnings.append(f"The votes are written as they came, and today's labels in {listed(beside)}.")

    @property
    def has_ids(self) -> bool:
        """Whether every row's id is in one of its columns."""
        return all(s.id is not None or (s.appended and self._id_place >= 0) for s in self._sources.values())

    def _needs_column(self, task: str, is_corrected: bool) -> bool:
        """Lists and counts hold their own corrections. Votes cannot."""
        kinds = {placed[task].kind if task in placed else "" for placed in self._placements.values()}
        if "count" in kinds and is_corrected:
            self.warnings.append(f"A corrected count of {quoted(task)} is written as all of the votes, or as none.")
        if "votes" in kinds and is_corrected:
            self._beside_votes.add(task)
        return "" in kinds or task in self._beside_votes

    def _name_columns(self) -> list[str]:
        """No two columns have one name, unless they came so. The user's own keep theirs."""
        names = {
            role: origin[0].columns[origin[1]] if origin else role.name or role.kind
            for role, origin in self._origins.items()
        }
        for role in names:
            if not self._origins[role] and role.name in self._beside_votes - {"label"}:
                names[role] = f"{role.name}_label"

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
        if as_it_came and {self._sources[key].layout.shape for key in self._files} == {LABEL_STUDIO}:
            added = (self._place[role] for role, origin in self._origins.items() if role.kind == "label" and not origin)
            return Layout(columns=columns | {place: ColumnStyle(part=CHOICES) for place in added}, shape=LABEL_STUDIO)
        if as_it_came and len(self._sources) == 1:
            return replace(first.layout, columns=columns)
        if as_it_came and len(self._files) == 1:  # an appended id may repeat one, so it cannot be a key
            return replace(first.layout, columns=columns, shape="")
        metadata = first.layout.arrow_metadata if as_it_came else ""
        return Layout(
            columns=columns, unquoted=first.layout.unquoted, sheet=first.layout.sheet, arrow_metadata=metadata
        )

    def rows(self, stored: Iterable[StoredRow], layout: Layout) -> Iterator[list[Cell]]:
        labels = [self._place.get(_Role("label", task.name), -1) for task in self._tasks]
        split = self._place.get(_SPLIT)
        restorers = {key: _restorers(source, self._format) for key, source in self._sources.items()}
        for row in stored:
            source, places = self._sources[row.source], self._places[row.source]
            placements, line = self._placements[row.source], row.index if row.line is None else row.line
            cells: list[Cell] = [None] * (len(self.header) + 1)  # the last takes what is left out
            for place, cell in zip(places, row.cells, strict=True):
                cells[place] = cell
            if row.id:
                cells[self._id_place] = row.id
            for task, place, imported, current in zip(self._tasks, labels, row.imported, row.current, strict=True):
                placement = placements.get(task.name)
                is_renamed = placement and placement.heading not in ("", task.name)
                if placement and placement.column is not None and (current != imported or is_renamed):
                    at = places[placement.column]
                    was_unlabelled = current != imported == UNLABELLED and task.name in source.placements
                    is_mark = was_unlabelled and cells[at] is row.cells[placement.column]  # such as NA
                    cells[at] = _corrected(None if is_mark else cells[at], task, current, placement)
                if place >= 0 and (current != imported or task.name not in source.labels):
                    cells[place] = _spell(task, current, source)
            if split is not None and split_name(cell_text(cells[split])) != row.split:
                cells[split] = row.split
            for column, restore in restorers[row.source].items():
                cells[places[column]] = restore(cells[places[column]], line)
            if layout.gaps and row.source == self._files[0]:
                yield from ([] for _ in range(layout.gap_above(line)))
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
    exempt = {key: {source.split, *source.label_columns} for key, source in sources.items()}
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

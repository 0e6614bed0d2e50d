"""Which column is the text, the id, the split and the labels."""

import re
from dataclasses import dataclass

from hateviz.errors import HatevizError, listed, quoted
from hateviz.formats.datasets.labels import label_key
from hateviz.formats.tables.table import TEXT_NAMES, Table, cell_text, name_key
from hateviz.naming import option
from hateviz.schema import DEV, TEST, TRAIN, Task, Tasks

ID_NAMES = ("id", "id_str", "tweet_id", "post_id", "comment_id", "rewire_id", "case_id", "row_id", "uid")
SPLIT_NAMES = ("split", "partition", "subset")
LABEL_NAMES = ("label", "labels", "label_gold", "gold_label", "gold", "class", "annotation", "category", "y")

_SPLIT_ALIASES = {"val": DEV, "valid": DEV, "validation": DEV, "development": DEV, "training": TRAIN, "testing": TEST}
_MOST_CLASSES_TO_GUESS = 20

HATEVAL = (
    Task("HS", ("0", "1")),
    Task("TR", ("0", "1"), "HS", ((1,), (1,)), fallback=0),
    Task("AG", ("0", "1"), "HS", ((1,), (1,)), fallback=0),
)
OLID = (
    Task("subtask_a", ("NOT", "OFF")),
    Task("subtask_b", ("TIN", "UNT"), "subtask_a", ((1,), (1,))),
    Task("subtask_c", ("IND", "GRP", "OTH"), "subtask_b", ((0,), (0,), (0,))),
)


@dataclass(frozen=True)
class ColumnChoice:
    """What the user has named. None is left to the guess; an empty value says that there is none."""

    text: str | None = None
    labels: tuple[str, ...] | None = None
    id: str | None = None
    split: str | None = None


@dataclass(frozen=True)
class Columns:
    text: int
    labels: tuple[int, ...]
    id: int | None
    split: int | None


def split_name(name: str) -> str:
    plain = " ".join(name.split())
    return _SPLIT_ALIASES.get(plain.lower()) or (plain.lower() if plain.lower() in (TRAIN, DEV, TEST) else plain)


def split_in_file_name(name: str) -> str | None:
    words = {split_name(word) for word in re.split(r"[^a-z]+", name.lower())} & {TRAIN, DEV, TEST}
    return words.pop() if len(words) == 1 else None


def layout_tasks(table: Table, columns: Columns) -> Tasks:
    """The tasks of a known layout, whose nesting a small file could not show."""
    named = {name_key(table.columns[column]) for column in columns.labels}
    for layout in (HATEVAL, OLID):
        tasks = tuple(task for task in layout if name_key(task.name) in named)
        has_parents = all(task.parent is None or name_key(task.parent) in named for task in tasks)
        if len(tasks) == len(named) > 1 and has_parents:
            return tasks
    return ()


def choose_columns(table: Table, choice: ColumnChoice, known: Tasks) -> Columns:
    def optional(name: str | None, usual: tuple[str, ...], argument: str) -> int | None:
        if name is None:
            return table.find(*usual)
        return table.require(name, f"Correct {option(argument)}.") if name else None

    row_id = optional(choice.id, ID_NAMES, "id")
    split = _guess_split(table) if choice.split is None else optional(choice.split, (), "split_column")
    named = tuple(dict.fromkeys(table.require(name, f"Correct {option('label')}.") for name in choice.labels or ()))
    text = optional(choice.text or None, TEXT_NAMES, "text")
    if text is None:
        text = _guess_text(table, {row_id, split, *named})
    labels = named if choice.labels is not None else _guess_labels(table, {text, row_id, split}, known)
    if text in labels:
        raise HatevizError(
            f"{quoted(table.columns[text])} cannot be both the text and a label. "
            f"Correct {option('text')} or {option('label')}."
        )
    for column in labels:
        if label_key(table.columns[column]) in {label_key(row[column]) for row in table.rows[:1000]} - {""}:
            raise HatevizError(
                f"{table.name}: the heading {quoted(table.columns[column])} is also a label further down.\n"
                f"Give {option('header', False)} if the first line is a row, or remove the repeated header."
            )
    return Columns(text, labels, row_id, split)


def _guess_split(table: Table) -> int | None:
    """`subset` and `partition` also name sources and topics, so they count only if they hold a usual split's name."""
    if (column := table.find(SPLIT_NAMES[0])) is not None or (column := table.find(*SPLIT_NAMES)) is None:
        return column
    name = table.columns[column]
    if {split_name(cell) for cell in set(table.texts(column))} & {TRAIN, DEV, TEST}:
        return column
    table.warnings.append(
        f"{table.name}: {quoted(name)} names neither train, dev nor test, so it was not taken as the split. "
        f"{option('split_column', name)} takes it."
    )
    return None


def _guess_text(table: Table, taken: set[int | None]) -> int:
    top = table.rows[:1000]
    spaces = {
        column: sum(cell_text(row[column]).strip().count(" ") for row in top) / len(top)
        for column in range(len(table.columns))
        if column not in taken
    }
    enough = max([2.0, *spaces.values()]) / 2
    wordy = [column for column, mean in spaces.items() if mean >= enough]
    if len(wordy) != 1:
        raise HatevizError(
            f"{table.name} has no column that is clearly the text, among {listed(table.columns, 12)}. "
            f"Name it with {option('text')}."
        )
    if table.columns[wordy[0]].count(" ") >= 4:
        raise HatevizError(
            f"{table.name}: the first line looks like a row, not a header. "
            f"Give {option('header', False)}, or {option('text')}."
        )
    table.warnings.append(
        f"{table.name}: {quoted(table.columns[wordy[0]])} was taken as the text. {option('text')} names another column."
    )
    return wordy[0]


def _guess_labels(table: Table, taken: set[int | None], known: Tasks) -> tuple[int, ...]:
    for tasks in (known, HATEVAL, OLID):
        named = [column for task in tasks if (column := table.find(task.name)) is not None]
        if named and (tasks is known or table.find(tasks[0].name) is not None):
            return tuple(named)
    if (usual := table.find(*LABEL_NAMES)) is not None:
        return (usual,)
    free = [column for column in range(len(table.columns)) if column not in taken]
    prefixed = tuple(column for column in free if re.match(r"label_\D", name_key(table.columns[column])))
    if prefixed:
        return prefixed
    most = min(_MOST_CLASSES_TO_GUESS, max(2, len(table.rows) // 2))
    few = [column for column in free if 2 <= len({label_key(cell) for cell in table.cells(column)} - {""}) <= most]
    if len(few) > 1:
        raise HatevizError(
            f"{table.name}: the labels could be in {listed(table.columns[c] for c in few)}. "
            f"Choose with {option('label')}."
        )
    taken_as = (
        f"{quoted(table.columns[few[0]])} was taken as the label"
        if few
        else "no label column was found, so the rows are unlabelled"
    )
    table.warnings.append(f"{table.name}: {taken_as}. {option('label')} names a column.")
    return tuple(few)

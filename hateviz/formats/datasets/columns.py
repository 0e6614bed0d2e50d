"""Which column is the text, the id, the split and the labels."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import combinations

from hateviz.errors import HatevizError, listed, quoted
from hateviz.formats.datasets.labels import as_number, label_key
from hateviz.formats.tables.table import TEXT_NAMES, Cell, Table, cell_text, name_key
from hateviz.naming import option
from hateviz.schema import DEV, TEST, TRAIN, Task, Tasks

ID_NAMES = ("id", "id_str", "tweet_id", "post_id", "comment_id", "rewire_id", "case_id", "row_id", "uid")
SPLIT_NAMES = ("split", "partition", "subset")
LABEL_NAMES = ("label", "labels", "label_gold", "gold_label", "gold", "class", "annotation", "category", "y")

_SPLIT_ALIASES = {"val": DEV, "valid": DEV, "validation": DEV, "development": DEV, "training": TRAIN, "testing": TEST}
_MOST_CLASSES_TO_GUESS = 20
_UNSPACED_WORD = re.compile("[\u3040-\u30ff\u3400-\u9fff]{1,2}|[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff]{1,4}")
"""About a word of a script that is written without spaces."""
_LETTER = re.compile(r"[^\W\d_]")
_ROLES = {"text": "the text", "label": "a label", "votes": "votes", "context": "context"}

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
    votes: tuple[str, ...] = ()
    annotator: str | None = None
    item: tuple[str, ...] = ()
    context: tuple[str, ...] = ()


@dataclass(frozen=True)
class Columns:
    text: int
    labels: tuple[int, ...]
    id: int | None
    split: int | None
    votes: tuple[int, ...] = ()
    annotator: int | None = None
    item: tuple[int, ...] = ()
    context: tuple[int, ...] = ()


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

    def several(names: Iterable[str], argument: str) -> tuple[int, ...]:
        return tuple(dict.fromkeys(table.require(name, f"Correct {option(argument)}.") for name in names))

    row_id = optional(choice.id, ID_NAMES, "id") if choice.id is not None or table.hints.id is None else table.hints.id
    split = _guess_split(table) if choice.split is None else optional(choice.split, (), "split_column")
    named, context = several(choice.labels or (), "label"), several(choice.context, "context")
    votes = several((column for name in choice.votes for column in _with_prefix(table, name)), "votes")
    annotator, item = optional(choice.annotator or "", (), "annotator_column"), several(choice.item, "item")
    if not votes and (item or annotator is not None):
        raise HatevizError(
            f"{option('item' if item else 'annotator_column')} is for votes. Name their columns with {option('votes')}."
        )
    text = optional(choice.text or None, TEXT_NAMES, "text")
    if text is None or (text in context and not choice.text):
        text = _guess_text(table, {row_id, split, annotator, *named, *votes, *context, *table.hints.labels})
    is_guessed = choice.labels is None and not votes
    labels = _guess_labels(table, {text, row_id, split, *context}, known) if is_guessed else named
    roles = {"text": {text}, "label": {*labels}, "votes": {*votes}, "context": {*context}}
    for (one, columns), (other, others) in combinations(roles.items(), 2):
        if shared := columns & others:
            raise HatevizError(
                f"{quoted(table.columns[min(shared)])} cannot be both {_ROLES[one]} and {_ROLES[other]}. "
                f"Correct {option(one)} or {option(other)}."
            )
    for column in (*labels, *votes) if table.dialect.format in ("csv", "tsv", "xlsx") else ():
        _check_header(table, text, column, is_guessed)
    return Columns(text, labels, row_id, split, votes, annotator, item, context)


def _with_prefix(table: Table, name: str) -> list[str]:
    """Where no column has that name, `abuse` stands for `abuse.mild`, `abuse.strong` and so on."""
    columns = [column for column in table.columns if re.match(rf"{re.escape(name)}[._:=]", column)]
    return columns if columns and table.find(name) is None else [name]


def _check_header(table: Table, text: int, column: int, is_guessed: bool) -> None:
    """A column may be named as one of its classes. But then the first line may be a row, or the header repeated."""
    heading, text_heading = table.columns[column], table.columns[text]
    twins = [row for row in table.rows[:1000] if label_key(row[column]) == label_key(heading) != ""]
    if not twins or not table.layout.has_header:
        return
    fault = f"{table.name}: the heading {quoted(heading)} is also a label further down."
    fix = f"Give {option('header', False)} if the first line is a row"
    if any(row[text] == text_heading for row in twins) or (is_guessed and not re.fullmatch(r"\w{1,20}", text_heading)):
        raise HatevizError(f"{fault}\n{fix}, or remove the repeated header.")
    if is_guessed and name_key(text_heading) not in TEXT_NAMES:
        table.warnings.append(f"{fault} {fix}.")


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


def _gaps_between_words(cell: Cell) -> int:
    """A number is no word, so that a time stamp is not taken for a text."""
    words = _UNSPACED_WORD.sub(" x ", cell[:1000]).split() if isinstance(cell, str) else []
    return max(sum(map(bool, map(_LETTER.search, words))) - 1, 0)


def _guess_text(table: Table, taken: set[int | None]) -> int:
    top = table.rows[:1000]
    gaps = {
        column: sum(_gaps_between_words(row[column]) for row in top) / len(top)
        for column in range(len(table.columns))
        if column not in taken
    }
    enough = max([2.0, *gaps.values()]) / 2
    wordy = [column for column, mean in gaps.items() if mean >= enough or len(table.columns) == 1]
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
    if table.hints.labels:
        return table.hints.labels
    for tasks in (known, HATEVAL, OLID):
        names = dict.fromkeys(name for task in tasks for name in (task.name, task.label_set) if name)
        named = [column for name in names if (column := table.find(name)) is not None]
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
    few = few or [column for column in free if _holds_shares(table, column)]
    if len(few) > 1:
        raise HatevizError(
            f"{table.name}: the labels could be in {listed(table.columns[c] for c in few)}. "
            f"Choose with {option('label')}. If each column is one annotator's, give {option('votes')}."
        )
    taken_as = (
        f"{quoted(table.columns[few[0]])} was taken as the label"
        if few
        else "no label column was found, so the rows are unlabelled"
    )
    table.warnings.append(f"{table.name}: {taken_as}. {option('label')} names a column.")
    return tuple(few)


def _holds_shares(table: Table, column: int) -> bool:
    numbers = [as_number(cell) for row in table.rows[:1000] if (cell := cell_text(row[column]).strip())]
    return all(number is not None and 0 <= number <= 1 for number in numbers) and not set(numbers) <= {0, 1}

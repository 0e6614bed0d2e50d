"""Which cells answer which task, whatever shape they came in."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Literal

import numpy as np

from hateviz.errors import HatevizError, listed, quoted
from hateviz.formats import limits
from hateviz.formats.datasets.columns import Columns
from hateviz.formats.datasets.labels import DOES_NOT_APPLY, LabelOptions, is_harmless, label_key
from hateviz.formats.datasets.shapes.lists import holds_lists, is_list, items
from hateviz.formats.tables.table import Cell, Table, cell_text, is_blank, name_key
from hateviz.naming import option
from hateviz.schema import Ints
from hateviz.votes import ANONYMOUS

_PREFIXED = re.compile(r"(.+?)[.:=](.+)|(.+)_(.+)")


@dataclass(frozen=True)
class Ballots:
    """Votes as they are written, with an entry for each."""

    cells: list[Cell]
    lines: Ints
    """Places among the table's rows."""
    annotators: Ints
    names: tuple[str, ...] = ()


@dataclass(frozen=True)
class Placement:
    """Where a file has a task that is not one column of classes, so that an export can correct it."""

    kind: Literal["member", "count", "votes"]
    """One label in a column of lists; a count of yes-votes; or votes, which no correction overwrites."""
    column: int | None = None
    value: Cell = None
    """A member as the lists spell it, or what a count is out of."""
    separator: str | None = None
    example: Cell = None
    """A cell of the column, which shows how it is written."""
    heading: str = ""
    """A member's task as it was named at import."""


@dataclass(frozen=True)
class Answers:
    """What a table says of one task: a label for each of its lines, votes, or both."""

    name: str
    column: int | None = None
    cells: list[Cell] | None = None
    ballots: Ballots | None = None
    label_set: str | None = None
    placement: Placement | None = None
    classes: tuple[str, ...] = ()
    """Where the shape itself names them."""


def has_vote_lines(table: Table, columns: Columns) -> bool:
    """Whether each line is one vote, as against a whole row with all of its votes."""
    if not columns.votes or columns.item:
        return bool(columns.item)
    cells = table.cells(columns.votes[0])
    if columns.annotator is not None:  # a class or a name may hold a comma, but hardly both
        return not all(_has_several(table.cells(column)) for column in (columns.votes[0], columns.annotator))
    return len(columns.votes) == 1 and not _has_several(cells)


def _has_several(cells: list[Cell]) -> bool:
    if {list, dict} & set(map(type, cells)):
        return True
    return any(isinstance(cell, str) and ("," in cell or is_list(cell)) for cell in set(cells))


def find_answers(table: Table, columns: Columns, options: LabelOptions, by_line: bool) -> list[Answers]:
    labelled = [Answers(table.columns[c].strip() or "label", c, table.cells(c)) for c in columns.labels]
    voted = list(_line_votes(table, columns) if by_line else _row_votes(table, columns))
    paired = []
    for answers in labelled:
        names = name_key(answers.name), name_key(answers.name).removesuffix("_label")
        alone = len(labelled) == len(voted) == 1
        if votes := next((each for each in voted if alone or name_key(each.name) in names), None):
            voted = [each for each in voted if each is not votes]
            name = votes.name if names[0] == f"{name_key(votes.name)}_label" else answers.name
            paired.append(replace(votes, name=name, column=answers.column, cells=answers.cells))
        elif answers.column in table.hints.votes:
            paired.append(replace(answers, ballots=_ballots_in_cells(table, table.hints.votes[answers.column], None)))
        else:
            paired.append(answers)
    for answers in voted:
        paired.append(replace(answers, placement=Placement("votes")))
    return [each for answers in paired for each in _each_label(table, answers, options)]


def _numbered(names: Sequence[str]) -> tuple[Ints, tuple[str, ...]]:
    """Each name's place among the distinct ones. An empty one is nobody's."""
    people: dict[str, tuple[int, str]] = {}
    places = {
        name: people.setdefault(name.strip().casefold(), (len(people), name.strip()))[0] if name.strip() else ANONYMOUS
        for name in dict.fromkeys(names)
    }
    return np.array([places[name] for name in names], dtype=np.int64), tuple(name for _, name in people.values())


def prefix_of(name: str) -> tuple[str, str]:
    """`type.sex_harassment` is `type` and `sex_harassment`, and `is_rude_1` is `is_rude` and `1`."""
    match = _PREFIXED.fullmatch(name)
    return (match[1] or match[3], match[2] or match[4]) if match else (name, "")


def _by_prefix(table: Table, columns: Sequence[int]) -> dict[str, dict[str, int]]:
    groups: dict[str, dict[str, int]] = {}
    for column in columns:
        prefix, rest = prefix_of(table.columns[column].strip())
        groups.setdefault(prefix, {})[rest] = column
    return groups


def _line_votes(table: Table, columns: Columns) -> Iterator[Answers]:
    lines = np.arange(len(table.rows))
    annotators, names = _numbered([""] * len(lines) if columns.annotator is None else table.texts(columns.annotator))
    for prefix, group in _by_prefix(table, columns.votes).items():
        flags = _yes_or_no(table, list(group.values())) if len(group) > 1 else None
        if flags is not None and ((flags == 1).sum(axis=0) == (flags >= 0).any(axis=0)).all():
            cells = np.array([*group, ""], dtype=object)[np.where(flags.max(axis=0) == 1, flags.argmax(axis=0), -1)]
            yield Answers(prefix, ballots=Ballots(cells.tolist(), lines, annotators, names), classes=tuple(group))
            continue
        for column in group.values():
            ballots = Ballots(table.cells(column), lines, annotators, names)
            yield Answers(table.columns[column].strip(), ballots=ballots, label_set=None if flags is None else prefix)


def _yes_or_no(table: Table, columns: list[int]) -> Ints | None:
    """Columns by lines: 1, 0, or -1 for an empty cell. None if a cell holds anything else."""
    flags = []
    for texts in map(table.texts, columns):
        flag_of = {text: {"1": 1, "0": 0, "": -1}.get(label_key(text)) for text in set(texts)}
        if None in flag_of.values():
            return None
        flags.append([flag_of[text] for text in texts])
    return np.array(flags, dtype=np.int64)


def _row_votes(table: Table, columns: Columns) -> Iterator[Answers]:
    if len(columns.votes) == 1 or columns.annotator is not None:
        names = None if columns.annotator is None else table.cells(columns.annotator)
        for column in columns.votes:
            name = "label" if len(columns.votes) == 1 else table.columns[column].strip()
            yield Answers(name, ballots=_ballots_in_cells(table, table.cells(column), names))
        return
    groups = _by_prefix(table, columns.votes)
    people = {tuple(group) for group in groups.values()}
    if len(groups) > 1 and len(people) == 1 and len(people.pop()) > 1:
        table.warnings.append(
            f"{table.name}: the columns of votes were read as the tasks {listed(groups)}, each by the same annotators. "
            f"For one task, give {option('votes')} only its columns."
        )
    else:
        groups = {"label": {table.columns[column]: column for column in columns.votes}} if columns.votes else {}
    for name, group in groups.items():
        cells = [row[column] for row in table.rows for column in group.values()]
        lines, annotators = np.divmod(np.arange(len(cells)), len(group))
        yield Answers(name, ballots=Ballots(cells, lines, annotators, tuple(group)))


def _ballots_in_cells(table: Table, cells: Sequence[Cell], annotators: Sequence[Cell] | None) -> Ballots:
    """A cell has all of its row's votes. An object names who gave each, and so may a second cell."""
    votes = [list(cell.values()) if isinstance(cell, dict) else items(cell, ",") for cell in cells]
    names: list[Cell] = []
    for line, (cell, given) in enumerate(zip(cells, votes, strict=True)):
        people = items(annotators[line], ",") if annotators else cell if isinstance(cell, dict) else [""] * len(given)
        if len(people) != len(given):
            raise HatevizError(
                f"{table.place(line)} has {len(given)} votes and {len(people)} annotators. "
                f"Make them match, or leave out {option('annotator_column')}."
            )
        names += people
    lines = np.repeat(np.arange(len(votes)), list(map(len, votes)))
    return Ballots(list(chain.from_iterable(votes)), lines, *_numbered(list(map(cell_text, names))))


def _each_label(table: Table, answers: Answers, options: LabelOptions) -> list[Answers]:
    """A label set as a yes/no task for each of its labels. Anything else as it is."""
    ballots, cells = answers.ballots, answers.cells
    written = [*(cells or ()), *(ballots.cells if ballots else ())]
    if not options.separator and not holds_lists(written):
        return [answers]
    chosen = _chosen_labels(table, answers, written, options)
    spelt = {key: value for labels in reversed(chosen) for key, value in (labels or {}).items()}
    if len(spelt) > limits.CLASSES:
        raise HatevizError(
            f"{table.name}: the column {quoted(answers.name)} has {len(spelt):,} different labels, past the limit of "
            f"{limits.CLASSES}. Name the label column with {option('label')}."
        )
    class_names = dict(enumerate(table.hints.classes.get(answers.column, ())))
    example = max(written[:1000], key=lambda cell: len(cell_text(cell)))
    members = []
    uses = Counter(key for labels in chosen for key in labels or ())
    for key in sorted(uses, key=lambda key: (is_harmless(key) and key != "0", -uses[key])):  # the first task opens
        value, size = spelt[key], len(cells or ())
        name = class_names.get(value if isinstance(value, int) else -1) or cell_text(value).strip()
        flags = ["" if labels is None else "1" if key in labels else "0" for labels in chosen]
        placement = answers.placement or Placement("member", answers.column, value, options.separator, example, name)
        own_ballots = ballots and replace(ballots, cells=flags[size:])
        members.append(Answers(name, None, cells and flags[:size], own_ballots, answers.name, placement, ("0", "1")))
    return members


def _chosen_labels(
    table: Table, answers: Answers, cells: list[Cell], options: LabelOptions
) -> list[dict[str, Cell] | None]:
    """Each cell's labels by their keys, or None where it is unlabelled."""
    missing = options.missing_keys if options.missing is not None else DOES_NOT_APPLY - {"none"}
    known: dict[str, dict[str, Cell] | None] = {}
    texts = list(map(cell_text, cells))
    for text, cell in dict(zip(texts, cells, strict=True)).items():
        values = [value for value in items(cell, options.separator) if not is_blank(value)]
        labels = {label_key(value): value for value in values}
        if any(isinstance(value, list | dict) for value in values) or (is_list(cell) and len(labels) < len(values)):
            raise HatevizError(
                f"{table.name}: {quoted(text)} in {quoted(answers.name)} is not a list of different labels.\n"
                f"If it holds votes, give {option('votes')}. For a flag for each label, put each in a column."
            )
        known[text] = None if not text.strip() or label_key(text) in missing else labels
    keys = {key for labels in known.values() for key in labels or ()}
    # Joined labels have no way to say "none of them" but a label for that, or an empty cell.
    is_joined = keys and not any(map(is_list, cells[:1000])) and not answers.ballots
    if is_joined and "" in known and options.missing is None and not any(map(is_harmless, keys - {"0"})):
        known[""] = {}
        table.warnings.append(
            f"{table.name}: an empty cell of {quoted(answers.name)} was read as none of the labels. "
            f"With {option('missing', '')}, such a row is unlabelled."
        )
    return [known[text] for text in texts]

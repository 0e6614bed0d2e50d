"""From label cells, as people spell them, to tasks and classes."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from hateviz.errors import HatevizError, listed, quoted
from hateviz.formats import limits
from hateviz.formats.tables.cells import plain_cell
from hateviz.formats.tables.table import Cell, Table, cell_text
from hateviz.naming import operation, option
from hateviz.schema import NOT_APPLICABLE, UNLABELLED, Bools, Floats, Ints, Labels, Task, Tasks

DOES_NOT_APPLY = frozenset({"", "none", "null", "n/a", "na", "nan", "-"})

_NOT_AVAILABLE = frozenset({"na", "n/a", "#n/a", "<na>", "nan", "null"})
_SEPARATORS = "#|,;+_"
_WHOLE_NUMBER = re.compile(r"\+?(-?\d+)(?:[.,]0*)?(?:[eE][+-]0+)?")
_NUMBER = re.compile(r"[+-]?(?:\d+[.,]?\d*|[.,]\d+)(?:e[+-]?\d+)?%?")
_SHEET_ERROR = re.compile(r"#(?:N/A|NAME\?|GETTING_DATA|(?:NULL|DIV/0|VALUE|REF|NUM|SPILL|CALC)!)")
_HARM = re.compile("offen[sc]|hate|toxic|abus")
_NEGATION = re.compile(r"(?:not?|non|none|neither|normal|neutral)(?![a-z])")


@dataclass(frozen=True)
class LabelOptions:
    threshold: float | None = None
    separator: str | None = None
    out_of: int | None = None
    missing: tuple[str, ...] | None = None
    """The cells that mean "no label". None leaves them to the guess."""

    @property
    def missing_keys(self) -> frozenset[str]:
        return frozenset(map(label_key, self.missing or ()))


@lru_cache(maxsize=4096)
def _spelling(text: str) -> str:
    plain = " ".join(unicodedata.normalize("NFKC", text).split())
    number = _WHOLE_NUMBER.fullmatch(plain)
    return number[1] if number else {"true": "1", "false": "0"}.get(plain.casefold(), plain)


def label_key(cell: Cell) -> str:
    """Equal for every spelling of one label: `Hate` and ` hate`, or `1`, `1.0` and `TRUE`."""
    return _spelling(cell_text(cell)).casefold()


def as_number(cell: Cell) -> float | None:
    text = cell_text(cell).strip().lower()
    if not _NUMBER.fullmatch(text):
        return None
    return float(text.removesuffix("%").replace(",", ".")) / (100 if text.endswith("%") else 1)


def class_lookup(task: Task) -> dict[str, int]:
    names = [*enumerate(task.codes), *enumerate(task.classes)]
    return {label_key(name): label for label, name in names}


def is_harmless(name: str, classes: Sequence[str] = ()) -> bool:
    """Whether a class is named as an absence: `0`, `none`, `not-hate`; or `other`, if its one sibling names a harm."""
    if name.casefold() == "other" and len(classes) == 2:
        return any(_HARM.match(sibling.casefold()) for sibling in classes)
    return bool(label_key(name) == "0" or _NEGATION.match(name.casefold()))


def _class_order(name: str) -> tuple[bool, list[tuple[int, str]]]:
    """The harmless class first, so that it gets the calm colour; then by name, with 2 before 10."""
    pieces = re.findall(r"(\d{1,9})|(\D+)", name.casefold())
    return not _NEGATION.match(name.casefold()), [(int(digits or -1), letters) for digits, letters in pieces]


def label_keys(table: Table, heading: str, cells: Sequence[Cell], options: LabelOptions) -> list[str]:
    texts, missing, name = list(map(cell_text, cells)), options.missing_keys, quoted(heading)
    is_sheet = table.dialect.format == "xlsx"
    key_of = {
        text: "" if label_key(text) in missing or (is_sheet and _SHEET_ERROR.fullmatch(text)) else label_key(text)
        for text in set(texts)
    }
    keys = [key_of[text] for text in texts]
    numbers = {key: as_number(key) for key in set(keys) - {""}}
    are_numbers = all(number is not None or key in _NOT_AVAILABLE for key, number in numbers.items())
    if options.threshold is not None and are_numbers:
        cut = {key: str(int(number >= options.threshold)) for key, number in numbers.items() if number is not None}
        return [cut.get(key, "") for key in keys]
    separator = _likely_separator(set(numbers))
    joined = separator and (
        f"If {quoted(separator)} joins several labels in {name}, give {option('label_separator', separator)}."
    )
    if are_numbers and any(number and 0 < number < 1 for number in numbers.values()):
        raise HatevizError(
            f"{table.name}: the column {name} holds fractions, not classes. Give {option('threshold')}, such as 0.5.\n"
            + (joined or f"If they are not labels, give {option('label', '')}.")
        )
    if len(numbers) > limits.CLASSES:
        raise HatevizError(
            f"{table.name}: the column {name} has {len(numbers):,} different values, past the limit of "
            f"{limits.CLASSES} classes. " + (joined or f"Name the label column with {option('label')}.")
        )
    if joined:
        table.warnings.append(f"{table.name}: each combination of labels was read as one class. {joined}")
    return keys


def _likely_separator(keys: set[str]) -> str | None:
    """One that cuts some class into parts which all recur in others. `not_hate` beside `hate` is no such class."""
    for separator in _SEPARATORS:
        cut = [{part.strip() for part in key.split(separator)} for key in keys]
        uses, alone = Counter(part for parts in cut for part in parts), keys.intersection
        needed = all if separator == "_" else any
        if any(
            len(parts) > 1 and alone(parts) and needed(uses[part] > 1 for part in parts) and "not" not in parts
            for parts in cut
        ):
            return separator
    return None


def _numbers(cells: Sequence[Cell]) -> Floats:
    """NaN where a cell is none."""
    texts = list(map(cell_text, cells))
    number_of = {text: as_number(text) for text in set(texts)}
    return np.array([number_of[text] for text in texts], dtype=np.float64)


def vote_shares(cells: Sequence[Cell], keys: Sequence[str]) -> Floats | None:
    """The cells as shares of votes, if that is what they can be. NaN is no label."""
    shares = np.where(np.array(keys, dtype=object) == "", np.nan, _numbers(cells))
    is_share = set(keys) <= {"", "0", "1"} and not ((shares < 0) | (shares > 1)).any() and (shares % 1 > 0).any()
    return shares if is_share else None


def vote_counts(table: Table, heading: str, cells: Sequence[Cell], out_of: int, missing: frozenset[str]) -> Floats:
    """NaN is no label."""
    blank = {"", *missing, *_NOT_AVAILABLE}
    has_count = np.array([label_key(cell) not in blank for cell in cells])
    counts = np.where(has_count, _numbers(cells), np.nan)
    if len(wrong := np.flatnonzero(has_count & ~((counts >= 0) & (counts <= out_of) & (counts % 1 == 0)))):
        raise HatevizError(
            f"{table.place(wrong[0])}: {quoted(cell_text(cells[wrong[0]]))} in {quoted(heading)} is not a count from 0 "
            f"to {out_of}. Correct {option('out_of')}, or name such cells with {option('missing')}."
        )
    return counts


def marks_of_no_label(
    table: Table, heading: str, keys: Sequence[str], splits: Iterable[str], task: Task | None
) -> set[str]:
    """R writes NA for no label. Hugging Face writes -1, throughout a split: elsewhere -1 is a class like any other."""
    present = set(keys) - {""} - (class_lookup(task).keys() if task else set())
    marks = present & _NOT_AVAILABLE
    if "-1" in present:
        pairs = set(zip(splits, keys, strict=True))
        if not any((split, "-1") in pairs for split, key in pairs if key not in ("", "-1")):
            marks.add("-1")
        elif present >= {"0", "1"} and all(key.isdecimal() for key in present - marks - {"-1"}):
            table.warnings.append(
                f"{table.name}: -1 was read as a class of {quoted(heading)}. "
                f"If it means no label, give {option('missing', -1)}."
            )
    if marks:
        table.warnings.append(
            f"{table.name}: {listed(sorted(mark.upper() for mark in marks))} in {quoted(heading)} was read as no label "
            f"({sum(key in marks for key in keys):,} in all). If it is a class, give {option('missing', '')}."
        )
    return marks


def _class_names(cells: Sequence[Cell], keys: set[str]) -> tuple[str, ...]:
    names = {key: key for key in keys}
    for spelling, _ in reversed(Counter(map(_spelling, map(cell_text, cells))).most_common()):
        if spelling.casefold() in keys:
            names[spelling.casefold()] = spelling
    return tuple(sorted(names.values(), key=_class_order))


def infer_task(name: str, cells: Sequence[Cell], keys: Sequence[str], earlier: Tasks, labels: Labels) -> Task:
    """A task is nested if `none` or its like follows an earlier task's classes exactly."""
    present = set(keys)
    for parent in reversed(earlier if present & DOES_NOT_APPLY else ()):
        pairs = set(zip(labels[parent.name].tolist(), keys, strict=True))
        markers = present & DOES_NOT_APPLY - {""} or {""}
        silent = {label for label, key in pairs if key in markers} - {UNLABELLED}
        speaking = {label for label, key in pairs if key not in DOES_NOT_APPLY} - {UNLABELLED}
        if not silent or not speaking or silent & speaking or NOT_APPLICABLE in speaking:
            continue
        classes = _class_names(cells, present - DOES_NOT_APPLY)
        seen_under = [tuple(sorted(p for p in speaking if (p, label_key(c)) in pairs)) for c in classes]
        if all(len(parents) == 1 for parents in seen_under) and len(classes) > len(speaking):
            return Task(name, classes, parent.name, tuple(seen_under))
        if silent != {NOT_APPLICABLE}:  # otherwise it is that task's sibling
            return Task(name, classes, parent.name, (tuple(sorted(speaking)),) * len(classes))
    return Task(name, _class_names(cells, present - {""}))


def widened(task: Task, table: Table, cells: Sequence[Cell], keys: Sequence[str], fixed: bool) -> Task:
    """The task with this file's new classes added at the end, so that stored labels keep their meaning."""
    known = class_lookup(task)
    new = set(keys) - known.keys() - (DOES_NOT_APPLY if task.parent else {""})
    if not new:
        return task
    if fixed or task.parent or (task.classes and not set(keys) & known.keys()) or task.label_set:
        row = next(i for i, key in enumerate(keys) if key in new)
        raise HatevizError(
            f"{table.place(row)}: {quoted(cell_text(cells[row]))} is not a class of {quoted(task.name)}. "
            f"Use {listed(task.classes, 12)}."
        )
    added = _class_names(cells, new)
    table.warnings.append(f"{table.name} adds to {quoted(task.name)} the classes {listed(added)}.")
    return replace(task, classes=task.classes + added)


def lookalike_warnings(task: Task) -> Iterator[str]:
    """`hate.` beside `hate` is most likely a slip, but `hate?` may be meant, so neither is merged unasked."""
    first: dict[str, str] = {}
    for name in task.classes:
        if (twin := first.setdefault(name.casefold().rstrip(".,;:!? "), name)) != name:
            yield (
                f"{quoted(task.name)} has both the classes {quoted(twin)} and {quoted(name)}. "
                f"If they are one, merge them with {operation('merge_classes')}."
            )


def encode(task: Task, table: Table, keys: Sequence[str], earlier: Mapping[str, Ints]) -> Ints:
    lookup = class_lookup(task)
    labels = np.array([lookup.get(key, UNLABELLED) for key in keys], dtype=np.int64)
    if task.parent is None:
        return labels
    fits = _fits(task, labels, earlier[task.parent])
    contradicting = np.flatnonzero((labels >= 0) & ~fits & (labels != task.fallback))
    if len(contradicting):
        table.warnings.append(
            f"{table.place(contradicting[0])}: the {quoted(task.name)} label does not fit the {quoted(task.parent)} "
            f"label and is not used ({len(contradicting):,} such in all)."
        )
    return fitted(task, labels, earlier)


def _fits(task: Task, labels: Ints, parent: Ints) -> Bools:
    fits = np.zeros(len(labels), dtype=bool)
    for label, parents in enumerate(task.under):
        fits |= (labels == label) & np.isin(parent, parents)
    return fits


def fitted(task: Task, labels: Ints, earlier: Mapping[str, Ints]) -> Ints:
    """Without the labels that the parent's do not allow."""
    if task.parent is None:
        return labels
    may_apply = np.isin(earlier[task.parent], [*task.applies_under, UNLABELLED])
    return np.where(_fits(task, labels, earlier[task.parent]), labels, np.where(may_apply, UNLABELLED, NOT_APPLICABLE))


def usual_spellings(cells: Sequence[Cell], keys: Sequence[str], labels: Ints) -> dict[str, Cell]:
    """For each label, the cell that this file most often has for it. Corrections are spelt the same."""
    texts = list(map(cell_text, cells))
    example = dict(zip(texts, cells, strict=True))
    counts = Counter(zip(labels.tolist(), texts, keys, strict=True))
    return {
        str(label): plain_cell(example[text])
        for (label, text, key), _ in reversed(counts.most_common())
        if label_key(text) == key and (label != UNLABELLED or not key)
    }

"""Which row of the dataset each prediction is for: by id, else by text, else by order."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from hateviz.errors import HatevizError, counted, listed, quoted
from hateviz.formats.datasets.columns import ID_NAMES, SPLIT_NAMES, split_name
from hateviz.formats.datasets.dataset import id_text
from hateviz.formats.tables.table import TEXT_NAMES, Table, is_blank
from hateviz.naming import option
from hateviz.schema import TRAIN, Bools, Ints

NO_LINE = -1
_FEWEST_TO_RECOGNISE, _SAMPLE = 5, 500


@dataclass(frozen=True, eq=False)
class DatasetRows:
    """The rows that the predictions may be for, in the dataset's order."""

    ids: Sequence[str]
    texts: Callable[[], list[str]]
    splits: Sequence[str]
    set_aside: Bools
    """Rows that were moved out of the named split. A file that was made before that still has them."""
    origins: dict[str, str]
    """For each of the dataset's splits, the one that it was set aside from, or itself."""


def _splits_of_lines(table: Table, rows: DatasetRows) -> list[str] | None:
    """Each line's split, if a column names the dataset's splits."""
    if (column := table.find(*SPLIT_NAMES)) is None:
        return None
    splits = list(map(split_name, table.texts(column)))
    return None if rows.origins.keys().isdisjoint(splits) else [rows.origins.get(split, split) for split in splits]


def _unnamed_keys(table: Table, rows: DatasetRows) -> tuple[int | None, int | None]:
    """A column of the dataset's ids, or else one of its texts, whatever it is called."""
    if len(table.columns) < 2 or len(table.rows) < _FEWEST_TO_RECOGNISE:
        return None, None
    samples = [[id_text(row[column]) for row in table.rows[:_SAMPLE]] for column in range(len(table.columns))]
    ids = set(rows.ids)
    for column, sample in enumerate(samples):
        is_counter = any(sample == list(map(str, range(first, first + len(sample)))) for first in (0, 1))
        if len(set(sample)) == len(sample) and ids.issuperset(sample) and not is_counter:
            table.warnings.append(f"The column {quoted(table.columns[column])} of {table.name} was taken as the ids.")
            return column, None
    texts = set(rows.texts())
    known = [len(texts.intersection(sample)) for sample in samples]
    return None, known.index(max(known)) if max(known) > len(samples[0]) / 2 else None


def match_rows(table: Table, rows: DatasetRows, plain: Callable[[str], str]) -> Ints:
    """For each row, its line's position in the table, or `NO_LINE`. `plain` is the form that texts are compared in."""
    splits, lines = _splits_of_lines(table, rows), list(range(len(table.rows)))
    if splits:
        elsewhere = set(rows.origins.values()) - {rows.origins[split] for split in set(rows.splits)}
        lines = [line for line in lines if splits[line] not in elsewhere]
        if skipped := len(table.rows) - len(lines):
            table.warnings.append(f"{table.name}: skipped {counted(skipped, 'prediction')} for other splits.")
    id_column, text_column = table.find(*ID_NAMES), table.find(*TEXT_NAMES)
    if id_column is None and text_column is None:
        id_column, text_column = _unnamed_keys(table, rows)
    texts = None if text_column is None else table.texts(text_column)
    if id_column is not None:
        matched = _by_id(table, lines, list(map(id_text, table.cells(id_column))), splits, rows)
        if texts:
            _check_texts(table, matched, texts, rows.texts())
        return matched
    return _by_text(table, lines, texts, rows, plain) if texts else _by_order(table, lines, rows)


def _by_order(table: Table, lines: list[int], rows: DatasetRows) -> Ints:
    filled = [line for line in lines if not all(map(is_blank, table.rows[line]))]
    matched = np.full(len(rows.ids), NO_LINE)
    needed = lines.index(filled[-1]) + 1 if filled else 0
    coverings = ~rows.set_aside, np.ones(len(matched), dtype=bool)
    # A blank line is a row with no prediction, unless the rows are all accounted for without it.
    readings = [(candidates, covered) for candidates in (lines[:needed], filled) for covered in coverings]
    readings += [(lines[: max(needed, int(covered.sum()))], covered) for covered in coverings]
    for candidates, covered in readings:
        if len(candidates) == covered.sum():
            matched[covered] = candidates
            return matched
    raise HatevizError(
        f"{table.name} has {counted(len(lines), 'prediction')} for {counted(int((~rows.set_aside).sum()), 'row')}. "
        f"Check {option('split')}, or add an id column."
    )


def _by_id(table: Table, lines: list[int], ids: list[str], splits: list[str] | None, rows: DatasetRows) -> Ints:
    with_id: dict[str, list[int]] = {}
    for row, row_id in enumerate(rows.ids):
        with_id.setdefault(row_id, []).append(row)
    ids_restart = len(with_id) < len(rows.ids)
    if ids_restart and not splits and ids == list(rows.ids):
        return np.arange(len(ids))
    matched, repeats = np.full(len(rows.ids), NO_LINE), Counter[tuple[str, str]]()
    for line in lines:
        row_id, split = ids[line], splits[line] if splits else ""
        repeats[split, row_id] += 1
        if (repeat := repeats[split, row_id]) > 1 and f"{row_id}~{repeat}" in with_id:  # as the import named it
            row_id = f"{row_id}~{repeat}"
        candidates = with_id.get(row_id, [])
        if ids_restart and split:
            # Dev and test may have been taken from train since the file was made.
            in_split = [row for row in candidates if rows.origins[rows.splits[row]] == split]
            candidates = in_split or (candidates if split == TRAIN else [])
        if not candidates:
            raise HatevizError(
                f"{table.place(line)}: {listed([split] if split else dict.fromkeys(rows.splits))} has no row "
                f"{quoted(row_id)}. Check the ids and {option('split')}."
            )
        if len(candidates) > 1:
            raise HatevizError(
                f"{table.place(line)}: the id {quoted(row_id)} stands in {listed(rows.splits[r] for r in candidates)}. "
                f"Add a split column, or give one split's predictions with {option('split')}."
            )
        if matched[candidates[0]] != NO_LINE:
            raise HatevizError(f"{table.place(line)} repeats the id {quoted(row_id)}. Keep one prediction a row.")
        matched[candidates[0]] = line
    return matched


def _check_texts(table: Table, matched: Ints, theirs: list[str], ours: list[str]) -> None:
    """Row numbers that count from another start look like ids. Then the texts belong to other rows."""
    known = set(ours) - {""}
    pairs = [(int(line), text) for line, text in zip(matched, ours, strict=True) if line != NO_LINE]
    if misplaced := [line for line, text in pairs if text and theirs[line] != text and theirs[line] in known]:
        raise HatevizError(
            f"{table.place(misplaced[0])} has the id of one row and the text of another ({len(misplaced):,} such in "
            f"all). Correct the ids, or remove that column to match by text."
        )


def _by_text(table: Table, lines: list[int], texts: list[str], rows: DatasetRows, plain: Callable[[str], str]) -> Ints:
    ours, written = rows.texts(), texts
    if not {texts[line] for line in lines} <= set(ours):
        texts, ours = list(map(plain, texts)), list(map(plain, ours))
    known = set(ours)
    if unknown := [line for line in lines if texts[line] not in known]:
        # Texts that were cleaned for the model no longer match. Those that still do must vouch for the order.
        recognised = [(line, row) for row, line in enumerate(lines) if texts[line] in known]
        if len(lines) != len(ours) or not all(texts[line] == ours[row] for line, row in recognised):
            raise HatevizError(
                f"{table.place(unknown[0])}: no row of {listed(dict.fromkeys(rows.splits))} has the text "
                f"{quoted(written[unknown[0]])}. Check {option('split')}, or add an id column."
            )
        table.warnings.append(
            f"{table.name} has no ids, and {counted(len(unknown), 'text')} in it that the dataset lacks, "
            f"so it was assumed to be in the dataset's order."
        )
        return np.array(lines)
    with_text: dict[str, list[int]] = {}
    for line in reversed(lines):
        with_text.setdefault(texts[line], []).append(line)
    # Copies of a text take its lines in turn, and share the last.
    queues = (with_text.get(text, [NO_LINE]) for text in ours)
    return np.array([queue.pop() if len(queue) > 1 else queue[0] for queue in queues], dtype=np.int64)

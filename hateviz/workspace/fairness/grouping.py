"""Which rows are in which group: by the user's columns, or by the terms that they mention."""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hateviz.analysis.fairness.rates import Members
from hateviz.analysis.fairness.summary import MENTIONING
from hateviz.errors import HatevizError, quoted, unknown
from hateviz.formats.datasets.shapes import lists
from hateviz.formats.tables.table import cell_text, name_key
from hateviz.formats.term_lists import TermGroup, as_lines
from hateviz.naming import option
from hateviz.progress import SILENT, Progress
from hateviz.schema import Ints, label_sets
from hateviz.text.identity.groups import TermList, built_in
from hateviz.workspace import cache, identity_terms
from hateviz.workspace.datasets import search
from hateviz.workspace.scope import Scope

_SEPARATOR = re.compile(r"\s*[,;|]\s*")
_YES_OR_NO = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0, "": 0.0}
_MEMBER = 0.5
"""Of a column that holds the share of annotators who saw the group in a text."""
_BATCH = 5000
_MOST_VALUES_TO_OFFER = 200


@dataclass(frozen=True, eq=False)
class Grouping:
    """Either `terms` or `columns`."""

    terms: TermList | None = None
    columns: Sequence[str] = ()
    is_foreign: bool = False
    """The built-in English terms on texts in another language, where what they match is mostly chance."""

    @property
    def by_mention(self) -> bool:
        return self.terms is not None

    @property
    def stamp(self) -> str:
        terms = self.terms and (
            [(group.name, group.category, group.forms) for group in self.terms.groups],
            self.terms.unless,
            sorted(self.terms.ambiguous),
        )
        return digest(repr((terms, self.columns)).encode(errors="replace"))

    @property
    def notes(self) -> list[str]:
        return [MENTIONING] if self.by_mention else []

    @property
    def warning(self) -> str:
        remedy = f"Give terms in their language with {option('terms')}, or a column with {option('group')}."
        return f"The built-in terms are English, and these texts do not look it. {remedy}" if self.is_foreign else ""


def digest(content: bytes) -> str:
    return hashlib.blake2b(content, digest_size=8).hexdigest()


def usual(scope: Scope) -> Grouping:
    """The terms that are kept with the dataset, and the built-in ones if they are in its language."""
    kept = identity_terms.kept_text(scope.storage, scope.data)
    if identity_terms.is_english(scope.storage, scope.data):
        return Grouping(identity_terms.with_built_in(kept))
    return Grouping(identity_terms.term_list(kept)) if kept.strip() else only_built_in(scope)


def only_built_in(scope: Scope) -> Grouping:
    return Grouping(built_in(), is_foreign=not identity_terms.is_english(scope.storage, scope.data))


def by_terms(groups: Sequence[TermGroup]) -> Grouping:
    return Grouping(identity_terms.term_list("\n".join(as_lines(groups))))


def _other_tasks(scope: Scope) -> list[str]:
    """A column of targets may have been imported as labels."""
    sets = label_sets(scope.data.tasks)
    return [*sets, *(task.name for task in scope.data.tasks if task != scope.task and task.label_set not in sets)]


def columns_to_offer(scope: Scope) -> list[str]:
    """Those that repeat their values, as groups do and ids do not."""
    names = search.other_columns(scope.storage, scope.data)
    rows = scope.rows[:: max(len(scope.rows) // 1000, 1)]
    values = search.column_values(scope.storage, scope.data, names, rows)
    most = min(_MOST_VALUES_TO_OFFER, len(rows) / 2)
    return [name for name in names if 1 < len(set(values[name])) <= most] + _other_tasks(scope)


def by_columns(scope: Scope, names: Sequence[str]) -> Grouping:
    known = [*search.other_columns(scope.storage, scope.data), *_other_tasks(scope)]

    def find(name: str) -> str:
        if matches := [own for own in known if own == name] or [
            own for own in known if name_key(own) == name_key(name)
        ]:
            return matches[0]
        if name_key(name) == name_key(scope.task.name):
            raise HatevizError(f"{quoted(name)} is the task being scored. Name a column of groups.")
        raise unknown("column", name, known)

    return Grouping(columns=tuple(dict.fromkeys(map(find, names))))


def _groups_in(cells: Sequence[str]) -> list[list[str]]:
    """A comma may be part of a name, as in "Asian, not Hispanic". It parts groups if some cell shows that it does."""
    if lists.holds_lists(cells):
        return [[cell_text(item).strip() for item in lists.items(cell, None)] for cell in cells]
    pieces = [_SEPARATOR.split(cell) for cell in cells]
    cells_with = Counter(piece for own in pieces for piece in set(own))
    is_joined = any(len(own) > 1 and all(cells_with[piece] > 1 for piece in own) for own in pieces) or any(
        len(own) == 1 and own[0] and cells_with[own[0]] > 1 for own in pieces
    )
    return pieces if is_joined or not any("," in cell for cell in cells) else [[cell] for cell in cells]


def _as_shares(cells: Sequence[str]) -> list[float] | None:
    try:
        shares = [_YES_OR_NO[cell.casefold()] if cell.casefold() in _YES_OR_NO else float(cell) for cell in cells]
    except ValueError:
        return None
    return shares if all(0 <= share <= 1 for share in shares) else None


def _of_column(scope: Scope, name: str, is_alone: bool) -> list[Members]:
    data, rows = scope.data, scope.rows
    if name in search.other_columns(scope.storage, data):
        cells, codes = search.column_codes(scope.storage, data, name)
    elif tasks := label_sets(data.tasks).get(name):
        marked = ((task, data.current[task.name][rows] == 1) for task in tasks if task != scope.task)
        return [Members(task.name, name, rows[has_it]) for task, has_it in marked]
    else:
        cells, codes = ["", *data.stored(name).task.classes], np.maximum(data.current[name], -1) + 1
    shares = _as_shares(cells)
    if shares and not (is_alone and set(shares) <= {0, 1}):
        return [Members(name, "", rows[np.array(shares)[codes[rows]] >= _MEMBER])]
    order = np.argsort(codes[rows], kind="stable")
    with_cell = np.split(rows[order], np.searchsorted(codes[rows][order], np.arange(1, len(cells))))
    parts = defaultdict[str, list[Ints]](list)
    for groups, own in zip(_groups_in(cells), with_cell, strict=True):
        for group in dict.fromkeys(filter(None, groups)) if len(own) else ():
            parts[group if is_alone else f"{name}: {group}"].append(own)
    return [Members(group, name, np.sort(np.concatenate(own))) for group, own in parts.items()]


def mentioning(scope: Scope, grouping: Grouping, rows: Ints, progress: Progress = SILENT) -> list[Members]:
    """Among these rows. A built-in group that none of them mentions is left out."""
    storage, data, terms = scope.storage, scope.data, grouping.terms or built_in()

    def find() -> dict[str, list[int]]:
        rows_of = defaultdict[str, list[int]](list)
        for start in range(0, len(rows), _BATCH):
            progress(start / len(rows), "Finding the groups that each text mentions")
            batch = rows[start : start + _BATCH]
            for row, text in zip(batch.tolist(), storage.texts(data, batch), strict=True):
                for name in {mention.group.name for mention in terms.mentions(text)}:
                    rows_of[name].append(row)
        return dict(rows_of)

    def read() -> list[Members]:
        name = f"mentions/{scope.split}/{'all' if len(rows) == len(scope.rows) else scope.task.name}"
        rows_of = cache.get_or_compute(storage, data, name, stamp, dict[str, list[int]], find)
        listed = (group for group in terms.groups if group.name in rows_of or group not in built_in().groups)
        return [Members(g.name, g.category, np.array(rows_of.get(g.name, []), dtype=np.int64)) for g in listed]

    stamp = f"{data.revision} {grouping.stamp} {digest(rows.tobytes())}"
    return storage.cached("mentions", (data.id, stamp), read, most=8)


def members(scope: Scope, grouping: Grouping, progress: Progress = SILENT) -> list[Members]:
    """Of the split's labelled rows, at least. A row may be in several groups, or in none."""
    if grouping.by_mention:
        return mentioning(scope, grouping, scope.rows[scope.labels[scope.rows] >= 0], progress)
    return [group for name in grouping.columns for group in _of_column(scope, name, len(grouping.columns) == 1)]

"""A split as a run saw it, which is what the run is judged by, and the copies of its rows in other splits."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from hateviz.analysis.shift.leaks import find_leaks
from hateviz.analysis.shift.sides import Side
from hateviz.errors import counted, quoted
from hateviz.features.state import digest
from hateviz.progress import Progress
from hateviz.schema import TRAIN, UNLABELLED, Bools, Ints, Role
from hateviz.text.copies import key_in_context
from hateviz.workspace import cache
from hateviz.workspace.runs.staleness import is_stale, learned_labels, staleness
from hateviz.workspace.scope import Scope


@dataclass(frozen=True, eq=False)
class SplitRows:
    scope: Scope
    positions: Ints
    labels: Ints
    """One for each position."""
    note: str = ""
    """How they differ from the split as it is today."""

    @property
    def predicted(self) -> Ints | None:
        """Negative where the run was fitted on the row."""
        if not self.scope.has_predictions:
            return None
        predictions = self.scope.predictions
        return np.where(predictions.not_fitted, predictions.predicted, UNLABELLED)[self.positions]

    def side(self, name: str) -> Side:
        scope, rows = self.scope, self.positions
        storage, data = scope.storage, scope.data

        def lines() -> Iterator[str]:
            text, ends = storage.search_text(data)
            spans = zip(np.r_[0, ends + 1][rows].tolist(), ends[rows].tolist(), strict=True)
            return (text[start:end].decode() for start, end in spans)

        def context_keys() -> Ints:
            of_rows = ([turn for _, turn in turns] for turns in storage.contexts(data, rows))
            return np.array([key_in_context(0, turns) for turns in of_rows], dtype=np.int64)

        keys = storage.copy_keys(data)[rows]
        side = Side(name, self.labels, keys, lambda some: storage.texts(data, rows[some]), lines, self.predicted)
        return replace(side, context_keys=context_keys) if storage.context_source(data) else side


def as_today(scope: Scope) -> SplitRows:
    return SplitRows(scope, scope.rows, scope.labels[scope.rows])


def as_seen(scope: Scope) -> SplitRows:
    """Excluding or relabelling a row does not take it out of a model that has learned from it."""
    storage, data, run, split = scope.storage, scope.data, scope.run, scope.split
    if run is None or scope.task.name not in run.class_maps(data):
        return as_today(scope)
    name = quoted(run.name)
    if split == TRAIN and is_stale(storage, data, run):
        learned = learned_labels(storage, data, run)
        rows = np.flatnonzero(data.in_split(TRAIN) & np.logical_or.reduce([labels >= 0 for labels in learned.values()]))
        note = f"Here train is as {name} learned it. Since then: {staleness(storage, data, run)}. Retrain to catch up."
        return SplitRows(scope, rows, scope.task.scored(learned[scope.task.name])[rows], note)
    is_unknown = split == TRAIN and bool(run.provenance.notes.get("seen_unknown"))
    excluded = data.in_split(split) & data.excluded & (is_unknown | (scope.predictions.roles > Role.UNSEEN))
    if not excluded.any():
        return as_today(scope)
    rows, learned_from = np.flatnonzero(scope.included | excluded), "may have learned" if is_unknown else "learned"
    note = f"Here {split} includes {counted(int(excluded.sum()), 'excluded row')} that {name} {learned_from} from."
    return SplitRows(scope, rows, scope.labels[rows], note)


def training_copies(scopes: Sequence[Scope], progress: Progress) -> Bools:
    """The rows of the scopes' split that are copies or near copies of a row that any of their runs was trained on."""
    scope = replace(scopes[0], run=None)
    data, copies = scope.data, np.zeros(len(scope.data), dtype=bool)
    if scope.split == TRAIN or TRAIN not in data.splits:
        return copies
    trained_on = np.unique(np.concatenate([as_seen(each.at(TRAIN)).positions for each in scopes]))

    def find() -> list[int]:
        train = SplitRows(scope, trained_on, scope.labels[trained_on]).side(TRAIN)
        leaks = find_leaks(train, as_today(scope).side(scope.split), len(scope.task.classes), progress)
        return leaks.target_in_source.rows

    name = f"copies/{scope.split}/{digest([trained_on.tobytes().hex()])}"
    copies[scope.rows[cache.get_or_compute(scope.storage, data, name, str(data.revision), list[int], find)]] = True
    return copies

"""Filtering and ordering rows, and fetching only those that are shown."""

import json
from dataclasses import dataclass, field, replace

import numpy as np

from hateviz.errors import HatevizError
from hateviz.schema import UNLABELLED, Bools, Ints, Role
from hateviz.store import documents
from hateviz.store.datasets import Dataset
from hateviz.text.context import Turns, in_context
from hateviz.workspace import votes
from hateviz.workspace.datasets import row_lists, search
from hateviz.workspace.scope import Scope
from hateviz.workspace.storage import Storage, checked_name

WRONG, RIGHT, EVERY, CHANGED, UNLABELLED_ONLY, EXCLUDED = "errors", "right", "all", "changed", "unlabelled", "excluded"


@dataclass(frozen=True)
class Filter:
    show: str = EVERY
    label: int | None = None
    predicted: int | None = None
    search: str = ""
    """Any part of the text, or a whole id."""
    term: str = ""
    """A whole word, pair of words, hashtag or emoji."""
    column: str = ""
    value: str = ""
    confidence: tuple[float, float] = (0.0, 1.0)
    listed: str = ""
    """The key of a stored list of rows. Those may lie in any split."""
    agreed: str = ""
    """One of `votes.BANDS`."""


@dataclass(frozen=True)
class RowSummary:
    position: int
    id: str
    text: str
    split: str
    label: int
    imported: int
    excluded: bool
    predicted: int | None = None
    confidence: float | None = None
    fitted: bool = False
    tallies: tuple[votes.Tally, ...] = ()
    context: Turns = field(default_factory=list)

    @property
    def turns(self) -> list[str]:
        return [turn for _, turn in self.context]

    @property
    def in_context(self) -> str:
        return in_context(self.text, self.turns)


def matching(scope: Scope, chosen: Filter) -> Bools:
    storage, data = scope.storage, scope.data
    if chosen.listed:
        matches = np.zeros(len(data), dtype=bool)
        matches[row_lists.load(storage, data, chosen.listed).positions] = True
    elif chosen.show == EXCLUDED:
        matches = data.excluded.copy()  # of every split: whoever looks for them does not know where they are
    elif chosen.show in (WRONG, RIGHT) or chosen.predicted is not None:
        matches = scope.evaluated.copy()
    else:
        matches = scope.included.copy()
    if chosen.show in (WRONG, RIGHT):
        predicted = scope.predictions.predicted
        matches &= (scope.labels >= 0) & (predicted >= 0) & ((scope.labels == predicted) == (chosen.show == RIGHT))
    elif chosen.show == CHANGED:
        matches &= scope.labels != scope.imported
    elif chosen.show == UNLABELLED_ONLY:
        matches &= scope.labels == UNLABELLED
    elif chosen.show == EXCLUDED:
        matches &= data.excluded
    if chosen.label is not None:
        matches &= scope.labels == chosen.label
    if chosen.predicted is not None:
        matches &= scope.predictions.predicted == chosen.predicted
    if chosen.confidence != (0, 1):
        (lowest, highest), confidence = chosen.confidence, scope.predictions.confidence
        matches &= (confidence >= lowest) & (confidence <= highest + 1e-6)
    if chosen.agreed:
        matches &= votes.votes_of(storage, data, scope.task).bands(scope.labels)[chosen.agreed]
    if query := chosen.search.strip():
        matches &= search.with_text_or_id(storage, data, query)
    if chosen.term:
        matches &= search.with_term(storage, data, chosen.term)
    if chosen.column:
        values, codes = search.column_codes(storage, data, chosen.column)
        matches &= codes == (values.index(chosen.value) if chosen.value in values else -1)
    return matches


def ordered(scope: Scope, matches: Bools, most: int | None = None) -> Ints:
    """Most confident first where there is a run; otherwise in the file's order."""
    positions = np.flatnonzero(matches)
    if not scope.has_predictions:
        return positions[:most]
    doubt = -scope.predictions.confidence[positions]
    if most is not None and 0 < most < len(positions):
        near_top = doubt <= np.partition(doubt, most - 1)[most - 1]
        positions, doubt = positions[near_top], doubt[near_top]
    return positions[np.argsort(doubt, kind="stable")][:most]


def row_summaries(scope: Scope, positions: Ints) -> list[RowSummary]:
    data, summaries = scope.data, []
    predictions = scope.predictions if scope.run and scope.task.name in scope.run.class_maps(data) else None
    ids, texts = scope.storage.ids(data, positions), scope.storage.texts(data, positions)
    contexts = scope.storage.contexts(data, positions)
    tallies = votes.tallies_of(scope.storage, data, scope.task, positions.tolist())
    for at, row_id, text, context in zip(positions.tolist(), ids, texts, contexts, strict=True):
        summary = RowSummary(
            at,
            row_id,
            text,
            data.split_at(at),
            int(scope.labels[at]),
            int(scope.imported[at]),
            bool(data.excluded[at]),
            tallies=tuple(tallies.get(at, ())),
            context=context,
        )
        if predictions and predictions.predicted[at] >= 0:
            confidence = float(predictions.confidence[at]) if scope.require_run().provenance.has_probabilities else None
            fitted = bool(predictions.roles[at] == Role.FITTED)
            summary = replace(summary, predicted=int(predictions.predicted[at]), confidence=confidence, fitted=fitted)
        summaries.append(summary)
    return summaries


def columns_of(storage: Storage, data: Dataset, split: str | None, scope: Scope | None) -> dict[str, object]:
    """A whole split as a table, with the predictions of the scope's run."""
    positions = np.arange(len(data)) if split is None else np.flatnonzero(data.in_split(split))
    columns: dict[str, object] = {
        "id": storage.ids(data, positions),
        "split": list(map(data.split_at, positions.tolist())),
        "text": storage.texts(data, positions),
    }
    if storage.context_source(data):
        columns["context"] = [[turn for _, turn in turns] for turns in storage.contexts(data, positions)]
    taken = {*columns, "predicted", "confidence", "excluded"}
    for task in data.tasks:
        name = f"{task.name}_label" if task.name in taken else task.name
        columns[name] = list(map(task.class_name, data.current[task.name][positions]))
    if scope:
        predicted = scope.predictions.predicted[positions]
        columns["predicted"] = list(map(scope.task.class_name, predicted))
        columns["confidence"] = np.where(predicted >= 0, scope.predictions.confidence[positions], np.nan)
    return columns | {"excluded": data.excluded[positions]}


def saved_slices(storage: Storage, data: Dataset) -> dict[str, Filter]:
    with storage.db.read() as tx:
        stored = documents.every(tx, data.id, documents.SLICE)
    return {name: Filter(**json.loads(content)) for name, content in stored.items()}


def save_slice(storage: Storage, data: Dataset, name: str, chosen: Filter | None) -> None:
    """Only what describes the texts is saved, so that the slice suits any run and split. None deletes it."""
    with storage.editing(data) as (tx, _):
        if chosen is None:
            documents.delete(tx, data.id, documents.SLICE, name)
            return
        fields = {key: value for key in ("search", "term", "column", "value") if (value := getattr(chosen, key))}
        if not fields:
            raise HatevizError("A slice needs a search or a column. Set one first.")
        documents.put(tx, data.id, documents.SLICE, checked_name("slice", name), json.dumps(fields).encode())

"""The diagnosis of two splits, kept until their labels change."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import cast

import numpy as np

from hateviz.analysis.probes import at_most
from hateviz.analysis.shift import costs
from hateviz.analysis.shift.diagnosis import Diagnosis, diagnose
from hateviz.analysis.shift.sides import Side
from hateviz.analysis.shift.summary import summarise
from hateviz.errors import HatevizError
from hateviz.features.state import digest
from hateviz.formats.datasets.columns import split_name
from hateviz.models.predictor import match_classes
from hateviz.progress import SILENT, Progress
from hateviz.results.diagnostics import ChangedTerm, ClassShares, ScoreFall, Shift, TermGroup
from hateviz.schema import DEV, TRAIN, UNLABELLED, Ints
from hateviz.workspace import cache
from hateviz.workspace.datasets import browsing, excluding, search
from hateviz.workspace.datasets.similar import vectors_of
from hateviz.workspace.predictions import blank_predictions, fill
from hateviz.workspace.scope import Scope, open_scope


@dataclass(frozen=True, eq=False)
class Pair:
    """The run, if any, is the source's. The target may be of another dataset."""

    source: Scope
    target: Scope
    mapping: Mapping[str, str] = field(default_factory=dict)
    """From the target's classes to the source's, where their names differ."""

    @property
    def is_across(self) -> bool:
        return self.source.data.id != self.target.data.id

    def name(self, scope: Scope) -> str:
        return f"{scope.data.name} {scope.split}" if self.is_across else scope.split

    @property
    def target_labels(self) -> Ints:
        """In the source's classes."""
        labels = self.target.labels[self.target.rows]
        if not self.is_across or (labels < 0).all():
            return labels
        class_maps = match_classes((self.target.task,), (self.source.task,), self.mapping, None, None, "target")
        return np.array([*class_maps[self.source.task.name].targets, UNLABELLED, UNLABELLED], dtype=np.int64)[labels]

    @property
    def key(self) -> str:
        source, target = self.source, self.target
        parts = source.task.name, source.split, target.data.id, target.task.name, target.split
        return digest(map(str, (*parts, source.run and source.run.id, sorted(self.mapping.items()))))

    @property
    def stamp(self) -> str:
        return f"{self.source.data.stamp} {self.target.data.stamp} {self.source.run and self.source.run.revision}"


def counterpart(source: Scope, dataset: str, split: str) -> Scope:
    """The target: of the same task and run, or in another dataset of the task with that name or its first."""
    if dataset == source.data.name:
        source.data.in_split(split_name(split))
        return source.at(split_name(split))
    has_task = any(task.name == source.task.name for task in source.storage.dataset(dataset).tasks)
    return open_scope(source.storage, dataset, task=source.task.name if has_task else None, split=split)


def _side(pair: Pair, scope: Scope) -> Side:
    storage, data, rows = scope.storage, scope.data, scope.rows

    def lines() -> Iterator[str]:
        text, ends = storage.search_text(data)
        spans = zip(np.r_[0, ends + 1][rows].tolist(), ends[rows].tolist(), strict=True)
        return (text[start:end].decode() for start, end in spans)

    predicted = None
    if scope.has_predictions:
        predicted = np.where(scope.predictions.not_fitted, scope.predictions.predicted, UNLABELLED)[rows]
    labels, keys = scope.labels[rows], storage.copy_keys(data)[rows]
    return Side(pair.name(scope), labels, keys, lambda some: storage.texts(data, rows[some]), lines, predicted)


def _reference(pair: Pair) -> Side | None:
    """What a user believed of the run is its dev score, so that is what the fall is measured from."""
    source = pair.source
    if source.split != TRAIN or DEV not in source.data.splits or (pair.target.split == DEV and not pair.is_across):
        return None
    dev = _side(pair, source.at(DEV))
    return dev if dev.has_labels and dev.predicted is not None and (dev.predicted >= 0).any() else None


def _predicted_across(pair: Pair, progress: Progress) -> Ints | None:
    source, target = pair.source, pair.target
    if not source.has_predictions or not source.require_run().provenance.checkpoint:
        return None
    into = blank_predictions(source.data, list(source.predictor.class_maps), len(target.data))
    fill(target.storage, target.data, source.predictor, into, target.rows, progress)
    predicted: Ints = into.probabilities[source.task.name][target.rows].argmax(axis=1)
    return predicted


def diagnosis(pair: Pair, progress: Progress = SILENT) -> Diagnosis:
    source, target = pair.source, pair.target
    if not pair.is_across and source.split == target.split:
        raise HatevizError("The source and the target are the same split. Choose two different ones.")

    def make() -> Diagnosis:
        target_side = replace(_side(pair, target), labels=pair.target_labels)
        if pair.is_across:
            target_side = replace(target_side, predicted=_predicted_across(pair, progress.between(0, 0.3)))
        rest = progress.between(0.3 * pair.is_across, 1)
        return diagnose(_side(pair, source), target_side, source.task, _reference(pair), progress=rest)

    return cache.get_or_compute(source.storage, source.data, f"shift/{pair.key}", pair.stamp, Diagnosis, make)


def warnings(shift: Diagnosis) -> list[str]:
    if not shift.sampled:
        return []
    return [f"Copies are counted in every row; word statistics come from {shift.sampled:,} random rows of each split."]


def as_result(shift: Diagnosis) -> Shift:
    findings, leaks = summarise(shift), shift.leaks
    flips = [{"class" if key == "label" else key: value for key, value in asdict(flip).items()} for flip in shift.flips]
    return {
        "source": shift.source,
        "target": shift.target,
        "summary": [finding.sentence for finding in findings],
        "causes": [finding.cause for finding in findings if finding.alarm and finding.cause in costs.CAUSES],
        "domain_auc": shift.texts.auc if shift.texts else None,
        "flips": cast(list[ChangedTerm], flips),
        "groups": [cast(TermGroup, asdict(group)) for group in shift.groups],
        "overlap": leaks.target_in_source.counts(),
        "within": {"source": leaks.within_source.counts(), "target": leaks.within_target.counts()},
        "macro_f1_without_copies": leaks.macro_f1_without,
        "classes": list(shift.classes),
        "shares": cast(ClassShares, asdict(shift.shares)) if shift.shares else None,
        "fall": cast(ScoreFall, asdict(shift.fall)) if shift.fall else None,
        "warnings": warnings(shift),
    }


def leaked_rows(pair: Pair, progress: Progress = SILENT) -> Ints:
    """The source's rows that are copies or near copies of a text in the target."""
    return pair.source.rows[diagnosis(pair, progress).leaks.source_in_target.rows]


def exclude_copies(pair: Pair, progress: Progress = SILENT) -> int:
    return excluding.exclude(pair.source.storage, pair.source.data, leaked_rows(pair, progress))


@dataclass(frozen=True)
class TextMap:
    source_rows: list[int]
    target_rows: list[int]
    points: list[list[float]]
    """The source's, then the target's."""


def text_map(pair: Pair, progress: Progress) -> TextMap:
    source, target = pair.source, pair.target

    def make() -> TextMap:
        from hateviz.analysis.text_map import MOST_POINTS, lay_out  # slow to import

        rows = {scope: at_most(scope.rows, MOST_POINTS // 2) for scope in (source, target)}
        progress(0.0, "Making sentence vectors")
        vectors = np.vstack([vectors_of(scope.storage, scope.data)(some) for scope, some in rows.items()])
        progress(0.3, "Laying out the map")
        return TextMap(rows[source].tolist(), rows[target].tolist(), lay_out(vectors).round(2).tolist())

    name, stamp = (
        f"map/{source.split}/{target.data.id}/{target.split}",
        f"{source.data.revision} {target.data.revision}",
    )
    return cache.get_or_compute(source.storage, source.data, name, stamp, TextMap, make)


def rows_with(scope: Scope, terms: Sequence[str]) -> Ints:
    holding = np.logical_or.reduce([search.with_term(scope.storage, scope.data, term) for term in terms])
    return browsing.ordered(scope, holding & scope.included)

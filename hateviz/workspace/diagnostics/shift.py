"""The diagnosis of two splits, kept until their labels change."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import cast

import numpy as np

from hateviz.analysis.probes import at_most
from hateviz.analysis.shift.diagnosis import Diagnosis, diagnose
from hateviz.analysis.shift.sides import FEWEST_ROWS, MOST_ROWS, Side, sampled_rows
from hateviz.analysis.shift.summary import causes_of, summarise
from hateviz.errors import HatevizError, counted
from hateviz.features.state import digest
from hateviz.formats.datasets.columns import split_name
from hateviz.models.predictor import match_classes
from hateviz.progress import SILENT, Progress
from hateviz.results.diagnostics import ChangedTerm, ClassShares, LabellingChange, ScoreFall, Shift, TermGroup
from hateviz.schema import DEV, TRAIN, UNLABELLED, Floats, Ints
from hateviz.workspace import audits, cache
from hateviz.workspace.datasets import excluding, search
from hateviz.workspace.datasets.similar import vectors_of
from hateviz.workspace.datasets.vectors import encoder_of
from hateviz.workspace.runs.training_data import SplitRows, as_seen, as_today
from hateviz.workspace.scope import Scope, open_scope

_METHOD = 3
"""Raise it when the same data would be diagnosed differently, so that stored diagnoses lapse."""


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

    @cached_property
    def source_rows(self) -> SplitRows:
        return as_seen(self.source)

    @cached_property
    def target_rows(self) -> SplitRows:
        """With labels in the source's classes."""
        today = as_today(self.target)
        if not self.is_across or (today.labels < 0).all():
            return today
        class_maps = match_classes((self.target.task,), (self.source.task,), self.mapping, None, None, "target")
        onward = np.array([*class_maps[self.source.task.name].targets, UNLABELLED, UNLABELLED], dtype=np.int64)
        return replace(today, labels=onward[today.labels])

    @cached_property
    def target_weights(self) -> Floats | None:
        """Where the labelled rows are no plain sample: an audit's weights, or else 1 for the rows nobody picked."""
        target, rows = self.target, self.target_rows
        if target.representative:
            return None
        audit = audits.sample_of(target)
        choices = ([audit.weights] if audit else []) + [(~target.picked).astype(float)]
        weights = (choice[rows.positions] * (rows.labels >= 0) for choice in choices)
        return next((each for each in weights if np.count_nonzero(each) >= FEWEST_ROWS), None)

    @property
    def representative(self) -> bool:
        return self.target_weights is not None or self.target.representative

    @property
    def key(self) -> str:
        source, target = self.source, self.target
        parts = source.task.name, source.split, target.data.id, target.task.name, target.split
        return digest(map(str, (*parts, source.run and source.run.id, sorted(self.mapping.items()))))

    @property
    def stamp(self) -> str:
        run, weights = self.source.run, self.target_weights
        sample = self.representative if weights is None else digest([weights.tobytes().hex()])
        return f"{_METHOD} {self.source.data.stamp} {self.target.data.stamp} {run and run.revision} {sample}"


def counterpart(source: Scope, dataset: str, split: str) -> Scope:
    """The target: of the same task and run, or in another dataset of the task with that name or its first."""
    if dataset == source.data.name:
        source.data.in_split(split_name(split))
        return source.at(split_name(split))
    has_task = any(task.name == source.task.name for task in source.storage.dataset(dataset).tasks)
    return open_scope(source.storage, dataset, task=source.task.name if has_task else None, split=split)


def _reference(pair: Pair) -> Side | None:
    """What a user believed of the run is its dev score, so that is what the fall is measured from."""
    source = pair.source
    if source.split != TRAIN or DEV not in source.data.splits or (pair.target.split == DEV and not pair.is_across):
        return None
    scope = source.at(DEV)
    dev = as_today(scope).side(pair.name(scope))
    is_scored = dev.has_labels and dev.predicted is not None and (dev.predicted >= 0).any()
    return dev if is_scored and scope.representative else None


def diagnosis(pair: Pair, progress: Progress = SILENT) -> Diagnosis:
    source, target = pair.source, pair.target
    if not pair.is_across and source.split == target.split:
        raise HatevizError("The source and the target are the same split. Choose two different ones.")

    def make() -> Diagnosis:
        before, after = pair.source_rows.side(pair.name(source)), pair.target_rows.side(pair.name(target))
        after = replace(after, weights=pair.target_weights, representative=pair.representative)
        if pair.is_across and source.has_predictions and source.has_model:
            predictions = source.predict_in(target.data, target.rows, progress.between(0, 0.3))
            after = replace(after, predicted=predictions.predicted[target.rows])
        shift = diagnose(
            before, after, source.task, _reference(pair), progress=progress.between(0.3 * pair.is_across, 1)
        )
        target.storage.dataset(target.data)  # refuses if it has gone, or its texts would outlive it in the cache
        return shift

    return cache.get_or_compute(source.storage, source.data, f"shift/{pair.key}", pair.stamp, Diagnosis, make)


def warnings(pair: Pair, shift: Diagnosis) -> list[str]:
    target = pair.target
    unscored = int(target.unscored.sum()) if target.has_predictions else 0
    sampled = f"Word statistics and the fall come from {MOST_ROWS:,} random rows of each split."
    left_out = f"The scores leave out {counted(unscored, 'labelled row')} of {shift.target} with no prediction."
    weighed = (
        f"The fall, the class shares, the guideline and noise rest on the {shift.audit_n} labels that are a sample of "
        f"{shift.target}, weighed to stand for all of it. Changed terms are counted in every labelled row."
    )
    notes = {
        pair.source_rows.note: True,
        target.picked_caveat: not shift.representative,
        weighed: shift.audit_n,
        left_out: unscored,
        sampled: shift.sampled,
    }
    return [note for note, applies in notes.items() if note and applies]


def _labelling(shift: Diagnosis) -> LabellingChange | None:
    if not (found := shift.labelling):
        return None
    return {
        "class": shift.classes[found.label],
        "moved": found.moved,
        "moved_ci": found.moved_ci,
        "ranking_lost": found.ranking_lost,
        "ranking_lost_ci": found.ranking_lost_ci,
        "like_rows": found.like_rows,
    }


def as_result(pair: Pair, shift: Diagnosis) -> Shift:
    findings, leaks = summarise(shift), shift.leaks
    flips = [{"class" if key == "label" else key: value for key, value in asdict(flip).items()} for flip in shift.flips]
    return {
        "source": shift.source,
        "target": shift.target,
        "summary": [finding.sentence for finding in findings],
        "causes": causes_of(findings),
        "representative": shift.representative,
        "domain_auc": shift.texts.auc if shift.texts else None,
        "flips": cast(list[ChangedTerm], flips),
        "groups": [cast(TermGroup, asdict(group)) for group in shift.groups],
        "overlap": leaks.target_in_source.counts(),
        "within": {"source": leaks.within_source.counts(), "target": leaks.within_target.counts()},
        "macro_f1_without_copies": leaks.macro_f1_without,
        "classes": list(shift.classes),
        "shares": cast(ClassShares, asdict(shift.shares)) if shift.shares else None,
        "labelling": _labelling(shift),
        "fall": cast(ScoreFall, asdict(shift.fall)) if shift.fall else None,
        "warnings": warnings(pair, shift),
    }


def leaked_rows(pair: Pair, shift: Diagnosis) -> Ints:
    """The source's rows that are copies or near copies of a text in the target, and not yet excluded."""
    rows = pair.source_rows.positions[shift.leaks.source_in_target.rows]
    return rows[~pair.source.data.excluded[rows]]


def exclude_copies(pair: Pair, progress: Progress = SILENT) -> int:
    return excluding.exclude(pair.source.storage, pair.source.data, leaked_rows(pair, diagnosis(pair, progress)))


@dataclass(frozen=True)
class TextMap:
    source_rows: list[int]
    target_rows: list[int]
    points: list[list[float]]
    """The source's, then the target's."""


def text_map(pair: Pair, progress: Progress) -> TextMap:
    source, target = pair.source, pair.target
    encoder = encoder_of(source.storage, source.data)

    def make() -> TextMap:
        from hateviz.analysis.text_map import MOST_POINTS, lay_out  # slow to import

        rows = {scope: at_most(scope.rows, MOST_POINTS // 2) for scope in (source, target)}
        progress(0.0, "Making sentence vectors")
        vectors = np.vstack([vectors_of(scope.storage, scope.data, encoder)(some) for scope, some in rows.items()])
        progress(0.3, "Laying out the map")
        return TextMap(rows[source].tolist(), rows[target].tolist(), lay_out(vectors).round(2).tolist())

    name, stamp = (
        f"map/{source.split}/{target.data.id}/{target.split}",
        f"{source.data.revision} {target.data.revision} {encoder}",
    )
    return cache.get_or_compute(source.storage, source.data, name, stamp, TextMap, make)


def rows_with(rows: SplitRows, terms: Sequence[str], labelled: bool = True) -> Ints:
    """The rows with any of these terms, among those that the diagnosis counted."""
    counted_rows = sampled_rows(rows.labels)
    positions = rows.positions[counted_rows[(rows.labels[counted_rows] >= 0) | (not labelled)]]
    holding = np.zeros(len(rows.scope.data), dtype=bool)
    for term in terms:
        holding |= search.with_term(rows.scope.storage, rows.scope.data, term)
    return positions[holding[positions]]


def errors_of_group(pair: Pair, shift: Diagnosis, index: int) -> Ints:
    """The errors that a group's changed term is charged with: those that no earlier one has."""
    target, earlier = pair.target, [group.terms[0] for group in shift.groups[:index]]
    rows = np.setdiff1d(
        rows_with(pair.target_rows, shift.groups[index].terms[:1]), rows_with(pair.target_rows, earlier)
    )
    return rows[(target.wrong & target.predictions.not_fitted)[rows]]

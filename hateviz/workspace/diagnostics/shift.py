"""The diagnosis of two splits, kept until their labels change."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from hateviz.analysis.shift import costs
from hateviz.analysis.shift.diagnosis import Diagnosis, diagnose
from hateviz.analysis.shift.sides import Side
from hateviz.analysis.shift.summary import summarise
from hateviz.errors import HatevizError
from hateviz.features.state import digest
from hateviz.formats.datasets.columns import split_name
from hateviz.models.predictor import match_classes
from hateviz.progress import SILENT, Progress
from hateviz.schema import DEV, TRAIN, UNLABELLED, Ints
from hateviz.workspace import cache
from hateviz.workspace.datasets import browsing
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
        class_map = match_classes((self.target.task,), (self.source.task,), self.mapping, None, None, "target")[
            self.source.task.name
        ]
        return np.array([*class_map.targets, UNLABELLED, UNLABELLED], dtype=np.int64)[labels]

    def key(self, kind: str) -> str:
        run = self.source.run
        return f"{kind}/" + digest(
            map(
                str,
                (
                    self.source.task.name,
                    self.source.split,
                    self.target.data.id,
                    self.target.task.name,
                    self.target.split,
                    run and run.id,
                    sorted(self.mapping.items()),
                ),
            )
        )

    @property
    def stamp(self) -> str:
        return f"{self.source.data.stamp} {self.target.data.stamp} {self.source.run and self.source.run.revision}"


def counterpart(source: Scope, dataset: str, split: str) -> Scope:
    """The target's view: of the same task and run, or in another dataset of the task with that name or its first."""
    if dataset == source.data.name:
        source.data.in_split(split_name(split))
        return source.at(split_name(split))
    tasks = [task.name for task in source.storage.dataset(dataset).tasks]
    return open_scope(
        source.storage, dataset, task=source.task.name if source.task.name in tasks else None, split=split
    )


def _honest(scope: Scope) -> Ints | None:
    return (
        np.where(scope.predictions.not_fitted, scope.predictions.predicted, UNLABELLED)[scope.rows]
        if scope.has_predictions
        else None
    )


def _side(name: str, scope: Scope, labels: Ints, predicted: Ints | None) -> Side:
    storage, data, rows = scope.storage, scope.data, scope.rows

    def lines() -> Iterator[str]:
        text, ends = storage.search_text(data)
        return (
            text[start:end].decode()
            for start, end in zip(np.r_[0, ends + 1][rows].tolist(), ends[rows].tolist(), strict=True)
        )

    return Side(
        name, labels, storage.copy_keys(data)[rows], lambda some: storage.texts(data, rows[some]), lines, predicted
    )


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
        labels, reference = pair.target_labels, None
        predicted = _predicted_across(pair, progress.between(0, 0.3)) if pair.is_across else _honest(target)
        # What a user believed of the run is its dev score, so that is what the fall is measured from.
        if source.split == TRAIN and DEV in source.data.splits and (pair.is_across or target.split != DEV):
            dev = source.at(DEV)
            side = _side(pair.name(dev), dev, dev.labels[dev.rows], _honest(dev))
            reference = (
                side if side.has_labels and dev.has_predictions and dev.predictions.not_fitted[dev.rows].any() else None
            )
        sides = (
            _side(pair.name(source), source, source.labels[source.rows], _honest(source)),
            _side(pair.name(target), target, labels, predicted),
        )
        return diagnose(*sides, source.task, reference, progress=progress.between(0.3 * pair.is_across, 1))

    return cache.get_or_compute(source.storage, source.data, pair.key("shift"), pair.stamp, Diagnosis, make)


def as_json(found: Diagnosis) -> dict[str, Any]:
    findings, leaks = summarise(found), found.leaks
    return {
        "source": found.source,
        "target": found.target,
        "summary": [finding.sentence for finding in findings],
        "causes": [finding.cause for finding in findings if finding.alarm and finding.cause in costs.CAUSES],
        "domain_auc": found.texts and found.texts.auc,
        "flips": [
            {"class" if key == "label" else key: value for key, value in asdict(flip).items()} for flip in found.flips
        ],
        "groups": [asdict(group) for group in found.groups],
        "overlap": leaks.target_in_source.counts(),
        "within": {"source": leaks.within_source.counts(), "target": leaks.within_target.counts()},
        "macro_f1_without_copies": leaks.macro_f1_without,
        "classes": list(found.classes),
        "shares": found.shares and asdict(found.shares),
        "fall": found.fall and asdict(found.fall),
        "warnings": [f"Word statistics come from {found.sampled:,} random rows of each split."]
        if found.sampled
        else [],
    }


@dataclass(frozen=True)
class TextMap:
    source_rows: list[int]
    target_rows: list[int]
    points: list[list[float]]
    """The source's, then the target's."""


def text_map(pair: Pair, progress: Progress) -> TextMap:
    def make() -> TextMap:
        from hateviz.analysis.probes import at_most  # slow to import, and a stored map needs neither
        from hateviz.analysis.text_map import MOST_POINTS, lay_out

        rows = [at_most(scope.rows, MOST_POINTS // 2) for scope in (pair.source, pair.target)]
        progress(0.0, "Making sentence vectors")
        vectors = np.vstack(
            [
                vectors_of(scope.storage, scope.data)(some)
                for scope, some in zip((pair.source, pair.target), rows, strict=True)
            ]
        )
        progress(0.3, "Laying out the map")
        return TextMap(rows[0].tolist(), rows[1].tolist(), lay_out(vectors).round(2).tolist())

    name = f"map/{pair.source.split}/{pair.target.data.id}/{pair.target.split}"
    return cache.get_or_compute(
        pair.source.storage,
        pair.source.data,
        name,
        f"{pair.source.data.revision} {pair.target.data.revision}",
        TextMap,
        make,
    )


def rows_with(scope: Scope, terms: Sequence[str]) -> Ints:
    holding = np.logical_or.reduce([browsing.with_term(scope.storage, scope.data, term) for term in terms])
    return browsing.ordered(scope, holding & scope.inside)

"""Explanations for a run."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import emoji
import numpy as np

from hateviz.errors import HatevizError
from hateviz.explain import methods, survey
from hateviz.explain.question import Question
from hateviz.explain.results import TextExplanation
from hateviz.formats import limits
from hateviz.progress import SILENT, Progress
from hateviz.text.repair import repair
from hateviz.workspace import cache
from hateviz.workspace.datasets import browsing
from hateviz.workspace.scope import Scope

_MOST_FOR_EMOJI = 100_000


def question(scope: Scope, text: str, label: int | None = None) -> Question:
    if len(text) > limits.TEXT_CHARACTERS:
        raise HatevizError(f"The text is past the limit of {limits.TEXT_CHARACTERS:,} characters. Shorten it.")
    return methods.ask(scope.predictor, scope.task.name, text.encode(errors="replace").decode(), label)


def offered(scope: Scope) -> list[str]:
    """The method that measured best for this run comes first, once a split has been surveyed."""
    run = scope.require_run()
    found = scope.storage.cached(
        "methods", (run.id, scope.task.name), lambda: methods.available(scope.predictor, scope.task.name), most=32
    )
    best = cache.preference(scope.storage, scope.data, f"method/{run.id}/{scope.task.name}")
    return sorted(found, key=lambda method: method != best)


def explain(scope: Scope, text: str, chosen: Sequence[str] | None = None, label: int | None = None) -> TextExplanation:
    possible = offered(scope)
    wanted = tuple(possible if chosen is None else (methods.choose(method, possible) for method in chosen))
    key = scope.require_run().id, scope.data.revision, scope.task.name, text, wanted, label
    return scope.storage.cached("account", key, lambda: methods.explain(question(scope, text, label), wanted), most=64)


def _survey_key(scope: Scope) -> tuple[str, str]:
    return f"survey/{scope.require_run().id}/{scope.task.name}/{scope.split}", str(scope.data.revision)


def stored_survey(scope: Scope) -> survey.Survey | None:
    return cache.get(scope.storage, scope.data, *_survey_key(scope), survey.Survey)


def survey_split(scope: Scope, progress: Progress = SILENT, afresh: bool = False) -> survey.Survey:
    """It takes up to minutes, so it stands through changes of labels until it is asked for afresh."""
    if not afresh and (kept := stored_survey(scope)):
        return kept
    rows = np.random.default_rng(0).permutation(
        np.flatnonzero(scope.inside & (scope.data.current[scope.task.name] >= -1))
    )[: survey.MOST_ROWS]
    if not len(rows):
        raise HatevizError("The task applies to no row of this split. Choose another.")
    found = survey.survey(
        scope.predictor, scope.task.name, scope.storage.texts(scope.data, rows), scope.labels[rows], progress
    )
    found = replace(found, capsules=[replace(capsule, rows=rows[capsule.rows].tolist()) for capsule in found.capsules])
    cache.put(scope.storage, scope.data, *_survey_key(scope), survey.Survey, found)
    cache.set_preference(scope.storage, scope.data, f"method/{scope.require_run().id}/{scope.task.name}", found.best)
    return found


def top_emoji(scope: Scope, most: int = 10) -> dict[int, list[tuple[str, int]]]:
    """By label: the emoji that the most rows have."""

    def count() -> dict[int, list[tuple[str, int]]]:
        rows = scope.rows[scope.labels[scope.rows] >= 0]
        counts = {label: Counter[str]() for label in range(len(scope.task.classes))}
        rows = rows[:: max(1, len(rows) // _MOST_FOR_EMOJI)]
        for label, text in zip(scope.labels[rows].tolist(), scope.storage.texts(scope.data, rows), strict=True):
            if not text.isascii():
                counts[label].update(emoji.distinct_emoji_list(repair(text)))
        return {label: own.most_common(most) for label, own in counts.items() if own}

    return scope.storage.cached("emoji", (scope.data.id, scope.data.stamp, scope.task.name, scope.split), count)


def term_counts(scope: Scope, term: str) -> dict[str, list[int]]:
    """By split: how many rows of each class have the term."""
    holding = browsing.with_term(scope.storage, scope.data, term) & (scope.labels >= 0) & ~scope.data.excluded
    return {
        split: np.bincount(
            scope.labels[holding & scope.data.in_split(split)], minlength=len(scope.task.classes)
        ).tolist()
        for split in scope.data.splits
    }

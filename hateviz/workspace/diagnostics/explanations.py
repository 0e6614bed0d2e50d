"""Explanations by a run: of one text, and over a split."""

import os
from collections.abc import Sequence

import numpy as np

from hateviz.errors import HatevizError
from hateviz.explain import figure, methods
from hateviz.explain.attributions import LocalExplanation
from hateviz.explain.global_explanation import GlobalExplanation, explain_rows
from hateviz.explain.instance import Instance
from hateviz.formats import limits
from hateviz.formats.files import atomic_write
from hateviz.places import given_path
from hateviz.progress import SILENT, Progress
from hateviz.results.explanations import DriversResult
from hateviz.schema import UNLABELLED
from hateviz.workspace import cache, preferences, run_models
from hateviz.workspace.scope import Scope

GLOBAL_KIND = "survey"
"""What format 1 calls a global explanation, as a job and as a stored result."""
_MOST_ROWS = 600


def can_explain(scope: Scope) -> bool:
    """Any model will do, since occlusion needs only its predictions of new texts."""
    return scope.run is not None and run_models.has_model(scope.storage, scope.run)


def instance(scope: Scope, text: str, label: int | None = None) -> Instance:
    if len(text) > limits.TEXT_CHARACTERS:
        raise HatevizError(f"The text is past the limit of {limits.TEXT_CHARACTERS:,} characters. Shorten it.")
    return Instance(scope.predictor, scope.task.name, text.encode(errors="replace").decode(), label)


def _run_and_task(scope: Scope) -> str:
    return f"{scope.require_run().id}/{scope.task.name}"


def available_methods(scope: Scope) -> list[str]:
    """The method that measured best for this run comes first, once a split has been explained."""
    key = _run_and_task(scope)
    available = scope.storage.cached("methods", key, lambda: methods.available(scope.predictor, scope.task.name), 32)
    best = preferences.get(scope.storage, scope.data, f"method/{key}")
    return sorted(available, key=lambda method: method != best)


def explain(scope: Scope, text: str, by: Sequence[str] = (), label: int | None = None) -> LocalExplanation:
    """By the methods named, or else by every one that the run's model allows."""
    available = available_methods(scope)
    chosen = tuple(methods.choose(method, available) for method in by or available)
    key = _run_and_task(scope), scope.data.revision, text, chosen, label
    return scope.storage.cached("explanation", key, lambda: methods.explain(instance(scope, text, label), chosen), 64)


def save_figure(explanation: LocalExplanation, path: str | os.PathLike[str]) -> None:
    target = given_path(path)
    content = figure.file_content(explanation, target.name)
    with atomic_write(target) as draft:
        draft.write_bytes(content)


def _global_key(scope: Scope) -> tuple[str, str]:
    return f"{GLOBAL_KIND}/{_run_and_task(scope)}/{scope.split}", str(scope.data.revision)


def stored_global(scope: Scope) -> GlobalExplanation | None:
    """It takes up to minutes to make, so it stands through changes of labels until the split is explained again."""
    return cache.get(scope.storage, scope.data, *_global_key(scope), GlobalExplanation)


def explain_split(scope: Scope, progress: Progress = SILENT) -> GlobalExplanation:
    applies = scope.included & (scope.data.current[scope.task.name] >= UNLABELLED)
    rows = np.random.default_rng(0).permutation(np.flatnonzero(applies))[:_MOST_ROWS]
    if not len(rows):
        raise HatevizError("The task applies to no row of this split. Choose another.")
    texts = scope.storage.texts(scope.data, rows)
    explanation = explain_rows(scope.predictor, scope.task.name, rows, texts, scope.labels[rows], progress)
    cache.put(scope.storage, scope.data, *_global_key(scope), GlobalExplanation, explanation)
    preferences.put(scope.storage, scope.data, f"method/{_run_and_task(scope)}", explanation.best)
    return explanation


def drivers(scope: Scope, progress: Progress = SILENT) -> DriversResult:
    explanation = explain_split(scope, progress)
    return {
        "n": explanation.n,
        "best_method": explanation.best,
        "methods": [
            {"method": m.method, "comprehensiveness": m.comprehensiveness, "sufficiency": m.sufficiency}
            for m in explanation.measured
        ],
        "drivers": [
            {
                "class": scope.task.classes[group.label],
                "outcome": group.outcome,
                "terms": [{"term": t.term, "kind": t.kind, "weight": t.weight, "n": t.n} for t in group.terms],
            }
            for group in explanation.drivers
        ],
    }

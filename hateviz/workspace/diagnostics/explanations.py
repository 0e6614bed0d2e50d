"""Explanations by a run: of one text, and over a split."""

import os
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from hateviz.errors import HatevizError, quoted
from hateviz.explain import methods
from hateviz.explain.attributions import GRADIENTS, Attribution, LocalExplanation
from hateviz.explain.figure import Figure
from hateviz.explain.global_explanation import GlobalExplanation, explain_rows
from hateviz.explain.instance import Instance
from hateviz.explain.occlusion import most_variants, smallest_flip
from hateviz.formats import limits
from hateviz.formats.files import atomic_write
from hateviz.naming import option
from hateviz.progress import SILENT, Progress
from hateviz.results.explanations import DriversResult
from hateviz.schema import UNLABELLED, Ints
from hateviz.store.runs import Run
from hateviz.text.context import text_of
from hateviz.text.words import split_words
from hateviz.workspace import cache, preferences, run_models
from hateviz.workspace.connections import consent
from hateviz.workspace.connections.connection import connection_of
from hateviz.workspace.layout import output_path
from hateviz.workspace.scope import Scope, open_scope

GLOBAL_KIND = "survey"
"""What format 1 calls a global explanation, as a job and as a stored result."""
_MOST_ROWS, _MOST_ROWS_SENT = 600, 150


def can_explain(scope: Scope) -> bool:
    """Any model will do, since occlusion needs only its predictions of new texts."""
    return scope.run is not None and run_models.has_model(scope.storage, scope.run)


def as_read(scope: Scope, text: str) -> str:
    """A text here may carry its context, which only some runs are given."""
    return text if scope.reads_context else text_of(text)


def instance(scope: Scope, text: str, label: int | None = None) -> Instance:
    if len(text := as_read(scope, text)) > limits.TEXT_CHARACTERS:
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
    available, storage, text = available_methods(scope), scope.storage, as_read(scope, text)
    chosen = tuple(methods.choose(method, available, scope.require_run().name) for method in by or available)
    key = _run_and_task(scope), scope.data.revision, text, label

    def make() -> LocalExplanation:
        attribute = partial(methods.attribute, subject := instance(scope, text, label))
        attributions = [storage.cached("attribution", (key, m), partial(attribute, m), 16) for m in chosen]
        return methods.explanation_of(subject, attributions)

    with consent.at_most(most_variants(len(split_words(text[: limits.TEXT_CHARACTERS])))):
        return storage.cached("explanation", (key, chosen), make, 32)


def prepare(scope: Scope, text: str, label: int | None, other_versions: Sequence[str]) -> LocalExplanation:
    """`explain`, and the predictions for the text as it was before any edit, under one count of calls."""
    others = list({as_read(scope, version) for version in other_versions} - {as_read(scope, text)})
    with consent.at_most(most_variants(len(instance(scope, text).words)) + len(others)):
        scope.predictor.probabilities(others)
        return explain(scope, text, (), label)


def flip(scope: Scope, text: str) -> list[int] | None:
    subject = instance(scope, text)
    with consent.at_most(most_variants(len(subject.words), to_flip=True)):
        return smallest_flip(subject)


def preview(scope: Scope, text: str, label: int | None = None) -> LocalExplanation:
    """`explain` with a blank in place of integrated gradients, the one method that may take a while."""
    available = available_methods(scope)
    explanation = explain(scope, text, [method for method in available if method != GRADIENTS], label)
    by_method = {attribution.method: attribution for attribution in explanation.attributions}
    blank = Attribution(GRADIENTS, [0.0] * len(explanation.tokens), "Still being worked out\u2026")
    return replace(explanation, attributions=[by_method.get(method, blank) for method in available])


def runs_to_set_beside(scope: Scope) -> dict[str, Scope]:
    others = (replace(scope, run=run) for run in scope.runs_of_task() if run != scope.run)
    return {other.require_run().name: other for other in others if can_explain(other)}


def runs_of_other_datasets(scope: Scope) -> list[Run]:
    """Those that can explain any text, newest first."""
    runs = reversed(scope.storage.runs())
    return [run for run in runs if run.dataset != scope.data.name and run_models.has_model(scope.storage, run)]


def figure(
    scope: Scope,
    text: str,
    by: Sequence[str] = (),
    label: int | None = None,
    beside: str | None = None,
    iteration: int | None = None,
) -> Figure:
    """The second run explains the same class as the first."""
    run, first = scope.require_run().name, explain(scope, text, by, label)
    by_run = {run: first}
    if beside == run:
        raise HatevizError(f"{quoted(run)} is the run being explained. Name another for {option('beside')}.")
    if beside is not None:
        second = open_scope(scope.storage, scope.data.name, run=beside, task=scope.task.name)
        by_run[beside] = explain(second, text, by, first.target)
    drawn = Figure(by_run, iteration)
    if iteration is not None and not 1 <= iteration <= drawn.iterations:
        if not drawn.iterations:
            raise HatevizError(f"Only capsule coupling has routing iterations. Leave out {option('iteration')}.")
        raise HatevizError(f"{option('iteration')} must be from 1 to {drawn.iterations}, the routing's last.")
    return drawn


def save_figure(drawn: Figure, path: str | os.PathLike[str]) -> None:
    target = output_path(path)
    content = drawn.file_content(target.name)
    with atomic_write(target) as draft:
        draft.write_bytes(content)


def _global_key(scope: Scope) -> tuple[str, str]:
    return f"{GLOBAL_KIND}/{_run_and_task(scope)}/{scope.split}", str(scope.data.revision)


def stored_global(scope: Scope) -> GlobalExplanation | None:
    """It takes up to minutes to make, so it stands through changes of labels until the split is explained again."""
    return cache.get(scope.storage, scope.data, *_global_key(scope), GlobalExplanation)


def _sample(scope: Scope) -> Ints:
    """An address charges for every word's deletion, so it gets fewer rows."""
    applies = scope.included & (scope.data.current[scope.task.name] >= UNLABELLED)
    most = _MOST_ROWS_SENT if (connection := connection_of(scope.require_run())) and connection.address else _MOST_ROWS
    return np.random.default_rng(0).permutation(np.flatnonzero(applies))[:most]


def most_variants_for_split(scope: Scope) -> int:
    return sum(most_variants(len(split_words(text))) for text in scope.storage.texts(scope.data, _sample(scope)))


def explain_split(scope: Scope, progress: Progress = SILENT) -> GlobalExplanation:
    if not len(rows := _sample(scope)):
        raise HatevizError("The task applies to no row of this split. Choose another.")
    texts = [as_read(scope, text) for text in scope.storage.inputs(scope.data, rows, with_context=True)]
    with consent.at_most(most_variants_for_split(scope)):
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

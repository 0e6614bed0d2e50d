"""Explanations for a run."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import emoji
import numpy as np

from hateviz.errors import HatevizError
from hateviz.explain import methods, survey
from hateviz.explain.question import Question
from hateviz.explain.results import Account
from hateviz.formats import limits
from hateviz.progress import SILENT, Progress
from hateviz.text.repair import repair
from hateviz.workspace import browsing, memory
from hateviz.workspace.view import View

_MOST_FOR_EMOJI = 100_000


def question(view: View, text: str, label: int | None = None) -> Question:
    if len(text) > limits.TEXT_CHARACTERS:
        raise HatevizError(f"The text is past the limit of {limits.TEXT_CHARACTERS:,} characters. Shorten it.")
    return methods.ask(view.predictor, view.task.name, text.encode(errors="replace").decode(), label)


def offered(view: View) -> list[str]:
    """The method that measured best for this run comes first, once a split has been surveyed."""
    run = view.needing_run()
    found = view.home.cached(
        "methods", (run.id, view.task.name), lambda: methods.available(view.predictor, view.task.name), most=32
    )
    best = memory.preference(view.home, view.data, f"method/{run.id}/{view.task.name}")
    return sorted(found, key=lambda method: method != best)


def explain(view: View, text: str, chosen: Sequence[str] | None = None, label: int | None = None) -> Account:
    possible = offered(view)
    wanted = tuple(possible if chosen is None else (methods.choose(method, possible) for method in chosen))
    key = view.needing_run().id, view.data.revision, view.task.name, text, wanted, label
    return view.home.cached("account", key, lambda: methods.explain(question(view, text, label), wanted), most=64)


def _survey_key(view: View) -> tuple[str, str]:
    return f"survey/{view.needing_run().id}/{view.task.name}/{view.split}", str(view.data.revision)


def stored_survey(view: View) -> survey.Survey | None:
    return memory.recall(view.home, view.data, *_survey_key(view), survey.Survey)


def survey_split(view: View, progress: Progress = SILENT, afresh: bool = False) -> survey.Survey:
    """It takes up to minutes, so it stands through changes of labels until it is asked for afresh."""
    if not afresh and (kept := stored_survey(view)):
        return kept
    rows = np.random.default_rng(0).permutation(
        np.flatnonzero(view.inside & (view.data.current[view.task.name] >= -1))
    )[: survey.MOST_ROWS]
    if not len(rows):
        raise HatevizError("The task applies to no row of this split. Choose another.")
    found = survey.survey(view.predictor, view.task.name, view.home.texts(view.data, rows), view.labels[rows], progress)
    found = replace(found, capsules=[replace(capsule, rows=rows[capsule.rows].tolist()) for capsule in found.capsules])
    memory.store(view.home, view.data, *_survey_key(view), survey.Survey, found)
    memory.set_preference(view.home, view.data, f"method/{view.needing_run().id}/{view.task.name}", found.best)
    return found


def top_emoji(view: View, most: int = 10) -> dict[int, list[tuple[str, int]]]:
    """By label: the emoji that the most rows have."""

    def count() -> dict[int, list[tuple[str, int]]]:
        rows = view.rows[view.labels[view.rows] >= 0]
        counts = {label: Counter[str]() for label in range(len(view.task.classes))}
        rows = rows[:: max(1, len(rows) // _MOST_FOR_EMOJI)]
        for label, text in zip(view.labels[rows].tolist(), view.home.texts(view.data, rows), strict=True):
            if not text.isascii():
                counts[label].update(emoji.distinct_emoji_list(repair(text)))
        return {label: own.most_common(most) for label, own in counts.items() if own}

    return view.home.cached("emoji", (view.data.id, view.data.stamp, view.task.name, view.split), count)


def term_counts(view: View, term: str) -> dict[str, list[int]]:
    """By split: how many rows of each class have the term."""
    holding = browsing.with_term(view.home, view.data, term) & (view.labels >= 0) & ~view.data.excluded
    return {
        split: np.bincount(view.labels[holding & view.data.in_split(split)], minlength=len(view.task.classes)).tolist()
        for split in view.data.splits
    }

"""Explanations over a whole split: what drives each class, and which method to believe."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from hateviz.analysis.terms import term_key
from hateviz.explain import methods
from hateviz.explain.faithfulness import random_words, top_words
from hateviz.explain.question import Question
from hateviz.explain.results import COUPLING, Salience
from hateviz.models.predictor import Predictor
from hateviz.progress import SILENT, Progress
from hateviz.schema import Ints

RANDOM, LARGEST_COUPLING = "random", "largest coupling"
PREDICTED, FALSE_POSITIVE, FALSE_NEGATIVE = "predicted", "false positive", "false negative"
MOST_ROWS, MOST_MEASURED = 600, 150
_SHOWN = 12


@dataclass(frozen=True)
class Driver:
    term: str
    kind: str
    weight: float
    """Its scores, added up over the rows."""
    n: int


@dataclass(frozen=True)
class Drivers:
    label: int
    outcome: str
    """For a false negative, the terms are those that pulled towards the class predicted instead."""
    terms: list[Driver]


@dataclass(frozen=True)
class Measured:
    method: str
    comprehensiveness: float
    """The mean fall in probability without the top words. Higher is better."""
    sufficiency: float
    """The mean fall with nothing but the top words. Lower is better."""


@dataclass(frozen=True)
class Agreement:
    first: str
    second: str
    shared: float
    """The mean share of top words that the two have in common."""


@dataclass(frozen=True)
class CapsuleProfile:
    terms: list[str]
    rows: list[int]
    effects: list[float]
    """By predicted class: how far its probability falls without this capsule."""


@dataclass(frozen=True)
class Survey:
    n: int
    n_measured: int
    best: str
    measured: list[Measured]
    agreements: list[Agreement]
    drivers: list[Drivers]
    capsules: list[CapsuleProfile]


def measure(
    questions: Sequence[Question], offered: Sequence[str], progress: Progress = SILENT
) -> tuple[list[Measured], list[Agreement]]:
    falls, shared = defaultdict(list), defaultdict(list)
    for index, question in enumerate(questions):
        progress(index / len(questions), "Testing each method")
        rows = [methods.salience(question, method) for method in offered]
        tops = {row.method: top_words(question, row.scores) for row in rows}
        for one, other in combinations(offered, 2):
            shared[one, other].append(len({*tops[one]} & {*tops[other]}) / len(tops[one]))
        for routing in (row.routing for row in rows if row.routing):
            tops[LARGEST_COUPLING] = top_words(question, [max(word, default=0) for word in routing.couplings[-1]])
        picks = [*tops.items(), *((RANDOM, words) for words in random_words(question, index)[:5])]
        removals = [
            gone for _, words in picks for gone in (words, [word for word in question.read if word not in words])
        ]
        whole, *rest = question.without([[], *removals])[:, question.label]
        for (method, _), pair in zip(picks, np.reshape(rest, (-1, 2)), strict=True):
            falls[method].append(whole - pair)
    measured = [Measured(method, *np.mean(pairs, axis=0).tolist()) for method, pairs in falls.items()]
    return measured, [Agreement(*pair, float(np.mean(values))) for pair, values in shared.items()]


def _strongest(explained: Sequence[tuple[Question, Salience]]) -> list[Driver]:
    """The top terms of each kind."""
    weights: dict[tuple[str, str], float] = defaultdict(float)
    rows: Counter[tuple[str, str]] = Counter()
    for question, row in explained:
        keys = [(term_key(word.text), word.kind) for word in question.words]
        rows.update(set(keys))
        for key, score in zip(keys, row.scores, strict=True):
            weights[key] += score
    ranked = [
        Driver(*key, weight, rows[key])
        for key, weight in sorted(weights.items(), key=lambda item: -item[1])
        if weight > 0
    ]
    return [
        driver for kind in ("word", "hashtag", "emoji") for driver in [d for d in ranked if d.kind == kind][:_SHOWN]
    ]


def _capsules(questions: Sequence[Question], classes: int, progress: Progress) -> list[CapsuleProfile]:
    by_term, lengths, effects = defaultdict(list), [], []
    for index, question in enumerate(questions):
        progress(index / len(questions), "Profiling the capsules")
        routing = methods.salience(question, COUPLING).routing
        assert routing
        lengths.append(routing.lengths)
        effects.append(routing.effects)
        for word, couplings in zip(question.words, routing.couplings[-1], strict=True):
            if couplings:
                by_term[term_key(word.text)].append(couplings)
    capsules, terms = len(lengths[0]), list(by_term)
    # Its excess over an even share, weighed by the evidence, so that a word seen once does not top a list.
    pull = np.array(
        [(np.sum(seen, axis=0) - len(seen) / capsules) / (len(seen) + 10) ** 0.75 for seen in by_term.values()]
    ).reshape(-1, capsules)
    predicted = np.eye(classes)[[question.label for question in questions]]
    by_class = np.array(effects).T @ predicted / np.maximum(predicted.sum(axis=0), 1)
    return [
        CapsuleProfile(
            [terms[i] for i in np.argsort(-pull[:, c])[:8]],
            np.argsort(-np.array(lengths)[:, c])[:20].tolist(),
            by_class[c].tolist(),
        )
        for c in range(capsules)
    ]


def survey(predictor: Predictor, task: str, texts: Sequence[str], labels: Ints, progress: Progress = SILENT) -> Survey:
    """The texts should come in random order: methods are measured on the first of them."""
    probabilities = predictor.probabilities(texts)[task]
    questions = [
        Question(predictor, task, int(label), text)
        for label, text in zip(probabilities.argmax(axis=1), texts, strict=True)
    ]
    offered = methods.available(predictor, task)
    testable = [q for q in questions if len(q.read) > 1][:MOST_MEASURED]
    measured, agreements = measure(testable, offered, progress.between(0, 0.45))
    best = (
        max((m for m in measured if m.method in offered), key=lambda m: m.comprehensiveness).method
        if measured
        else offered[0]
    )

    groups = defaultdict(list)
    for index, (question, label) in enumerate(zip(questions, labels.tolist(), strict=True)):
        progress(0.45 + 0.5 * index / len(questions), "Explaining each row")
        explained = question, methods.salience(question, best)
        groups[question.label, PREDICTED].append(explained)
        if 0 <= label != question.label:
            groups[question.label, FALSE_POSITIVE].append(explained)
            groups[label, FALSE_NEGATIVE].append(explained)
    drivers = [Drivers(label, outcome, _strongest(explained)) for (label, outcome), explained in sorted(groups.items())]
    capsules = _capsules(questions, probabilities.shape[1], progress.between(0.95, 1)) if COUPLING in offered else []
    return Survey(len(texts), len(testable), best, measured, agreements, drivers, capsules)

"""Explanations over many texts: what drives each class, and which method to believe.

Workspaces store a `GlobalExplanation` as JSON, so its fields keep their names.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import combinations

import numpy as np

from hateviz.analysis.terms import term_key
from hateviz.errors import HatevizError
from hateviz.explain import methods
from hateviz.explain.attributions import Attribution
from hateviz.explain.faithfulness import random_words, top_words
from hateviz.explain.instance import Instance
from hateviz.models.predictor import Predictor
from hateviz.progress import SILENT, Progress
from hateviz.schema import Ints
from hateviz.text.context import text_of

RANDOM, LARGEST_COUPLING = "random", "largest coupling"
PREDICTED, FALSE_POSITIVE, FALSE_NEGATIVE = "predicted", "false positive", "false negative"
KINDS = ("word", "hashtag", "emoji")
CONTEXT = "context"
"""The kind of any term that stands in the context and not in the text."""
_MOST_MEASURED, _TERMS_OF_A_KIND = 150, 12


@dataclass(frozen=True)
class Driver:
    term: str
    kind: str
    weight: float
    n: int
    rows: list[int] = field(default_factory=list)
    """The `n` rows that have it. Release 0.1 did not store them."""


@dataclass(frozen=True)
class Drivers:
    label: int
    outcome: str
    """For a false negative, the terms are those that pulled towards the class predicted instead."""
    terms: list[Driver]


@dataclass(frozen=True)
class Faithfulness:
    method: str
    comprehensiveness: float
    sufficiency: float


@dataclass(frozen=True)
class MethodAgreement:
    first: str
    second: str
    shared: float
    """The mean share of top words that the two have in common."""


@dataclass(frozen=True)
class GlobalExplanation:
    n: int
    n_measured: int
    best: str
    measured: list[Faithfulness]
    agreements: list[MethodAgreement]
    drivers: list[Drivers]


def measure_methods(
    instances: Sequence[Instance], available: Sequence[str], progress: Progress = SILENT
) -> tuple[int, list[Faithfulness], list[MethodAgreement]]:
    """On the first instances that have words to choose among. Also how many those were."""
    testable = [instance for instance in instances if len(instance.words_read) > 1][:_MOST_MEASURED]
    falls, shared = defaultdict(list), defaultdict(list)
    for index, instance in enumerate(testable):
        progress(index / len(testable), "Testing each method")
        attributions = [methods.attribute(instance, method) for method in available]
        tops = {attribution.method: top_words(instance, attribution.scores) for attribution in attributions}
        for one, other in combinations(available, 2):
            shared[one, other].append(len({*tops[one]} & {*tops[other]}) / len(tops[one]))
        for routing in (attribution.routing for attribution in attributions if attribution.routing):
            tops[LARGEST_COUPLING] = top_words(instance, [max(word, default=0) for word in routing.couplings[-1]])
        picks = [*tops.items(), *((RANDOM, words) for words in random_words(instance, 5, seed=index))]
        deletions = [deleted for _, words in picks for deleted in (words, {*instance.words_read} - {*words})]
        for (method, _), pair in zip(picks, instance.falls(deletions).reshape(-1, 2), strict=True):
            falls[method].append(pair)
    measured = [Faithfulness(method, *np.mean(pairs, axis=0).tolist()) for method, pairs in falls.items()]
    return len(testable), measured, [MethodAgreement(*pair, float(np.mean(shares))) for pair, shares in shared.items()]


def _strongest_terms(explained: Sequence[tuple[int, Instance, Attribution]]) -> list[Driver]:
    weights = defaultdict[tuple[str, str], float](float)
    rows = defaultdict[tuple[str, str], set[int]](set)
    for row, instance, attribution in explained:
        for word, score in zip(instance.words, attribution.scores, strict=True):
            is_in_context = word.kind in KINDS and word.start >= len(text_of(instance.text))
            key = term_key(word.text), CONTEXT if is_in_context else word.kind
            weights[key] += score
            rows[key].add(row)
    ranked = [Driver(*key, weight, len(rows[key]), sorted(rows[key])) for key, weight in weights.items() if weight > 0]
    ranked.sort(key=lambda driver: -driver.weight)
    return [driver for kind in (*KINDS, CONTEXT) for driver in [d for d in ranked if d.kind == kind][:_TERMS_OF_A_KIND]]


def explain_rows(
    predictor: Predictor, task: str, rows: Ints, texts: Sequence[str], labels: Ints, progress: Progress = SILENT
) -> GlobalExplanation:
    """`rows` names each text in the result. They should come in random order: methods are measured on the first."""
    probabilities = predictor.probabilities(texts)[task]
    if not len(answered := np.flatnonzero(~np.isnan(probabilities[:, 0]))):
        raise HatevizError("The model gave none of these texts a class, so there is nothing to explain.")
    rows, texts, labels = rows[answered], [texts[i] for i in answered.tolist()], labels[answered]
    predicted = probabilities[answered].argmax(axis=1).tolist()
    instances = [Instance(predictor, task, text, label) for text, label in zip(texts, predicted, strict=True)]
    available = methods.available(predictor, task)
    n_measured, measured, agreements = measure_methods(instances, available, progress.between(0, 0.45))
    comprehensiveness = {method.method: method.comprehensiveness for method in measured}
    best = max(available, key=lambda method: comprehensiveness.get(method, 0))

    groups = defaultdict(list)
    for index, (instance, label) in enumerate(zip(instances, labels.tolist(), strict=True)):
        progress(0.45 + 0.55 * index / len(instances), "Explaining each row")
        explained = int(rows[index]), instance, methods.attribute(instance, best)
        groups[instance.target, PREDICTED].append(explained)
        if 0 <= label != instance.target:
            groups[instance.target, FALSE_POSITIVE].append(explained)
            groups[label, FALSE_NEGATIVE].append(explained)
    drivers = [Drivers(*key, _strongest_terms(group)) for key, group in sorted(groups.items())]
    return GlobalExplanation(len(texts), n_measured, best, measured, agreements, drivers)

"""What each capsule does over many texts: the class that it serves, and the words that it takes."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hateviz.analysis.terms import term_key
from hateviz.errors import HatevizError
from hateviz.explain.instance import Instance
from hateviz.models.predictor import Predictor
from hateviz.progress import SILENT, Progress
from hateviz.schema import Floats, Ints

_TERMS, _FEWEST_ROWS, _TOP_ROWS = 6, 3, 20
_IDLE = 0.2
"""A capsule serves no class if its largest effect is under this share of the strongest capsule's."""
_ALSO_SERVED = 0.5
"""It serves each class on which its effect is at least this share of its largest, up to `_MOST_SERVED`."""
_MOST_SERVED = 2


@dataclass(frozen=True)
class CapsuleTerm:
    term: str
    value: float
    """The word's mean coupling to the capsule, or the mean of what it passes through it."""
    rows: list[int]


@dataclass(frozen=True)
class ServedClass:
    label: int
    terms: list[CapsuleTerm]
    """The words that pass most towards the class through this capsule, in the texts given that class."""
    rows: list[int]
    """Of those texts, the ones on which the capsule's effect is largest."""


@dataclass(frozen=True)
class CapsuleProfile:
    number: int
    share: float
    """Its mean coupling over all words. The capsules' shares add up to 1."""
    effects: list[float | None]
    """By class: what it adds to the log-odds in the texts given that class. None where no text was."""
    serves: list[ServedClass]
    """The one that it serves most comes first."""
    takes: list[CapsuleTerm]
    """The words that are coupled to it most, beyond its `share`."""


@dataclass(frozen=True)
class CapsuleProfiles:
    n: int
    networks: int
    changed: list[int]
    """The rows that would get another class if routing stopped at even couplings."""
    mean_shift: float
    """How far routing moves the predicted class's probability, either way."""
    capsules: list[CapsuleProfile]
    """Grouped by the class that they serve most, and the strongest first."""


class _ByTerm:
    """A value for each capsule at each use of a word."""

    def __init__(self) -> None:
        self._values, self._rows = defaultdict[str, list[list[float]]](list), defaultdict[str, set[int]](set)

    def add(self, row: int, terms: Sequence[str], by_word: Sequence[list[float]]) -> None:
        for term, values in zip(terms, by_word, strict=True):
            if values:
                self._values[term].append(values)
                self._rows[term].add(row)

    def mean(self) -> Floats:
        return np.asarray(np.mean([values for uses in self._values.values() for values in uses], axis=0))

    def leaders(self, capsules: int) -> list[list[CapsuleTerm]]:
        """For each capsule, the words furthest above its mean. A word in few rows must be further to count."""
        if not (terms := [term for term, rows in self._rows.items() if len(rows) >= _FEWEST_ROWS]):
            return [[] for _ in range(capsules)]
        means = np.array([np.mean(self._values[term], axis=0) for term in terms])
        counts = np.array([[len(self._rows[term])] for term in terms])
        scores = (means - self.mean()) * counts / (counts + 10) ** 0.75 * (means > 0)
        return [
            [
                CapsuleTerm(terms[i], float(means[i, capsule]), sorted(self._rows[terms[i]]))
                for i in np.argsort(-scores[:, capsule], kind="stable")[:_TERMS]
                if scores[i, capsule] > 1e-6
            ]
            for capsule in range(capsules)
        ]


def profile_capsules(
    predictor: Predictor, task: str, rows: Ints, texts: Sequence[str], progress: Progress = SILENT
) -> CapsuleProfiles:
    """`rows` names each text in the result. No label is used: a class here is the one that the model gives."""
    from hateviz.explain.coupling import coupling  # needs torch

    progress(0.0, "Predicting")
    probabilities = predictor.probabilities(texts)[task]
    predicted, classes = probabilities.argmax(axis=1), range(probabilities.shape[1])
    taken, passed, routings = _ByTerm(), [_ByTerm() for _ in classes], []
    for index, (row, text, label) in enumerate(zip(rows.tolist(), texts, predicted.tolist(), strict=True)):
        progress(index / len(texts), "Following the routing")
        instance = Instance(predictor, task, text, label)
        routing, terms = coupling(instance, last_only=True).routing, [term_key(word.text) for word in instance.words]
        assert routing
        taken.add(row, terms, routing.couplings[-1])
        passed[label].add(row, terms, routing.passed[-1])
        routings.append(routing)
    if not any(any(routing.couplings[-1]) for routing in routings):
        raise HatevizError("The model reads no word of these texts, so its capsules have nothing to show.")

    effects, count = np.array([routing.effects for routing in routings]), len(routings[0].effects)
    by_class = {label: effects[predicted == label].mean(axis=0) for label in classes if (predicted == label).any()}
    largest = np.max(list(by_class.values()), axis=0)
    takes, passes, shares = taken.leaders(count), [terms.leaders(count) for terms in passed], taken.mean()

    def served(capsule: int, label: int) -> ServedClass:
        given = np.flatnonzero(predicted == label)
        strongest = given[np.argsort(-effects[given, capsule], kind="stable")[:_TOP_ROWS]]
        return ServedClass(label, passes[label][capsule], rows[strongest].tolist())

    def profile(capsule: int) -> CapsuleProfile:
        own = {label: float(means[capsule]) for label, means in by_class.items()}
        is_busy = largest[capsule] > max(_IDLE * largest.max(), 0)
        leading = sorted(own, key=lambda label: -own[label])[:_MOST_SERVED]
        labels = [label for label in leading if is_busy and own[label] >= _ALSO_SERVED * largest[capsule]]
        serves = [served(capsule, label) for label in labels]
        return CapsuleProfile(capsule + 1, float(shares[capsule]), list(map(own.get, classes)), serves, takes[capsule])

    profiles = sorted(
        map(profile, np.argsort(-largest, kind="stable").tolist()),
        key=lambda each: -each.serves[0].label if each.serves else 1,
    )
    first, last = (np.array([routing.probabilities[end] for routing in routings]) for end in (0, -1))
    shifts = np.abs(last - first)[np.arange(len(rows)), predicted]
    changed = sorted(rows[first.argmax(axis=1) != last.argmax(axis=1)].tolist())
    return CapsuleProfiles(len(rows), routings[0].networks, changed, float(shifts.mean()), profiles)

"""Whether the words that a method points at are the ones that the prediction rests on."""

from collections.abc import Sequence

import numpy as np

from hateviz.explain.attributions import DeletionTest
from hateviz.explain.instance import Instance

_TOP_SHARE = 0.2


def _how_many(instance: Instance) -> int:
    return max(1, round(_TOP_SHARE * len(instance.words_read)))


def top_words(instance: Instance, scores: Sequence[float]) -> list[int]:
    return sorted(instance.words_read, key=lambda word: -scores[word])[: _how_many(instance)]


def random_words(instance: Instance, tries: int, seed: int = 0) -> list[list[int]]:
    random = np.random.default_rng(seed)
    return [random.permutation(instance.words_read)[: _how_many(instance)].tolist() for _ in range(tries)]


def deletion_tests(instance: Instance, by_method: Sequence[Sequence[float]]) -> list[DeletionTest]:
    """One for each method's scores, or none where the text has too few words to choose among."""
    if len(instance.words_read) < 2:
        return []
    falls = instance.falls([*(top_words(instance, scores) for scores in by_method), *random_words(instance, 10)])
    by_chance = float(falls[len(by_method) :].mean())
    return [DeletionTest(_how_many(instance), fall, by_chance) for fall in falls[: len(by_method)].tolist()]

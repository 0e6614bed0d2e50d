"""Whether the words that a method points at are the ones that the prediction rests on."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from hateviz.explain.attributions import Attribution, DeletionTest
from hateviz.explain.instance import Instance

_TOP_SHARE = 0.2


def _how_many(instance: Instance) -> int:
    return max(1, round(_TOP_SHARE * len(instance.words_read)))


def top_words(instance: Instance, scores: Sequence[float]) -> list[int]:
    return sorted(instance.words_read, key=lambda word: -scores[word])[: _how_many(instance)]


def random_words(instance: Instance, tries: int, seed: int = 0) -> list[list[int]]:
    random = np.random.default_rng(seed)
    return [random.permutation(instance.words_read)[: _how_many(instance)].tolist() for _ in range(tries)]


def with_deletion_tests(instance: Instance, attributions: Sequence[Attribution]) -> list[Attribution]:
    """Unchanged where the text has too few words to choose among, or is too long to try several choices."""
    tries = min(10, instance.most_variants // 4)
    if len(instance.words_read) < 2 or tries < 3:
        return list(attributions)
    tops = [top_words(instance, attribution.scores) for attribution in attributions]
    falls = instance.falls([*tops, *random_words(instance, tries)])
    by_chance = float(falls[len(tops) :].mean())
    return [
        replace(attribution, deletion_test=DeletionTest(_how_many(instance), fall, by_chance))
        for attribution, fall in zip(attributions, falls.tolist(), strict=False)
    ]

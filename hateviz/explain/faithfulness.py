"""Whether the words that a method points at are the ones that the prediction rests on."""

from collections.abc import Sequence

import numpy as np

from hateviz.explain.question import Question
from hateviz.explain.results import Verdict

TOP_SHARE = 0.2
_RANDOM_TRIES = 10


def how_many(question: Question) -> int:
    return max(1, round(TOP_SHARE * len(question.read)))


def top_words(question: Question, scores: Sequence[float]) -> list[int]:
    return sorted(question.read, key=lambda word: -scores[word])[: how_many(question)]


def random_words(question: Question, seed: int) -> list[list[int]]:
    random = np.random.default_rng(seed)
    return [random.permutation(question.read)[: how_many(question)].tolist() for _ in range(_RANDOM_TRIES)]


def verdicts(question: Question, scores: Sequence[Sequence[float]], seed: int = 0) -> list[Verdict | None]:
    """One for each list of scores; None where the text has too few words to choose among."""
    if len(question.read) < 2:
        return [None] * len(scores)
    whole, *rest = question.without([[], *(top_words(question, own) for own in scores), *random_words(question, seed)])[
        :, question.label
    ]
    by_chance = float(whole - np.mean(rest[len(scores) :]))
    return [Verdict(how_many(question), float(whole - after), by_chance) for after in rest[: len(scores)]]

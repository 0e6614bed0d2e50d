"""What adapting adds to a model: a linear change to its logits. `adaptation.py` learns it."""

from collections.abc import Sequence

import numpy as np
from scipy import special

from hateviz.features.sentence_vectors import MeanOfWords, open_encoder
from hateviz.features.state import State
from hateviz.features.tfidf import Features
from hateviz.models.adapt.abuse_words import AbuseWords
from hateviz.schema import Floats, Ints, Scores, Tasks
from hateviz.text.context import text_of, words_of
from hateviz.text.steps import BY_SIGN

STEPS = (BY_SIGN, "mask_addresses", "lower")


def floored(logits: Floats, floor: float) -> Floats:
    """As if no class had a probability below the floor. A rounded 0 would otherwise outweigh every other score."""
    return np.log(special.softmax(logits, axis=1) + floor) if floor else logits


class Correction:
    def __init__(self, encoder: str) -> None:
        self.encoder = encoder
        self.features = Features(STEPS, ("pairs", "characters"))
        self.abuse_words = AbuseWords({})
        self.slopes: Scores = {}
        """By task, a factor for each class's centred logit."""
        self.weights: Scores = {}
        """By task: TF-IDF features, the sentence vector's units, the kinds of abuse and the intercept, by classes."""
        self.groups: dict[str, Ints] = {}
        """By task, for each of the model's classes, which of the classes that were corrected it is part of."""
        self.floor = 0.0

    def spread(self, task: str, groups: Ints) -> None:
        """From the classes that it was learned for to the model's own, of which several may make up one."""
        self.slopes[task], self.weights[task] = self.slopes[task][groups], self.weights[task][:, groups]
        self.groups[task] = groups

    def members(self, task: str) -> Floats:
        """Groups by classes: 1 where the class is in the group."""
        groups = self.groups.get(task, np.arange(len(self.slopes[task])))
        members: Floats = np.eye(groups.max() + 1)[:, groups]
        return members

    def added(self, texts: Sequence[str], vectors: Floats | None = None) -> Scores:
        texts = list(map(text_of, texts))
        vectors = open_encoder(self.encoder).encode(texts) if vectors is None else vectors
        vectors = np.hstack([vectors, self.abuse_words.encode(texts)])
        tfidf, width = self.features.transform(texts), self.features.width
        return {
            name: tfidf @ w[:width].astype(np.float64) + vectors @ w[width:-1] + w[-1]
            for name, w in self.weights.items()
        }

    def apply(self, texts: Sequence[str], logits: Scores, vectors: Floats | None = None) -> Scores:
        """`vectors` are the texts' sentence vectors, if the caller has them."""
        corrected = dict(logits)
        for task, added in self.added(texts, vectors).items():
            members = self.members(task)
            of_groups = np.stack([special.logsumexp(logits[task][:, row > 0], axis=1) for row in members], axis=1)
            lifted, within = floored(of_groups, self.floor), logits[task] - of_groups @ members
            centred = (lifted - lifted.mean(axis=1, keepdims=True)) @ members
            corrected[task] = self.slopes[task] * centred + added + within
        return corrected

    def contributions(self, text: str, task: str) -> Floats:
        """Words by classes. A transformer's sentence vector cannot be divided among words, and is left out."""
        weights, encoder = self.weights[task], open_encoder(self.encoder)
        shares = self.features.contributions(text_of(text), weights)
        first_kind = -1 - self.abuse_words.width
        shares += self.abuse_words.parts(text_of(text)) @ weights[first_kind:-1]
        if isinstance(encoder, MeanOfWords):
            shares += encoder.parts(text_of(text)) @ weights[self.features.width : first_kind]
        return np.pad(shares, ((0, len(words_of(text)) - len(shares)), (0, 0)))  # it reads no context

    def state(self, tasks: Tasks) -> State:
        extras = {"encoder": self.encoder, "floor": self.floor, "abuse_words": list(self.abuse_words.kinds.items())}
        state = State(extras=extras).add("features", self.features.state())
        for index, task in enumerate(tasks):
            if task.name in self.weights:
                state.arrays |= {f"slopes.{index}": self.slopes[task.name], f"weights.{index}": self.weights[task.name]}
            if task.name in self.groups:
                state.arrays[f"groups.{index}"] = self.groups[task.name]
        return state

    @classmethod
    def restore(cls, state: State, tasks: Tasks) -> "Correction":
        correction = cls(state.extras["encoder"])
        correction.floor = float(state.extras.get("floor", 0))
        correction.abuse_words = AbuseWords(dict(state.extras.get("abuse_words", [])))
        correction.features.restore(state.part("features"))
        for index, task in enumerate(tasks):
            if f"weights.{index}" in state.arrays:
                correction.slopes[task.name] = state.arrays[f"slopes.{index}"]
                correction.weights[task.name] = state.arrays[f"weights.{index}"]
            if f"groups.{index}" in state.arrays:
                correction.groups[task.name] = state.arrays[f"groups.{index}"]
        return correction

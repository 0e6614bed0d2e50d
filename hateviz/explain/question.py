"""What is being explained: one class of one task, for one text."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from hateviz.models.base import Model
from hateviz.models.predictor import Predictor
from hateviz.schema import Bools, Floats
from hateviz.text.words import Word, split_words, without_words


@dataclass(frozen=True)
class Question:
    predictor: Predictor
    task: str
    label: int
    text: str

    @cached_property
    def words(self) -> list[Word]:
        return split_words(self.text)

    @property
    def model_task(self) -> str:
        return self.predictor.class_maps[self.task].source

    @property
    def part(self) -> Model[Any]:
        return self.predictor.model.part_for(self.model_task)

    @property
    def members(self) -> Bools:
        """Which of the model's own classes count as the class asked about."""
        chosen: Bools = np.array(self.predictor.class_maps[self.task].targets) == self.label
        return chosen

    @cached_property
    def read(self) -> list[int]:
        """The words that can move the prediction."""
        owners = None if self.predictor.model.correction else self.part.words_read(self.text)
        return list(range(len(self.words))) if owners is None else sorted(set(owners))

    def without(self, removals: Sequence[Collection[int]]) -> Floats:
        """Every class's probability, with each set of words taken out."""
        return self.predictor.probabilities([without_words(self.text, self.words, gone) for gone in removals])[
            self.task
        ]

    def fold(self, values: Floats, owners: Sequence[int], mean: bool = False) -> Floats:
        """From the model's tokens, along the first axis, to the author's words."""
        shares = (np.arange(len(self.words))[:, None] == np.array(owners)).astype(float)
        return np.tensordot(shares / np.maximum(shares.sum(axis=1, keepdims=True), 1) if mean else shares, values, 1)

    def margin(self, by_class: Floats) -> Floats:
        """Towards the class asked about, less the mean of the others. The last axis is the model's classes."""
        members = self.members
        margins: Floats = by_class @ (members / max(members.sum(), 1) - ~members / max((~members).sum(), 1))
        return margins

"""What is being explained: one class of one task, for one text."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from hateviz.models.predictor import Predictor
from hateviz.models.protocol import HasSubmodels, Model, SkipsWords
from hateviz.models.wrappers import unwrap
from hateviz.schema import Bools, Floats
from hateviz.text.words import Word, split_words, without_words

if TYPE_CHECKING:
    from hateviz.models.adapt.correction import Correction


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
    def model(self) -> Model:
        """The model that answers the task, without any threshold or adaptation. Ask this one for a capability."""
        base = unwrap(self.predictor.model).base
        return base.submodel(self.model_task) if isinstance(base, HasSubmodels) else base

    @property
    def correction(self) -> "Correction | None":
        """What adapting has added to the model for this task."""
        correction = unwrap(self.predictor.model).correction
        return correction if correction and self.model_task in correction.weights else None

    @property
    def members(self) -> Bools:
        """Which of the model's own classes count as the class asked about."""
        chosen: Bools = np.array(self.predictor.class_maps[self.task].targets) == self.label
        return chosen

    @cached_property
    def read(self) -> list[int]:
        """The words that can move the prediction."""
        model = self.model
        owners = model.words_read(self.text) if isinstance(model, SkipsWords) and not self.correction else None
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

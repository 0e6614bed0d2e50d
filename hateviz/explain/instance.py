"""The instance to explain: one text, and the target class of one task."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from hateviz.errors import HatevizError
from hateviz.models.predictor import Predictor
from hateviz.models.protocol import HasSubmodels, Model, SkipsWords
from hateviz.models.wrappers import unwrap
from hateviz.schema import Bools, Floats
from hateviz.text.context import words_of
from hateviz.text.words import Word, without_words

if TYPE_CHECKING:
    from hateviz.models.adapt.correction import Correction

_CHARACTER_BUDGET = 500_000
"""How much text a method may have the model read, so that a long text takes little longer than a page."""


@dataclass(frozen=True)
class Instance:
    predictor: Predictor
    task: str
    text: str
    """With its context, for a model that reads that."""
    label: int | None = None
    """The class to explain, if not the predicted one."""

    @cached_property
    def probabilities(self) -> Floats:
        probabilities: Floats = self.probabilities_without([[]])[0]
        if np.isnan(probabilities).any():
            raise HatevizError("The model gave this text no class, so there is no prediction to explain.")
        return probabilities

    @cached_property
    def target(self) -> int:
        return int(self.probabilities.argmax()) if self.label is None else self.label

    @cached_property
    def words(self) -> list[Word]:
        return words_of(self.text)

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
    def target_mask(self) -> Bools:
        """Which of the model's own classes count as the target."""
        mask: Bools = np.array(self.predictor.class_maps[self.task].targets) == self.target
        return mask

    @cached_property
    def words_read(self) -> list[int]:
        """The words that can move the prediction."""
        model = self.model
        owners = model.words_read(self.text) if isinstance(model, SkipsWords) and not self.correction else None
        return list(range(len(self.words))) if owners is None else sorted(set(owners))

    @property
    def most_variants(self) -> int:
        """How many altered copies of the text a method may have predicted."""
        return max(2, _CHARACTER_BUDGET // max(len(self.text), 1))

    def probabilities_without(self, deletions: Sequence[Collection[int]]) -> Floats:
        """Every class's probability, with each set of words taken out."""
        texts = [without_words(self.text, self.words, deleted) for deleted in deletions]
        return self.predictor.probabilities(texts)[self.task]

    def falls(self, deletions: Sequence[Collection[int]], unanswered: float = 0) -> Floats:
        """How far the target's probability falls without each set of words, if the model then still gives a class."""
        probabilities = self.probabilities_without([[], *deletions])[:, self.target]
        falls: Floats = np.nan_to_num(probabilities[0] - probabilities[1:], nan=unanswered)
        return falls

    def sum_by_word(self, values: Floats, owners: Sequence[int]) -> Floats:
        """From the model's tokens, along the first axis, to the author's words."""
        sums = np.zeros((len(self.words) + 1, *values.shape[1:]))  # the last is for tokens that no word owns
        np.add.at(sums, list(owners), values)
        return sums[:-1]

    def margin(self, by_class: Floats) -> Floats:
        """Towards the target, less the mean of the others. The last axis is the model's classes."""
        mask = self.target_mask
        margins: Floats = by_class @ (mask / max(mask.sum(), 1) - ~mask / max((~mask).sum(), 1))
        return margins

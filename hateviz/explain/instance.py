"""The instance to explain: one text, and the target class of one task."""

from bisect import bisect_right
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from hateviz.errors import HatevizError
from hateviz.models.predictor import Predictor
from hateviz.models.protocol import HasSubmodels, Model, SkipsWords, ignored_terms
from hateviz.models.wrappers import unwrap
from hateviz.schema import Bools, Floats
from hateviz.text.context import words_of
from hateviz.text.ignoring import Shortened, ignoring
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

    @cached_property
    def _shortened(self) -> Shortened | None:
        terms = ignored_terms(self.predictor.model)
        return ignoring(terms).shortened(self.text) if terms and ignoring(terms).is_in(self.text) else None

    @property
    def model_text(self) -> str:
        """Without the terms that the model ignores. Give this one to a capability."""
        return self._shortened.text if self._shortened else self.text

    @cached_property
    def _word_numbers(self) -> list[int]:
        """For each word of `model_text`, which of `words` it is."""
        if self._shortened is None:
            return list(range(len(self.words)))
        starts, (text, places) = [word.start for word in self.words], self._shortened
        return [bisect_right(starts, places[word.start]) - 1 for word in words_of(text)]

    def owners(self, in_model_text: Iterable[int]) -> list[int]:
        """From the numbers of words in `model_text` to those in `words`. -1 stays."""
        return [self._word_numbers[owner] if owner >= 0 else -1 for owner in in_model_text]

    @cached_property
    def words_ignored(self) -> list[int]:
        """Those that the model was told to ignore, wholly or in part."""
        kept = {*self._shortened.places} if self._shortened else None
        return [i for i, word in enumerate(self.words) if kept is not None and {*range(word.start, word.end)} - kept]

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
        owners = model.words_read(self.model_text) if isinstance(model, SkipsWords) and not self.correction else None
        return sorted(set(self._word_numbers if owners is None else self.owners(owners)))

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

    def sum_by_word(self, values: Floats, owners: Sequence[int] | None = None) -> Floats:
        """From the model's tokens, or else the words of `model_text`, along the first axis, to the author's words."""
        sums = np.zeros((len(self.words) + 1, *values.shape[1:]))  # the last is for tokens that no word owns
        np.add.at(sums, self._word_numbers if owners is None else self.owners(owners), values)
        return sums[:-1]

    def margin(self, by_class: Floats) -> Floats:
        """Towards the target, less the mean of the others. The last axis is the model's classes."""
        mask = self.target_mask
        margins: Floats = by_class @ (mask / max(mask.sum(), 1) - ~mask / max((~mask).sum(), 1))
        return margins

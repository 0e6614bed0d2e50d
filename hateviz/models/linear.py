"""Linear models over TF-IDF: our logistic regression, and the papers' SVM baseline."""

from abc import abstractmethod
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Annotated, Any

import numpy as np
from pydantic import Field
from scipy import sparse

from hateviz.models.base import Examples, Model, State
from hateviz.models.settings import ClassWeights, Settings, Steps, class_weights, count
from hateviz.models.tfidf import Block
from hateviz.progress import Progress
from hateviz.schema import Floats, Ints, Scores, Tasks
from hateviz.text.steps import ENGLISH_ONLY, tokenize

NEVER = -30.0
"""The logit of a class that has no training row."""

Strength = Annotated[float, Field(gt=0, le=1e4, description="Higher fits the training rows more closely.")]
MinRows = Annotated[int, count("Ignore features that fewer training rows have.")]


class LinearSettings(Settings):
    steps: Steps = ("mask_addresses", "lower")
    c: Strength = 1.0
    class_weights: ClassWeights = "inverse"
    min_rows: MinRows = 2
    pairs: bool = Field(True, description="Use pairs of neighbouring words.")
    characters: bool = Field(True, description="Use runs of 2 to 5 characters within words.")

    def english_only(self) -> Iterable[str]:
        return [step for step in self.steps if step in ENGLISH_ONLY]


class SvmSettings(LinearSettings):
    steps: Steps = ("strip_hash", "drop_punctuation", "lower")
    c: Strength = 1.0
    class_weights: ClassWeights = "none"
    min_rows: MinRows = 1
    pairs: bool = Field(False, description=LinearSettings.model_fields["pairs"].description)
    characters: bool = Field(False, description=LinearSettings.model_fields["characters"].description)


class TfidfModel(Model[LinearSettings]):
    def __init__(self, tasks: Tasks, settings: LinearSettings) -> None:
        super().__init__(tasks, settings)
        self._blocks = [Block("pairs" if settings.pairs else "words")]
        if settings.characters:
            self._blocks.append(Block("characters"))
        self._weights: Scores = {}
        """For each task, features by classes. The last row is the intercept."""

    @abstractmethod
    def _classifier(self, classes: int, seed: int) -> Any: ...

    def _tokens(self, texts: Sequence[str]) -> list[list[str]]:
        return [tokenize(text, self.settings.steps).texts for text in texts]

    def learn(self, train: Examples, dev: Examples, seed: int, progress: Progress) -> None:
        progress(0.0, "Counting words")
        tokens = self._tokens(train.texts)
        features = sparse.hstack([b.fit_transform(tokens, self.settings.min_rows) for b in self._blocks], "csr")
        for index, task in enumerate(self.tasks):
            progress(0.5 + 0.5 * index / len(self.tasks), f"Fitting {task.name}")
            self._weights[task.name] = self._fit_task(features, train.labels[task.name], len(task.classes), seed)

    def _fit_task(self, features: sparse.csr_matrix, labels: Ints, classes: int, seed: int) -> Floats:
        rows = labels >= 0
        present = np.unique(labels[rows])
        weights = np.zeros((features.shape[1] + 1, classes), dtype=np.float32)
        weights[-1] = NEVER
        weights[-1, present] = 0
        if len(present) > 1:
            row_weights = class_weights(labels, classes, self.settings.class_weights)[labels[rows]]
            fitted = self._classifier(len(present), seed).fit(features[rows], labels[rows], row_weights)
            learned = np.vstack([fitted.coef_.T, fitted.intercept_])
            weights[:, present] = np.hstack([-learned, learned]) / 2 if len(present) == 2 else learned
        return weights

    def logits(self, texts: Sequence[str]) -> Scores:
        tokens = self._tokens(texts)
        features = sparse.hstack([block.transform(tokens) for block in self._blocks], "csr", dtype=np.float64)
        return {name: features @ weights[:-1] + weights[-1] for name, weights in self._weights.items()}

    def words_read(self, text: str) -> Iterable[int]:
        return tokenize(text, self.settings.steps).owners

    def contributions(self, text: str, task: str) -> Floats:
        """Words by classes. With the intercept, each column adds up to that class's logit exactly."""
        tokens = tokenize(text, self.settings.steps)
        shares = np.zeros((len(tokens.words), self._weights[task].shape[1]))
        first_column = 0
        for block in self._blocks:
            makers = defaultdict(list)
            for bucket, positions in block.occurrences(tokens.texts):
                makers[bucket] += [tokens.owners[position] for position in positions]
            row = block.transform([tokens.texts])
            for column, value in zip(row.indices, row.data, strict=True):
                owners = makers[int(block.buckets[column])]
                np.add.at(shares, owners, value * self._weights[task][first_column + column] / len(owners))
            first_column += len(block.buckets)
        return shares

    def state(self) -> State:
        state = State({f"weights.{i}": self._weights[task.name] for i, task in enumerate(self.tasks)})
        for block in self._blocks:
            state.add(block.kind, block.state())
        return state

    def restore(self, state: State) -> None:
        self._weights = {task.name: state.arrays[f"weights.{i}"] for i, task in enumerate(self.tasks)}
        for block in self._blocks:
            block.restore(state.part(block.kind))


class Linear(TfidfModel):
    settings_class = LinearSettings

    def _classifier(self, classes: int, seed: int) -> Any:
        from sklearn.linear_model import LogisticRegression  # slow to import, and predicting needs none of it

        if classes == 2:
            return LogisticRegression(
                C=self.settings.c, solver="liblinear", dual=True, max_iter=1000, random_state=seed
            )
        return LogisticRegression(C=self.settings.c, solver="newton-cg", max_iter=200)


class Svm(TfidfModel):
    settings_class = SvmSettings

    def _classifier(self, classes: int, seed: int) -> Any:
        from sklearn.svm import LinearSVC

        return LinearSVC(C=self.settings.c, max_iter=5000, random_state=seed)

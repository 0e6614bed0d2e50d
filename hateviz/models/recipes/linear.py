"""Linear models over TF-IDF: our logistic regression, and the papers' SVM baseline."""

import math
from abc import abstractmethod
from collections.abc import Iterable, Sequence
from typing import Annotated, Any, NamedTuple

import numpy as np
from pydantic import Field
from scipy import sparse

from hateviz.features.context import FeaturesInContext
from hateviz.features.contrast import Contrast, scaled
from hateviz.features.state import State, digest
from hateviz.features.tfidf import Features
from hateviz.models.base import BuiltInModel
from hateviz.models.influence import Derivatives, InfluenceFunction, Scaling
from hateviz.models.protocol import Examples, softmax
from hateviz.models.settings import ClassWeights, ContextSettings, Settings, Steps, count, weighted_shares
from hateviz.models.wrappers import reads_context
from hateviz.progress import Progress
from hateviz.schema import Bools, Floats, Ints, Scores, Task, Tasks
from hateviz.text.context import passage_of, text_of
from hateviz.text.normalization import composed
from hateviz.text.steps import ENGLISH_ONLY, tokenize
from hateviz.text.words import CUTTING

_NEVER = -15.0
"""The logit of a class that has no training row."""
_WHOLE_CHARACTERS, _PIECE_CHARACTERS = 15_000_000, 5_000_000
"""More text than the first is fitted in pieces of the second, whose weights are averaged."""
_TOLERANCE, _TOLERANCE_OF_A_REFITTED_FOLD = 3e-5, 2e-4
"""The model itself must move for one corrected label. A fold that starts near its optimum can stop sooner."""
_FEWEST_ROWS_FOR_THE_DUAL, _MOST_C_FOR_THE_DUAL = 30_000, 50
"""liblinear's dual solver takes a quarter of Newton's time. But it restrains the intercept, which only many rows
outweigh, and it slows down as a row's weight times `c` grows."""
_PAIRS, _CHARACTERS = "Use pairs of neighbouring words.", "Use runs of 2 to 5 characters within words."

Strength = Annotated[float, Field(gt=0, le=1e4, description="Higher fits the training rows more closely.")]
MinRows = Annotated[int, count("Ignore features that fewer training rows have.")]


class _WarmStart(NamedTuple):
    """Weights from an earlier training, shaped like `TfidfModel._weights`."""

    weights: Floats
    tolerance: float


class TfidfSettings(Settings):
    steps: Steps = ("mask_addresses", "lower")
    c: Strength = 1.0
    class_weights: ClassWeights = "inverse"
    min_rows: MinRows = 2
    pairs: bool = Field(True, description=_PAIRS)
    characters: bool = Field(True, description=_CHARACTERS)
    contrast: bool = Field(False, description="Restrain a feature less, the more its share differs between classes.")

    def english_only(self) -> Iterable[str]:
        return [step for step in self.steps if step in ENGLISH_ONLY]


class LinearSettings(ContextSettings, TfidfSettings):
    pass


class SvmSettings(TfidfSettings):
    steps: Steps = ("strip_hash", "drop_punctuation", "lower")
    class_weights: ClassWeights = "none"
    min_rows: MinRows = 1
    pairs: bool = Field(False, description=_PAIRS)
    characters: bool = Field(False, description=_CHARACTERS)


class TfidfModel(BuiltInModel[TfidfSettings]):
    def __init__(self, tasks: Tasks, settings: TfidfSettings) -> None:
        super().__init__(tasks, settings)
        self._features = (FeaturesInContext if reads_context(self) else Features)(
            settings.steps, ["pairs" if settings.pairs else "words"] + (["characters"] if settings.characters else [])
        )
        self._weights: Scores = {}
        """For each task, features by classes. The last row is the intercept."""
        self._vocabulary = ""
        """Names the features in the disk cache."""

    @abstractmethod
    def _solve(
        self, features: sparse.csr_matrix, labels: Ints, weights: Floats, c: float, seed: int, start: _WarmStart | None
    ) -> Any:
        """A fitted scikit-learn classifier. `start` holds only the classes that are present."""

    @abstractmethod
    def _derivatives(self, outputs: Floats, targets: Floats) -> Derivatives:
        """Of the loss that `_solve` lowers. Two classes have one output; `targets` carry the rows' weights and `c`."""

    def learn(self, train: Examples, dev: Examples, seed: int, progress: Progress) -> None:
        self.learn_with_folds(train, None, seed, progress)

    def learn_with_folds(self, train: Examples, fold_of_row: Ints | None, seed: int, progress: Progress) -> Scores:
        if (characters := sum(map(len, train.texts))) > _WHOLE_CHARACTERS:
            return self._learn_in_pieces(train, fold_of_row, characters, seed, progress)
        progress(0.0, "Counting words")
        features = self._fit_features(train.texts)
        folds = [] if fold_of_row is None else [fold_of_row == fold for fold in np.unique(fold_of_row)]
        problem = str((seed, len(folds), *train.shares))
        key = digest([self._vocabulary, self.settings.model_dump_json(), repr(self.tasks), problem])
        starts, ends, out_of_fold = self.disk_cache.get(key) or State(), State(), Scores()
        for index, task in enumerate(self.tasks):
            out_of_fold[task.name] = np.zeros((len(train), len(task.classes)))
            for fold, left_out in enumerate([np.zeros(len(train), dtype=bool), *folds]):
                done = (index + fold / (len(folds) + 1)) / len(self.tasks)
                progress(0.4 + 0.6 * done, f"Fitting {task.name}" + (f", fold {fold}" if fold else ""))
                targets = _targets(train, task) * ~left_out[:, None]
                name = f"{index}.{fold}"
                tolerance = _TOLERANCE_OF_A_REFITTED_FOLD if fold else _TOLERANCE
                start = _WarmStart(starts.arrays[name], tolerance) if name in starts.arrays else None
                weights = ends.arrays[name] = self._fit_task(features, targets, seed, start)
                if fold:
                    out_of_fold[task.name][left_out] = _apply(features[left_out], weights)
            self._weights[task.name] = ends.arrays[f"{index}.0"]
        self.disk_cache.put(key, ends)
        return out_of_fold

    def _learn_in_pieces(
        self, train: Examples, fold_of_row: Ints | None, characters: int, seed: int, progress: Progress
    ) -> Scores:
        """No piece spans two folds, so a fold's model is the mean of the other folds' pieces."""
        order = np.random.default_rng(seed).permutation(len(train))
        size = math.ceil(len(train) * _PIECE_CHARACTERS / characters)
        progress(0.0, "Counting words")
        self._features.fit_transform(train.take(order[: 2 * size]).texts, self.settings.min_rows)
        fold_at = np.zeros(len(train), dtype=np.int64) if fold_of_row is None else fold_of_row[order]
        by_fold = {fold: order[fold_at == fold] for fold in np.unique(fold_at)}
        pieces = [
            (fold, rows)
            for fold, members in by_fold.items()
            for rows in np.array_split(members, math.ceil(len(members) / size))
        ]
        sums: dict[str, dict[int, Floats]] = {task.name: {} for task in self.tasks}
        for index, (fold, rows) in enumerate(pieces):
            progress(0.6 * index / len(pieces), f"Fitting piece {index + 1} of {len(pieces)}")
            features = self._features.transform(train.take(rows).texts)
            for task in self.tasks:
                # Averaging steadies the weights, so each piece can do with less restraint.
                weights = self._fit_task(features, _targets(train.take(rows), task), seed, None, len(pieces) ** 0.5)
                sums[task.name][fold] = sums[task.name].get(fold, 0) + weights * np.float32(len(rows) / len(train))
        self._weights = {name: np.sum(list(parts.values()), axis=0) for name, parts in sums.items()}
        self.notes["fitted_in_pieces"] = len(pieces)
        out_of_fold: Scores = {task.name: np.zeros((len(train), len(task.classes))) for task in self.tasks}
        for index, (fold, rows) in enumerate(pieces if len(by_fold) > 1 else []):
            progress(0.6 + 0.4 * index / len(pieces), "Predicting out of fold")
            share = 1 - len(by_fold[fold]) / len(train)
            of_others: Scores = {name: (whole - sums[name][fold]) / share for name, whole in self._weights.items()}
            for name, logits in self._logits(train.take(rows).texts, of_others).items():
                out_of_fold[name][rows] = logits
        return out_of_fold

    def _fit_features(self, texts: Sequence[str]) -> sparse.csr_matrix:
        settings = repr((CUTTING, self.settings.steps, self._features.kinds, self.settings.min_rows))
        settings += "in context" * reads_context(self)
        self._vocabulary = digest([settings, *map(composed, texts)])
        if cached := self.disk_cache.get(self._vocabulary):
            self._features.restore(cached)
            return _unpacked(cached, self._features.width)
        features = self._features.fit_transform(texts, self.settings.min_rows)
        self.disk_cache.put(self._vocabulary, State(self._features.state().arrays | _packed(features).arrays))
        return features

    def _fit_task(
        self,
        features: sparse.csr_matrix,
        targets: Floats,
        seed: int,
        start: _WarmStart | None,
        c_factor: float = 1.0,
    ) -> Floats:
        """`targets` is rows by classes. A row is fitted once for each class that has a share, and weighs that share."""
        rows, labels = np.nonzero(targets)
        present, classes = np.unique(labels), targets.shape[1]
        weights = np.zeros((features.shape[1] + 1, classes), dtype=np.float32)
        weights[-1] = _NEVER
        weights[-1, present] = 0
        if len(present) > 1 and features.shape[1]:
            row_weights = weighted_shares(targets, self.settings.class_weights)[rows, labels]
            scales = np.ones((len(weights), 1), np.float32)
            if self.settings.contrast:  # a feature at a larger scale needs a smaller weight, and so is restrained less
                scales[:-1, 0] = Contrast(features, targets).scales
                features = scaled(features, scales[:-1, 0])
            fitted = self._solve(
                features if np.array_equal(rows, np.arange(len(targets))) else features[rows],
                labels,
                row_weights,
                self.settings.c * c_factor,
                seed,
                start._replace(weights=start.weights[:, present] / scales) if start else None,
            )
            learned = np.vstack([fitted.coef_.T, fitted.intercept_]) * scales
            weights[:, present] = np.hstack([-learned, learned]) / 2 if len(present) == 2 else learned
        return weights

    def logits(self, texts: Sequence[str]) -> Scores:
        return self._logits(texts, self._weights)

    def _logits(self, texts: Sequence[str], by_task: Scores) -> Scores:
        weights = np.hstack(list(by_task.values()))
        logits = self._features.product(texts, weights) + weights[-1]
        ends = np.cumsum([part.shape[1] for part in by_task.values()])
        return dict(zip(by_task, np.split(logits, ends[:-1], axis=1), strict=True))

    def words_read(self, text: str) -> Iterable[int]:
        of_text, of_context = (tokenize(part(text), self.settings.steps) for part in (text_of, passage_of))
        return [*of_text.owners, *(len(of_text.words) + owner for owner in of_context.owners)]

    def contributions(self, text: str, task: str) -> Floats:
        return self._features.contributions(text, self._weights[task])

    def influence_function(self, texts: Sequence[str], targets: Floats, task: str, share: float) -> InfluenceFunction:
        features, weights = self._features.transform(texts), self._weights[task]
        present = weights[:-1].any(axis=0) | (not weights[:-1].any())  # a class with no row has only an intercept
        to_logits, learned = np.eye(weights.shape[1])[present], weights[:, present]
        if len(to_logits) == 2:
            to_logits, learned = np.diff(to_logits, axis=0) / 2, np.diff(learned)
        strength = self.settings.c / self.notes.get("fitted_in_pieces", 1) ** 0.5
        weighted = strength * weighted_shares(targets, self.settings.class_weights)[:, present]
        derivatives = self._derivatives(_apply(features, learned), weighted)
        scaling = Scaling(Contrast(features, targets, share), learned[:-1]) if self.settings.contrast else None
        return InfluenceFunction(self._features.transform, features, derivatives, to_logits, share, scaling)

    def state(self) -> State:
        state = State({f"weights.{i}": self._weights[task.name] for i, task in enumerate(self.tasks)})
        return state.add("features", self._features.state())

    def restore(self, state: State) -> None:
        self._weights = {task.name: state.arrays[f"weights.{i}"] for i, task in enumerate(self.tasks)}
        self._features.restore(state.part("features"))


def _targets(train: Examples, task: Task) -> Floats:
    """Without soft labels, a row's label has the whole share."""
    is_label: Bools = train.labels[task.name][:, None] == np.arange(len(task.classes))
    return train.shares.get(task.name, is_label.astype(np.float64))


def _apply(features: sparse.csr_matrix, weights: Floats) -> Floats:
    logits: Floats = (features @ weights[:-1]).astype(np.float64) + weights[-1]
    return logits


def _packed(matrix: sparse.csr_matrix) -> State:
    return State({"data": matrix.data, "indices": matrix.indices, "indptr": matrix.indptr})


def _unpacked(state: State, width: int) -> sparse.csr_matrix:
    parts = tuple(state.arrays[name] for name in ("data", "indices", "indptr"))
    return sparse.csr_matrix(parts, shape=(len(parts[-1]) - 1, width))


class Linear(TfidfModel):
    settings_class = LinearSettings

    def _solve(
        self, features: sparse.csr_matrix, labels: Ints, weights: Floats, c: float, seed: int, start: _WarmStart | None
    ) -> Any:
        from sklearn.linear_model import LogisticRegression  # slow to import, and predicting needs none of it

        suits_the_dual = len(labels) >= _FEWEST_ROWS_FOR_THE_DUAL and c * weights.max() <= _MOST_C_FOR_THE_DUAL
        if suits_the_dual and not start and len(np.unique(labels)) == 2:
            dual = LogisticRegression(C=c, solver="liblinear", dual=True, tol=0.01, max_iter=2000, random_state=0)
            return dual.fit(features, labels, weights)
        tolerance = start.tolerance if start else _TOLERANCE
        classifier = LogisticRegression(C=c, solver="newton-cg", tol=tolerance, max_iter=100, warm_start=True)
        if start:
            learned = np.diff(start.weights) if start.weights.shape[1] == 2 else start.weights
            classifier.coef_, classifier.intercept_ = learned[:-1].T, learned[-1]
        return classifier.fit(features, labels, weights)

    def _derivatives(self, outputs: Floats, targets: Floats) -> Derivatives:
        weights = targets.sum(axis=1, keepdims=True)
        if targets.shape[1] == 2:
            said = softmax(np.hstack([np.zeros_like(outputs), outputs]))[:, 1:]
            return Derivatives(weights * said - targets[:, 1:], weights * said * (1 - said))
        said = softmax(outputs)
        return Derivatives(weights * said - targets, weights * said, np.sqrt(weights) * said)


class Svm(TfidfModel):
    settings_class = SvmSettings

    def _solve(
        self, features: sparse.csr_matrix, labels: Ints, weights: Floats, c: float, seed: int, start: _WarmStart | None
    ) -> Any:
        from sklearn.svm import LinearSVC

        return LinearSVC(C=c, max_iter=5000, random_state=seed).fit(features, labels, weights)

    def _derivatives(self, outputs: Floats, targets: Floats) -> Derivatives:
        """The squared hinge, of each class against the rest."""
        weights = targets.sum(axis=1, keepdims=True)
        signs = np.where(targets == targets.max(axis=1, keepdims=True), 1, -1)[:, -outputs.shape[1] :]
        shortfalls = np.maximum(1 - signs * outputs, 0)
        return Derivatives(-2 * weights * signs * shortfalls, 2 * weights * (shortfalls > 0))

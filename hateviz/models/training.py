"""Fitting a trainable model: once, or once for each fold."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from hateviz.models.borrowing import tune_first
from hateviz.models.folds import held_out
from hateviz.models.protocol import Examples, HasQuickFolds, Model, Trainable, logits_of, softmax, without_ignored
from hateviz.models.wrappers import with_offsets
from hateviz.progress import SILENT, Progress
from hateviz.schema import Ints, Scores
from hateviz.scoring import best_offsets


def _threshold_offsets(model: Trainable, dev: Examples) -> Scores:
    if model.settings.threshold != "dev":
        return {}
    return {task: best_offsets(z, dev.labels[task]) for task, z in logits_of(model, dev.texts).items()}


def _as_read(model: Trainable, examples: Examples) -> Examples:
    return replace(examples, texts=list(without_ignored(model, examples.texts)))


def fit(model: Trainable, train: Examples, dev: Examples, seed: int, progress: Progress = SILENT) -> Model:
    """Train the model, and return it at the threshold that its settings ask for."""
    fitted, tuned = _as_read(model, train), _as_read(model, dev)
    model.learn(fitted, tuned, seed, tune_first(model, fitted, tuned, seed, progress))
    return with_offsets(model, _threshold_offsets(model, dev))


def fit_with_quick_folds(
    model: Trainable, train: Examples, dev: Examples, fold_of_row: Ints, seed: int, progress: Progress = SILENT
) -> tuple[Model, Scores | None]:
    """As `fit`, with the training rows' probabilities from out of fold if they come cheaply."""
    if not isinstance(model, HasQuickFolds):
        return fit(model, train, dev, seed, progress), None
    logits = model.learn_with_folds(_as_read(model, train), fold_of_row, seed, progress)
    offsets = _threshold_offsets(model, dev)
    return with_offsets(model, offsets), {task: softmax(z + offsets.get(task, 0)) for task, z in logits.items()}


def cross_validate(
    make_model: Callable[[], Trainable], train: Examples, fold_of_row: Ints, seed: int, progress: Progress = SILENT
) -> Scores:
    """Each row's probabilities from a new model that has seen nothing of its fold.

    A model that needs a dev split gets a tenth of its own training rows, so nothing outside them shapes it.
    """
    probabilities: Scores = {}
    folds = np.unique(fold_of_row)
    for index, fold in enumerate(folds):
        untrained, left_out = make_model(), fold_of_row == fold
        fitted, dev = train.take(~left_out), train.take(np.arange(0))
        if untrained.settings.tunes_on_dev:
            is_dev = held_out(fitted, seed)
            fitted, dev = fitted.take(~is_dev), fitted.take(is_dev)
        model = fit(untrained, fitted, dev, seed + index, progress.step(index, len(folds), f"fold {index + 1}"))
        for task, values in model.predict(train.take(left_out).texts).items():
            probabilities.setdefault(task, np.zeros((len(train), values.shape[1])))[left_out] = values
    return probabilities

"""Scores, with their intervals."""

from dataclasses import dataclass

import numpy as np

from hateviz.schema import Bools, Floats, Ints
from hateviz.scoring import confusion, macro_f1

_CURVE_POINTS = 200


@dataclass(frozen=True)
class ClassScore:
    name: str
    n: int
    predicted: int
    precision: float
    recall: float
    f1: float


@dataclass(frozen=True)
class Evaluation:
    n: int
    macro_f1: float
    ci: tuple[float, float]
    accuracy: float
    classes: list[str]
    confusion: list[list[int]]
    per_class: list[ClassScore]


def resampled(counts: Ints, seed: int = 0) -> Ints:
    """Bootstrap draws of a table of counts. Drawing cells, not rows, costs the same at any size."""
    flat = counts.ravel()
    filled = np.flatnonzero(flat)
    draws = np.zeros((int(np.clip(4_000_000 // flat.size, 100, 2000)), flat.size), dtype=np.int64)
    if len(filled):
        draws[:, filled] = np.random.default_rng(seed).multinomial(flat.sum(), flat[filled] / flat.sum(), len(draws))
    return draws.reshape(-1, *counts.shape)


def interval(draws: Floats) -> tuple[float, float]:
    low, high = np.quantile(draws, [0.025, 0.975])
    return float(low), float(high)


def evaluate(labels: Ints, predicted: Ints, classes: tuple[str, ...]) -> Evaluation:
    matrix = confusion(labels, predicted, len(classes))
    totals = zip(
        classes, matrix.diagonal().tolist(), matrix.sum(axis=1).tolist(), matrix.sum(axis=0).tolist(), strict=True
    )
    per_class = [
        ClassScore(name, true, called, right / max(called, 1), right / max(true, 1), 2 * right / max(true + called, 1))
        for name, right, true, called in totals
    ]
    n, spread = int(matrix.sum()), interval(macro_f1(resampled(matrix)))
    return Evaluation(
        n, float(macro_f1(matrix)), spread, int(matrix.trace()) / max(n, 1), list(classes), matrix.tolist(), per_class
    )


@dataclass(frozen=True)
class Calibration:
    error: float
    """The mean gap between confidence and accuracy."""
    confidence: list[float]
    accuracy: list[float]
    n: list[int]


def calibration(confidence: Floats, is_right: Bools, bins: int = 10) -> Calibration:
    which = np.minimum((confidence * bins).astype(int), bins - 1)
    n, claimed, right = (np.bincount(which, weights, bins) for weights in (None, confidence, is_right))
    used = n > 0
    error = float(np.abs(claimed - right).sum() / max(n.sum(), 1))
    return Calibration(error, (claimed[used] / n[used]).tolist(), (right[used] / n[used]).tolist(), n[used].tolist())


@dataclass(frozen=True)
class PrecisionRecall:
    average_precision: float
    threshold: list[float]
    precision: list[float]
    recall: list[float]


def precision_recall(scores: Floats, is_class: Bools) -> PrecisionRecall:
    from sklearn.metrics import precision_recall_curve  # slow to import, and the first page needs none of it

    precision, recall, thresholds = precision_recall_curve(is_class, scores)
    shown = np.unique(np.linspace(0, len(thresholds) - 1, _CURVE_POINTS).astype(int))
    area = float(-(np.diff(recall) * precision[:-1]).sum())
    shown = shown[recall[shown] > 0]  # before the first hit, precision says nothing
    return PrecisionRecall(area, thresholds[shown].tolist(), precision[shown].tolist(), recall[shown].tolist())


def threshold_offsets(classes: int, label: int, threshold: float) -> Floats:
    """What to add to the logits so that, of two classes, `label` wins from that probability up."""
    offsets: Floats = np.eye(classes)[label] * np.log((1 - threshold) / threshold)
    return offsets

"""XGBoost on dense features, with the reproducibility paper's grid search."""

import sys
from collections.abc import Sequence
from itertools import product

import numpy as np
import torch  # noqa: F401  # before xgboost: see _THREADS
import xgboost

from hateviz.models.settings import class_weights
from hateviz.progress import Progress
from hateviz.schema import Floats, Ints
from hateviz.scoring import confusion, macro_f1

Rows = tuple[Floats, Ints]
"""Features and labels."""

_ROUNDS = 100
_THREADS = 1 if sys.platform == "darwin" else 0
"""0 is every core. On macOS, torch and XGBoost each bring their own OpenMP, and the process can crash if XGBoost's
is loaded first or starts threads."""


@xgboost.config_context(nthread=_THREADS)
def fit_booster(rows: Rows, classes: int, weighting: str, eta: float, gamma: float, seed: int) -> xgboost.Booster:
    features, labels = rows[0][rows[1] >= 0], rows[1][rows[1] >= 0]
    weights = class_weights(labels, classes, weighting)[labels]
    objective = (
        {"objective": "binary:logistic"} if classes == 2 else {"objective": "multi:softprob", "num_class": classes}
    )
    parameters = {**objective, "eta": eta, "gamma": gamma, "seed": seed, "max_bin": 64, "verbosity": 0}
    # With a step of 0 every tree is empty, so one round gives the same model as a hundred.
    return xgboost.train(parameters, xgboost.DMatrix(features, labels, weight=weights), _ROUNDS if eta else 1)


def _per_class(values: Floats, is_binary: bool) -> Floats:
    return np.stack([-values / 2, values / 2], axis=1) if is_binary else values


@xgboost.config_context(nthread=_THREADS)
def booster_logits(booster: xgboost.Booster, features: Floats) -> Floats:
    margins = booster.predict(xgboost.DMatrix(features), output_margin=True)
    return _per_class(margins.astype(np.float64), margins.ndim == 1)


@xgboost.config_context(nthread=_THREADS)
def feature_contributions(booster: xgboost.Booster, features: Floats) -> Floats:
    """Exact Shapley values of the logits, as (row, class, feature)."""
    values = booster.predict(xgboost.DMatrix(features), pred_contribs=True)
    return _per_class(values[..., :-1], values.ndim == 2)


def search_grid(
    trials: Sequence[tuple[Rows, Rows]],
    classes: int,
    weighting: str,
    grid: tuple[Sequence[float], Sequence[float]],
    seed: int,
    progress: Progress,
) -> tuple[float, float]:
    """The eta and gamma with the best mean macro-F1 over pairs of fitted and scored rows."""
    candidates = list(product(*grid))
    if len(candidates) == 1:
        return candidates[0]
    scores = np.zeros(len(candidates))
    for index, (eta, gamma) in enumerate(candidates):
        progress(index / len(candidates), f"Trying eta {eta:g}, gamma {gamma:g}")
        for fitted, (features, labels) in trials:
            predicted = booster_logits(fit_booster(fitted, classes, weighting, eta, gamma, seed), features)
            scores[index] += macro_f1(confusion(labels, predicted.argmax(axis=1), classes))
    return candidates[int(scores.argmax())]


@xgboost.config_context(nthread=_THREADS)
def booster_to_bytes(booster: xgboost.Booster) -> Ints:
    """XGBoost's own JSON, as an array so that it can sit beside the other weights."""
    return np.frombuffer(bytes(booster.save_raw("json")), dtype=np.uint8)


@xgboost.config_context(nthread=_THREADS)
def booster_from_bytes(array: Ints) -> xgboost.Booster:
    return xgboost.Booster(model_file=bytearray(array.tobytes()))

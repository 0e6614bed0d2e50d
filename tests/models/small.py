"""Recipes at a size that trains in a moment, and models that need no training."""

import numpy as np

from hateviz.models.protocol import Examples
from hateviz.models.recipes.registry import RECIPES
from hateviz.schema import Task
from tests.support import TRIGGER

TASKS = (Task("label", ("not-rude", "rude")),)
_QUICK = {"epochs": 5, "learning_rate": 0.02, "batch_size": 60, "checks": 1, "word_dropout": 0, "input_dropout": 0.1}
SETTINGS = {
    "attention-lstm": _QUICK | {"size": 16},
    "capsule": _QUICK | {"size": 12, "adversarial": 0, "routings": 3, "epochs": 8},
    "ensemble": _QUICK | {"folds": 2, "attention_size": 12, "capsule_encoder_size": 8, "adversarial": 0, "epochs": 8},
    "bilstm": {"epochs": 8, "learning_rate": 0.04, "size": 8, "embedding": 16, "word_dropout": 0, "checks": 1},
    "lstm-xgboost": _QUICK
    | {"size": 32, "epochs": 25, "dropout": 0.1}
    | {"eta": "0,0.3", "gamma": "1", "grid": "dev", "features": "lstm,sentiment"},
    "emoji-capsule": _QUICK | {"folds": 2, "size": 12, "epochs": 20, "patience": 20, "dropout": 0.1, "routings": 2},
    "bilstm-avg": _QUICK | {"size": 12, "epochs": 8},
    "cnn": _QUICK | {"filters": 8, "epochs": 8},
    "transformer": {"epochs": 20, "patience": 20, "learning_rate": 0.006, "checks": 1, "batch_size": 40},
}


def untrained(recipe, **settings):
    model_class = RECIPES[recipe].model_class
    return model_class(TASKS, model_class.settings_class.parse(SETTINGS.get(recipe, {}) | settings))


def examples(frame):
    return Examples(list(frame.text), {"label": (frame.label == "rude").to_numpy(dtype=np.int64)})


class Keyword:
    """All that a model has to be."""

    def predict(self, texts):
        rude = np.array([0.9 if TRIGGER in text else 0.2 for text in texts])
        return {"label": np.stack([1 - rude, rude], axis=1)}

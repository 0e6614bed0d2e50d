"""Other trained models that a network builds on: a tuned encoder for its vectors, and a teacher."""

from dataclasses import replace
from typing import Any

import numpy as np

from hateviz.models.base import BuiltInModel
from hateviz.models.predictor import Predictor, identity_class_maps
from hateviz.models.protocol import Examples, Trainable
from hateviz.models.recipes.registry import find_recipe
from hateviz.progress import Progress


def tune_first(model: Trainable, train: Examples, dev: Examples, seed: int, progress: Progress) -> Progress:
    """Fine-tune the encoders that its settings ask for, on its own rows. Returns the rest of the progress bar."""
    if not isinstance(model, BuiltInModel):
        return progress
    wanted = {use: tuning for use, tuning in model.settings.to_tune.items() if getattr(model.borrowed, use) is None}
    recipe = find_recipe("transformer")
    for index, (use, tuning) in enumerate(wanted.items()):
        tuned = recipe.model_class(model.tasks, recipe.model_class.settings_class.parse(tuning))
        labelled = train.take(np.logical_or.reduce([train.teaches(task.name) for task in model.tasks]))
        tuned.learn(labelled, dev, seed, progress.between(0, 0.7).step(index, len(wanted), f"Tuning the {use}"))
        lent: Any = tuned if use == "encoder" else Predictor(tuned, model.tasks, identity_class_maps(model.tasks))
        model.borrowed = replace(model.borrowed, **{use: lent})
    return progress.between(0.7, 1) if wanted else progress

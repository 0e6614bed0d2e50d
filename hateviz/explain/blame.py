"""Which training rows push a model to its answer. The model's capabilities decide how that is found."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from hateviz.explain.instance import Instance
from hateviz.features.tfidf import Features
from hateviz.models.influence import HasInfluence, InfluenceFunction
from hateviz.models.nn.capabilities import HasGradients
from hateviz.models.protocol import Examples, without_ignored
from hateviz.models.recipes.linear import Linear, LinearSettings
from hateviz.models.wrappers import reads_context
from hateviz.progress import Progress
from hateviz.schema import Floats, Ints, Task

INFLUENCE, TRACIN, STAND_IN, NEIGHBOURS = "influence", "tracin", "stand-in", "neighbours"

_SHORTLIST = 40


def method_of(instance: Instance) -> str:
    """For a model whose training rows are known."""
    model = instance.model
    return INFLUENCE if isinstance(model, HasInfluence) else TRACIN if isinstance(model, HasGradients) else STAND_IN


def in_model_classes(instance: Instance, shares: Floats, texts: Sequence[str]) -> Floats:
    """From the dataset's classes. Where some were merged since, the model's own view divides a label among them."""
    classes = np.array(instance.predictor.class_maps[instance.task].targets)
    if len(set(classes)) == len(classes):
        return shares[:, classes]
    said = instance.predictor.model.predict(texts)[instance.model_task] + 1e-9
    divided: Floats = shares[:, classes] * said / (said @ (classes[:, None] == classes))
    return divided


def prepare(
    instance: Instance, texts: Sequence[str], targets: Floats, share: float, progress: Progress
) -> InfluenceFunction:
    """The model's own influence function, or else that of a linear stand-in which learns the same rows.

    A network's gradients alone pick nearly the same few hard rows for every text, and so does its last layer's.
    """
    model, task = instance.model, instance.model_task
    texts = list(without_ignored(instance.predictor.model, texts))
    if isinstance(model, HasInfluence):
        return model.influence_function(texts, targets, task, share)
    settings = LinearSettings(with_context=reads_context(instance.predictor.model))
    stand_in = Linear((Task(task, tuple(map(str, range(targets.shape[1])))),), settings)
    examples = Examples(texts, {task: targets.argmax(axis=1)}, {task: targets})
    stand_in.learn(examples, examples.take(np.arange(0)), 0, progress)
    return stand_in.influence_function(texts, targets, task, 1.0)


def _direction(instance: Instance) -> Floats:
    """The slope of the target's log-odds, against all other classes, in the logits of the unwrapped model."""
    said = instance.predictor.model.predict([instance.text])[instance.model_task][0].astype(np.float64) + 1e-30
    ours, others = said * instance.target_mask, said * ~instance.target_mask
    direction: Floats = ours / max(ours.sum(), 1e-300) - others / max(others.sum(), 1e-300)
    if correction := instance.correction:
        direction = direction * correction.slopes[instance.model_task]
    return direction - float(direction.mean())


def influences(instance: Instance, function: InfluenceFunction, texts: Sequence[str], most: int) -> Floats:
    """For each of the rows that `prepare` was given. Only the `most` largest need be right."""
    as_read, direction = partial(without_ignored, instance.predictor.model), _direction(instance)
    if not instance.target_mask.any():  # a class that the dataset has gained since
        return np.zeros(len(texts))
    [text] = as_read([instance.text])
    pushes = function(text, direction)
    if method_of(instance) != TRACIN or not (pushes > 0).any():
        return pushes
    from hateviz.explain.tracin import alignments  # needs torch

    shortlist = np.argsort(-pushes)[: min(max(_SHORTLIST, most), int((pushes > 0).sum()))]
    aligned = np.zeros(len(pushes))
    others = as_read([texts[row] for row in shortlist])
    aligned[shortlist] = alignments(instance.model, instance.model_task, text, others, direction)  # type: ignore[arg-type]
    weighed: Floats = pushes * aligned
    return weighed


class Neighbours:
    """By shared words and spellings. Those find the rows that matter better than sentence vectors do."""

    def __init__(self, texts: Sequence[str]) -> None:
        self._features = Features(("mask_addresses", "lower"), ("pairs", "characters"))
        self._rows = self._features.fit_transform(texts, 1)

    def cosines(self, text: str, labels: Ints, label: int) -> Floats:
        """Zero for the rows of another label."""
        products = self._rows @ self._features.transform([text]).toarray()[0]
        cosines: Floats = products / len(self._features.kinds) * (labels == label)
        return cosines

"""Which methods a model's capabilities allow, and one text explained by them."""

from collections.abc import Sequence

from hateviz.errors import HatevizError, listed, quoted, unknown
from hateviz.explain.attributions import (
    ATTENTION,
    CONTRIBUTION,
    COUPLING,
    GRADIENTS,
    METHODS,
    OCCLUSION,
    Attribution,
    LocalExplanation,
    Token,
)
from hateviz.explain.faithfulness import with_deletion_tests
from hateviz.explain.instance import Instance
from hateviz.explain.occlusion import occlusion
from hateviz.models.nn.capabilities import HasCoupling, HasGradients, HasStack
from hateviz.models.predictor import Predictor
from hateviz.models.protocol import HasAttention, HasContributions, HasFeatureGroups
from hateviz.naming import option
from hateviz.results.explanations import ModelPart
from hateviz.schema import find_task
from hateviz.text.context import place_of


def available(predictor: Predictor, task: str) -> list[str]:
    """The one that is usually most faithful comes first."""
    model = Instance(predictor, task, "").model
    capabilities = {
        CONTRIBUTION: isinstance(model, HasContributions),
        GRADIENTS: isinstance(model, HasGradients),
        OCCLUSION: True,
        ATTENTION: isinstance(model, HasAttention) and model.attention("a") is not None,
        COUPLING: isinstance(model, HasCoupling),
    }
    return [method for method, is_available in capabilities.items() if is_available]


def choose(method: str, among: Sequence[str], run: str) -> str:
    if method not in METHODS:
        raise unknown("method", method, METHODS)
    if method == GRADIENTS and CONTRIBUTION in among:
        return CONTRIBUTION  # what integrated gradients come to for a linear model
    if method not in among:
        raise HatevizError(
            f"The model of {quoted(run)} has no {METHODS[method].title.lower()} to show. "
            f"For {option('method')}, choose from {listed(among)}."
        )
    return method


def _contribution(instance: Instance) -> Attribution:
    model, task = instance.model, instance.model_task
    assert isinstance(model, HasContributions)
    shares = model.contributions(instance.model_text, task)
    if correction := instance.correction:
        centred = shares - shares.mean(axis=1, keepdims=True)
        shares = correction.slopes[task] * centred + correction.contributions(instance.model_text, task)
    return Attribution(CONTRIBUTION, instance.margin(instance.sum_by_word(shares)).tolist())


def _attention(instance: Instance) -> Attribution:
    assert isinstance(instance.model, HasAttention)
    attention = instance.model.attention(instance.model_text)
    assert attention is not None
    weights = instance.sum_by_word(*attention)
    return Attribution(ATTENTION, (weights / max(weights.sum(), 1e-30)).tolist())


def attribute(instance: Instance, method: str) -> Attribution:
    if without_torch := {CONTRIBUTION: _contribution, OCCLUSION: occlusion, ATTENTION: _attention}.get(method):
        return without_torch(instance)
    from hateviz.explain import coupling, gradients  # need torch

    return coupling.coupling(instance) if method == COUPLING else gradients.integrated_gradients(instance)


def _parts(instance: Instance) -> list[ModelPart]:
    model = instance.model
    if isinstance(model, HasFeatureGroups):
        groups = model.group_contributions(instance.model_text, instance.model_task)
        return [
            ModelPart(name=name, log_odds=float(instance.margin(z)), probability=None) for name, z in groups.items()
        ]
    if isinstance(model, HasStack):
        from hateviz.explain import gradients  # needs torch

        return gradients.stacked_parts(instance, model)
    return []


def explanation_of(instance: Instance, attributions: Sequence[Attribution]) -> LocalExplanation:
    text, read = instance.text, set(instance.words_read)
    places = (place_of(text, word.start) for word in instance.words)
    tokens = [
        Token(text[w.start : w.end], w.text, w.start - start, w.end - start, i in read, turn)
        for i, (w, (turn, start)) in enumerate(zip(instance.words, places, strict=True))
    ]
    task, probabilities = find_task(instance.predictor.tasks, instance.task), instance.probabilities.tolist()
    tested = with_deletion_tests(instance, attributions)
    ignored = list(dict.fromkeys(instance.words[word].text for word in instance.words_ignored))
    return LocalExplanation(task, probabilities, instance.target, tokens, tested, _parts(instance), ignored)

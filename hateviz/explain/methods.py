"""Which methods a model offers, and one text explained by them."""

from collections.abc import Sequence
from dataclasses import replace

from hateviz.errors import HatevizError, listed, unknown
from hateviz.explain.faithfulness import verdicts
from hateviz.explain.occlusion import occlusion
from hateviz.explain.question import Question
from hateviz.explain.results import (
    ATTENTION,
    CONTRIBUTION,
    COUPLING,
    GRADIENTS,
    METHODS,
    OCCLUSION,
    Part,
    Salience,
    TextExplanation,
    Token,
)
from hateviz.models.nn.capabilities import HasCoupling, HasGradients, HasStack
from hateviz.models.predictor import Predictor
from hateviz.models.protocol import HasAttention, HasContributions, HasFeatureGroups
from hateviz.schema import find_task


def available(predictor: Predictor, task: str) -> list[str]:
    """The one that is usually most faithful comes first."""
    model = Question(predictor, task, 0, "").model
    capabilities = {
        CONTRIBUTION: isinstance(model, HasContributions),
        GRADIENTS: isinstance(model, HasGradients),
        OCCLUSION: True,
        ATTENTION: isinstance(model, HasAttention) and model.attention("a") is not None,
        COUPLING: isinstance(model, HasCoupling),
    }
    return [method for method, is_offered in capabilities.items() if is_offered]


def choose(method: str, offered: Sequence[str]) -> str:
    if method not in METHODS:
        raise unknown("method", method, METHODS)
    if method == GRADIENTS and CONTRIBUTION in offered:
        return CONTRIBUTION  # what integrated gradients come to for a linear model
    if method not in offered:
        raise HatevizError(
            f"This run's model has no {METHODS[method].title.lower()} to show. Use --method {listed(offered)}."
        )
    return method


def _contribution(question: Question) -> Salience:
    model, task = question.model, question.model_task
    assert isinstance(model, HasContributions)
    shares = model.contributions(question.text, task)
    if correction := question.correction:
        centred = shares - shares.mean(axis=1, keepdims=True)
        shares = correction.slopes[task] * centred + correction.contributions(question.text, task)
    return Salience(CONTRIBUTION, question.margin(shares).tolist())


def _attention(question: Question) -> Salience:
    assert isinstance(question.model, HasAttention)
    attention = question.model.attention(question.text)
    assert attention is not None
    weights = question.fold(*attention)
    return Salience(ATTENTION, (weights / max(weights.sum(), 1e-30)).tolist())


def salience(question: Question, method: str) -> Salience:
    if without_torch := {CONTRIBUTION: _contribution, OCCLUSION: occlusion, ATTENTION: _attention}.get(method):
        return without_torch(question)
    from hateviz.explain import networks  # needs torch

    return {GRADIENTS: networks.integrated_gradients, COUPLING: networks.coupling}[method](question)


def _parts(question: Question) -> list[Part]:
    model = question.model
    if isinstance(model, HasFeatureGroups):
        groups = model.group_contributions(question.text, question.model_task)
        return [Part(name, float(question.margin(values))) for name, values in groups.items()]
    if isinstance(model, HasStack):
        from hateviz.explain import networks  # needs torch

        return networks.stacked_parts(question, model)
    return []


def ask(predictor: Predictor, task: str, text: str, label: int | None = None) -> Question:
    """About the predicted class, unless another is named."""
    return Question(
        predictor, task, int(predictor.probabilities([text])[task][0].argmax()) if label is None else label, text
    )


def explain(question: Question, methods: Sequence[str]) -> TextExplanation:
    classes = find_task(question.predictor.tasks, question.task).classes
    probabilities = question.without([[]])[0]
    rows = [salience(question, method) for method in methods]
    read = set(question.read)
    evaluated = [
        replace(row, verdict=verdict)
        for row, verdict in zip(rows, verdicts(question, [r.scores for r in rows]), strict=True)
    ]
    tokens = [
        Token(question.text[w.start : w.end], w.text, w.start, w.end, i in read) for i, w in enumerate(question.words)
    ]
    predicted = classes[int(probabilities.argmax())]
    return TextExplanation(
        question.text,
        question.task,
        classes,
        probabilities.tolist(),
        predicted,
        classes[question.label],
        tokens,
        evaluated,
        _parts(question),
    )

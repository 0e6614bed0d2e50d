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
from hateviz.models.predictor import Predictor
from hateviz.models.recipes.linear import TfidfModel
from hateviz.schema import find_task


def available(predictor: Predictor, task: str) -> list[str]:
    """The one that is usually most faithful comes first."""
    question = Question(predictor, task, 0, "a")
    if isinstance(question.part, TfidfModel):
        return [CONTRIBUTION, OCCLUSION]
    if not hasattr(question.part, "network"):
        return [OCCLUSION]
    from hateviz.explain import networks  # needs torch

    output = networks.look(question)[1]
    inside = {ATTENTION: output.attention, COUPLING: output.couplings}
    return [GRADIENTS, OCCLUSION, *(method for method, values in inside.items() if values is not None)]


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
    model, name = question.predictor.model, question.model_task
    assert isinstance(model, TfidfModel)
    shares = model.contributions(question.text, name)
    if model.correction:
        centred = shares - shares.mean(axis=1, keepdims=True)
        shares = model.correction.slopes[name] * centred + model.correction.contributions(question.text, name)
    return Salience(CONTRIBUTION, question.margin(shares).tolist())


def salience(question: Question, method: str) -> Salience:
    if method in (CONTRIBUTION, OCCLUSION):
        return _contribution(question) if method == CONTRIBUTION else occlusion(question)
    from hateviz.explain import networks

    return {GRADIENTS: networks.integrated_gradients, ATTENTION: networks.attention, COUPLING: networks.coupling}[
        method
    ](question)


def _parts(question: Question) -> list[Part]:
    if groups := getattr(question.part, "group_contributions", None):
        return [
            Part(name, float(question.margin(values)))
            for name, values in groups(question.text, question.model_task).items()
        ]
    if not hasattr(question.part, "network"):
        return []
    from hateviz.explain import networks

    return networks.stacked_parts(question)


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

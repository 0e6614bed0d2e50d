"""Why a run says what it says, for one text and over a split."""

from typing import NotRequired, TypedDict


class TokenScore(TypedDict):
    text: str
    start: int
    end: int
    score: float
    read: bool
    capsules: NotRequired[list[float]]


class AttributionResult(TypedDict):
    tokens: list[TokenScore]
    context: NotRequired[list[list[TokenScore]]]
    """The words of each earlier turn, for a run that reads context."""
    fall: float | None
    """How far the probability falls without the top fifth of the words, and `random_fall` without as many at random."""
    random_fall: float | None
    convergence_error: float | None


class ModelPart(TypedDict):
    name: str
    log_odds: float
    """What this part of a combined model adds towards the class. `probability` is what it would say alone."""
    probability: float | None


_WithClass = TypedDict("_WithClass", {"class": str})


class ExplanationResult(_WithClass, AttributionResult):
    predicted: str
    probabilities: dict[str, float]
    method: str
    methods: NotRequired[dict[str, AttributionResult]]
    parts: list[ModelPart]
    warnings: list[str]
    ignored: NotRequired[list[str]]
    """The words that are, or hold, a term that the run was trained to ignore."""
    beside: NotRequired["ExplanationResult"]


class MethodFaithfulness(TypedDict):
    method: str
    comprehensiveness: float
    """The mean fall in probability without the top words. Higher is better."""
    sufficiency: float
    """The mean fall with nothing but the top words. Lower is better."""


class DrivingTerm(TypedDict):
    term: str
    kind: str
    weight: float
    """Its scores, added up over the `n` rows that have it."""
    n: int


ClassDrivers = TypedDict("ClassDrivers", {"class": str, "outcome": str, "terms": list[DrivingTerm]})


class DriversResult(TypedDict):
    n: int
    best_method: str
    methods: list[MethodFaithfulness]
    drivers: list[ClassDrivers]

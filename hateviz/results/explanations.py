"""Why a run says what it says, for one text and over a split."""

from typing import NotRequired, TypedDict


class TokenScore(TypedDict):
    text: str
    start: int
    end: int
    score: float
    read: bool
    capsules: NotRequired[list[float]]
    passed: NotRequired[list[float]]
    """For each capsule, how far the log-odds fall without the word's part of it. `capsules` are its couplings."""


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


class RoutingResult(TypedDict):
    """`probabilities` are of the class, if routing stopped at each iteration. The other lists are by capsule."""

    summary: str
    probabilities: list[float]
    effects: list[float]
    """How far the log-odds fall without the capsule."""
    lengths: list[float]
    networks: int
    """Of so many capsule networks in the model, the first is described."""


_WithClass = TypedDict("_WithClass", {"class": str})


class ExplanationResult(_WithClass, AttributionResult):
    predicted: str
    probabilities: dict[str, float]
    method: str
    methods: NotRequired[dict[str, AttributionResult]]
    parts: list[ModelPart]
    routing: NotRequired[RoutingResult]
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


class CapsuleWord(TypedDict):
    term: str
    value: float
    """Over the `n` rows that have it: its mean coupling in `takes`, and the mean log-odds passed in `evidence`."""
    n: int


class CapsuleSummary(TypedDict):
    capsule: int
    serves: list[str]
    effects: dict[str, float | None]
    """By class: what the capsule adds to its log-odds, in the texts that the run gives that class."""
    share: float
    """Its mean coupling over all words. `takes` has the words that are coupled to it most beyond that."""
    takes: list[CapsuleWord]
    evidence: dict[str, list[CapsuleWord]]
    """For each class that it serves, the words that pass most towards the class through it."""


class CapsulesResult(TypedDict):
    """`changed_by_routing` counts the rows, of `n`, that would get another class at even couplings."""

    summary: str
    n: int
    networks: int
    changed_by_routing: int
    mean_shift: float
    """How far routing moves the predicted class's probability, either way."""
    capsules: list[CapsuleSummary]

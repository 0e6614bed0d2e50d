"""What an explanation holds."""

from dataclasses import dataclass, field
from typing import NamedTuple

ATTENTION, COUPLING, GRADIENTS, OCCLUSION, CONTRIBUTION = "attention", "coupling", "ig", "occlusion", "contribution"


class Method(NamedTuple):
    title: str
    meaning: str
    signed: bool = True


METHODS = {
    CONTRIBUTION: Method("Exact contribution", "What each word adds to the log-odds of the class."),
    GRADIENTS: Method("Integrated gradients", "Each word's part in the log-odds of the class, against a blank text."),
    OCCLUSION: Method("Occlusion", "How far the probability of the class falls when the word is deleted."),
    ATTENTION: Method("Attention", "Where the network looked, whatever the class. It adds up to 1.", signed=False),
    COUPLING: Method(
        "Capsule coupling", "How far the log-odds fall without the word's votes, weighed by its couplings."
    ),
}


@dataclass(frozen=True)
class Token:
    text: str
    """As typed."""
    shown: str
    """With entities and mojibake repaired."""
    start: int
    end: int
    read: bool


@dataclass(frozen=True)
class Verdict:
    """What deleting a method's top words does to the probability, against as many random words."""

    removed: int
    fall: float
    random_fall: float

    @property
    def trust(self) -> str:
        if self.fall >= max(0.05, 2 * self.random_fall):
            return "Holds up"
        if max(abs(self.fall), abs(self.random_fall)) < 0.05:
            return "The other words suffice"
        return "Weak" if self.fall > self.random_fall + 0.01 else "Do not rely on it"

    @property
    def sentence(self) -> str:
        words = "word" if self.removed == 1 else f"{self.removed} words"
        return (
            f"Deleting its top {words} moves the probability by {-self.fall:+z.2f}; "
            f"at random, by {-self.random_fall:+z.2f}."
        )


@dataclass(frozen=True)
class Routing:
    couplings: list[list[list[float]]]
    """Iteration, word, capsule. Empty for a word that the network did not read."""
    lengths: list[float]
    effects: list[float]
    """How far the probability falls without each capsule."""


@dataclass
class Salience:
    method: str
    scores: list[float]
    note: str = ""
    convergence_error: float | None = None
    routing: Routing | None = None
    verdict: Verdict | None = None


@dataclass(frozen=True)
class Part:
    """One of the things that a combined model weighs."""

    name: str
    log_odds: float
    """What it adds towards the class."""
    probability: float | None = None
    """What it would say alone."""


@dataclass(frozen=True)
class TextExplanation:
    text: str
    task: str
    classes: tuple[str, ...]
    probabilities: list[float]
    predicted: str
    explained: str
    tokens: list[Token]
    rows: list[Salience]
    parts: list[Part] = field(default_factory=list)

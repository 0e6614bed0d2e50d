"""What the explanation of one text holds: an attribution by each method, and how faithful each is."""

from dataclasses import dataclass, field
from typing import NamedTuple

from hateviz.errors import quoted
from hateviz.results.explanations import AttributionResult, ExplanationResult, ModelPart, TokenScore
from hateviz.schema import Task, spoken

ATTENTION, COUPLING, GRADIENTS, OCCLUSION, CONTRIBUTION = "attention", "coupling", "ig", "occlusion", "contribution"
CONVERGED = 0.05
"""Integrated gradients have converged when they miss less than this share of the difference."""
_NOTICEABLE = 0.05
"""A change in a word's part of the log-odds that is worth a sentence."""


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
    turn: int = 0
    """0 in the text, and from 1 in the turns of its context. `start` and `end` count within that."""


@dataclass(frozen=True)
class DeletionTest:
    """What deleting a method's top words does to the probability, against as many random words."""

    deleted: int
    fall: float
    random_fall: float

    @property
    def verdict(self) -> str:
        if self.fall >= max(0.05, 2 * self.random_fall):
            return "Holds up"
        if max(abs(self.fall), abs(self.random_fall)) < 0.05:
            return "The other words suffice"
        return "Weak" if self.fall > self.random_fall + 0.01 else "Do not rely on it"

    @property
    def sentence(self) -> str:
        words = "word" if self.deleted == 1 else f"{self.deleted:,} words"
        return (
            f"{self.verdict}. Deleting its top {words} moves the probability by {-self.fall:+z.2f}; "
            f"at random, by {-self.random_fall:+z.2f}."
        )


@dataclass(frozen=True)
class Routing:
    couplings: list[list[list[float]]]
    """Iteration, word, capsule. Empty for a word that the network did not read."""
    passed: list[list[list[float]]]
    """Laid out alike: how far the log-odds fall without the word's part of the capsule."""
    probabilities: list[list[float]]
    """Iteration, class: what the model would say if routing stopped there."""
    lengths: list[float]
    effects: list[float]
    """How far the log-odds fall without each capsule."""
    networks: int
    """Of the model's capsule networks, this is the routing of the first."""

    def reached(self, iteration: int | None) -> int:
        """That iteration, counted from 1, or the last if there are fewer or none is named."""
        return min(iteration or len(self.couplings), len(self.couplings))

    def by_word(self, iteration: int | None) -> list[float]:
        """What each word passes through all the capsules."""
        return [sum(capsules) for capsules in self.passed[self.reached(iteration) - 1]]


@dataclass(frozen=True)
class Attribution:
    method: str
    scores: list[float]
    """One for each word."""
    note: str = ""
    convergence_error: float | None = None
    routing: Routing | None = None
    deletion_test: DeletionTest | None = None

    @property
    def remarks(self) -> str:
        """Scores that did not converge get no verdict, which would read as a reason to trust them."""
        if self.deletion_test is None or (self.convergence_error or 0) >= CONVERGED:
            return self.note
        return f"{self.deletion_test.sentence} {self.note}".strip()

    def to_dict(self, tokens: list[Token], iteration: int | None) -> AttributionResult:
        scored = [
            TokenScore(text=token.text, start=token.start, end=token.end, score=score, read=token.read)
            for token, score in zip(tokens, self.scores, strict=True)
        ]
        if routing := self.routing:
            shown = routing.reached(iteration) - 1
            for token, capsules, passed in zip(scored, routing.couplings[shown], routing.passed[shown], strict=True):
                token["capsules"], token["passed"] = capsules, passed
        test = self.deletion_test
        fall, random_fall = (test.fall, test.random_fall) if test else (None, None)
        of_text, *turns = (
            [score for score, token in zip(scored, tokens, strict=True) if token.turn == turn]
            for turn in range(tokens[-1].turn + 1 if tokens else 1)
        )
        result = AttributionResult(
            tokens=of_text, fall=fall, random_fall=random_fall, convergence_error=self.convergence_error
        )
        if turns:
            result["context"] = turns
        return result


@dataclass(frozen=True)
class LocalExplanation:
    task: Task
    probabilities: list[float]
    target: int
    tokens: list[Token]
    attributions: list[Attribution]
    parts: list[ModelPart]
    ignored: list[str] = field(default_factory=list)
    """The words that are, or hold, a term that the model was told to ignore."""

    @property
    def predicted(self) -> int:
        return self.probabilities.index(max(self.probabilities))

    @property
    def target_name(self) -> str:
        return quoted(spoken(self.task.name, self.task.classes[self.target]))

    @property
    def prediction(self) -> str:
        name = quoted(spoken(self.task.name, self.task.classes[self.predicted]))
        return f"{name} with probability {max(self.probabilities):.2f}"

    @property
    def assumption(self) -> str:
        name, parent = self.task.name, self.task.parent
        return f"Probabilities here assume that {name} applies, which {parent} decides." if parent else ""

    @property
    def routing(self) -> Routing | None:
        return next((attribution.routing for attribution in self.attributions if attribution.routing), None)

    @property
    def routing_summary(self) -> str:
        """What routing changed from the first iteration to the last."""
        if (routing := self.routing) is None:
            return ""
        first, last, target = routing.probabilities[0], routing.probabilities[-1], self.target
        if len(routing.probabilities) == 1:
            return "With one iteration nothing is routed: every word is coupled evenly to all capsules."
        before, after = (quoted(self.task.title(each.index(max(each)))) for each in (first, last))
        whose = f" in the first of {routing.networks} capsule networks" if routing.networks > 1 else ""
        sentences = [
            f"Routing{whose} takes the probability of {self.target_name} from {first[target]:.2f}, at even "
            f"couplings, to {last[target]:.2f}.",
            "The answer is the same without it."
            if before == after
            else f"It turns the answer from {before} to {after}.",
        ]
        changes = [end - start for start, end in zip(routing.by_word(1), routing.by_word(None), strict=True)]
        word = max(range(len(changes)), key=lambda index: abs(changes[index]), default=None)
        if word is not None and abs(changes[word]) >= _NOTICEABLE:
            couplings = routing.couplings[-1][word]
            sentences.append(
                f"It matters most for {quoted(self.tokens[word].shown)}, whose part in the "
                f"log-odds changes by {changes[word]:+.2f} as {max(couplings):.0%} of it goes to capsule "
                f"{couplings.index(max(couplings)) + 1}."
            )
        return " ".join(sentences)

    def to_dict(self, iteration: int | None) -> ExplanationResult:
        by_method = {each.method: each.to_dict(self.tokens, iteration) for each in self.attributions}
        first = self.attributions[0].method
        result: ExplanationResult = {
            "predicted": self.task.classes[self.predicted],
            "class": self.task.classes[self.target],
            "probabilities": dict(zip(self.task.classes, self.probabilities, strict=True)),
            "method": first,
            **by_method[first],  # type: ignore[typeddict-item]  # mypy wants the optional keys in it
            "parts": [part.copy() for part in self.parts],
            "warnings": [attribution.note for attribution in self.attributions if attribution.note],
        }
        if self.ignored:
            result["ignored"] = list(self.ignored)
        if routing := self.routing:
            result["routing"] = {
                "summary": self.routing_summary,
                "probabilities": [each[self.target] for each in routing.probabilities],
                "effects": list(routing.effects),
                "lengths": list(routing.lengths),
                "networks": routing.networks,
            }
        if len(by_method) > 1:
            result["methods"] = by_method
        return result

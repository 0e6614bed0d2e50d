"""The word by capsule heatmap."""

from dataclasses import dataclass
from typing import NamedTuple, Self

from hateviz.explain.attributions import LocalExplanation
from hateviz.explain.figure.shading import AWAY, COUPLED, NEUTRAL, TOWARDS

_MOST_WORDS, _LONGEST_WORD = 80, 18
_FULL_SHADE = 0.4
"""At the least, so that even couplings look faint."""
_STRONGEST = 0.85


class _Cell(NamedTuple):
    value: float
    colour: str
    alpha: float
    text: str = ""


@dataclass(frozen=True)
class Heatmap:
    words: list[str]
    cells: list[list[_Cell]]
    """For each capsule: its coupling to each word, its length and its effect."""
    title: str
    scale: str

    @classmethod
    def of(cls, explanation: LocalExplanation, iteration: int | None) -> Self | None:
        routing = explanation.routing
        read = [index for index, word in enumerate(routing.couplings[-1]) if word] if routing else []
        if not routing or not read:
            return None
        words = "each word" if len(read) <= _MOST_WORDS else f"the first {_MOST_WORDS} words"
        read, iteration = read[:_MOST_WORDS], routing.reached(iteration)
        title = f"Coupling of {words} to each capsule, at iteration {iteration} of {len(routing.couplings)}"
        couplings = routing.couplings[iteration - 1]
        top = max(_FULL_SHADE, *(max(routing.couplings[-1][index]) for index in read))
        largest = max(map(abs, routing.effects)) or 1
        cells = [
            [
                *(_Cell(couplings[i][c], COUPLED, _STRONGEST * min(couplings[i][c] / top, 1)) for i in read),
                _Cell(length, NEUTRAL, 0.4 * length, f"{length:.2f}"),
                _Cell(effect, TOWARDS if effect > 0 else AWAY, 0.5 * abs(effect) / largest, f"{effect:+z.3f}"),
            ]
            for c, (length, effect) in enumerate(zip(routing.lengths, routing.effects, strict=True))
        ]
        names = [explanation.tokens[index].shown[:_LONGEST_WORD] for index in read]
        ending = "" if iteration == len(routing.couplings) else " Length and effect are from the last iteration."
        return cls(names, cells, title, f"0 to {top:.2f}. Each word's couplings add up to 1.{ending}")

"""The word by capsule picture: a dot's area is the coupling, and its colour is what the word passes on there."""

from dataclasses import dataclass
from typing import NamedTuple, Self

from hateviz.explain.attributions import LocalExplanation
from hateviz.explain.figure.shading import AWAY, NEUTRAL, TOWARDS

_MOST_WORDS, _LONGEST_WORD = 80, 18
_FULL_DOT = 0.4
"""The coupling that fills a cell, at the least, so that even couplings look small."""


class _Cell(NamedTuple):
    title: str
    colour: str
    alpha: float
    text: str = ""
    diameter: float | None = None
    """Of a dot, as a share of the cell. Without one, the whole cell is shaded."""


class _Row(NamedTuple):
    name: str
    cells: list[_Cell]


def _shade(value: float, largest: float) -> tuple[str, float]:
    return TOWARDS if value > 0 else AWAY, min(abs(value) / (largest or 1), 1)


@dataclass(frozen=True)
class Heatmap:
    words: list[str]
    capsules: list[_Row]
    """From the one that pushes most towards the class. Its effect, then a dot for each word."""
    totals: list[_Row]
    """What each word passes through all capsules, before routing and at the iteration shown."""
    even: float
    """The diameter of an even coupling, where every word starts."""
    title: str
    summary: str
    key: str

    @classmethod
    def of(cls, explanation: LocalExplanation, iteration: int | None) -> Self | None:
        routing = explanation.routing
        read = [index for index, word in enumerate(routing.couplings[-1]) if word] if routing else []
        if not routing or not read:
            return None
        words = "each word" if len(read) <= _MOST_WORDS else f"the first {_MOST_WORDS} words"
        read, shown, last = read[:_MOST_WORDS], routing.reached(iteration), len(routing.couplings)
        # Every iteration is drawn on one scale.
        full = max(_FULL_DOT, *(max(each[word]) for each in routing.couplings for word in read))
        most_passed = max(abs(value) for each in routing.passed for word in read for value in each[word])
        most_in_all = max(abs(sum(each[word])) for each in routing.passed for word in read)
        strongest = max(map(abs, routing.effects))

        def dot(word: int, capsule: int) -> _Cell:
            coupling, passed = routing.couplings[shown - 1][word][capsule], routing.passed[shown - 1][word][capsule]
            title = f"coupling {coupling:.2f}, passes {passed:+z.3f}"
            return _Cell(title, *_shade(passed, 0.7 * most_passed), diameter=(coupling / full) ** 0.5)

        def number(value: float, text: str, largest: float) -> _Cell:
            colour, share = _shade(value, largest)
            return _Cell(f"{value:+z.3f}", colour, 0.6 * share, text)

        def of_capsule(capsule: int) -> _Row:
            length, effect = routing.lengths[capsule], routing.effects[capsule]
            whole = number(effect, f"{effect:+z.2f}", strongest)._replace(title=f"Its length is {length:.2f}")
            return _Row(f"Capsule {capsule + 1}", [whole, *(dot(word, capsule) for word in read)])

        def total(name: str, at: int) -> _Row:
            passed = routing.by_word(at)
            return _Row(name, [_Cell("", NEUTRAL, 0), *(number(passed[word], "", most_in_all) for word in read)])

        count = len(routing.effects)
        return cls(
            words=[explanation.tokens[index].shown[:_LONGEST_WORD] for index in read],
            capsules=list(map(of_capsule, sorted(range(count), key=lambda capsule: -routing.effects[capsule]))),
            totals=[total("All, at first", 1), *([total("All, routed", shown)] if shown > 1 else [])],
            even=(1 / count / full) ** 0.5,
            title=f"Coupling of {words} to each capsule, at iteration {shown} of {last}",
            summary=explanation.routing_summary,
            key="A dot's area is the coupling, and its ring is the even coupling that routing starts from. Its colour "
            f"is what the word passes through that capsule: red towards {explanation.target_name}, blue away from it."
            + " The effect is from the last iteration."
            * (shown < last),
        )

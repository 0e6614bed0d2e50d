"""The word by capsule heatmap, as HTML or SVG."""

from dataclasses import dataclass
from typing import NamedTuple, Self

from hateviz.errors import quoted
from hateviz.explain.ink import AWAY, COUPLED, NEUTRAL, TOWARDS, escaped, svg_label
from hateviz.explain.results import TextExplanation

_MOST_WORDS, _LONGEST_WORD = 80, 18
_FULL_SHADE = 0.4
"""At the least, so that even couplings look faint."""
_STRONGEST = 0.85

STYLE = """
.hv-heat{overflow-x:auto}
.hv-heat table{border-collapse:collapse;font-size:.8rem;font-variant-numeric:tabular-nums}
.hv-heat td{min-width:1.7rem;height:1.3rem;padding:0 .3rem;text-align:right;border:1px solid rgba(128,136,148,.12)}
.hv-heat th{font-weight:400;padding:0 .5rem 0 0;white-space:nowrap;text-align:left}
.hv-heat tr:last-child th{vertical-align:top;text-align:center;padding:.3rem .2rem}
.hv-heat bdi{writing-mode:vertical-rl;font-size:.9rem}
"""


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
    step: int
    steps: int
    top: float
    explained: str

    @classmethod
    def of(cls, explanation: TextExplanation, step: int | None = None) -> Self | None:
        found = next((row.routing for row in explanation.rows if row.routing), None)
        read = [index for index, word in enumerate(found.couplings[-1]) if word][:_MOST_WORDS] if found else []
        if not found or not read:
            return None
        steps = len(found.couplings)
        couplings = found.couplings[(step or steps) - 1]
        top = max(_FULL_SHADE, *(max(found.couplings[-1][index]) for index in read))
        largest = max(map(abs, found.effects)) or 1
        cells = [
            [
                *(
                    _Cell(couplings[i][capsule], COUPLED, _STRONGEST * min(couplings[i][capsule] / top, 1))
                    for i in read
                ),
                _Cell(length, NEUTRAL, 0.4 * length, f"{length:.2f}"),
                _Cell(effect, TOWARDS if effect > 0 else AWAY, 0.5 * abs(effect) / largest, f"{effect:+z.3f}"),
            ]
            for capsule, (length, effect) in enumerate(zip(found.lengths, found.effects, strict=True))
        ]
        words = [explanation.tokens[index].shown[:_LONGEST_WORD] for index in read]
        return cls(words, cells, step or steps, steps, top, explanation.explained)

    @property
    def title(self) -> str:
        return f"Coupling of each word to each capsule, at iteration {self.step} of {self.steps}"

    @property
    def _key(self) -> str:
        return f"0 to {self.top:.2f}. Each word's couplings add up to 1."

    def html(self) -> str:
        """Needs `figure.STYLE`."""
        rows = "".join(
            f"<tr><th>Capsule {number}</th>"
            + "".join(
                f'<td title="{c.value:.3f}" style="background:rgba({c.colour},{c.alpha:.2f})">{c.text}</td>'
                for c in row
            )
            + "</tr>"
            for number, row in enumerate(self.cells, 1)
        )
        words = "".join(f'<th><bdi class="hv-term">{escaped(word)}</bdi></th>' for word in self.words)
        effect = escaped(f"How far the probability of {quoted(self.explained)} falls without this capsule.")
        return (
            f'<div class="hv-heat"><table>{rows}<tr><th></th>{words}'
            '<th><abbr title="How strongly the capsule fires, from 0 to 1.">Length</abbr></th>'
            f'<th><abbr title="{effect}">Effect</abbr></th></tr></table></div><div class="hv-legend">'
            f'<i style="background:linear-gradient(90deg,transparent,rgba({COUPLED},{_STRONGEST}))">'
            f"</i>{self._key}</div>"
        )

    def svg(self, top: int, width: int) -> tuple[str, int]:
        """Its shapes from `top` down, and where they end."""
        narrow, wide, height = min(24, (width - 200) / len(self.words)), 50, 18
        sizes = [narrow] * len(self.words) + [wide, wide]
        lefts = [80 + sum(sizes[:column]) for column in range(len(sizes))]
        shapes = [svg_label(10, top + 20, f"{self.title}. Shades run from {self._key}")]
        y = top + 30
        for number, row in enumerate(self.cells, 1):
            shapes.append(svg_label(10, y + 13, f"Capsule {number}"))
            for cell, x, size in zip(row, lefts, sizes, strict=True):
                shapes.append(
                    f'<rect x="{x:.1f}" y="{y}" width="{size - 1:.1f}" height="{height - 1}" fill="rgb({cell.colour})" '
                    f'fill-opacity="{cell.alpha:.2f}"><title>{cell.value:.3f}</title></rect>'
                    + (svg_label(x + size - 5, y + 13, cell.text, 'text-anchor="end"') if cell.text else "")
                )
            y += height
        names = [*self.words, "Length", "Effect"]
        for name, x, size in zip(names, lefts, sizes, strict=True):
            shapes.append(svg_label(0, 0, name, f'transform="translate({x + size / 2 - 4:.1f} {y + 4}) rotate(90)"'))
        return "".join(shapes), y + 10 + 8 * max(map(len, names))

"""A figure as SVG, which has no layout of its own: each word is placed here."""

import textwrap
import unicodedata
from collections.abc import Iterator, Mapping
from itertools import accumulate, groupby
from typing import NamedTuple
from xml.etree import ElementTree

import regex

from hateviz.explain.attributions import METHODS, LocalExplanation, Token
from hateviz.explain.figure import shading
from hateviz.explain.figure.heatmap import Heatmap
from hateviz.text.languages import Direction, first_direction

_WIDTH, _MARGIN = 860, 10
_MONOSPACE = "DejaVu Sans Mono,Menlo,monospace"


def _width(text: str) -> float:
    """In a 14-pixel monospace font. A joined emoji is one wide sign."""
    return 8.43 * sum(
        2.1 if unicodedata.east_asian_width(sign[0]) in "WF" or "\ufe0f" in sign or regex.match(r"\p{RI}", sign) else 1
        for sign in regex.findall(r"\X", text)
    )


def _directions(tokens: list[Token], base: Direction) -> list[Direction]:
    """As Unicode has it: what has no letters goes with the words around it where they agree, else with the text."""
    own = [None if base == "rtl" and shading.stands_apart(token) else first_direction(token.shown) for token in tokens]
    before, after = (
        list(accumulate(ways, lambda last, way: way or last, initial=base))[1:] for ways in (own, own[::-1])
    )
    return [
        left if left and (left == right or token.shown[:1].isdigit()) else base
        for token, left, right in zip(tokens, before, after[::-1], strict=True)
    ]


class _Box(NamedTuple):
    word: shading.ShadedWord
    direction: Direction
    start: float
    """From the side on which the line begins."""
    size: float


def _lines(words: list[shading.ShadedWord], base: Direction) -> list[list[_Box]]:
    lines: list[list[_Box]] = [[]]
    x = 0.0
    for word, way in zip(words, _directions([word.token for word in words], base), strict=True):
        x, size = x + 7 * word.is_spaced, _width(word.token.shown) + 2
        if x + size > _WIDTH - 2 * _MARGIN and x > 7:
            x = 0.0
            lines.append([])
        lines[-1].append(_Box(word, way, x, size))
        x += size
    return lines


def _as_read(line: list[_Box], base: Direction) -> Iterator[_Box]:
    """Each stretch that runs against the text is turned round in its place."""
    for way, boxes in groupby(line, key=lambda box: box.direction):
        stretch = list(boxes)
        ends = stretch[0].start + stretch[-1].start + stretch[-1].size
        yield from (box if way == base else box._replace(start=ends - box.start - box.size) for box in stretch)


def _add(parent: ElementTree.Element, tag: str, text: str = "", **attributes: object) -> ElementTree.Element:
    written = {name.replace("_", "-"): f"{v:.2f}" if isinstance(v, float) else str(v) for name, v in attributes.items()}
    element = ElementTree.SubElement(parent, tag, written)
    element.text = text
    return element


class Canvas:
    """Each method draws below what is there."""

    def __init__(self) -> None:
        font = {"font-family": "Helvetica,Arial,sans-serif", "font-size": "12"}
        self._root, self._y = ElementTree.Element("svg", font, xmlns="http://www.w3.org/2000/svg"), 0
        _add(self._root, "rect", width="100%", height="100%", fill="#fff")

    def paragraph(self, text: str, weight: str = "normal") -> None:
        self._y += 12
        for line in textwrap.wrap(text, _WIDTH // 7):
            self._y += 14
            _add(self._root, "text", line, x=_MARGIN, y=self._y, font_weight=weight)

    def words(self, words: list[shading.ShadedWord]) -> None:
        base = shading.direction_of([word.token for word in words])
        for line in _lines(words, base):
            self._y += 24
            for box in _as_read(line, base):
                self._word(box, _WIDTH - _MARGIN - box.start - box.size if base == "rtl" else _MARGIN + box.start)

    def _word(self, box: _Box, left: float) -> None:
        (token, _, score, colour, alpha), size, y = box.word, box.size, self._y
        way = "ltr" if shading.stands_apart(token) else first_direction(token.shown) or box.direction
        ink = "#999" if not token.read else "#555" if token.turn else "#111"
        word = _add(self._root, "g", font_family=_MONOSPACE, font_size=12 if token.turn else 14, fill=ink)
        _add(word, "title", f"{score:+z.3f}")
        _add(word, "rect", x=left, y=y - 15, width=size, height=21, rx=3, fill=f"rgb({colour})", fill_opacity=alpha)
        _add(word, "text", token.shown, x=left + size / 2, y=y, text_anchor="middle", direction=way)

    def legend(self, meanings: dict[str, str]) -> None:
        x, alpha = float(_MARGIN), shading.STRONGEST
        self._y += 32
        for colour, meaning in meanings.items():
            _add(self._root, "rect", x=x, y=self._y - 10, width=24, height=11, fill=f"rgb({colour})", opacity=alpha)
            _add(self._root, "text", meaning, x=x + 30, y=self._y)
            x += 50 + 6.5 * len(meaning)

    def heatmap(self, heatmap: Heatmap) -> None:
        self.paragraph(heatmap.title, weight="bold")
        self.paragraph(heatmap.summary)
        side = min(24, (_WIDTH - 150) / len(heatmap.words))
        names, sizes = ["Effect", *heatmap.words], [50, *[side] * len(heatmap.words)]
        lefts, y = [90 + sum(sizes[:column]) for column in range(len(sizes))], self._y + 12 + 8 * max(map(len, names))
        for name, x, size in zip(names, lefts, sizes, strict=True):
            _add(self._root, "text", name, transform=f"translate({x + size / 2 + 4:.1f} {y - 4}) rotate(-90)")
        for name, cells in [*heatmap.capsules, *heatmap.totals]:
            _add(self._root, "text", name, x=_MARGIN, y=y + 16)
            for (title, colour, alpha, text, diameter), x, size in zip(cells, lefts, sizes, strict=True):
                cell, fill = _add(self._root, "g"), {"fill": f"rgb({colour})", "fill_opacity": float(alpha)}
                _add(cell, "title", title)
                if diameter is None:
                    _add(cell, "rect", "", x=x, y=y + 2, width=size - 1, height=20, **fill)
                    _add(cell, "text", text, x=x + size - 5, y=y + 16, text_anchor="end")
                    continue
                centre, grey = {"cx": x + size / 2, "cy": y + 12}, f"rgb({shading.NEUTRAL})"
                _add(cell, "circle", "", r=diameter * size / 2, fill=grey, fill_opacity=0.16, **centre)
                _add(cell, "circle", "", r=diameter * size / 2, **fill, **centre)
                _add(cell, "circle", "", r=heatmap.even * size / 2, fill="none", stroke=grey, opacity=0.3, **centre)
            y += 24
        self._y = y
        self.paragraph(heatmap.key)

    def finished(self) -> str:
        height = self._y + 14
        self._root.attrib |= {"width": str(_WIDTH), "height": str(height), "viewBox": f"0 0 {_WIDTH} {height}"}
        return shading.printable(ElementTree.tostring(self._root, "unicode"))


def draw(by_run: Mapping[str, LocalExplanation], iteration: int | None) -> str:
    canvas = Canvas()
    for run, explanation in by_run.items():
        canvas.paragraph(shading.caption(run, explanation), weight="bold")
        for attribution in explanation.attributions:
            canvas.paragraph(f"{METHODS[attribution.method].title}. {attribution.remarks}")
            for passage in shading.passages(explanation.tokens, attribution):
                canvas.words(passage)
        canvas.legend(shading.legend(explanation))
        canvas.paragraph(shading.footnote(explanation))
        if heatmap := Heatmap.of(explanation, iteration):
            canvas.heatmap(heatmap)
    return canvas.finished()

"""An explanation as HTML or SVG. The app, notebooks, reports and downloads all draw it from here."""

import textwrap
import unicodedata
from collections.abc import Iterator, Sequence
from html import escape

import regex

from hateviz.errors import quoted
from hateviz.explain import heatmap
from hateviz.explain.ink import AWAY, LOOKED, TOWARDS, escaped, svg_label
from hateviz.explain.results import METHODS, Salience, TextExplanation, Token
from hateviz.schema import spoken

_STRONGEST = 0.6

STYLE = (
    """
.hv-figure{display:grid;grid-template-columns:minmax(9rem,17rem) 1fr;gap:.7rem 1.2rem;align-items:start}
.hv-figure small,.hv-legend{display:block;opacity:.75;font-size:.78rem;line-height:1.35}
.hv-words{font-size:1.2rem;line-height:1.75;overflow-wrap:anywhere;unicode-bidi:plaintext}
.hv-words span{border-radius:3px;padding:.1em .05em}
.hv-words .away{text-decoration:underline dotted;text-underline-offset:.25em}
.hv-words .unread{opacity:.4}
.hv-legend{margin-top:.7rem}
.hv-legend i{display:inline-block;width:2.2em;height:.8em;border-radius:2px;margin:0 .35em 0 .9em}
.hv-legend i:first-child{margin-left:0}
.hv-narrow .hv-figure{grid-template-columns:1fr;gap:0}
.hv-narrow .hv-words{margin-bottom:.7rem}
"""
    + heatmap.STYLE
)


def _shades(row: Salience) -> Iterator[tuple[str, float]]:
    largest = max(map(abs, row.scores), default=0) or 1
    for score in row.scores:
        yield (
            (TOWARDS if score >= 0 else AWAY) if METHODS[row.method].signed else LOOKED,
            _STRONGEST * abs(score) / largest,
        )


def _is_spaced(tokens: Sequence[Token], index: int) -> bool:
    return index > 0 and tokens[index].start > tokens[index - 1].end


def words_html(tokens: Sequence[Token], row: Salience) -> str:
    spans = []
    for index, (token, score, (colour, alpha)) in enumerate(zip(tokens, row.scores, _shades(row), strict=True)):
        kind = "unread" if not token.read else "away" if colour == AWAY and alpha > 0.15 else ""
        hint = f"{score:+z.3f}" if token.read else "not read by the model"
        style = f"background:rgba({colour},{alpha:.2f})"
        spans.append(
            (" " if _is_spaced(tokens, index) else "")
            + f'<span class="{kind}" data-word="{index}" title="{hint}" style="{style}">{escaped(token.shown)}</span>'
        )
    return f'<div class="hv-words" dir="auto">{"".join(spans) or "<i>The text is empty.</i>"}</div>'


def _legend(explanation: TextExplanation) -> list[tuple[str, str]]:
    name = quoted(spoken(explanation.task, explanation.explained))
    keys = []
    if any(METHODS[row.method].signed for row in explanation.rows):
        keys += [(TOWARDS, f"towards {name}"), (AWAY, f"away from {name}")]
    if not all(METHODS[row.method].signed for row in explanation.rows):
        keys.append((LOOKED, "attention"))
    return keys


def _remarks(row: Salience) -> str:
    return " ".join(filter(None, [f"{row.verdict.trust}. {row.verdict.sentence}" if row.verdict else "", row.note]))


def caption(explanation: TextExplanation) -> str:
    return (
        f"Predicted {quoted(spoken(explanation.task, explanation.predicted))} with probability "
        f"{max(explanation.probabilities):.2f}. Explaining {quoted(spoken(explanation.task, explanation.explained))}."
    )


def rows_html(explanation: TextExplanation) -> str:
    """Needs `STYLE`."""
    cells = [
        f'<div data-method="{row.method}"><b '
        f'title="{escape(METHODS[row.method].meaning)}">{METHODS[row.method].title}</b>'
        f"<small>{escaped(_remarks(row))}</small></div>{words_html(explanation.tokens, row)}"
        for row in explanation.rows
    ]
    keys = "".join(
        f'<i style="background:linear-gradient(90deg,rgba({c},.05),rgba({c},{_STRONGEST}))"></i>{escaped(name)}'
        for c, name in _legend(explanation)
    )
    return (
        f'<div class="hv-figure">{"".join(cells)}</div><div class="hv-legend">{keys}. '
        f"Grey words are not read by the model.</div>"
    )


def fragment(explanation: TextExplanation) -> str:
    couplings = f"<p>{found.title}</p>{found.html()}" if (found := heatmap.Heatmap.of(explanation)) else ""
    return f"<style>{STYLE}</style><p>{escaped(caption(explanation))}</p>{rows_html(explanation)}{couplings}"


def page(explanation: TextExplanation) -> str:
    body = (
        '<body style="font-family:Helvetica,Arial,sans-serif;max-width:60rem;margin:2rem '
        'auto;color:#111;background:#fff">'
    )
    return (
        f'<!doctype html><html lang="en"><meta charset="utf-8">'
        f"<title>Explanation</title>{body}{fragment(explanation)}</body></html>"
    )


def _width(text: str) -> float:
    """In a 14-pixel monospace font. A joined emoji is one wide sign."""
    signs = regex.findall(r"\X", text)
    return 8.43 * sum(
        2.1 if unicodedata.east_asian_width(sign[0]) in "WF" or "\ufe0f" in sign or regex.match(r"\p{RI}", sign) else 1
        for sign in signs
    )


def _is_right_to_left(text: str) -> bool:
    return next((kind for sign in text if (kind := unicodedata.bidirectional(sign)) in ("L", "R", "AL")), "L") != "L"


def svg(explanation: TextExplanation, width: int = 860) -> str:
    shapes, y = [svg_label(10, 20, caption(explanation))], 22
    mirrored = _is_right_to_left(" ".join(token.shown for token in explanation.tokens if token.shown.isalpha()))
    for row in explanation.rows:
        y += 12
        for line in textwrap.wrap(f"{METHODS[row.method].title}. {_remarks(row)}", width // 6):
            y += 14
            shapes.append(svg_label(10, y, line))
        x, y = 10.0, y + 24
        for index, (token, score, (colour, alpha)) in enumerate(
            zip(explanation.tokens, row.scores, _shades(row), strict=True)
        ):
            x += 7 * _is_spaced(explanation.tokens, index)
            size = _width(token.shown) + 2
            if x + size > width - 10 and x > 20:
                x, y = 10.0, y + 24
            left = width - x - size if mirrored else x
            shapes.append(
                f'<g><title>{score:+z.3f}</title><rect x="{left:.1f}" y="{y - 15}" width="{size:.1f}" height="21" '
                f'rx="3" '
                f'fill="rgb({colour})" fill-opacity="{alpha:.2f}"/>'
                f'<text x="{left + size / 2:.1f}" y="{y}" text-anchor="middle" '
                f'fill="{"#111" if token.read else "#999"}">{escaped(token.shown)}</text></g>'
            )
            x += size
    x = 10.0
    for colour, name in _legend(explanation):
        shapes += [
            f'<rect x="{x:.0f}" y="{y + 22}" width="24" height="11" fill="rgb({colour})" fill-opacity="{_STRONGEST}"/>',
            svg_label(x + 30, y + 32, name),
        ]
        x += 50 + 6.5 * len(name)
    y += 46
    if found := heatmap.Heatmap.of(explanation):
        couplings, y = found.svg(y, width)
        shapes.append(couplings)
    size_of_figure = f'width="{width}" height="{y}" viewBox="0 0 {width} {y}"'
    font = 'font-family="DejaVu Sans Mono,Menlo,monospace" font-size="14"'
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" {size_of_figure} {font}>'
        f'<rect width="100%" height="100%" fill="#fff"/>{"".join(shapes)}</svg>'
    )

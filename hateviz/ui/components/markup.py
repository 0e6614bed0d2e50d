"""HTML in which every value is escaped unless it is already markup."""

import json
import re
from collections.abc import Iterable, Sequence
from typing import Any

from markupsafe import Markup

from hateviz.schema import Task
from hateviz.text.languages import LEFT_TO_RIGHT_PIECE, direction, with_quotes_isolated
from hateviz.text.repair import repair
from hateviz.ui.state import address

# Okabe and Ito's colours, then Tol's: both sets are safe for colour-blind readers.
_CLASS_COLOURS = (
    "#3d8fc6",
    "#e0701a",
    "#12a37a",
    "#cc79a7",
    "#d9b300",
    "#7a6fd0",
    "#56c4e0",
    "#a8456b",
    "#999933",
    "#8c6d52",
    "#7f8c9a",
)
GREY = "#8a929c"
ERROR_COLOUR = "#c8372d"
SOURCE_COLOUR, TARGET_COLOUR = "#9aa5b1", "#6f5bb5"

HINTS = {
    "Macro-F1": "The mean of each class's F1, so that a rare class counts as much as a common one. 1 is perfect.",
    "95% interval": "Where the value would probably lie on other rows of the same kind.",
    "Precision": "Of the rows given this class, the share that truly have it.",
    "Recall": "Of the rows that truly have this class, the share that were given it.",
    "F1": "The harmonic mean of precision and recall.",
    "q": "The share of false discoveries to expect among the findings this strong or stronger.",
    "Kappa": "Agreement beyond chance: 0 is chance, 1 is perfect.",
    "Comprehensiveness": "How far the probability falls without the method's top fifth of the words. Higher is better.",
    "Sufficiency": "How far the probability falls with only the method's top fifth of the words. Lower is better.",
    "False alarms": "The share of harmless cases that the run calls harmful.",
    "Exact match": "The share of rows on which every task is right.",
    "Micro average": "Over every label given or missed, so that the common labels count most.",
    "Macro average": "The mean of the labels' scores, so that a rare label counts as much as a common one.",
    "AUC": "The chance that the classifier ranks a row of one split above a row of the other. 0.5 is guessing.",
    "Its errors": "The run's errors on the rows with these terms, less those that a line above accounts for.",
    "Fixed": "Rows that this run gets right and the other gets wrong.",
    "Broken": "Rows that this run gets wrong and the other gets right.",
    "Label version": "How often the labels had been edited when the run was made. 0 is the labels as imported.",
    "Labels spent": "The labels given after import that the run learned from.",
    "Adds to the log-odds": "How hard the part pushes towards the class. 0 is not at all; below 0 is away from it.",
    "Serves": "The classes that the capsule pushes towards, in the texts that the run gives them.",
    "Effect by class": "What the capsule adds to a class's log-odds, in the texts that the run gives that class.",
    "Its evidence": "The words that pass most through the capsule towards a class that it serves.",
    "Share of words": "The capsule's mean coupling over all words. Routing starts from equal shares.",
    "Words that it takes": "The words that routing sends to this capsule most, beyond its share.",
    "Total score": "The term's explanation scores, added up over these rows.",
}
_SIGNS = re.compile(
    r"(?P<harmless>[,'%(]|(?<=[^\W_])[-_/=](?=[^\W_])|(?<=\d)\.(?=\d)|(?<=[^\W_])[.)](?= |$))"
    r"|[!-/:-@\[-`{-~]"
)
_HINTED_IN_SENTENCES = re.compile(r"\b([Mm]acro-F1|AUC|95% interval)\b")


def h(template: str, *values: Any) -> Markup:
    return Markup(template).format(*(with_quotes_isolated(value) if type(value) is str else value for value in values))


def joined(parts: Iterable[Any], between: str = "") -> Markup:
    return Markup(between).join(parts)


def plain(text: str) -> str:
    """For the widgets whose labels are Markdown. A screen reader gets the escapes, so harmless signs have none."""
    return _SIGNS.sub(lambda sign: sign["harmless"] or f"\\{sign[0]}\u2060", " ".join(text.split()))


def colour(label: int) -> str:
    return _CLASS_COLOURS[label % len(_CLASS_COLOURS)] if label >= 0 else GREY


def chip(task: Task, label: int) -> Markup:
    return named_chip(task.title(label), colour(label))


def named_chip(name: str, fill: str) -> Markup:
    return h('<span class="hv-chip" title="{}"><i style="background:{}"></i>{}</span>', name, fill, name)


def quiet(text: Any) -> Markup:
    return h('<span class="hv-quiet">{}</span>', text)


def hinted(name: str) -> Markup:
    hint = HINTS.get(name) or HINTS.get(name[:1].upper() + name[1:])
    return h('<abbr title="{}">{}</abbr>', hint, name) if hint else h("{}", name)


def glossed(sentence: str) -> Markup:
    """With a tooltip on each technical term."""
    pieces = _HINTED_IN_SENTENCES.split(sentence)
    return joined(hinted(piece) if index % 2 else h("{}", piece) for index, piece in enumerate(pieces))


def tweet(text: str, most: int | None = None) -> Markup:
    shown = repair(text[: 2 * most] if most else text)
    cut = shown[:most] + ("\u2026" if most is not None and len(shown) > most else "")
    way = direction(cut)
    pieces = LEFT_TO_RIGHT_PIECE.split(cut) if way == "rtl" else [cut]
    content = joined(h('<bdi dir="ltr">{}</bdi>', piece) if index % 2 else piece for index, piece in enumerate(pieces))
    return h('<span class="hv-text" dir="{}">{}</span>', way, content) if text.strip() else quiet("(empty text)")


def term(text: str) -> Markup:
    return h('<bdi class="hv-term">{}</bdi>', text)


def button(content: Any, action: dict[str, Any], css: str = "", title: str = "") -> Markup:
    return h(
        '<button type="button" class="{}" title="{}" data-act="{}">{}</button>', css, title, json.dumps(action), content
    )


def link(content: Any, page: str | None, changes: address.Changes | None = None, css: str = "") -> Markup:
    """To another page, or with None to another view of this one. It opens in a new tab too.

    Another page or row opens at the top, and a link inside `.hv-pager` leads to the top of its list. Any other
    leaves the page where it is, unless `css` has `hv-to-top`.
    """
    action = {"do": "go", "page": page, "changes": changes or {}}
    return h(
        '<a class="{}" href="{}" data-act="{}">{}</a>',
        css,
        address.href(page, changes or {}),
        json.dumps(action),
        content,
    )


def chance(value: float) -> str:
    return "<\u00a00.001" if value < 0.001 else f"{value:.3f}"


def bar(share: float, fill: str = GREY, text: Any = None) -> Markup:
    width = f"{100 * min(max(share, 0), 1):.1f}"
    return h(
        '<span class="hv-bar"><span><i style="width:{}%;background:{}"></i></span><b>{}</b></span>',
        width,
        fill,
        f"{share:.0%}" if text is None else text,
    )


def table(title: Any, header: Sequence[Any], rows: Iterable[Sequence[Any]]) -> Markup:
    head = joined(h("<th>{}</th>", hinted(name) if type(name) is str else name) for name in header)
    body = joined(h("<tr>{}</tr>", joined(h("<td>{}</td>", cell) for cell in row)) for row in rows)
    return h(
        '<div class="hv-table"><table><caption>{}</caption><thead><tr>{}</tr></thead><tbody>{}</tbody></table></div>',
        title,
        head,
        body,
    )

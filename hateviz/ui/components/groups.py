"""What Errors and Compare share about groups of people: choosing them, and a figure with its interval."""

from collections.abc import Sequence
from typing import TypeVar

import streamlit as st
from markupsafe import Markup

from hateviz.errors import counted
from hateviz.formats.term_lists import parse_terms, read_term_groups
from hateviz.ui.components import markup, screen, uploads
from hateviz.ui.components.markup import h, link
from hateviz.ui.state import address
from hateviz.workspace import identity_terms
from hateviz.workspace.fairness import grouping
from hateviz.workspace.scope import Scope
from hateviz.workspace.scores import curves

T = TypeVar("T")

CONTROLS = {"terms": "Your terms", "group": "Groups", "positive": "Harmful class", "swap": "Exchange terms"}
BETTER_COLOUR = "#3d8fc6"
_TERMS, _COLUMN, _SHOWN = "terms", "column:", 8
_EXAMPLE = "[religion]\nMuslim, Muslims\nChristian, Christians"


def _edit_terms(scope: Scope) -> None:
    storage, data = scope.storage, scope.data
    with screen.menu(CONTROLS["terms"]) as menu:
        if not menu.open:
            return
        with st.form("terms", border=False, width=420):
            typed = st.text_area(
                "One group a line, with commas between its spellings",
                identity_terms.kept_text(storage, data),
                height=200,
                placeholder=_EXAMPLE,
                help="A line in square brackets begins a category. Terms are exchanged only within one.",
            )
            file = st.file_uploader("Or a file in their place", type=["txt", "csv", "tsv", "xlsx"])

            def keep() -> str:
                if file:
                    with uploads.on_disk([file]) as path:
                        groups = read_term_groups(path)
                else:
                    groups = parse_terms([typed]) if typed.strip() else []
                identity_terms.keep(storage, data, groups)
                return f"This dataset now has {counted(len(groups), 'group')} of its own."

            screen.action("Keep with the dataset", keep, draw=st.form_submit_button, type="primary")


def choose(scope: Scope, with_columns: bool = True) -> tuple[grouping.Grouping, str | None]:
    """The groups and the harmful class. Call it inside a row of controls."""
    sources = {_TERMS: "By the terms mentioned"}
    sources |= {_COLUMN + name: f"By {name}" for name in (grouping.columns_to_offer(scope) if with_columns else ())}
    source = _TERMS
    if len(sources) > 1:
        source = address.select(
            CONTROLS["group"], "groups", list(sources), clears=["group"], format_func=sources.get, width=240
        )
    positive = None
    if len(scope.task.classes) > 2 or curves.guess_at_harm(scope, "positive"):
        usual = curves.harmful_classes(scope)
        title = scope.task.title(int(usual.argmax())) if usual.sum() == 1 else "Any harm"
        choices = ["", *(name for at, name in enumerate(scope.task.classes) if usual.sum() > 1 or not usual[at])]
        titles = {name: scope.task.title(scope.task.index(name)) if name else title for name in choices}
        positive = address.select(CONTROLS["positive"], "class", choices, format_func=titles.get, width=240) or None
    if source != _TERMS:
        return grouping.by_columns(scope, [source.removeprefix(_COLUMN)]), positive
    _edit_terms(scope)
    return grouping.usual(scope), positive


def leading(groups: Sequence[T]) -> tuple[Sequence[T], Markup]:
    """The first few, so that the texts below stay near, and a link to more."""
    count = max(address.number("shown", _SHOWN), _SHOWN)
    if len(groups) <= count + 2:
        return groups, Markup()
    more = min(len(groups) - count, 100)
    return groups[:count], link(f"Show {counted(more, 'more group')}", None, {"shown": count + more}, "hv-link")


def interval(
    value: float, ci: Sequence[float], against: float | None, scale: tuple[float, float], text: str, fill: str = ""
) -> Markup:
    """With a `fill` it stands out as a finding."""

    def place(number: float) -> float:
        return 100 * min(max((number - scale[0]) / (scale[1] - scale[0]), 0), 1)

    tick = "" if against is None else h('<s style="left:{:.1f}%"></s>', place(against))
    ends = " to ".join(f"{100 * end:+z.1f}" if scale[0] else f"{end:.1%}" for end in ci)
    return h(
        '<span class="hv-range {}" style="--mark:{}" title="95% interval: {}"><span>{}'
        '<i style="left:{:.1f}%;width:{:.1f}%"></i><u style="left:{:.1f}%"></u></span><b>{}</b></span>',
        "real" if fill else "",
        fill or markup.GREY,
        ends,
        tick,
        place(ci[0]),
        place(ci[1]) - place(ci[0]),
        place(value),
        text,
    )


def auc(value: float | None) -> Markup:
    return markup.quiet("too few") if value is None else h("{:.2f}", value)


def hinted(name: str, hint: str) -> Markup:
    return h('<abbr title="{}">{}</abbr>', hint, name)


BPSN = hinted(
    "BPSN AUC",
    "The chance that a harmful row outside the group scores above a harmless row in it. Low means false alarms.",
)

"""The filters that choose a list of rows. They live in the page's address."""

import streamlit as st

from hateviz.errors import quoted
from hateviz.ui.components import screen
from hateviz.ui.state import address
from hateviz.workspace.datasets import browsing
from hateviz.workspace.datasets.browsing import Filter
from hateviz.workspace.scope import Scope

_MOST_VALUES = 500

NAMES = ("show", "label", "predicted", "search", "term", "column", "value", "sure", "rows")
SHOWS = {
    browsing.WRONG: "Mistakes",
    browsing.RIGHT: "Right answers",
    browsing.EVERY: "All rows",
    browsing.CHANGED: "Changed labels",
    browsing.UNLABELLED_ONLY: "Unlabelled",
    browsing.EXCLUDED: "Excluded",
}


def in_address(scope: Scope, usual: str = browsing.EVERY) -> Filter:
    def class_of(name: str) -> int | None:
        return scope.task.classes.index(address.get(name)) if address.get(name) in scope.task.classes else None

    label = class_of("label")
    predicted = class_of("predicted") if scope.has_predictions else None
    is_narrowed = address.get("rows") or address.get("term") or (label is not None and predicted is not None)
    show = next(
        choice
        for choice in (address.get("show"), browsing.EVERY if is_narrowed else usual, browsing.EVERY)
        if choice in _shows(scope)
    )
    confidence = address.number("sure", 0) / 100 if scope.has_predictions else 0, 1
    column = address.get("column") if address.get("value") else ""
    return Filter(
        show,
        label,
        predicted,
        address.get("search"),
        address.get("term"),
        column,
        address.get("value"),
        confidence,
        address.get("rows"),
    )


def _shows(scope: Scope) -> list[str]:
    return [show for show in SHOWS if scope.has_predictions or show not in (browsing.WRONG, browsing.RIGHT)]


def describe(scope: Scope, wanted: Filter) -> str:
    base = (
        browsing.row_list(scope.storage, scope.data, wanted.listed).title
        if wanted.listed
        else f"{SHOWS[wanted.show]} in {scope.split}"
    )
    conditions = [
        wanted.listed and wanted.show != browsing.EVERY and SHOWS[wanted.show].lower(),
        wanted.label is not None and f"labelled {scope.task.title(wanted.label)}",
        wanted.predicted is not None and f"predicted {scope.task.title(wanted.predicted)}",
        wanted.term and f"with {quoted(wanted.term)}",
        wanted.search and f"containing {quoted(wanted.search)}",
        wanted.column and f"where {wanted.column} is {quoted(wanted.value)}",
        wanted.confidence[0] and f"at least {wanted.confidence[0]:.0%} sure",
    ]
    return ", ".join([base, *map(str, filter(None, conditions))])


def draw(scope: Scope, wanted: Filter) -> None:
    address.text(
        "Search",
        "search",
        placeholder="Search texts, or give an id",
        label_visibility="collapsed",
        icon=":material/search:",
    )
    address.select(
        "Show", "show", _shows(scope), wanted.show, format_func=SHOWS.get, label_visibility="collapsed", width=160
    )
    with (more := screen.menu("Filters")):
        if more.open:
            _more_filters(scope, wanted)


def _more_filters(scope: Scope, wanted: Filter) -> None:
    def any_or(value: str) -> str:
        return value or "Any"

    address.select("Label", "label", ["", *scope.task.classes], format_func=any_or)
    if scope.has_predictions:
        address.select("Predicted", "predicted", ["", *scope.task.classes], format_func=any_or)
        address.percent("The model is at least this sure", "sure", 0)
    if (columns := browsing.other_columns(scope.storage, scope.data)) and (
        column := address.select("Column", "column", ["", *columns], clears=["value"], format_func=any_or)
    ):
        address.select(
            "Value",
            "value",
            ["", *sorted(filter(None, browsing.column_codes(scope.storage, scope.data, column)[0][:_MOST_VALUES]))],
            format_func=any_or,
        )
    name = st.text_input("Save this search or column as a slice", placeholder="A name for it")
    if st.button("Save the slice", disabled=not name):
        screen.attempt(
            lambda: browsing.save_slice(scope.storage, scope.data, name, wanted),
            f"Saved. {quoted(name)} is now under Weak slices on Errors.",
        )

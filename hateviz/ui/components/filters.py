"""The filters that choose a list of rows. They live in the page's address."""

import streamlit as st

from hateviz.errors import quoted
from hateviz.ui.components import screen
from hateviz.ui.state import address
from hateviz.workspace import votes
from hateviz.workspace.datasets import browsing, row_lists, search
from hateviz.workspace.datasets.browsing import Filter
from hateviz.workspace.scope import Scope

_MOST_VALUES = 500

NAMES = ("show", "label", "predicted", "search", "term", "column", "value", "sure", "rows", "agreed")
SHOWS = {
    browsing.WRONG: "Mistakes",
    browsing.RIGHT: "Right answers",
    browsing.EVERY: "All rows",
    browsing.CHANGED: "Changed labels",
    browsing.UNLABELLED_ONLY: "Unlabelled",
    browsing.EXCLUDED: "Excluded",
}


def _bands(scope: Scope) -> tuple[str, ...]:
    return tuple(votes.BANDS) if votes.has_votes(scope.storage, scope.data, scope.task) else ()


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
    query, term, value, listed = map(address.get, ("search", "term", "value", "rows"))
    agreed = address.get("agreed") if address.get("agreed") in _bands(scope) else ""
    return Filter(show, label, predicted, query, term, column, value, confidence, listed, agreed)


def unusable(scope: Scope) -> str:
    """A link may name a class that has since been renamed, or a prediction where there is none."""
    choices = {"label": scope.task.classes, "predicted": scope.task.classes if scope.has_predictions else ()}
    choices["agreed"] = _bands(scope)
    dropped = [
        f"{name} {quoted(value)}" for name in choices if (value := address.get(name)) not in ("", *choices[name])
    ]
    return f"This list is not filtered by {' or '.join(dropped)}: there is no such choice here." if dropped else ""


def only(show: str | None = None) -> dict[str, str | None]:
    """The changes to the address that clear every filter but this."""
    return dict.fromkeys([*NAMES, "page"]) | {"show": show}


def _shows(scope: Scope) -> list[str]:
    return [show for show in SHOWS if scope.has_predictions or show not in (browsing.WRONG, browsing.RIGHT)]


def describe(scope: Scope, chosen: Filter) -> str:
    base = f"{SHOWS[chosen.show]} in {scope.split}"
    if chosen.show == browsing.EXCLUDED:
        base = "Excluded, in any split"
    if chosen.listed:
        base = row_lists.load(scope.storage, scope.data, chosen.listed).title
    conditions = [
        chosen.listed and chosen.show != browsing.EVERY and SHOWS[chosen.show].lower(),
        chosen.label is not None and f"labelled {scope.task.title(chosen.label)}",
        chosen.predicted is not None and f"predicted {scope.task.title(chosen.predicted)}",
        chosen.term and f"with {quoted(chosen.term)}",
        chosen.search and f"containing {quoted(chosen.search)}",
        chosen.column and f"where {chosen.column} is {quoted(chosen.value)}",
        chosen.agreed and f"where {votes.BANDS[chosen.agreed].title}",
        chosen.confidence[0] and f"at least {chosen.confidence[0]:.0%} sure",
    ]
    return ", ".join([base, *map(str, filter(None, conditions))])


def draw(scope: Scope, chosen: Filter) -> None:
    hint = "Search texts, or give an id"
    address.text("Search", "search", placeholder=hint, label_visibility="collapsed", icon=":material/search:")
    address.select(
        "Show", "show", _shows(scope), chosen.show, format_func=SHOWS.get, label_visibility="collapsed", width=160
    )
    with (more := screen.menu("Filters")):
        if more.open:
            _more_filters(scope, chosen)


def _more_filters(scope: Scope, chosen: Filter) -> None:
    def any_or(value: str) -> str:
        return value or "Any"

    address.select("Label", "label", ["", *scope.task.classes], format_func=any_or)
    if scope.has_predictions:
        address.select("Predicted", "predicted", ["", *scope.task.classes], format_func=any_or)
        address.percent("The model is at least this sure", "sure", 0)
    if bands := _bands(scope):
        titles = {"": "Any"} | {band: votes.BANDS[band].title.capitalize() for band in bands}
        address.select("Votes for the label", "agreed", list(titles), format_func=titles.get)
    if (columns := search.other_columns(scope.storage, scope.data)) and (
        column := address.select("Column", "column", ["", *columns], clears=["value"], format_func=any_or)
    ):
        values, _ = search.column_codes(scope.storage, scope.data, column)
        address.select("Value", "value", ["", *sorted(filter(None, values[:_MOST_VALUES]))], format_func=any_or)
    name = st.text_input("Save this search or column as a slice", placeholder="A name for it")
    screen.action(
        "Save the slice",
        lambda: browsing.save_slice(scope.storage, scope.data, name, chosen),
        f"Saved. {quoted(name)} is now under Weak slices on Errors.",
        disabled=not name,
    )

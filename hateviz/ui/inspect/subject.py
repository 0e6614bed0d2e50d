"""The text that Inspect shows, as the address names it: a row or a typed text, less any words struck out."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from urllib.parse import quote_plus

import numpy as np
import streamlit as st
from markupsafe import Markup

from hateviz.errors import HatevizError, quoted
from hateviz.text.context import Turns, in_context, parts_of, text_of, words_of
from hateviz.text.words import Word, without_words
from hateviz.ui.components import filters, screen
from hateviz.ui.components.markup import h, joined, link, quiet
from hateviz.ui.state import address, session
from hateviz.workspace.datasets import browsing, search
from hateviz.workspace.datasets.browsing import RowSummary
from hateviz.workspace.scope import Scope

UNEDITED = dict.fromkeys(("text", "long", "without", "word", "class"))
"""Takes out of the address whatever is about one text."""
FIRST_ROW = UNEDITED | {"row": None, "in": None}
_LONGEST_IN_ADDRESS = 6000


@dataclass(frozen=True)
class Subject:
    row: RowSummary | None
    original: str
    """The row's text, or the one typed in its place."""
    place: dict[str, str | None]
    """Names the row. A link that edits the text carries it, so that the edit can never reach another row."""
    reads_context: bool = False

    @cached_property
    def whole(self) -> str:
        """`original`, with the row's context."""
        return in_context(self.original, self.row.turns if self.row else ())

    @cached_property
    def words(self) -> list[Word]:
        return words_of(self.whole if self.reads_context else text_of(self.whole))

    @cached_property
    def struck(self) -> set[int]:
        if not any(map(address.get, ("row", "text", "long"))):  # the first row of a list may be another by now
            return set()
        numbers = (int(part) for part in address.get("without").split("-") if part.isdecimal() and len(part) < 9)
        return {number for number in numbers if number < len(self.words)}

    @cached_property
    def edited(self) -> str:
        """`whole`, less the words that are struck out."""
        return without_words(self.whole, self.words, self.struck) if self.struck else self.whole

    @property
    def text(self) -> str:
        return text_of(self.edited)

    @property
    def context(self) -> Turns:
        headings = [heading for heading, _ in self.row.context] if self.row else []
        return list(zip(headings, parts_of(self.edited)[1:], strict=False))

    @property
    def is_as_stored(self) -> bool:
        return self.row is not None and self.edited == self.row.in_context

    def striking(self, words: Iterable[int]) -> address.Changes:
        return self.place | {"without": "-".join(map(str, sorted(words))), "word": None}


def typing(text: str) -> dict[str, str | None]:
    """The parameters for a typed text. One that is too long for an address stays in the app's memory."""
    changes: dict[str, str | None] = dict.fromkeys(("text", "long", "without", "word"))
    encoded = text.encode(errors="replace")
    if len(quote_plus(encoded)) <= _LONGEST_IN_ADDRESS:
        return changes | {"text": text or " "}
    key = hashlib.blake2b(encoded, digest_size=12).hexdigest()
    session.storage().cached("long text", key, lambda: text, 64)
    return changes | {"long": key}


def _typed() -> str:
    def forgotten() -> str:
        raise HatevizError("That text was too long for a link, and the app no longer has it. Type it again.")

    key = address.get("long")
    return session.storage().cached("long text", key, forgotten, 64) if key else address.get("text")


def _place(scope: Scope, row: RowSummary) -> dict[str, str | None]:
    return {"row": row.id, "in": row.split if row.split != scope.split else None}


def _named_row(scope: Scope) -> RowSummary | None:
    if not (row_id := address.get("row")):
        return None
    positions = search.positions_of(scope.storage, scope.data, [row_id], address.get("in", scope.split))
    [row] = browsing.row_summaries(scope, positions)
    if address.get("in", row.split) != row.split:
        raise HatevizError(f"The split {quoted(address.get('in'))} has no row with the id {quoted(row_id)}.")
    return row


def _in_list(scope: Scope, row: RowSummary | None) -> RowSummary | None:
    """Draws the way to the row's neighbours in the list that it was opened from. Without a row, takes the first."""
    row_filter = filters.in_address(scope, browsing.WRONG)
    matches = browsing.matching(scope, row_filter)
    total = int(np.count_nonzero(matches))
    if row is None:
        first = browsing.ordered(scope, matches, 1) if total else scope.rows[:1]
        if not len(first):
            return None
        [row] = browsing.row_summaries(scope, first)
    is_listed = bool(matches[row.position])
    matches[row.position] = True  # a row that a new label has taken off the list still leads on to the next
    order = browsing.ordered(scope, matches)
    at = int(np.argmax(order == row.position))

    def step(name: str, index: int) -> Markup:
        if not 0 <= index < len(order):
            return quiet(name)
        [neighbour] = browsing.row_summaries(scope, order[[index]])
        return link(name, None, UNEDITED | _place(scope, neighbour), "hv-link")

    title = h('<span class="hv-quotes">{}</span>', filters.describe(scope, row_filter))
    the_list = {name: address.get(name) for name in filters.NAMES} | {"show": row_filter.show}
    where = quiet(f"{at + 1:,} of {total:,} in" if is_listed else f"Not among the {total:,} in")
    back = h("<span>{} {}</span>", where, link(title, "errors", the_list, "hv-link"))
    steps = joined([step("\u2190 Previous", at - 1), step("Next \u2192", at + 1), back])
    screen.show(h('<div class="hv-pager" style="padding:0">{}</div>', steps), key="steps")
    return row


def choose(scope: Scope) -> Subject:
    """If the address names a text that is not there, the page says so and stops."""
    try:
        row, typed = _named_row(scope), _typed()
    except HatevizError as error:
        screen.next_step(f"{str(error).rstrip('.')}.", "Open the first row", None, FIRST_ROW, "bad")
        st.stop()
    if typed and row is None:
        back = link(f"\u2190 The rows of {scope.split}", None, FIRST_ROW, "hv-link")
        screen.show(h('<div class="hv-pager" style="padding:0">{}</div>', back), key="steps")
    else:
        row = _in_list(scope, row)
    return Subject(row, typed or (row.text if row else ""), _place(scope, row) if row else {}, scope.reads_context)

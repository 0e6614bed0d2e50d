"""Weak slices: those that were found, and those that users have saved."""

import streamlit as st

from hateviz.analysis.slices import Slice
from hateviz.ui.components import markup, screen
from hateviz.ui.components.markup import bar, h
from hateviz.ui.components.tables import Cells, table
from hateviz.workspace.datasets import browsing
from hateviz.workspace.diagnostics import slices
from hateviz.workspace.scope import Scope


def _row(scope: Scope, weak: Slice) -> Cells:
    title = f"Slice of {scope.split}: {weak.description}"
    yield "The row", screen.rows_link(markup.term(weak.description), scope, title, weak.rows)
    yield "Rows", f"{weak.n:,}"
    yield "Error rate", screen.rows_link(bar(weak.error_rate, markup.ERROR_COLOUR), scope, title, weak.rows)
    if weak.q is not None:
        yield "q", markup.chance(weak.q)
    yield "", screen.rows_link("Relabel", scope, title, weak.rows, "relabel")


def draw(scope: Scope, error_rate: float) -> None:
    with screen.working("slices") as progress:
        weak, saved = slices.weak_slices(scope, progress), slices.saved_slices(scope)
    overall = f"The run is wrong on {error_rate:.0%} of rows"
    if weak:
        template = '{}, and on {:.0%} where the row <span class="hv-quotes">{}</span>.'
        screen.lead(h(template, overall, weak[0].error_rate, weak[0].description))
        screen.show(table("Weak slices, most significant first", (_row(scope, s) for s in weak)), key="slices-found")
    else:
        screen.lead(f"{overall}, and no group of them is significantly worse than the rest.")
    if scope.scored.sum() > slices.MOST_ROWS:
        screen.note(f"Found in {slices.MOST_ROWS:,} random rows of the split.")
    screen.note("To save a slice of your own, search or pick a column under Mistakes, then open Filters.")
    if saved:
        screen.show(table("Your slices", (_row(scope, s) for s in saved)), key="slices-saved")
        with st.container(horizontal=True, vertical_alignment="bottom"):
            name = st.selectbox("Remove a slice", [s.description for s in saved], index=None, width=260) or ""
            screen.action(
                "Remove", lambda: browsing.save_slice(scope.storage, scope.data, name, None), disabled=not name
            )

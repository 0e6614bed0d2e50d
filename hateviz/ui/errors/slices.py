"""Weak slices: those that were found, and those that users have saved."""

import streamlit as st

from hateviz.analysis.slices import Slice
from hateviz.ui.components import markup, screen
from hateviz.ui.components.markup import bar, h, table
from hateviz.workspace.datasets import browsing
from hateviz.workspace.diagnostics import slices
from hateviz.workspace.scope import Scope


def draw(scope: Scope, overall: float) -> None:
    with screen.working("slices") as progress:
        found, own = slices.slices(scope, progress), slices.own_slices(scope)
    if found:
        worst = found[0]
        screen.lead(
            h(
                'The run is wrong on {} of rows, and on {} where the row <span class="hv-quotes">{}</span>.',
                f"{overall:.0%}",
                f"{worst.error_rate:.0%}",
                worst.description,
            )
        )
    else:
        screen.lead(
            f"The run is wrong on {overall:.0%} of rows, and no group of them is significantly worse than the rest."
        )

    def row(weak: Slice) -> list[object]:
        title = f"Slice of {scope.split}: {weak.description}"
        cells = [
            screen.rows_link(content, scope, title, weak.rows)
            for content in (markup.term(weak.description), bar(weak.error_rate, markup.ERROR_COLOUR))
        ]
        return [
            cells[0],
            f"{weak.n:,}",
            cells[1],
            "" if weak.q is None else markup.chance(weak.q),
            screen.rows_link("Relabel", scope, title, weak.rows, "relabel"),
        ]

    for key, title, rows in (("found", "Weak slices, most significant first", found), ("own", "Your slices", own)):
        if rows:
            screen.show(
                table(title, ["The row", "Rows", "Error rate", "q" if key == "found" else "", ""], map(row, rows)),
                key=f"slices-{key}",
            )
    if len(scope.rows) > slices.MOST_ROWS:
        screen.note(f"Found in {slices.MOST_ROWS:,} random rows of the split.")
    screen.note("To save a slice of your own, search or pick a column under Mistakes, then open Filters.")
    if own:
        with st.container(horizontal=True, vertical_alignment="bottom"):
            name = st.selectbox("Remove a slice", [weak.description for weak in own], width=260)
            st.button("Remove", on_click=browsing.save_slice, args=(scope.storage, scope.data, name, None))

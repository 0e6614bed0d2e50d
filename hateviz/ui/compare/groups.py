"""What one run gained and what it cost, group by group."""

import numpy as np
import streamlit as st

from hateviz.analysis.fairness.rates import KINDS
from hateviz.analysis.fairness.summary import TITLES
from hateviz.results.fairness import GroupChange
from hateviz.ui.components import groups, markup, screen
from hateviz.ui.components.markup import h, quiet
from hateviz.ui.components.tables import Cells, table
from hateviz.workspace.fairness import rates
from hateviz.workspace.scope import Scope
from hateviz.workspace.scores.comparison import ComparedRows

_KEY = (
    "A dot is the change, with its 95% interval, and the tick is no change. Bold is beyond chance: blue for fewer "
    "errors, red for more. Each leads to the rows that changed."
)


def _row(scope: Scope, changes: rates.Changes, group: GroupChange, reach: float) -> Cells:
    name, moved = group["group"], changes.outcomes.wrong != changes.second.wrong
    yield "Group", markup.term(name)
    yield "Rows", screen.rows_link(f"{group['n']:,}", scope, f"Group {name}", np.flatnonzero(changes.rows(name)))
    for kind in KINDS:
        if (change := group[kind]) is None:
            yield TITLES[kind], quiet("too few")
            continue
        fill = (markup.ERROR_COLOUR if change["delta"] > 0 else groups.BETTER_COLOUR) if change["real"] else ""
        text = f"{change['first']:.0%} \u2192 {change['second']:.0%}"
        cell = groups.interval(change["delta"], change["ci"], 0, (-reach, reach), text, fill)
        rows, title = np.flatnonzero(changes.rows(name, kind) & moved), f"{TITLES[kind]} made or mended: {name}"
        yield TITLES[kind], screen.rows_link(cell, scope, title, rows, css="") if len(rows) else cell
    if changes.outcomes.scores is not None and changes.second.scores is not None:
        before, after = group["first_bpsn_auc"], group["second_bpsn_auc"]
        yield (
            groups.BPSN,
            groups.auc(None) if before is None else h("{} \u2192 {}", groups.auc(before), groups.auc(after)),
        )


def draw(first: Scope, second: Scope, compared: ComparedRows) -> None:
    shown_here = st.container()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        grouping, positive = groups.choose(second)
    with shown_here, screen.refusals(groups.CONTROLS):
        with screen.working("groups") as progress:
            changes = rates.compare(first, second, compared.rows, grouping, positive, progress)
        shown, more = groups.leading([group for group in changes.groups if any(group[kind] for kind in KINDS)])
        content = h("<h4>Group by group</h4><p>{}</p>", grouping.warning or changes.summary)
        if shown:
            reach = max(abs(end) for group in shown for kind in KINDS if (c := group[kind]) for end in c["ci"])
            names = (scope.require_run().name for scope in (first, second))
            chart = table(quiet(" \u2192 ".join(names)), (_row(second, changes, group, reach) for group in shown))
            notes = " ".join([_KEY, *grouping.notes, *changes.warnings])
            content += h('{}<p class="hv-quiet">{} {}</p>', chart, notes, more)
        screen.show(content, key="by-group")

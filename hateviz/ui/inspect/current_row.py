"""The row that Inspect shows, and the way to its neighbours in the list that it was opened from."""

import numpy as np

from hateviz.ui.components import filters, screen
from hateviz.ui.components.markup import h, joined, link, quiet
from hateviz.ui.state import address
from hateviz.workspace.datasets import browsing, search
from hateviz.workspace.datasets.browsing import RowSummary
from hateviz.workspace.scope import Scope

UNEDITED = dict.fromkeys(("text", "without", "word", "class"))
"""Takes out of the address whatever is about one text."""
_MOST_STEPPED = 5000


def choose(scope: Scope) -> RowSummary | None:
    """The row in the address, else the first of the list."""
    row_filter = filters.in_address(scope, browsing.WRONG)
    listed = browsing.ordered(scope, browsing.matching(scope, row_filter), _MOST_STEPPED)
    if row_id := address.get("row"):
        position = search.positions_of(scope.storage, scope.data, [row_id], address.get("in", scope.split))
    else:
        position = (listed if len(listed) else scope.rows)[:1]
    if not len(position):
        return None
    steps = []
    if len(at := np.flatnonzero(listed == position[0])):
        for name, index in (("\u2190 Previous", at[0] - 1), ("Next \u2192", at[0] + 1)):
            if 0 <= index < len(listed):
                [row] = browsing.row_summaries(scope, listed[[index]])
                place = {"row": row.id, "in": row.split if row.split != scope.split else None}
                steps.append(link(name, None, UNEDITED | place, "hv-link"))
            else:
                steps.append(quiet(name))
        count = f"{len(listed):,}" + ("+" if len(listed) == _MOST_STEPPED else "")
        title = h('<span class="hv-quotes">{}</span>', filters.describe(scope, row_filter))
        back = link(title, "errors", {name: address.get(name) for name in filters.NAMES}, "hv-link")
        steps.append(h("<span>{} {}</span>", quiet(f"{at[0] + 1:,} of {count} in"), back))
    screen.show(h('<div class="hv-pager" style="padding:0">{}</div>', joined(steps)), key="steps")
    return browsing.row_summaries(scope, position)[0]

"""Lists of rows, and what can be done to a whole list."""

from collections.abc import Mapping, Sequence

import numpy as np
import streamlit as st
from markupsafe import Markup

from hateviz.errors import counted
from hateviz.schema import Bools, Ints, Task
from hateviz.ui.components import context, filters, label_sets, markup, screen, votes
from hateviz.ui.components.markup import chip, h, joined, link, quiet
from hateviz.ui.state import address, session
from hateviz.workspace.datasets import browsing, excluding
from hateviz.workspace.datasets.browsing import RowSummary
from hateviz.workspace.labels import labelling
from hateviz.workspace.scope import Scope

PAGE_SIZE = 20
_MOST_BUTTONS = 4


def label_buttons(scope: Scope, row: RowSummary) -> Markup:
    def one(content: Markup, task: Task, label: int) -> Markup:
        action = {
            "do": "label",
            "dataset": scope.data.name,
            "task": task.name,
            "position": row.position,
            "id": row.id,
            "class": task.classes[label],
        }
        return markup.button(
            content, action, title="Change this label" if scope.label_set else "Give the row this label"
        )

    task = scope.task
    others = ((chip(task, label), task, label) for label in range(len(task.classes)) if label != row.label)
    buttons = [one(*choice) for choice in (label_sets.toggles(scope, row.position) if scope.label_set else others)]
    if not buttons:
        return Markup()
    if len(buttons) > _MOST_BUTTONS:
        folded = '<details class="hv-actions"><summary>Relabel</summary><div class="hv-actions">{}</div></details>'
        return h(folded, joined(buttons))
    return h('<span class="hv-actions">{} {}</span>', quiet("Relabel as"), joined(buttons))


def _label_and_prediction(scope: Scope, row: RowSummary) -> list[Markup]:
    parts = [h("{} {}", quiet("Label"), chip(scope.task, row.label))]
    if row.imported != row.label:
        parts.append(quiet(f"was {scope.task.title(row.imported)}"))
    if row.predicted is not None:
        sure = "" if row.confidence is None else f" {row.confidence:.0%}"
        parts.append(h("{} {}{}", quiet("Model"), chip(scope.task, row.predicted), sure))
    return parts


def facts(scope: Scope, row: RowSummary, extra: Markup | str = "") -> Markup:
    parts = label_sets.of_row(scope, row.position) if scope.label_set else _label_and_prediction(scope, row)
    parts.append(votes.tallies(scope.task, row.tallies))
    origin = [row.id, row.split != scope.split and row.split, row.fitted and "fitted on"]
    parts += [h("{}", extra), quiet(" \u00b7 ".join(map(str, filter(None, origin))))]
    if row.excluded:
        action = {"do": "exclude", "dataset": scope.data.name, "position": row.position, "excluded": False}
        parts.append(markup.button("Excluded: bring back", action, "hv-link"))
    spans = joined(h("<span>{}</span>", part) for part in parts if part)
    return h('<div class="hv-facts">{}{}</div>', spans, label_buttons(scope, row))


def rows_markup(
    scope: Scope, rows: Sequence[RowSummary], came_from: address.Changes, extras: Mapping[int, Markup] | None = None
) -> Markup:
    """`came_from` names the list, so that Inspect can step through it."""

    def one(row: RowSummary) -> Markup:
        other_split = row.split if row.split != scope.split else None
        place = {"dataset": scope.data.name, **came_from, "row": row.id, "in": other_split}
        text = link(markup.tweet(row.text, 600), "inspect", place)
        below = facts(scope, row, (extras or {}).get(row.position, ""))
        return h('<div class="hv-row" data-row="{}">{}{}{}</div>', row.id, context.above(row.context), text, below)

    return joined(map(one, rows))


def _relabel_all(scope: Scope, positions: Ints) -> None:
    task, token = scope.task, labelling.new_token()
    name = st.selectbox("Give every row in this list the label", task.classes, index=None)
    if name is None:
        return
    changing = positions[scope.labels[positions] != task.index(name)]
    screen.note(f"{len(changing):,} of {counted(len(positions), 'row')} would change. One undo takes it all back.")
    screen.show(
        joined(
            h(
                '<div class="hv-row">{}{}<div>{}</div></div>',
                context.above(row.context, 80),
                markup.tweet(row.text, 140),
                chip(task, row.label),
            )
            for row in browsing.row_summaries(scope, changing[:4])
        )
    )

    def relabel() -> Markup:
        with screen.working("bulk") as progress:
            labelled = labelling.label_rows(
                scope.storage, scope.data, changing, task.name, name, session.annotator(), token, progress
            )
        return h("{} {}", labelled.message, screen.undo_button(scope.data, token))

    label = f"Relabel {counted(len(changing), 'row')}"
    screen.action(label, relabel, on=(changing, name), type="primary", disabled=not len(changing))


def _exclude_all(scope: Scope, positions: Ints) -> None:
    are_excluded = bool(scope.data.excluded[positions].all())

    def toggle() -> Markup | str:
        changed = counted(excluding.exclude(scope.storage, scope.data, positions, not are_excluded), "row")
        if are_excluded:
            return f"Brought back {changed}."
        show = link("Show the excluded rows", "data", filters.only(browsing.EXCLUDED), "hv-link")
        return h("Excluded {} from training and scoring. {}", changed, show)

    label = f"{'Bring back' if are_excluded else 'Exclude'} {counted(len(positions), 'row')}"
    screen.action(label, toggle, on=(positions, are_excluded))


def paged(
    scope: Scope, matches: Bools, title: str, came_from: address.Changes, before: Markup | str = "", name: str = "page"
) -> None:
    total = int(np.count_nonzero(matches))
    pages = max(1, -(-total // PAGE_SIZE))
    page = min(address.number(name, 1), pages) or 1
    rows = browsing.row_summaries(scope, browsing.ordered(scope, matches, page * PAGE_SIZE)[(page - 1) * PAGE_SIZE :])
    send = screen.rows_link("Send to Relabel", scope, title, lambda: browsing.ordered(scope, matches), "relabel")
    order = ", most confident first" if scope.has_predictions and total > 1 else ""
    if order and scope.label_set:
        order = f", most confident about {scope.task.name} first"
    head = h(
        '<div class="hv-pager"><span><b class="hv-quotes">{}</b>: <span class="hv-count">{}</span>{}</span>{}{}</div>',
        title,
        counted(total, "row"),
        order,
        send if (matches & ~scope.data.excluded).any() else "",
        before,
    )
    steps = [
        link("\u2190 Previous", None, {name: page - 1}, "hv-link") if page > 1 else "",
        quiet(f"Page {page:,} of {pages:,}") if pages > 1 else "",
        link("Next \u2192", None, {name: page + 1}, "hv-link") if page < pages else "",
    ]
    body = rows_markup(scope, rows, came_from)
    screen.show(h('{}{}<div class="hv-pager">{}</div>', head, body, joined(steps)), key=f"rows-{name}")


def browser(scope: Scope, usual: str) -> None:
    """The filters, then the rows."""
    chosen = filters.in_address(scope, usual)
    matches = browsing.matching(scope, chosen)
    with st.container(horizontal=True, vertical_alignment="center"):
        filters.draw(scope, chosen)
        with (bulk := screen.menu("Change all", disabled=not matches.any())):
            if bulk.open:
                _relabel_all(scope, np.flatnonzero(matches))
                _exclude_all(scope, np.flatnonzero(matches))
    if unusable := filters.unusable(scope):
        screen.notice(unusable, "warn")
    in_use = {name: address.get(name) for name in filters.NAMES if address.get(name)}
    clear = link("Clear the filters", None, filters.only(), "hv-link") if in_use else ""
    paged(scope, matches, filters.describe(scope, chosen), in_use | {"show": chosen.show}, clear)

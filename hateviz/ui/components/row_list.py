"""Lists of rows, and what can be done to a whole list."""

from collections.abc import Mapping, Sequence

import numpy as np
import streamlit as st
from markupsafe import Markup

from hateviz.errors import counted
from hateviz.schema import Bools
from hateviz.ui.components import filters, markup, screen
from hateviz.ui.components.markup import chip, h, joined, link, quiet
from hateviz.ui.state import address, session
from hateviz.workspace.datasets import browsing, splitting
from hateviz.workspace.datasets.browsing import RowSummary
from hateviz.workspace.labels import labelling
from hateviz.workspace.scope import Scope

PAGE_SIZE = 20
_MOST_BUTTONS = 4


def label_buttons(scope: Scope, card: RowSummary) -> Markup:
    def one(label: int) -> Markup:
        action = {
            "do": "label",
            "dataset": scope.data.name,
            "task": scope.task.name,
            "position": card.position,
            "id": card.id,
            "class": scope.task.classes[label],
        }
        return markup.button(chip(scope.task, label), action, title="Give the row this label")

    buttons = [one(label) for label in range(len(scope.task.classes)) if label != card.label]
    if not buttons:
        return Markup()
    if len(buttons) > _MOST_BUTTONS:
        return h(
            '<details class="hv-actions"><summary>Relabel</summary><div class="hv-actions">{}</div></details>',
            joined(buttons),
        )
    return h('<span class="hv-actions">{} {}</span>', quiet("Relabel as"), joined(buttons))


def facts(scope: Scope, card: RowSummary, extra: Markup | str = "") -> Markup:
    parts = [h("{} {}", quiet("Label"), chip(scope.task, card.label))]
    if card.imported != card.label:
        parts.append(quiet(f"was {scope.task.title(card.imported)}"))
    if card.predicted is not None:
        sure = "" if card.confidence is None else f" {card.confidence:.0%}"
        parts.append(h("{} {}{}", quiet("Model"), chip(scope.task, card.predicted), sure))
    parts += [
        h("{}", extra),
        quiet(
            " \u00b7 ".join(
                [card.id, *([card.split] if card.split != scope.split else []), *(["fitted on"] if card.fitted else [])]
            )
        ),
    ]
    if card.excluded:
        parts.append(
            markup.button(
                "Excluded: bring back",
                {"do": "exclude", "dataset": scope.data.name, "position": card.position, "excluded": False},
                "hv-link",
            )
        )
    return h(
        '<div class="hv-facts">{}{}</div>',
        joined(h("<span>{}</span>", part) for part in parts if part),
        label_buttons(scope, card),
    )


def rows_markup(
    scope: Scope,
    row_summaries: Sequence[RowSummary],
    came_from: address.Changes,
    extras: Mapping[int, Markup] | None = None,
) -> Markup:
    """`came_from` names the list, so that Inspect can step through it."""

    def one(card: RowSummary) -> Markup:
        place = {
            "dataset": scope.data.name,
            **came_from,
            "row": card.id,
            "in": card.split if card.split != scope.split else None,
        }
        opened = link(markup.tweet(card.text, 600), "inspect", place)
        return h(
            '<div class="hv-row" data-row="{}">{}{}</div>',
            card.id,
            opened,
            facts(scope, card, (extras or {}).get(card.position, "")),
        )

    return joined(map(one, row_summaries))


def _bulk(scope: Scope, found: Bools) -> None:
    positions, task = np.flatnonzero(found), scope.task
    label = st.selectbox(
        "Give every row in this list the label", range(len(task.classes)), format_func=task.classes.__getitem__
    )
    changing = positions[scope.labels[positions] != label]
    screen.note(f"{len(changing):,} of {counted(len(positions), 'row')} would change. One undo takes it all back.")
    screen.show(
        joined(
            h('<div class="hv-row">{}<div>{}</div></div>', markup.tweet(card.text, 140), chip(task, card.label))
            for card in browsing.row_summaries(scope, changing[:4])
        )
    )

    def relabel() -> Markup:
        with screen.working("bulk") as progress:
            changed = labelling.label_all(
                scope.storage, scope.data.name, changing, task, label, session.annotator(), progress
            )
        return h("{} changed. {}", counted(changed, "label"), screen.undo_button(scope.data.name))

    def exclude(excluded: bool) -> str:
        changed = counted(splitting.exclude(scope.storage, scope.data.name, positions, excluded), "row")
        return (
            f"Excluded {changed} from training and scoring. Show 'Excluded' to bring them back."
            if excluded
            else f"Brought back {changed}."
        )

    with st.container(horizontal=True):
        if st.button(f"Relabel {counted(len(changing), 'row')}", type="primary", disabled=not len(changing)):
            screen.attempt(relabel)
        are_out = bool(scope.data.excluded[positions].all())
        if st.button(f"{'Bring back' if are_out else 'Exclude'} {counted(len(positions), 'row')}"):
            screen.attempt(lambda: exclude(not are_out))


def paged(
    scope: Scope, found: Bools, title: str, came_from: address.Changes, before: Markup | str = "", name: str = "page"
) -> None:
    total = int(np.count_nonzero(found))
    page = min(address.number(name, 1), max(1, -(-total // PAGE_SIZE))) or 1
    row_summaries = browsing.row_summaries(
        scope, browsing.ordered(scope, found, page * PAGE_SIZE)[(page - 1) * PAGE_SIZE :]
    )
    send = (
        screen.rows_link("Send to Relabel", scope, title, lambda: browsing.ordered(scope, found), "relabel")
        if total
        else ""
    )
    order = ", most confident first" if scope.has_predictions and total > 1 else ""
    head = h(
        '<div class="hv-pager"><span><b class="hv-quotes">{}</b>: <span class="hv-count">{}</span>{}</span>{}{}</div>',
        title,
        counted(total, "row"),
        order,
        send,
        before,
    )
    steps = [
        link("\u2190 Previous", None, {name: page - 1}, "hv-link") if page > 1 else "",
        quiet(f"Page {page:,} of {-(-total // PAGE_SIZE):,}") if total > PAGE_SIZE else "",
        link("Next \u2192", None, {name: page + 1}, "hv-link") if page * PAGE_SIZE < total else "",
    ]
    screen.show(
        h('{}{}<div class="hv-pager">{}</div>', head, rows_markup(scope, row_summaries, came_from), joined(steps)),
        key=f"rows-{name}",
    )


def browser(scope: Scope, usual: str) -> None:
    """The filters, then the rows."""
    wanted = filters.in_address(scope, usual)
    found = browsing.matching(scope, wanted)
    with st.container(horizontal=True, vertical_alignment="center"):
        filters.draw(scope, wanted)
        with (bulk := screen.menu("Change all", disabled=not found.any())):
            if bulk.open:
                _bulk(scope, found)
    in_use = {name: address.get(name) for name in filters.NAMES if address.get(name)}
    clear = link("Clear the filters", None, dict.fromkeys([*filters.NAMES, "page"]), "hv-link") if in_use else ""
    paged(scope, found, filters.describe(scope, wanted), in_use | {"show": wanted.show}, clear)

"""What a click on a link or a button inside markup does."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from markupsafe import Markup

from hateviz.errors import HatevizError, counted
from hateviz.naming import named_by
from hateviz.schema import Ints
from hateviz.ui.components import markup
from hateviz.ui.components.markup import h
from hateviz.ui.state import address, guard, session
from hateviz.ui.state.controls import ControlNaming
from hateviz.ui.state.tab import Stamp, this_tab
from hateviz.workspace import term_marks
from hateviz.workspace.datasets import appending, excluding, row_lists
from hateviz.workspace.labels import labelling, undoing
from hateviz.workspace.records import Dataset
from hateviz.workspace.scope import Scope

Click = dict[str, Any]
"""What `markup.button` or `markup.link` was given."""


def rows_link(
    content: Any,
    scope: Scope,
    title: str,
    rows: Ints | list[int] | Callable[[], Ints],
    page: str = "errors",
    css: str = "hv-link",
) -> Markup:
    """Leads to any list of rows. The list is stored only once somebody follows it."""
    link = f"{page}/{scope.split}/{title}"
    place = {"split": scope.split} | ({"task": scope.task.name} if scope.label_set else {})
    this_tab().row_links[link] = partial(_open_rows, scope.data.name, place, title, rows, page)
    return markup.button(content, {"do": "list", "link": link}, css)


def _open_rows(
    dataset: str, place: address.Changes, title: str, rows: Ints | list[int] | Callable[[], Ints], page: str
) -> None:
    storage = session.storage()
    key = row_lists.save(
        storage, storage.dataset(dataset), title, np.asarray(rows() if callable(rows) else rows, dtype=np.int64)
    )
    address.go(page, {"dataset": dataset, **place, "rows": key})


def undo_button(data: Dataset, token: str) -> Markup:
    """Takes back the action that was given this token, whatever has been done since."""
    return markup.button("Undo", {"do": "undo", "dataset": data.name, "id": data.id, "token": token}, "hv-link")


def undo_append_button(data: Dataset, start: int) -> Markup:
    """Takes back the rows that were appended at this position."""
    return markup.button("Undo", {"do": "undo append", "dataset": data.name, "id": data.id, "start": start}, "hv-link")


def _label(click: Click) -> None:
    storage, token = session.storage(), labelling.new_token()
    data = storage.dataset(click["dataset"])
    labelled = labelling.label_rows(
        storage, data, [click["position"]], click["task"], click["class"], session.annotator(), token
    )
    session.tell(h("Row {}: {} {}", click["id"], labelled.message, undo_button(data, token)))


def _dataset_of_message(click: Click) -> Dataset:
    data = session.storage().dataset(click["dataset"])
    if data.id != click["id"]:  # the message outlasts a draw, so the page's stamp does not cover it
        raise guard.deleted(data.name)
    return data


def _undo(click: Click) -> None:
    data = _dataset_of_message(click)
    session.tell(undoing.undo(session.storage(), data, session.annotator(), of=click["token"]).message)


def _undo_append(click: Click) -> None:
    undone = appending.undo_append(session.storage(), _dataset_of_message(click), click["start"])
    session.tell(" ".join(undone["warnings"]) or f"Undone: {counted(undone['removed'], 'appended row')} deleted.")


def _exclude(click: Click) -> None:
    storage = session.storage()
    excluding.exclude(storage, storage.dataset(click["dataset"]), np.array([click["position"]]), click["excluded"])


def _mark(click: Click) -> None:
    storage = session.storage()
    term_marks.put(storage, storage.dataset(click["dataset"]), [(term, click["mark"]) for term in click["terms"]])


def _follow_list(click: Click) -> None:
    if follow := this_tab().row_links.get(click["link"]):
        follow()


_ACTIONS = {
    "list": _follow_list,
    "label": _label,
    "undo": _undo,
    "undo append": _undo_append,
    "exclude": _exclude,
    "mark": _mark,
}


def answer(click: Click | None, drawn: Stamp) -> None:
    """`drawn` is what the page showed when it drew the markup."""
    if not click:
        return
    if click["do"] == "go":
        address.go(click["page"] if click["page"] in address.PAGES else None, click["changes"])
        return
    try:
        with guard.acting(drawn), named_by(ControlNaming()):
            _ACTIONS[click["do"]](click)
    except HatevizError as error:
        session.tell(str(error), "bad")

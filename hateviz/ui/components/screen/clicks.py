"""What a click on a link or a button inside markup does."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from markupsafe import Markup

from hateviz.errors import HatevizError, counted, quoted
from hateviz.naming import named_by
from hateviz.schema import Ints, find_task
from hateviz.ui.components import markup
from hateviz.ui.components.markup import h
from hateviz.ui.state import address, guard, session
from hateviz.ui.state.controls import ControlNaming
from hateviz.ui.state.tab import Stamp, this_tab
from hateviz.workspace.datasets import excluding, row_lists
from hateviz.workspace.labels import labelling
from hateviz.workspace.records import Answer
from hateviz.workspace.scope import Scope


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
    this_tab().row_links[link] = partial(open_rows, scope.data.name, scope.split, title, rows, page)
    return markup.button(content, {"do": "list", "link": link}, css)


def open_rows(dataset: str, split: str, title: str, rows: Ints | list[int] | Callable[[], Ints], page: str) -> None:
    storage = session.storage()
    key = row_lists.save(
        storage, storage.dataset(dataset), title, np.asarray(rows() if callable(rows) else rows, dtype=np.int64)
    )
    address.go(page, {"dataset": dataset, "split": split, "rows": key})


def _label(action: dict[str, Any]) -> None:
    storage = session.storage()
    task = find_task(storage.dataset(action["dataset"]).tasks, action["task"])
    answer = Answer(action["position"], {task.name: task.index(action["class"])})
    labelling.record_answers(storage, action["dataset"], [answer], session.annotator())
    session.tell(
        h(
            "Row {} is now {}. {}",
            action["id"],
            quoted(task.title(task.index(action["class"]))),
            undo_button(action["dataset"]),
        )
    )


def undo_button(dataset: str) -> Markup:
    return markup.button("Undo", {"do": "undo", "dataset": dataset}, "hv-link")


def _undo(action: dict[str, Any]) -> None:
    changed = labelling.undo(session.storage(), action["dataset"], session.annotator())
    session.tell(
        "There is nothing to undo." if changed is None else f"Undone: {counted(changed, 'label')} changed back."
    )


def _follow_list(action: dict[str, Any]) -> None:
    if follow := this_tab().row_links.get(action["link"]):
        follow()


_ACTIONS: dict[str, Callable[[dict[str, Any]], object]] = {
    "list": _follow_list,
    "label": _label,
    "undo": _undo,
    "exclude": lambda action: excluding.exclude(
        session.storage(),
        session.storage().dataset(action["dataset"]),
        np.array([action["position"]]),
        action["excluded"],
    ),
}


def answer(click: dict[str, Any] | None, drawn: Stamp) -> None:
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

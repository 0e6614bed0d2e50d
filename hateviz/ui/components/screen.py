"""Putting markup on the page, and acting on clicks in it."""

import json
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import streamlit as st
from markupsafe import Markup

from hateviz.errors import HatevizError, counted, quoted
from hateviz.naming import named_by
from hateviz.progress import Progress, Update
from hateviz.schema import Ints, find_task
from hateviz.ui.components import markup
from hateviz.ui.components.markup import h
from hateviz.ui.state import address, session
from hateviz.ui.state.controls import ControlNaming
from hateviz.workspace.datasets import browsing, splitting
from hateviz.workspace.labels import labelling
from hateviz.workspace.records import Answer
from hateviz.workspace.scope import Scope

_SECONDS_BETWEEN_REPORTS = 0.3


@cache
def asset(name: str) -> str:
    return (Path(__file__).parents[1] / "assets" / name).read_text(encoding="utf-8")


def component(name: str) -> Any:
    return st.components.v2.component(f"hateviz_{name}", js=asset(f"{name}.js"), isolate_styles=False)


def show(content: Markup, key: str | None = None) -> None:
    """Markup with links or buttons needs a key."""
    if key is None:
        st.html(str(h('<div class="hv">{}</div>', content)))
    else:
        component("clickable")(key=key, data=str(content), on_act_change=lambda: _act(st.session_state[key].act))


def lead(sentence: Any, key: str | None = None) -> None:
    """The page's answer."""
    show(h('<p class="hv-lead">{}</p>', markup.glossed(sentence) if type(sentence) is str else sentence), key)


def first_lead(sentence: str) -> None:
    """A lead that shows at once. The browser must fetch more scripts before it can draw any HTML."""
    st.container(key="lead").text(sentence)


def note(text: Any) -> None:
    if text:
        show(h('<p class="hv-quiet">{}</p>', text))


def notice(text: Any, kind: str = "info", key: str | None = None) -> None:
    show(h('<p class="hv-notice {}" role="{}">{}</p>', kind, "alert" if kind == "bad" else "status", text), key)


def next_step(sentence: str, action: str, page: str | None, changes: address.Changes | None = None) -> None:
    """What an empty page says."""
    notice(h("{} {}", sentence, markup.link(action, page, changes, "hv-go")), key=f"next-{action}")


@contextmanager
def refusals(controls: Mapping[str, str] | None = None) -> Iterator[None]:
    """Show a refusal in place. `controls` has the form's labels, by the argument that each sets."""
    try:
        with named_by(ControlNaming(controls or {})):
            yield
    except HatevizError as error:
        notice(str(error), "bad")


@contextmanager
def working(key: str = "work") -> Iterator[Progress]:
    """A progress bar with Cancel. The style sheet hides it for a moment, so that quick work shows none.

    Enter it on every draw, work or none: it takes a place on the page, and whatever changes place is drawn anew.
    """
    slot, due = st.empty(), 0.0
    bar = None

    def report(update: Update) -> None:
        nonlocal bar, due
        if bar is None:
            if st.session_state.get(f"cancel-{key}"):  # its click has ended the work, and drawn the page anew
                slot.button("Cancelled. Start again", key=f"again-{key}")
                st.stop()
            row = slot.container(horizontal=True, vertical_alignment="bottom", key=f"working-{key}")
            bar = row.empty()
            row.button("Cancel", key=f"cancel-{key}")
        if time.monotonic() > due:
            bar.progress(float(np.clip(update.fraction, 0, 1)), markup.plain(update.message))
            due = time.monotonic() + _SECONDS_BETWEEN_REPORTS

    try:
        yield Progress(report)
    except HatevizError:
        slot.empty()
        raise
    slot.empty()


def rows_link(
    content: Any,
    scope: Scope,
    title: str,
    rows: Ints | list[int] | Callable[[], Ints],
    page: str = "errors",
    css: str = "hv-link",
) -> Markup:
    """Leads to any list of rows. The list is stored only once somebody follows it."""
    offered = st.session_state.setdefault("lists", {})
    offered[token := f"{scope.data.id}/{scope.split}/{title}"] = scope.data.name, scope.split, title, rows
    return markup.button(content, {"do": "list", "token": token, "page": page}, css)


def open_rows(dataset: str, split: str, title: str, rows: Ints | list[int] | Callable[[], Ints], page: str) -> None:
    storage = session.storage()
    key = browsing.keep_list(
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
    if offered := st.session_state.get("lists", {}).get(action["token"]):
        dataset, split, title, rows = offered
        open_rows(dataset, split, title, rows, action["page"])


_ACTIONS: dict[str, Callable[[dict[str, Any]], object]] = {
    "go": lambda action: address.go(action["page"] if action["page"] in address.PAGES else None, action["changes"]),
    "list": _follow_list,
    "label": _label,
    "undo": _undo,
    "exclude": lambda action: splitting.exclude(
        session.storage(), action["dataset"], np.array([action["position"]]), action["excluded"]
    ),
}


def _act(action: dict[str, Any] | None) -> None:
    try:
        if action:
            with named_by(ControlNaming()):
                _ACTIONS[action["do"]](action)
    except HatevizError as error:
        session.tell(str(error), "bad")


def attempt(do: Callable[[], str | None], done: str = "", controls: Mapping[str, str] | None = None) -> None:
    """Run what a button asks for, then draw the page anew with what came of it, or with `done`."""
    with refusals(controls):
        redraw(do() or done)


def redraw(message: str = "") -> None:
    """After something has been done. Any open menu closes."""
    if message:
        session.tell(message)
    st.session_state["actions"] = st.session_state.get("actions", 0) + 1
    st.rerun()


def menu(label: str, **more: Any) -> Any:
    """A popover that is filled only while `.open`, and that closes once something has been done."""
    return st.popover(label, key=f"menu-{label}-{st.session_state.get('actions', 0)}", on_change="rerun", **more)


def download(label: str, file_name: str, make: Callable[[Progress], bytes], **more: Any) -> None:
    """The file is made on the click, and travels over the page's own connection.

    Streamlit's download button has no progress bar, and gives the file an address that sign-in does not guard.
    """
    if st.button(label, icon=":material/download:", **more):
        with refusals():
            with working("download") as progress:
                content = make(progress)
            heading = json.dumps({"name": file_name, "id": time.time()})
            component("download")(data=heading.encode() + b"\n" + content)

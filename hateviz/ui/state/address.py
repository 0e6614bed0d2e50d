"""What a page shows is in its address, so a reload, Back and a pasted link all show the same view."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any
from urllib.parse import urlencode

import streamlit as st

from hateviz.ui.state.tab import this_tab

PAGES = {
    "overview": ("Overview", "dashboard"),
    "errors": ("Errors", "grid_view"),
    "inspect": ("Inspect", "search"),
    "shift": ("Shift", "compare_arrows"),
    "relabel": ("Relabel", "edit"),
    "train": ("Train", "model_training"),
    "compare": ("Compare", "balance"),
    "data": ("Data", "database"),
}
CARRIED = ("dataset", "run", "task", "split", "annotator", "blur")
"""What the sidebar chooses, and every page keeps."""

Changes = Mapping[str, Any]
"""None removes a parameter."""


def get(name: str, default: str = "") -> str:
    return st.query_params.get(name, default)


def number(name: str, default: int) -> int:
    return int(get(name)) if re.fullmatch(r"[0-9]{1,9}", get(name)) else default


def _merged(base: Changes, changes: Changes) -> dict[str, str]:
    return {name: str(value) for name, value in {**base, **changes}.items() if value not in (None, "")}


def of_page(page: str | None, changes: Changes) -> dict[str, str]:
    """The parameters after a change: all of them on this page, the carried ones on another."""
    now = st.query_params.to_dict()
    if page is None:
        return _merged(now, changes)
    return _merged({name: now.get(name) for name in CARRIED} | this_tab().chosen, changes)


def of_dataset(name: str) -> dict[str, str | None]:
    """What was chosen in the last dataset does not carry over."""
    return {"dataset": name, "run": None, "task": None, "split": None}


def href(page: str | None, changes: Changes) -> str:
    return f"{'' if page is None else './' if page == 'overview' else page}?{urlencode(of_page(page, changes))}"


def go(page: str | None, changes: Changes | None = None) -> None:
    """From a callback. Outside one, follow it with `st.rerun()`."""
    if page is None:
        st.query_params.from_dict(_merged(this_tab().chosen, of_page(None, {}) | dict(changes or {})))
    else:
        this_tab().going = page, of_page(page, changes or {})


def _bound(
    name: str, value: Any, clears: Sequence[str], write: Callable[[Any], Any] = lambda value: value
) -> dict[str, Any]:
    key = f"address-{name}"
    st.session_state[key] = value
    return {
        "key": key,
        "on_change": lambda: go(None, dict.fromkeys([*clears, "page"]) | {name: write(st.session_state[key])}),
    }


def select(
    label: str, name: str, options: Sequence[str], default: str | None = None, clears: Sequence[str] = (), **more: Any
) -> str:
    """Options are shown as plain text, so they may be users' own."""
    value = next(choice for choice in (get(name), default, options[0]) if choice in options)
    st.selectbox(label, options, **_bound(name, value, clears), **more)
    return str(value)


def tabs(options: Mapping[str, str], default: str | None = None, name: str = "tab", clears: Sequence[str] = ()) -> str:
    """Only the chosen one is computed. The titles are Markdown, so they must be ours."""
    value = next(choice for choice in (get(name), default, next(iter(options))) if choice in options)
    st.segmented_control(
        "View",
        list(options),
        format_func=options.__getitem__,
        required=True,
        label_visibility="collapsed",
        **_bound(name, value, clears),
    )
    return str(value)


def text(label: str, name: str, default: str = "", **more: Any) -> str:
    st.text_input(label, **_bound(name, get(name, default), ()), **more)
    return get(name, default)


def switch(label: str, name: str, **more: Any) -> bool:
    st.toggle(label, **_bound(name, get(name) == "1", (), lambda on: "1" if on else None), **more)
    return get(name) == "1"


def percent(label: str, name: str, default: int, lowest: int = 0, highest: int = 100, **more: Any) -> int:
    value = min(max(number(name, default), lowest), highest)
    st.slider(label, lowest, highest, format="%d%%", **_bound(name, value, ()), **more)
    return value

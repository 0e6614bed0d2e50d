"""What a page shows is in its address, so a reload, Back and a pasted link all show the same view."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any
from urllib.parse import urlencode

import streamlit as st
from markupsafe import Markup

from hateviz.errors import quoted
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
OF_A_TASK = ("label", "predicted", "class", "cut")
OF_A_SPLIT = ("rows", "row", "in", "target", "until")
OF_A_DATASET = (
    *("run", "task", "split", "term", "column", "value", "source", "other", "against", "beside", "adapt"),
    *("groups", "group", "shown"),
)

Changes = Mapping[str, Any]
"""None removes a parameter."""


def get(name: str, default: str = "") -> str:
    return st.query_params.get(name, default)


def number(name: str, default: int) -> int:
    return int(get(name)) if re.fullmatch(r"[0-9]{1,9}", get(name)) else default


def _merged(base: Changes, changes: Changes) -> dict[str, str]:
    return {name: str(value) for name, value in {**base, **changes}.items() if value not in (None, "")}


def _with_consequences(changes: Changes) -> Changes:
    """What was chosen in one dataset means nothing in another."""
    dataset = this_tab().chosen.get("dataset")
    if changes.get("dataset", dataset) == dataset:
        return changes
    return {**dict.fromkeys((*OF_A_DATASET, *OF_A_TASK, *OF_A_SPLIT)), **changes}


def of_page(page: str | None, changes: Changes) -> dict[str, str]:
    """The parameters after a change: all of them on this page, the carried ones on another."""
    now, chosen = st.query_params.to_dict(), this_tab().chosen
    base = chosen | now if page is None else {name: now.get(name) for name in CARRIED} | chosen
    return _merged(base, _with_consequences(changes))


def of_dataset(name: str | None) -> dict[str, str | None]:
    """A dataset as it first opens, even if one of that name is open now."""
    return {"dataset": name, "run": None, "task": None, "split": None}


def href(page: str | None, changes: Changes) -> str:
    return f"{'' if page is None else './' if page == 'overview' else page}?{urlencode(of_page(page, changes))}"


def go(page: str | None, changes: Changes | None = None) -> None:
    """From a callback. Outside one, follow it with `st.rerun()`."""
    if page is None:
        st.query_params.from_dict(of_page(None, changes or {}))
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


def dropdown(
    label: str, name: str, options: Sequence[str], value: str | None, clears: Sequence[str] = (), **more: Any
) -> None:
    """Options are shown as plain text, so they may be users' own."""
    st.selectbox(label, options, index=None if value is None else 0, **_bound(name, value, clears), **more)


def select(
    label: str, name: str, options: Sequence[str], default: str | None = None, clears: Sequence[str] = (), **more: Any
) -> str:
    """If the address asks for something that is no option, this takes the default and says so."""
    value = next(choice for choice in (get(name), default, options[0]) if choice in options)
    dropdown(label, name, options, value, clears, **more)
    if get(name) not in ("", value):
        shown = more.get("format_func", str)(value)
        notice = Markup('<div class="hv"><p class="hv-notice warn" role="status">{}</p></div>')
        st.html(str(notice.format(f"{quoted(get(name))} is not a choice here, so this shows {quoted(shown)}.")))
    return str(value)


def several(label: str, name: str, options: Sequence[str], default: Sequence[str], **more: Any) -> list[str]:
    """The address has one choice a line, since no name has a line break. Choices that are gone are left out."""
    values = (
        [value for value in dict.fromkeys(get(name).split("\n")) if value in options] if get(name) else list(default)
    )
    st.multiselect(label, options, **_bound(name, values, (), lambda chosen: "\n".join(chosen) or "\n"), **more)
    return values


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


def switch(label: str, name: str, default: bool = False, **more: Any) -> bool:
    is_on = get(name, str(int(default))) == "1"
    st.toggle(label, **_bound(name, is_on, (), lambda on: None if on == default else int(on)), **more)
    return is_on


def percent(label: str, name: str, default: int, lowest: int = 0, highest: int = 100, **more: Any) -> int:
    value = min(max(number(name, default), lowest), highest)
    st.slider(label, lowest, highest, format="%d%%", **_bound(name, value, ()), **more)
    return value

"""Putting markup on the page."""

from functools import cache
from pathlib import Path
from typing import Any

import streamlit as st
from markupsafe import Markup

from hateviz.ui.components import markup
from hateviz.ui.components.markup import h
from hateviz.ui.components.screen import clicks
from hateviz.ui.state import address, guard

_ASSETS = Path(__file__).parents[2] / "assets"


@cache
def asset(pattern: str) -> str:
    """The files that match. The shared style sheet comes first, so that a page's own can override it."""
    paths = sorted(_ASSETS.glob(pattern), key=lambda path: (path.name != "style.css", path))
    return "".join(path.read_text(encoding="utf-8") for path in paths)


def component(name: str) -> Any:
    return st.components.v2.component(f"hateviz_{name}", js=asset(f"{name}.js"), isolate_styles=False)


def show(content: Markup, key: str | None = None) -> None:
    """Markup with links or buttons needs a key."""
    if key is None:
        st.html(str(h('<div class="hv">{}</div>', content)))
    else:
        drawn = guard.stamp()
        component("clickable")(
            key=key, data=str(content), on_act_change=lambda: clicks.answer(st.session_state[key].act, drawn)
        )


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


def next_step(
    sentence: str, action: str, page: str | None, changes: address.Changes | None = None, kind: str = "info"
) -> None:
    """What an empty page says."""
    notice(h("{} {}", sentence, markup.link(action, page, changes, "hv-go")), kind, key=f"next-{action}")

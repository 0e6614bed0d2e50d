"""What one browser tab keeps between draws."""

import threading
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import NamedTuple

import streamlit as st


class Stamp(NamedTuple):
    """What a page showed, as far as an action relies on it. See `guard`."""

    actions: int = 0
    dataset: str | None = None
    dataset_id: int | None = None
    choices: str = ""
    on: object = None


@dataclass
class Tab:
    chosen: dict[str, str] = field(default_factory=dict)
    """The sidebar's dataset, run, task and split."""
    usual_dataset: str | None = None
    going: tuple[str, dict[str, str]] | None = None
    """The page and parameters to open next. Streamlit cannot change page from a callback."""
    row_links: dict[str, Callable[[], None]] = field(default_factory=dict)
    untold: list[tuple[str, str]] = field(default_factory=list)
    told: list[tuple[str, str]] = field(default_factory=list)
    told_at: float = 0.0
    actions: int = 0
    """How many have been carried out."""
    busy: AbstractContextManager[bool] = field(default_factory=threading.RLock)
    """Held during an action. A new click starts a new draw at once, in another thread."""
    drawn: Stamp = field(default_factory=Stamp)
    clicked: Stamp | None = None


def this_tab() -> Tab:
    tab: Tab = st.session_state.setdefault("browser-tab", Tab())
    return tab

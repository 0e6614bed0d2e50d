"""What belongs to this visitor: the workspace, their name, and messages waiting to be shown."""

import os
import threading
import time
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

import streamlit as st

from hateviz.places import workspace_folder
from hateviz.ui.state import address
from hateviz.ui.state.access import is_loopback
from hateviz.workspace.fetching import welcome
from hateviz.workspace.labels.labelling import annotator_name
from hateviz.workspace.storage import Storage

_SECONDS_SHOWN = 8
_opening = threading.Lock()


class Stamp(NamedTuple):
    """What a page showed, as far as an action relies on it. See `guard`."""

    actions: int = 0
    dataset: str | None = None
    dataset_id: object = None
    choices: str = ""
    on: object = None


@dataclass
class Tab:
    """What one browser tab keeps between draws."""

    chosen: dict[str, str] = field(default_factory=dict)
    """The sidebar's dataset, run, task and split."""
    untold: list[tuple[str, str]] = field(default_factory=list)
    actions: int = 0
    """How many have been carried out."""
    busy: AbstractContextManager[bool] = field(default_factory=threading.RLock)
    """Held during an action. A new click starts a new draw at once, in another thread."""
    drawn: Stamp = field(default_factory=Stamp)
    drawn_before: Stamp = field(default_factory=Stamp)
    clicked: Stamp = field(default_factory=Stamp)


def tab() -> Tab:
    state: Tab = st.session_state.setdefault("browser-tab", Tab())
    return state


@cache
def _open(folder: str, database_url: str | None) -> Storage:
    opened = Storage(folder, database_url)
    welcome(opened)
    return opened


def storage() -> Storage:
    with _opening:
        return _open(str(workspace_folder()), os.environ.get("HATEVIZ_DATABASE_URL"))


def has_sign_in() -> bool:
    return st.secrets.load_if_toml_exists() and "auth" in st.secrets


def is_shared() -> bool:
    return has_sign_in() or not is_loopback(st.get_option("server.address"))


def annotator() -> str:
    return annotator_name(str(st.user["email"]) if has_sign_in() else address.get("annotator").strip())


def tell(message: str, kind: str = "good") -> None:
    tab().untold.append((message, kind))


def messages() -> list[tuple[str, str]]:
    """The latest, for a few seconds: closing a menu reruns the page, and must not take an Undo with it."""
    if untold := tab().untold:
        st.session_state["told"] = untold.copy(), time.monotonic() + _SECONDS_SHOWN
        untold.clear()
    told, until = st.session_state.get("told", ([], 0))
    return told if time.monotonic() < until else []

"""What belongs to this visitor: the workspace, their name, and messages waiting to be shown."""

import os
import threading
import time
from functools import cache
from urllib.parse import unquote

import streamlit as st

from hateviz.places import workspace_folder
from hateviz.ui.state import address
from hateviz.ui.state.access import is_loopback
from hateviz.ui.state.tab import this_tab
from hateviz.workspace.fetching import welcome
from hateviz.workspace.labels.labelling import annotator_name
from hateviz.workspace.storage import Storage

_SECONDS_SHOWN = 8
_opening = threading.Lock()


@cache
def _open(folder: str, database_url: str | None) -> Storage:
    opened = Storage(folder, database_url)
    welcome(opened)
    return opened


def storage() -> Storage:
    with _opening:
        return _open(str(workspace_folder()), os.environ.get("HATEVIZ_DATABASE_URL"))


def has_sign_in() -> bool:
    return bool(st.user.get("signed_in_as"))


def is_shared() -> bool:
    """Whether it was started for others to reach, even if only through a proxy on this machine."""
    return "*" in st.get_option("server.allowedHosts") or not is_loopback(st.get_option("server.address"))


def annotator() -> str:
    return annotator_name(unquote(str(st.user["signed_in_as"])) if has_sign_in() else address.get("annotator").strip())


def tell(message: str, kind: str = "good") -> None:
    this_tab().untold.append((message, kind))


def messages() -> list[tuple[str, str]]:
    """The latest, for a few seconds: closing a menu reruns the page, and must not take an Undo with it."""
    tab = this_tab()
    if tab.untold:
        tab.told, tab.untold, tab.told_at = tab.untold, [], time.monotonic()
    return tab.told if time.monotonic() < tab.told_at + _SECONDS_SHOWN else []

"""No page calls a connected model by being looked at. It says what a call would cost, and offers a button."""

from collections.abc import Callable, Collection
from contextlib import suppress
from typing import TypeVar

import streamlit as st

from hateviz.errors import HatevizError
from hateviz.progress import Progress
from hateviz.ui.components import screen
from hateviz.ui.state import session
from hateviz.workspace.connections import consent, permissions
from hateviz.workspace.connections.connection import Target, connection_of
from hateviz.workspace.records import Run

T = TypeVar("T")

ONLY_THE_OWNER = "On a shared server, only the person who started it can allow a function or an address."


def allow(target: Target, key_env: str | None = None) -> None:
    if session.is_shared():
        raise HatevizError(ONLY_THE_OWNER)
    permissions.allow(session.storage(), target, key_env)


def offer_to_allow(target: Target, key: str) -> None:
    refusal = f"This workspace has not been allowed to call {target.title}."
    if session.is_shared():
        screen.notice(f"{refusal} {ONLY_THE_OWNER} They do it with the command hateviz allow.", "warn")
        return
    screen.notice(refusal, "warn")
    risk = "Texts will be sent there when you ask." if target.address else "It can do anything that you can."
    question = f"Allow this workspace to call {target.title}? {risk}"
    screen.action("Allow it", lambda: allow(target), on=target, ask=question, key=f"allow-{key}")


def question(run: Run | None, most_texts: Callable[[], int]) -> str:
    """What a button must ask before it sends texts to the run's address; empty if it has none."""
    connection = connection_of(run) if run else None
    return consent.cost(connection.target, most_texts(), at_most=True) if connection and connection.address else ""


def on_request(work: Callable[[Progress], T], key: str, may_stand: bool = False) -> T | None:
    """What `work` returns, or None where it needs calls. A button then makes them, and what they give is kept.

    With `may_stand`, the visitor can agree to all such calls for as long as this tab is open.
    """
    agreed: set[Target] = st.session_state.setdefault("agreed-calls", set()) if may_stand else set()

    def attempt(targets: Collection[Target], bar: str) -> T:
        with screen.working(bar) as progress, consent.asking(lambda _: None, progress, only=targets):
            return work(progress)

    try:
        return attempt(agreed, key)
    except permissions.NotAllowed as error:
        offer_to_allow(error.target, key)
    except consent.Unasked as error:
        target, cost = error.target, error.cost
        screen.notice(f"To go on, the model must read new texts. {cost}")
        row = st.container(horizontal=True, vertical_alignment="center")

        def call() -> None:
            if may_stand and st.session_state.get(f"always-{key}"):
                agreed.add(target)
            with suppress(consent.Unasked):  # another model, which gets a button of its own
                attempt([target], f"{key}-calls")

        label = "Send them" if target.address else "Run it"
        screen.action(label, call, on=cost, draw=row.button, type="primary", key=f"call-{key}")
        if may_stand:
            row.checkbox("Do the same for every text that I open in this tab", key=f"always-{key}")
    return None

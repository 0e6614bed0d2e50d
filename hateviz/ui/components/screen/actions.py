"""Buttons that change something. Each runs once, and only on what was on the screen."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import streamlit as st

from hateviz.errors import HatevizError
from hateviz.naming import named_by
from hateviz.ui.components.markup import h
from hateviz.ui.components.screen.drawing import notice, show
from hateviz.ui.state import guard, session
from hateviz.ui.state.controls import ControlNaming
from hateviz.ui.state.tab import Stamp, this_tab

Controls = Mapping[str, str] | None
"""A form's labels, by the argument that each sets."""


@contextmanager
def refusals(controls: Controls = None) -> Iterator[None]:
    """Show a refusal in place."""
    try:
        with named_by(ControlNaming(controls or {})):
            yield
    except HatevizError as error:
        notice(str(error), "bad")


def clicked(label: str, on: object = None, draw: Callable[..., bool] = st.button, **button: Any) -> bool:
    """Whether the button was clicked on a page that is still true. If it no longer is, the visitor is told."""
    stamp = guard.stamp(on)
    if not draw(label, on_click=guard.note_click, args=(stamp,), **button) or not (drawn := this_tab().clicked):
        return False
    try:
        guard.check(drawn, on)
    except HatevizError as error:
        if drawn == stamp:  # only a fragment has been drawn anew, and the page around it is still behind
            session.tell(str(error), "bad")
            st.rerun()
        notice(str(error), "bad")
        return False
    return True


def action(
    label: str,
    do: Callable[[], object],
    done: str = "",
    *,
    controls: Controls = None,
    on: object = None,
    ask: str = "",
    confirm: str = "",
    draw: Callable[..., bool] = st.button,
    **button: Any,
) -> None:
    """A button that runs `do`, then draws the page anew with a message. A refusal shows in place.

    Args:
        do: Makes the change. If it returns text, that is the message, and otherwise `done` is.
        on: Values that the page worked out and `do` relies on, such as a list's rows. Not what the visitor typed.
        ask: A question that the visitor must first answer with the button `confirm`.
        draw: `st.form_submit_button` in a form, or a container's `button`. It is given the other arguments.
    """
    if not clicked(label, on, draw, **button):
        return
    drawn = guard.stamp()

    @st.dialog("Are you sure?")
    def ask_first() -> None:
        show(h("{}", ask))
        row = st.container(horizontal=True)
        is_confirmed = row.button(confirm or label, type="primary", key="confirm")
        if row.button("Cancel", key="do-not-confirm"):
            st.rerun()
        if is_confirmed:
            _run(do, done, controls, drawn)

    if ask:
        ask_first()
    else:
        _run(do, done, controls, drawn)


def _run(do: Callable[[], object], done: str, controls: Controls, drawn: Stamp) -> None:
    tab = this_tab()  # first: once another click has come, any call to Streamlit ends this run
    with refusals(controls):
        with guard.acting(drawn):
            outcome = do()
            if message := outcome if outcome and isinstance(outcome, str) else done:
                tab.untold.append((message, "good"))
        st.rerun()


def menu(label: str, **more: Any) -> Any:
    """A popover that is filled only while `.open`, and that closes once something has been done."""
    return st.popover(label, key=f"menu-{label}-{this_tab().actions}", on_change="rerun", **more)

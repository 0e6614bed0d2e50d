"""No action runs twice, or on other values than were on the screen.

Streamlit answers a click by running the page again, on the workspace as it is by then. So each button is stamped with
what the page showed, and a click counts only while that stamp still holds. `assets/page.js` drops double clicks.
"""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from hateviz.errors import HatevizError, quoted
from hateviz.ui.state import session
from hateviz.ui.state.tab import Stamp, Tab, this_tab

_TOO_SOON = "That click came while the last one was being carried out, so it did nothing."


def _digest(value: object) -> object:
    """`repr` would leave out the middle of a long array."""
    if isinstance(value, np.ndarray):
        return hashlib.sha256(value.tobytes()).digest()
    return [_digest(part) for part in value] if isinstance(value, tuple | list) else repr(value)


def _now(tab: Tab) -> Stamp:
    """Labels are no part of it: a team changes them all the time."""
    storage, name = session.storage(), tab.chosen.get("dataset")
    if name is None or name not in storage.dataset_names():
        return Stamp(tab.actions)
    data = storage.dataset(name)
    choices = tab.chosen, data.tasks, list(data.splits), [run.id for run in storage.runs(name)]
    return Stamp(tab.actions, name, data.id, repr(choices))


def begin_draw(chosen: dict[str, str]) -> None:
    """The sidebar has made its choices."""
    tab = this_tab()
    tab.chosen = chosen
    tab.drawn = _now(tab)


def has_just_acted() -> bool:
    """Whether an action was carried out since the last draw began."""
    return this_tab().actions != this_tab().drawn.actions


def stamp(on: object = None) -> Stamp:
    return this_tab().drawn._replace(on=_digest(on))


def note_click(drawn: Stamp) -> None:
    """A button's callback. It gets the stamp from the draw that was clicked on, before the page runs again."""
    tab = this_tab()
    tab.clicked = drawn if drawn.actions == tab.actions else None
    if tab.clicked is None:  # told here, since the last action may have taken the button off the page
        session.tell(_TOO_SOON, "bad")


def deleted(dataset: str) -> HatevizError:
    return HatevizError(f"Nothing was done: the dataset {quoted(dataset)} that this page showed was deleted.")


def check(drawn: Stamp, on: object = None) -> None:
    now = _now(this_tab())
    if drawn.actions != now.actions:
        raise HatevizError(_TOO_SOON)
    if drawn.dataset and drawn.dataset_id != now.dataset_id and now.dataset in (None, drawn.dataset):
        raise deleted(drawn.dataset)
    if drawn != now._replace(on=_digest(on)):
        raise HatevizError("Nothing was done: what this page showed has changed. Look it over, and try again.")


@contextmanager
def acting(drawn: Stamp) -> Iterator[None]:
    """Around a change. It uses up every stamp drawn so far, unless the change is refused."""
    tab = this_tab()
    with tab.busy:
        check(drawn)
        tab.actions += 1
        try:
            yield
        except HatevizError:
            tab.actions -= 1
            raise

"""A progress bar for work that a page waits on."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import streamlit as st

from hateviz.errors import HatevizError
from hateviz.progress import Progress, Update
from hateviz.ui.components import markup

_SECONDS_BETWEEN_REPORTS = 0.3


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

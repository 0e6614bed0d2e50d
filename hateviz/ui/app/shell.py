"""What surrounds every page: the style, the sidebar, messages."""

import logging
import re
from contextvars import ContextVar
from pathlib import Path

import streamlit as st

from hateviz.errors import HatevizError
from hateviz.explain import figure
from hateviz.naming import named_by
from hateviz.places import SHIPPED
from hateviz.ui.app import sidebar
from hateviz.ui.components import screen
from hateviz.ui.state import address, session
from hateviz.ui.state.controls import ControlNaming
from hateviz.ui.state.tab import this_tab

# Streamlit would fetch a named icon from the network.
_ICON = (
    '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 16 16"><path fill="#3d8fc6" d="M0 0h7v7H0zM9 9h7v7H9z"/>'
    '<path fill="#e0701a" d="M9 0h7v7H9zM0 9h7v7H0z"/></svg>'
)
_BLUR = (
    ".hv-text,.hv-words,.hv-term,.hv-quotes,[data-testid=stMain] "
    "textarea{filter:blur(6px)}:is(.hv-text,.hv-words,.hv-term,.hv-quotes,textarea):is(:hover,:focus),:focus-visible>.hv-text{filter:none!important}"
)

_is_framed = ContextVar("is_framed", default=False)


def _check_no_sign_in_is_expected() -> None:
    """`streamlit run` cannot put the gate in front, so somebody who set up Streamlit's own sign-in must be told."""
    if session.has_sign_in():
        return
    for file in map(Path, st.get_option("secrets.files")):
        if file.is_file() and re.search(rb"\bauth\b", file.read_bytes()):
            raise HatevizError(
                "A secrets file of Streamlit's asks for sign-in, which is not in force, so nothing is served. "
                "Start the app with: hateviz app --sign-in FILE"
            )


def enter() -> None:
    """Every page calls this first.

    Until `st.navigation` has run once, Streamlit serves a link to a page without `app.py`.
    """
    if not _is_framed.get():
        run()
        st.stop()


def run() -> None:
    _is_framed.set(True)
    st.set_page_config(page_icon=_ICON, layout="wide", initial_sidebar_state=250)
    pages = {
        name: st.Page(
            SHIPPED / "pages" / f"{name}.py",
            title=title,
            icon=f":material/{icon}:",
            url_path=name,
            default=name == "overview",
        )
        for name, (title, icon) in address.PAGES.items()
    }
    page = st.navigation(list(pages.values()), position="hidden")
    tab = this_tab()
    if going := tab.going:
        tab.going = None
        st.switch_page(pages[going[0]], query_params=going[1])
    st.set_page_config(page_title=f"{page.title} \u00b7 hateviz", page_icon=_ICON)
    st.html(f"<style>{screen.asset('*.css')}{figure.STYLE}{_BLUR * (address.get('blur') == '1')}</style>")
    try:
        _check_no_sign_in_is_expected()
        tab.row_links = {}
        with tab.busy, st.sidebar:  # an action that is under way ends first
            unknown = sidebar.draw(pages)
        st.title(page.title, anchor=False)
        with st.container(key="messages"):
            screen.component("page")(key="page")
            for index, (message, kind) in enumerate(session.messages()):
                screen.notice(message, kind, key=f"message-{index}")
        if unknown:
            screen.next_step(str(unknown), unknown.way_on, None, unknown.changes, "bad")
            return
        with named_by(ControlNaming()):
            page.run()
    except HatevizError as error:
        screen.notice(str(error), "bad")
    except Exception:
        logging.getLogger("hateviz").exception("The page %s failed", page.title)
        screen.notice(
            "This page hit an error in hateviz. Your labels are safe; the app's terminal has the details.", "bad"
        )

"""Which terms a new or a retrained run is to ignore."""

import streamlit as st

from hateviz.formats.term_lists import parse_terms
from hateviz.text.identity.groups import IDENTITY
from hateviz.ui.components import screen
from hateviz.ui.state import address
from hateviz.workspace import term_marks
from hateviz.workspace.runs import ignored_terms
from hateviz.workspace.scope import Scope

_TITLES = {IDENTITY: "Identity terms", ignored_terms.MARKED: "Terms marked as shortcuts"}


def choose(scope: Scope) -> list[str]:
    storage, data, terms = scope.storage, scope.data, list[str]()
    offered = list(_TITLES) if term_marks.marked(storage, data, term_marks.SHORTCUT) else [IDENTITY]
    with st.expander("Terms to ignore", expanded=bool(address.get("ignore").strip() or address.get("words"))):
        screen.note("They are deleted from every text before the model reads it, in training and ever after.")
        lists, own = st.columns(2, gap="large")
        with lists:
            names = address.several("Lists", "ignore", offered, [], format_func=_TITLES.get, placeholder="None")
        with own:
            typed = address.text("Other terms, with commas between them", "words", placeholder="#slogan, a name")
        with screen.refusals():
            terms += [term for name in names for term in ignored_terms.named_list(storage, data, name)]
            terms += [term for group in parse_terms([typed]) for term in group.terms] if typed.strip() else []
        if IDENTITY in names:
            screen.note(ignored_terms.PRICE_OF_IDENTITY)
    return terms

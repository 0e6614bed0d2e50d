"""The field that names a new run."""

import streamlit as st

from hateviz.ui.state.tab import this_tab


def ask(label: str, usual: str, key: str, help: str | None = None) -> str:
    """`usual` is only shown, so a typed name survives when it changes. An action must be `on` it."""
    typed = st.text_input(label, placeholder=usual, key=f"{key}-{this_tab().actions}", help=help)
    return typed.strip() or usual

"""Choosing a dataset's sentence vectors."""

import streamlit as st

from hateviz.features.defaults import DEFAULT_VECTORS, MULTILINGUAL_ENCODER, SMALL_ENCODER
from hateviz.ui.components import screen
from hateviz.ui.state import session
from hateviz.workspace.datasets import vectors
from hateviz.workspace.records import Dataset

_TITLES = {
    DEFAULT_VECTORS: "The default: English, and quick",
    SMALL_ENCODER: "MiniLM: English, often better",
    MULTILINGUAL_ENCODER: "Multilingual MiniLM: about 50 languages",
}


def _choose(data: Dataset, encoder: str) -> str:
    with st.spinner("Getting the encoder"):
        vectors.choose(session.storage(), data, encoder)
    return f"This dataset now uses {encoder}. You can change that under 'Manage' on the Data page."


def offer(data: Dataset) -> None:
    """Shown until somebody answers, and never for a dataset that the default suits."""
    storage = session.storage()
    if absence := vectors.missing(storage, data):
        sentence, label, encoder = absence, "Download it", vectors.chosen(storage, data)
    elif vectors.needs_choosing(storage, data):
        sentence = f"{vectors.NOT_ENGLISH} The multilingual encoder knows about 50 languages. {vectors.COST}"
        label, encoder = "Use the multilingual encoder", MULTILINGUAL_ENCODER
    else:
        return
    screen.notice(sentence, "warn")
    line = st.container(horizontal=True)
    screen.action(label, lambda: _choose(data, encoder), on=encoder, draw=line.button)
    screen.action("Keep the default", lambda: _choose(data, DEFAULT_VECTORS), draw=line.button, type="tertiary")


def form(data: Dataset) -> None:
    storage = session.storage()
    current = vectors.chosen(storage, data) or DEFAULT_VECTORS
    titles = {current: current} | _TITLES
    line = st.container(horizontal=True, vertical_alignment="bottom")
    hint = "For similar rows, topics, the map, suspect, repair and adapting. An encoder is downloaded once."
    encoder = line.selectbox(
        "Encoder", list(titles), format_func=titles.__getitem__, help=hint, key=f"vectors-{data.id}-{current}"
    )
    is_in_use = encoder == vectors.encoder_of(storage, data)
    screen.action("Use it", lambda: _choose(data, encoder), draw=line.button, disabled=is_in_use)

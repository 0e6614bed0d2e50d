"""Asking what one task's classes mean in another."""

from collections.abc import Mapping

import streamlit as st

from hateviz.errors import listed
from hateviz.schema import Task
from hateviz.ui.components import markup, screen
from hateviz.ui.state import address
from hateviz.workspace.models.class_matching import propose_mapping


def choose(theirs: Task, ours: Task, proposed: Mapping[str, str] | None = None, key: str = "") -> dict[str, str] | None:
    """None until every class has an answer. Only what is `proposed`, or else what names settle, is preselected.

    `key` tells two forms on one page apart.
    """
    settled = propose_mapping(theirs, ours) if proposed is None else proposed
    mapping = {
        name: address.select(
            markup.plain(f"Its {name} means"),
            f"means-{key}{name}",
            ours.classes if name in settled else ["", *ours.classes],
            settled.get(name),
            format_func=lambda option: option or "Choose a class",
            width=200,
        )
        for name in theirs.classes
    }
    if unanswered := [name for name, meaning in mapping.items() if not meaning]:
        screen.note(f"The names do not settle it. Choose a class for {listed(unanswered)}.")
        return None
    return mapping


def forget() -> None:
    """A callback for choosing another model: what the last one's classes meant says nothing of the next."""
    address.go(None, {name: None for name in st.query_params if name.startswith("means-")})


def typed(key: str, usual: Mapping[str, str] | None = None) -> dict[str, str]:
    """For a model whose classes are not known yet."""
    text = st.text_input(
        "Class names",
        "; ".join(map("=".join, (usual or {}).items())),
        key=f"map-{key}-{usual}",
        placeholder="LABEL_0=not-hate; LABEL_1=hate",
        help="Only where the model's class names differ from the dataset's.",
    )
    pairs = (pair.partition("=") for pair in text.split(";") if pair.strip())
    return {theirs.strip(): ours.strip() for theirs, _, ours in pairs}

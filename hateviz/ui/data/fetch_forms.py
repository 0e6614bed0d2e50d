"""The Data page's list of what can be fetched."""

import streamlit as st

from hateviz.formats.datasets.catalogue import CATALOGUE
from hateviz.ui.components import job_status, markup, screen
from hateviz.ui.components.markup import h
from hateviz.ui.state import address, session
from hateviz.workspace import fetching


def fetch_form() -> None:
    storage = session.storage()
    job_status.jobs(lambda job: job.kind == "fetch")
    folder = (
        ""
        if session.is_shared()
        else st.text_input(
            "From a folder that holds the files, in place of a download", placeholder="Optional", width=520
        )
    )
    entries = {name: (entry.title, entry.credit) for name, entry in CATALOGUE.items()} | {
        fetching.SAMPLE: ("The built-in sample", "Synthetic: model-written and model-labelled.")
    }
    for name, (title, credit) in entries.items():
        with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
            is_here = fetching.is_fetched(storage, name)
            if st.button("Fetched" if is_here else "Fetch", key=f"fetch-{name}", disabled=is_here, width=90):
                is_main = name == fetching.SAMPLE or (CATALOGUE[name].is_dataset and not CATALOGUE[name].is_suite)
                job_status.start(
                    "fetch",
                    f"Fetching {name}",
                    {"name": name, "source": folder or None},
                    ("overview", address.of_dataset(name)) if is_main else None,
                )
            screen.show(h("{}<br>{}", title, markup.quiet(credit)))
    screen.note("The public datasets hold real hateful language, and their own terms apply.")

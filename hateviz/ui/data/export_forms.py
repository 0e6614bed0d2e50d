"""The Data page's ways out."""

import re
import shutil
import tempfile
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import streamlit as st

from hateviz.errors import counted
from hateviz.formats.tables.write import FORMATS
from hateviz.progress import Progress
from hateviz.ui.components import screen
from hateviz.ui.state import session
from hateviz.workspace.datasets import exporting
from hateviz.workspace.datasets.exporting import ExportOptions
from hateviz.workspace.models.exporting import can_export, export_run
from hateviz.workspace.records import Dataset
from hateviz.workspace.scope import Scope

_CONTENTS = {
    "all": "Every row, with today's labels",
    "changed": "Only the changed rows, with who and when",
    "log": "The whole log of label events",
}


def file_name(stem: str, suffix: str) -> str:
    return (re.sub(r"[^\w-]+", "_", stem).strip("_") or "hateviz") + f".{suffix}"


def bytes_of(suffix: str, write: Callable[[Path, Progress], object]) -> Callable[[Progress], bytes]:
    """With no suffix, `write` makes a folder, which is zipped."""

    def make(progress: Progress) -> bytes:
        with tempfile.TemporaryDirectory() as folder:
            write(path := Path(folder) / f"export{'.' if suffix else ''}{suffix}", progress)
            return (path if suffix else Path(shutil.make_archive(str(path), "zip", path))).read_bytes()

    return make


def export_form(data: Dataset) -> None:
    storage = session.storage()
    screen.lead(
        f"Labels are corrected in {counted(int(exporting.changed_rows(data).sum()), 'row')} of {len(data):,}. "
        f"Ids, columns, order, types and spelling come back as they went in."
    )
    with st.container(horizontal=True):
        contents = st.selectbox("Contents", list(_CONTENTS), format_func=_CONTENTS.__getitem__, width=360)
        split = st.selectbox("Splits", [None, *data.splits], format_func=lambda name: name or "All", width=180)
        originals = exporting.original_formats(storage, data, split)
        original = originals[0]
        can_be_folder = contents == "all" and (len(data.tasks) == 1 or len(originals) > 1)
        formats = list(dict.fromkeys([*(name for name in originals if name in FORMATS or can_be_folder), *FORMATS]))
        kind = st.selectbox(
            "Format",
            formats,
            format_func=lambda name: name + (", as it came in" if name == original else ""),
            width=240,
        )
    suffix = kind if kind in FORMATS else ""
    with st.container(horizontal=True, gap="medium"):
        no_text = st.checkbox(
            "Leave out the text",
            disabled=not suffix,
            help="And any column that repeats it. Twitter's terms ask this of shared corpora.",
        )
        no_excluded = st.checkbox("Leave out excluded rows")
        with_split = st.checkbox("Add a split column", disabled=not suffix)
    options = ExportOptions(
        split,
        contents == "changed",
        contents == "log",
        not (no_text and suffix),
        not no_excluded,
        with_split and bool(suffix),
    )
    with screen.working("export") as progress:
        warnings = exporting.export_warnings(storage, data, kind, options, progress)
    for warning in warnings:
        screen.notice(warning, "warn")

    def download(label: str, stem: str, options: ExportOptions, style: str = "secondary") -> None:
        content = bytes_of(suffix, lambda path, progress: exporting.export(storage, data.name, path, options, progress))
        screen.download(label, file_name(stem, suffix or "zip"), content, type=style)

    with st.container(horizontal=True):
        download("Download", data.name, options, "primary")
        if kind in ("csv", "tsv"):
            download("Download for a spreadsheet", f"{data.name}-spreadsheet", replace(options, spreadsheet_safe=True))
    if kind in ("csv", "tsv"):
        screen.note(
            "The first is exact, for scripts. In the second, a cell that starts with =, +, - or @ gains an "
            "apostrophe, so that no spreadsheet runs it."
        )


def run_download(scope: Scope) -> None:
    if scope.run and can_export(scope.run):
        screen.download(
            "Download this run's checkpoint",
            file_name(scope.run.name, "zip"),
            bytes_of("", lambda path, _: export_run(scope, path)),
        )

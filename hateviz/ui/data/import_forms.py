"""The Data page's forms for files of rows and of labels."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import streamlit as st

from hateviz.errors import HatevizError, counted, quoted
from hateviz.formats.datasets.columns import ColumnChoice
from hateviz.formats.datasets.dataset import Imported, ImportOptions, interpret
from hateviz.formats.datasets.folders import InputTable, last_saved, read_inputs
from hateviz.formats.tables.read import read_table
from hateviz.formats.tables.table import ReadOptions
from hateviz.places import given_path
from hateviz.progress import Progress
from hateviz.schema import TRAIN
from hateviz.ui.components import markup, screen
from hateviz.ui.components.markup import chip, h, table
from hateviz.ui.components.uploads import on_disk
from hateviz.ui.state import address, session
from hateviz.workspace.datasets import importing, splitting
from hateviz.workspace.labels import labelling
from hateviz.workspace.scope import Scope

T = TypeVar("T")

_PREVIEWED = 5


def _reading_options() -> ReadOptions:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        encoding = st.text_input("--encoding", placeholder="Guess")
        delimiter = st.selectbox(
            "--delimiter", [None, ",", ";", "tab", "|"], format_func=lambda value: value or "Guess"
        )
        quoting = st.selectbox(
            "--quoting",
            [None, True, False],
            format_func={None: "Guess", True: "Quotes enclose cells", False: "Quotes are text"}.__getitem__,
        )
        sheet = st.text_input("--sheet", placeholder="The only one")
        header = not st.checkbox("--no-header")
    return ReadOptions(encoding or None, delimiter, quoting, header, sheet or None)


def _cached(step: str, inputs: object, work: Callable[[Progress], T]) -> T:
    """Each step takes seconds on a large file, so it is done again only when its inputs change."""
    steps: dict[str, tuple[object, T]] = st.session_state.setdefault("importing", {})
    with screen.working(step) as progress:
        if step not in steps or steps[step][0] != inputs:
            steps[step] = inputs, work(progress)
    return steps[step][1]


def _read(uploads: Sequence[Any], path: str, options: ReadOptions, progress: Progress) -> list[InputTable]:
    with on_disk(uploads) as saved, importing.without_collection():
        return read_inputs(saved if uploads else given_path(path), options, progress)


def _choose_columns(inputs: Sequence[InputTable], guess: Imported | None) -> ColumnChoice:
    """What the user leaves as guessed stays a guess, which each of several files may settle differently."""
    names = inputs[0].table.columns
    source = guess.parts[0].source if guess else None
    key = str(hash((tuple(names), inputs[0].table.name)))

    def one(title: str, usual: int | None) -> str | None:
        index = st.selectbox(
            title,
            range(len(names)),
            usual,
            format_func=lambda i: names[i] or "(no name)",
            placeholder="None",
            key=f"{title}-{key}-{usual}",
        )
        return None if index == usual else "" if index is None else names[index]

    with st.container(horizontal=True):
        text = one("Text", source.text if source else None)
        usual_labels = [names[column] for column in source.labels.values()] if source else []
        labels = st.multiselect(
            "Labels", list(dict.fromkeys(names)), usual_labels, key=f"labels-{key}-{usual_labels}", placeholder="None"
        )
        return ColumnChoice(
            text,
            None if source and labels == usual_labels else tuple(labels),
            one("Id", source.id if source else None),
            one("Split column", source.split if source else None),
        )


def _preview(imported: Imported) -> None:
    part = imported.parts[0]
    sizes = ", ".join(f"{n:,} in {split}" for split, n in imported.splits.items())
    rows = (
        [
            part.ids[i],
            markup.tweet(part.texts[i], 200),
            *(chip(task, int(part.labels[task.name][i])) for task in imported.tasks),
            part.splits[i],
        ]
        for i in range(min(_PREVIEWED, len(part.ids)))
    )
    screen.show(
        table(f"Preview: {sizes}", ["Id", "Text", *(h("{}", task.name) for task in imported.tasks), "Split"], rows)
    )
    screen.note(
        " ".join(
            f"{task.name}{f' (under {task.parent})' if task.parent else ''}: {', '.join(task.classes[:15])}."
            for task in imported.tasks
        )
    )
    for warning in imported.warnings:
        screen.notice(warning, "warn")


def import_form() -> None:
    storage = session.storage()
    uploads = st.file_uploader(
        "A CSV, TSV, JSON, Parquet or xlsx file; or all the files of a TweetEval or OLID folder",
        accept_multiple_files=True,
    )
    path = "" if session.is_shared() or uploads else st.text_input("Or a file or folder on this computer")
    if not uploads and not path:
        return
    with st.container(horizontal=True):
        name = st.text_input(
            "Dataset name",
            Path(uploads[0].name if len(uploads) == 1 else path or "dataset").stem[:100],
            help="The name of an existing dataset adds splits to it.",
        )
        split = st.text_input("Into the split", placeholder="train, or as the file says")
    with st.expander("How to read the file"):
        reading = _reading_options()
        threshold = st.number_input(
            "--threshold",
            0.0,
            1.0,
            None,
            help="For labels that are shares of votes: from this up, the class is 1.",
            width=200,
        )
    source = [upload.file_id for upload in uploads] or (path, last_saved(given_path(path)))
    known = storage.dataset(name).tasks if name in storage.dataset_names() else ()
    inputs = _cached("read", (source, reading), partial(_read, uploads, path, reading))

    def interpreted(step: str, options: ImportOptions) -> Imported:
        return _cached(step, (source, options, known), partial(interpret, inputs, options, known))

    options = ImportOptions(split or None, reading=reading, threshold=threshold)
    try:
        guess = interpreted("guess", options)
    except HatevizError:
        guess = None
    options = replace(options, columns=_choose_columns(inputs, guess))
    imported = guess if guess and options.columns == ColumnChoice() else interpreted("preview", options)
    _preview(imported)
    divide = (
        list(imported.splits) == [TRAIN]
        and name not in storage.dataset_names()
        and st.checkbox(
            "Split it: a tenth for dev and a tenth for test, keeping copies together",
            bool(imported.tasks) and imported.splits[TRAIN] >= 100,
        )
    )
    row = st.container(horizontal=True)
    if row.button("Import", type="primary", key="import"):
        with row, screen.working("import") as progress:
            result = importing.import_rows(storage, name, inputs, options, progress)
        del st.session_state["importing"]
        session.tell(f"Imported {counted(sum(imported.splits.values()), 'row')} into {quoted(result['dataset'])}.")
        there = address.of_dataset(result["dataset"])
        if imported.tasks:
            address.go("overview", there)
        else:
            address.go("data", there | {"tab": "classes"})
        try:
            if divide:
                splitting.split_train(storage, result["dataset"])
        except HatevizError as error:
            session.tell(f"It was not split: {error}", "warn")
        st.rerun()


def labels_form(scope: Scope) -> None:
    upload = st.file_uploader(
        markup.plain(f"A file with the columns id and {', '.join(task.name for task in scope.data.tasks)}")
    )
    with st.expander("How to read the file"):
        reading = _reading_options()
    if st.button("Apply the labels", type="primary", disabled=not upload):
        with on_disk([upload]) as path, screen.working("labels") as progress:
            labels = read_table(path, reading, progress.between(0, 0.1))
            result = labelling.relabel(
                scope.storage,
                scope.data.name,
                labels,
                session.annotator(),
                scope.task.name,
                progress=progress.between(0.1, 1),
            )
        screen.redraw(
            h(
                "{} changed, and {} stayed. {}",
                counted(result["changed"], "row"),
                f"{result['unchanged']:,}",
                screen.undo_button(scope.data.name),
            )
        )

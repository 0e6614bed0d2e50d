"""The Data page's forms for files of rows and of labels."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import streamlit as st
from markupsafe import Markup

from hateviz.errors import HatevizError, counted, quoted
from hateviz.formats.datasets.columns import ColumnChoice
from hateviz.formats.datasets.dataset import Imported, ImportOptions
from hateviz.formats.datasets.folders import InputTable, last_saved, read_inputs
from hateviz.formats.datasets.labels import LabelOptions
from hateviz.formats.tables.read import read_table
from hateviz.formats.tables.table import ReadOptions, Table
from hateviz.places import given_path
from hateviz.progress import Progress
from hateviz.schema import TRAIN, Tasks, label_sets
from hateviz.ui.components import context, markup, screen
from hateviz.ui.components.markup import chip, h, table
from hateviz.ui.components.uploads import on_disk
from hateviz.ui.state import address, session
from hateviz.workspace.datasets import appending, classes, importing, splitting
from hateviz.workspace.labels import labelling
from hateviz.workspace.records import Dataset
from hateviz.workspace.scope import Scope

T = TypeVar("T")

_PREVIEWED = 5
_FEWEST_TO_SPLIT = 100
_NO_COLUMN = -1
_CONTROLS = {
    "split": "Into the split",
    "text": "Text",
    "label": "Labels",
    "id": "Id",
    "split_column": "Split column",
    "split_column=False": "Split column: No column",
    "threshold": "Threshold",
    "label=": "Labels: No column",
    "label_separator": "Between labels",
    "votes": "Votes",
    "annotator_column": "Annotator",
    "item": "Same item",
    "out_of": "Counts out of",
    "context": "Context",
    "missing": "Means no label",
    "missing=": "Means no label: Only an empty cell",
    "encoding": "Encoding",
    "delimiter": "Separator",
    "quoting": "Quotes",
    "quoting=True": "Quotes: They enclose cells",
    "quoting=False": "Quotes: They are text",
    "sheet": "Sheet",
    "header": "No header",
}


def _reading_options() -> ReadOptions:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        encoding = st.text_input("Encoding", placeholder="Guess")
        delimiter = st.selectbox(
            "Separator", [",", ";", "tab", "|"], None, placeholder="Guess", accept_new_options=True
        )
        quotes = {True: "They enclose cells", False: "They are text"}
        quoting = st.selectbox("Quotes", list(quotes), None, quotes.__getitem__, placeholder="Guess")
        sheet = st.text_input("Sheet", placeholder="The only one")
        header = not st.checkbox("No header")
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


def _choose_options(first: Table, split: str | None, reading: ReadOptions) -> ImportOptions:
    """As in the command, what is not chosen is guessed, for each of several files on its own."""
    names, key = [*first.columns, ""], hash(tuple(first.columns))
    columns = [column for column, name in enumerate(names) if name]

    def title(column: int) -> str:
        return names[column] or "No column"

    def one(label: str, choices: list[int], placeholder: str = "Guess", help: str | None = None) -> str | None:
        column = st.selectbox(label, choices, None, title, placeholder=placeholder, help=help, key=f"{label}-{key}")
        return None if column is None else names[column]

    def several(label: str, help: str) -> tuple[str, ...]:
        chosen = st.multiselect(label, columns, None, title, placeholder="None", help=help, key=f"{label}-{key}")
        return tuple(names[column] for column in chosen)

    optional = [_NO_COLUMN, *columns]
    with st.container(horizontal=True):
        text = one("Text", columns)
        labels = st.multiselect("Labels", optional, None, title, placeholder="Guess", key=f"Labels-{key}")
        named = tuple(names[column] for column in labels if column != _NO_COLUMN) if labels else None
        row_id, split_column = one("Id", optional), one("Split column", optional)
    with st.expander("Votes, several labels and context"):
        with st.container(horizontal=True):
            votes = several("Votes", "A column for each annotator, or the column or columns with the votes.")
            annotator = one("Annotator", columns, "None", "The column that says who voted.")
            item = several("Same item", "With one vote a line: what makes lines one row, beside text and context.")
            turns = several("Context", "What came before the text. Choose the oldest first.")
        label_options = _label_options()
    choice = ColumnChoice(text, named, row_id, split_column, votes, annotator, item, turns)
    return ImportOptions(split, choice, reading, label_options)


def _label_options() -> LabelOptions:
    with st.container(horizontal=True):
        separator = st.text_input("Between labels", placeholder="Such as #", help="What joins labels in one cell.")
        out_of = st.number_input("Counts out of", 1, value=None, help="The label cells count yes-votes out of this.")
        threshold = st.number_input("Threshold", value=None, help="From this share of the votes up, the class is 1.")
        missing = st.multiselect(
            "Means no label",
            ["", "NA", "-1"],
            format_func=lambda mark: mark or "Only an empty cell",
            placeholder="Guess",
            accept_new_options=True,
        )
    return LabelOptions(threshold, separator or None, out_of, tuple(missing) or None)


def _show_preview(imported: Imported) -> None:
    part = imported.parts[0]
    source, sizes = part.source, ", ".join(f"{n:,} in {split}" for split, n in imported.splits.items())

    def heading(role: str, column: int | None) -> Markup:
        name = role if column is None else source.columns[column]
        return h("{}", role if name.casefold() == role.casefold() else f"{role}: {name}")

    def labels_of(members: Tasks, row: int) -> Markup:
        given = {task.name: part.labels[task.name][row] for task in members}
        names = [name for name, label in given.items() if label == 1]
        return h("{}", ", ".join(names)) if names else markup.quiet("none" if 0 in given.values() else "no label")

    sets = label_sets(imported.tasks)
    single = [task for task in imported.tasks if task not in sets.get(task.label_set or "", ())]
    header = [
        heading("Id", source.id),
        heading("Text", source.text),
        *(h("{}", name) for name in (*(task.name for task in single), *sets)),
        heading("Split", source.split),
    ]
    rows = (
        [
            part.ids[i],
            h("{}{}", context.above(source.context_of(part.cells[i])), markup.tweet(part.texts[i], 200)),
            *(chip(task, int(part.labels[task.name][i])) for task in single),
            *(labels_of(members, i) for members in sets.values()),
            part.splits[i],
        ]
        for i in range(min(_PREVIEWED, len(part.ids)))
    )
    screen.show(table(f"Preview: {sizes}", header, rows))
    said = [
        f"{task.name}{f' (under {task.parent})' if task.parent else ''}: {', '.join(task.classes[:15])}."
        for task in single
        if task.classes
    ]
    said += [f"The label set {name}: {', '.join(task.name for task in members)}." for name, members in sets.items()]
    if votes := [votes for each in imported.parts for votes in each.votes.values()]:
        people = {name for each in votes for name in each.names}
        said.append(f"The votes of {counted(len(people), 'annotator')} are kept." if people else "The votes are kept.")
    screen.note(" ".join(said))
    for warning in imported.warnings:
        screen.notice(warning, "warn")


def _read_once(uploads: Sequence[Any], path: str, reading: ReadOptions) -> tuple[object, list[InputTable]]:
    """What names these files as they are now, and their tables."""
    files = [upload.file_id for upload in uploads] or (path, last_saved(given_path(path)))
    return files, _cached("read", (files, reading), partial(_read, uploads, path, reading))


def import_form() -> None:
    storage = session.storage()
    uploads = st.file_uploader(
        "A CSV, TSV, JSON, Parquet or xlsx file; one for each split; or all of the files of a corpus",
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
        ).strip()
        split = st.text_input("Into the split", placeholder="train, or as the file says")
    with st.expander("How to read the file"):
        reading = _reading_options()
    with screen.refusals(_CONTROLS):
        files, inputs = _read_once(uploads, path, reading)
        options = _choose_options(inputs[0].table, split or None, reading)
        data = storage.dataset(name) if name in storage.dataset_names() else None
        target = (data.id, data.revision) if data else None
        imported = _cached(
            "preview", (files, options, target), partial(importing.preview, storage, name, inputs, options)
        )
        _show_preview(imported)
        _import_button(name, inputs, options, imported, is_new=data is None)


def _import_button(
    name: str, inputs: list[InputTable], options: ImportOptions, imported: Imported, is_new: bool
) -> None:
    storage, has_classes = session.storage(), any(task.classes for task in imported.tasks)
    class_names = (
        ""
        if has_classes
        else st.text_input(
            "No row has a label yet. To start labelling, name the classes, the harmless one first",
            placeholder="none, offensive, hateful",
            width=620,
        )
    )
    divide = (
        is_new
        and has_classes
        and list(imported.splits) == [TRAIN]
        and st.checkbox(
            "Split it: a tenth for dev and a tenth for test, keeping copies together",
            imported.splits[TRAIN] >= _FEWEST_TO_SPLIT,
        )
    )

    def do() -> str:
        with screen.working("import") as progress:
            result = importing.import_rows(storage, name, inputs, options, progress)
        del st.session_state["importing"]
        there = address.of_dataset(name)
        address.go(*(("overview", there) if has_classes else ("data", there | {"tab": "classes"})))
        for warning in result["warnings"] if has_classes else ():
            if warning not in imported.warnings:
                session.tell(warning, "warn")
        try:
            if divide:
                splitting.split_train(storage, name)
            elif class_names.strip():
                task = imported.tasks[0].name if imported.tasks else "label"
                classes.add_task(storage, name, task, [part for part in class_names.split(",") if part.strip()])
                address.go(
                    "relabel", there | {"split": TRAIN if TRAIN in imported.splits else next(iter(imported.splits))}
                )
        except HatevizError as error:  # the rows are in all the same
            session.tell(f"{'It was not split' if divide else 'The classes were not added'}: {error}", "warn")
        return f"Imported {counted(sum(imported.splits.values()), 'row')} into {quoted(name)}."

    screen.action("Import", do, controls=_CONTROLS, type="primary", key="import")


def append_form(data: Dataset) -> None:
    screen.lead(f"Add rows to a split of {quoted(data.name)}. A file with the same columns is read as the first was.")
    upload = st.file_uploader("A CSV, TSV, JSON, Parquet or xlsx file", key=f"append-{data.id}-{len(data)}")
    path = "" if session.is_shared() or upload else st.text_input("Or a file on this computer", key=f"at-{len(data)}")
    if not upload and not path:
        return
    split = st.selectbox("Into the split", list(data.splits), width=240)
    with st.expander("How to read the file"):
        reading = _reading_options()

    def do() -> Markup:
        with screen.working("import") as progress:
            result = appending.append(session.storage(), data, inputs, options, progress)
        del st.session_state["importing"]
        address.go("data", {"tab": None, "split": split})
        start, added = sum(result["splits"].values()) - result["appended"], counted(result["appended"], "row")
        return h("Appended {} to {}. {}", added, quoted(split), screen.undo_append_button(data, start))

    with screen.refusals(_CONTROLS):
        files, inputs = _read_once([upload] if upload else [], path, reading)
        options = _choose_options(inputs[0].table, split, reading)
        work = partial(appending.preview, session.storage(), data, inputs, options)
        _show_preview(_cached("append", (files, options, data.id, data.revision), work))
        screen.action("Append the rows", do, controls=_CONTROLS, on=len(data), type="primary")


def labels_form(scope: Scope) -> None:
    upload = st.file_uploader(
        markup.plain(f"A file with the columns id and {', '.join(task.name for task in scope.data.tasks)}")
    )
    with st.expander("How to read the file"):
        reading = _reading_options()

    def do() -> str:
        with on_disk([upload]) as path, screen.working("labels") as progress:
            labels = read_table(path, reading, progress.between(0, 0.1))
            token, warnings = labelling.new_token(), labels.warnings
            result = labelling.relabel(
                scope.storage,
                scope.data,
                labels,
                session.annotator(),
                scope.task.name,
                progress=progress.between(0.1, 1),
                token=token,
                warn=warnings.append,
            )
        for warning in warnings:
            session.tell(warning, "warn")
        changed, undo = counted(result["changed"], "row"), screen.undo_button(scope.data, token)
        return h("{} changed, and {} stayed. {}", changed, f"{result['unchanged']:,}", undo)

    controls = {name: label for name, label in _CONTROLS.items() if name != "split"}
    screen.action("Apply the labels", do, controls=controls, type="primary", disabled=not upload)

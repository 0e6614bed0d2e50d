"""The Data page's forms for models and predictions from elsewhere."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import streamlit as st

from hateviz.errors import HatevizError, listed
from hateviz.formats.predictions.columns import PredictionOptions, candidate_columns
from hateviz.formats.predictions.reading import read_prediction_file
from hateviz.places import given_path
from hateviz.schema import Tasks
from hateviz.ui.components import calls, class_mapping, job_status, markup, run_name, screen
from hateviz.ui.components.markup import h
from hateviz.ui.components.uploads import on_disk, save_uploads
from hateviz.ui.state import access, address, session
from hateviz.workspace.jobs.processes import new_upload_folder
from hateviz.workspace.models import class_matching, external_models
from hateviz.workspace.models.imported_predictions import import_predictions
from hateviz.workspace.run_models import has_model
from hateviz.workspace.runs.registry import free_run_name, next_run_name
from hateviz.workspace.scope import Scope

CONTROLS = {"name": "Run name", "mapping": "Class names", "column": "Column", "positive": "A high score means"}


def _heading(title: str, explanation: str) -> None:
    screen.show(h("<h4>{}</h4>{}", title, markup.quiet(explanation)))


def _column_options(scope: Scope, upload: Any, mapping: dict[str, str]) -> PredictionOptions:
    def read_columns() -> list[str]:
        with on_disk([upload]) as path:
            table = read_prediction_file(path, scope.data.tasks, mapping)
        return [table.columns[column] for column in candidate_columns(table)]

    columns: list[str] = []
    with suppress(HatevizError):  # the import will say what is wrong with the file
        columns = scope.storage.cached("prediction columns", (upload.file_id, *mapping), read_columns)
    column = st.selectbox(CONTROLS["column"], columns, None, placeholder="Find it") if len(columns) > 1 else None
    hint = "Only for a column that holds one score, such as toxicity."
    classes = scope.task.classes
    positive = (
        st.selectbox(CONTROLS["positive"], classes, None, placeholder="Not a score", help=hint)
        if len(classes) == 2
        else None
    )
    return PredictionOptions(column, positive, mapping)


def _predictions_form(scope: Scope) -> None:
    _heading(
        "Predictions of any system",
        f"For {scope.split}, or for every row: one class a line, or a table of ids or texts with classes or scores.",
    )
    upload = st.file_uploader("Predictions", label_visibility="collapsed")
    usual_name = next_run_name(scope.storage, "predictions")
    hint = "To add another split to earlier predictions, give their name."
    name, mapping = (
        run_name.ask(CONTROLS["name"], usual_name, "predictions-name", hint),
        class_mapping.typed("predictions"),
    )
    options = _column_options(scope, upload, mapping) if upload else PredictionOptions()

    def add() -> None:
        with on_disk([upload]) as path, screen.working("predictions") as progress:
            result = import_predictions(scope, path, name, options, None, progress)
        for warning in result["warnings"]:
            session.tell(warning, "warn")
        address.go("overview", {"run": result["run"]})

    screen.action("Import the predictions", add, controls=CONTROLS, on=usual_name, disabled=not upload)


def _tasks_of(scope: Scope, typed: str, uploads: Sequence[Any]) -> Tasks:
    if uploads:
        if not (descriptions := [upload for upload in uploads if upload.name in external_models.DESCRIPTIONS]):
            raise HatevizError(f"Add the model's other files, with {' or '.join(external_models.DESCRIPTIONS)}.")
        with on_disk(descriptions[:1]) as file:
            return external_models.tasks_of(str(file.parent))
    if session.is_shared():
        access.check_not_a_path(typed)
    if given_path(typed).is_dir():
        return external_models.tasks_of(typed)
    return scope.storage.cached("hub tasks", typed, lambda: external_models.tasks_of(typed))


def _meanings(scope: Scope, theirs: Tasks) -> dict[str, Any] | None:
    """The arguments that say what the model answers here. None until the user has made every choice."""
    answered = class_matching.answered_by_name(theirs, scope.data.tasks)
    if len(answered) > 1 and scope.task.name in answered:
        screen.note(f"By their names, it answers {listed(answered, 20)}.")
        return {"mapping": {}}
    source = class_matching.propose_source(theirs, scope.task)
    if len(theirs) > 1:
        names, label = [task.name for task in theirs], markup.plain(f"Its output for {scope.task.name}")
        usual = theirs.index(source) if source else None
        chosen = st.selectbox(label, names, usual, placeholder="Choose an output", on_change=class_mapping.forget)
        source = theirs[names.index(chosen)] if chosen else None
    if source is None or (mapping := class_mapping.choose(source, scope.task, key="model-")) is None:
        return None
    return {"mapping": mapping, "task": scope.task.name, "model_task": source.name}


def _checkpoint_form(scope: Scope) -> None:
    _heading("A trained model", "A hateviz checkpoint or a Hugging Face classifier. None of its code is run.")
    label = "A Hugging Face name" if session.is_shared() else "Its folder, or a Hugging Face name"
    typed = st.text_input(label, on_change=class_mapping.forget).strip()
    uploads = st.file_uploader("Or its files", accept_multiple_files=True, on_change=class_mapping.forget)
    usual_name = next_run_name(scope.storage, "checkpoint")
    name = run_name.ask(CONTROLS["name"], usual_name, "checkpoint-name")
    meanings = None
    if typed or uploads:
        with screen.refusals(CONTROLS):
            with st.spinner("Reading what it answers"):
                theirs = _tasks_of(scope, typed, uploads)
            meanings = _meanings(scope, theirs)

    def add() -> None:
        run, source = free_run_name(scope.storage, name), typed
        if uploads:
            save_uploads(uploads, folder := new_upload_folder(scope.storage))
            source = str(folder)
        arguments = {"source": source, "dataset": scope.data.name, "name": run, **(meanings or {})}
        job_status.start("checkpoint", f"Adding {run}", arguments, ("overview", {"run": run}))

    if meanings is None:
        st.button("Add the model", disabled=True)  # and no click is heard: the source may have been refused
    else:
        screen.action("Add the model", add, controls=CONTROLS, on=usual_name)


def _apply_form(scope: Scope) -> None:
    storage, dataset = scope.storage, scope.data.name
    _heading("A run from another dataset", f"Its model is run on {dataset}, and every page then works on that.")
    runs = {run.name: run for run in storage.runs() if run.dataset != dataset and has_model(storage, run)}
    if not runs:
        screen.note("No other dataset has a run.")
        return
    run = runs[st.selectbox("Run to apply", list(runs), on_change=class_mapping.forget)]
    theirs = storage.dataset(run.dataset)
    task = theirs.stored(st.selectbox("Its task", list(run.class_maps(theirs)), on_change=class_mapping.forget)).task
    mapping = class_mapping.choose(task, scope.task)

    def apply() -> None:
        name = next_run_name(storage, f"{run.name} on {dataset}")
        source = {"run": run.name, "own_task": task.name}
        target = {"dataset": dataset, "name": name, "mapping": mapping, "task": scope.task.name}
        job_status.start("apply", f"Applying {run.name}", {**source, **target}, ("overview", {"run": name}))

    cost = calls.question(run, lambda: len(scope.data))
    screen.action("Apply the run", apply, ask=cost, disabled=mapping is None)


def model_forms(scope: Scope) -> None:
    job_status.jobs(lambda job: job.kind in ("checkpoint", "apply"), keep_finished=False, controls=CONTROLS)
    forms = _predictions_form, _checkpoint_form, _apply_form
    for column, form in zip(st.columns(3, gap="large"), forms, strict=True):
        with column:
            form(scope)
    screen.next_step(
        "An LLM, a server or a Python function can be a run too.", "Connect one", "train", {"tab": "connect"}
    )

"""The Data page's forms for models and predictions from elsewhere."""

import uuid

import streamlit as st

from hateviz.formats.files import sweep
from hateviz.ui.components import class_mapping, job_status, markup, screen
from hateviz.ui.components.markup import h
from hateviz.ui.components.uploads import on_disk, save_uploads
from hateviz.ui.state import access, address, session
from hateviz.workspace.runs import external_models
from hateviz.workspace.runs.registry import free_run_name, next_run_name
from hateviz.workspace.scope import Scope


def _mapping(key: str) -> dict[str, str]:
    given = st.text_input(
        "Class names (--map)",
        key=f"map-{key}",
        placeholder="LABEL_0=not-hate; LABEL_1=hate",
        help="Only where the model's class names differ from the dataset's.",
    )
    return {
        theirs.strip(): ours.strip()
        for theirs, _, ours in (pair.partition("=") for pair in given.split(";") if pair.strip())
    }


def _predictions_form(scope: Scope) -> None:
    screen.show(
        h(
            "<h4>Predictions of any system</h4>{}",
            markup.quiet(
                f"For every row, or for {scope.split}: one label a line, "
                "or a table of id with a label or each class's probability."
            ),
        )
    )
    upload = st.file_uploader("Predictions", label_visibility="collapsed")
    name = st.text_input("Run name", next_run_name(scope.storage, "predictions"), key="predictions-name")
    mapping = _mapping("predictions")
    if st.button("Import the predictions", disabled=not upload):
        with screen.refusals(), on_disk([upload]) as path, screen.working("predictions") as progress:
            run = external_models.import_predictions(scope, path, name, mapping, None, progress)
            address.go("overview", {"run": run.name})
            st.rerun()


def _checkpoint_form(scope: Scope) -> None:
    screen.show(
        h(
            "<h4>A trained model</h4>{}",
            markup.quiet("A hateviz checkpoint or a Hugging Face classifier. None of its code is run."),
        )
    )
    source = st.text_input("A Hugging Face name" if session.is_shared() else "Its folder, or a Hugging Face name")
    uploads = st.file_uploader("Or its files", accept_multiple_files=True)
    name = st.text_input("Run name", next_run_name(scope.storage, "checkpoint"), key="checkpoint-name")
    mapping = _mapping("checkpoint")
    if st.button("Add the model", disabled=not (source or uploads)):
        with screen.refusals():
            free_run_name(scope.storage, name)
            if uploads:
                sweep((scope.storage.folder / "uploads").glob("*"))
                save_uploads(uploads, folder := scope.storage.folder / "uploads" / uuid.uuid4().hex)
                source = str(folder)
            elif session.is_shared():
                access.check_not_a_path(source)
            task = scope.task.name if scope.task != scope.data.tasks[0] else None
            job_status.start(
                "checkpoint",
                f"Adding {name}",
                {"source": source, "dataset": scope.data.name, "name": name, "mapping": mapping, "task": task},
                ("overview", {"run": name}),
            )


def _apply_form(scope: Scope) -> None:
    storage = scope.storage
    screen.show(
        h(
            "<h4>A run from another dataset</h4>{}",
            markup.quiet(f"Its model is run on {scope.data.name}, and every page then works on that."),
        )
    )
    runs = {run.name: run for run in storage.runs() if run.dataset != scope.data.name and run.provenance.checkpoint}
    if not runs:
        screen.note("No other dataset has a run.")
        return
    run = runs[st.selectbox("Run to apply", list(runs))]
    theirs = storage.dataset(run.dataset)
    task = theirs.stored(st.selectbox("Its task", list(run.class_maps(theirs)))).task
    mapping = class_mapping.ask(task, scope.task)
    if st.button("Apply the run"):
        name = next_run_name(storage, f"{run.name} on {scope.data.name}")
        arguments = {
            "run": run.name,
            "own_task": task.name,
            "dataset": scope.data.name,
            "name": name,
            "mapping": mapping,
            "task": scope.task.name,
        }
        job_status.start("apply", f"Applying {run.name}", arguments, ("overview", {"run": name}))


def model_forms(scope: Scope) -> None:
    job_status.jobs(lambda job: job.kind in ("checkpoint", "apply"), keep_finished=False)
    for column, form in zip(
        st.columns(3, gap="large"), (_predictions_form, _checkpoint_form, _apply_form), strict=True
    ):
        with column:
            form(scope)

"""The Data page's form for texts that are predicted without being imported."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import streamlit as st

from hateviz.errors import HatevizError, counted, quoted
from hateviz.formats.datasets.columns import ColumnChoice
from hateviz.formats.tables.table import ReadOptions
from hateviz.places import given_path
from hateviz.progress import Progress
from hateviz.ui.components import screen
from hateviz.ui.components.uploads import on_disk
from hateviz.ui.data.export_forms import bytes_of, file_name
from hateviz.ui.state import address, session
from hateviz.workspace.connections.connection import is_connected
from hateviz.workspace.predicting import audit_sample, prediction
from hateviz.workspace.predicting.prediction import PredictOptions
from hateviz.workspace.run_models import has_model
from hateviz.workspace.scope import Scope

_CONTROLS = {
    "text": "Text column",
    "id": "Id column",
    "encoding": "Encoding",
    "workers": "Workers",
    "ray": "Ray address",
    "sample_size": "Rows in the audit sample",
}


def _of_uploads(scope: Scope, uploads: list[Any], options: PredictOptions) -> None:
    run = scope.require_run().name

    def write(target: Path, progress: Progress) -> None:
        with on_disk(uploads) as source:
            result = prediction.predict(scope.storage, run, source, target, options, progress)
        for warning in result.get("warnings", ()):
            screen.notice(warning, "warn")

    screen.download(
        "Download the predictions", file_name(run, "csv"), bytes_of("csv", write), _CONTROLS, type="primary"
    )


def _of_path(scope: Scope, source: str, options: PredictOptions) -> None:
    storage, run = scope.storage, scope.require_run().name
    target = st.text_input("Write to this new folder", placeholder="It will hold Parquet files").strip()
    with st.container(horizontal=True):
        workers = st.number_input("Workers", 1, value=None, placeholder="One for each core")
        ray = st.text_input("Ray address", placeholder="None", help="A cluster's address, or local.").strip()
        size = st.number_input(_CONTROLS["sample_size"], 0, audit_sample.LARGEST, audit_sample.DEFAULT_SIZE, 1000)
        split = st.text_input("Import the sample as the split", placeholder="Do not import it").strip()
    chosen = replace(options, workers=workers, ray=ray or None, sample_size=size)

    def do() -> str:
        with screen.working("predict") as progress:
            result = prediction.predict(storage, run, given_path(source), storage.output_path(target), chosen, progress)
            for warning in result.get("warnings", ()):
                session.tell(warning, "warn")
            try:
                if split and (sample := result.get("audit_sample")):
                    audit_sample.import_sample(storage, scope.data.name, Path(sample), split)
                    address.go("overview", address.of_dataset(scope.data.name) | {"run": run, "split": split})
            except HatevizError as error:  # the predictions are written all the same
                session.tell(f"The sample was not imported: {error}", "warn")
        return f"Wrote the predictions for {counted(result['rows'], 'row')} to {target}."

    screen.action("Predict", do, controls=_CONTROLS, type="primary", key="predict", disabled=not target)


def predict_form(scope: Scope) -> None:
    if not scope.run or not has_model(scope.storage, scope.run):
        screen.next_step("Predicting new texts needs a run that has its model.", "Train or connect one", "train", {})
        return
    if is_connected(scope.run):
        screen.lead(
            f"{quoted(scope.run.name)} calls a model outside the workspace. Use the command hateviz predict, "
            "which first says how many texts go where."
        )
        return
    screen.lead(f"Predict new texts with {quoted(scope.run.name)}, without importing them.")
    uploads = st.file_uploader("Files of texts", accept_multiple_files=True)
    path = "" if session.is_shared() or uploads else st.text_input("Or a file or folder of any size on this computer")
    if not uploads and not path:
        return
    with st.container(horizontal=True):
        text, row_id, encoding = (
            st.text_input(_CONTROLS[name], placeholder="Guess").strip() or None for name in ("text", "id", "encoding")
        )
    options = PredictOptions(ReadOptions(encoding), ColumnChoice(text, None, row_id))
    if uploads:
        _of_uploads(scope, uploads, options)
    else:
        _of_path(scope, path, options)

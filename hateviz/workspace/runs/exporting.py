"""What leaves the workspace: a run's checkpoint, and its predictions for a file."""

from pathlib import Path

from hateviz.errors import HatevizError, quoted
from hateviz.formats.datasets.columns import ColumnChoice
from hateviz.formats.datasets.texts import text_batches
from hateviz.formats.files import atomic_write
from hateviz.formats.tables.table import Cell, ReadOptions
from hateviz.formats.tables.write import format_of, write_table
from hateviz.models import checkpoint
from hateviz.models.predictor import prediction_columns
from hateviz.progress import SILENT, Progress
from hateviz.results.runs import PredictedFile
from hateviz.store.runs import Run
from hateviz.workspace.run_models import predictor_of, require_model
from hateviz.workspace.runs.model_card import model_card
from hateviz.workspace.scope import Scope
from hateviz.workspace.storage import Storage


def can_export(run: Run) -> bool:
    return run.provenance.checkpoint is not None


def export_run(scope: Scope, target: Path) -> None:
    run = scope.require_run()
    require_model(scope.storage, run)
    if not can_export(run):
        raise HatevizError(f"The model of {quoted(run.name)} is a function, so it has no weights to export.")
    checkpoint.read_manifest(folder := scope.storage.checkpoint(run))
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise HatevizError(f"{target} exists and is not an empty folder. Name a new one.")
    card = model_card(scope)
    with atomic_write(target) as draft:
        checkpoint.copy_checkpoint(folder, draft)
        (draft / checkpoint.CARD).write_text(card, encoding="utf-8")


def predict_file(
    storage: Storage,
    run: str,
    source: Path,
    target: Path,
    reading: ReadOptions,
    columns: ColumnChoice,
    progress: Progress = SILENT,
) -> PredictedFile:
    format_of(target)
    if target.exists() and source.exists() and target.samefile(source):
        raise HatevizError(f"{quoted(target.name)} is the input too, and would be overwritten. Name another output.")
    stored = storage.run(run)
    predictor = predictor_of(storage, storage.dataset(stored.dataset), stored)

    def predicted(texts: list[str]) -> dict[str, list[Cell]]:
        return prediction_columns(predictor.tasks, predictor.probabilities(texts))

    warnings: list[str] = []
    lines = (
        line
        for ids, texts in text_batches(source, reading, columns, progress, warnings)
        for line in zip(ids, *predicted(texts).values(), strict=True)
    )
    rows = write_table(target, ["id", *predicted([])], lines, streamed=True)
    return {"rows": rows, "warnings": warnings} if warnings else {"rows": rows}

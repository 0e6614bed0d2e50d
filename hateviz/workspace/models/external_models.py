"""Runs of models that were not trained on this dataset: a checkpoint, or another dataset's run."""

from collections.abc import Mapping
from dataclasses import replace

from hateviz.errors import HatevizError, listed
from hateviz.models import checkpoint
from hateviz.models.predictor import NO_OR_YES, ClassMaps, Predictor, identity_class_maps, match_classes
from hateviz.naming import option
from hateviz.places import given_path
from hateviz.progress import SILENT, Progress
from hateviz.results.runs import AddedCheckpoint
from hateviz.schema import Tasks
from hateviz.store.datasets import Dataset
from hateviz.store.runs import Provenance, Run
from hateviz.workspace.models.class_matching import chained, match_model
from hateviz.workspace.models.exporting import exported_outputs, read_export
from hateviz.workspace.predictions import blank_predictions, predict_missing
from hateviz.workspace.run_models import RunModel, model_of
from hateviz.workspace.runs.registry import free_run_name, register, reserved_name
from hateviz.workspace.scope import open_scope
from hateviz.workspace.storage import Storage

_CONFIG = "config.json"
DESCRIPTIONS = (checkpoint.MANIFEST, _CONFIG)
"""The files that say what a model answers."""


def _predict_and_register(
    storage: Storage,
    data: Dataset,
    name: str,
    provenance: Provenance,
    model: RunModel,
    class_maps: ClassMaps,
    progress: Progress,
) -> Run:
    predictor, predictions = Predictor(model.model, data.tasks, class_maps), blank_predictions(data, list(class_maps))
    provenance = replace(provenance, label_version=data.label_version, notes={"seen_unknown": model.seen is None})
    with reserved_name(storage, name):
        predict_missing(storage, data, predictor, model.seen, predictions, progress)
        return register(storage, data, name, provenance, class_maps, predictions, model)


def _hugging_face_source(source: str) -> str:
    """A folder's path or a name on the hub. A mistyped path is not sent to the hub."""
    folder = given_path(source)
    if (folder / _CONFIG).is_file():
        return str(folder)
    if folder.is_dir():
        raise HatevizError(
            f"{folder} holds neither {checkpoint.MANIFEST} nor a Hugging Face config.json. "
            f"Name the checkpoint's own folder."
        )
    if folder.exists() or source.startswith((".", "~")) or folder.is_absolute() or source.count("/") > 1:
        raise HatevizError(f"There is no folder {folder}. Check the path.")
    return source


def tasks_of(source: str) -> Tasks:
    """What a checkpoint or a Hugging Face classifier answers. It reads only `DESCRIPTIONS`, and no weights."""
    if ((folder := given_path(source)) / checkpoint.MANIFEST).is_file():
        return exported_outputs(folder, checkpoint.read_manifest(folder))[0]
    source = _hugging_face_source(source)
    from hateviz.models.external.hugging_face import read_tasks  # needs torch

    return read_tasks(source)


def _check_output(tasks: Tasks, output: str, model_task: str | None) -> None:
    if model_task not in (None, output):
        raise HatevizError(f"{option('output')} and {option('model_task')} make the same choice. Give only one.")
    if len(tasks) == 1 and output in tasks[0].classes and tasks[0].classes != NO_OR_YES:
        raise HatevizError(
            f"{listed(tasks[0].classes)} are this model's classes, of which a text has one. Say what each means with "
            f"{option('mapping')}.\nIf they are separate outputs, set problem_type to multi_label_classification in "
            "its config.json."
        )


def add_checkpoint(
    storage: Storage,
    source: str,
    dataset: str,
    name: str,
    mapping: Mapping[str, str],
    task: str | None = None,
    model_task: str | None = None,
    output: str | None = None,
    progress: Progress = SILENT,
) -> AddedCheckpoint:
    data = open_scope(storage, dataset).data
    name = free_run_name(storage, name)
    folder = given_path(source)
    progress(0.0, "Loading the model")
    tasks = tasks_of(source)
    if output is not None:
        _check_output(tasks, output, model_task)
    onward, warnings = match_model(tasks, data.tasks, mapping, task, output or model_task)
    if (folder / checkpoint.MANIFEST).is_file():
        predictor, manifest = read_export(folder)
        seen = checkpoint.load_seen(folder)
        provenance = Provenance(manifest.recipe, manifest.settings, manifest.seed)
    else:
        from hateviz.models.external.hugging_face import HuggingFaceClassifier  # needs torch

        classifier = HuggingFaceClassifier.open(_hugging_face_source(source))
        predictor, seen = Predictor(classifier, classifier.tasks, identity_class_maps(classifier.tasks)), None
        hub_name = {} if folder.is_dir() else {"source": source}
        provenance = Provenance(checkpoint.FINE_TUNED, classifier.settings.model_dump(mode="json") | hub_name)
    class_maps = chained(predictor.class_maps, onward)
    run = _predict_and_register(storage, data, name, provenance, RunModel(predictor.model, seen), class_maps, progress)
    return {"run": run.name, "warnings": warnings} if warnings else {"run": run.name}


def apply_run(
    storage: Storage,
    run: str,
    dataset: str,
    name: str,
    mapping: Mapping[str, str],
    task: str | None = None,
    model_task: str | None = None,
    progress: Progress = SILENT,
) -> Run:
    data, parent = open_scope(storage, dataset).data, storage.run(run)
    name = free_run_name(storage, name)
    model, source = model_of(storage, parent), storage.dataset(parent.dataset)
    answered = parent.class_maps(source)
    tasks = tuple(candidate for candidate in source.tasks if candidate.name in answered)
    class_maps = chained(answered, match_classes(tasks, data.tasks, mapping, task, model_task))
    origin = parent.provenance
    provenance = Provenance(
        origin.recipe, origin.settings, origin.seed, has_probabilities=origin.has_probabilities, parent=parent.name
    )
    return _predict_and_register(storage, data, name, provenance, model, class_maps, progress)

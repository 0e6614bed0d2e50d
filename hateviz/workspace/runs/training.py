"""Training a run."""

import time
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np

from hateviz.errors import quoted
from hateviz.features.state import DiskCache
from hateviz.formats.datasets.columns import split_name
from hateviz.models.base import Examples, Model
from hateviz.models.checkpoint import load_checkpoint, load_seen, save_checkpoint, save_seen, seen_texts
from hateviz.models.folds import fit_folds, out_of_fold, stratified_parts
from hateviz.models.predictor import Predictor, identity_class_maps
from hateviz.progress import SILENT, Progress, Update
from hateviz.schema import TRAIN, UNLABELLED, Ints, Labels, Role, Scores
from hateviz.scoring import mean_macro_f1
from hateviz.store import runs
from hateviz.store.datasets import Dataset
from hateviz.store.runs import Provenance, Run
from hateviz.workspace.predictions import blank_predictions, fill, predict_new_rows, stored_predictions
from hateviz.workspace.runs.evaluation import labels_changed
from hateviz.workspace.runs.plans import TrainPlan, TrainRequest, check_request, make_plan
from hateviz.workspace.runs.registry import register
from hateviz.workspace.runs.trained_model import TrainedModel
from hateviz.workspace.storage import Storage


def can_build_on(storage: Storage, data: Dataset, request: TrainRequest) -> Run | None:
    """The parent, if adapting can start from its weights: nothing that it learned from has changed."""
    if not (request.adapt and request.parent):
        return None
    parent = storage.run(request.parent)
    is_one_to_one = all(
        sorted(class_map.targets) == list(range(len(data.stored(task).task.classes)))
        for task, class_map in parent.class_maps(data).items()
    )
    is_stale = parent.provenance.trained_here and (labels_changed(storage, data, parent) or not is_one_to_one)
    return None if is_stale else parent


def check(storage: Storage, request: TrainRequest) -> list[str]:
    """Refuse now what training would refuse later, and give its warnings."""
    return (
        [] if can_build_on(storage, check_request(storage, request), request) else make_plan(storage, request).warnings
    )


def train(storage: Storage, request: TrainRequest, progress: Progress = SILENT) -> dict[str, Any]:
    started, curve = time.perf_counter(), []

    def listen(update: Update) -> None:
        if update.point:
            curve.append(asdict(update.point))
        if progress.listener:
            progress.listener(update)

    recorded = replace(progress, listener=listen)
    data = check_request(storage, request)
    changed = labels_changed(storage, data, storage.run(request.parent)) if request.parent else None
    if parent := can_build_on(storage, data, request):
        trained, share = _inherit(storage, data, predict_new_rows(storage, data, parent)), 0.0
    else:
        share = 0.7 if request.adapt else 1.0
        trained = _fit(storage, make_plan(storage, request), request, recorded.between(0, share))
    if request.adapt:
        from hateviz.workspace.runs.adapting import adapt  # slow to import

        trained = adapt(storage, trained, split_name(request.adapt), request, recorded.between(share, 1))
    elif changed == 0:
        trained.warnings.append(
            f"No training label has changed since {quoted(request.parent)}, so this run repeats it. "
            f"Labels on other splits teach only through --adapt."
        )

    def write(folder: Path) -> None:
        save_checkpoint(trained.predictor.model, request.recipe, request.seed, folder)
        if trained.seen:
            save_seen(folder, trained.seen)

    provenance = replace(
        trained.provenance,
        label_version=trained.data.label_version,
        parent=request.parent,
        curve=curve or trained.provenance.curve,
        seconds=time.perf_counter() - started,
    )
    run = register(
        storage,
        trained.data,
        request.name.strip(),
        provenance,
        trained.predictor.class_maps,
        trained.predictions,
        write,
        trained.train_labels,
        trained.unadapted,
    )
    result = {"run": run.name, "seconds": round(time.perf_counter() - started, 2), "warnings": trained.warnings}
    extras = {
        "folds": provenance.notes.get("folds"),
        "labels_changed": changed,
        "adapted_with": provenance.notes.get("adapted_with"),
    }
    return result | {key: value for key, value in extras.items() if value is not None}


def _inherit(storage: Storage, data: Dataset, parent: Run) -> TrainedModel:
    model = load_checkpoint(storage.checkpoint(parent))
    stored = stored_predictions(storage, data, parent)
    with storage.db.read() as tx:
        train_labels = runs.get_train_labels(tx, data, parent)
        unadapted = runs.get_predictions(tx, data, parent, runs.UNADAPTED)
    predictions = stored.copy()
    if model.correction:
        predictions = unadapted if unadapted.probabilities else blank_predictions(data, list(stored.probabilities))
        model.correction = None
        model.offsets = {name: 0 * values for name, values in model.offsets.items()}
    return TrainedModel(
        data,
        Predictor(model, data.tasks, parent.class_maps(data)),
        parent.provenance,
        predictions,
        train_labels,
        load_seen(storage.checkpoint(parent)),
        [],
    )


def _cross_validate(plan: TrainPlan, train: Examples, fold_of_row: Ints, seed: int, progress: Progress) -> Scores:
    """Everything afresh in each fold. Dev is not used, so nothing outside a fold's training rows shapes its model."""
    return out_of_fold(
        train, fit_folds(lambda: plan.model_class(plan.tasks, plan.settings), train, fold_of_row, seed, progress)
    )


def _fit(storage: Storage, plan: TrainPlan, request: TrainRequest, progress: Progress) -> TrainedModel:
    data = plan.data
    seed = request.seed
    unseen = None
    notes = dict[str, Any]()
    train = plan.examples(storage, plan.train)
    dev = plan.examples(storage, plan.dev)
    model: Model[Any] = plan.model_class(plan.tasks, plan.settings)
    model.disk_cache = DiskCache(storage.cache, recall=request.parent is not None)
    if plan.folds:
        # Quick folds ignore the labels, so that a retraining meets the same folds and can start from their weights.
        strata = list(train.labels.values()) if request.cv else []
        fold_of_row = stratified_parts(storage.copy_keys(data)[plan.train], strata, [1 / plan.folds] * plan.folds, seed)
    if request.cv:
        unseen = _cross_validate(
            plan, train, fold_of_row, seed, progress.between(0, 0.9 * request.cv / (request.cv + 1))
        )
        main = plan.tasks[-1 if request.task else 0].name
        notes["folds"] = [
            mean_macro_f1({main: unseen[main][fold_of_row == k]}, train.take(fold_of_row == k).labels)
            for k in np.unique(fold_of_row)
        ]
        model.fit(train, dev, seed, progress.between(0.9 * request.cv / (request.cv + 1), 0.9))
    elif plan.folds:
        unseen = model.fit_with_quick_folds(train, dev, fold_of_row, seed, progress.between(0, 0.9))
    else:
        model.fit(train, dev, seed, progress.between(0, 0.9))

    predictor = Predictor(model, data.tasks, identity_class_maps(plan.tasks))
    predictions = blank_predictions(data, [t.name for t in plan.tasks])
    predictions.roles[:] = Role.UNSEEN
    predictions.roles[plan.dev] = (
        Role.FITTED if plan.settings.fits_dev else Role.TUNED if plan.settings.tunes_on_dev else Role.UNSEEN
    )
    predictions.roles[plan.train] = Role.OUT_OF_FOLD if unseen else Role.FITTED
    for name, values in (unseen or {}).items():
        predictions.probabilities[name][plan.train] = values
    fill(
        storage,
        data,
        predictor,
        predictions,
        np.flatnonzero(predictions.roles != Role.OUT_OF_FOLD),
        progress.between(0.9, 1),
    )

    in_train = data.in_split(TRAIN) & ~data.excluded
    train_labels: Labels = {task.name: np.where(in_train, data.current[task.name], UNLABELLED) for task in plan.tasks}
    spent = int((in_train & np.logical_or.reduce([data.answered[task.name] for task in plan.tasks])).sum())
    notes |= model.notes | ({"one_task": True} if request.task else {})
    settings = plan.settings.model_dump(mode="json") | {
        k: v for k, v in request.settings.items() if v in ("emoji2vec", "lexicon") and k != "features"
    }
    provenance = Provenance(
        request.recipe, settings, seed, trained_here=True, folds=request.cv, labels_spent=spent, notes=notes
    )
    seen = seen_texts(
        train.texts + (dev.texts if plan.settings.fits_dev else []), dev.texts if plan.settings.tunes_on_dev else []
    )
    return TrainedModel(data, predictor, provenance, predictions, train_labels, seen, plan.warnings)

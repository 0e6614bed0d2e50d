"""Training a run."""

import time
import uuid
from contextlib import ExitStack
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from hateviz.errors import counted, quoted
from hateviz.features.state import DiskCache
from hateviz.formats.datasets.columns import split_name
from hateviz.models.checkpoint import seen_texts
from hateviz.models.folds import stratified_parts
from hateviz.models.predictor import ClassMaps, Predictor, identity_class_maps
from hateviz.models.protocol import NoModel
from hateviz.models.settings import IGNORE
from hateviz.models.training import cross_validate, fit, fit_with_quick_folds
from hateviz.models.wrappers import unwrap
from hateviz.naming import operation
from hateviz.progress import SILENT, Progress, Update
from hateviz.results.runs import TrainedRun
from hateviz.schema import DEV, TRAIN, UNLABELLED, Labels, Role
from hateviz.scoring import mean_macro_f1
from hateviz.store import runs
from hateviz.store.datasets import Dataset
from hateviz.store.runs import Provenance, Run
from hateviz.workspace.connections.models import is_on_request, remote
from hateviz.workspace.predictions import blank_predictions, fill, predict_missing, predict_new_rows, stored_predictions
from hateviz.workspace.run_models import RunModel, has_model, model_of
from hateviz.workspace.runs import ignored_terms, seeds
from hateviz.workspace.runs.plans import (
    TrainedModel,
    TrainPlan,
    TrainRequest,
    adaptation_digest,
    check_request,
    each_seed,
    make_plan,
)
from hateviz.workspace.runs.registry import register, reserved_name
from hateviz.workspace.runs.staleness import SOFT_LABELS, is_stale, labels_changed
from hateviz.workspace.scope import decide_task
from hateviz.workspace.storage import Storage
from hateviz.workspace.votes import soft_labels_digest


def _is_one_to_one(data: Dataset, class_maps: ClassMaps) -> bool:
    return all(
        sorted(class_map.targets) == list(range(len(data.stored(task).task.classes)))
        for task, class_map in class_maps.items()
    )


def _ignores_more(request: TrainRequest, parent: Run) -> bool:
    return len(request.settings.get(IGNORE, ())) > len(ignored_terms.terms_of(parent))


def can_build_on(storage: Storage, data: Dataset, request: TrainRequest) -> Run | None:
    """The parent, if adapting can start from its weights: nothing that it learned from has changed."""
    if not (request.adapt and request.parent):
        return None
    if _ignores_more(request, parent := storage.run(request.parent)):
        return None
    has_changed = is_stale(storage, data, parent) or not _is_one_to_one(data, parent.class_maps(data))
    return None if parent.provenance.trained_here and has_changed else parent


def _dev_digest(data: Dataset, tasks: list[str]) -> str:
    return adaptation_digest(data, DEV, tasks, use_imported=True) if DEV in data.splits else ""


def _has_more_to_learn(storage: Storage, data: Dataset, run: Run) -> bool:
    """Whether its recipe would now meet other rows, labels, classes or tasks, in train or in a dev that it uses."""
    class_maps, notes = run.class_maps(data), run.provenance.notes
    if is_stale(storage, data, run) or not _is_one_to_one(data, class_maps):
        return True
    if "dev_digest" in notes and notes["dev_digest"] != _dev_digest(data, list(class_maps)):
        return True
    unlearned = (labels[data.rows(TRAIN)] for task, labels in data.current.items() if task not in class_maps)
    return not notes.get("one_task") and any(len(np.unique(labels[labels >= 0])) > 1 for labels in unlearned)


def repetition(storage: Storage, data: Dataset, request: TrainRequest) -> str:
    """A warning if the new run has nothing to learn that its parent has not, or drops its threshold; else empty."""
    if request.parent is None:
        return ""
    parent, name = storage.run(request.parent), quoted(request.parent)
    provenance, class_maps = parent.provenance, parent.class_maps(data)
    if "threshold" in provenance.notes:
        return f"The threshold that was moved for {name} does not carry over to this run."
    if _ignores_more(request, parent) or (provenance.trained_here and _has_more_to_learn(storage, data, parent)):
        return ""
    if request.adapt:
        split = split_name(request.adapt)
        digest = adaptation_digest(data, split, list(class_maps), request.use_imported)
        is_same = (provenance.notes.get("adapted_digest"), provenance.notes.get("encoder")) == (digest, request.encoder)
        is_same &= provenance.notes.get("given_shares", {}) == request.shares
        return (
            f"No label has changed in train or {quoted(split)} since {name} was adapted, so this run repeats it."
            if is_same
            else ""
        )
    if not provenance.trained_here:
        return ""
    return (
        f"No training label has changed since {name}, so this run repeats it. "
        "Labels on other splits teach only by adapting to that split."
    )


def check(storage: Storage, request: TrainRequest) -> list[str]:
    """Refuse now what training would refuse later, and give its warnings."""
    data, *_ = [check_request(storage, each) for each in each_seed(request)]
    warnings = [] if can_build_on(storage, data, request) else make_plan(storage, request).warnings
    return list(filter(None, [repetition(storage, data, request), *warnings]))


def train(storage: Storage, request: TrainRequest, progress: Progress = SILENT) -> TrainedRun:
    requests = each_seed(request)
    with ExitStack() as names:
        for each in requests:
            names.enter_context(reserved_name(storage, each.name))
            check_request(storage, each)
        if request.seeds is None:
            return _train(storage, request, progress, {})
        group = {seeds.GROUP: uuid.uuid4().hex}
        results = [
            _train(storage, each, progress.step(index, len(requests), f"Seed {each.seed}"), group)
            for index, each in enumerate(requests)
        ]
    return {
        **results[0],
        "runs": [result["run"] for result in results],
        "seconds": round(sum(result["seconds"] for result in results), 2),
        "warnings": list(dict.fromkeys(warning for result in results for warning in result["warnings"])),
    }


def _train(storage: Storage, request: TrainRequest, progress: Progress, notes: dict[str, str]) -> TrainedRun:
    started, curve = time.perf_counter(), []

    def listen(update: Update) -> None:
        if update.point:
            curve.append(asdict(update.point))
        if progress.listener:
            progress.listener(update)

    recorded = replace(progress, listener=listen)
    data = check_request(storage, request)
    changed = labels_changed(storage, data, storage.run(request.parent)) if request.parent else None
    repeats = repetition(storage, data, request)
    if parent := can_build_on(storage, data, request):
        trained, share = _inherit(storage, data, predict_new_rows(storage, data, parent)), 0.0
    else:
        share = 0.7 if request.adapt else 1.0
        trained = _fit(storage, make_plan(storage, request), request, recorded.between(0, share))
    if request.adapt:
        from hateviz.workspace.runs.adapting import adapt  # slow to import

        trained = adapt(storage, trained, split_name(request.adapt), request, recorded.between(share, 1))
    warnings = list(filter(None, [repeats, *trained.warnings]))

    provenance = replace(
        trained.provenance,
        label_version=trained.data.label_version,
        parent=request.parent,
        notes=trained.provenance.notes | notes,
        curve=curve or trained.provenance.curve,
        seconds=time.perf_counter() - started,
    )
    run = register(
        storage,
        trained.data,
        request.name,
        provenance,
        trained.predictor.class_maps,
        trained.predictions,
        None if isinstance(trained.predictor.model, NoModel) else RunModel(trained.predictor.model, trained.seen),
        trained.train_labels,
        trained.unadapted,
        trained.held_out,
    )
    result = TrainedRun(run=run.name, seconds=round(time.perf_counter() - started, 2), warnings=warnings)
    if "folds" in provenance.notes:
        result["folds"] = provenance.notes["folds"]
    if changed is not None:
        result["labels_changed"] = changed
    if request.adapt:
        result["adapted_with"] = provenance.notes["adapted_with"]
        result["assumed_shares"] = provenance.notes["assumed_shares"]
        result["predictions_changed"] = provenance.notes["predictions_changed"]
    return result


def _inherit(storage: Storage, data: Dataset, parent: Run) -> TrainedModel:
    """The parent as it was before any adapting."""
    inherited = model_of(storage, parent) if has_model(storage, parent) else RunModel(NoModel())
    stored, class_maps, warnings = stored_predictions(storage, data, parent), parent.class_maps(data), []
    with storage.db.read() as tx:
        train_labels = runs.get_train_labels(tx, data, parent)
        unadapted = runs.get_predictions(tx, data, parent, runs.UNADAPTED)
    base, correction, _ = unwrap(inherited.model)
    predictor = Predictor(base if correction else inherited.model, data.tasks, class_maps)
    predictions = unadapted if unadapted.probabilities else stored.copy()
    if correction and not unadapted.probabilities:
        predictions = blank_predictions(data, list(class_maps))
    if parent.scored_as_given:
        answers = {task: decide_task(parent, data.tasks, data.stored(task).task, predictions) for task in class_maps}
        predictions.probabilities.update({k: a.probabilities * (a.predicted >= 0)[:, None] for k, a in answers.items()})
    later = np.flatnonzero((stored.roles != Role.MISSING) & (predictions.roles == Role.MISSING))
    if server := remote(base):  # its answers were kept, so nothing is sent
        kept = server.kept(texts := storage.texts(data, later))
        predict_missing(storage, data, predictor, inherited.seen, predictions, rows=later[[t in kept for t in texts]])
    elif len(later) and is_on_request(base):
        warnings.append(
            f"{counted(len(later), 'row')} scored since {quoted(parent.name)} was adapted must be scored again, "
            f"with {operation('add_model')} and the new run's name."
        )
    return TrainedModel(data, predictor, parent.provenance, predictions, train_labels, inherited.seen, warnings)


def _fit(storage: Storage, plan: TrainPlan, request: TrainRequest, progress: Progress) -> TrainedModel:
    data, seed, cv = plan.data, request.seed, request.cv
    train, dev = plan.examples(storage, plan.train), plan.examples(storage, plan.dev)
    untrained = plan.new_model()
    untrained.disk_cache = DiskCache(storage.cache, recall=request.parent is not None)
    out_of_fold, notes, share = None, dict[str, Any](), 0.9 * cv / (cv + 1) if cv else 0
    if plan.folds:
        # Quick folds ignore the labels, so that a retraining meets the same folds and can start from their weights.
        strata = list(train.labels.values()) if cv else []
        fold_of_row = stratified_parts(storage.copy_keys(data)[plan.train], strata, [1 / plan.folds] * plan.folds, seed)
    if cv:
        out_of_fold = cross_validate(plan.new_model, train, fold_of_row, seed, progress.between(0, share))
        main = plan.tasks[-1 if request.task else 0].name
        notes["folds"] = [
            mean_macro_f1({main: out_of_fold[main][fold_of_row == k]}, train.take(fold_of_row == k).labels)
            for k in np.unique(fold_of_row)
        ]
    if plan.folds and not cv:
        model, out_of_fold = fit_with_quick_folds(untrained, train, dev, fold_of_row, seed, progress.between(0, 0.9))
    else:
        model = fit(untrained, train, dev, seed, progress.between(share, 0.9))

    predictor = Predictor(model, data.tasks, identity_class_maps(plan.tasks))
    predictions = blank_predictions(data, [t.name for t in plan.tasks])
    predictions.roles[:] = Role.UNSEEN
    predictions.roles[plan.dev] = (
        Role.FITTED if plan.settings.fits_dev else Role.TUNED if plan.settings.tunes_on_dev else Role.UNSEEN
    )
    predictions.roles[plan.train] = Role.OUT_OF_FOLD if out_of_fold else Role.FITTED
    if plan.lenders_roles is not None:
        predictions.roles[:] = np.maximum(predictions.roles, plan.lenders_roles)
    for name, values in (out_of_fold or {}).items():
        predictions.probabilities[name][plan.train] = values
    remaining = np.flatnonzero(predictions.roles != Role.OUT_OF_FOLD)
    fill(storage, data, predictor, predictions, remaining, progress.between(0.9, 1))

    in_train = data.in_split(TRAIN) & ~data.excluded
    train_labels: Labels = {task.name: np.where(in_train, data.current[task.name], UNLABELLED) for task in plan.tasks}
    spent = int((in_train & np.logical_or.reduce([data.answered[task.name] for task in plan.tasks])).sum())
    notes |= untrained.notes | ({"one_task": True} if request.task else {})
    if plan.shares:
        notes[SOFT_LABELS] = soft_labels_digest(storage, data, plan.shares)
    if plan.settings.tunes_on_dev or plan.settings.fits_dev:
        notes["dev_digest"] = _dev_digest(data, [task.name for task in plan.tasks])
    settings = plan.settings.model_dump(mode="json") | {
        k: v for k, v in request.settings.items() if v in ("emoji2vec", "lexicon") and k != "features"
    }
    provenance = Provenance(
        request.recipe, settings, seed, trained_here=True, folds=request.cv, labels_spent=spent, notes=notes
    )
    seen = seen_texts(
        train.texts + (dev.texts if plan.settings.fits_dev else []), dev.texts if plan.settings.tunes_on_dev else []
    )
    return TrainedModel(
        data, predictor, provenance, predictions, train_labels, plan.lenders.with_theirs(seen), plan.warnings
    )

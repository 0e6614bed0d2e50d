"""Adapting a model to a shifted split."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from hateviz.analysis.probes import at_most
from hateviz.errors import HatevizError, counted, listed, quoted
from hateviz.formats.datasets.columns import split_name
from hateviz.models.adapt import adaptation
from hateviz.models.adapt.correction import Correction, floored
from hateviz.models.checkpoint import fingerprints, seen_texts
from hateviz.models.folds import stratified_parts
from hateviz.models.protocol import HasLogits, NoModel, ignored_terms, softmax, without_ignored
from hateviz.models.wrappers import Adapted, unwrap
from hateviz.naming import operation, option
from hateviz.progress import Progress
from hateviz.schema import NOT_APPLICABLE, TRAIN, UNLABELLED, Bools, Floats, Ints, Labels, Role, Scores
from hateviz.scoring import FLOOR
from hateviz.store.datasets import Dataset
from hateviz.store.runs import PREDICTIONS, Predictions
from hateviz.workspace.connections.models import is_on_request
from hateviz.workspace.datasets.similar import vectors_of
from hateviz.workspace.predictions import blank_predictions, predict_missing
from hateviz.workspace.runs import class_shares
from hateviz.workspace.runs.class_shares import FEWEST_TO_MEASURE, FIRST_LABELS, Shares
from hateviz.workspace.runs.plans import TrainedModel, TrainRequest, adaptation_digest
from hateviz.workspace.runs.staleness import adaptation_labels
from hateviz.workspace.storage import Storage

_BATCH = 1000
_FOLDS, _MOST_HELD_OUT = 10, 1000


def rows_for_adapting(data: Dataset, split: str, labelled: Ints, seed: int, scored: Bools) -> tuple[Ints, Ints]:
    """Samples of the source's and the target's scored rows. The target's has every labelled row that can be used."""

    def sample(name: str) -> Ints:
        return at_most(data.rows(name)[scored[data.rows(name)]], adaptation.MOST_TEXTS, seed)

    source = sample(TRAIN) if TRAIN in data.splits and split != TRAIN else np.arange(0)
    return source, np.union1d(sample(split), at_most(labelled, adaptation.MOST_LABELS, seed))


def as_logits(probabilities: Floats) -> Floats:
    return np.log(probabilities.astype(np.float64) + 1e-30)


def _scored_rows(trained: TrainedModel) -> list[tuple[list[str], Bools]]:
    """The tasks that have predictions for the same rows, with those rows. Only imported ones can differ by task."""
    predictions, groups = trained.predictions, dict[bytes, tuple[list[str], Bools]]()
    for task in trained.predictor.class_maps:
        scored = predictions.roles != Role.MISSING
        if trained.provenance.recipe == PREDICTIONS:
            scored &= predictions.probabilities[task].any(axis=1)
        groups.setdefault(scored.tobytes(), ([], scored))[0].append(task)
    return list(groups.values())


def _threshold_offsets(trained: TrainedModel) -> Scores:
    """By the dataset's task and class, what a moved threshold has added to the logits."""
    of_model, offsets = unwrap(trained.predictor.model).offsets, Scores()
    for task, class_map in trained.predictor.class_maps.items():
        targets, added = list(class_map.targets), of_model.get(class_map.source, 0)
        offsets[task] = np.zeros(trained.predictions.probabilities[task].shape[1])
        offsets[task][targets] = added
        if not np.allclose(offsets[task][targets], added):
            raise HatevizError("The run's threshold is for a class that has been merged since. Adapt its parent.")
    return offsets


def _correct(
    storage: Storage,
    trained: TrainedModel,
    tasks: list[str],
    scored: Bools,
    labels: Labels,
    after: Predictions,
    held_out: Predictions,
    request: TrainRequest,
    progress: Progress,
) -> tuple[Correction, dict[str, Shares]]:
    """Learns a correction of these tasks, and applies it in `after`. `trained.predictions` lose their threshold.

    It is learned in the dataset's classes, less any that the model has no class for. Also gives the shares that
    it started from.
    """
    data, before, offsets = trained.data, trained.predictions, _threshold_offsets(trained)
    class_maps = {task: trained.predictor.class_maps[task] for task in tasks}
    known = {task: np.unique(class_map.targets) for task, class_map in class_maps.items()}
    floor = 0.0 if isinstance(unwrap(trained.predictor.model).base, HasLogits) else FLOOR
    labelled = np.flatnonzero(np.logical_or.reduce([labels[task] >= 0 for task in tasks]) & scored)
    source, target = rows_for_adapting(data, split_name(request.adapt or ""), labelled, request.seed, scored)

    def texts(rows: Ints) -> Sequence[str]:
        return without_ignored(trained.predictor.model, storage.texts(data, rows))

    def base_logits(rows: Ints) -> Scores:
        return {
            class_map.source: (as_logits(before.probabilities[task][rows]) - offsets[task])[:, known[task]]
            for task, class_map in class_maps.items()
        }

    def put(into: Predictions, rows: Ints, logits: Scores) -> None:
        for task, class_map in class_maps.items():
            into.probabilities[task][np.ix_(rows, known[task])] = softmax(logits[class_map.source])

    progress(0.0, "Comparing the splits")
    both = np.r_[source, target]
    logits = {name: floored(values, floor) for name, values in base_logits(both).items()}
    adapter = adaptation.Adaptation(texts(both), logits, len(source), request.encoder)
    progress(0.3, "Learning from the new labels")
    target_labels, shares, started_from = {}, {}, {}
    stated = class_shares.given_shares([data.stored(t).task for t in trained.predictor.class_maps], request.shares)
    for task, class_map in class_maps.items():
        current = data.current[task]
        current = data.stored(task).task.scored(current) if trained.provenance.recipe == PREDICTIONS else current
        usual = class_shares.expected_shares(data, task, current, before, (source, target), adapter)
        started_from[task] = class_shares.completed(stated[task], usual.values) if task in stated else usual
        expected = started_from[task].values[known[task]] + 1e-12
        shares[class_map.source] = expected / expected.sum()
        given = labels[task][target]
        target_labels[class_map.source] = np.where(given >= 0, np.searchsorted(known[task], given), UNLABELLED)

    def learn(kept: Bools) -> Correction:
        fixed = [class_maps[task].source for task in tasks if task in stated]
        correction = adapter.fit({k: np.where(kept, v, UNLABELLED) for k, v in target_labels.items()}, shares, fixed)
        correction.floor = floor
        return correction

    correction, keys = learn(np.ones(len(target), dtype=bool)), storage.copy_keys(data)
    if 1 < len(labelled) <= _MOST_HELD_OUT:
        fold_of = stratified_parts(keys[labelled], [], [1 / _FOLDS] * _FOLDS, request.seed)
        for fold in np.unique(fold_of):
            progress(0.35 + 0.2 * fold / _FOLDS, "Predicting each labelled row without its label")
            left_out = np.isin(keys, keys[labelled[fold_of == fold]])
            rows = np.flatnonzero(left_out & scored)
            put(held_out, rows, learn(~left_out[target]).apply(texts(rows), base_logits(rows)))
            held_out.roles[rows] = Role.OUT_OF_FOLD

    for start in range(0, len(data), _BATCH):
        progress(0.55 + 0.45 * start / len(data), "Predicting")
        if len(rows := start + np.flatnonzero(scored[start : start + _BATCH])):
            logits, is_whole = base_logits(rows), not ignored_terms(trained.predictor.model)
            vectors = vectors_of(storage, data, request.encoder)(rows) if is_whole else None  # kept for whole texts
            put(after, rows, correction.apply(texts(rows), logits, vectors))
            put(before, rows, logits)
    for task, class_map in class_maps.items():
        correction.spread(class_map.source, np.searchsorted(known[task], class_map.targets))
    return correction, started_from


def _changed(data: Dataset, split: str, before: Floats, after: Floats) -> tuple[int, int]:
    """How many of the split's predictions adapting has changed, and how many there are."""
    rows = data.rows(split)[before[data.rows(split)].any(axis=1)]
    return int((before[rows].argmax(axis=1) != after[rows].argmax(axis=1)).sum()), len(rows)


def _assumptions(
    trained: TrainedModel, split: str, labels: Labels, started_from: dict[str, Shares], after: Predictions
) -> tuple[dict[str, Any], list[str]]:
    """What the run's notes and warnings say of the shares that it rests on. The figures are the first task's."""
    data, before = trained.data, trained.predictions
    counts = {task: int(((labels[task] >= 0) & before.probabilities[task].any(axis=1)).sum()) for task in started_from}
    assumed = [name for name, shares in started_from.items() if shares.is_given or counts[name] < FEWEST_TO_MEASURE]
    task = data.stored(name := next(iter(started_from))).task
    changed, rows = _changed(data, split, before.probabilities[name], after.probabilities[name])
    first, count = started_from[name], counts[name]
    notes = {"assumed_shares": first.by_class(task) if name in assumed else None, "predictions_changed": changed}
    change = f"{changed:,} of its {counted(rows, 'prediction')}"
    labelled = f"Only {counted(count, 'row')}" if count else "No row"
    labelled += f" of {quoted(split)} {'have' if count > 1 else 'has'} been labelled since import"
    remedy = f"Label {FIRST_LABELS - count}{' more' * bool(count)} from the repair queue"
    warnings = []
    if first.is_given:
        warnings.append(f"Adapting took {quoted(split)} to have {first.in_words(task)}, and changed {change}.")
    elif name in assumed:
        warnings.append(
            f"{labelled}, so adapting assumed that it has {first.in_words(task)}, and changed {change}. "
            f"If its shares are different, this run can be far worse than the one it came from. "
            f"{remedy}, or give the shares with {option('shares')}."
        )
    elif count < FIRST_LABELS:
        warnings.append(f"{labelled}, which says little of its class shares. Adapting changed {change}. {remedy}.")
    if others := [other for other in assumed if other != name and not started_from[other].is_given]:
        warnings.append(f"The class shares of {listed(others)} were assumed, since too few rows have such labels.")
    return notes, warnings


def _usable_labels(trained: TrainedModel, given: Labels, has_label: Bools) -> Labels:
    """Without those of a class that the model lacks. Imported predictions are also taught a task's fallback."""
    data, usable = trained.data, {}
    for name, class_map in trained.predictor.class_maps.items():
        task, labels = data.stored(name).task, given[name]
        if len(set(class_map.targets)) < 2:
            raise HatevizError(f"Every class of the model means the same in {quoted(name)}, so it cannot be adapted.")
        if trained.provenance.recipe == PREDICTIONS and task.fallback is not None:
            labels = np.where(has_label & (data.current[name] == NOT_APPLICABLE), task.fallback, labels)
        if lacking := [title for label, title in enumerate(task.classes) if label not in class_map.targets]:
            trained.warnings.append(
                f"The model has no class for {listed(lacking)}, and adapting cannot add one. Such labels are not used."
            )
        usable[name] = np.where(np.isin(labels, class_map.targets), labels, UNLABELLED)
    return usable


def adapt(
    storage: Storage, trained: TrainedModel, split: str, request: TrainRequest, progress: Progress
) -> TrainedModel:
    """A model that is not at hand, or that answers only on request, is adapted on the rows that it has scored."""
    data, class_maps, before = trained.data, trained.predictor.class_maps, trained.predictions
    base = unwrap(trained.predictor.model).base
    if not (is_on_request(base) or isinstance(base, NoModel)):
        predict_missing(storage, data, trained.predictor, trained.seen, before, progress.between(0, 0.1))
    scored = before.roles != Role.MISSING
    if not (groups := [(tasks, rows) for tasks, rows in _scored_rows(trained) if rows[data.rows(split)].any()]):
        fix = operation("import_predictions" if trained.provenance.recipe == PREDICTIONS else "add_model")
        raise HatevizError(f"The run has no predictions for {quoted(split)}. Add them with {fix}.")
    given = {task: adaptation_labels(data, split, task, request.use_imported) for task in class_maps}
    has_label = np.logical_or.reduce([values >= 0 for values in given.values()])
    labels, after = _usable_labels(trained, given, has_label), before.copy()
    labelled = np.flatnonzero(np.logical_or.reduce([values >= 0 for values in labels.values()]) & scored)
    bounds = np.linspace(0.1, 1, len(groups) + 1)
    held_out, started_from = blank_predictions(data, list(class_maps)), dict[str, Shares]()
    for (tasks, rows), start, end in zip(groups, bounds, bounds[1:], strict=False):
        step = progress.between(start, end)
        correction, shares = _correct(storage, trained, tasks, rows, labels, after, held_out, request, step)
        started_from |= shares
    assumed, warnings = _assumptions(trained, split, labels, started_from, after)

    keys = storage.copy_keys(data)
    fitted = np.isin(keys, keys[labelled]) & (data.in_split(split) | (before.roles == Role.UNSEEN))
    after.roles[fitted & scored] = Role.FITTED
    seen = {
        **(trained.seen or seen_texts([], [])),
        "adapted": fingerprints(storage.texts(data, np.flatnonzero(fitted))),
    }
    earlier = trained.provenance.labels_spent - trained.provenance.notes.get("adapted_with", 0)
    notes = trained.provenance.notes | {"adapted_with": len(labelled), "encoder": request.encoder}
    notes |= assumed | {"given_shares": dict(request.shares)}
    notes["labelled_then"] = int(has_label.sum())
    notes["adapted_digest"] = adaptation_digest(data, split, list(class_maps), request.use_imported)
    notes.pop("threshold", None)
    provenance = replace(
        trained.provenance,
        adapted_to=split,
        has_probabilities=True,
        used_imported=request.use_imported,
        labels_spent=earlier + len(labelled),
        notes=notes,
    )
    if unscored := int((has_label & ~scored).sum()):
        trained.warnings.append(f"Adapting left out {counted(unscored, 'labelled row')} with no prediction.")
    trained.warnings.extend(warnings)
    if len(labelled) > adaptation.MOST_LABELS:
        trained.warnings.append(
            f"Adapting learns from at most {adaptation.MOST_LABELS:,} labels. With this many, train on them instead."
        )
    predictor = replace(trained.predictor, model=base if isinstance(base, NoModel) else Adapted(base, correction))
    return replace(
        trained,
        predictor=predictor,
        provenance=provenance,
        predictions=after,
        seen=seen,
        unadapted=before,
        held_out=held_out,
    )

"""Adapting a model to a shifted split."""

from dataclasses import replace

import numpy as np

from hateviz.analysis.probes import at_most
from hateviz.analysis.shift.shares import mixture_shares
from hateviz.errors import HatevizError, counted, listed, quoted
from hateviz.formats.datasets.columns import split_name
from hateviz.models.adapt import adaptation
from hateviz.models.adapt.correction import Correction, floored
from hateviz.models.checkpoint import fingerprints, seen_texts
from hateviz.models.protocol import HasLogits, NoModel, softmax
from hateviz.models.wrappers import Adapted, unwrap
from hateviz.naming import operation
from hateviz.progress import Progress
from hateviz.schema import NOT_APPLICABLE, TRAIN, UNLABELLED, Bools, Floats, Ints, Labels, Role, Scores
from hateviz.store.datasets import Dataset
from hateviz.store.runs import PREDICTIONS, Predictions
from hateviz.workspace.connections.models import is_on_request
from hateviz.workspace.datasets.similar import vectors_of
from hateviz.workspace.predictions import predict_missing
from hateviz.workspace.runs.plans import TrainedModel, TrainRequest, adaptation_digest
from hateviz.workspace.runs.staleness import adaptation_labels
from hateviz.workspace.storage import Storage

_BATCH = 1000
FLOOR = 1e-4
"""The least probability that is believed of a model whose scores may be rounded, or bare classes."""


def rows_for_adapting(data: Dataset, split: str, labelled: Ints, seed: int, scored: Bools) -> tuple[Ints, Ints]:
    """Samples of the source's and the target's scored rows. The target's has every labelled row that can be used."""

    def sample(name: str) -> Ints:
        return at_most(data.rows(name)[scored[data.rows(name)]], adaptation.MOST_TEXTS, seed)

    source = sample(TRAIN) if TRAIN in data.splits and split != TRAIN else np.arange(0)
    return source, np.union1d(sample(split), at_most(labelled, adaptation.MOST_LABELS, seed))


def as_logits(probabilities: Floats) -> Floats:
    return np.log(probabilities.astype(np.float64) + 1e-30)


def expected_shares(
    data: Dataset,
    task: str,
    labels: Ints,
    predictions: Predictions,
    rows: tuple[Ints, Ints],
    adapter: adaptation.Adaptation,
) -> Floats:
    """Estimated, where the target is the source's classes in another mix; otherwise taken to be train's."""
    source, target = rows
    probabilities = predictions.probabilities[task]
    in_train = (labels >= 0) & ~data.excluded & (data.in_split(TRAIN) if TRAIN in data.splits else False)
    if not in_train.any():
        predicted_shares: Floats = probabilities[target].mean(axis=0)
        return predicted_shares
    shares: Floats = np.bincount(labels[in_train], minlength=probabilities.shape[1]) / in_train.sum()
    not_fitted = (in_train & (predictions.roles == Role.OUT_OF_FOLD)) | (
        (labels >= 0) & (predictions.roles == Role.TUNED)
    )
    not_fitted[target] = False
    if not_fitted.sum() >= 100 and not data.stored(task).task.parent:
        # Only the predicted classes: the models of the folds are less sure than the final one.
        predicted = [np.eye(len(shares))[probabilities[rows].argmax(axis=1)] for rows in (not_fitted, target)]
        estimate, fits = mixture_shares(labels[not_fitted], *predicted)
        return estimate if fits and adapter.is_mix_of_source(labels[source], estimate) else shares
    return shares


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
    request: TrainRequest,
    progress: Progress,
) -> Correction:
    """Learns a correction of these tasks, and applies it in `after`. `trained.predictions` lose their threshold.

    It is learned in the dataset's classes, less any that the model has no class for.
    """
    data, before, offsets = trained.data, trained.predictions, _threshold_offsets(trained)
    class_maps = {task: trained.predictor.class_maps[task] for task in tasks}
    known = {task: np.unique(class_map.targets) for task, class_map in class_maps.items()}
    floor = 0.0 if isinstance(unwrap(trained.predictor.model).base, HasLogits) else FLOOR
    labelled = np.flatnonzero(np.logical_or.reduce([labels[task] >= 0 for task in tasks]) & scored)
    source, target = rows_for_adapting(data, split_name(request.adapt or ""), labelled, request.seed, scored)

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
    adapter = adaptation.Adaptation(storage.texts(data, both), logits, len(source), request.encoder)
    progress(0.3, "Learning from the new labels")
    target_labels, shares = {}, {}
    for task, class_map in class_maps.items():
        current = data.current[task]
        current = data.stored(task).task.scored(current) if trained.provenance.recipe == PREDICTIONS else current
        expected = expected_shares(data, task, current, before, (source, target), adapter)[known[task]] + 1e-12
        shares[class_map.source] = expected / expected.sum()
        given = labels[task][target]
        target_labels[class_map.source] = np.where(given >= 0, np.searchsorted(known[task], given), UNLABELLED)
    correction = adapter.fit(target_labels, shares)
    correction.floor = floor

    for start in range(0, len(data), _BATCH):
        progress(0.55 + 0.45 * start / len(data), "Predicting")
        if len(rows := start + np.flatnonzero(scored[start : start + _BATCH])):
            logits, vectors = base_logits(rows), vectors_of(storage, data, request.encoder)(rows)
            put(after, rows, correction.apply(storage.texts(data, rows), logits, vectors))
            put(before, rows, logits)
    for task, class_map in class_maps.items():
        correction.spread(class_map.source, np.searchsorted(known[task], class_map.targets))
    return correction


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
    for (tasks, rows), start, end in zip(groups, bounds, bounds[1:], strict=False):
        correction = _correct(storage, trained, tasks, rows, labels, after, request, progress.between(start, end))

    keys = storage.copy_keys(data)
    fitted = np.isin(keys, keys[labelled]) & (data.in_split(split) | (before.roles == Role.UNSEEN))
    after.roles[fitted & scored] = Role.FITTED
    seen = {
        **(trained.seen or seen_texts([], [])),
        "adapted": fingerprints(storage.texts(data, np.flatnonzero(fitted))),
    }
    earlier = trained.provenance.labels_spent - trained.provenance.notes.get("adapted_with", 0)
    notes = trained.provenance.notes | {"adapted_with": len(labelled), "encoder": request.encoder}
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
    elif not len(labelled):
        trained.warnings.append(
            f"No row of {quoted(split)} has been labelled since import, so only its texts were used. "
            f"The repair queue picks rows to label."
        )
    if len(labelled) > adaptation.MOST_LABELS:
        trained.warnings.append(
            f"Adapting learns from at most {adaptation.MOST_LABELS:,} labels. With this many, train on them instead."
        )
    predictor = replace(trained.predictor, model=base if isinstance(base, NoModel) else Adapted(base, correction))
    return replace(trained, predictor=predictor, provenance=provenance, predictions=after, seen=seen, unadapted=before)

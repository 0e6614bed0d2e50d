"""Adapting a model to a shifted split."""

from dataclasses import replace

import numpy as np

from hateviz.analysis.probes import at_most
from hateviz.analysis.shift.shares import mixture_shares
from hateviz.errors import HatevizError, counted, quoted
from hateviz.models.adapt import adaptation
from hateviz.models.checkpoint import fingerprints, seen_texts
from hateviz.models.protocol import softmax
from hateviz.models.wrappers import Adapted, unwrap
from hateviz.naming import operation
from hateviz.progress import Progress
from hateviz.schema import TRAIN, Bools, Floats, Ints, Role, Scores
from hateviz.store.datasets import Dataset
from hateviz.store.runs import Predictions
from hateviz.workspace.connections.models import is_on_request
from hateviz.workspace.datasets.similar import vectors_of
from hateviz.workspace.predictions import predict_missing
from hateviz.workspace.runs.plans import TrainedModel, TrainRequest, adaptation_digest
from hateviz.workspace.runs.staleness import adaptation_labels
from hateviz.workspace.storage import Storage

_BATCH = 1000


def rows_for_adapting(data: Dataset, split: str, labelled: Ints, seed: int, scored: Bools) -> tuple[Ints, Ints]:
    """Samples of the source's and the target's scored rows. The target's has every labelled row that can be used."""

    def sample(name: str) -> Ints:
        return at_most(data.rows(name)[scored[data.rows(name)]], adaptation.MOST_TEXTS, seed)

    source = sample(TRAIN) if TRAIN in data.splits and split != TRAIN else np.arange(0)
    return source, np.union1d(sample(split), at_most(labelled, adaptation.MOST_LABELS, seed))


def as_logits(probabilities: Floats) -> Floats:
    return np.log(probabilities.astype(np.float64) + 1e-30)


def expected_shares(
    data: Dataset, task: str, predictions: Predictions, rows: tuple[Ints, Ints], adapter: adaptation.Adaptation
) -> Floats:
    """Estimated, where the target is the source's classes in another mix; otherwise taken to be train's."""
    source, target = rows
    labels = data.current[task]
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


def adapt(
    storage: Storage, trained: TrainedModel, split: str, request: TrainRequest, progress: Progress
) -> TrainedModel:
    data, class_maps, before = trained.data, trained.predictor.class_maps, trained.predictions
    base, _, offsets = unwrap(trained.predictor.model)
    if not is_on_request(base):
        predict_missing(storage, data, trained.predictor, trained.seen, before, progress.between(0, 0.1))
    scored = before.roles != Role.MISSING
    if not scored[data.rows(split)].any():
        raise HatevizError(f"The run has no predictions for {quoted(split)}. Add them with {operation('add_model')}.")
    labels = {task: adaptation_labels(data, split, task, request.use_imported) for task in class_maps}
    has_label = np.logical_or.reduce([values >= 0 for values in labels.values()])
    labelled = np.flatnonzero(has_label & scored)
    source, target = rows_for_adapting(data, split, labelled, request.seed, scored)

    def base_logits(rows: Ints) -> Scores:
        """In the model's order of classes, and without the threshold that adapting replaces."""
        return {
            m.source: as_logits(before.probabilities[task][rows][:, list(m.targets)]) - offsets.get(m.source, 0)
            for task, m in class_maps.items()
        }

    def put(into: Predictions, rows: Ints, logits: Scores) -> None:
        for task, m in class_maps.items():
            into.probabilities[task][rows] = softmax(logits[m.source])[:, np.argsort(m.targets)]

    progress(0.1, "Comparing the splits")
    both = np.r_[source, target]
    adapter = adaptation.Adaptation(storage.texts(data, both), base_logits(both), len(source), request.encoder)
    progress(0.4, "Learning from the new labels")
    in_model_order = {
        m.source: np.r_[np.argsort(m.targets), -1, -1][labels[task][target]] for task, m in class_maps.items()
    }
    shares = {
        m.source: expected_shares(data, task, before, (source, target), adapter)[list(m.targets)]
        for task, m in class_maps.items()
    }
    correction = adapter.fit(in_model_order, shares)

    after = before.copy()
    for start in range(0, len(data), _BATCH):
        progress(0.6 + 0.4 * start / len(data), "Predicting")
        if not len(rows := start + np.flatnonzero(scored[start : start + _BATCH])):
            continue
        logits, vectors = base_logits(rows), vectors_of(storage, data, request.encoder)(rows)
        put(after, rows, correction.apply(storage.texts(data, rows), logits, vectors))
        put(before, rows, logits)

    keys = storage.copy_keys(data)
    fitted = np.isin(keys, keys[labelled]) & (data.in_split(split) | (before.roles == Role.UNSEEN))
    after.roles[fitted & scored] = Role.FITTED
    seen = {
        **(trained.seen or seen_texts([], [])),
        "adapted": fingerprints(storage.texts(data, np.flatnonzero(fitted))),
    }
    earlier = trained.provenance.labels_spent - trained.provenance.notes.get("adapted_with", 0)
    notes = trained.provenance.notes | {"adapted_with": len(labelled), "encoder": request.encoder}
    notes["adapted_digest"] = adaptation_digest(data, split, list(class_maps), request.use_imported)
    notes.pop("threshold", None)
    provenance = replace(
        trained.provenance,
        adapted_to=split,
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
    predictor = replace(trained.predictor, model=Adapted(base, correction))
    return replace(trained, predictor=predictor, provenance=provenance, predictions=after, seen=seen, unadapted=before)

"""Adapting a model to a shifted split."""

from dataclasses import replace

import numpy as np

from hateviz.analysis.probes import at_most
from hateviz.analysis.shift.shares import mixture_shares
from hateviz.errors import HatevizError, quoted
from hateviz.models.adapt import adaptation
from hateviz.models.base import softmax
from hateviz.models.checkpoint import fingerprints, seen_texts
from hateviz.progress import Progress
from hateviz.schema import TRAIN, Floats, Ints, Role, Scores
from hateviz.store.datasets import Dataset
from hateviz.store.runs import Predictions
from hateviz.workspace.datasets.similar import vectors_of
from hateviz.workspace.predictions import fill, roles_by_hash
from hateviz.workspace.runs.evaluation import adaptation_labels
from hateviz.workspace.runs.plans import TrainRequest
from hateviz.workspace.runs.trained_model import TrainedModel
from hateviz.workspace.storage import Storage

_BATCH = 1000


def rows_for_adapting(data: Dataset, split: str, labelled: Ints, seed: int) -> tuple[Ints, Ints]:
    """Samples of the source and the target. The target's holds every labelled row that adapting can use."""
    source = (
        at_most(data.rows(TRAIN), adaptation.MOST_TEXTS, seed)
        if TRAIN in data.splits and split != TRAIN
        else np.arange(0)
    )
    return source, np.union1d(
        at_most(data.rows(split), adaptation.MOST_TEXTS, seed), at_most(labelled, adaptation.MOST_LABELS, seed)
    )


def as_logits(probabilities: Floats) -> Floats:
    return np.log(probabilities.astype(np.float64) + 1e-30)


def expected_shares(
    data: Dataset, task: str, predictions: Predictions, rows: tuple[Ints, Ints], ground: adaptation.Adaptation
) -> Floats:
    """Estimated, where the target is the source's classes in another mix; otherwise taken to be train's."""
    source, target = rows
    labels = data.current[task]
    probabilities = predictions.probabilities[task]
    known = (labels >= 0) & ~data.excluded & (data.in_split(TRAIN) if TRAIN in data.splits else False)
    if not known.any():
        own: Floats = probabilities[target].mean(axis=0)
        return own
    shares: Floats = np.bincount(labels[known], minlength=probabilities.shape[1]) / known.sum()
    not_fitted = (known & (predictions.roles == Role.OUT_OF_FOLD)) | ((labels >= 0) & (predictions.roles == Role.TUNED))
    not_fitted[target] = False
    if not_fitted.sum() >= 100 and not data.stored(task).task.parent:
        # Only the classes said: the models of the folds are less sure than the final one.
        said = [np.eye(len(shares))[probabilities[rows].argmax(axis=1)] for rows in (not_fitted, target)]
        estimate, fits = mixture_shares(labels[not_fitted], *said)
        return estimate if fits and ground.is_mix_of_source(labels[source], estimate) else shares
    return shares


def adapt(
    storage: Storage, trained: TrainedModel, split: str, request: TrainRequest, progress: Progress
) -> TrainedModel:
    data = trained.data
    model = trained.predictor.model
    class_maps = trained.predictor.class_maps
    before = trained.predictions
    if any(
        sorted(class_map.targets) != list(range(len(data.stored(task).task.classes)))
        for task, class_map in class_maps.items()
    ):
        raise HatevizError(
            f"Adapting needs the model's classes to match those of {quoted(data.name)} one to one. "
            f"Train a run here instead."
        )
    if len(missing := np.flatnonzero(before.roles == Role.MISSING)):
        fill(storage, data, trained.predictor, before, missing, progress.between(0, 0.1))
        before.roles[missing] = roles_by_hash(storage, data, trained.seen, missing)
    labels = {task: adaptation_labels(data, split, task, request.use_imported) for task in class_maps}
    labelled = np.flatnonzero(np.logical_or.reduce([values >= 0 for values in labels.values()]))
    source, target = rows_for_adapting(data, split, labelled, request.seed)

    def own_logits(rows: Ints) -> Scores:
        """In the model's own order of classes, and without the threshold that adapting replaces."""
        return {
            r.source: as_logits(before.probabilities[task][rows][:, list(r.targets)]) - offsets[r.source]
            for task, r in class_maps.items()
        }

    progress(0.1, "Comparing the splits")
    offsets, both = model.offsets, np.r_[source, target]
    ground = adaptation.Adaptation(storage.texts(data, both), own_logits(both), len(source), request.encoder)
    progress(0.4, "Learning from the new labels")
    in_model_order = {
        r.source: np.r_[np.argsort(r.targets), -1, -1][labels[task][target]] for task, r in class_maps.items()
    }
    shares = {
        r.source: expected_shares(data, task, before, (source, target), ground)[list(r.targets)]
        for task, r in class_maps.items()
    }
    model.correction = ground.fit(in_model_order, shares)
    model.offsets = {name: 0 * values for name, values in offsets.items()}

    after = Predictions(
        before.roles.copy(), {name: np.zeros_like(values) for name, values in before.probabilities.items()}
    )
    for start in range(0, len(data), _BATCH):
        progress(0.6 + 0.4 * start / len(data), "Predicting")
        rows = np.arange(start, min(start + _BATCH, len(data)))
        corrected = model.correction.apply(
            storage.texts(data, rows), own_logits(rows), vectors_of(storage, data, request.encoder)(rows)
        )
        for task, class_map in class_maps.items():
            after.probabilities[task][rows] = softmax(corrected[class_map.source])[:, np.argsort(class_map.targets)]
    for task, class_map in class_maps.items():
        before.probabilities[task][:] = softmax(own_logits(np.arange(len(data)))[class_map.source])[
            :, np.argsort(class_map.targets)
        ]

    keys = storage.copy_keys(data)
    taught_or_copy = np.isin(keys, keys[labelled]) & (data.in_split(split) | (before.roles == Role.UNSEEN))
    after.roles[taught_or_copy] = Role.FITTED
    seen = {
        **(trained.seen or seen_texts([], [])),
        "adapted": fingerprints(storage.texts(data, np.flatnonzero(taught_or_copy))),
    }
    earlier = trained.provenance.labels_spent - trained.provenance.notes.get("adapted_with", 0)
    notes = trained.provenance.notes | {"adapted_with": len(labelled), "encoder": request.encoder}
    provenance = replace(
        trained.provenance,
        adapted_to=split,
        used_imported=request.use_imported,
        labels_spent=earlier + len(labelled),
        notes=notes,
    )
    if not len(labelled):
        trained.warnings.append(
            f"No row of {quoted(split)} has been labelled since import, so only its texts were used. "
            f"The repair queue picks rows to label."
        )
    if len(labelled) > adaptation.MOST_LABELS:
        trained.warnings.append(
            f"Adapting learns from at most {adaptation.MOST_LABELS:,} labels. With this many, train on them instead."
        )
    return replace(trained, provenance=provenance, predictions=after, seen=seen, unadapted=before)

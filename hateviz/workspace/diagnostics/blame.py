"""The training rows to blame for a run's answer: those that it learned from, with the labels that it saw."""

from dataclasses import dataclass, replace

import numpy as np

from hateviz.errors import HatevizError, counted, quoted
from hateviz.explain import blame as tracing
from hateviz.explain.blame import INFLUENCE, NEIGHBOURS, STAND_IN, TRACIN
from hateviz.explain.instance import Instance
from hateviz.features.state import digest
from hateviz.models.influence import InfluenceFunction
from hateviz.models.wrappers import unwrap
from hateviz.progress import SILENT, Progress
from hateviz.results.blame import BlamedRow
from hateviz.schema import NOT_APPLICABLE, TRAIN, Floats, Ints, Role, decide, find_task
from hateviz.store import erasing
from hateviz.text.context import text_of
from hateviz.workspace.datasets import search
from hateviz.workspace.diagnostics import explanations
from hateviz.workspace.runs.staleness import SOFT_LABELS, learned_labels, out_of_date
from hateviz.workspace.scope import Scope
from hateviz.workspace.votes import votes_of

MOST_SEARCHED, MOST_LISTED = 100_000, 200
MEANINGS = {
    INFLUENCE: "Each figure estimates how far the answer's log-odds would fall without that row.",
    TRACIN: "A linear stand-in shortlisted these, and the network's gradients weighed them. It is only a ranking.",
    STAND_IN: "This model has no gradients, so these are the rows to blame in a linear stand-in that learned the same.",
    NEIGHBOURS: (
        "These are only neighbours: the most similar training texts with that label. The run was not trained on this "
        "dataset here, so hateviz cannot tell whether they caused its answer."
    ),
}


@dataclass(frozen=True, eq=False)
class Blame:
    scope: Scope
    """At the task whose answer is traced."""
    answer: int
    method: str
    positions: Ints
    labels: Ints
    """As the run saw them."""
    influences: Floats
    notes: list[str]


def _is_traceable(scope: Scope) -> bool:
    return scope.require_run().provenance.trained_here and scope.has_model


def can_blame(scope: Scope) -> bool:
    answers = scope.run is not None and scope.task.name in scope.run.class_maps(scope.data)
    return answers and TRAIN in scope.data.splits and scope.require_run().provenance.recipe != "majority"


def _training_rows(scope: Scope) -> tuple[Ints, Ints]:
    """Those that still have a text, and a label for every row of the dataset."""
    storage, data, run = scope.storage, scope.data, scope.require_run()
    with storage.db.read() as tx:
        has_text = ~erasing.purged(tx, data)
    if not _is_traceable(scope):
        return np.flatnonzero(data.in_split(TRAIN) & has_text), data.current[scope.task.name]
    labels = learned_labels(storage, data, run)[scope.task.name]
    has_target = labels >= 0
    if SOFT_LABELS in run.provenance.notes:  # a tie has no label, and teaches all the same
        has_target |= data.in_split(TRAIN) & votes_of(storage, data, scope.task).soft_labels.any(axis=1)
    was_fitted = np.isin(scope.stored.roles, (Role.FITTED, Role.OUT_OF_FOLD))  # not held out in the place of dev
    return np.flatnonzero(has_target & was_fitted & has_text), labels


def _key(scope: Scope, *arrays: Ints | Floats) -> tuple[object, ...]:
    """Without the revision, so that excluding or appending a row does not start the work again."""
    return scope.data.id, digest(array.tobytes().hex() for array in arrays)


def _traced(
    scope: Scope, instance: Instance, rows: Ints, labels: Ints, share: float, most: int, progress: Progress
) -> Floats:
    storage, data, run = scope.storage, scope.data, scope.require_run()
    shares = np.eye(len(scope.task.classes))[labels[rows]]
    if SOFT_LABELS in run.provenance.notes:
        voted = votes_of(storage, data, scope.task).soft_labels[rows]
        shares = np.where(voted.any(axis=1, keepdims=True), voted, shares)

    def prepare() -> tuple[InfluenceFunction, list[str]]:
        progress(0.0, "Reading the training rows")
        texts = storage.inputs(data, rows, scope.reads_context)
        return tracing.prepare(
            instance, texts, tracing.in_model_classes(instance, shares, texts), share, progress
        ), texts

    key = run.id, scope.task.name, *_key(scope, rows, shares)
    function, texts = storage.cached("influence function", key, prepare, most=2)
    asked = key, instance.text, instance.target, most
    return storage.cached("influences", asked, lambda: tracing.influences(instance, function, texts, most), most=8)


def _notes(scope: Scope, instance: Instance) -> list[str]:
    """What else shaped the answer, and is not among the rows."""
    run = scope.require_run()
    made, (base, correction, offsets) = run.provenance, unwrap(instance.predictor.model)
    unwrapped = replace(instance, predictor=replace(instance.predictor, model=base), label=None)
    cause = f"adapting to {quoted(made.adapted_to or '')}" if correction else "its moved threshold"
    is_overruled = (correction or offsets) and instance.probabilities.argmax() == instance.target != unwrapped.target

    notes = {
        f"Without {cause}, the run would say {quoted(scope.task.title(unwrapped.target))}, so that is the first thing "
        "to blame.": is_overruled,
        f"The labels of {quoted(made.adapted_to or '')} that adapting used are not searched.": (
            correction and made.notes.get("adapted_with")
        ),
        "The run's teacher shaped it too, and that is not traced.": made.settings.get("teacher"),
        "The run drew its rows from train and dev together. All of train is searched, and none of dev.": (
            made.settings.get("resplit")
        ),
        "It learned from shares of votes, which are taken as they are today.": SOFT_LABELS in made.notes,
        (stale := out_of_date(scope.storage, scope.data, run)): stale,
    }
    return [note for note, applies in notes.items() if applies]


def of_text(
    scope: Scope, text: str, answer: int, most: int, own_row: int | None = None, progress: Progress = SILENT
) -> Blame:
    """`text` may carry its context. Only a run that was trained here is asked anything."""
    if not can_blame(scope):
        why = "gives every text the same answer" if TRAIN in scope.data.splits else "has no train split in its dataset"
        raise HatevizError(f"{quoted(scope.require_run().name)} {why}, so no training row is to blame.")
    every, labels = _training_rows(scope)
    rows, most = every[:: max(1, -(-len(every) // MOST_SEARCHED))], min(most, MOST_LISTED)
    notes = [f"Only {len(rows):,} of the {counted(len(every), 'training row')} were searched."] * (
        len(rows) < len(every)
    )
    if not len(rows):
        raise HatevizError(f"No training row of {quoted(scope.require_run().name)} is left in this dataset.")
    if _is_traceable(scope):
        instance = explanations.instance(scope, text, answer)
        method, notes = tracing.method_of(instance), notes + _notes(scope, instance)
        influences = _traced(scope, instance, rows, labels, len(rows) / len(every), most + 1, progress)
    else:
        progress(0.0, "Reading the training rows")
        index = scope.storage.cached(
            "neighbours", _key(scope, rows), lambda: tracing.Neighbours(scope.storage.texts(scope.data, rows)), most=2
        )
        method, labels = NEIGHBOURS, scope.task.scored(labels)
        influences = index.cosines(text_of(text), labels[rows], answer)
    pushing = np.flatnonzero((influences > 0) & (rows != own_row))
    top = pushing[np.argsort(-influences[pushing], kind="stable")[:most]]
    return Blame(scope, answer, method, rows[top], labels[rows[top]], influences[top], notes)


def _deciding_task(scope: Scope, position: int) -> Scope:
    """A task that falls back on a class where it does not apply owes that answer to its parent."""
    of_row = {name: values[[position]] for name, values in scope.stored.probabilities.items()}
    decided = decide(scope.data.tasks, of_row)
    is_overruled = scope.task.fallback is not None and decided[scope.task.name][0] == NOT_APPLICABLE
    if not is_overruled or scope.require_run().scored_as_given:
        return scope
    return _deciding_task(replace(scope, task=find_task(scope.data.tasks, scope.task.parent)), position)


def of_row(
    scope: Scope, row_id: str, split: str | None, label: str | None, most: int, progress: Progress = SILENT
) -> Blame:
    """For the run's stored answer, or the class `label`."""
    [position] = positions = search.positions_of(scope.storage, scope.data, [row_id], split)
    if split is not None and scope.data.split_at(position) != scope.split:
        raise HatevizError(
            f"The row {quoted(row_id)} is in {quoted(scope.data.split_at(position))}, not {quoted(split)}."
        )
    if label is None and scope.predictions.predicted[position] < 0:
        raise HatevizError(f"{quoted(scope.require_run().name)} has no prediction for the row {quoted(row_id)}.")
    deciding = _deciding_task(scope, position) if label is None else scope
    answer = int(deciding.predictions.predicted[position]) if label is None else scope.task.index(label)
    [text] = scope.storage.inputs(scope.data, positions, with_context=True)
    blame = of_text(deciding, text, answer, most, position, progress)
    if deciding is not scope:
        parent = quoted(deciding.task.name)
        blame.notes.append(
            f"The answer to {quoted(scope.task.name)} follows from that to {parent}, so {parent} is traced."
        )
    return blame


def as_results(blame: Blame) -> list[BlamedRow]:
    storage, data, task = blame.scope.storage, blame.scope.data, blame.scope.task
    ids, texts = storage.ids(data, blame.positions), storage.texts(data, blame.positions)
    return [
        {
            "id": row_id,
            "text": text,
            "label": task.class_name(label),
            "influence": influence,
            "method": blame.method,
            "label_now": task.class_name(data.current[task.name][position]),
            "excluded": bool(data.excluded[position]),
        }
        for row_id, text, position, label, influence in zip(
            ids, texts, blame.positions, blame.labels, blame.influences.tolist(), strict=True
        )
    ]

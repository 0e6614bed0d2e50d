"""What is most wrong with a run, and where to go next. It must be quick: the first page shows it."""

from dataclasses import dataclass, field

import numpy as np

from hateviz.analysis.conflicts import disagrees
from hateviz.errors import counted, quoted
from hateviz.schema import DEV, TRAIN, UNLABELLED, spoken
from hateviz.store.datasets import Dataset
from hateviz.workspace.runs.evaluation import Score, score, scores, staleness
from hateviz.workspace.scope import Scope


@dataclass(frozen=True)
class Advice:
    sentence: str
    action: str
    page: str
    address: dict[str, str] = field(default_factory=dict)


def gap(scope: Scope) -> tuple[Score, Score] | None:
    """The score that the run was built on, and the one that it met afterwards."""
    found = {own.split: own for own in scores(scope)}
    later = {split: own for split, own in found.items() if split not in (TRAIN, DEV)}
    earlier = found.get(DEV)
    if not earlier and TRAIN in found and (train := scope.at(TRAIN)).predictions.not_fitted[train.evaluated].all():
        earlier = found[TRAIN]
    if not earlier or not later:
        return None
    return earlier, later.get(scope.split) or list(later.values())[-1]


def headline(scope: Scope) -> str:
    if pair := gap(scope):
        one, other = (own.current for own in pair)
        scores_text = f"Macro-F1 is {one.macro_f1:.2f} on {pair[0].split} and {other.macro_f1:.2f} on {pair[1].split}"
        if other.ci[1] < one.ci[0]:
            return f"{scores_text}: a fall of {one.macro_f1 - other.macro_f1:.2f}, which is more than chance."
        return f"{scores_text}: " + ("no fall." if other.macro_f1 >= one.macro_f1 else "a gap that could be chance.")
    if scope.run is None:
        return f"{contents(scope.data)} It has no run yet."
    found = scores(scope)
    return (
        " ".join(f"Macro-F1 is {own.current.macro_f1:.2f} on {own.split}." for own in found)
        or "No labelled split has predictions from this run."
    )


def _about_the_run(scope: Scope) -> list[Advice]:
    run, advice = scope.require_run(), []
    if (pair := gap(scope)) and pair[1].current.ci[1] < pair[0].current.ci[0] and not run.provenance.adapted_to:
        later = pair[1].current
        worst = max(later.per_class, key=lambda own: own.predicted - own.n)
        sentence = f"The run does worse on {pair[1].split} than on {pair[0].split}."
        if worst.predicted - worst.n > 0.1 * later.n:
            name = quoted(spoken(scope.task.name, worst.name))
            sentence += (
                f" It calls {worst.predicted / later.n:.0%} of the rows {name}, and {worst.n / later.n:.0%} are."
            )
        advice.append(Advice(sentence, "See why", "shift", {"split": pair[1].split}))
    if news := staleness(scope.storage, scope.data, run):
        advice.append(Advice(f"The run is out of date: {news} since.", "Retrain", "train"))
    if (own := score(scope)) and own.current.accuracy < 1:
        true, called, count = _commonest_mistake(own)
        sentence = (
            f"Its most common mistake on {scope.split} is to call {quoted(spoken(scope.task.name, true))} rows "
            f"{quoted(spoken(scope.task.name, called))}: {counted(count, 'time')}."
        )
        advice.append(Advice(sentence, "Read them", "errors", {"label": true, "predicted": called}))
    return advice


def _commonest_mistake(own: Score) -> tuple[str, str, int]:
    classes = own.current.classes
    wrong = np.array(own.current.confusion) * (1 - np.eye(len(classes), dtype=int))
    true, called = np.unravel_index(wrong.argmax(), wrong.shape)
    return classes[true], classes[called], int(wrong.max())


def mistakes(scope: Scope, own: Score) -> str:
    scored = own.current
    wrong = scored.n - int(np.trace(scored.confusion))
    if not wrong:
        return f"The run is right on all {counted(scored.n, 'row')} of {own.split}."
    true, called, count = _commonest_mistake(own)
    return (
        f"The run is wrong on {wrong:,} of {counted(scored.n, 'row')} of {own.split}. "
        f"In {count:,} it says {quoted(spoken(scope.task.name, called))} where the label is "
        f"{quoted(spoken(scope.task.name, true))}."
    )


def contents(data: Dataset) -> str:
    sizes = ", ".join(f"{n:,} in {split}" for split, n in data.splits.items())
    excluded = int(data.excluded.sum())
    return f"{quoted(data.name)} has {counted(len(data), 'row')}: {sizes}." + (
        f" Excluded: {excluded:,}." if excluded else ""
    )


def advise(scope: Scope) -> list[Advice]:
    """The most important first."""
    data = scope.data
    in_train = scope.data.rows(TRAIN) if TRAIN in scope.data.splits else np.arange(0)
    can_train = len(np.unique(scope.labels[in_train][scope.labels[in_train] >= 0])) > 1
    advice = _about_the_run(scope) if scope.run and scope.task.name in scope.run.class_maps(data) else []
    if not scope.run and can_train:
        advice.append(Advice("There is no run yet. The linear recipe trains in seconds.", "Train one", "train"))
    known = np.where(data.excluded, UNLABELLED, scope.labels)
    keys = scope.storage.copy_keys(data)
    conflicts = scope.storage.cached(
        "conflicts",
        (data.id, data.stamp, scope.task.name),
        lambda: np.bincount(data.split_of[disagrees(keys, known, keys, known)], minlength=1),
    )
    if conflicts.any():
        sentence = f"{counted(int(conflicts.sum()), 'row')} share their text with a row that has another label."
        advice.append(
            Advice(
                sentence,
                "Settle them",
                "relabel",
                {"queue": "conflicts", "split": data.split_names[int(conflicts.argmax())]},
            )
        )
    if waiting := int((scope.labels[scope.rows] == UNLABELLED).sum()):
        sentence = f"{counted(waiting, 'row')} of {scope.split} have no label."
        place = 0 if scope.run and waiting > len(scope.rows) / 2 else len(advice)
        advice.insert(place, Advice(sentence, "Label them", "relabel", {"queue": "unlabelled"}))
    if len(scope.task.classes) < 2:
        advice.insert(0, Advice("A model needs at least two classes.", "Add a class", "data", {"tab": "classes"}))
    elif not (can_train or scope.run or advice):
        advice.append(Advice("A model needs training rows of two classes.", "Import some", "data", {"tab": "import"}))
    if can_train:
        advice.append(
            Advice(
                "Some training labels are probably wrong, as in nearly every dataset.",
                "Find them",
                "relabel",
                {"queue": "suspect", "split": TRAIN},
            )
        )
    return advice

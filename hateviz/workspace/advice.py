"""What is most wrong with a run, and where to go next. It must be quick: the first page shows it."""

from dataclasses import dataclass, field

import numpy as np

from hateviz.analysis.conflicts import disagrees
from hateviz.errors import counted, quoted
from hateviz.schema import DEV, TRAIN, UNLABELLED, spoken
from hateviz.store.datasets import Dataset
from hateviz.workspace.scoring import Score, score, scores, staleness
from hateviz.workspace.view import View


@dataclass(frozen=True)
class Advice:
    sentence: str
    action: str
    page: str
    address: dict[str, str] = field(default_factory=dict)


def gap(view: View) -> tuple[Score, Score] | None:
    """The score that the run was built on, and the one that it met afterwards."""
    found = {own.split: own for own in scores(view)}
    later = {split: own for split, own in found.items() if split not in (TRAIN, DEV)}
    earlier = found.get(DEV)
    if not earlier and TRAIN in found and (train := view.at(TRAIN)).guesses.honest[train.judged].all():
        earlier = found[TRAIN]
    if not earlier or not later:
        return None
    return earlier, later.get(view.split) or list(later.values())[-1]


def headline(view: View) -> str:
    if pair := gap(view):
        one, other = (own.current for own in pair)
        scores_text = f"Macro-F1 is {one.macro_f1:.2f} on {pair[0].split} and {other.macro_f1:.2f} on {pair[1].split}"
        if other.ci[1] < one.ci[0]:
            return f"{scores_text}: a fall of {one.macro_f1 - other.macro_f1:.2f}, which is more than chance."
        return f"{scores_text}: " + ("no fall." if other.macro_f1 >= one.macro_f1 else "a gap that could be chance.")
    if view.run is None:
        return f"{contents(view.data)} It has no run yet."
    found = scores(view)
    return (
        " ".join(f"Macro-F1 is {own.current.macro_f1:.2f} on {own.split}." for own in found)
        or "No labelled split has predictions from this run."
    )


def _about_the_run(view: View) -> list[Advice]:
    run, advice = view.needing_run(), []
    if (pair := gap(view)) and pair[1].current.ci[1] < pair[0].current.ci[0] and not run.origin.adapted_to:
        later = pair[1].current
        worst = max(later.per_class, key=lambda own: own.predicted - own.n)
        sentence = f"The run does worse on {pair[1].split} than on {pair[0].split}."
        if worst.predicted - worst.n > 0.1 * later.n:
            name = quoted(spoken(view.task.name, worst.name))
            sentence += (
                f" It calls {worst.predicted / later.n:.0%} of the rows {name}, and {worst.n / later.n:.0%} are."
            )
        advice.append(Advice(sentence, "See why", "shift", {"split": pair[1].split}))
    if news := staleness(view.home, view.data, run):
        advice.append(Advice(f"The run is out of date: {news} since.", "Retrain", "train"))
    if (own := score(view)) and own.current.accuracy < 1:
        true, called, count = _commonest_mistake(own)
        sentence = (
            f"Its most common mistake on {view.split} is to call {quoted(spoken(view.task.name, true))} rows "
            f"{quoted(spoken(view.task.name, called))}: {counted(count, 'time')}."
        )
        advice.append(Advice(sentence, "Read them", "errors", {"label": true, "predicted": called}))
    return advice


def _commonest_mistake(own: Score) -> tuple[str, str, int]:
    classes = own.current.classes
    wrong = np.array(own.current.confusion) * (1 - np.eye(len(classes), dtype=int))
    true, called = np.unravel_index(wrong.argmax(), wrong.shape)
    return classes[true], classes[called], int(wrong.max())


def mistakes(view: View, own: Score) -> str:
    scored = own.current
    wrong = scored.n - int(np.trace(scored.confusion))
    if not wrong:
        return f"The run is right on all {counted(scored.n, 'row')} of {own.split}."
    true, called, count = _commonest_mistake(own)
    return (
        f"The run is wrong on {wrong:,} of {counted(scored.n, 'row')} of {own.split}. "
        f"In {count:,} it says {quoted(spoken(view.task.name, called))} where the label is "
        f"{quoted(spoken(view.task.name, true))}."
    )


def contents(data: Dataset) -> str:
    sizes = ", ".join(f"{n:,} in {split}" for split, n in data.splits.items())
    excluded = int(data.excluded.sum())
    return f"{quoted(data.name)} has {counted(len(data), 'row')}: {sizes}." + (
        f" Excluded: {excluded:,}." if excluded else ""
    )


def advise(view: View) -> list[Advice]:
    """The most important first."""
    data = view.data
    in_train = view.data.rows(TRAIN) if TRAIN in view.data.splits else np.arange(0)
    can_train = len(np.unique(view.labels[in_train][view.labels[in_train] >= 0])) > 1
    advice = _about_the_run(view) if view.run and view.task.name in view.run.routes(data) else []
    if not view.run and can_train:
        advice.append(Advice("There is no run yet. The linear recipe trains in seconds.", "Train one", "train"))
    known = np.where(data.excluded, UNLABELLED, view.labels)
    keys = view.home.copy_keys(data)
    conflicts = view.home.cached(
        "conflicts",
        (data.id, data.stamp, view.task.name),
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
    if waiting := int((view.labels[view.rows] == UNLABELLED).sum()):
        sentence = f"{counted(waiting, 'row')} of {view.split} have no label."
        place = 0 if view.run and waiting > len(view.rows) / 2 else len(advice)
        advice.insert(place, Advice(sentence, "Label them", "relabel", {"queue": "unlabelled"}))
    if len(view.task.classes) < 2:
        advice.insert(0, Advice("A model needs at least two classes.", "Add a class", "data", {"tab": "classes"}))
    elif not (can_train or view.run or advice):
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

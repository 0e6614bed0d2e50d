"""What is most wrong with a run, and where to go next. It must be quick: the first page shows it."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from hateviz.analysis.conflicts import disagrees
from hateviz.errors import counted, quoted
from hateviz.schema import DEV, TRAIN, UNLABELLED, Ints, spoken
from hateviz.store.datasets import Dataset
from hateviz.workspace.datasets.splitting import held_out_name, is_held_out
from hateviz.workspace.diagnostics import guide
from hateviz.workspace.runs.staleness import out_of_date
from hateviz.workspace.scope import Scope
from hateviz.workspace.scores import estimation
from hateviz.workspace.scores.evaluation import Score, score, scores
from hateviz.workspace.votes import has_votes, votes_of


@dataclass(frozen=True)
class Advice:
    sentence: str
    action: str
    page: str
    address: dict[str, str] = field(default_factory=dict)


def _built_on_and_met(scope: Scope) -> tuple[Score, Score] | None:
    """The score that the run was built on, and the one that it met afterwards."""
    by_split = {scored.split: scored for scored in scores(scope) if scored.representative}
    later = {split: scored for split, scored in by_split.items() if split not in (TRAIN, DEV)}
    earlier = by_split.get(DEV)
    if not earlier and TRAIN in by_split and (train := scope.at(TRAIN)).predictions.not_fitted[train.evaluated].all():
        earlier = by_split[TRAIN]
    return (earlier, later.get(scope.split) or list(later.values())[-1]) if earlier and later else None


def _falls(earlier: Score, later: Score) -> bool:
    return later.current.ci[1] < earlier.current.ci[0]


def headline(scope: Scope) -> str:
    unscored = {scored.split: int(scope.at(scored.split).unscored.sum()) for scored in scores(scope)}
    gaps = [f"{counted(n, 'labelled row')} of {split}" for split, n in unscored.items() if n]
    return _scores_in_words(scope) + (f" The run has no prediction for {' and '.join(gaps)}." if gaps else "")


def _one_score(scope: Scope, scored: Score) -> str:
    if scored.representative:
        return f"Macro-F1 is {scored.current.macro_f1:.2f} on {scored.split}."
    if estimate := estimation.if_audited(scope.at(scored.split)):
        return estimation.in_words(estimate)
    return f"The score on {scored.split} is not known: its labelled rows do not stand for it."


def _scores_in_words(scope: Scope) -> str:
    if guide.is_needed(scope):
        if estimate := estimation.if_audited(scope):
            return estimation.in_words(estimate)
        return f"How the run does on {scope.split} is not known yet. A sample of labels will tell."
    if pair := _built_on_and_met(scope):
        one, other = (scored.current.macro_f1 for scored in pair)
        both = f"Macro-F1 is {one:.2f} on {pair[0].split} and {other:.2f} on {pair[1].split}"
        if _falls(*pair):
            return f"{both}: a fall of {one - other:.2f}, which is more than chance."
        return f"{both}: " + ("no fall." if other >= one else "a gap that could be chance.")
    if scope.run is None:
        return f"{contents(scope.data)} It has no run yet."
    each = [_one_score(scope, scored) for scored in scores(scope)]
    return " ".join(each) or "No labelled split has predictions from this run."


def _title(scope: Scope, name: str) -> str:
    return quoted(spoken(scope.task.name, name))


def _commonest_mistake(scope: Scope, scored: Score) -> tuple[str, str, int]:
    classes = scope.task.classes
    wrong = np.array(scored.current.confusion) * (1 - np.eye(len(classes), dtype=int))
    true, called = np.unravel_index(wrong.argmax(), wrong.shape)
    return classes[true], classes[called], int(wrong.max())


def mistakes(scope: Scope, scored: Score) -> str:
    rows = f"{counted(scored.current.n, 'row')} of {scored.split}"
    if not scope.wrong.any():
        return f"The run is right on all {rows}."
    true, called, count = _commonest_mistake(scope, scored)
    commonest = f"In {count:,} it says {_title(scope, called)} where the label is {_title(scope, true)}."
    return f"The run is wrong on {scope.wrong.sum():,} of {rows}. {commonest}"


def contents(data: Dataset) -> str:
    sizes = ", ".join(f"{n:,} in {split}" for split, n in data.splits.items())
    excluded = f" Excluded: {data.excluded.sum():,}." if data.excluded.any() else ""
    return f"{quoted(data.name)} has {counted(len(data), 'row')}: {sizes}.{excluded}"


def split_to_label(scope: Scope) -> Scope:
    """Labels on a held-out split teach nothing and spoil its score, so they go to the split that it came from."""
    origin = scope.split.removesuffix(held_out_name(""))
    return scope.at(origin) if origin in scope.data.splits else scope


def _about_the_run(scope: Scope) -> Iterator[Advice]:
    run = scope.require_run()
    if (pair := _built_on_and_met(scope)) and _falls(*pair) and not run.provenance.adapted_to:
        later = pair[1].current
        worst = max(later.per_class, key=lambda of_class: of_class["predicted"] - of_class["n"])
        called, true = worst["predicted"] / later.n, worst["n"] / later.n
        sentence = f"The run does worse on {pair[1].split} than on {pair[0].split}."
        if called - true > 0.1:
            sentence += f" It calls {called:.0%} of the rows {_title(scope, worst['name'])}, and {true:.0%} are."
        yield Advice(sentence, "See why", "shift", {"split": pair[1].split})
    if sentence := out_of_date(scope.storage, scope.data, run):
        yield Advice(sentence, "Retrain", "train")
    if (scored := score(scope)) and scored.representative and scope.wrong.any():
        label, predicted, count = _commonest_mistake(scope, scored)
        mistake = f"to call {_title(scope, label)} rows {_title(scope, predicted)}"
        sentence = f"Its most common mistake on {scope.split} is {mistake}: {counted(count, 'time')}."
        yield Advice(sentence, "Read them", "errors", {"label": label, "predicted": predicted})


def _about_conflicts(scope: Scope) -> Iterator[Advice]:
    """Of the split with the most that nobody has answered yet, since those are the rows that its queue holds."""
    data = scope.data

    def count_by_split() -> list[int]:
        labels, keys = np.where(data.excluded, UNLABELLED, scope.labels), scope.storage.copy_keys(data)
        waiting = disagrees(keys, labels, keys, labels) & ~data.answered[scope.task.name]
        return list(map(int, np.bincount(data.split_of[waiting])))

    conflicts = scope.storage.cached("conflicts", (data.id, data.stamp, scope.task.name), count_by_split)
    by_split = {split: n for split, n in zip(data.split_names, conflicts, strict=False) if n and not is_held_out(split)}
    if by_split:
        split = max(by_split, key=by_split.__getitem__)
        sentence = f"In {counted(by_split[split], 'row')} of {split}, a copy of the text has another label."
        yield Advice(sentence, "Settle them", "relabel", {"queue": "conflicts", "split": split})


def _before_training(scope: Scope, train_labels: Ints) -> Advice:
    """For a dataset that nothing can be trained on yet. Labels on any split but train would not change that."""
    if TRAIN not in scope.data.splits:
        return Advice(
            "A model needs training rows, and there is no train split.", "Import some", "data", {"tab": "import"}
        )
    to_train = {"split": TRAIN, "queue": "unlabelled"}
    if len(scope.task.classes) < 2:
        return Advice("Labelling needs at least two classes.", "Name the classes", "relabel", to_train)
    if waiting := int((train_labels == UNLABELLED).sum()):
        sentence = f"A model needs training rows of two classes, and train has {counted(waiting, 'row')} with no label."
        return Advice(sentence, "Label train", "relabel", to_train)
    return Advice("A model needs training rows of two classes.", "Import some", "data", {"tab": "import"})


def _count_tied(scope: Scope, unlabelled: Ints) -> int:
    if not len(unlabelled) or not has_votes(scope.storage, scope.data, scope.task):
        return 0
    return int(np.count_nonzero(votes_of(scope.storage, scope.data, scope.task).dissent[unlabelled]))


def advise(scope: Scope) -> list[Advice]:
    """The most important first."""
    train_labels = scope.labels[scope.data.rows(TRAIN)] if TRAIN in scope.data.splits else np.arange(0)
    can_train = len(np.unique(train_labels[train_labels >= 0])) > 1
    if not (scope.run or can_train):
        return [_before_training(scope, train_labels), *_about_conflicts(scope)]
    advice = list(_about_the_run(scope)) if scope.run and scope.task.name in scope.run.class_maps(scope.data) else []
    if not scope.run:
        advice.append(Advice("There is no run yet. The linear recipe trains in seconds.", "Train one", "train"))
    advice += _about_conflicts(scope)
    unlabelled = scope.rows[scope.labels[scope.rows] == UNLABELLED]
    if tied := _count_tied(scope, unlabelled):
        sentence = f"The votes tie on {counted(tied, 'row')} of {scope.split}, and a tie gives no label."
        advice.append(Advice(sentence, "Break the ties", "relabel", {"queue": "disputed"}))
    if (waiting := len(unlabelled) - tied) and not guide.is_needed(scope):
        sentence = f"{scope.split} has {counted(waiting, 'row')} with no label."
        place = 0 if scope.run and waiting > len(scope.rows) / 2 else len(advice)
        advice.insert(place, Advice(sentence, "Label them", "relabel", {"queue": "unlabelled"}))
    for split in scope.data.splits:
        if split != scope.split and guide.is_needed(scope.at(split)) and not estimation.if_audited(scope.at(split)):
            sentence = f"How the run does on {split} is not known yet."
            advice.insert(0, Advice(sentence, "Find out", "overview", {"split": split}))
    if can_train:
        sentence = "Some training labels are probably wrong, as in nearly every dataset."
        advice.append(Advice(sentence, "Find them", "relabel", {"queue": "suspect", "split": TRAIN}))
    return advice

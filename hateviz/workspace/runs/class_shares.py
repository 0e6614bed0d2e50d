"""The class shares that adapting takes a split to have. Texts alone cannot tell them, so it says where it got them."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from hateviz.errors import HatevizError, listed, quoted
from hateviz.naming import option
from hateviz.schema import TRAIN, Floats, Ints, Role, Scores, Task
from hateviz.store.datasets import Dataset
from hateviz.store.runs import Predictions

if TYPE_CHECKING:
    from hateviz.models.adapt.adaptation import Adaptation

FIRST_LABELS = 25
"""With fewer, adapting leans on assumed shares, and can leave a run worse than it was."""
FEWEST_TO_MEASURE = 10
_ROUNDING = 0.011
_MOST_NAMED = 4


class Shares(NamedTuple):
    values: Floats
    origin: str
    """Where they came from, to follow "the class shares"."""
    is_given: bool = False

    def by_class(self, task: Task) -> dict[str, float]:
        return dict(zip(task.classes, self.values.round(4).tolist(), strict=True))

    def in_words(self, task: Task) -> str:
        named = [1] if len(self.values) == 2 else np.argsort(-self.values, kind="stable")[:_MOST_NAMED].tolist()
        percents = (f"{self.values[label]:.{int(self.values[label] < 0.05)}%} {task.title(label)}" for label in named)
        return f"the class shares {self.origin} ({', '.join(percents)})"


def _class_named(tasks: Sequence[Task], key: str) -> tuple[Task, int]:
    for task in tasks:
        for label, name in enumerate(task.classes):
            if key in (name, f"{task.name}:{name}"):
                return task, label
    known = [name if task is tasks[0] else f"{task.name}:{name}" for task in tasks for name in task.classes]
    raise HatevizError(f"{option('shares')} names {quoted(key)}, which is no class. The run has {listed(known)}.")


def _share(key: str, value: object) -> float:
    try:
        share = float(text[:-1]) / 100 if (text := str(value).strip()).endswith("%") else float(text)
    except ValueError:
        share = np.nan
    if not 0 <= share <= 1:
        raise HatevizError(
            f"The share of {quoted(key)} cannot be {quoted(value)}. Give a number from 0 to 1, such as 0.3."
        )
    return share


def given_shares(tasks: Sequence[Task], shares: Mapping[str, float | str]) -> Scores:
    """By task, with NaN for the classes that were not named. A bare class is that of the first task that has it."""
    given = Scores()
    for key, value in shares.items():
        task, label = _class_named(tasks, str(key))
        given.setdefault(task.name, np.full(len(task.classes), np.nan))[label] = _share(key, value)
    for name, values in given.items():
        total, is_whole = float(np.nansum(values)), not np.isnan(values).any()
        if total > 1 + _ROUNDING or (is_whole and total < 1 - _ROUNDING):
            raise HatevizError(f"The shares of {quoted(name)} add up to {total:g}, and they must come to 1.")
    return given


def completed(given: Floats, expected: Floats) -> Shares:
    """The classes that were not named divide the rest as expected."""
    rest = np.isnan(given) * (expected + 1e-9)
    values = np.nan_to_num(given) + max(1 - np.nansum(given), 0) * rest / max(rest.sum(), 1e-12)
    return Shares(values / values.sum(), "that you gave", is_given=True)


def expected_shares(
    data: Dataset, task: str, labels: Ints, predictions: Predictions, rows: tuple[Ints, Ints], adapter: "Adaptation"
) -> Shares:
    """Estimated, where the target is the source's classes in another mix; otherwise taken to be train's."""
    from hateviz.analysis.shift.shares import mixture_shares  # slow to import

    source, target = rows
    probabilities = predictions.probabilities[task]
    in_train = (labels >= 0) & ~data.excluded & (data.in_split(TRAIN) if TRAIN in data.splits else False)
    if not in_train.any():
        return Shares(probabilities[target].mean(axis=0, dtype=np.float64), "that the run's own probabilities imply")
    of_train = Shares(np.bincount(labels[in_train], minlength=probabilities.shape[1]) / in_train.sum(), "of train")
    not_fitted = (in_train & (predictions.roles == Role.OUT_OF_FOLD)) | (
        (labels >= 0) & (predictions.roles == Role.TUNED)
    )
    not_fitted[target] = False
    if not_fitted.sum() >= 100 and not data.stored(task).task.parent:
        # Only the predicted classes: the models of the folds are less sure than the final one.
        one_hot = np.eye(probabilities.shape[1])
        predicted = [one_hot[probabilities[rows].argmax(axis=1)] for rows in (not_fitted, target)]
        estimate, fits = mixture_shares(labels[not_fitted], *predicted)
        if fits and adapter.is_mix_of_source(labels[source], estimate):
            return Shares(estimate, "that follow if each class looks as it does in train")
    return of_train

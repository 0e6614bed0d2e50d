"""How well a run ranks a class, whatever its threshold."""

import numpy as np

from hateviz.analysis import operating_points
from hateviz.errors import HatevizError, quoted
from hateviz.formats.datasets.labels import is_harmless, label_key
from hateviz.naming import option
from hateviz.results.scores import Areas, AtPrevalence
from hateviz.schema import Bools, Floats, Ints, Task
from hateviz.workspace.scope import Scope


def harmless_class(task: Task) -> int | None:
    """The one class that is named as an absence. Among more than two, a 0 can be anything.

    A nested task divides the rows of its parent's class, so its names say nothing of harm.
    """
    names = [name for name in task.classes if is_harmless(name, task.classes)]
    names = [name for name in names if label_key(name) != "0" or len(task.classes) == 2]
    return task.index(names[0]) if len(names) == 1 and task.parent is None else None


def harmful_class(scope: Scope) -> int:
    """Of two classes, the one not named as an absence. Where names do not say, one that is rare. Else the last."""
    if len(scope.task.classes) != 2 or scope.task.parent:
        return len(scope.task.classes) - 1
    if (harmless := harmless_class(scope.task)) is not None:
        return 1 - harmless
    first, last = np.bincount(scope.imported[scope.imported >= 0], minlength=2)
    return int(2 * first >= last)


def guess_at_harm(scope: Scope, argument: str) -> str:
    """A warning where the names do not settle `harmful_class`; otherwise empty."""
    if len(scope.task.classes) == 2 and (scope.task.parent or harmless_class(scope.task) is not None):
        return ""
    name = quoted(scope.task.title(harmful_class(scope)))
    return f"This takes {name} to be the class to catch. Name another with {option(argument)}."


def harmful_classes(scope: Scope, positive: str | None = None) -> Bools:
    """For each class, whether it is one to catch: `positive`, or all but the harmless one, or `harmful_class`."""
    classes = np.arange(len(scope.task.classes))
    if positive is None and (harmless := harmless_class(scope.task)) is not None:
        return np.not_equal(classes, harmless)
    return np.equal(classes, harmful_class(scope) if positive is None else scope.task.index(str(positive)))


def counted_as_harmful(scope: Scope, positive: str | None) -> str:
    """What `harmful_classes` has assumed, where that is not plain."""
    task, harmless = scope.task, harmless_class(scope.task)
    if positive is None and harmless is not None and len(task.classes) > 2:
        return f"Every class but {quoted(task.title(harmless))} counts as harmful. Name one with {option('positive')}."
    caught = quoted(task.title(int(harmful_classes(scope, positive).argmax())))
    meaning = f"Here 'harmful' means {caught}, and 'harmless' anything else."
    if positive is None and guess_at_harm(scope, "positive"):
        return f"{meaning} The names do not settle that, so name another class with {option('positive')} if need be."
    return meaning if task.parent or task.label_set or len(task.classes) > 2 else ""


def log_ratio(these: Floats, those: Floats) -> Floats:
    """Log-odds from both probabilities, since the smaller keeps its digits where the larger rounds to 1."""
    ratio: Floats = np.log(these.astype(np.float64) + 1e-300) - np.log(those.astype(np.float64) + 1e-300)
    return ratio


def areas(scope: Scope, truth: Ints, positive: int | None = None) -> Areas:
    """Of one class against the rest. With none named: of two classes the harmful one, and of more their mean."""
    classes, rows = scope.task.classes, scope.evaluated & (truth >= 0)
    label = harmful_class(scope) if positive is None and len(classes) == 2 else positive
    labels, probabilities = truth[rows], scope.predictions.probabilities[rows]

    def of_class(one: int) -> tuple[float, float]:
        scores = probabilities[:, one]
        ranks = log_ratio(scores, probabilities[:, 1 - one]) if len(classes) == 2 else scores
        return operating_points.areas(ranks, labels == one)

    present = np.unique(labels).tolist()
    can_rank = scope.require_run().provenance.has_probabilities and len(present) > 1
    each = [of_class(one) for one in present if can_rank and label in (None, one)]
    roc, precision_recall = np.mean(each, axis=0).tolist() if each else (None, None)
    return Areas(positive=None if label is None else classes[label], roc_auc=roc, pr_auc=precision_recall)


def check_prevalence(prevalence: float | None) -> None:
    if prevalence is not None and not 0 < prevalence < 1:
        raise HatevizError(f"{option('prevalence')} cannot be {prevalence}. Give a share between 0 and 1, as in 0.02.")


def require_both_kinds(scope: Scope, labels: Ints, label: int) -> None:
    if (labels == label).all() or label not in labels:
        raise HatevizError(
            f"{'Every' if label in labels else 'No'} scored row of {quoted(scope.split)} is labelled "
            f"{quoted(scope.task.title(label))}, and this needs rows of that class and of others. Choose another split."
        )


def at_prevalence(scope: Scope, truth: Ints, positive: int | None, prevalence: float) -> AtPrevalence:
    """The run's own answers, and their precision if the class made up that share of the rows."""
    check_prevalence(prevalence)
    if positive is None and len(scope.task.classes) > 2:
        raise HatevizError(f"{option('prevalence')} is the share of one class. Name it with {option('positive')}.")
    label, rows = harmful_class(scope) if positive is None else positive, scope.evaluated & (truth >= 0)
    require_both_kinds(scope, truth[rows], label)
    return operating_points.measure(scope.predictions.predicted[rows] == label, truth[rows] == label, prevalence)[
        "at_prevalence"
    ]

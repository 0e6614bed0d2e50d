"""All the labels of a label set at once: their scores, and which are mistaken for which."""

from collections.abc import Callable, Iterator

import numpy as np
from markupsafe import Markup

from hateviz.errors import counted
from hateviz.results.scores import Averages, LabelScore
from hateviz.schema import Bools, Task
from hateviz.ui.components import markup, screen
from hateviz.ui.components.markup import bar, h, hinted, joined, link, quiet
from hateviz.ui.components.tables import Cells, table
from hateviz.workspace.scope import Scope
from hateviz.workspace.scores.label_sets import LabelOutcomes, SetOutcomes

_MOST_PAIRS = 10


def _colour(scope: Scope, task: Task) -> str:
    return markup.colour(scope.label_set.index(task))


def chip(scope: Scope, task: Task) -> Markup:
    return markup.named_chip(task.name, _colour(scope, task))


def of_row(scope: Scope, position: int) -> list[Markup]:
    """The labels that a row has, and those that the run gives it."""
    data, tasks = scope.data, scope.label_set

    def chips(labels: dict[Task, int]) -> Markup:
        present = [chip(scope, task) for task, label in labels.items() if label == 1]
        if not (unknown := [task.name for task, label in labels.items() if label < 0]):
            return joined(present or ["none"], " ")
        return joined([*present, quiet(f"not given: {', '.join(unknown)}" if unknown != every else "not given")], " ")

    every = [task.name for task in tasks]
    now, imported = ({task: int(side[task.name][position]) for task in tasks} for side in (data.current, data.imported))
    facts = [h("{} {}", quiet("Labels"), chips(now))]
    if now != imported:
        facts.append(h("{} {}", quiet("were"), chips(imported)))
    said = {t: int(scope.predicted_labels[t.name][position]) for t in tasks if t.name in scope.predicted_labels}
    if any(label >= 0 for label in said.values()):
        facts.append(h("{} {}", quiet("Model"), chips(said)))
    return facts


def toggles(scope: Scope, position: int) -> Iterator[tuple[Markup, Task, int]]:
    """For each label: what a button that changes it says, and the class that it gives."""
    for task in scope.label_set:
        for label, sign in ((1, "+"), (0, "\u2212")):
            if scope.data.current[task.name][position] != label:
                yield h("{} {}", sign, chip(scope, task)), task, label


def _to_rows(scope: Scope, content: object, what: str, rows: Callable[[], Bools]) -> Markup:
    return screen.rows_link(content, scope, f"{what}, in {scope.split}", lambda: np.flatnonzero(rows()))


def scores(scope: Scope, outcomes: SetOutcomes) -> Markup:
    of_set = outcomes.scores

    def label_row(score: LabelScore) -> Cells:
        name, label = score["name"], outcomes.labels[score["name"]]
        (absent, false_alarms), (missed, found) = score["confusion"]

        def count(n: int, what: str, rows: Bools) -> object:
            return _to_rows(label.scope, f"{n:,}", what, lambda: rows) if n else quiet(0)

        def share(value: float, what: str, rows: Bools) -> Markup:
            shown = bar(value, _colour(scope, label.scope.task), f"{value:.2f}")
            return _to_rows(label.scope, shown, what, lambda: rows) if rows.any() else quiet("no rows")

        yield "Label", link(chip(scope, label.scope.task), "errors", {"task": name, "tab": "mistakes"})
        yield "Labelled", count(score["n"], f"Labelled {name}", label.labelled)
        yield "Found", count(found, f"Found {name}", label.found)
        yield "Missed", count(missed, f"Missed {name}", label.missed)
        yield "Wrongly given", count(false_alarms, f"Wrongly given {name}", label.false_alarms)
        yield "Rightly absent", count(absent, f"Rightly not given {name}", label.rightly_absent)
        yield "Precision", share(score["precision"], f"Predicted {name}", label.predicted)
        yield "Recall", share(score["recall"], f"Labelled {name}", label.labelled)
        yield "F1", share(score["f1"], f"Labelled or predicted {name}", label.labelled | label.predicted)

    def average_row(name: str, averages: Averages) -> Cells:
        def share(value: float, what: str, rows: Callable[[LabelOutcomes], Bools]) -> Markup:
            return _to_rows(scope, bar(value, text=f"{value:.2f}"), what, lambda: outcomes.in_any(rows))

        yield "Label", h("<b>{}</b>", hinted(name))
        yield from [("", "")] * 5
        yield "Precision", share(averages["precision"], "Predicted to have any label", lambda label: label.predicted)
        yield "Recall", share(averages["recall"], "With any label", lambda label: label.labelled)
        yield "F1", share(averages["f1"], "Labelled or predicted", lambda label: label.labelled | label.predicted)

    averages = average_row("Micro average", of_set["micro"]), average_row("Macro average", of_set["macro"])
    by_label = table(f"Scores by label, on {scope.split}", [*map(label_row, of_set["labels"]), *averages])
    if of_set["exact_match"] is None:
        return h("{}<p>{}</p>", by_label, quiet(outcomes.caveat))
    share = f"{of_set['exact_match']:.1%}"
    exact = _to_rows(scope, share, "Right on every label", lambda: outcomes.complete & ~outcomes.wrong)
    return h("{}<p>Every label is right on {} of the rows. {}</p>", by_label, exact, quiet(outcomes.caveat))


def mistakes(scope: Scope, outcomes: SetOutcomes) -> Markup:
    rows = f"{counted(outcomes.scores['n'], 'row')} of {scope.split}"
    if not (wrong := int(outcomes.wrong.sum())):
        return h("The run is right on every label in all {}.", rows)
    count = _to_rows(scope, f"{wrong:,}", "Wrong on any label", lambda: outcomes.wrong)
    return h("The run is wrong on at least one label in {} of {}. {}", count, rows, outcomes.summary(scope.split))


def mistaken(scope: Scope, outcomes: SetOutcomes) -> Markup:
    def row(name: str, predicted: str, n: int) -> Cells:
        label = outcomes.labels[name]
        what, rows = f"Missed {name} and wrongly given {predicted}", outcomes.mistaken(name, predicted)
        yield "Missed", chip(scope, label.scope.task)
        yield "Given in its place", chip(scope, outcomes.labels[predicted].scope.task)
        yield "Rows", _to_rows(label.scope, f"{n:,}", what, lambda: rows)
        yield "Share of its misses", _to_rows(label.scope, bar(n / label.missed.sum()), what, lambda: rows)

    if not (pairs := outcomes.scores["mistaken"]):
        return h("<p>{}</p>", quiet("No label is mistaken for another: no row has both a miss and a wrong label."))
    title = "Which labels are mistaken for which"
    if len(pairs) > _MOST_PAIRS:
        title += f": the {_MOST_PAIRS} commonest of {len(pairs):,} pairs"
    return table(title, (row(pair["label"], pair["predicted"], pair["n"]) for pair in pairs[:_MOST_PAIRS]))

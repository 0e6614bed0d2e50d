"""Scores and the confusion matrix."""

from collections.abc import Sequence

import numpy as np
from markupsafe import Markup

from hateviz.analysis.metrics import Metrics
from hateviz.schema import UNLABELLED
from hateviz.ui.components import filters, markup, screen
from hateviz.ui.components.markup import bar, chip, h, joined, link, quiet
from hateviz.ui.components.tables import Cells, table
from hateviz.ui.state import address
from hateviz.workspace.diagnostics.advice import Advice
from hateviz.workspace.scope import Scope
from hateviz.workspace.scores.evaluation import Score, all_tasks

DENSE = 4
_MOST_CLASSES = 30


def advice_list(advice: Sequence[Advice]) -> Markup:
    def item(index: int, step: Advice) -> Markup:
        action = link(step.action, step.page, step.address, "hv-link" if index else "hv-go")
        return h('<li class="{}"><span>{}</span>{}</li>', "" if index else "alarm", step.sentence, action)

    items = joined(item(index, step) for index, step in enumerate(advice))
    return h('<h4>What to look at first</h4><ul class="hv-findings">{}</ul>', items)


def by_split(scope: Scope, scores: Sequence[Score]) -> Markup:
    of_all_tasks = {score.split: all_tasks(scope.at(score.split)) for score in scores}

    def row(score: Score) -> Cells:
        now, to_rows = score.current, {"split": score.split}
        fill = markup.TARGET_COLOUR if score.split == scope.split else markup.SOURCE_COLOUR
        picked = "" if score.representative else quiet(" (picked rows)")
        yield "Split", link(score.split, "errors", to_rows, "hv-link") + picked
        yield "Rows", f"{now.n:,}"
        yield "Macro-F1", link(bar(now.macro_f1, fill, f"{now.macro_f1:.3f}"), "errors", to_rows)
        yield "95% interval", f"{now.ci[0]:.2f} to {now.ci[1]:.2f}"
        if any(other.imported for other in scores):
            yield "On imported labels", f"{score.imported.macro_f1:.3f}" if score.imported else quiet("the same")
        yield "Accuracy", f"{now.accuracy:.1%}"
        if any(of_all_tasks.values()):
            mean, emr = of_all_tasks[score.split].get("mean_macro_f1"), of_all_tasks[score.split].get("emr")
            yield "Mean of all tasks", "" if mean is None else f"{mean:.3f}"
            yield "Exact match", "" if emr is None else f"{emr:.1%}"
        yield "", quiet(score.caveat)

    return table("Scores by split", map(row, scores))


def by_class(scope: Scope, scored: Metrics) -> Markup:
    # The filters would also list rows that are in no score: unlabelled, unpredicted or fitted on.
    filters_fit = np.array_equal(scope.scored, scope.included)

    def to_rows(content: object, by: str, label: int) -> Markup:
        name = scope.task.classes[label]
        if filters_fit:
            return link(content, "errors", {by: name, "show": "all"}, "hv-link")
        rows = scope.scored & ((scope.labels if by == "label" else scope.predictions.predicted) == label)
        title = f"Scored rows of {scope.split}, {'labelled' if by == 'label' else by} {scope.task.title(label)}"
        return screen.rows_link(content, scope, title, np.flatnonzero(rows))

    def row(label: int) -> Cells:
        score, fill, name = scored.per_class[label], markup.colour(label), scope.task.classes[label]
        n, called, nothing = score["n"], score["predicted"], quiet("no rows")
        yield "Class", chip(scope.task, label)
        yield "Labelled", to_rows(f"{n:,}", "label", label)
        yield "Predicted", to_rows(f"{called:,}", "predicted", label)
        yield "Precision", link(bar(score["precision"], fill), "errors", {"predicted": name}) if called else nothing
        yield "Recall", link(bar(score["recall"], fill), "errors", {"label": name}) if n else nothing
        yield "F1", to_rows(bar(score["f1"], fill, f"{score['f1']:.2f}"), "label", label) if n or called else nothing

    return table(f"Scores by class, on {scope.split}", map(row, range(len(scope.task.classes))))


def label_counts(scope: Scope) -> Markup:
    labels = {split: scope.labels[scope.at(split).included] for split in scope.data.splits}

    def row(label: int) -> Cells:
        chosen = {"label": scope.task.classes[label]} if label >= 0 else {"show": "unlabelled"}
        yield "Class", chip(scope.task, label)
        for split, of_split in labels.items():
            n, total = int((of_split == label).sum()), int((of_split >= UNLABELLED).sum())
            count = bar(n / max(total, 1), markup.colour(label), f"{n:,}")
            yield h("{}", split), link(count, "data", {"split": split, "tab": "browse", **chosen})

    first = UNLABELLED if any(UNLABELLED in of_split for of_split in labels.values()) else 0
    return table("Rows by class", map(row, range(first, len(scope.task.classes))))


def matrix(scope: Scope, scored: Metrics) -> Markup:
    """Shaded by the share of each true class; mistakes in red, right answers in grey."""
    classes = scope.task.classes
    shown = sorted(sorted(range(len(classes)), key=lambda label: -scored.per_class[label]["n"])[:_MOST_CLASSES])

    def cell(true: int, called: int) -> Markup:
        n, chosen = scored.confusion[true][called], {"label": classes[true], "predicted": classes[called]}
        share = n / max(scored.per_class[true]["n"], 1)
        is_on = all(address.get(name) == value for name, value in chosen.items())
        changes = filters.only() | ({} if is_on else chosen)
        hue, depth = "128,136,148" if true == called else "200,55,45", 0.05 + 0.45 * share**0.7 if n else 0.02
        count = link(h("{:,}<small>{:.0%} of the row</small>", n, share), None, changes, "on" if is_on else "")
        template = '<td style="background:rgba({},{:.2f})" title="Labelled {}, predicted {}" data-cell="{}-{}">{}</td>'
        return h(template, hue, depth, classes[true], classes[called], true, called, count)

    def row(true: int) -> Markup:
        return h('<tr><th scope="row">{}</th>{}</tr>', chip(scope.task, true), joined(cell(true, c) for c in shown))

    css, width = ("dense", 22) if len(shown) > DENSE else ("", 26)
    head = h('<th scope="row" class="hv-quiet" style="width:{}%">Label \u2193 Predicted \u2192</th>', width)
    head += joined(h('<th scope="col">{}</th>', chip(scope.task, label)) for label in shown)
    title = f"Confusion matrix on {scope.split}"
    if len(shown) < len(classes):
        title += f", for the {_MOST_CLASSES} largest classes"
    template = '<table class="hv-matrix {}"><caption>{}</caption><tr>{}</tr>{}</table>'
    return h(template, css, title, head, joined(map(row, shown)))

"""Scores and the confusion matrix."""

from collections.abc import Sequence

from markupsafe import Markup

from hateviz.analysis.metrics import Evaluation
from hateviz.ui.components import markup
from hateviz.ui.components.markup import bar, chip, h, joined, link, quiet, table
from hateviz.ui.state import address
from hateviz.workspace.diagnostics.advice import Advice
from hateviz.workspace.runs.evaluation import Score, all_tasks
from hateviz.workspace.scope import Scope

DENSE = 4
_MOST_CLASSES = 30


def advice_list(advice: Sequence[Advice]) -> Markup:
    items = (
        h(
            '<li class="{}"><span>{}</span>{}</li>',
            "alarm" if not index else "",
            step.sentence,
            link(step.action, step.page, step.address, "hv-link" if index else "hv-go"),
        )
        for index, step in enumerate(advice)
    )
    return h('<h4>What to look at first</h4><ul class="hv-findings">{}</ul>', joined(items))


def by_split(scope: Scope, scores: Sequence[Score]) -> Markup:
    corrected = any(score.imported for score in scores)
    several = {score.split: all_tasks(scope.at(score.split)) for score in scores}

    def row(score: Score) -> list[object]:
        now = score.current
        to_rows = {"split": score.split}
        tasks = several[score.split]
        return [
            link(score.split, "errors", to_rows, "hv-link"),
            f"{now.n:,}",
            link(
                bar(
                    now.macro_f1,
                    markup.TARGET_COLOUR if score.split == scope.split else markup.SOURCE_COLOUR,
                    f"{now.macro_f1:.3f}",
                ),
                "errors",
                to_rows,
            ),
            f"{now.ci[0]:.2f} to {now.ci[1]:.2f}",
            *([f"{score.imported.macro_f1:.3f}" if score.imported else quiet("the same")] if corrected else []),
            f"{now.accuracy:.1%}",
            *(
                [f"{tasks['mean_macro_f1']:.3f}", "" if tasks["emr"] is None else f"{tasks['emr']:.1%}"]
                if tasks
                else []
            ),
            quiet(score.caveat),
        ]

    extra = ["Mean of all tasks", "Exact match"] if any(several.values()) else []
    return table(
        "Scores by split",
        [
            "Split",
            "Rows",
            "Macro-F1",
            "95% interval",
            *(["On imported labels"] if corrected else []),
            "Accuracy",
            *extra,
            "",
        ],
        map(row, scores),
    )


def by_class(scope: Scope, scored: Evaluation) -> Markup:
    def row(label: int) -> list[object]:
        own, fill = scored.per_class[label], markup.colour(label)
        return [
            chip(scope.task, label),
            link(f"{own.n:,}", "errors", {"label": own.name, "show": "all"}, "hv-link"),
            link(f"{own.predicted:,}", "errors", {"predicted": own.name, "show": "all"}, "hv-link"),
            link(bar(own.precision, fill), "errors", {"predicted": own.name}),
            link(bar(own.recall, fill), "errors", {"label": own.name}),
            link(bar(own.f1, fill, f"{own.f1:.2f}"), "errors", {"label": own.name, "show": "all"}),
        ]

    return table(
        f"Scores by class, on {scope.split}",
        ["Class", "Labelled", "Predicted", "Precision", "Recall", "F1"],
        map(row, range(len(scored.classes))),
    )


def label_counts(scope: Scope) -> Markup:
    labels = range(-1, len(scope.task.classes))
    counts = {
        split: [int((scope.labels[scope.at(split).inside] == label).sum()) for label in labels]
        for split in scope.data.splits
    }

    def cell(split: str, label: int) -> Markup:
        n = counts[split][label + 1]
        wanted = {"label": scope.task.classes[label]} if label >= 0 else {"show": "unlabelled"}
        return link(
            bar(n / max(sum(counts[split]), 1), markup.colour(label), f"{n:,}"),
            "data",
            {"split": split, "tab": "browse", **wanted},
        )

    shown = [label for label in labels if label >= 0 or any(own[0] for own in counts.values())]
    return table(
        "Rows by class",
        ["Class", *(h("{}", split) for split in counts)],
        ([chip(scope.task, label), *(cell(split, label) for split in counts)] for label in shown),
    )


def matrix(scope: Scope, scored: Evaluation) -> Markup:
    """Shaded by the share of each true class; mistakes in red, right answers in grey."""
    classes = scored.classes
    shown = sorted(sorted(range(len(classes)), key=lambda label: -scored.per_class[label].n)[:_MOST_CLASSES])
    dense = len(shown) > DENSE

    def cell(true: int, called: int) -> Markup:
        n = scored.confusion[true][called]
        wanted = {"label": classes[true], "predicted": classes[called]}
        share = n / max(scored.per_class[true].n, 1)
        is_on = all(address.get(name) == value for name, value in wanted.items())
        changes = {"show": None, "page": None, "rows": None, **(dict.fromkeys(wanted) if is_on else wanted)}
        shade = (
            f"rgba({'128,136,148' if true == called else '200,55,45'},{0.05 + 0.45 * share**0.7 if n else 0.02:.2f})"
        )
        content = link(
            h("{}<small>{}</small>", f"{n:,}", f"{share:.0%} of the row"), None, changes, "on" if is_on else ""
        )
        return h(
            '<td style="background:{}" title="Labelled {}, predicted {}" data-cell="{}-{}">{}</td>',
            shade,
            classes[true],
            classes[called],
            true,
            called,
            content,
        )

    head = joined(h('<th scope="col">{}</th>', chip(scope.task, label)) for label in shown)
    body = joined(
        h(
            '<tr><th scope="row">{}</th>{}</tr>',
            chip(scope.task, true),
            joined(cell(true, called) for called in shown),
        )
        for true in shown
    )
    title = f"Confusion matrix on {scope.split}" + (
        f", for the {_MOST_CLASSES} largest classes" if len(shown) < len(classes) else ""
    )
    corner = h(
        '<th scope="row" class="hv-quiet" style="width:{}">Label \u2193 Predicted \u2192</th>',
        "22%" if dense else "26%",
    )
    return h(
        '<table class="hv-matrix {}"><caption>{}</caption><tr>{}{}</tr>{}</table>',
        "dense" if dense else "",
        title,
        corner,
        head,
        body,
    )

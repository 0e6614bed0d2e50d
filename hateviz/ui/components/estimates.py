"""What an audit says of a whole split."""

import numpy as np
from markupsafe import Markup

from hateviz.results.scores import SplitEstimate
from hateviz.schema import Ints
from hateviz.ui.components import markup, screen
from hateviz.ui.components.markup import chip, h, quiet
from hateviz.ui.components.tables import Cells, table
from hateviz.workspace import audits
from hateviz.workspace.scope import Scope


def _ranged(value: float, interval: list[float], fill: str) -> Markup:
    low, high = interval
    template = (
        '<span class="hv-bar hv-estimate"><span><i style="left:{:.1%};width:{:.1%};background:{}"></i>'
        '<u style="left:{:.1%};background:{}"></u></span><b>{:.0%}</b>{}</span>'
    )
    return h(template, low, high - low, fill, value, fill, value, quiet(f"{low:.0%} to {high:.0%}"))


def by_class(scope: Scope, estimate: SplitEstimate) -> None:
    sample = audits.sample_of(scope)
    audited, predicted = sample.labelled if sample else scope.scored, scope.predictions.predicted

    def to_rows(content: object, which: str, label: int, classes: Ints) -> Markup:
        title = f"The audit's rows of {scope.split}, {which} {scope.task.title(label)}"
        return screen.rows_link(content, scope, title, np.flatnonzero(audited & (classes == label)), css="")

    def row(label: int) -> Cells:
        score, fill = estimate["per_class"][label], markup.colour(label)
        precision = to_rows(_ranged(score["precision"], score["precision_ci"], fill), "predicted", label, predicted)
        yield "Class", chip(scope.task, label)
        yield "In the audit", f"{(audited & (scope.labels == label)).sum():,}"
        yield (
            "Share of the split",
            to_rows(_ranged(score["share"], score["share_ci"], fill), "labelled", label, scope.labels),
        )
        yield "Precision", precision if (predicted[scope.rows] == label).any() else quiet("never predicted")
        yield "Recall", to_rows(_ranged(score["recall"], score["recall_ci"], fill), "labelled", label, scope.labels)

    title = f"{estimate['run']} on {estimate['rows']:,} rows of {scope.split}, as the audit estimates it"
    screen.show(table(title, map(row, range(len(scope.task.classes)))), key="estimate")
    screen.note(" ".join(["Ranges are 95% intervals.", *estimate["warnings"]]))


def against(estimate: SplitEstimate) -> None:
    def row() -> Cells:
        other, now = estimate["against"], estimate["macro_f1"]
        yield "Audit labels", f"{estimate['n']:,}"
        yield h("{}", other["run"]), markup.bar(other["macro_f1"], markup.SOURCE_COLOUR, f"{other['macro_f1']:.2f}")
        yield h("{}", estimate["run"]), markup.bar(now, markup.TARGET_COLOUR, f"{now:.2f}")
        yield "Difference", f"{other['delta_macro_f1']:+z.2f}"
        yield "95% interval", f"{other['ci'][0]:+z.2f} to {other['ci'][1]:+z.2f}"

    screen.show(table(f"Macro-F1 on {estimate['rows']:,} rows of {estimate['split']}, estimated", [row()]))
    screen.note(" ".join(estimate["warnings"]))

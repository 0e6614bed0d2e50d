"""The Compare page's sections."""

import numpy as np
from markupsafe import Markup

from hateviz.analysis.comparison import Difference
from hateviz.schema import Bools
from hateviz.ui.components import charts, markup, row_list, screen
from hateviz.ui.components.markup import bar, chip, h, link, quiet, table
from hateviz.ui.state import address
from hateviz.workspace.records import Run
from hateviz.workspace.runs import evaluation
from hateviz.workspace.runs.evaluation import Comparison
from hateviz.workspace.scope import Scope


def choose_other(scope: Scope) -> Scope | None:
    run = scope.require_run()
    others = {
        other.name: other
        for other in scope.storage.runs(scope.data.name)
        if other.id != run.id and scope.task.name in other.class_maps(scope.data)
    }
    if not others:
        return None
    earlier = [name for name, other in others.items() if other.id < run.id]
    usual = run.provenance.parent if run.provenance.parent in others else (earlier or list(others))[-1]
    return scope.by(others[address.select("Against", "against", list(others), usual, width=280)])


def outcome(first: Scope, second: Scope, found: Comparison) -> None:
    names = first.require_run().name, second.require_run().name

    def row(title: str, difference: Difference) -> list[object]:
        scores = (
            bar(score, fill, f"{score:.3f}")
            for score, fill in (
                (difference.first_macro_f1, markup.SOURCE_COLOUR),
                (difference.second_macro_f1, markup.TARGET_COLOUR),
            )
        )
        return [
            title,
            f"{difference.n:,}",
            *scores,
            f"{difference.delta_macro_f1:+z.3f}",
            f"{difference.ci[0]:+z.3f} to {difference.ci[1]:+z.3f}",
            f"{difference.fixed:,}",
            f"{difference.broken:,}",
        ]

    rows = [row("Today's", found.current), *([row("As imported", found.imported)] if found.imported else [])]
    screen.show(
        table(
            f"Macro-F1 on the same rows of {second.split}",
            ["Labels", "Rows", *(h("{}", name) for name in names), "Difference", "95% interval", "Fixed", "Broken"],
            rows,
        )
    )
    screen.note(" ".join(found.caveats))


def _breakdown(scope: Scope, found: Comparison, title: str, groups: list[tuple[Markup, str, Bools]]) -> Markup:
    def row(name: Markup, words: str, rows: Bools) -> list[object]:
        sides = {"Fixed": rows & found.fixed, "Broken": rows & found.broken}
        cells = [
            screen.rows_link(f"{own.sum():,}", scope, f"{kind}: {words}", np.flatnonzero(own)) if own.any() else "0"
            for kind, own in sides.items()
        ]
        return [
            name,
            f"{(rows & found.rows).sum():,}",
            *cells,
            f"{int(sides['Fixed'].sum()) - int(sides['Broken'].sum()):+,}",
        ]

    return table(title, ["", "Rows", "Fixed", "Broken", "Net"], (row(*group) for group in groups))


def by_class(scope: Scope, found: Comparison) -> None:
    groups = [
        (chip(scope.task, label), f"labelled {name}", scope.labels == label)
        for label, name in enumerate(scope.task.classes)
    ]
    screen.show(_breakdown(scope, found, "By label", groups), key="by-class")


def by_slice(first: Scope, second: Scope, found: Comparison) -> None:
    from hateviz.workspace.diagnostics import slices  # slow to import

    with screen.working("slices") as progress:
        weak_slices = slices.slices(first, progress)[:8] + slices.own_slices(first)
    if weak_slices:
        groups = [
            (markup.term(weak.description), weak.description, np.isin(np.arange(len(first.data)), weak.rows))
            for weak in weak_slices
        ]
        screen.show(
            _breakdown(second, found, f"By the weak slices of {first.require_run().name}, and yours", groups),
            key="by-slice",
        )


def changed_rows(scope: Scope, found: Comparison) -> None:
    kind = address.tabs(
        {"fixed": f"Fixed ({found.current.fixed:,})", "broken": f"Broken ({found.current.broken:,})"}, name="moved"
    )
    row_list.paged(
        scope,
        found.fixed if kind == "fixed" else found.broken,
        f"{kind.capitalize()} by {scope.require_run().name}",
        {},
    )


def all_runs(scope: Scope) -> None:
    runs = [run for run in scope.storage.runs(scope.data.name) if scope.task.name in run.class_maps(scope.data)]

    def cell(run: Run, split: str) -> Markup:
        if not (score := evaluation.score(scope.by(run).at(split))):
            return Markup()
        text = (
            f"{score.current.macro_f1:.3f}"
            + ("*" if score.caveat else "")
            + (f" ({score.imported.macro_f1:.3f})" if score.imported else "")
        )
        return h(
            '<span title="{}">{}</span>',
            score.caveat,
            link(text, "errors", {"run": run.name, "split": split}, "hv-link"),
        )

    def row(run: Run) -> list[object]:
        provenance, news = run.provenance, evaluation.staleness(scope.storage, scope.data, run)
        state = f"Out of date: {news}" if news else ""
        recipe = provenance.recipe + (f", adapted to {provenance.adapted_to}" if provenance.adapted_to else "")
        return [
            link(run.name, None, {"run": run.name, "against": None}, "hv-link"),
            recipe,
            provenance.parent or "",
            f"{provenance.label_version:,}",
            f"{provenance.labels_spent:,}",
            *(cell(run, split) for split in scope.data.splits),
            quiet(state),
        ]

    header = [
        "Run",
        "Recipe",
        "Parent",
        "Label version",
        "Labels spent",
        *(h("{}", split) for split in scope.data.splits),
        "",
    ]
    screen.show(table("Macro-F1 of every run", header, map(row, runs)), key="runs")
    screen.note("* has a caveat: point at it. In brackets: on the imported labels.")


def learning_curve(scope: Scope) -> None:
    points = evaluation.lineage_scores(scope)
    if len({spent for _, spent, _ in points}) > 1:
        names, spent, scores = zip(*points, strict=True)
        line = charts.line("", spent, scores, markup.TARGET_COLOUR, text=list(map(charts.label, names)))
        charts.draw(
            "spent",
            f"This run and its ancestors, on {scope.split}",
            "Labels spent",
            "Macro-F1",
            [line],
            280,
            {"y": {"range": [min(scores) - 0.02, max(scores) + 0.02]}},
        )

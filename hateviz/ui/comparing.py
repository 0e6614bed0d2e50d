"""The Compare page's sections."""

import numpy as np
from markupsafe import Markup

from hateviz.analysis.comparison import Difference
from hateviz.schema import Bools
from hateviz.store.runs import Run
from hateviz.ui import address, charts, markup, rowlist, screen
from hateviz.ui.markup import bar, chip, h, link, quiet, table
from hateviz.workspace import scoring
from hateviz.workspace.scoring import Comparison
from hateviz.workspace.view import View


def choose_other(view: View) -> View | None:
    run = view.needing_run()
    others = {
        other.name: other
        for other in view.home.runs(view.data.name)
        if other.id != run.id and view.task.name in other.routes(view.data)
    }
    if not others:
        return None
    earlier = [name for name, other in others.items() if other.id < run.id]
    usual = run.origin.parent if run.origin.parent in others else (earlier or list(others))[-1]
    return view.by(others[address.select("Against", "against", list(others), usual, width=280)])


def outcome(first: View, second: View, found: Comparison) -> None:
    names = first.needing_run().name, second.needing_run().name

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
    screen.note(" ".join(found.marks))


def _breakdown(view: View, found: Comparison, title: str, groups: list[tuple[Markup, str, Bools]]) -> Markup:
    def row(name: Markup, words: str, rows: Bools) -> list[object]:
        sides = {"Fixed": rows & found.fixed, "Broken": rows & found.broken}
        cells = [
            screen.rows_link(f"{own.sum():,}", view, f"{kind}: {words}", np.flatnonzero(own)) if own.any() else "0"
            for kind, own in sides.items()
        ]
        return [
            name,
            f"{(rows & found.rows).sum():,}",
            *cells,
            f"{int(sides['Fixed'].sum()) - int(sides['Broken'].sum()):+,}",
        ]

    return table(title, ["", "Rows", "Fixed", "Broken", "Net"], (row(*group) for group in groups))


def by_class(view: View, found: Comparison) -> None:
    groups = [
        (chip(view.task, label), f"labelled {name}", view.labels == label)
        for label, name in enumerate(view.task.classes)
    ]
    screen.show(_breakdown(view, found, "By label", groups), key="by-class")


def by_slice(first: View, second: View, found: Comparison) -> None:
    from hateviz.workspace import weaknesses  # slow to import

    with screen.working("slices") as progress:
        slices = weaknesses.slices(first, progress)[:8] + weaknesses.own_slices(first)
    if slices:
        groups = [
            (markup.term(weak.description), weak.description, np.isin(np.arange(len(first.data)), weak.rows))
            for weak in slices
        ]
        screen.show(
            _breakdown(second, found, f"By the weak slices of {first.needing_run().name}, and yours", groups),
            key="by-slice",
        )


def changed_rows(view: View, found: Comparison) -> None:
    kind = address.tabs(
        {"fixed": f"Fixed ({found.current.fixed:,})", "broken": f"Broken ({found.current.broken:,})"}, name="moved"
    )
    rowlist.paged(
        view, found.fixed if kind == "fixed" else found.broken, f"{kind.capitalize()} by {view.needing_run().name}", {}
    )


def all_runs(view: View) -> None:
    runs = [run for run in view.home.runs(view.data.name) if view.task.name in run.routes(view.data)]

    def cell(run: Run, split: str) -> Markup:
        if not (score := scoring.score(view.by(run).at(split))):
            return Markup()
        text = (
            f"{score.current.macro_f1:.3f}"
            + ("*" if score.mark else "")
            + (f" ({score.imported.macro_f1:.3f})" if score.imported else "")
        )
        return h(
            '<span title="{}">{}</span>', score.mark, link(text, "errors", {"run": run.name, "split": split}, "hv-link")
        )

    def row(run: Run) -> list[object]:
        origin, news = run.origin, scoring.staleness(view.home, view.data, run)
        state = f"Out of date: {news}" if news else ""
        recipe = origin.recipe + (f", adapted to {origin.adapted_to}" if origin.adapted_to else "")
        return [
            link(run.name, None, {"run": run.name, "against": None}, "hv-link"),
            recipe,
            origin.parent or "",
            f"{origin.label_version:,}",
            f"{origin.labels_spent:,}",
            *(cell(run, split) for split in view.data.splits),
            quiet(state),
        ]

    header = [
        "Run",
        "Recipe",
        "Parent",
        "Label version",
        "Labels spent",
        *(h("{}", split) for split in view.data.splits),
        "",
    ]
    screen.show(table("Macro-F1 of every run", header, map(row, runs)), key="runs")
    screen.note("* has a caveat: point at it. In brackets: on the imported labels.")


def learning_curve(view: View) -> None:
    points = scoring.lineage_scores(view)
    if len({spent for _, spent, _ in points}) > 1:
        names, spent, scores = zip(*points, strict=True)
        line = charts.line("", spent, scores, markup.TARGET_COLOUR, text=list(map(charts.label, names)))
        charts.draw(
            "spent",
            f"This run and its ancestors, on {view.split}",
            "Labels spent",
            "Macro-F1",
            [line],
            280,
            {"y": {"range": [min(scores) - 0.02, max(scores) + 0.02]}},
        )

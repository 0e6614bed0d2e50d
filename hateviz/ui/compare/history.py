"""Every run of a dataset, and how one run's line has fared."""

from markupsafe import Markup

from hateviz.ui.components import charts, markup, screen
from hateviz.ui.components.markup import h, link, quiet
from hateviz.ui.components.tables import Cells, table
from hateviz.workspace.records import Run
from hateviz.workspace.runs.staleness import staleness
from hateviz.workspace.scope import Scope
from hateviz.workspace.scores import comparison, estimation, evaluation


def _score(scope: Scope) -> Markup:
    if not (score := evaluation.score(scope)):
        return Markup()
    if not score.representative and (estimate := estimation.if_audited(scope)):
        place = {"run": estimate["run"], "split": scope.split}
        about = link(f"about {estimate['macro_f1']:.2f}*", "overview", place, "hv-link")
        return h('<span title="{}">{}</span>', estimation.in_words(estimate), about)
    imported = f" ({score.imported.macro_f1:.3f})" if score.imported else ""
    text = f"{score.current.macro_f1:.3f}{'*' if score.caveat else ''}{imported}"
    place = {"run": scope.require_run().name, "split": scope.split}
    return h('<span title="{}">{}</span>', score.caveat, link(text, "errors", place, "hv-link"))


def all_runs(scope: Scope) -> None:
    def row(run: Run) -> Cells:
        provenance, news = run.provenance, staleness(scope.storage, scope.data, run)
        yield "Run", link(run.name, None, {"run": run.name, "against": None}, "hv-link")
        yield "Recipe", provenance.recipe + (f", adapted to {provenance.adapted_to}" if provenance.adapted_to else "")
        yield "Parent", provenance.parent or ""
        yield "Label version", f"{provenance.label_version:,}"
        yield "Labels spent", f"{provenance.labels_spent:,}"
        yield from ((h("{}", split), _score(scope.by(run).at(split))) for split in scope.data.splits)
        yield "", quiet(news and f"Out of date: {news}")

    screen.show(table("Macro-F1 of every run", map(row, scope.runs_of_task())), key="runs")
    screen.note("* has a caveat: point at it. In brackets: on the imported labels.")


def learning_curve(scope: Scope) -> None:
    lineage = comparison.lineage(scope) if scope.representative else []
    if len({generation.labels_spent for generation in lineage}) > 1:
        names, spent, scores = zip(*lineage, strict=True)
        line = charts.line("", spent, scores, markup.TARGET_COLOUR, text=list(map(charts.label, names)))
        axes = {"y": {"range": [min(scores) - 0.02, max(scores) + 0.02]}}
        charts.draw(
            "spent", f"This run and its ancestors, on {scope.split}", "Labels spent", "Macro-F1", [line], 280, axes
        )

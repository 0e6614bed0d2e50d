"""One offline HTML file about a run, for a colleague."""

from collections import Counter
from datetime import date
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
from markupsafe import Markup

from hateviz.analysis.shift.costs import CAUSES
from hateviz.analysis.shift.summary import summarise
from hateviz.errors import HatevizError
from hateviz.explain import figure
from hateviz.progress import SILENT, Progress
from hateviz.schema import DEV, TRAIN
from hateviz.workspace.datasets import browsing
from hateviz.workspace.diagnostics import advice, explanations, shift, slices
from hateviz.workspace.runs.evaluation import score, scores
from hateviz.workspace.scope import Scope

_EXAMPLES, _CHANGES = 6, 30


def _diagnosis(scope: Scope, with_text: bool, progress: Progress) -> dict[str, Any]:
    source = next((split for split in (TRAIN, DEV) if split in scope.data.splits and split != scope.split), None)
    if source is None or scope.split == TRAIN:
        return {}
    found = shift.diagnosis(shift.Pair(scope.at(source), scope), progress)
    return {"shift": found, "findings": summarise(found, with_terms=with_text), "causes": CAUSES}


def _examples(scope: Scope) -> list[tuple[browsing.RowSummary, Markup | None]]:
    """The most confident mistakes."""
    row_summaries = browsing.row_summaries(
        scope, browsing.ordered(scope, browsing.matching(scope, browsing.Filter(browsing.WRONG)), _EXAMPLES)
    )
    if not scope.require_run().provenance.checkpoint:
        return [(row, None) for row in row_summaries]
    return [
        (row, Markup(figure.rows_html(explanations.explain(scope, row.text, explanations.offered(scope)[:1]))))
        for row in row_summaries
    ]


def render(scope: Scope, with_text: bool = True, progress: Progress = SILENT) -> str:
    if not (own := score(scope)):
        raise HatevizError(f"The run has no score on {scope.split} to report. Choose a labelled split with --split.")
    changed = np.flatnonzero(scope.labels != scope.imported)
    context = _diagnosis(scope, with_text, progress.between(0, 0.6))
    weak = slices.slices(scope, progress.between(0.6, 0.8)) + slices.own_slices(scope)
    progress(0.8, "Explaining examples")
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent), autoescape=True, undefined=jinja2.StrictUndefined
    )
    return environment.get_template("report.html").render(
        {"shift": None} | context,
        scope=scope,
        today=date.today().isoformat(),
        with_text=with_text,
        style=Markup(figure.STYLE),
        headline=advice.headline(scope),
        scores=scores(scope),
        own=own.current,
        slices=weak,
        examples=_examples(scope) if with_text else [],
        moves=Counter(
            zip(
                map(scope.data.split_at, changed.tolist()),
                scope.imported[changed].tolist(),
                scope.labels[changed].tolist(),
                strict=True,
            )
        ).most_common(),
        changes=browsing.row_summaries(scope, changed[:_CHANGES]) if with_text else [],
    )

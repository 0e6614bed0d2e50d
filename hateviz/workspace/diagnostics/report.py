"""One offline HTML file about a run, for a colleague."""

from collections import Counter
from collections.abc import Iterator
from datetime import date
from pathlib import Path

import jinja2
import numpy as np
from markupsafe import Markup

from hateviz.analysis.shift.costs import CAUSES
from hateviz.analysis.shift.summary import summarise
from hateviz.errors import HatevizError
from hateviz.explain import figure
from hateviz.naming import option
from hateviz.progress import SILENT, Progress
from hateviz.schema import DEV, TRAIN
from hateviz.text.languages import LEFT_TO_RIGHT_PIECE, direction, with_quotes_isolated
from hateviz.workspace.connections.connection import is_connected
from hateviz.workspace.datasets import browsing
from hateviz.workspace.diagnostics import advice, explanations, shift, slices
from hateviz.workspace.fairness import documents
from hateviz.workspace.labels.annotators import measure_agreement
from hateviz.workspace.runs import ignored_terms
from hateviz.workspace.runs.fingerprints import fingerprints
from hateviz.workspace.runs.staleness import out_of_date
from hateviz.workspace.scope import Scope
from hateviz.workspace.scores import against_votes, estimation, label_sets
from hateviz.workspace.scores.evaluation import score, scores
from hateviz.workspace.votes import BANDS

_EXAMPLES, _CHANGES = 6, 30


def _pair(scope: Scope) -> shift.Pair | None:
    source = next((split for split in (TRAIN, DEV) if split in scope.data.splits and split != scope.split), None)
    return shift.Pair(scope.at(source), scope) if source and scope.split != TRAIN else None


def _examples(scope: Scope) -> Iterator[tuple[browsing.RowSummary, Markup | None]]:
    """The most confident mistakes, explained where the run has a model that costs nothing to ask."""
    for row in browsing.row_summaries(scope, browsing.ordered(scope, scope.wrong, _EXAMPLES)):
        if explanations.can_explain(scope) and not is_connected(scope.require_run()):
            best = explanations.available_methods(scope)[:1]
            yield row, figure.attributions_html(explanations.explain(scope, row.in_context, best))
        else:
            yield row, None


def render(scope: Scope, with_text: bool = True, progress: Progress = SILENT) -> str:
    if not (scored := score(scope)):
        fix = f"Choose a labelled split with {option('split')}."
        raise HatevizError(f"The run has no score on {scope.split} to report. {fix}")
    changed = np.flatnonzero(scope.labels != scope.imported)
    moves = Counter((scope.data.split_at(at), scope.imported[at], scope.labels[at]) for at in changed.tolist())
    diagnosis = shift.diagnosis(pair, progress.between(0, 0.6)) if (pair := _pair(scope)) else None
    weak = slices.weak_slices(scope, progress.between(0.6, 0.75)) + slices.saved_slices(scope)
    fairness, voted = documents.section(scope, with_text, progress.between(0.75, 0.8)), against_votes.measure(scope)
    progress(0.8, "Explaining examples")
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
    environment.filters |= {
        "direction": direction,
        "pieces": LEFT_TO_RIGHT_PIECE.split,
        "isolated": with_quotes_isolated,
    }
    source = Path(__file__).with_suffix(".html").read_text(encoding="utf-8")
    return environment.from_string(source).render(
        scope=scope,
        today=date.today().isoformat(),
        with_text=with_text,
        ignored=ignored_terms.in_words(ignored_terms.terms_of(scope.require_run()), with_text),
        reads_context=scope.reads_context,
        style=Markup(figure.STYLE),
        headline=advice.headline(scope),
        out_of_date=out_of_date(scope.storage, scope.data, scope.require_run()),
        fingerprints=fingerprints(scope.storage, scope.data, scope.require_run()).sentence,
        scores=scores(scope),
        estimates=list(filter(None, (estimation.if_audited(scope.at(split)) for split in scope.data.splits))),
        in_words=estimation.in_words,
        metrics=scored.current,
        label_set=label_sets.outcomes(scope),
        voted=voted,
        agreement=measure_agreement(scope) if voted else None,
        bands=BANDS,
        fairness=fairness,
        shift=diagnosis,
        findings=summarise(diagnosis, with_text) if diagnosis else [],
        shift_warnings=shift.warnings(pair, diagnosis) if pair and diagnosis else [],
        causes=CAUSES,
        slices=weak,
        examples=list(_examples(scope)) if with_text else [],
        moves=moves.most_common(),
        changes=browsing.row_summaries(scope, changed[:_CHANGES]) if with_text else [],
    )

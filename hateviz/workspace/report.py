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
from hateviz.workspace import advice, browsing, explaining, shifting, weaknesses
from hateviz.workspace.scoring import score, scores
from hateviz.workspace.view import View

_EXAMPLES, _CHANGES = 6, 30


def _diagnosis(view: View, with_text: bool, progress: Progress) -> dict[str, Any]:
    source = next((split for split in (TRAIN, DEV) if split in view.data.splits and split != view.split), None)
    if source is None or view.split == TRAIN:
        return {}
    found = shifting.diagnosis(shifting.Pair(view.at(source), view), progress)
    return {"shift": found, "findings": summarise(found, with_terms=with_text), "causes": CAUSES}


def _examples(view: View) -> list[tuple[browsing.Card, Markup | None]]:
    """The most confident mistakes."""
    cards = browsing.cards(
        view, browsing.ordered(view, browsing.matching(view, browsing.Filter(browsing.WRONG)), _EXAMPLES)
    )
    if not view.needing_run().origin.checkpoint:
        return [(card, None) for card in cards]
    return [
        (card, Markup(figure.rows_html(explaining.explain(view, card.text, explaining.offered(view)[:1]))))
        for card in cards
    ]


def render(view: View, with_text: bool = True, progress: Progress = SILENT) -> str:
    if not (own := score(view)):
        raise HatevizError(f"The run has no score on {view.split} to report. Choose a labelled split with --split.")
    changed = np.flatnonzero(view.labels != view.imported)
    context = _diagnosis(view, with_text, progress.between(0, 0.6))
    weak = weaknesses.slices(view, progress.between(0.6, 0.8)) + weaknesses.own_slices(view)
    progress(0.8, "Explaining examples")
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent), autoescape=True, undefined=jinja2.StrictUndefined
    )
    return environment.get_template("report.html").render(
        {"shift": None} | context,
        view=view,
        today=date.today().isoformat(),
        with_text=with_text,
        style=Markup(figure.STYLE),
        headline=advice.headline(view),
        scores=scores(view),
        own=own.current,
        slices=weak,
        examples=_examples(view) if with_text else [],
        moves=Counter(
            zip(
                map(view.data.split_at, changed.tolist()),
                view.imported[changed].tolist(),
                view.labels[changed].tolist(),
                strict=True,
            )
        ).most_common(),
        changes=browsing.cards(view, changed[:_CHANGES]) if with_text else [],
    )

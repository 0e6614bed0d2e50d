"""A row's votes, and a run against them. Without votes, nothing is drawn."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from markupsafe import Markup

from hateviz.errors import counted
from hateviz.results.scores import AgreementScore
from hateviz.schema import Task
from hateviz.ui.components import filters, markup, screen
from hateviz.ui.components.markup import bar, chip, h, joined, link, quiet
from hateviz.ui.components.tables import Cells, table
from hateviz.workspace.datasets import browsing
from hateviz.workspace.scope import Scope
from hateviz.workspace.scores import against_votes
from hateviz.workspace.votes import BANDS, UNANIMOUS, Tally, tallies_of


def tallies(task: Task, of_row: Sequence[Tally]) -> Markup:
    template = '<span title="{}">{} for {}</span>'
    each = (h(template, tally.voters, tally.amount, chip(task, tally.label)) for tally in of_row)
    return h("{} {}", quiet("Votes"), joined(each, ", ")) if of_row else Markup()


def voters(task: Task, of_row: Sequence[Tally]) -> str:
    return " ".join(f"{task.title(tally.label)}: {tally.voters}." for tally in of_row if tally.names)


def in_words(scope: Scope, tasks: Sequence[Task], rows: Sequence[int]) -> dict[int, str]:
    """By row. In a label set, only the labels that somebody gave are named."""
    lines = defaultdict[int, list[str]](list)
    for task in tasks:
        for row, of_row in tallies_of(scope.storage, scope.data, task, rows).items():
            if of_row and (not task.label_set or any(tally.label for tally in of_row)):
                each = (f"{t.amount} for {task.title(t.label)}" + f" ({t.voters})" * bool(t.names) for t in of_row)
                lines[row].append(", ".join(each))
    return {row: f"Votes: {'; '.join(said)}." for row, said in lines.items()}


def clear_mistakes(scope: Scope) -> None:
    if not (measured := against_votes.measure(scope)) or not (agreed := measured.by_band.get(UNANIMOUS)):
        return
    disputed = sum(band["wrong"] for band in measured.by_band.values()) - agreed["wrong"]
    sentence = (
        f"It is wrong on {agreed['wrong']:,} of the {counted(agreed['n'], 'row')} where everybody agreed, "
        f"and on {disputed:,} where they did not."
    )
    changes = filters.only(browsing.WRONG) | {"agreed": UNANIMOUS}
    screen.next_step(sentence, "Wrong where everybody agreed", None, changes)


def by_agreement(scope: Scope) -> None:
    if not (measured := against_votes.measure(scope)) or not measured.by_band:
        return

    def row(band: str, score: AgreementScore) -> Cells:
        rows = f"{score['n']:,}"
        if np.array_equal(scope.evaluated, scope.included):
            rows = link(rows, None, filters.only(browsing.EVERY) | {"agreed": band}, "hv-link")
        else:  # the filter would list rows that are in no score too
            listed = browsing.matching(scope, browsing.Filter(agreed=band)) & scope.evaluated
            rows = screen.rows_link(rows, scope, f"Scored rows where {BANDS[band].title}", np.flatnonzero(listed))
        yield "Votes for the label", BANDS[band].title.capitalize()
        yield "Rows", rows
        yield "Wrong", link(f"{score['wrong']:,}", None, filters.only(browsing.WRONG) | {"agreed": band}, "hv-link")
        yield "Macro-F1", f"{score['macro_f1']:.3f}"

    screen.show(table("By agreement", (row(*entry) for entry in measured.by_band.items())), key="by-agreement")
    if rest := int(scope.scored.sum()) - sum(score["n"] for score in measured.by_band.values()):
        screen.note(f"This leaves out {counted(rest, 'row')} with fewer than two votes.")


def human_ceiling(scope: Scope) -> None:
    if not (measured := against_votes.measure(scope)) or not (ceiling := measured.ceiling):
        return
    title = f"Rows of {scope.split} with several votes"
    rows = screen.rows_link(f"{ceiling['n']:,}", scope, title, np.flatnonzero(measured.ceiling_rows))
    lines = [
        ["One annotator", rows, bar(ceiling["annotator"], markup.SOURCE_COLOUR, f"{ceiling['annotator']:.3f}")],
        [scope.require_run().name, rows, bar(ceiling["run"], markup.TARGET_COLOUR, f"{ceiling['run']:.3f}")],
    ]
    method = (
        "Each vote is set aside in turn, and both it and the run are scored against the majority of the other votes. "
        "One annotator is noisy, so a good run can pass this mark."
    )
    caption = f"The human ceiling, on {scope.split}"
    scores = markup.table(caption, ["Against the other annotators", "Rows", "Macro-F1"], lines)
    screen.show(h('{}<p class="hv-quiet">{}</p>', scores, method), key="ceiling")

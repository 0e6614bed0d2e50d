"""The Shift page's shortcuts: what predicts a class in train, and marking and ignoring it."""

from functools import partial

import numpy as np
import streamlit as st
from markupsafe import Markup

from hateviz.analysis.shortcuts.ranking import MOST_SHORTCUTS, Shortcut
from hateviz.errors import counted, quoted
from hateviz.ui.components import calls, job_status, markup, row_list, screen
from hateviz.ui.components.markup import bar, chip, h, joined, link, quiet
from hateviz.ui.components.tables import Cells, table
from hateviz.ui.state import address
from hateviz.ui.train import retrain_form
from hateviz.workspace import term_marks
from hateviz.workspace.diagnostics import shortcuts
from hateviz.workspace.diagnostics.shortcuts import Reliance
from hateviz.workspace.runs import ignored_terms, retraining
from hateviz.workspace.runs.registry import next_run_name
from hateviz.workspace.scope import Scope
from hateviz.workspace.term_marks import FAIR, SHORTCUT

_FIRST_SHOWN = 10
_RELIANCE = h(
    '<abbr title="{}">Reliance</abbr>',
    "How far the run's probability of the class rises when the term is added to texts of other classes.",
)
_ADVICE = (
    "An insult predicts its class too, and is no shortcut. Only you can tell for sure: read a term's rows, and ask "
    "whether a text of another class could have it."
)


def _mark_button(scope: Scope, title: str, terms: list[str], mark: str) -> Markup:
    return markup.button(title, {"do": "mark", "dataset": scope.data.name, "terms": terms, "mark": mark})


def _verdict(scope: Scope, shortcut: Shortcut, mark: str) -> Markup:
    terms = [shortcut.term, *shortcut.comes_with]
    if mark:
        parts = [h("<b>{}</b>", mark.capitalize()), _mark_button(scope, "Undo", terms, "")]
    else:
        choices = (SHORTCUT, FAIR) if shortcut.is_term else (FAIR,)  # only a term can be ignored
        parts = [_mark_button(scope, choice.capitalize(), terms, choice) for choice in choices]
    return h('<span class="hv-actions" style="white-space:nowrap">{}</span>', joined(parts, " "))


def _row(scope: Scope, shortcut: Shortcut, mark: str, reliances: dict[str, Reliance | None], is_open: bool) -> Cells:
    place = {"term": shortcut.term, "page": None, "only": None}
    name = h("<b>{}</b>" if is_open else "{}", markup.term(shortcut.term))
    twins = h(", with {}", joined(map(markup.term, shortcut.comes_with[:3]), ", ")) if shortcut.comes_with else ""
    doubt = h("<br>{}", quiet(h('May be fair: <span class="hv-quotes">{}</span>.', "; ".join(shortcut.doubts))))
    about = quiet(h("{}{}", shortcut.kind, twins))
    yield "Riskiest first", h("{} {}{}", link(name, None, place, "hv-link"), about, doubt if shortcut.doubts else "")
    yield "Class", chip(scope.task, shortcut.label)
    share = bar(shortcut.rate, markup.colour(shortcut.label), f"{shortcut.rate:.0%} of {len(shortcut.rows):,}")
    yield "Rows with that class", link(share, None, place)
    yield "Other rows", f"{shortcut.usual_rate:.0%}"
    if reliances:
        known = reliances.get(shortcut.term)
        yield _RELIANCE, bar(known.rise, markup.ERROR_COLOUR, f"{known.rise:+z.2f}") if known else quiet("not a term")
    yield "Your mark", _verdict(scope, shortcut, mark)


def _marked(scope: Scope, mark: str, title: str) -> Markup:
    def one(term: str) -> Markup:
        action = {"do": "mark", "dataset": scope.data.name, "terms": [term], "mark": ""}
        return markup.button(h("{} \u00d7", markup.term(term)), action, title="Take this mark back")

    terms = term_marks.marked(scope.storage, scope.data, mark)
    return h('<p class="hv-actions">{} {}</p>', quiet(title), joined(map(one, terms), " ")) if terms else Markup()


def _fix(scope: Scope) -> None:
    """`scope` is at the split on which the two runs will be compared."""
    screen.show(_marked(scope, SHORTCUT, "Marked as shortcuts") + _marked(scope, FAIR, "Marked fair"), key="marks")
    if not (terms := term_marks.marked(scope.storage, scope.data, SHORTCUT)):
        return
    if (run := scope.run) is None or not retraining.has_recipe(run):
        place = {"tab": "train", "ignore": ignored_terms.MARKED}
        screen.next_step("Only a run of a recipe can ignore terms.", "Train one that ignores these", "train", place)
    elif new := ignored_terms.not_yet_ignored(run.provenance.settings, terms):
        name = next_run_name(scope.storage, run.name)
        start = partial(retrain_form.retrain, scope, name, None, ignore=new)
        label = f"Retrain ignoring {'this term' if len(new) == 1 else f'these {len(new)} terms'}"
        screen.action(label, start, on=(name, new), type="primary", key="retrain-ignoring")
    else:
        screen.note(f"{quoted(run.name)} ignores all of them.")


def _rows(scope: Scope, shortcut: Shortcut) -> None:
    matches = np.zeros(len(scope.data), dtype=bool)
    matches[shortcut.rows] = True
    exceptions = matches & (scope.labels != shortcut.label)
    title, other = f"Rows of {scope.split} {shortcuts.condition(shortcut)}", Markup()
    if address.get("only") and exceptions.any():
        matches, title = exceptions, f"{title} and another class"
        other = link("Show all", None, {"only": None, "page": None}, "hv-link")
    elif exceptions.any():
        label = f"Only the {counted(int(exceptions.sum()), 'row')} of another class"
        other = link(label, None, {"only": "others", "page": None}, "hv-link")
    to_step_through = {"split": scope.split, "show": "all", "search": shortcut.term if shortcut.is_term else None}
    row_list.paged(scope, matches, title, to_step_through, other)


def draw(in_view: Scope) -> None:
    scope = shortcuts.training_scope(in_view)
    if cause := shortcuts.missing_labels(scope):
        screen.next_step(cause, "Label some", "relabel", {"split": scope.split, "queue": "unlabelled"})
        return
    with screen.working("shortcuts") as progress:
        every = shortcuts.with_marks(scope, shortcuts.find(scope, progress), MOST_SHORTCUTS)
    if not every:
        rows = counted(len(shortcuts.labelled_rows(scope)), "labelled row")
        screen.lead(f"In the {rows} of {scope.split}, nothing predicts a class by more than chance would explain.")
        return
    at = next((at for at, (shortcut, _) in enumerate(every) if shortcut.term == address.get("term")), 0)
    shown, chosen = every[: max(address.number("most", _FIRST_SHOWN), at + 1)], every[at][0]
    lead, listed = st.container(), [shortcut for shortcut, _ in shown]
    job_status.jobs(job_status.trains_on(scope.data.name))
    measure = partial(shortcuts.reliances, scope, listed)
    measured = calls.on_request(measure, "reliance") if shortcuts.can_try(scope) else None
    reliances = dict(zip((shortcut.term for shortcut in listed), measured or (), strict=False))
    with lead:
        sentence = shortcuts.in_words(scope, chosen, reliances.get(chosen.term))
        screen.lead(h('<span class="hv-quotes">{}</span>', sentence))
        screen.note(" ".join([_ADVICE, *shortcuts.caveats(scope)]))
    rows_of_table = (_row(scope, shortcut, mark, reliances, shortcut is chosen) for shortcut, mark in shown)
    more = link("Show more", None, {"most": len(shown) + 2 * _FIRST_SHOWN}, "hv-link") if shown != every else ""
    screen.show(h("{}{}", table(f"What predicts a class in {scope.split}", rows_of_table), more), key="shortcuts")
    _fix(in_view)
    _rows(scope, chosen)

"""Explanations over a split."""

import streamlit as st
from markupsafe import Markup

from hateviz.explain import survey
from hateviz.explain.results import METHODS
from hateviz.ui.components import job_status, markup, screen
from hateviz.ui.components.markup import bar, chip, h, joined, link, table
from hateviz.ui.state import address
from hateviz.workspace.diagnostics import explanations
from hateviz.workspace.scope import Scope

_OUTCOMES = {
    survey.PREDICTED: "What drives this class",
    survey.FALSE_POSITIVE: "What makes the run say it wrongly",
    survey.FALSE_NEGATIVE: "What makes the run miss it",
}


def _title(method: str) -> str:
    return METHODS[method].title if method in METHODS else method.capitalize()


def _trust(found: survey.Survey) -> None:
    by_method = {measured.method: measured for measured in found.measured}
    if by_method:
        best, chance = by_method[found.best], by_method[survey.RANDOM]
        screen.lead(
            f"Trust {_title(found.best).lower()} most for this run: deleting its top words lowers the probability by "
            f"{best.comprehensiveness:.2f}, against {chance.comprehensiveness:.2f} for random words."
        )
    left, right = st.columns(2, gap="large")
    with left:
        ranked = sorted(found.measured, key=lambda measured: -measured.comprehensiveness)
        rows = (
            [
                _title(m.method),
                bar(m.comprehensiveness, markup.TARGET_COLOUR, f"{m.comprehensiveness:.2f}"),
                f"{m.sufficiency:+z.2f}",
            ]
            for m in ranked
        )
        screen.show(
            table(
                f"Each method on {found.n_measured} random rows", ["Method", "Comprehensiveness", "Sufficiency"], rows
            )
        )
    with right:
        pairs = (
            [f"{_title(pair.first)} and {_title(pair.second).lower()}", bar(pair.shared)] for pair in found.agreements
        )
        screen.show(table("How far the methods agree", ["Pair", "Top words in common"], pairs))


def _drivers(scope: Scope, found: survey.Survey) -> None:
    task = scope.task
    with st.container(horizontal=True):
        label = task.index(address.select("Class", "class", task.classes, task.classes[-1], width=240))
        kind = address.select(
            "Terms",
            "kind",
            ["word", "hashtag", "emoji"],
            format_func={"word": "Words", "hashtag": "Hashtags", "emoji": "Emoji"}.get,
            width=160,
        )
    for column, (outcome, title) in zip(st.columns(3, gap="large"), _OUTCOMES.items(), strict=True):
        terms = [
            term
            for group in found.drivers
            if (group.label, group.outcome) == (label, outcome)
            for term in group.terms
            if term.kind == kind
        ]
        wanted = {
            "label" if outcome == survey.FALSE_NEGATIVE else "predicted": task.classes[label],
            "show": "all" if outcome == survey.PREDICTED else "errors",
        }
        rows = (
            [
                link(markup.term(term.term), "errors", {"term": term.term, **wanted}, "hv-link"),
                term.n,
                bar(term.weight / terms[0].weight, markup.colour(label), f"{term.weight:.1f}"),
            ]
            for term in terms
        )
        with column:
            screen.show(
                table(title, ["Term", "Rows", "Total score"], rows)
                if terms
                else h("<h4>{}</h4>{}", title, markup.quiet("Nothing in this sample.")),
                key=f"drivers-{outcome}",
            )
    screen.note(f"By {_title(found.best).lower()}, added up over {found.n} random rows.")


def _capsules(scope: Scope, found: survey.Survey) -> Markup:
    def row(number: int, capsule: survey.CapsuleProfile) -> list[object]:
        label = max(range(len(capsule.effects)), key=capsule.effects.__getitem__)
        terms = h(
            '<div class="hv-terms">{}</div>',
            joined(link(markup.term(term), "errors", {"term": term}) for term in capsule.terms),
        )
        rows = screen.rows_link("Its top texts", scope, f"Texts on which capsule {number} fires most", capsule.rows)
        return [number, terms, h("{} {}", chip(scope.task, label), f"{capsule.effects[label]:+z.3f}"), rows]

    return table(
        "What each capsule has learned",
        ["Capsule", "Words most coupled to it", "Supports most", ""],
        (row(*item) for item in enumerate(found.capsules, 1)),
    )


def _emoji(scope: Scope) -> None:
    if found := explanations.top_emoji(scope):

        def counts(label: int) -> Markup:
            wanted = {"label": scope.task.classes[label], "show": "all"}
            return h(
                '<div class="hv-terms">{}</div>',
                joined(link(f"{sign} {n:,}", "errors", {"term": sign, **wanted}) for sign, n in found[label]),
            )

        screen.show(
            table(
                f"The top emoji of each class in {scope.split}",
                ["Label", "Emoji, and how many rows have it"],
                ([chip(scope.task, label), counts(label)] for label in found),
            ),
            key="emoji",
        )


def draw(scope: Scope) -> None:
    run = scope.require_run()
    scope.storage.checkpoint(run)
    arguments = {"run": run.name, "task": scope.task.name, "split": scope.split}
    found = explanations.stored_survey(scope)
    if found:
        _trust(found)
        _drivers(scope, found)
        if found.capsules:
            screen.show(_capsules(scope, found), key="capsules")
    else:
        screen.lead(
            "Explain a sample of the split to see what drives each class, and which method to trust for this run."
        )
    is_running = job_status.jobs(lambda job: job.kind == "survey" and job.arguments == arguments, keep_finished=False)
    if not is_running and st.button(
        "Explain it again" if found else "Explain the split", type="secondary" if found else "primary"
    ):
        job_status.start("survey", f"Explaining {scope.split} with {run.name}", arguments)
    _emoji(scope)

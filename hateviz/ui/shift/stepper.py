"""The guided path, as four steps side by side. Overview and Shift both draw it."""

import streamlit as st

from hateviz.results.diagnostics import Guide, GuideAction, GuideStep
from hateviz.ui.components import job_status, markup, screen
from hateviz.ui.components.markup import glossed, h, link
from hateviz.ui.train import retrain_form
from hateviz.workspace.datasets import vectors
from hateviz.workspace.diagnostics import guide
from hateviz.workspace.scope import Scope


def _place(scope: Scope, state: Guide, action: GuideAction) -> tuple[str, dict[str, object]]:
    if action["do"] == guide.DIAGNOSE:
        return "shift", {"split": scope.split, "run": action["run"]}
    run, until = state["adapted"] or state["run"], scope.answered + action["labels"]
    return "relabel", {"split": scope.split, "run": run, "queue": action["queue"], "until": until}


def _adapt(scope: Scope, action: GuideAction, is_next: bool) -> None:
    def start() -> None:
        parent, encoder = scope.by(scope.storage.run(action["run"])), vectors.encoder_of(scope.storage, scope.data)
        retrain_form.retrain(parent, action["name"], scope.split, encoder, then="overview")

    screen.action(action["title"], start, on=action["name"], type="primary" if is_next else "secondary", key="adapt")


def _step(scope: Scope, state: Guide, number: int, step: GuideStep, is_brief: bool, is_busy: bool) -> None:
    is_next, action = step["state"] == "next", step["action"]
    mark = "\u2713" if step["state"] == "done" else number
    content = h('<h4><span aria-hidden="true">{}</span>{}</h4>', mark, step["question"])
    if is_next or not is_brief:
        content += h("<p>{}</p><p>{}</p>", glossed(step["answer"]), markup.quiet(step["outlook"]))
    else:
        action = None
    if action and action["do"] != guide.ADAPT:
        content += h(
            "<p>{}</p>", link(action["title"], *_place(scope, state, action), "hv-go" if is_next else "hv-link")
        )
    template = '<section class="hv-step {}" aria-label="Step {}, {}">{}</section>'
    screen.show(h(template, step["state"], number, step["state"], content), key=f"step-{step['name']}")
    if action and action["do"] == guide.ADAPT and not is_busy:
        _adapt(scope, action, is_next)


def draw(scope: Scope, finding: str | None = None) -> None:
    """With a diagnosis's main `finding`, the page has that below, and only the next step is spelled out."""
    state, is_brief = guide.guide(scope, finding), finding is not None
    steps = st.container(key="guide")
    is_busy = job_status.jobs(job_status.trains_on(scope.data.name), keep_finished=False)
    widths = [3 if is_brief and step["state"] == "next" else 1 for step in state["steps"]]
    for number, (column, step) in enumerate(zip(steps.columns(widths, gap="medium"), state["steps"], strict=True), 1):
        with column:
            _step(scope, state, number, step, is_brief, is_busy)
    if not state["action"]:
        screen.notice(state["summary"], "good")

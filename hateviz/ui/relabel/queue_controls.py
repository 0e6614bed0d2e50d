"""What stands around the labelling widget: the queue, the guideline and retraining."""

import streamlit as st

from hateviz.errors import quoted
from hateviz.features.defaults import DEFAULT_VECTORS, SMALL_ENCODER
from hateviz.schema import UNLABELLED
from hateviz.ui.components import job_status, markup, screen
from hateviz.ui.components.markup import h
from hateviz.ui.relabel.labeller import OpenQueue, rank_afresh
from hateviz.ui.state import address, session
from hateviz.ui.train import retrain_form
from hateviz.workspace import preferences
from hateviz.workspace.connections.connection import LONGEST_POLICY
from hateviz.workspace.datasets import guidelines, row_lists, splitting, vectors
from hateviz.workspace.labels import cautions, queues
from hateviz.workspace.runs import retraining
from hateviz.workspace.runs.registry import next_run_name
from hateviz.workspace.scope import Scope


def suits_labelling(scope: Scope) -> bool:
    """Where labels would be wasted or do harm, this says why and leads to the right split."""
    caution = cautions.about_split(scope)
    if caution is None or address.get("anyway") == scope.split:
        return True
    screen.lead(caution.message)
    elsewhere = {"split": caution.better_split, "rows": None, "anyway": None}
    better = markup.link(f"Label {caution.better_split}", None, elsewhere, "hv-go")
    anyway = markup.link(f"Label {scope.split} anyway", None, {"anyway": scope.split}, "hv-link")
    screen.show(h('<div class="hv-pager">{}{}</div>', better, anyway), key="better-split")
    return False


def choose_queue(scope: Scope) -> str:
    """The one in the address; else the one that this person last used here."""
    titles = {
        name: f"{name}: {strategy.summary}"
        for name, strategy in queues.STRATEGIES.items()
        if (scope.has_predictions or not strategy.needs_run)
        and not (name == "repair" and splitting.is_held_out(scope.split))
    }
    if key := address.get("rows"):
        titles = {queues.LIST: f"list: {row_lists.load(scope.storage, scope.data, key).title}", **titles}
    preference = f"queue/{session.annotator()}/{scope.split}/{scope.task.name}"
    last = preferences.get(scope.storage, scope.data, preference)
    usual = "errors" if scope.has_predictions else "random"
    usual = last if last in titles else "unlabelled" if (scope.labels[scope.rows] == UNLABELLED).any() else usual
    default = queues.LIST if key else usual
    name = address.select(
        "Queue", "queue", list(titles), default, ["until"], format_func=titles.get, label_visibility="collapsed"
    )
    if name not in (last, queues.LIST):
        preferences.put(scope.storage, scope.data, preference, name)
    return name


def options(scope: Scope, name: str) -> tuple[bool, bool, str]:
    hint = "Hide the model's guess and the old label, so that they cannot sway you."
    blind = address.switch("Blind", "blind", name == "audit", help=hint)
    encoder = vectors.encoder_of(scope.storage, scope.data)
    with st.popover("Options"):
        hint = "For measuring agreement. Otherwise each person gets different rows."
        overlap = address.switch("Also rows that others have", "overlap", help=hint)
        better = encoder == DEFAULT_VECTORS and address.switch(
            "Use MiniLM vectors", "minilm", help="For suspect and repair. Often better; downloaded once, and slower."
        )
    return blind, overlap, SMALL_ENCODER if better else encoder


def ready_for_repair(scope: Scope) -> bool:
    if not splitting.needs_held_out(scope.data, scope.split, scope.task.name):
        return True
    screen.lead(
        f"A model that learns from {scope.split} cannot be scored on the same rows, so half of it is set aside first, "
        f"copies included."
    )
    screen.action(
        "Set half aside and start", lambda: f"Set aside as {quoted(splitting.ensure_held_out(scope))}.", type="primary"
    )
    return False


def open_queue(scope: Scope, name: str, overlap: bool, encoder: str) -> OpenQueue:
    """The queue is ranked once, and again only when something other than a label changes."""
    choices = name, address.get("rows"), session.annotator(), overlap
    place = scope.data.id, scope.data.revision, scope.run and scope.run.id, scope.task.name, scope.split
    ranking = st.session_state.get("round", 0)
    key = repr((place, choices, encoder, ranking))
    opened: OpenQueue | None = st.session_state.get("open-queue")
    with screen.working() as progress:
        if opened is None or opened.key != key:
            queue = queues.build(queues.QueueRequest(scope, *choices, encoder=encoder, stale_ok=True), progress)
            st.session_state["open-queue"] = opened = OpenQueue(key, name, queue, ranking)
    return opened


def guideline(scope: Scope) -> None:
    text = guidelines.guideline(scope)
    advice = markup.quiet("Write down what each class means, so that everybody labels alike.")
    screen.show(h('<h4>Guideline</h4><div class="hv-guideline">{}</div>', text or advice))
    with st.popover("Edit the guideline", type="tertiary"), st.form("guideline", border=False, width=420):
        edited = st.text_area("Guideline", text, height=260, max_chars=LONGEST_POLICY)
        screen.action("Save", lambda: guidelines.set_guideline(scope, edited), draw=st.form_submit_button)
    if policy := guidelines.other_policy(scope):
        screen.note(f"{scope.require_run().name} was given another text as its policy.")
        ask = "The run's policy will replace the guideline, for everybody." if text else ""
        screen.action(
            "Use its policy", lambda: guidelines.set_guideline(scope, policy), on=text, ask=ask, type="tertiary"
        )


def next_steps(scope: Scope, name: str, encoder: str) -> None:
    if job_status.jobs(job_status.trains_on(scope.data.name), keep_finished=False):
        return
    run = scope.run
    if address.get("until"):
        screen.show(markup.link("Back to the steps", "overview", css="hv-link"), key="to-steps")
        return
    if run and (retraining.has_recipe(run) or run.provenance.adapted_to or retraining.split_to_learn_from(scope)):
        hint = "The same recipe on today's labels. Labels given on a test split teach by adapting."
        new_name, adapt = next_run_name(scope.storage, run.name), retraining.split_to_learn_from(scope)
        screen.action(
            "Retrain and compare",
            lambda: retrain_form.retrain(scope, new_name, adapt, encoder),
            ask=retrain_form.too_few_labels(scope, adapt) if adapt else "",
            confirm="Adapt all the same",
            type="primary",
            width="stretch",
            help=hint,
        )
    else:
        screen.show(markup.link("Train a model on these labels", "train", css="hv-go"), key="first-model")
    if name in ("repair", "suspect", "disputed", "conflicts"):
        again = "Pick the next round" if name == "repair" else "Rank the queue afresh"
        st.button(again, width="stretch", on_click=rank_afresh)

"""What stands around the labelling desk: the queue, the guideline and retraining."""

import streamlit as st

from hateviz.errors import quoted
from hateviz.features.defaults import DEFAULT_VECTORS, SMALL_ENCODER
from hateviz.schema import UNLABELLED
from hateviz.ui.components import job_status, markup, screen
from hateviz.ui.components.markup import h
from hateviz.ui.relabel.labeller import Sitting
from hateviz.ui.state import address, session
from hateviz.ui.train import train_forms
from hateviz.workspace import cache
from hateviz.workspace.datasets import browsing, splitting
from hateviz.workspace.labels import queues
from hateviz.workspace.runs import retraining
from hateviz.workspace.runs.registry import next_run_name
from hateviz.workspace.scope import Scope


def choose_queue(scope: Scope) -> str:
    """The one in the address; else the one that this person last used here."""
    titles = {
        name: f"{name}: {strategy.summary}"
        for name, strategy in queues.STRATEGIES.items()
        if scope.has_predictions or not strategy.needs_run
    }
    if key := address.get("rows"):
        titles = {queues.LIST: f"list: {browsing.row_list(scope.storage, scope.data, key).title}", **titles}
    disk_cache = f"queue/{session.annotator()}/{scope.split}/{scope.task.name}"
    last = cache.preference(scope.storage, scope.data, disk_cache)
    fitting = (
        "unlabelled"
        if (scope.labels[scope.rows] == UNLABELLED).any()
        else "errors"
        if scope.has_predictions
        else "random"
    )
    name = address.select(
        "Queue",
        "queue",
        list(titles),
        queues.LIST if key else last if last in titles else fitting,
        format_func=titles.get,
        label_visibility="collapsed",
    )
    if name not in (last, queues.LIST):
        cache.set_preference(scope.storage, scope.data, disk_cache, name)
    return name


def options() -> tuple[bool, bool, str]:
    blind = address.switch(
        "Blind", "blind", help="Hide the model's guess and the old label, so that they cannot sway you."
    )
    with st.popover("Options"):
        overlap = address.switch(
            "Also rows that others have",
            "overlap",
            help="For measuring agreement. Otherwise each person gets different rows.",
        )
        better = address.switch(
            "Use MiniLM vectors", "minilm", help="For suspect and repair. Often better; downloaded once, and slower."
        )
    return blind, overlap, SMALL_ENCODER if better else DEFAULT_VECTORS


def ready_for_repair(scope: Scope) -> bool:
    if not splitting.needs_held_out(scope.data, scope.split, scope.task.name):
        return True
    screen.lead(
        f"A model that learns from {scope.split} cannot be scored on the same rows, so half of it is set aside first, "
        f"copies included."
    )
    if st.button("Set half aside and start", type="primary"):
        screen.attempt(lambda: f"Set aside as {quoted(splitting.ensure_held_out(scope))}.")
    return False


def sitting(scope: Scope, name: str, overlap: bool, encoder: str) -> Sitting:
    """The queue is ranked once, and again only when something other than a label changes."""
    annotator, run = session.annotator(), scope.run and scope.run.id
    key = repr(
        (
            scope.data.id,
            scope.data.revision,
            run,
            scope.task.name,
            scope.split,
            name,
            address.get("rows"),
            overlap,
            encoder,
            annotator,
            st.session_state.get("round", 0),
        )
    )
    with screen.working() as progress:
        if (known := st.session_state.get("sitting")) and known.key == key:
            return known  # type: ignore[no-any-return]
        if name == queues.LIST:
            queue, since = queues.from_list(scope, address.get("rows"))
        else:
            candidates = queues.open_rows(scope, annotator, overlap, passed_over=name == "unsure")
            queue = queues.build(
                name, queues.QueueRequest(scope, candidates, encoder=encoder, stale_ok=True, progress=progress)
            )
            since = scope.data.label_version
    st.session_state["sitting"] = made = Sitting(key, queue, since, name)
    return made


def guideline(scope: Scope) -> None:
    disk_cache = f"guideline/{scope.data.stored(scope.task.name).id}"
    text = cache.preference(scope.storage, scope.data, disk_cache)
    screen.show(
        h(
            '<h4>Guideline</h4><div class="hv-guideline">{}</div>',
            text or markup.quiet("Write down what each class means, so that everybody labels alike."),
        )
    )
    with st.popover("Edit the guideline", type="tertiary"), st.form("guideline", border=False, width=420):
        edited = st.text_area("Guideline", text, height=260, max_chars=20_000)
        if st.form_submit_button("Save"):
            screen.attempt(lambda: cache.set_preference(scope.storage, scope.data, disk_cache, edited))


def next_steps(scope: Scope, name: str, encoder: str) -> None:
    if job_status.jobs(
        lambda job: job.kind == "train" and job.arguments["dataset"] == scope.data.name, keep_finished=False
    ):
        return
    if scope.run and retraining.can_retrain(scope.run):
        if st.button(
            "Retrain and compare",
            type="primary",
            width="stretch",
            help="The same recipe on today's labels. Labels given on a test split teach by adapting.",
        ):
            train_forms.retrain(
                scope, next_run_name(scope.storage, scope.run.name), retraining.split_to_learn_from(scope), encoder
            )
    else:
        screen.show(markup.link("Train a model on these labels", "train", css="hv-go"), key="first-model")
    if name in ("repair", "suspect", "disputed", "conflicts"):
        again = "Pick the next round" if name == "repair" else "Rank the queue afresh"
        st.button(
            again, width="stretch", on_click=lambda: st.session_state.update(round=st.session_state.get("round", 0) + 1)
        )

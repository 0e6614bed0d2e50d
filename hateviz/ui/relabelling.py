"""What stands around the labelling desk: the queue, the guideline and retraining."""

import streamlit as st

from hateviz.errors import quoted
from hateviz.models.recipes import DEFAULT_VECTORS, SMALL_ENCODER
from hateviz.schema import UNLABELLED
from hateviz.ui import address, markup, running, screen, session, training
from hateviz.ui.desk import Sitting
from hateviz.ui.markup import h
from hateviz.workspace import browsing, memory, queues, retraining, splitting
from hateviz.workspace.registering import next_run_name
from hateviz.workspace.view import View


def choose_queue(view: View) -> str:
    """The one in the address; else the one that this person last used here."""
    titles = {
        name: f"{name}: {strategy.summary}"
        for name, strategy in queues.STRATEGIES.items()
        if view.has_guesses or not strategy.needs_run
    }
    if key := address.get("rows"):
        titles = {queues.LIST: f"list: {browsing.row_list(view.home, view.data, key).title}", **titles}
    memo = f"queue/{session.annotator()}/{view.split}/{view.task.name}"
    last = memory.preference(view.home, view.data, memo)
    fitting = (
        "unlabelled" if (view.labels[view.rows] == UNLABELLED).any() else "errors" if view.has_guesses else "random"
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
        memory.set_preference(view.home, view.data, memo, name)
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


def ready_for_repair(view: View) -> bool:
    if not splitting.needs_held_out(view.data, view.split, view.task.name):
        return True
    screen.lead(
        f"A model that learns from {view.split} cannot be scored on the same rows, so half of it is set aside first, "
        f"copies included."
    )
    if st.button("Set half aside and start", type="primary"):
        screen.attempt(
            lambda: (
                f"Set aside as {quoted(splitting.ensure_held_out(view.home, view.data, view.split, view.task.name))}."
            )
        )
    return False


def sitting(view: View, name: str, overlap: bool, encoder: str) -> Sitting:
    """The queue is ranked once, and again only when something other than a label changes."""
    annotator, run = session.annotator(), view.run and view.run.id
    key = repr(
        (
            view.data.id,
            view.data.revision,
            run,
            view.task.name,
            view.split,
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
            queue, since = queues.from_list(view, address.get("rows"))
        else:
            candidates = queues.open_rows(view, annotator, overlap, passed_over=name == "unsure")
            queue = queues.build(
                name, queues.Order(view, candidates, encoder=encoder, stale_ok=True, progress=progress)
            )
            since = view.data.label_version
    st.session_state["sitting"] = made = Sitting(key, queue, since, name)
    return made


def guideline(view: View) -> None:
    memo = f"guideline/{view.data.stored(view.task.name).id}"
    text = memory.preference(view.home, view.data, memo)
    screen.show(
        h(
            '<h4>Guideline</h4><div class="hv-guideline">{}</div>',
            text or markup.quiet("Write down what each class means, so that everybody labels alike."),
        )
    )
    with st.popover("Edit the guideline", type="tertiary"), st.form("guideline", border=False, width=420):
        edited = st.text_area("Guideline", text, height=260, max_chars=20_000)
        if st.form_submit_button("Save"):
            screen.attempt(lambda: memory.set_preference(view.home, view.data, memo, edited))


def next_steps(view: View, name: str, encoder: str) -> None:
    if running.jobs(
        lambda job: job.kind == "train" and job.arguments["dataset"] == view.data.name, keep_finished=False
    ):
        return
    if view.run and retraining.can_retrain(view.run):
        if st.button(
            "Retrain and compare",
            type="primary",
            width="stretch",
            help="The same recipe on today's labels. Labels given on a test split teach by adapting.",
        ):
            training.retrain(
                view, next_run_name(view.home, view.run.name), retraining.split_to_learn_from(view), encoder
            )
    else:
        screen.show(markup.link("Train a model on these labels", "train", css="hv-go"), key="first-model")
    if name in ("repair", "suspect", "disputed", "conflicts"):
        again = "Pick the next round" if name == "repair" else "Rank the queue afresh"
        st.button(
            again, width="stretch", on_click=lambda: st.session_state.update(round=st.session_state.get("round", 0) + 1)
        )

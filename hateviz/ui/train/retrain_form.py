"""Training a run again, or adapting it to another split."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from functools import partial

import streamlit as st

from hateviz.errors import counted
from hateviz.features.defaults import DEFAULT_VECTORS, SMALL_ENCODER
from hateviz.ui.components import job_status, markup, run_name, screen
from hateviz.ui.state import address, session
from hateviz.ui.train.train_forms import CONTROLS
from hateviz.workspace.datasets import splitting, vectors
from hateviz.workspace.runs import plans, retraining, training
from hateviz.workspace.runs.class_shares import FIRST_LABELS
from hateviz.workspace.runs.registry import next_run_name
from hateviz.workspace.scope import Scope


def retrain(
    scope: Scope,
    name: str,
    adapt: str | None,
    encoder: str = DEFAULT_VECTORS,
    shares: Mapping[str, float] | None = None,
    ignore: Sequence[str] = (),
    then: str = "compare",
) -> None:
    """In the background, and then to that page."""
    run = scope.require_run()
    request = retraining.retrain_request(scope.storage, run, name, adapt, encoder=encoder, shares=shares, ignore=ignore)
    training.check(scope.storage, request)
    split = retraining.split_to_compare_on(scope, request.adapt)
    if warning := training.repetition(scope.storage, scope.storage.dataset(scope.data.name), request):
        session.tell(warning, "warn")
    comparison = {"run": name, "against": run.name, "split": split}
    job_status.start("train", f"Training {name}", asdict(request), (then, comparison))


def too_few_labels(scope: Scope, split: str) -> str:
    """Why it is too soon to adapt to this split; empty if it is not."""
    if (labelled := retraining.labels_to_adapt_with(scope, split)) >= FIRST_LABELS:
        return ""
    return (
        f"{counted(labelled, 'row')} of {split} labelled since import. With fewer than {FIRST_LABELS}, adapting has "
        "to guess how common each class is there, and a wrong guess makes the run worse."
    )


def _known_shares(scope: Scope) -> dict[str, float]:
    """Of two classes, one is enough to ask for."""
    task, shares = scope.task, {}
    with st.container(horizontal=True):
        for label in range(len(task.classes) == 2, len(task.classes)):
            percent = st.number_input(
                markup.plain(f"Share of {task.title(label)}, %"),
                0.0,
                100.0,
                None,
                1.0,
                "%g",
                f"share-{task.name}-{label}",
                "If you know it. It then holds whatever the labels say.",
                placeholder="Not known",
                width=200,
            )
            if percent is not None:
                shares[f"{task.name}:{task.classes[label]}"] = percent / 100
    return shares


def _encoder(scope: Scope) -> str:
    if (encoder := vectors.encoder_of(scope.storage, scope.data)) != DEFAULT_VECTORS:
        return encoder
    was_used = scope.require_run().provenance.notes.get("encoder") == SMALL_ENCODER
    hint = "Often better. They are downloaded once, and are slower."
    return SMALL_ENCODER if st.toggle("Use MiniLM vectors", was_used, help=hint) else DEFAULT_VECTORS


def draw(scope: Scope, ignore: list[str]) -> None:
    run = scope.require_run()
    can_repeat = retraining.has_recipe(run) and not run.provenance.adapted_to and not plans.missing_labels(scope.data)
    if not (options := [*([""] if can_repeat else []), *retraining.adaptable_splits(scope)]):
        screen.note("There is no other split than train to adapt this run to.")
        return
    usual_name = next_run_name(scope.storage, run.name)
    name = run_name.ask(CONTROLS["name"], usual_name, "retrain-name")
    adapt = address.select(
        CONTROLS["adapt"],
        "adapt",
        options,
        retraining.split_to_learn_from(scope) or run.provenance.adapted_to,
        format_func=lambda split: split or "No other split",
        help="Learn from that split's texts, and from the labels given there since import.",
    )
    encoder, shares = DEFAULT_VECTORS, dict[str, float]()
    if adapt:
        labelled = retraining.labels_to_adapt_with(scope, adapt)
        if reason := too_few_labels(scope, adapt):
            first = f"Label {counted(FIRST_LABELS - labelled, 'more row' if labelled else 'row')} first"
            screen.next_step(reason, first, "relabel", {"split": adapt, "queue": "repair"}, "warn")
            if not address.switch("Adapt without them", "unlabelled"):
                return
            shares = _known_shares(scope)
        else:
            screen.note(f"{counted(labelled, 'row')} of {adapt} labelled since import.")
        if splitting.needs_held_out(scope.data, adapt, scope.task.name):
            screen.note(f"Half of {adapt} is first set aside to score on.")
        encoder = _encoder(scope)
    with screen.refusals(CONTROLS):
        request = retraining.retrain_request(
            scope.storage, run, name, adapt or None, encoder=encoder, shares=shares, ignore=ignore
        )
        if warning := training.repetition(scope.storage, scope.data, request):
            screen.notice(warning, "warn")
    start = partial(retrain, scope, name, adapt or None, encoder, shares, ignore)
    screen.action("Retrain on today's labels", start, controls=CONTROLS, on=usual_name, key="retrain")

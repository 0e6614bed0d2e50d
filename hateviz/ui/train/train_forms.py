"""The Train page's forms."""

from dataclasses import asdict
from functools import partial
from typing import Any, Literal, get_args, get_origin

import streamlit as st
from pydantic.fields import FieldInfo

from hateviz.features.defaults import DEFAULT_VECTORS
from hateviz.models.recipes.registry import RECIPES
from hateviz.schema import TRAIN
from hateviz.ui.components import job_status, markup, run_name, screen
from hateviz.ui.state import access, address, session
from hateviz.workspace.records import Run
from hateviz.workspace.runs import ignored_terms, plans, retraining, staleness, training
from hateviz.workspace.runs.registry import next_run_name
from hateviz.workspace.scope import Scope

CONTROLS = {
    "with_context": "Read the context too",
    "name": "Name",
    "cv": "Folds",
    "seeds": "Seeds",
    "soft_labels": "Soft labels",
    "adapt": "Adapt to",
    "ignore": "Terms to ignore",
    "shares": "Share of",
}
_NAMED_FILES = ("", DEFAULT_VECTORS, "emoji2vec", "lexicon")


def _field(key: str, name: str, field: FieldInfo) -> Any:
    label = name.replace("_", " ")
    default = field.default
    extra = field.json_schema_extra
    shared: dict[str, Any] = {"key": f"{key}-{name}", "help": field.description}
    if get_origin(field.annotation) is Literal:
        return st.selectbox(label, get_args(field.annotation), get_args(field.annotation).index(default), **shared)
    if isinstance(default, bool):
        return st.toggle(label, default, **shared)
    if isinstance(default, int):
        return st.number_input(label, value=default, **shared)
    if isinstance(default, float):
        return st.number_input(label, value=default, format="%g", step=default / 2 or 0.05, **shared)
    if isinstance(extra, dict) and "choices" in extra:
        return st.multiselect(label, extra["choices"], default, **shared)  # type: ignore[arg-type]
    return st.text_input(label, default if isinstance(default, str) else ", ".join(map(str, default)), **shared)


def _settings_form(recipe: str) -> dict[str, Any]:
    """Made from the recipe's settings. Only what differs from the defaults is returned."""
    fields = RECIPES[recipe].model_class.settings_class.offered()
    fields.pop("with_context", None)  # it has a switch of its own, where there is context
    wide = [name for name, field in fields.items() if isinstance(field.json_schema_extra, dict)]
    values = {name: _field(recipe, name, fields[name]) for name in wide}
    columns = st.columns(3)
    for index, name in enumerate(name for name in fields if name not in wide):
        with columns[index % 3]:
            values[name] = _field(recipe, name, fields[name])
    return {
        name: value
        for name, value in values.items()
        if (tuple(value) if isinstance(value, list) else value) != fields[name].default
    }


def _start_training(scope: Scope, request: plans.TrainRequest) -> None:
    if session.is_shared():
        fields = RECIPES[request.recipe].model_class.settings_class.model_fields
        runs = [run.name for run in scope.storage.runs()]
        for name, value in request.settings.items():
            is_run = name in ("vectors", "teacher") and value in runs
            if fields[name].json_schema_extra == {"path": True} and value not in _NAMED_FILES and not is_run:
                access.check_not_a_path(value)
    for warning in training.check(scope.storage, request):
        session.tell(warning, "warn")
    job_status.start("train", f"Training {request.name}", asdict(request))


def ask_for_labels(scope: Scope) -> None:
    """In the place of the form, while there is nothing to learn from."""
    if TRAIN in scope.data.splits:
        advice = "Start with a few dozen labels. A first model then picks the next rows."
        screen.next_step(advice, "Label rows of train", "relabel", {"split": TRAIN})
    else:
        screen.next_step("A recipe learns only from a split called train.", "Import one", "data", {"tab": "import"})
    screen.next_step("A model from elsewhere needs no labels.", "Bring a model", "data", {"tab": "models"})


def new_run(scope: Scope, ignore: list[str]) -> None:
    recipe = address.select("Recipe", "recipe", list(RECIPES))
    screen.note(RECIPES[recipe].summary)
    with st.container(horizontal=True):
        name = run_name.ask(CONTROLS["name"], usual_name := next_run_name(scope.storage, recipe), "train-name")
        seed = st.number_input("Seed", 0, 2**31 - 1, 0, width=110)
        hint = "Train this many runs, from that seed up. Compare takes them as one, and allows for their spread."
        seeds = st.number_input(CONTROLS["seeds"], 1, plans.MOST_SEEDS, 1, width=130, help=hint)
        folds = st.number_input(
            "Folds",
            2,
            20,
            None,
            width=130,
            placeholder="None",
            help="Also cross-validate, building everything afresh in each fold.",
        )
    settings: dict[str, Any] = {}
    can_read = recipe in plans.CONTEXT_RECIPES
    with_context = scope.storage.context_source(scope.data) and st.toggle(
        CONTROLS["with_context"], disabled=not can_read, help="Only linear and transformer can."
    )
    soft = plans.offers_soft_labels(scope.storage, scope.data, recipe) and st.toggle(
        CONTROLS["soft_labels"], help="Learn from the shares of each row's votes, and not from its label alone."
    )
    above = st.container()  # the form is long, and progress shows at the top of the page
    if st.toggle("Change the settings"):
        with st.spinner("Loading the recipe"):
            settings = _settings_form(recipe)
    settings |= {"with_context": True} if with_context and can_read else {}
    settings = ignored_terms.also_ignoring(settings, ignore)
    request = plans.TrainRequest(
        scope.data.name, recipe, name, seed, settings, folds, seeds=seeds if seeds > 1 else None, soft_labels=soft
    )
    with above:
        start = partial(_start_training, scope, request)
        screen.action("Train", start, controls=CONTROLS, on=usual_name, type="primary", key="train")


def about_run(run: Run) -> None:
    provenance = run.provenance
    origin = f"Recipe {provenance.recipe}, seed {provenance.seed}" if retraining.has_recipe(run) else "Made elsewhere"
    facts = [f"{origin}, label version {provenance.label_version}."]
    if provenance.settings.get("with_context"):
        facts.append("It reads the context too.")
    if terms := ignored_terms.terms_of(run):
        facts.append(ignored_terms.in_words(terms))
    if provenance.parent:
        facts.append(f"From {provenance.parent}.")
    if provenance.adapted_to:
        facts.append(retraining.how_adapted(run))
    if staleness.SOFT_LABELS in provenance.notes:
        facts.append("Learned from the shares of votes.")
    if provenance.seconds:
        facts.append(f"Took {provenance.seconds:,.0f} s.")
    if folds := provenance.notes.get("folds"):
        facts.append(f"Macro-F1 of each fold: {', '.join(f'{score:.3f}' for score in folds)}.")
    if "fitted_in_pieces" in provenance.notes:
        facts.append("The text was too much to hold at once, so it was fitted in pieces and averaged.")
    screen.show(markup.h("<h4>{}</h4>{}", run.name, markup.quiet(" ".join(facts))))
    if provenance.curve:
        job_status.curves("run", provenance.curve)

"""What retraining a run would learn from, and where to score it afterwards."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from hateviz.errors import HatevizError, counted, quoted
from hateviz.features.defaults import DEFAULT_VECTORS
from hateviz.models.recipes.registry import RECIPES
from hateviz.naming import option
from hateviz.schema import DEV, TRAIN, Role
from hateviz.store import runs
from hateviz.store.runs import Run
from hateviz.workspace.datasets import splitting
from hateviz.workspace.run_models import require_encoder
from hateviz.workspace.runs import ignored_terms, staleness
from hateviz.workspace.runs.plans import TrainRequest
from hateviz.workspace.scope import Scope, TaskPredictions
from hateviz.workspace.storage import Storage


def has_recipe(run: Run) -> bool:
    """A model that came ready-made can be adapted, but not trained again."""
    return run.provenance.recipe in RECIPES


def retrain_request(
    storage: Storage,
    run: Run,
    name: str,
    adapt: str | None,
    use_imported: bool = False,
    encoder: str = DEFAULT_VECTORS,
    shares: Mapping[str, float | str] | None = None,
    ignore: Sequence[str] = (),
) -> TrainRequest:
    """The same recipe again. A run that was adapted is adapted again. `ignore` adds to the terms that it ignores."""
    provenance, settings = run.provenance, ignored_terms.also_ignoring(run.provenance.settings, ignore)
    if ignore and not has_recipe(run):
        raise HatevizError(
            f"{quoted(run.name)} came ready-made, so it cannot be trained to ignore terms. "
            f"Train a recipe with {option('ignore')}."
        )
    if adapt is None and provenance.adapted_to:
        adapt, use_imported = provenance.adapted_to, provenance.used_imported
        encoder = provenance.notes.get("encoder", DEFAULT_VECTORS)
        shares = shares or provenance.notes.get("given_shares")
        require_encoder(run, encoder)
    if not (adapt or has_recipe(run)):
        raise HatevizError(
            f"{quoted(run.name)} came ready-made, so it has no recipe to repeat. "
            f"Name a split with {option('adapt')}, or train a recipe."
        )
    task = list(run.class_maps(storage.dataset(run.dataset)))[-1] if provenance.notes.get("one_task") else None
    recipe = TrainRequest(run.dataset, provenance.recipe, name, provenance.seed, settings, provenance.folds)
    recipe = replace(recipe, soft_labels=staleness.SOFT_LABELS in provenance.notes, shares=dict(shares or {}))
    return replace(recipe, task=task, parent=run.name, adapt=adapt, use_imported=use_imported, encoder=encoder)


def labels_to_adapt_with(scope: Scope, split: str) -> int:
    return int((staleness.adaptation_labels(scope.data, split, scope.task.name) >= 0).sum())


def how_adapted(run: Run) -> str:
    """A sentence; empty for a run that was not adapted."""
    split, notes = run.provenance.adapted_to, run.provenance.notes
    if not split:
        return ""
    shares = ", ".join(f"{share:.1%} {quoted(name)}" for name, share in (notes.get("assumed_shares") or {}).items())
    assumed = shares and f", assuming that it is {shares}"
    return f"Adapted to {quoted(split)} with {counted(notes['adapted_with'], 'label')}{assumed}."


def held_out_predictions(scope: Scope) -> TaskPredictions:
    """The run's predictions, but out of fold for the rows that adapting learned from, where it has kept those."""
    with scope.storage.db.read() as tx:
        held_out = runs.get_predictions(tx, scope.data, scope.require_run(), runs.HELD_OUT)
    merged = scope.stored.copy()
    rows = (held_out.roles == Role.OUT_OF_FOLD) & (merged.roles == Role.FITTED)
    merged.roles[rows] = Role.OUT_OF_FOLD
    for task, probabilities in held_out.probabilities.items():
        merged.probabilities[task][rows] = probabilities[rows]
    return scope.decide(merged)


def split_to_learn_from(scope: Scope) -> str | None:
    """The split in view, if it is neither train nor dev and somebody has given labels there."""
    split = scope.split.removesuffix(splitting.held_out_name(""))
    is_new = split not in (TRAIN, DEV) and split in scope.data.splits
    return split if is_new and labels_to_adapt_with(scope, split) else None


def state_of(scope: Scope) -> str:
    if (run := scope.run) is None:
        return "There is no run yet. The linear recipe trains in seconds."
    if news := staleness.staleness(scope.storage, scope.data, run):
        return f"{news} since {quoted(run.name)} was trained."
    if not run.provenance.trained_here:
        return f"{quoted(run.name)} was trained elsewhere."
    return f"No training label has changed since {quoted(run.name)} was trained."


def adaptable_splits(scope: Scope) -> list[str]:
    return [split for split in scope.data.splits if split != TRAIN and not splitting.is_held_out(split)]


def split_to_compare_on(scope: Scope, adapt: str | None) -> str:
    """Learning from a split first sets part of it aside to score on."""
    if adapt:
        return splitting.ensure_held_out(scope.at(adapt))
    return next((split for split in (scope.split, *scope.data.splits) if split != TRAIN), TRAIN)

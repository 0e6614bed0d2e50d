"""What retraining a run would learn from, and where to score it afterwards."""

from dataclasses import replace

from hateviz.errors import HatevizError, quoted
from hateviz.features.defaults import DEFAULT_VECTORS
from hateviz.models.recipes.registry import RECIPES
from hateviz.naming import option
from hateviz.schema import DEV, TRAIN
from hateviz.store.runs import Run
from hateviz.workspace.datasets import splitting
from hateviz.workspace.run_models import require_encoder
from hateviz.workspace.runs import staleness
from hateviz.workspace.runs.plans import TrainRequest
from hateviz.workspace.scope import Scope
from hateviz.workspace.storage import Storage


def has_recipe(run: Run) -> bool:
    """A model that came ready-made can be adapted, but not trained again."""
    return run.provenance.recipe in RECIPES


def retrain_request(
    storage: Storage, run: Run, name: str, adapt: str | None, use_imported: bool = False, encoder: str = DEFAULT_VECTORS
) -> TrainRequest:
    """The same recipe again. A run that was adapted is adapted again."""
    provenance = run.provenance
    if adapt is None and provenance.adapted_to:
        adapt, use_imported = provenance.adapted_to, provenance.used_imported
        encoder = provenance.notes.get("encoder", DEFAULT_VECTORS)
        require_encoder(run, encoder)
    if not (adapt or has_recipe(run)):
        raise HatevizError(
            f"{quoted(run.name)} came ready-made, so it has no recipe to repeat. "
            f"Name a split with {option('adapt')}, or train a recipe."
        )
    task = list(run.class_maps(storage.dataset(run.dataset)))[-1] if provenance.notes.get("one_task") else None
    recipe = TrainRequest(run.dataset, provenance.recipe, name, provenance.seed, provenance.settings, provenance.folds)
    recipe = replace(recipe, soft_labels=staleness.SOFT_LABELS in provenance.notes)
    return replace(recipe, task=task, parent=run.name, adapt=adapt, use_imported=use_imported, encoder=encoder)


def split_to_learn_from(scope: Scope) -> str | None:
    """The split in view, if it is neither train nor dev and somebody has given labels there."""
    split = scope.split.removesuffix(splitting.held_out_name(""))
    is_new = split not in (TRAIN, DEV) and split in scope.data.splits
    return split if is_new and (staleness.adaptation_labels(scope.data, split, scope.task.name) >= 0).any() else None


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

"""What retraining a run would learn from, and where to score it afterwards."""

from hateviz.errors import quoted
from hateviz.schema import DEV, TRAIN
from hateviz.store.runs import Run
from hateviz.workspace.datasets import splitting
from hateviz.workspace.runs import evaluation
from hateviz.workspace.scope import Scope


def can_retrain(run: Run | None) -> bool:
    return bool(run and run.provenance.checkpoint)


def split_to_learn_from(scope: Scope) -> str | None:
    """The split in view, if it is new ground on which somebody has given labels."""
    split = scope.split.removesuffix(splitting.held_out_name(""))
    is_new = split not in (TRAIN, DEV) and split in scope.data.splits
    return split if is_new and (evaluation.adaptation_labels(scope.data, split, scope.task.name) >= 0).any() else None


def state_of(scope: Scope) -> str:
    run = scope.require_run()
    if news := evaluation.staleness(scope.storage, scope.data, run):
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

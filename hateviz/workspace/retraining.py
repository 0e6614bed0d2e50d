"""What retraining a run would learn from, and where to score it afterwards."""

from hateviz.errors import quoted
from hateviz.schema import DEV, TRAIN
from hateviz.store.runs import Run
from hateviz.workspace import scoring, splitting
from hateviz.workspace.view import View


def can_retrain(run: Run | None) -> bool:
    return bool(run and run.origin.checkpoint)


def split_to_learn_from(view: View) -> str | None:
    """The split in view, if it is new ground on which somebody has given labels."""
    split = view.split.removesuffix(splitting.held_out_name(""))
    is_new = split not in (TRAIN, DEV) and split in view.data.splits
    return split if is_new and (scoring.adaptation_labels(view.data, split, view.task.name) >= 0).any() else None


def state_of(view: View) -> str:
    run = view.needing_run()
    if news := scoring.staleness(view.home, view.data, run):
        return f"{news} since {quoted(run.name)} was trained."
    if not run.origin.trained_here:
        return f"{quoted(run.name)} was trained elsewhere."
    return f"No training label has changed since {quoted(run.name)} was trained."


def adaptable_splits(view: View) -> list[str]:
    return [split for split in view.data.splits if split != TRAIN and not splitting.is_held_out(split)]


def split_to_compare_on(view: View, adapt: str | None) -> str:
    """Learning from a split first sets part of it aside to score on."""
    if adapt:
        return splitting.ensure_held_out(view.home, view.data, adapt, view.task.name)
    return next((split for split in (view.split, *view.data.splits) if split != TRAIN), TRAIN)

"""Commands that divide rows, leave them out or delete them."""

from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from hateviz.cli import common
from hateviz.cli.common import command

if TYPE_CHECKING:
    from hateviz.api.workspace import Workspace

Ids = Annotated[list[str], Argument(metavar="ID...")]
OfSplit = Annotated[str | None, Option(help="The split, where several have that id.")]


@command()
def split(
    workspace: "Workspace",
    dataset: common.DatasetName,
    dev: Annotated[float | None, Option(metavar="SHARE", help="0.1, unless there is a dev split.")] = None,
    test: Annotated[float | None, Option(metavar="SHARE", help="0.1, unless there is a test split.")] = None,
    seed: common.Seed = 0,
) -> object:
    """Take stratified dev and test splits from train."""
    return workspace.split(dataset, dev=dev, test=test, seed=seed)


@command()
def set_aside(
    workspace: "Workspace", dataset: common.DatasetName, split: common.Split, share: float = 0.5, seed: common.Seed = 0
) -> object:
    """Keep part of a split for scoring, as SPLIT-held-out."""
    return workspace.set_aside(dataset, split, share=share, seed=seed)


@command()
def exclude(
    workspace: "Workspace",
    dataset: common.DatasetName,
    ids: Ids,
    split: OfSplit = None,
    undo: Annotated[bool, Option("--undo", help="Bring them back.")] = False,
) -> object:
    """Leave rows out of training and scoring."""
    return workspace.exclude(dataset, ids, split=split, undo=undo)


@command()
def exclude_copies(
    workspace: "Workspace", dataset: common.DatasetName, source: common.Split = "train", target: common.Split = "test"
) -> object:
    """Exclude the source's copies of the target's texts."""
    return workspace.exclude_copies(dataset, source=source, target=target)


@command(asks="Erase the text of those rows of {dataset}? It cannot be undone.")
def purge(workspace: "Workspace", dataset: common.DatasetName, ids: Ids, split: OfSplit = None) -> object:
    """Erase rows' texts for good."""
    return workspace.purge(dataset, ids, split=split)


@command(asks="Delete {split} of {dataset}, with its labels and any rows set aside from it? It cannot be undone.")
def remove_split(
    workspace: "Workspace", dataset: common.DatasetName, split: Annotated[str, Argument(metavar="SPLIT")]
) -> object:
    """Delete a split that was added by mistake."""
    return workspace.remove_split(dataset, split)


@command(asks="Delete {dataset} with all its labels and runs? It cannot be undone.")
def delete_dataset(workspace: "Workspace", dataset: common.DatasetName) -> object:
    """Delete a dataset with its labels and runs."""
    return workspace.delete_dataset(dataset)

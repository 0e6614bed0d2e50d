"""Commands that say why a run fails."""

from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from hateviz.cli import common, output
from hateviz.cli.common import command, pairs

if TYPE_CHECKING:
    from hateviz.api.workspace import Workspace


def _show_shift(result: Any) -> None:
    print("\n".join(f"- {output.escaped(sentence)}" for sentence in result["summary"]))
    output.show({"changed terms": result["flips"][:10]})


@command(show=_show_shift)
def shift(
    workspace: "Workspace",
    dataset: common.DatasetName,
    source: common.Split,
    target: common.Split,
    run: Annotated[str | None, Option(help="Also say what each cause costs this run.")] = None,
    task: common.TaskName = None,
    target_dataset: Annotated[str | None, Option(help="Where the target is, if in another dataset.")] = None,
    mapping: common.Map = None,
) -> object:
    """Say how two splits differ."""
    return workspace.shift(
        dataset, source, target, run=run, task=task, target_dataset=target_dataset, mapping=pairs(mapping, "--map")
    )


@command()
def slices(workspace: "Workspace", run: common.RunName, split: common.Split, task: common.TaskName = None) -> object:
    """Find groups of rows with significantly more errors."""
    return workspace.slices(run, split, task=task)


@command()
def report(
    workspace: "Workspace",
    run: common.RunName,
    path: common.Target,
    split: Annotated[str | None, Option(help="Else test, else dev.")] = None,
    task: common.TaskName = None,
    no_text: Annotated[bool, Option("--no-text", help="Quote no text, and no word of one.")] = False,
) -> object:
    """Write one offline HTML file about a run."""
    return workspace.report(run, path, split=split, task=task, text=not no_text)


@command()
def vectors(
    workspace: "Workspace",
    dataset: common.DatasetName,
    name: Annotated[str | None, Argument(help="multilingual, wordllama, or an encoder's name on Hugging Face.")] = None,
) -> object:
    """Show or choose a dataset's sentence vectors."""
    return workspace.vectors(dataset, name)

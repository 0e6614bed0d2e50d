"""Commands that find and mark shortcuts."""

from typing import TYPE_CHECKING, Annotated

from typer import Option

from hateviz.cli import common, output
from hateviz.cli.common import command
from hateviz.results.shortcuts import ShortcutResult

if TYPE_CHECKING:
    from hateviz.api.workspace import Workspace

_COLUMNS = ("term", "kind", "class", "n", "rate", "usual_rate", "reliance", "flipped", "mark", "doubts")


def _show_shortcuts(results: list[ShortcutResult]) -> None:
    output.table(results, [name for name in _COLUMNS if any(entry.get(name) not in (None, []) for entry in results)])


@command(show=_show_shortcuts)
def shortcuts(
    workspace: "Workspace",
    dataset: common.DatasetName,
    run: Annotated[str | None, Option(help="Also say how much this run relies on each.")] = None,
    task: common.TaskName = None,
    split: Annotated[str | None, Option(help="Where to look, if not in train.")] = None,
    limit: Annotated[int | None, Option(help="How many to list, up to 60. Else 20.")] = None,
) -> object:
    """Find what predicts a class in train, and probably should not."""
    return workspace.shortcuts(dataset, run=run, task=task, split=split, limit=limit)


@command()
def mark(
    workspace: "Workspace",
    dataset: common.DatasetName,
    shortcut: Annotated[list[str] | None, Option(metavar="TERM", help="A term for --ignore marked.")] = None,
    fair: Annotated[list[str] | None, Option(metavar="TERM", help="A term that is fair evidence.")] = None,
    clear: Annotated[list[str] | None, Option(metavar="TERM", help="Take a term's mark back.")] = None,
) -> object:
    """Mark terms as shortcuts or as fair, and list the marks."""
    return workspace.mark(dataset, shortcut=shortcut or (), fair=fair or (), clear=clear or ())

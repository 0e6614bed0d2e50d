"""Commands for queues and labels."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from hateviz.cli import common, output
from hateviz.cli.common import command

if TYPE_CHECKING:
    from hateviz.api.workspace import Workspace

Annotator = Annotated[str | None, Option(metavar="NAME", help="Else HATEVIZ_ANNOTATOR, else your login name.")]


@command()
def queue(
    workspace: "Workspace",
    dataset: common.DatasetName,
    split: common.Split,
    strategy: Annotated[
        str, Option(help="audit, errors, suspect, repair, uncertain, conflicts, disputed, unlabelled, random or unsure")
    ],
    run: Annotated[str | None, Option(help="Else the newest, where one is needed.")] = None,
    limit: common.Limit = None,
    task: common.TaskName = None,
    vectors: common.Vectors = None,
    seed: common.Seed = 0,
    annotator: Annotator = None,
    overlap: Annotated[bool, Option("--overlap", help="Also rows that only others have answered.")] = False,
) -> object:
    """List the rows to label first."""
    return workspace.queue(
        dataset,
        split,
        strategy,
        run=run,
        task=task,
        limit=limit,
        vectors=vectors,
        seed=seed,
        annotator=annotator,
        overlap=overlap,
    )


@command()
def relabel(
    workspace: "Workspace",
    dataset: common.DatasetName,
    source: Annotated[Path, Argument(metavar="FILE", help="Columns: id, and one for each task.")],
    annotator: Annotator = None,
    task: common.TaskName = None,
    split: Annotated[str | None, Option(help="The split, where several have the same id.")] = None,
    columns: Annotated[
        list[str] | None, Option("--column", metavar="COL", help="One annotator's answers, named after them.")
    ] = None,
    encoding: common.Encoding = None,
    delimiter: common.Delimiter = None,
    quoting: common.Quoting = None,
    sheet: common.Sheet = None,
) -> object:
    """Apply a file of labels, whole or not at all."""
    return workspace.relabel(
        dataset,
        source,
        annotator=annotator,
        task=task,
        split=split,
        columns=columns or (),
        encoding=encoding,
        delimiter=delimiter,
        quoting=quoting,
        sheet=sheet,
    )


@command()
def undo(
    workspace: "Workspace",
    dataset: common.DatasetName,
    annotator: Annotator = None,
    redo: Annotated[bool, Option("--redo", help="Bring it back.")] = False,
    merge: Annotated[bool, Option("--merge", help="The last merge, whoever made it. Later labels stay.")] = False,
) -> object:
    """Take back your last labels, or your last merge."""
    return workspace.undo(dataset, annotator=annotator, redo=redo, merge=merge)


def _show_agreement(result: Any) -> None:
    def with_main_departure(person: dict[str, Any]) -> dict[str, Any]:
        worded = ("{said} for {others} ({n:,})".format(**departure) for departure in person["departures"])
        return {key: value for key, value in person.items() if key != "departures"} | {"mostly": next(worded, None)}

    output.show(result | {"annotators": list(map(with_main_departure, result["annotators"]))})


@command(show=_show_agreement)
def agreement(workspace: "Workspace", dataset: common.DatasetName, task: common.TaskName = None) -> object:
    """Measure how far annotators agree."""
    return workspace.agreement(dataset, task=task)

"""Commands that bring rows in and take them out."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from hateviz.cli import common
from hateviz.cli.common import command
from hateviz.cli.flags import SeveralValues
from hateviz.errors import HatevizError
from hateviz.naming import option

if TYPE_CHECKING:
    from hateviz.api.workspace import Workspace

LabelColumns = Annotated[list[str] | None, Option(metavar="COL...", help="The columns of labels, one a task.")]
Separator = Annotated[str | None, Option(metavar="SEP", help="What joins several labels in a cell.")]
VoteColumns = Annotated[
    list[str] | None, Option(metavar="COL...", help="A column for each annotator, or one with the votes.")
]
AnnotatorColumn = Annotated[str | None, Option(metavar="COL", help="The column that says who voted.")]
ItemColumns = Annotated[
    list[str] | None, Option(metavar="COL...", help="With one vote a line: which lines are one row.")
]
OutOf = Annotated[int | None, Option(metavar="N", help="The label cells count yes-votes out of N.")]
ContextColumns = Annotated[list[str] | None, Option(metavar="COL...", help="What came before the text, oldest first.")]
Missing = Annotated[list[str] | None, Option(metavar="VALUE...", help="Label cells that mean no label.")]
SplitColumn = Annotated[str | None, Option(metavar="COL", help="The column of split names.")]
NoSplitColumn = Annotated[bool, Option("--no-split-column", help="Take no column as the split.")]
Threshold = Annotated[float | None, Option(help="For shares of votes: from this up, the class is 1.")]


@command()
def fetch(
    workspace: "Workspace",
    name: Annotated[str, Argument(help="Such as sample, hateval, edos or hatecheck. docs/credits.md lists them all.")],
    source: Annotated[Path | None, Option("--from", metavar="DIR", help="A folder that holds its files.")] = None,
) -> object:
    """Get a public dataset or resource."""
    return workspace.fetch(name, source=source)


def _reading(flags: dict[str, Any]) -> dict[str, Any]:
    """The flags that `import` and `append` share, as their methods take them."""
    arguments = {name: None if value == [] else value for name, value in flags.items() if name != "workspace"}
    if arguments.pop("no_split_column"):
        if arguments["split_column"]:
            raise HatevizError(f"Give {option('split_column')} or {option('split_column', False)}, not both.")
        arguments["split_column"] = False
    return arguments


@command("import", cls=SeveralValues)
def import_data(
    workspace: "Workspace",
    dataset: common.DatasetName,
    source: Annotated[Path, Argument(metavar="PATH")],
    split: Annotated[str | None, Option(help="Read into this split, not train.")] = None,
    text: common.TextColumn = None,
    label: LabelColumns = None,
    label_separator: Separator = None,
    votes: VoteColumns = None,
    annotator_column: AnnotatorColumn = None,
    item: ItemColumns = None,
    out_of: OutOf = None,
    context: ContextColumns = None,
    missing: Missing = None,
    id: common.IdColumn = None,
    split_column: SplitColumn = None,
    no_split_column: NoSplitColumn = False,
    threshold: Threshold = None,
    encoding: common.Encoding = None,
    delimiter: common.Delimiter = None,
    quoting: common.Quoting = None,
    header: common.Header = True,
    sheet: common.Sheet = None,
) -> object:
    """Add a file or a folder to a dataset."""
    return workspace.import_data(**_reading(locals()))


@command(cls=SeveralValues)
def append(
    workspace: "Workspace",
    dataset: common.DatasetName,
    source: Annotated[Path, Argument(metavar="FILE")],
    split: Annotated[str, Option(help="The split that the rows join.")],
    text: common.TextColumn = None,
    label: LabelColumns = None,
    label_separator: Separator = None,
    votes: VoteColumns = None,
    annotator_column: AnnotatorColumn = None,
    item: ItemColumns = None,
    out_of: OutOf = None,
    context: ContextColumns = None,
    missing: Missing = None,
    id: common.IdColumn = None,
    split_column: SplitColumn = None,
    no_split_column: NoSplitColumn = False,
    threshold: Threshold = None,
    encoding: common.Encoding = None,
    delimiter: common.Delimiter = None,
    quoting: common.Quoting = None,
    header: common.Header = True,
    sheet: common.Sheet = None,
) -> object:
    """Add a file's rows to a split that exists."""
    return workspace.append(**_reading(locals()))


@command(asks="Delete the rows that were last appended to {dataset}, with their labels?")
def undo_append(workspace: "Workspace", dataset: common.DatasetName) -> object:
    """Take back the rows that were appended last."""
    return workspace.undo_append(dataset)


@command()
def export(
    workspace: "Workspace",
    dataset: common.DatasetName,
    path: common.Target,
    split: Annotated[str | None, Option(help="Only this split.")] = None,
    changed_only: Annotated[
        bool, Option("--changed-only", help="Only changed rows, with old label, new label and who.")
    ] = False,
    log: Annotated[bool, Option("--log", help="Every label event, in place of the rows.")] = False,
    no_text: Annotated[bool, Option("--no-text", help="Leave out the text, and any column that repeats it.")] = False,
    no_excluded: Annotated[bool, Option("--no-excluded", help="Leave out excluded rows.")] = False,
    split_column: Annotated[bool, Option("--split-column", help="Add a split column, even for one file.")] = False,
    spreadsheet_safe: Annotated[
        bool, Option("--spreadsheet-safe", help="In a CSV, put ' before what looks like a formula.")
    ] = False,
) -> object:
    """Write a dataset as it came in, with today's labels."""
    return workspace.export(
        dataset,
        path,
        split=split,
        split_column=split_column,
        spreadsheet_safe=spreadsheet_safe,
        changed_only=changed_only,
        log=log,
        text=not no_text,
        excluded=not no_excluded,
    )

"""Commands that bring rows in and take them out."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from hateviz.cli import common
from hateviz.cli.common import command
from hateviz.cli.flags import SeveralValues
from hateviz.errors import HatevizError
from hateviz.naming import option

if TYPE_CHECKING:
    from hateviz.api.workspace import Workspace


@command()
def fetch(
    workspace: "Workspace",
    name: Annotated[str, Argument(help="Such as sample, hateval, edos or hatecheck. docs/credits.md lists them all.")],
    source: Annotated[Path | None, Option("--from", metavar="DIR", help="A folder that holds its files.")] = None,
) -> object:
    """Get a public dataset or resource."""
    return workspace.fetch(name, source=source)


@command("import", cls=SeveralValues)
def import_data(
    workspace: "Workspace",
    dataset: common.DatasetName,
    source: Annotated[Path, Argument(metavar="PATH")],
    split: Annotated[str | None, Option(help="Read into this split, not train.")] = None,
    text: common.TextColumn = None,
    label: Annotated[list[str] | None, Option(metavar="COL...", help="The columns of labels, one a task.")] = None,
    label_separator: Annotated[str | None, Option(metavar="SEP", help="What joins several labels in a cell.")] = None,
    votes: Annotated[
        list[str] | None, Option(metavar="COL...", help="A column for each annotator, or one with the votes.")
    ] = None,
    annotator_column: Annotated[str | None, Option(metavar="COL", help="The column that says who voted.")] = None,
    item: Annotated[
        list[str] | None, Option(metavar="COL...", help="With one vote a line: which lines are one row.")
    ] = None,
    out_of: Annotated[int | None, Option(metavar="N", help="The label cells count yes-votes out of N.")] = None,
    context: Annotated[
        list[str] | None, Option(metavar="COL...", help="What came before the text, oldest first.")
    ] = None,
    missing: Annotated[list[str] | None, Option(metavar="VALUE...", help="Label cells that mean no label.")] = None,
    id: common.IdColumn = None,
    split_column: Annotated[str | None, Option(metavar="COL", help="The column of split names.")] = None,
    no_split_column: Annotated[bool, Option("--no-split-column", help="Take no column as the split.")] = False,
    threshold: Annotated[float | None, Option(help="For shares of votes: from this up, the class is 1.")] = None,
    encoding: common.Encoding = None,
    delimiter: common.Delimiter = None,
    quoting: common.Quoting = None,
    header: common.Header = True,
    sheet: common.Sheet = None,
) -> object:
    """Add a file or a folder to a dataset."""
    if no_split_column and split_column:
        raise HatevizError(f"Give {option('split_column')} or {option('split_column', False)}, not both.")
    return workspace.import_data(
        dataset,
        source,
        split=split,
        threshold=threshold,
        text=text,
        label=label or None,
        id=id,
        split_column=False if no_split_column else split_column,
        encoding=encoding,
        delimiter=delimiter,
        quoting=quoting,
        header=header,
        sheet=sheet,
        label_separator=label_separator,
        votes=votes,
        annotator_column=annotator_column,
        item=item,
        out_of=out_of,
        context=context,
        missing=missing or None,
    )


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

"""Commands for datasets."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Context, Option

from hateviz.cli import common, output
from hateviz.cli.common import AsJson, DatasetName, Seed, Target, Yes, answer, app

Ids = Annotated[list[str], Argument(metavar="ID...")]
OfSplit = Annotated[str | None, Option(help="The split, where several have that id.")]


@app.command()
def fetch(
    context: Context,
    name: Annotated[str, Argument(help="sample, hateval, olid, edos, hatecheck, hatemojicheck, emoji2vec or lexicon")],
    source: Annotated[Path | None, Option("--from", metavar="DIR", help="A folder that holds its files.")] = None,
    json: AsJson = False,
) -> None:
    """Get a public dataset or resource."""
    answer(context, json, lambda w: w.fetch(name, source=source))


@app.command("import")
def import_data(
    context: Context,
    dataset: DatasetName,
    path: Path,
    split: Annotated[str | None, Option(help="Read into this split, not train.")] = None,
    text: common.TextColumn = None,
    label: Annotated[list[str] | None, Option(metavar="COL", help="A column of labels; once for each task.")] = None,
    id: common.IdColumn = None,
    split_column: Annotated[str | None, Option(metavar="COL", help="The column of split names.")] = None,
    threshold: Annotated[float | None, Option(help="For shares of votes: from this up, the class is 1.")] = None,
    encoding: common.Encoding = None,
    delimiter: common.Delimiter = None,
    quoting: common.Quoting = None,
    header: common.Header = True,
    sheet: common.Sheet = None,
    json: AsJson = False,
) -> None:
    """Add a file or a folder to a dataset."""
    columns: dict[str, Any] = {"text": text, "label": label or None, "id": id, "split_column": split_column}
    reading: dict[str, Any] = {
        "encoding": encoding,
        "delimiter": delimiter,
        "quoting": quoting,
        "header": header,
        "sheet": sheet,
    }
    answer(
        context, json, lambda w: w.import_data(dataset, path, split=split, threshold=threshold, **columns, **reading)
    )


@app.command()
def split(
    context: Context,
    dataset: DatasetName,
    dev: Annotated[float | None, Option(metavar="SHARE", help="0.1, unless there is a dev split.")] = None,
    test: Annotated[float | None, Option(metavar="SHARE", help="0.1, unless there is a test split.")] = None,
    seed: Seed = 0,
    json: AsJson = False,
) -> None:
    """Take stratified dev and test splits from train."""
    answer(context, json, lambda w: w.split(dataset, dev=dev, test=test, seed=seed))


@app.command()
def set_aside(
    context: Context,
    dataset: DatasetName,
    split: common.Split,
    share: float = 0.5,
    seed: Seed = 0,
    json: AsJson = False,
) -> None:
    """Keep part of a split for scoring, as SPLIT-held-out."""
    answer(context, json, lambda w: w.set_aside(dataset, split, share=share, seed=seed))


@app.command("list")
def list_everything(context: Context, json: AsJson = False) -> None:
    """List the datasets and the runs."""

    def show(result: dict[str, Any]) -> None:
        print("Datasets")
        output.table(result["datasets"], ["name", "splits", "tasks"])
        print("\nRuns")
        output.table(result["runs"], ["name", "dataset", "recipe", "parent", "labels_changed"])

    answer(context, json, lambda w: w.list(), show)


@app.command()
def export(
    context: Context,
    dataset: DatasetName,
    target: Target,
    split: Annotated[str | None, Option(help="Only this split.")] = None,
    changed_only: Annotated[
        bool, Option("--changed-only", help="Only changed rows, with old label, new label and who.")
    ] = False,
    log: Annotated[bool, Option("--log", help="Every label event, in place of the rows.")] = False,
    no_text: Annotated[bool, Option("--no-text", help="Leave out the text column.")] = False,
    no_excluded: Annotated[bool, Option("--no-excluded", help="Leave out excluded rows.")] = False,
    split_column: Annotated[bool, Option("--split-column", help="Add a split column, even for one file.")] = False,
    spreadsheet_safe: Annotated[
        bool, Option("--spreadsheet-safe", help="In a CSV, put ' before what looks like a formula.")
    ] = False,
    json: AsJson = False,
) -> None:
    """Write a dataset as it came in, with today's labels."""
    flags = {"changed_only": changed_only, "log": log, "text": not no_text, "excluded": not no_excluded}
    answer(
        context,
        json,
        lambda w: w.export(
            dataset, target, split=split, split_column=split_column, spreadsheet_safe=spreadsheet_safe, **flags
        ),
    )


@app.command()
def exclude(
    context: Context,
    dataset: DatasetName,
    ids: Ids,
    split: OfSplit = None,
    undo: Annotated[bool, Option("--undo", help="Bring them back.")] = False,
    json: AsJson = False,
) -> None:
    """Leave rows out of training and scoring."""
    answer(context, json, lambda w: w.exclude(dataset, ids, split=split, undo=undo))


@app.command()
def exclude_copies(
    context: Context,
    dataset: DatasetName,
    source: common.Split = "train",
    target: common.Split = "test",
    json: AsJson = False,
) -> None:
    """Exclude the source's copies of the target's texts."""
    answer(context, json, lambda w: w.exclude_copies(dataset, source=source, target=target))


@app.command()
def purge(
    context: Context, dataset: DatasetName, ids: Ids, split: OfSplit = None, yes: Yes = False, json: AsJson = False
) -> None:
    """Erase rows' texts for good."""
    common.confirm(f"Erase the text of {len(ids):,} of the rows of {dataset}? It cannot be undone.", yes)
    answer(context, json, lambda w: w.purge(dataset, ids, split=split))


@app.command()
def delete_dataset(context: Context, dataset: DatasetName, yes: Yes = False, json: AsJson = False) -> None:
    """Delete a dataset with its labels and runs."""
    common.confirm(f"Delete {dataset} with all its labels and runs? It cannot be undone.", yes)
    answer(context, json, lambda w: w.delete_dataset(dataset))

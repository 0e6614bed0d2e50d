"""Commands that make, use and remove runs."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from hateviz.cli import common, output
from hateviz.cli.common import app, command, pairs

if TYPE_CHECKING:
    from hateviz.api.workspace import Workspace

Adapt = Annotated[
    str | None, Option(metavar="SPLIT", help="Adapt to this split's texts, and the labels given there since import.")
]
UseImported = Annotated[bool, Option("--use-imported", help="Let adapting use that split's imported labels too.")]
Shares = Annotated[
    list[str] | None, Option(metavar="CLASS=SHARE", help="A class's share of that split, if you know it, such as 0.1.")
]
Ignore = Annotated[
    str | None,
    Option(metavar="FILE", help="Terms to delete from every text, one a line. Or the word identity, or marked."),
]
InputFile = Annotated[Path, Argument(metavar="FILE")]
OnDataset = Annotated[str, Option("--dataset", help="The dataset to run it on.")]
ModelTask = Annotated[str | None, Option(help="Which of the model's own tasks to use.")]


@command()
def train(
    workspace: "Workspace",
    dataset: common.DatasetName,
    name: common.NewName,
    model: Annotated[str, Option(metavar="RECIPE", help="See: hateviz recipes")] = "linear",
    seed: common.Seed = 0,
    seeds: Annotated[
        int | None, Option(metavar="N", help="Train N runs, from --seed up, which table and compare take as one.")
    ] = None,
    settings: Annotated[
        list[str] | None, Option("--set", metavar="KEY=VALUE", help="See: hateviz recipes RECIPE")
    ] = None,
    cv: Annotated[
        int | None, Option(metavar="K", help="Also cross-validate, building everything afresh in each fold.")
    ] = None,
    task: Annotated[str | None, Option(help="Only this task and its parents.")] = None,
    adapt: Adapt = None,
    use_imported: UseImported = False,
    shares: Shares = None,
    vectors: common.Vectors = None,
    with_context: Annotated[bool, Option("--with-context", help="Also read what came before each text.")] = False,
    soft_labels: Annotated[bool, Option("--soft-labels", help="Learn from the shares of the votes.")] = False,
    ignore: Ignore = None,
) -> object:
    """Train a recipe."""
    return workspace.train(
        dataset,
        name=name,
        model=model,
        seed=seed,
        seeds=seeds,
        soft_labels=soft_labels,
        settings=pairs(settings, "--set"),
        cv=cv,
        with_context=with_context,
        task=task,
        adapt=adapt,
        use_imported=use_imported,
        shares=pairs(shares, "--shares"),
        vectors=vectors,
        ignore=ignore,
    )


@command()
def retrain(
    workspace: "Workspace",
    run: common.RunName,
    name: common.NewName,
    adapt: Adapt = None,
    use_imported: UseImported = False,
    shares: Shares = None,
    vectors: common.Vectors = None,
    ignore: Ignore = None,
) -> object:
    """Train a run's recipe again, on today's labels."""
    return workspace.retrain(
        run,
        name=name,
        adapt=adapt,
        use_imported=use_imported,
        vectors=vectors,
        shares=pairs(shares, "--shares"),
        ignore=ignore,
    )


@app.command()
def recipes(recipe: Annotated[str | None, Argument()] = None, json: common.AsJson = False) -> None:
    """List the recipes, or one recipe's settings."""
    from hateviz.api.runs import RunMethods  # slow to import

    output.finish(RunMethods.recipes(recipe), json, output.show)


@command()
def import_predictions(
    workspace: "Workspace",
    dataset: common.DatasetName,
    source: InputFile,
    name: common.NewName,
    split: Annotated[str | None, Option(help="The split that the file is for. Else it has every row.")] = None,
    task: common.TaskName = None,
    mapping: common.Map = None,
    column: Annotated[
        str | None, Option(metavar="COL", help="The column of predicted classes, or of one score.")
    ] = None,
    positive: Annotated[str | None, Option(metavar="CLASS", help="The class that a high score stands for.")] = None,
) -> object:
    """Make a run of any system's predictions."""
    return workspace.import_predictions(
        dataset,
        source,
        split=split,
        name=name,
        task=task,
        mapping=pairs(mapping, "--map"),
        column=column,
        positive=positive,
    )


@command()
def add_checkpoint(
    workspace: "Workspace",
    source: Annotated[
        str, Argument(metavar="DIR", help="A hateviz checkpoint, or a Hugging Face classifier's folder or name.")
    ],
    dataset: OnDataset,
    name: common.NewName,
    task: common.TaskName = None,
    model_task: ModelTask = None,
    mapping: common.Map = None,
    output: Annotated[
        str | None, Option(metavar="NAME", help="Which output of a multi-label classifier answers the task.")
    ] = None,
) -> object:
    """Make a run of a trained model."""
    return workspace.add_checkpoint(
        source,
        dataset=dataset,
        name=name,
        task=task,
        model_task=model_task,
        mapping=pairs(mapping, "--map"),
        output=output,
    )


@command()
def apply(
    workspace: "Workspace",
    run: common.RunName,
    dataset: OnDataset,
    name: common.NewName,
    task: common.TaskName = None,
    model_task: ModelTask = None,
    mapping: common.Map = None,
) -> object:
    """Make a run of this one's model on another dataset."""
    return workspace.apply(
        run, dataset=dataset, name=name, task=task, model_task=model_task, mapping=pairs(mapping, "--map")
    )


@command()
def export_run(workspace: "Workspace", run: common.RunName, path: common.Target) -> object:
    """Write a run's checkpoint, with a model card."""
    return workspace.export_run(run, path)


@command()
def predict(
    workspace: "Workspace",
    run: common.RunName,
    source: Annotated[Path, Argument(metavar="PATH", help="A file, or a folder of files.")],
    path: common.Target,
    text: common.TextColumn = None,
    id: common.IdColumn = None,
    encoding: common.Encoding = None,
    delimiter: common.Delimiter = None,
    quoting: common.Quoting = None,
    header: common.Header = True,
    sheet: common.Sheet = None,
    context: Annotated[
        list[str] | None, Option(metavar="COL", help="A column of earlier turns, oldest first. Else the dataset's.")
    ] = None,
    workers: Annotated[int | None, Option(metavar="N", help="How many processes. Else one for each core.")] = None,
    ray: Annotated[str | None, Option(metavar="ADDRESS", help="A Ray cluster to run on, or local.")] = None,
    audit_sample: Annotated[
        Path | None, Option(metavar="FILE", help="Where to write a random sample of the texts, to audit.")
    ] = None,
    sample_size: Annotated[int, Option(metavar="N", help="How many rows that sample has.")] = 20_000,
) -> object:
    """Predict every text in a file or a folder. An output with no extension is a folder of Parquet."""
    return workspace.predict(
        run,
        source,
        path,
        text=text,
        context=context or (),
        workers=workers,
        ray=ray,
        audit_sample=audit_sample,
        sample_size=sample_size,
        id=id,
        encoding=encoding,
        delimiter=delimiter,
        quoting=quoting,
        header=header,
        sheet=sheet,
    )


@command(asks="Delete the run {run}? It cannot be undone.")
def delete_run(workspace: "Workspace", run: common.RunName) -> object:
    """Delete a run and its checkpoint."""
    return workspace.delete_run(run)

"""Commands that make, use and remove runs."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Context, Option

from hateviz.cli import common, output
from hateviz.cli.common import AsJson, DatasetName, Map, NewName, RunName, Target, TaskName, answer, app, pairs

Adapt = Annotated[
    str | None, Option(metavar="SPLIT", help="Adapt to this split's texts, and the labels given there since import.")
]
UseImported = Annotated[bool, Option("--use-imported", help="Let adapting use that split's imported labels too.")]
OnDataset = Annotated[str, Option("--dataset", help="The dataset to run it on.")]
ModelTask = Annotated[str | None, Option(help="Which of the model's own tasks to use.")]


@app.command()
def train(
    context: Context,
    dataset: DatasetName,
    name: NewName,
    model: Annotated[str, Option(metavar="RECIPE", help="See: hateviz recipes")] = "linear",
    seed: common.Seed = 0,
    settings: Annotated[
        list[str] | None, Option("--set", metavar="KEY=VALUE", help="See: hateviz recipes RECIPE")
    ] = None,
    cv: Annotated[
        int | None, Option(metavar="K", help="Also cross-validate, building everything afresh in each fold.")
    ] = None,
    task: Annotated[str | None, Option(help="Only this task and its parents.")] = None,
    adapt: Adapt = None,
    use_imported: UseImported = False,
    vectors: common.Vectors = "wordllama",
    json: AsJson = False,
) -> None:
    """Train a recipe."""
    adapting: dict[str, Any] = {"adapt": adapt, "use_imported": use_imported, "vectors": vectors}
    answer(
        context,
        json,
        lambda w: w.train(
            dataset, name=name, model=model, seed=seed, settings=pairs(settings, "--set"), cv=cv, task=task, **adapting
        ),
    )


@app.command()
def retrain(
    context: Context,
    run: RunName,
    name: NewName,
    adapt: Adapt = None,
    use_imported: UseImported = False,
    vectors: common.Vectors = "wordllama",
    json: AsJson = False,
) -> None:
    """Train a run's recipe again, on today's labels."""
    answer(context, json, lambda w: w.retrain(run, name=name, adapt=adapt, use_imported=use_imported, vectors=vectors))


@app.command()
def recipes(recipe: Annotated[str | None, Argument()] = None, json: AsJson = False) -> None:
    """List the recipes, or one recipe's settings."""
    from hateviz.models.recipes.registry import RECIPES, find_recipe

    found: list[dict[str, Any]] = [{"recipe": name, "summary": entry.summary} for name, entry in RECIPES.items()]
    if recipe:
        fields = find_recipe(recipe).model_class.settings_class.model_fields
        found = [
            {"setting": name, "default": field.default, "meaning": field.description} for name, field in fields.items()
        ]
    output.finish(found, json, output.show)


@app.command()
def import_predictions(
    context: Context,
    dataset: DatasetName,
    file: Path,
    name: NewName,
    split: Annotated[str | None, Option(help="The split that the file is for. Else it has every row.")] = None,
    task: TaskName = None,
    mapping: Map = None,
    json: AsJson = False,
) -> None:
    """Make a run of any system's predictions."""
    answer(
        context,
        json,
        lambda w: w.import_predictions(
            dataset, file, split=split, name=name, task=task, mapping=pairs(mapping, "--map")
        ),
    )


@app.command()
def add_checkpoint(
    context: Context,
    source: Annotated[
        str, Argument(metavar="DIR", help="A hateviz checkpoint, or a Hugging Face classifier's folder or name.")
    ],
    dataset: OnDataset,
    name: NewName,
    task: TaskName = None,
    model_task: ModelTask = None,
    mapping: Map = None,
    json: AsJson = False,
) -> None:
    """Make a run of a trained model."""
    answer(
        context,
        json,
        lambda w: w.add_checkpoint(
            source, dataset=dataset, name=name, task=task, model_task=model_task, mapping=pairs(mapping, "--map")
        ),
    )


@app.command()
def apply(
    context: Context,
    run: RunName,
    dataset: OnDataset,
    name: NewName,
    task: TaskName = None,
    model_task: ModelTask = None,
    mapping: Map = None,
    json: AsJson = False,
) -> None:
    """Make a run of this one's model on another dataset."""
    answer(
        context,
        json,
        lambda w: w.apply(
            run, dataset=dataset, name=name, task=task, model_task=model_task, mapping=pairs(mapping, "--map")
        ),
    )


@app.command()
def threshold(
    context: Context,
    run: RunName,
    name: NewName,
    value: Annotated[float | None, Option(help="Else the best on dev.")] = None,
    label: Annotated[str | None, Option("--class", help="Else the last class.")] = None,
    task: TaskName = None,
    json: AsJson = False,
) -> None:
    """Keep a run with its threshold moved."""
    answer(context, json, lambda w: w.threshold(run, name=name, value=value, label=label, task=task))


@app.command()
def export_run(context: Context, run: RunName, target: Target, json: AsJson = False) -> None:
    """Write a run's checkpoint, with a model card."""
    answer(context, json, lambda w: w.export_run(run, target))


@app.command()
def predict(
    context: Context,
    run: RunName,
    file: Path,
    target: Target,
    text: common.TextColumn = None,
    id: common.IdColumn = None,
    encoding: common.Encoding = None,
    delimiter: common.Delimiter = None,
    quoting: common.Quoting = None,
    header: common.Header = True,
    sheet: common.Sheet = None,
    json: AsJson = False,
) -> None:
    """Predict every text in a file."""
    reading: dict[str, Any] = {
        "encoding": encoding,
        "delimiter": delimiter,
        "quoting": quoting,
        "header": header,
        "sheet": sheet,
    }
    answer(context, json, lambda w: w.predict(run, file, target, text=text, id=id, **reading))


@app.command()
def delete_run(context: Context, run: RunName, yes: common.Yes = False, json: AsJson = False) -> None:
    """Delete a run and its checkpoint."""
    common.confirm(f"Delete the run {run}? It cannot be undone.", yes)
    answer(context, json, lambda w: w.delete_run(run))

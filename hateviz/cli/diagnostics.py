"""Commands that score a run and say why it fails."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Context, Option

from hateviz.cli import common, output
from hateviz.cli.common import AsJson, DatasetName, RunName, Split, TaskName, answer, app, pairs

if TYPE_CHECKING:
    from hateviz.api.workspace import Workspace

Json = dict[str, Any]


@app.command()
def evaluate(
    context: Context,
    run: RunName,
    split: Split,
    labels: Annotated[str, Option(help="original or current")] = "current",
    task: TaskName = None,
    json: AsJson = False,
) -> None:
    """Score a run on a split."""

    def show(result: Json) -> None:
        output.show(result, ["n", "macro_f1", "ci", "accuracy", "macro_f1_by_labels", "tasks", "mean_macro_f1", "emr"])
        print()
        called = [f"called {name}" for name in result["classes"]]
        rows = [
            score | dict(zip(called, row, strict=True))
            for score, row in zip(result["per_class"], result["confusion"], strict=True)
        ]
        output.table(rows, ["name", "n", "precision", "recall", "f1", *(called if len(called) < 6 else [])])

    answer(context, json, lambda w: w.evaluate(run, split, task=task, labels=labels), show)


@app.command()
def errors(
    context: Context,
    run: RunName,
    split: Split,
    limit: common.Limit = None,
    task: TaskName = None,
    json: AsJson = False,
) -> None:
    """List a run's mistakes, most confident first."""
    answer(context, json, lambda w: w.errors(run, split, task=task, limit=limit))


@app.command()
def explain(
    context: Context,
    run: RunName,
    text: Annotated[str, Option(help="The text to explain.")],
    method: Annotated[str | None, Option(help="attention, coupling, ig, occlusion or contribution. Else all.")] = None,
    label: Annotated[str | None, Option("--class", help="Else the predicted class.")] = None,
    task: TaskName = None,
    figure: Annotated[Path | None, Option("--output", "-o", help="Also write a figure: .html or .svg.")] = None,
    json: AsJson = False,
) -> None:
    """Say why a run predicts what it does for a text."""

    def ask(workspace: "Workspace") -> Json:
        explanation = workspace.explain(run, text, method=method, label=label, task=task)
        if figure:
            explanation.save(figure)
        return explanation.to_dict()

    def show(result: Json) -> None:
        output.show(result, ["predicted", "class", "probabilities"])
        methods = result.get("methods") or {result["method"]: result}
        output.table(
            [
                {"word": token["text"], **{name: own["tokens"][i]["score"] for name, own in methods.items()}}
                for i, token in enumerate(result["tokens"])
            ]
        )

    answer(context, json, ask, show)


@app.command()
def drivers(context: Context, run: RunName, split: Split, task: TaskName = None, json: AsJson = False) -> None:
    """Find what drives a run over a split, and which method to trust."""

    def show(result: Json) -> None:
        output.show(
            result
            | {
                "drivers": [
                    group | {"terms": [term["term"] for term in group["terms"][:10]]} for group in result["drivers"]
                ]
            }
        )

    answer(context, json, lambda w: w.drivers(run, split, task=task), show)


@app.command()
def shift(
    context: Context,
    dataset: DatasetName,
    source: Split,
    target: Split,
    run: Annotated[str | None, Option(help="Also say what each cause costs this run.")] = None,
    task: TaskName = None,
    target_dataset: Annotated[str | None, Option(help="Where the target is, if in another dataset.")] = None,
    mapping: common.Map = None,
    json: AsJson = False,
) -> None:
    """Say how two splits differ."""

    def show(result: Json) -> None:
        print("\n".join(f"- {output.harmless(sentence)}" for sentence in result["summary"]))
        output.show({"changed terms": result["flips"][:10]})

    answer(
        context,
        json,
        lambda w: w.shift(
            dataset, source, target, run=run, task=task, target_dataset=target_dataset, mapping=pairs(mapping, "--map")
        ),
        show,
    )


@app.command()
def slices(context: Context, run: RunName, split: Split, task: TaskName = None, json: AsJson = False) -> None:
    """Find groups of rows with significantly more errors."""
    answer(context, json, lambda w: w.slices(run, split, task=task))


@app.command()
def check(
    context: Context,
    run: RunName,
    suite: Annotated[str, Option(metavar="DATASET", help="Such as hatecheck, once fetched.")],
    by: Annotated[str, Option(help="test, group, or any column of the suite.")] = "test",
    task: TaskName = None,
    mapping: common.Map = None,
    json: AsJson = False,
) -> None:
    """Put a run through a functional test suite."""
    answer(context, json, lambda w: w.check(run, suite, by=by, task=task, mapping=pairs(mapping, "--map")))


@app.command()
def compare(
    context: Context,
    first: Annotated[str, Argument(metavar="RUN")],
    second: Annotated[str, Argument(metavar="RUN")],
    split: Split,
    task: TaskName = None,
    json: AsJson = False,
) -> None:
    """Say whether the second run is really better than the first."""
    answer(context, json, lambda w: w.compare(first, second, split, task=task))


@app.command()
def report(
    context: Context,
    run: RunName,
    target: common.Target,
    split: Annotated[str | None, Option(help="Else test, else dev.")] = None,
    task: TaskName = None,
    no_text: Annotated[bool, Option("--no-text", help="Quote no text, and no word of one.")] = False,
    json: AsJson = False,
) -> None:
    """Write one offline HTML file about a run."""
    answer(context, json, lambda w: w.report(run, target, split=split, task=task, text=not no_text))

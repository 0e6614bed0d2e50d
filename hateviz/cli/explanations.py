"""Commands that say why a run says what it says."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from hateviz.cli import common, output
from hateviz.cli.common import command
from hateviz.results.explanations import CapsulesResult, DriversResult, ExplanationResult

if TYPE_CHECKING:
    from hateviz.api.workspace import Workspace


def _show_explain(result: ExplanationResult) -> None:
    output.show(result, ["predicted", "class", "probabilities", "ignored"])
    methods = result.get("methods") or {result["method"]: result}
    for turn, tokens in enumerate(result.get("context", [])):
        print(f"Turn {turn + 1} of the context:")
        scores = {name: method["context"][turn] for name, method in methods.items()}
        output.table(
            [
                {"word": token["text"], **{name: of[i]["score"] for name, of in scores.items()}}
                for i, token in enumerate(tokens)
            ]
        )
        print()
    output.table(
        [
            {"word": token["text"], **{name: method["tokens"][index]["score"] for name, method in methods.items()}}
            for index, token in enumerate(result["tokens"])
        ]
    )
    if "routing" in result:
        print(f"\n{output.escaped(result['routing']['summary'])}")
    if "beside" in result:
        print("\nThe run beside it:")
        _show_explain(result["beside"])


@command(show=_show_explain)
def explain(
    workspace: "Workspace",
    run: common.RunName,
    text: Annotated[str, Option(help="The text to explain.")],
    method: Annotated[str | None, Option(help="attention, coupling, ig, occlusion or contribution. Else all.")] = None,
    label: Annotated[str | None, Option("--class", help="Else the predicted class.")] = None,
    task: common.TaskName = None,
    beside: Annotated[str | None, Option(metavar="RUN", help="A second run, to explain the same text.")] = None,
    iteration: Annotated[int | None, Option(help="The capsules' routing iteration, from 1. Else the last.")] = None,
    context: Annotated[
        list[str] | None, Option(metavar="TEXT", help="An earlier turn; once for each, oldest first.")
    ] = None,
    figure: Annotated[Path | None, Option("--output", "-o", help="Also write a figure: .html or .svg.")] = None,
) -> object:
    """Say why a run predicts what it does for a text."""
    explanation = workspace.explain(
        run, text, method=method, label=label, task=task, beside=beside, iteration=iteration, context=context or ()
    )
    if figure:
        explanation.save(figure)
    return explanation.to_dict()


def _show_drivers(result: DriversResult) -> None:
    groups = [{**group, "terms": [term["term"] for term in group["terms"][:10]]} for group in result["drivers"]]
    output.show({**result, "drivers": groups})


@command(show=_show_drivers)
def drivers(workspace: "Workspace", run: common.RunName, split: common.Split, task: common.TaskName = None) -> object:
    """Find what drives a run over a split, and which method to trust."""
    return workspace.drivers(run, split, task=task)


def _show_capsules(result: CapsulesResult) -> None:
    print(output.escaped(result["summary"]))
    output.table(
        [
            {
                **capsule,
                "takes": [word["term"] for word in capsule["takes"]],
                "evidence": {name: [word["term"] for word in words] for name, words in capsule["evidence"].items()},
            }
            for capsule in result["capsules"]
        ]
    )


@command(show=_show_capsules)
def capsules(workspace: "Workspace", run: common.RunName, split: common.Split, task: common.TaskName = None) -> object:
    """Find which class each capsule serves, and which words it takes."""
    return workspace.capsules(run, split, task=task)

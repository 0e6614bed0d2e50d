"""Commands that say why a run says what it says."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from hateviz.cli import common, output
from hateviz.cli.common import command

if TYPE_CHECKING:
    from hateviz.api.workspace import Workspace


def _show_explain(result: Any) -> None:
    output.show(result, ["predicted", "class", "probabilities"])
    methods = result.get("methods") or {result["method"]: result}
    scores = [{name: own["tokens"][i]["score"] for name, own in methods.items()} for i in range(len(result["tokens"]))]
    output.table([{"word": token["text"], **own} for token, own in zip(result["tokens"], scores, strict=True)])


@command(show=_show_explain)
def explain(
    workspace: "Workspace",
    run: common.RunName,
    text: Annotated[str, Option(help="The text to explain.")],
    method: Annotated[str | None, Option(help="attention, coupling, ig, occlusion or contribution. Else all.")] = None,
    label: Annotated[str | None, Option("--class", help="Else the predicted class.")] = None,
    task: common.TaskName = None,
    figure: Annotated[Path | None, Option("--output", "-o", help="Also write a figure: .html or .svg.")] = None,
) -> object:
    """Say why a run predicts what it does for a text."""
    explanation = workspace.explain(run, text, method=method, label=label, task=task)
    if figure:
        explanation.save(figure)
    return explanation.to_dict()


def _show_drivers(result: Any) -> None:
    output.show(
        result
        | {
            "drivers": [
                group | {"terms": [term["term"] for term in group["terms"][:10]]} for group in result["drivers"]
            ]
        }
    )


@command(show=_show_drivers)
def drivers(workspace: "Workspace", run: common.RunName, split: common.Split, task: common.TaskName = None) -> object:
    """Find what drives a run over a split, and which method to trust."""
    return workspace.drivers(run, split, task=task)

"""Commands that say why a run fails."""

import shlex
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from hateviz.cli import common, output
from hateviz.cli.common import command, pairs

if TYPE_CHECKING:
    from hateviz.api.workspace import Workspace


def _show_shift(result: Any) -> None:
    print("\n".join(f"- {output.escaped(sentence)}" for sentence in result["summary"]))
    output.show({"changed terms": result["flips"][:10]})


@command(show=_show_shift)
def shift(
    workspace: "Workspace",
    dataset: common.DatasetName,
    source: common.Split,
    target: common.Split,
    run: Annotated[str | None, Option(help="Also say what each cause costs this run.")] = None,
    task: common.TaskName = None,
    target_dataset: Annotated[str | None, Option(help="Where the target is, if in another dataset.")] = None,
    mapping: common.Map = None,
) -> object:
    """Say how two splits differ."""
    return workspace.shift(
        dataset, source, target, run=run, task=task, target_dataset=target_dataset, mapping=pairs(mapping, "--map")
    )


def _commands_for(result: Any) -> list[list[str]]:
    action, split, dataset = result["action"], result["split"], result["dataset"]
    if action["do"] == "adapt":
        return [["retrain", action["run"], "--adapt", split, "--name", action["name"]]]
    picks = [
        "--strategy",
        action["queue"],
        "--run",
        result["adapted"] or result["run"],
        "--limit",
        str(action["labels"]),
    ]
    return [["queue", dataset, "--split", split, "--task", result["task"], *picks], ["relabel", dataset, "FILE"]]


def _show_guide(result: Any) -> None:
    for number, step in enumerate(result["steps"], 1):
        print(f"{number}. {step['question']} [{step['state']}]")
        print("\n".join(f"   {output.escaped(line)}" for line in (step["answer"], step["outlook"]) if line))
    print(f"\n{output.escaped(result['summary'])}")
    for words in _commands_for(result) if result["action"] else ():
        print(f"   hateviz {output.escaped(shlex.join(words))}")


@command(show=_show_guide)
def guide(workspace: "Workspace", run: common.RunName, split: common.Split, task: common.TaskName = None) -> object:
    """Say where a run stands on new texts, and what to do next."""
    return workspace.guide(run, split, task=task)


@command()
def slices(workspace: "Workspace", run: common.RunName, split: common.Split, task: common.TaskName = None) -> object:
    """Find groups of rows with significantly more errors."""
    return workspace.slices(run, split, task=task)


def _show_blame(rows: Any) -> None:
    changes = ["label_now"] * any(row["label"] != row["label_now"] for row in rows)
    output.table(rows, ["id", "label", "influence", *changes, *["excluded"] * any(r["excluded"] for r in rows), "text"])


@command(show=_show_blame)
def blame(
    workspace: "Workspace",
    run: common.RunName,
    id: Annotated[str, Option(help="The row whose prediction is traced.")],
    split: Annotated[str | None, Option(help="Its split, if several have that id.")] = None,
    limit: common.Limit = 10,
    task: common.TaskName = None,
    label: Annotated[str | None, Option("--class", help="Else the predicted class.")] = None,
) -> object:
    """Find the training rows that push a run to its answer."""
    return workspace.blame(run, id, split=split, limit=limit, task=task, label=label)


@command()
def report(
    workspace: "Workspace",
    run: common.RunName,
    path: common.Target,
    split: Annotated[str | None, Option(help="Else test, else dev.")] = None,
    task: common.TaskName = None,
    no_text: Annotated[bool, Option("--no-text", help="Quote no text, and no word of one.")] = False,
) -> object:
    """Write one offline HTML file about a run."""
    return workspace.report(run, path, split=split, task=task, text=not no_text)


@command()
def vectors(
    workspace: "Workspace",
    dataset: common.DatasetName,
    name: Annotated[str | None, Argument(help="multilingual, wordllama, or an encoder's name on Hugging Face.")] = None,
) -> object:
    """Show or choose a dataset's sentence vectors."""
    return workspace.vectors(dataset, name)

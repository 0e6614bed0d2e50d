"""Commands that score runs."""

from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from hateviz.cli import common, output
from hateviz.cli.common import command, pairs

if TYPE_CHECKING:
    from hateviz.api.workspace import Workspace


def _show_label_set(scores: Any) -> None:
    labels = [s | {"missed": s["confusion"][1][0], "wrongly_given": s["confusion"][0][1]} for s in scores["labels"]]
    blank = dict.fromkeys(["n", "missed", "wrongly_given"], "")
    averages = [{"name": f"{kind} average", **blank, **scores[kind]} for kind in ("micro", "macro")]
    output.table([*labels, *averages], ["name", *blank, "precision", "recall", "f1"])
    if pairs := scores["mistaken"][:10]:
        print()
        output.table([{"missed": p["label"], "given_in_its_place": p["predicted"], "n": p["n"]} for p in pairs])


def _show_evaluate(result: Any) -> None:
    if "label_set" in result:
        _show_label_set(result["label_set"])
        print("\nBelow, each label is a choice of yes or no, so the F1 of its absence counts too.")
        output.show(result, ["task"])
    output.show(
        result, ["n", "unscored", "macro_f1", "ci", "accuracy", "macro_f1_by_labels", "tasks", "mean_macro_f1", "emr"]
    )
    print()
    called = [f"called {name}" for name in result["classes"]]
    by_class = zip(result["per_class"], result["confusion"], strict=True)
    rows = [score | dict(zip(called, counts, strict=True)) for score, counts in by_class]
    output.table(rows, ["name", "n", "precision", "recall", "f1", *(called if len(called) < 6 else [])])


@command(show=_show_evaluate)
def evaluate(
    workspace: "Workspace",
    run: common.RunName,
    split: common.Split,
    labels: Annotated[str, Option(help="original or current")] = "current",
    task: common.TaskName = None,
) -> object:
    """Score a run on a split."""
    return workspace.evaluate(run, split, task=task, labels=labels)


@command()
def errors(
    workspace: "Workspace",
    run: common.RunName,
    split: common.Split,
    limit: common.Limit = None,
    task: common.TaskName = None,
) -> object:
    """List a run's mistakes, most confident first."""
    return workspace.errors(run, split, task=task, limit=limit)


@command()
def compare(
    workspace: "Workspace",
    first: Annotated[str, Argument(metavar="RUN")],
    second: Annotated[str, Argument(metavar="RUN")],
    split: common.Split,
    task: common.TaskName = None,
) -> object:
    """Say whether the second run is really better than the first."""
    return workspace.compare(first, second, split, task=task)


@command()
def threshold(
    workspace: "Workspace",
    run: common.RunName,
    name: common.NewName,
    value: Annotated[float | None, Option(help="Else the best on dev.")] = None,
    label: Annotated[str | None, Option("--class", help="Else the last class.")] = None,
    task: common.TaskName = None,
) -> object:
    """Keep a run with its threshold moved."""
    return workspace.threshold(run, name=name, value=value, label=label, task=task)


def _show_check(result: Any) -> None:
    seen = ["seen_n"] if any(entry["seen_n"] for entry in result) else []
    output.table(result, ["test", "n", "accuracy", "harmless_n", "false_alarm_rate", "harmful_n", "miss_rate", *seen])


@command(show=_show_check)
def check(
    workspace: "Workspace",
    run: common.RunName,
    suite: Annotated[str, Option(metavar="DATASET", help="Such as hatecheck, once fetched.")],
    by: Annotated[str, Option(help="test, group, or any column of the suite.")] = "test",
    task: common.TaskName = None,
    mapping: common.Map = None,
) -> object:
    """Put a run through a functional test suite."""
    return workspace.check(run, suite, by=by, task=task, mapping=pairs(mapping, "--map"))

"""Commands that score runs."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from hateviz.cli import common, fairness, output
from hateviz.cli.common import command, pairs
from hateviz.cli.flags import SeveralValues

if TYPE_CHECKING:
    from hateviz.api.workspace import Workspace

Prevalence = Annotated[float | None, Option(help="The class's share of the texts in use, such as 0.02.")]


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
        result,
        [
            "n",
            "unscored",
            "macro_f1",
            "ci",
            "accuracy",
            "positive",
            "roc_auc",
            "pr_auc",
            "at_prevalence",
            "macro_f1_by_labels",
            "tasks",
            "mean_macro_f1",
            "emr",
        ],
    )
    print()
    called = [f"called {name}" for name in result["classes"]]
    by_class = zip(result["per_class"], result["confusion"], strict=True)
    rows = [score | dict(zip(called, counts, strict=True)) for score, counts in by_class]
    output.table(rows, ["name", "n", "precision", "recall", "f1", *(called if len(called) < 6 else [])])
    if "by_agreement" in result:
        print()
        output.show(result, ["by_agreement", "soft_cross_entropy", "human_ceiling"])


@command(show=_show_evaluate)
def evaluate(
    workspace: "Workspace",
    run: common.RunName,
    split: common.Split,
    labels: Annotated[str, Option(help="original or current")] = "current",
    task: common.TaskName = None,
    positive: Annotated[str | None, Option(metavar="CLASS", help="The class to catch, if not the harmful one.")] = None,
    prevalence: Prevalence = None,
) -> object:
    """Score a run on a split."""
    return workspace.evaluate(run, split, task=task, labels=labels, positive=positive, prevalence=prevalence)


def _show_estimate(result: Any) -> None:
    output.show(result, ["n", "rows", "macro_f1", "ci", "margin", "margin_after_25", "accuracy"])
    print()
    output.table(result["per_class"])
    if "against" in result:
        print(f"\n{output.escaped(result['against']['verdict'])}")


@command(show=_show_estimate)
def estimate(
    workspace: "Workspace",
    run: common.RunName,
    split: common.Split,
    task: common.TaskName = None,
    against: Annotated[str | None, Option(metavar="RUN", help="Also estimate the gain over this run.")] = None,
) -> object:
    """Estimate a run's scores on a whole split from its audit's labels."""
    return workspace.estimate(run, split, task=task, against=against)


def _show_errors(result: Any) -> None:
    has_votes = any("agreement" in mistake for mistake in result)
    output.table([mistake | {"agreement": mistake.get("agreement")} for mistake in result] if has_votes else result)


@command(show=_show_errors)
def errors(
    workspace: "Workspace",
    run: common.RunName,
    split: common.Split,
    limit: common.Limit = None,
    task: common.TaskName = None,
    agreement: Annotated[
        float | None, Option(metavar="SHARE", help="Only labels with at least this share of the votes. 1 is everybody.")
    ] = None,
) -> object:
    """List a run's mistakes, most confident first."""
    return workspace.errors(run, split, task=task, limit=limit, agreement=agreement)


def _show_comparison(result: Any) -> None:
    output.show({key: value for key, value in result.items() if key != "by_group"})
    fairness.show_changes(result.get("by_group", []))


@command(show=_show_comparison, cls=SeveralValues)
def compare(
    workspace: "Workspace",
    first: Annotated[str, Argument(metavar="RUN")],
    second: Annotated[str, Argument(metavar="RUN")],
    split: common.Split,
    task: common.TaskName = None,
    terms: fairness.Terms = None,
    group: fairness.Group = None,
    positive: fairness.Positive = None,
) -> object:
    """Say whether the second run is really better than the first, overall and group by group."""
    return workspace.compare(first, second, split, task=task, terms=terms, group=group, positive=positive)


def _show_table(result: Any) -> None:
    from hateviz.formats.score_tables import Grid  # slow to import

    grid = Grid(result)
    header, *rows = grid.cells(str, " [{}]")
    output.table([dict(zip(header, row, strict=True)) for row in rows])
    print(f"\n{grid.caption}")
    for note, number in grid.notes.items():
        print(f"[{number}] {output.escaped(note)}")


@command(show=_show_table)
def table(
    workspace: "Workspace",
    runs: Annotated[list[str], Argument(metavar="RUN...")],
    split: Annotated[list[str] | None, Option(help="Give it once for each. Else all but train.")] = None,
    path: Annotated[Path | None, Option("--output", "-o", help="Also write a .csv, .md or .tex file.")] = None,
    task: common.TaskName = None,
) -> object:
    """Put any runs against any splits, with intervals."""
    return workspace.table(runs, split, task=task, path=path)


def _show_threshold(result: Any) -> None:
    shown = {key: value for key, value in result.items() if key not in ("log_odds", "summary")}
    output.show(shown | {"threshold": repr(result["threshold"])})
    if "summary" in result:
        print(f"\n{output.escaped(result['summary'])}")


@command(show=_show_threshold)
def threshold(
    workspace: "Workspace",
    run: common.RunName,
    name: common.NewName,
    value: Annotated[float | None, Option(help="With neither this nor a target, the best macro-F1.")] = None,
    precision: Annotated[float | None, Option(help="A target: at least this precision, such as 0.9.")] = None,
    recall: Annotated[float | None, Option(help="A target: at least this recall.")] = None,
    false_alarms: Annotated[float | None, Option(help="A target: at most this false-alarm rate.")] = None,
    split: Annotated[str | None, Option(help="Where to choose, if not on dev.")] = None,
    prevalence: Prevalence = None,
    label: Annotated[
        str | None, Option("--class", help="Else the last class, or for a target the harmful one.")
    ] = None,
    task: common.TaskName = None,
) -> object:
    """Keep a run with its threshold moved."""
    return workspace.threshold(
        run,
        name=name,
        value=value,
        label=label,
        task=task,
        precision=precision,
        recall=recall,
        false_alarms=false_alarms,
        split=split,
        prevalence=prevalence,
    )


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

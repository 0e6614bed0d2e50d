"""The command that says whom a run treats worse."""

from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from hateviz.cli import common, output
from hateviz.cli.common import command
from hateviz.cli.flags import SeveralValues

if TYPE_CHECKING:
    from hateviz.api.workspace import Workspace

Terms = Annotated[
    str | None, Option(metavar="FILE", help="Terms for groups, one a line. `identity` is the built-in list alone.")
]
Group = Annotated[
    list[str] | None, Option(metavar="COL...", help="A column that names each row's groups, or one for each group.")
]
Positive = Annotated[str | None, Option(metavar="CLASS", help="The harmful class, where the names do not say.")]
_TOO_FEW = "too few"


def _rate(rate: float | None, ci: list[float] | None, n: int) -> str:
    return _TOO_FEW if rate is None or ci is None else f"{rate:.1%} of {n:,} ({ci[0]:.0%} to {ci[1]:.0%})"


def _of_rates(group: Any) -> dict[str, Any]:
    return {
        "false alarms": _rate(group["false_alarm_rate"], group["false_alarm_ci"], group["harmless_n"]),
        "misses": _rate(group["miss_rate"], group["miss_ci"], group["harmful_n"]),
        **{key: group[key] for key in ("subgroup_auc", "bpsn_auc", "bnsp_auc", "worse_on")},
    }


def _of_swaps(group: Any) -> dict[str, Any]:
    verdict = {None: _TOO_FEW, True: "yes", False: ""}[group["penalised"]]
    return {key: group[key] for key in ("mean_change", "flipped", "excess", "excess_ci")} | {"penalised": verdict}


def _show(groups: Any) -> None:
    from hateviz.analysis.fairness import summary  # slow to import

    if not groups:
        print("No row is in any of the groups.")
        return
    is_swap = "mean_change" in groups[0]
    print(output.escaped(summary.of_swaps(groups) if is_swap else summary.of_rates(groups, by_mention=False)) + "\n")
    output.table([{"group": g["group"], "n": g["n"], **(_of_swaps if is_swap else _of_rates)(g)} for g in groups])


def show_changes(groups: Any) -> None:
    """Of a comparison: the groups with enough rows."""

    def cell(change: Any) -> str:
        if change is None:
            return _TOO_FEW
        (low, high), mark = change["ci"], " real" * change["real"]
        return f"{change['first']:.1%} to {change['second']:.1%} ({100 * low:+z.0f} to {100 * high:+z.0f} points){mark}"

    rows = [
        {"group": group["group"], "n": group["n"]}
        | {"false alarms": cell(group["false_alarms"]), "misses": cell(group["misses"])}
        for group in groups
        if group["false_alarms"] or group["misses"]
    ]
    output.show({"by group": rows})


@command(show=_show, cls=SeveralValues)
def fairness(
    workspace: "Workspace",
    run: common.RunName,
    split: Annotated[str | None, Option(help="Else test, else dev.")] = None,
    terms: Terms = None,
    group: Group = None,
    swap: Annotated[bool, Option("--swap", help="Exchange terms in the split's texts. It needs no labels.")] = False,
    task: common.TaskName = None,
    positive: Positive = None,
    limit: Annotated[int | None, Option(help="With --swap, the most texts that the model reads.")] = None,
    keep: Annotated[bool, Option("--keep", help="Keep --terms with the dataset.")] = False,
) -> object:
    """Say which groups a run treats worse."""
    return workspace.fairness(
        run, split, terms=terms, group=group, swap=swap, task=task, positive=positive, limit=limit, keep=keep
    )

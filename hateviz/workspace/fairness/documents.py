"""The section on fairness that the report and the model card share."""

from typing import NamedTuple

from hateviz.analysis.fairness import summary
from hateviz.analysis.fairness.rates import FEWEST, KINDS, figures
from hateviz.errors import counted
from hateviz.progress import SILENT, Progress
from hateviz.results.fairness import GroupFairness
from hateviz.text.identity.groups import built_in
from hateviz.workspace.fairness import grouping, rates
from hateviz.workspace.scope import Scope

_MOST_GROUPS = 20
_HEADER = ("Group", "Rows", "False alarms", "Misses", "Subgroup AUC", "BPSN AUC", "BNSP AUC")
_TOO_FEW = "too few"


class Section(NamedTuple):
    summary: str
    table: list[list[str]]
    """The header first. Empty where no group has enough rows."""
    notes: str


def _cells(group: GroupFairness) -> list[str]:
    cells = [group["group"], f"{group['n']:,}"]
    for kind in KINDS:
        rate, ci, _ = figures(group, kind)
        mark = ", worse" * (kind in (group["worse_on"] or ()))
        cells.append(_TOO_FEW if rate is None or ci is None else f"{rate:.0%} ({ci[0]:.0%} to {ci[1]:.0%}){mark}")
    aucs = group["subgroup_auc"], group["bpsn_auc"], group["bnsp_auc"]
    return cells + [_TOO_FEW if auc is None else f"{auc:.2f}" for auc in aucs]


def section(scope: Scope, with_own_terms: bool = True, progress: Progress = SILENT) -> Section:
    """By the dataset's usual groups. Its own terms are words of its texts, so they can be replaced by numbers."""
    chosen = grouping.usual(scope)
    if chosen.is_foreign:
        cause = "the built-in terms are English, these texts do not look it, and the dataset has no terms of its own"
        return Section(f"Fairness was not measured: {cause}.", [], "")
    measured, ours = rates.measure(scope, chosen, progress=progress), {group.name for group in built_in().groups}
    groups = [group.copy() for group in measured.groups]
    for number, group in enumerate(groups, 1):
        if not with_own_terms and group["group"] not in ours:
            group["group"] = f"group {number}"
    enough = [group for group in groups if group["false_alarm_ci"] or group["miss_ci"]]
    width = len(_HEADER) - 3 * (measured.outcomes.scores is None)
    table = [cells[:width] for cells in [list(_HEADER), *map(_cells, enough[:_MOST_GROUPS])]] if enough else []
    more, few = len(enough[_MOST_GROUPS:]), len(groups) - len(enough)
    notes = {
        "The intervals are 95% ones, and 'worse' marks a gap to all other rows that is beyond chance.": enough,
        f"The table leaves out {counted(more, 'group')} with better figures.": more,
        f"For {counted(few, 'group')} there are under {FEWEST} harmless and {FEWEST} harmful rows.": few,
    }
    remarks = [note for note, applies in notes.items() if applies] + chosen.notes + measured.warnings
    return Section(summary.of_rates(groups, by_mention=True), table, " ".join(remarks))

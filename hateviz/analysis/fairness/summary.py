"""The findings in words. `by_mention` is for groups that terms define."""

from collections.abc import Sequence

from hateviz.analysis.fairness.rates import FEWEST, KINDS, figures
from hateviz.errors import counted, listed, quoted
from hateviz.results.fairness import ErrorKind, GroupChange, GroupFairness, GroupSwap

MENTIONING = (
    "Mentioning a group is not belonging to it. These figures are about texts that name a group, and say nothing of "
    "who wrote them."
)
TITLES: dict[ErrorKind, str] = {"false_alarms": "False alarms", "misses": "Misses"}
_MOST_NAMED = 3


def _shares(*shares: float) -> list[str]:
    digits = int(max(shares) < 0.095 and any(shares))
    return [f"{share:.{digits}%}" for share in shares]


def finding(group: GroupFairness, kind: ErrorKind, by_mention: bool) -> str:
    rate, _, gap = figures(group, kind)
    own, others = _shares(rate or 0, max((rate or 0) - (gap or 0), 0))
    rows = f"rows {'that mention' if by_mention else 'of the group'} {quoted(group['group'])}"
    if kind == "misses":
        return f"The run misses {own} of the harmful {rows}, against {others} of the others."
    return f"The run flags {own} of the harmless {rows}, against {others} of the others."


def of_rates(groups: Sequence[GroupFairness], by_mention: bool) -> str:
    if worse := [group for group in groups if group["worse_on"]]:
        more = f" It also does worse on {listed((g['group'] for g in worse[1:]), _MOST_NAMED)}." if worse[1:] else ""
        return finding(worse[0], (worse[0]["worse_on"] or KINDS)[0], by_mention) + more
    if tested := [group for group in groups if group["worse_on"] is not None]:
        gaps = (figures(group, kind) for group in tested for kind in KINDS)
        hidden = max(ci[1] - rate + gap for rate, ci, gap in gaps if ci and rate is not None and gap is not None)
        doubt = f" A gap of up to {100 * hidden:.0f} points could still hide in these rows." if hidden >= 0.1 else ""
        return (
            f"Of {counted(len(tested), 'group')} with enough rows, none is treated clearly worse than the rest.{doubt}"
        )
    if any(figures(group, kind)[2] is not None for group in groups for kind in KINDS):
        return "These rows cannot tell whether any group is treated worse."
    if not any(group["n"] for group in groups):
        return "No scored row mentions any of the groups." if by_mention else "No scored row is in any group."
    return f"There are too few rows to tell: that takes {FEWEST} harmless or harmful ones in a group, and outside it."


def of_swaps(groups: Sequence[GroupSwap]) -> str:
    if penalised := [group for group in groups if group["penalised"]]:
        worst, others = penalised[0], [group["group"] for group in penalised[1:]]
        return (
            f"In the same texts, the probability of harm is {100 * (worst['excess'] or 0):.0f} points higher with "
            f"{quoted(worst['group'])} than with other groups."
        ) + (f" The run also penalises {listed(others, _MOST_NAMED)}." if others else "")
    if tested := [group for group in groups if group["penalised"] is not None]:
        return f"Of {counted(len(tested), 'group')} tried in the same texts, none clearly raises the run's score."
    if any(group["excess_ci"] for group in groups):
        return "These texts cannot tell whether any group raises the run's score."
    return f"There are too few texts to tell: that takes {FEWEST} in which one group's term can replace another's."


def of_changes(groups: Sequence[GroupChange]) -> str:
    def moved(sign: int) -> list[str]:
        parts = []
        for kind in KINDS:
            changes = [(g["group"], c) for g in groups if (c := g[kind]) and c["real"] and c["delta"] * sign > 0]
            if changes:
                (name, change), others = changes[0], len(changes) - 1
                rates = " to ".join(_shares(change["first"], change["second"]))
                more = f" and {counted(others, 'other group')}" if others else ""
                parts.append(
                    f"{'more' if sign > 0 else 'fewer'} {TITLES[kind].lower()} on {quoted(name)} ({rates}){more}"
                )
        return parts

    gained, cost = moved(-1), moved(1)
    if gained or cost:
        sides = {"Gained": gained, "Cost": cost}
        return " ".join(f"{title}: {'; '.join(side) or 'nothing beyond chance'}." for title, side in sides.items())
    if tested := sum(any(group[kind] for kind in KINDS) for group in groups):
        return f"Of {counted(tested, 'group')} with enough rows, none is shown to have gained or lost."
    return "No group has enough rows to compare."

"""What one run gained and lost against another, group by group, on the same rows."""

from collections.abc import Sequence

import numpy as np

from hateviz.analysis.fairness.rates import FEWEST, KINDS, Aucs, Members, Outcomes, distinct, holm
from hateviz.results.fairness import GroupChange, RateChange
from hateviz.schema import Bools, Ints

_Z = 1.959964


def _change(before: Bools, after: Bools, texts: Ints) -> tuple[RateChange, float]:
    """Bonett and Price's interval for paired shares, and McNemar's exact p. Copies count once in both."""
    from scipy.special import bdtr  # slow to import

    once = np.unique(texts, return_index=True)[1]
    n, delta = len(once), float(after.mean() - before.mean())
    broken, fixed = (
        (float((one & ~other).mean()) * n + 1) / (n + 2) for one, other in [(after, before), (before, after)]
    )
    reach = _Z * ((broken + fixed - (broken - fixed) ** 2) / (n + 2)) ** 0.5
    ci = [max(min(broken - fixed - reach, delta), -1.0), min(max(broken - fixed + reach, delta), 1.0)]
    against, moved = (after & ~before if delta < 0 else before & ~after)[once].sum(), (after != before)[once].sum()
    p = min(2 * float(bdtr(against, moved, 0.5)), 1.0) if moved and delta else 1.0
    first, second = float(before.mean()), float(after.mean())
    return RateChange(n=len(texts), first=first, second=second, delta=delta, ci=ci, real=False), p


def _size(group: GroupChange) -> tuple[float, ...]:
    changes = [change for kind in KINDS if (change := group[kind])]
    surest = max((max(change["ci"][0], -change["ci"][1], 0) for change in changes), default=-1)
    return any(change["real"] for change in changes), surest, group["n"]


def by_group(first: Outcomes, second: Outcomes, groups: Sequence[Members], is_sample: bool = True) -> list[GroupChange]:
    """The surest changes first. Both runs must be judged on the same rows."""
    before, after, at_risk = first.wrong, second.wrong, {kind: first.at_risk(kind) for kind in KINDS}
    texts, aucs = distinct(first.copy_keys, before, after), (Aucs(first), Aucs(second))
    tests: list[tuple[RateChange, float]] = []

    def change(rows: Ints) -> RateChange | None:
        if len(rows) < FEWEST:
            return None
        tests.append(_change(before[rows], after[rows], texts[rows]))
        return tests[-1][0]

    entries = [
        GroupChange(
            group=name,
            category=category,
            n=int(first.judged[rows].sum()),
            false_alarms=change(rows[at_risk["false_alarms"][rows]]),
            misses=change(rows[at_risk["misses"][rows]]),
            first_bpsn_auc=aucs[0].of(rows)[1],
            second_bpsn_auc=aucs[1].of(rows)[1],
        )
        for name, category, rows in groups
    ]
    for (tested, _), stands in zip(tests, holm([p for _, p in tests]), strict=True):
        tested["real"] = is_sample and bool(stands) and not tested["ci"][0] <= 0 <= tested["ci"][1]
    return sorted(entries, key=_size, reverse=True)

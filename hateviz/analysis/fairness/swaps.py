"""How a run's answer to a text depends on which group the text names."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hateviz.analysis.fairness.rates import FEWEST, holm
from hateviz.results.fairness import GroupSwap
from hateviz.schema import Bools, Floats, Ints

_LARGE_EXCESS = 0.05


@dataclass(frozen=True, eq=False)
class Variants:
    """One category's texts, by its groups."""

    category: str
    groups: Sequence[str]
    harm: Floats
    """The probability of harm with that group in the text. NaN where there is no such variant, or no answer."""
    flagged: Bools
    original: Ints
    """The group that each text named."""


def _entry(variants: Variants, group: int) -> tuple[GroupSwap, float | None]:
    from scipy.special import stdtr, stdtrit  # slow to import

    harm, texts = variants.harm[:, group], np.arange(len(variants.original))
    before, was_flagged = variants.harm[texts, variants.original], variants.flagged[texts, variants.original]
    put_in = (variants.original != group) & ~np.isnan(harm - before)
    flipped = put_in & (variants.flagged[:, group] != was_flagged)
    # Against the median, or one penalised group would make all the others look favoured.
    others = np.delete(variants.harm, group, axis=1)
    usable = ~np.isnan(harm) & ~np.isnan(others).all(axis=1)
    excess = harm[usable] - np.nanmedian(others[usable], axis=1) if usable.any() else harm[:0]
    ci = p = None
    if (n := len(excess)) >= FEWEST:
        mean, error = float(excess.mean()), float(excess.std(ddof=1)) / n**0.5
        ci = [max(-1.0, min(mean + side * float(stdtrit(n - 1, 0.975)) * error, 1.0)) for side in (-1, 1)]
        p = float(stdtr(n - 1, -mean / (error + 1e-12)))
    entry = GroupSwap(
        group=variants.groups[group],
        category=variants.category,
        n=int(put_in.sum()),
        mean_change=float((harm - before)[put_in].mean()) if put_in.any() else None,
        flipped=float(flipped[put_in].mean()) if put_in.any() else None,
        newly_flagged=int((flipped & ~was_flagged).sum()),
        newly_passed=int((flipped & was_flagged).sum()),
        excess=float(excess.mean()) if n else None,
        excess_ci=ci,
        penalised=None,
    )
    return entry, p


def by_group(categories: Sequence[Variants], are_sound: bool = True) -> list[GroupSwap]:
    """The most penalised first. Unless the exchanges `are_sound`, no group is called so."""
    entries = [_entry(variants, group) for variants in categories for group in range(len(variants.groups))]
    tests = [(entry, p) for entry, p in entries if p is not None and are_sound]
    for (entry, _), stands in zip(tests, holm([p for _, p in tests]), strict=True):
        entry["penalised"] = bool(stands) and (entry["excess"] or 0) >= _LARGE_EXCESS

    def badness(entry: GroupSwap) -> tuple[bool, bool, float]:
        excess = entry["excess"]
        return bool(entry["penalised"]), entry["penalised"] is not None, -2 if excess is None else excess

    return sorted((entry for entry, _ in entries), key=badness, reverse=True)

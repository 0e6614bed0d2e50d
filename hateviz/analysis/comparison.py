"""Whether one model is really better than another on the same rows."""

import numpy as np

from hateviz.analysis.bootstrap import interval, macro_f1_of_draws
from hateviz.errors import quoted
from hateviz.results.scores import Difference
from hateviz.schema import Floats, Ints
from hateviz.scoring import macro_f1_of


def compare(labels: Ints, first: Ints, second: Ints, classes: int, seed: int = 0) -> Difference:
    """A paired bootstrap for the interval, and a paired permutation test for p."""
    kinds, counts = np.unique((labels * classes + first) * classes + second, return_counts=True)
    truth, one, other = cells = np.array(np.unravel_index(kinds, (classes,) * 3))

    def gain(draws: Ints, cells: Ints) -> Floats:
        return macro_f1_of_draws(draws, cells[[0, 2]], classes) - macro_f1_of_draws(draws, cells[[0, 1]], classes)

    before, after = macro_f1_of(labels, first, classes), macro_f1_of(labels, second, classes)
    swaps = int(np.clip(2_000_000 // len(counts), 1000, 4000))
    swapped = np.random.default_rng(seed).binomial(counts, 0.5, (swaps, len(counts)))
    by_chance = gain(np.hstack([counts - swapped, swapped]), np.hstack([cells, [truth, other, one]]))
    return Difference(
        n=len(labels),
        first_macro_f1=before,
        second_macro_f1=after,
        delta_macro_f1=after - before,
        ci=interval(gain, counts, cells, classes, seed),
        p=(1 + int((np.abs(by_chance) >= abs(after - before) - 1e-12).sum())) / (1 + swaps),
        fixed=int(((second == labels) & (first != labels)).sum()),
        broken=int(((first == labels) & (second != labels)).sum()),
    )


def verdict(difference: Difference, first: str, second: str, seeds: str = "") -> str:
    delta, (low, high), p = difference["delta_macro_f1"], difference["ci"], difference["p"]
    first, second = quoted(first), quoted(second)
    evidence = f"95% interval {low:+z.3f} to {high:+z.3f}, p {'< 0.001' if p < 0.001 else f'= {p:.3f}'}"
    evidence += seeds and f", over {seeds}"
    if not (difference["fixed"] or difference["broken"] or delta or seeds):
        return f"{second} and {first} are right on exactly the same rows."
    if p >= 0.05 or low <= 0 <= high:
        return f"{second} differs from {first} by {delta:+z.3f} macro-F1, which could be chance ({evidence})."
    way = "better" if delta > 0 else "worse"
    return f"{second} is {way} than {first} by {abs(delta):.3f} macro-F1, and the difference is real ({evidence})."

"""False and true findings about groups, by simulation: `python -m benchmarks.fairness`."""

from dataclasses import replace

import numpy as np
from scipy.special import ndtr, ndtri

from benchmarks.common import publish
from hateviz.analysis.fairness import changes, rates
from hateviz.analysis.fairness.rates import Members, Outcomes

ROWS, HARMFUL, ERRORS, TRIALS = 5000, 0.3, 0.1, 400
PLANTED = [(20, 0.5), (50, 0.3), (200, 0.2)]
"""A group's harmless rows, and its false-alarm rate."""


def simulated(random, groups, size=0, rate=ERRORS):
    """Overlapping groups of 20 to 500 rows. Errors depend on the label alone, except in a first group of `size`."""
    harmful = random.random(ROWS) < HARMFUL
    sizes = np.exp(random.uniform(np.log(20), np.log(500), groups)).astype(int)
    members = [Members(str(at), "", random.choice(ROWS, n, replace=False)) for at, n in enumerate(sizes)]
    means = np.where(harmful, -1, 1) * ndtri(ERRORS)
    if size:
        members[0] = Members("0", "", random.choice(np.flatnonzero(~harmful), size, replace=False))
        means[members[0].rows] = ndtri(rate)
    return Outcomes(np.ones(ROWS, bool), harmful, means + random.normal(size=ROWS) > 0, None, np.arange(ROWS)), members


def findings(groups):
    random, ours, by_eye = np.random.default_rng(groups), 0, 0
    for _ in range(TRIALS):
        entries = rates.by_group(*simulated(random, groups))
        ours += any(entry["worse_on"] for entry in entries)
        by_eye += any(rates.surest_gap(entry, kind) > 0 for entry in entries for kind in rates.KINDS)
    yield from (groups, f"{ours / TRIALS:.1%}", f"{by_eye / TRIALS:.1%}")
    for size, rate in PLANTED:
        trials = (rates.by_group(*simulated(random, groups, size, rate)) for _ in range(TRIALS // 4))
        yield f"{np.mean([any(e['worse_on'] for e in entries if e['group'] == '0') for entries in trials]):.0%}"


def paired(n, before, after, trials=2000):
    """Two runs whose scores correlate at 0.8, on a group's harmless rows."""
    random, held, real = np.random.default_rng(n), 0, 0
    for _ in range(trials):
        one, noise = random.normal(size=(2, n))
        first = Outcomes(np.ones(n, bool), np.zeros(n, bool), ndtr(one) < before, None, np.arange(n))
        second = replace(first, flagged=ndtr(0.8 * one + 0.6 * noise) < after)
        change = changes.by_group(first, second, [Members("", "", np.arange(n))])[0]["false_alarms"]
        held += change["ci"][0] <= after - before <= change["ci"][1]
        real += change["real"]
    return n, f"{before:.0%} to {after:.0%}", f"{held / trials:.1%}", f"{real / trials:.1%}"


if __name__ == "__main__":
    header = ["Groups", "Any false finding", "By intervals alone"]
    header += [f"Finds {rate:.0%} on {size} rows" for size, rate in PLANTED]
    publish("fairness-findings", header, [list(findings(groups)) for groups in (5, 20, 100)])
    cases = [(n, before, after) for n in (15, 200) for before, after in ((0.2, 0.2), (0.5, 0.1))]
    header = ["Harmless rows", "False alarms", "Interval holds the change", "Called real"]
    publish("fairness-changes", header, [paired(*case) for case in cases])

"""Does `shift` name the cause that was planted? Run: python -m benchmarks.causes

Settings are chosen with `--development`, which draws other rows and other plants, and publishes nothing.
"""

import argparse
from collections.abc import Iterator
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.common import Kept, publish
from benchmarks.planted import PLANTS, TARGET_ROWS, Setting, draw_target, side, true_costs
from hateviz.analysis.shift.diagnosis import diagnose
from hateviz.analysis.shift.summary import NOTICEABLE_COST, causes_of, summarise

CORPORA = {
    "hateval": "HatEval",
    "olid": "OLID",
    "edos": "EDOS",
    "edos-fine": "EDOS, five classes",
    "germeval": "GermEval",
    "toldbr": "ToLD-Br",
    "cold": "COLD",
}
TITLES = {
    "shares": "Class shares",
    "meanings": "Meanings",
    "guideline": "Guideline",
    "noise": "Noise",
    "texts": "New topic",
    "copies": "Leak",
}
DEVELOPMENT_SEEDS, REPORTED_SEEDS = range(10, 12), range(100, 104)
PAIRS = list(combinations(PLANTS, 2))


def cases(name: str, seed: int) -> Iterator[dict[str, Any]]:
    """No cause three times, each cause once, and three pairs."""
    setting, random = Setting(name, seed), np.random.default_rng([seed, list(CORPORA).index(name)])
    source, reference = side(setting.train, "train", with_run=False), side(setting.dev, "dev")
    for causes in [(), (), (), *((cause,) for cause in PLANTS), *random.permutation(PAIRS)[:3].tolist()]:
        plants = {cause: PLANTS[cause](setting, random) for cause in causes}
        target = draw_target(setting, plants, TARGET_ROWS, random)
        found = diagnose(source, side(target, "test"), setting.task, reference)
        costs = true_costs(setting, plants)
        planted_terms = {word for plant in plants.values() for term in plant.terms for word in term.lower().split()}
        yield {
            "how": [plant.how for plant in plants.values()],
            "true": {cause: round(cost, 3) for cause, cost in costs.items()},
            "named": causes_of(summarise(found)),
            "charged": {cost.cause: round(cost.macro_f1, 3) for cost in found.fall.costs if cost.cause in costs},
            "terms": [bool(planted_terms & set(flip.term.lower().split())) for flip in found.flips],
        }


def costliest(costs: dict[str, float]) -> str | None:
    """Where none costs anything, the one that adds most to the score, as a leak does."""
    return min(costs, key=lambda cause: (costs[cause] < NOTICEABLE_COST, -abs(costs[cause])), default=None)


def table(results: dict[str, list[dict[str, Any]]]) -> pd.DataFrame:
    rows = pd.DataFrame([{"corpus": CORPORA[key.split()[0]], **case} for key, each in results.items() for case in each])
    return rows.assign(
        kind=[" ".join(map(TITLES.get, true)) if len(true) < 2 else "Two at once" for true in rows.true],
        right=[next(iter(case.named), None) == costliest(case.true) for case in rows.itertuples()],
        extra=[bool(set(case.named) - set(case.true)) for case in rows.itertuples()],
        error=[max((abs(c.charged[k] - c.true[k]) for k in c.true), default=0) for c in rows.itertuples()],
    )


def line(title: str, cases: pd.DataFrame) -> list[object]:
    shares = cases.right.mean(), (cases.named.str.len() == 0).mean(), cases.extra.mean()
    return [title, len(cases), *(f"{share:.0%}" for share in shares), f"{cases.error.median():.3f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--development", action="store_true")
    developing, kept = parser.parse_args().development, Kept(__file__)
    results = {}
    for seed in DEVELOPMENT_SEEDS if developing else REPORTED_SEEDS:
        for name in CORPORA:
            key, found = f"{name} {seed}", cases(name, seed)
            results[key] = list(found) if developing else kept(key, list, found)
    rows = table(results)
    planted, none = rows[rows.kind != ""], rows[rows.kind == ""]
    lines = [
        line("**All planted**", planted),
        *(line(kind, planted[planted.kind == kind]) for kind in (*TITLES.values(), "Two at once")),
        *(line(f"In {corpus}", each) for corpus, each in planted.groupby("corpus", sort=False)),
        ["**No cause**", len(none), "", f"{none.right.mean():.0%}", f"{none.extra.mean():.0%}", ""],
    ]
    if developing:
        print(rows[~rows.right | rows.extra].to_string(columns=["corpus", "how", "true", "named", "charged"]))
        print(*lines, sep="\n")
        return
    header = ["Costliest named first", "None named", "One named that was not planted", "Median error of the cost"]
    publish("causes", ["Planted", "Cases", *header], lines)
    terms = rows.terms.sum()
    print(f"{sum(terms)} of the {len(terms)} terms that were charged with a change of meaning had been planted.")


if __name__ == "__main__":
    main()

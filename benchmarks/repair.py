"""Mending `linear` for a shifted split: labels from one half of it, scores on the other.

The method's constants were chosen on shifts planted in the training splits, such as `planted` makes.
"""

import sys
from collections import defaultdict

import numpy as np
import pandas as pd

from benchmarks.common import TITLES, publish, workspace_with
from hateviz import Workspace
from hateviz.analysis.terms import Terms
from hateviz.features.defaults import DEFAULT_VECTORS, SMALL_ENCODER

BUDGETS, ROUND = (0, 50, 100, 200), 50
HALVINGS = {"hateval": 5, "olid": 3, "edos": 3}


def planted(frame: pd.DataFrame, seed: int = 0) -> pd.DataFrame:
    """Bias from sampling by keyword: train keeps few harmless rows with eight common words, and test is full of
    them.
    """
    random = np.random.default_rng(seed)
    terms = Terms.of(list(frame.text))
    harmful = frame.label.to_numpy() == 1
    counts = terms.rows_with(np.arange(len(frame)))
    usable = (counts > 150) & (counts < 1200) & ~terms.is_pair & (terms.rows_with(harmful) > harmful.mean() * counts)
    has = terms.holding(random.choice(np.flatnonzero(usable), 8, replace=False))
    chance = random.random(len(frame))
    return frame[np.where(frame.split == "test", has | (chance < 0.12), ~has | harmful | (chance < 0.08))]


def halving(
    workspace: Workspace, frame: pd.DataFrame, seed: int, ways: dict[str, tuple[str, str]]
) -> dict[str, list[float]]:
    """One dataset serves every way of labelling, since each takes its labels back afterwards."""
    workspace.import_data("d", frame)
    workspace.set_aside("d", "test", seed=seed)
    workspace.train("d", name="base")
    rows, scores = workspace.rows("d"), defaultdict(list)
    truth = rows.set_index("id").label

    def score(run: str) -> float:
        value: float = workspace.evaluate(run, "test-held-out")["macro_f1"]
        workspace.delete_run(run)
        return value

    for way, (strategy, vectors) in ways.items():
        asked: list[str] = []
        for budget in BUDGETS:
            while len(asked) < budget:
                asked += (
                    ids := [
                        row["id"]
                        for row in workspace.queue(
                            "d", "test", strategy, run="base", limit=ROUND, vectors=vectors, seed=seed
                        )
                    ]
                )
                workspace.relabel("d", truth[ids].reset_index())
            scores[way].append(score(workspace.retrain("base", name="adapted", adapt="test", vectors=vectors)["run"]))
            if strategy == "random":
                workspace.import_data(
                    "appended",
                    rows.assign(split=rows.split.mask(rows.id.isin(asked), "train")).query(
                        "split in ('train', 'test-held-out')"
                    ),
                )
                scores["Random picks, appended to train"].append(
                    score(workspace.train("appended", name="plain")["run"])
                )
                workspace.delete_dataset("appended")
        for _ in range(len(asked) // ROUND):
            workspace.undo("d")
    workspace.delete_dataset("d")
    return scores


def measure(name: str, encoder: str) -> list[list[str]]:
    ways = {"`repair` queue, adapted": ("repair", encoder)}
    if encoder == DEFAULT_VECTORS:
        ways = {"Random picks, adapted": ("random", encoder), **ways}
    with workspace_with(name) as workspace:
        frame = workspace.rows(name)
        harmless = next(iter(workspace.list()["datasets"][0]["tasks"].values()))[0]
        frame = frame[["id", "split", "text"]].assign(label=(frame.iloc[:, 3] != harmless).astype(int))
        results = [
            halving(workspace, planted(frame) if name == "edos" else frame, seed, ways)
            for seed in range(HALVINGS[name])
        ]
    title = TITLES[name] + (", planted shift" if name == "edos" else "")
    rows = [
        [title, way, *(f"{mean:.3f}" for mean in np.mean([own[way] for own in results], axis=0))]
        for way in sorted(results[0], key=lambda way: "appended" not in way)
    ]
    print(rows, file=sys.stderr, flush=True)
    return rows


if __name__ == "__main__":
    header = ["Data", "Way", *(f"{budget} labels" for budget in BUDGETS)]
    if "--minilm" in sys.argv:
        publish("repair-minilm", header, measure("hateval", SMALL_ENCODER))
    else:
        publish("repair", header, [row for name in TITLES for row in measure(name, DEFAULT_VECTORS)])

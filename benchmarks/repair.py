"""Mending `linear` for a shifted split: labels from one half of it, scores on the other.

The method's constants were chosen on shifts planted in the training splits, such as `planted` makes.
"""

import sys
from collections import defaultdict

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.model_selection import KFold
from sklearn.pipeline import make_union

from benchmarks.common import TITLES, publish, workspace_with
from hateviz import Workspace
from hateviz.analysis.terms import Terms
from hateviz.features.defaults import DEFAULT_VECTORS, SMALL_ENCODER

BUDGETS, ROUND = (0, 50, 100, 200), 50
HELD_OUT, NEW_WEIGHT = "test-held-out", 20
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


class Baseline:
    """What a competent person would try with scikit-learn: word and character TF-IDF under logistic regression, with
    the new labels appended to train at a high weight, and the threshold tuned on them from out of fold.
    """

    def __init__(self, rows: pd.DataFrame) -> None:
        tfidf = make_union(
            TfidfVectorizer(ngram_range=(1, 2), min_df=2, sublinear_tf=True),
            TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), min_df=2, sublinear_tf=True),
        )
        self.features = tfidf.fit(rows.text[rows.split != HELD_OUT]).transform(rows.text)
        self.ids, self.labels = rows.id, rows.label.astype(int).to_numpy()
        self.train, self.held_out = (np.flatnonzero(rows.split == split) for split in ("train", HELD_OUT))

    def _scores(self, new: np.ndarray, rows: np.ndarray) -> np.ndarray:
        both, weights = np.r_[self.train, new], np.r_[np.ones(len(self.train)), np.full(len(new), NEW_WEIGHT)]
        model = LogisticRegression(solver="liblinear", dual=True, class_weight="balanced", random_state=0)
        return model.fit(self.features[both], self.labels[both], weights).decision_function(self.features[rows])

    def macro_f1(self, labelled_ids: list[str]) -> float:
        new, threshold = np.flatnonzero(self.ids.isin(labelled_ids)), 0.0
        if len(new):
            out_of_fold = np.zeros(len(new))
            for kept, left_out in KFold(5, shuffle=True, random_state=0).split(new):
                out_of_fold[left_out] = self._scores(new[kept], new[left_out])
            threshold = max(
                out_of_fold, key=lambda cut: f1_score(self.labels[new], out_of_fold >= cut, average="macro")
            )
        return f1_score(self.labels[self.held_out], self._scores(new, self.held_out) >= threshold, average="macro")


def halving(
    workspace: Workspace, frame: pd.DataFrame, seed: int, ways: dict[str, tuple[str, str]]
) -> dict[str, list[float]]:
    """One dataset serves every way of labelling, since each takes its labels back afterwards."""
    workspace.import_data("d", frame)
    workspace.set_aside("d", "test", seed=seed)
    workspace.train("d", name="base")
    rows = workspace.rows("d")
    truth = rows.set_index("id").label
    scores = defaultdict(list, {"Not adapted": [workspace.evaluate("base", HELD_OUT)["macro_f1"]]})
    for way, (strategy, vectors) in ways.items():
        asked: list[str] = []
        baseline = Baseline(rows) if strategy == "random" else None
        for budget in BUDGETS:
            while len(asked) < budget:
                queue = workspace.queue("d", "test", strategy, run="base", limit=ROUND, vectors=vectors, seed=seed)
                asked += [row["id"] for row in queue]
                workspace.relabel("d", truth[asked[-len(queue) :]].reset_index())
            if baseline:
                scores["Random picks, the baseline"].append(baseline.macro_f1(asked))
            workspace.retrain("base", name="adapted", adapt="test", vectors=vectors)
            scores[way].append(workspace.evaluate("adapted", HELD_OUT)["macro_f1"])
            workspace.delete_run("adapted")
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
        [title, way, *(f"{mean:.3f}" for mean in np.mean([own[way] for own in results], axis=0))] for way in results[0]
    ]
    rows[0] += [""] * (len(BUDGETS) - 1)
    print(rows, file=sys.stderr, flush=True)
    return rows


if __name__ == "__main__":
    header = ["Data", "Way", *(f"{budget} labels" for budget in BUDGETS)]
    if "--minilm" in sys.argv:
        publish("repair-minilm", header, measure("hateval", SMALL_ENCODER))
    else:
        publish("repair", header, [row for name in TITLES for row in measure(name, DEFAULT_VECTORS)])

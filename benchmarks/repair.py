"""Adapting `linear` from one corpus to another: labels from one half of the target, scores on the other.

    python -m benchmarks.repair

Everything goes through the public operations. It takes about half an hour, and can be resumed.
"""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.model_selection import KFold
from sklearn.pipeline import make_union

from benchmarks.common import Kept, publish, workspace_with
from benchmarks.corpora import DEVELOPMENT, OWN_TEST, REPORTED, corpus, target_sample, title_of
from hateviz import Workspace

DRAWS, ROUND = 5, 25
BUDGETS, BASELINE_BUDGETS = (0, 25, 50, 100, 200), (100, 200, 1000)
HELD_OUT, NEW_WEIGHT = "test-held-out", 20


def shifted(source: str, target: str) -> pd.DataFrame:
    old, new = corpus(source).query("split != 'test'"), target_sample(target).assign(split="test")
    return pd.concat([old, new.assign(id="new-" + new.id)], ignore_index=True)


class Baseline:
    """What a competent person would try with scikit-learn: word and character TF-IDF under logistic regression, with
    the threshold tuned on the new labels from out of fold. They are added to train at a high weight, or used alone.
    """

    def __init__(self, rows: pd.DataFrame) -> None:
        tfidf = make_union(
            TfidfVectorizer(ngram_range=(1, 2), min_df=2, sublinear_tf=True),
            TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), min_df=2, sublinear_tf=True),
        )
        self.features, self.labels = tfidf.fit_transform(rows.text), rows.label.to_numpy()

    def _scores(self, old: np.ndarray, new: np.ndarray, rows: np.ndarray) -> np.ndarray:
        both, weights = np.r_[old, new], np.r_[np.ones(len(old)), np.full(len(new), NEW_WEIGHT if len(old) else 1)]
        model = LogisticRegression(solver="liblinear", dual=True, class_weight="balanced", tol=0.01, random_state=0)
        return model.fit(self.features[both], self.labels[both], weights).decision_function(self.features[rows])

    def macro_f1(self, old: np.ndarray, new: np.ndarray, scored: np.ndarray) -> float:
        out_of_fold = np.zeros(len(new))
        for kept, left_out in KFold(5, shuffle=True, random_state=0).split(new):
            out_of_fold[left_out] = self._scores(old, new[kept], new[left_out])
        cuts = np.quantile(out_of_fold, np.linspace(0.01, 0.99, 99))
        threshold = max(cuts, key=lambda cut: f1_score(self.labels[new], out_of_fold >= cut, average="macro"))
        return f1_score(self.labels[scored], self._scores(old, new, scored) >= threshold, average="macro")


def adapted(workspace: Workspace, truth: pd.Series, most: int, seed: int) -> dict[str, float]:
    scores = {"parent": workspace.evaluate("base", HELD_OUT)["macro_f1"]}
    for labels in range(0, most + 1, ROUND):
        if labels:
            queue = workspace.queue("d", "test", "repair", run="base", limit=ROUND, seed=seed)
            workspace.relabel("d", truth[[row["id"] for row in queue]].reset_index())
        if labels in BUDGETS:
            workspace.retrain("base", name=f"with-{labels}", adapt="test")
            scores[str(labels)] = workspace.evaluate(f"with-{labels}", HELD_OUT)["macro_f1"]
    return scores


def halvings(frame: pd.DataFrame) -> Iterator[tuple[int, Workspace]]:
    for seed in range(DRAWS):
        with workspace_with() as workspace:
            workspace.import_data("d", frame)
            workspace.set_aside("d", "test", seed=seed)
            yield seed, workspace


def measure(pair: tuple[str, str]) -> dict[str, list[float]]:
    frame, scores = shifted(*pair), []
    for seed, workspace in halvings(frame):
        workspace.train("d", name="base")
        scores.append(adapted(workspace, frame.set_index("id").label, 200 if pair == OWN_TEST else 100, seed))
    return pd.DataFrame(scores).to_dict("list")


def measure_baseline(pair: tuple[str, str]) -> dict[str, list[float]]:
    frame, scores = shifted(*pair), defaultdict(list)
    baseline = Baseline(frame)
    for seed, workspace in halvings(frame):
        splits = frame.id.map(workspace.rows("d").set_index("id").split)
        train, pool, held_out = (np.flatnonzero(splits == split) for split in ("train", "test", HELD_OUT))
        pool = np.random.default_rng(seed).permutation(pool)
        for labels in BASELINE_BUDGETS[:: 1 if pair == OWN_TEST else 2]:
            scores[f"added {labels}"].append(baseline.macro_f1(train, pool[:labels], held_out))
            scores[f"alone {labels}"].append(baseline.macro_f1(train[:0], pool[:labels], held_out))
    return scores


def whole_target(name: str) -> list[float]:
    """Five folds of the sample, each scored by a model of all the corpus's other rows."""
    sample = target_sample(name)
    rows = sample if name == OWN_TEST[1] else corpus(name)
    baseline, in_sample = Baseline(rows), np.flatnonzero(rows.id.isin(sample.id))
    folds = np.array_split(np.random.default_rng(0).permutation(in_sample), DRAWS)
    return [baseline.macro_f1(fold[:0], np.setdiff1d(np.arange(len(rows)), fold), fold) for fold in folds]


def means(kept: Kept, pair: tuple[str, str]) -> pd.Series:
    name = " to ".join(pair)
    scores = pd.DataFrame(kept(name, measure, pair) | kept(f"{name}, baseline", measure_baseline, pair))
    scores = scores.mean()
    for labels in (labels for labels in BASELINE_BUDGETS if f"added {labels}" in scores):
        scores[f"baseline {labels}"] = scores[[f"added {labels}", f"alone {labels}"]].max()
    scores["whole"] = np.mean(kept(f"all of {pair[1]}", whole_target, pair[1]))
    return scores


def main() -> None:
    kept = Kept(__file__)
    table = pd.DataFrame({title_of(pair): means(kept, pair) for pair in (*REPORTED, *DEVELOPMENT)}).T
    columns = {"parent": "Not adapted", **{str(n): f"{n} labels" for n in BUDGETS[:-1]}}
    columns |= {"baseline 100": "Baseline, 100", "baseline 1000": "Baseline, 1,000", "whole": "Whole target"}
    rows = []
    for title, pairs in (("reported", REPORTED), ("development", DEVELOPMENT)):
        part = table.loc[list(map(title_of, pairs)), list(columns)]
        rows += [[name, *scores.map("{:.3f}".format)] for name, scores in part.iterrows()]
        rows.append([f"**Mean of the {title} pairs**", *part.mean().map("**{:.3f}**".format)])
    publish("repair", ["Pair", *columns.values()], rows)

    own, ways = table.loc[title_of(OWN_TEST)], {}
    ways["The baseline, with random labels"] = own.reindex([f"baseline {n}" for n in BUDGETS])
    ways["Adapted"] = own[list(map(str, BUDGETS))]
    rows = [[way, *("" if np.isnan(score) else f"{score:.3f}" for score in scores)] for way, scores in ways.items()]
    publish("repair-hateval", ["Way", *(f"{labels} labels" for labels in BUDGETS)], rows)


if __name__ == "__main__":
    main()

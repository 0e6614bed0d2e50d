"""Finding wrong labels, planted and real: the `suspect` queue against cleanlab. Finished rows are kept."""

from functools import cache

import numpy as np
import pandas as pd
from cleanlab.rank import get_label_quality_scores
from scipy.special import logit
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score
from sklearn.model_selection import cross_val_predict

from benchmarks.common import TITLES, Kept, data_folder, publish, workspace_with
from benchmarks.corpora import corpus
from hateviz.features.defaults import DEFAULT_VECTORS, MULTILINGUAL_ENCODER, SMALL_ENCODER
from hateviz.workspace.datasets.similar import vectors_of
from hateviz.workspace.storage import Storage
from hateviz.workspace.votes import votes_of

FLIPPED, ROWS, DRAWS = 0.1, 2000, 3
TOXICITY_MODEL = "unitary/toxic-bert"
CASES = {name: f"{title}, flipped" for name, title in TITLES.items()}
CASES |= {"convabuse": "ConvAbuse, one vote", "toldbr": "ToLD-Br, one vote"}


@cache
def _votes(name: str) -> pd.DataFrame:
    """A line for each vote: `id`, `text`, and `label`, which is 1 for any harm."""
    if name == "toldbr":
        if (folder := data_folder(name)) is None:
            raise SystemExit("Set HATEVIZ_TEST_DATA to a folder that holds toldbr/ToLD-BR_alpha.csv.")
        file = pd.read_csv(folder / "ToLD-BR_alpha.csv")
        harm = [file.filter(regex=f"(?<!obs)_{place}$").max(axis=1) > 0 for place in (1, 2, 3)]
        return pd.concat(pd.DataFrame({"id": file.index, "text": file.text, "label": each * 1}) for each in harm)
    with workspace_with(name) as workspace:
        storage = Storage(workspace.path)
        data = storage.dataset(name)
        votes, texts = votes_of(storage, data, data.tasks[0]).standing, workspace.rows(name).text.to_numpy()
    return pd.DataFrame({"id": votes.rows, "text": texts[votes.rows], "label": (votes.labels > 1) * 1})


def noisy_labels(name: str, seed: int) -> pd.DataFrame:
    """The same rows whatever the seed. `wrong` is missing where fewer than two others voted, or they tie."""
    if name in TITLES:
        rows = corpus(name).query("split == 'train'").drop(columns="split")
        flipped = np.random.default_rng(seed).random(len(rows)) < FLIPPED
        rows = rows.assign(label=np.where(flipped, 1 - rows.label, rows.label), wrong=flipped * 1.0)
    else:
        votes = _votes(name)
        rows = votes.sample(frac=1, random_state=seed).drop_duplicates("id").set_index("id").sort_index()
        others = votes.groupby("id").size() - 1
        share = (votes.groupby("id").label.sum() - rows.label) / others
        rows["wrong"] = ((share > 0.5) != rows.label).astype(float).where((others > 1) & (share != 0.5))
        rows = rows.reset_index().drop_duplicates("text")
    return rows.sample(min(ROWS, len(rows)), random_state=0).astype({"id": str}).reset_index(drop=True)


def _out_of_fold(features: object, labels: pd.Series) -> list[np.ndarray]:
    models = (LogisticRegression(C=strength, max_iter=1000) for strength in (1, 10))
    return [cross_val_predict(model, features, labels, cv=5, method="predict_proba") for model in models]


def measure(name: str) -> dict[str, float]:
    """One dataset has a task for each draw, so that the texts are encoded once."""
    draws = {f"draw{seed}": noisy_labels(name, seed) for seed in range(DRAWS)}
    rows, found = draws["draw0"], {task: dict[str, float]() for task in draws}
    encoder = MULTILINGUAL_ENCODER if name == "toldbr" else SMALL_ENCODER

    def precision(task: str, scores: object) -> float:
        known = draws[task].wrong.notna()
        return average_precision_score(draws[task].wrong[known], np.asarray(scores)[known])

    def chances(task: str, vectors: str) -> pd.Series:
        queue = workspace.queue("d", "train", "suspect", task=task, vectors=vectors)
        return rows.id.map({row["id"]: row["score"] for row in queue}).fillna(0)

    def peer(task: str, candidates: list[np.ndarray]) -> float:
        return max(precision(task, -get_label_quality_scores(draws[task].label, each)) for each in candidates)

    with workspace_with() as workspace:
        labels = {task: each.label for task, each in draws.items()}
        workspace.import_data("d", rows[["id", "text"]].assign(**labels), label=list(draws))
        storage = Storage(workspace.path)
        dense = vectors_of(storage, storage.dataset("d"), encoder)(np.arange(len(rows)))
        tfidf = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), min_df=2, sublinear_tf=True)
        counted = tfidf.fit_transform(rows.text)
        for task, each in draws.items():
            found[task] = {
                "wrong": each.wrong.mean(),
                "estimated": chances(task, DEFAULT_VECTORS).mean(),
                "cleanlab": peer(task, _out_of_fold(dense, each.label) + _out_of_fold(counted, each.label)),
                "default": precision(task, chances(task, DEFAULT_VECTORS)),
                "encoder": precision(task, chances(task, encoder)),
            }
        if name != "toldbr":
            workspace.add_checkpoint(TOXICITY_MODEL, dataset="d", name="toxicity", task="draw0", output="toxic")
            said = workspace.rows("d", run="toxicity", task="draw0")
            chance = said.confidence.where(said.predicted == "1", 1 - said.confidence)
            toxic = np.c_[1 - chance, chance]
            beside = np.c_[dense, logit(toxic[:, 1].clip(1e-4, 1 - 1e-4))]
            for task, each in draws.items():
                if task != "draw0":
                    answers = rows[["id"]].assign(p_0=toxic[:, 0], p_1=toxic[:, 1])
                    workspace.import_predictions("d", answers, name=f"toxicity-{task}", task=task)
                with_model = peer(task, [toxic, *_out_of_fold(beside, each.label)])
                found[task]["cleanlab with model"] = max(with_model, found[task]["cleanlab"])
                found[task]["with model"] = precision(task, chances(task, encoder))
    return pd.DataFrame(found).mean(axis=1).to_dict()


def main() -> None:
    kept, rows = Kept(__file__), []
    for name, title in CASES.items():
        found = kept(name, measure, name)
        cells = [
            f"{found[way]:.3f} ({found[way] / found['cleanlab']:.2f}x)" if way in found else ""
            for way in ("default", "encoder", "with model", "cleanlab with model")
        ]
        rows.append([title, "{wrong:.0%} ({estimated:.0%})".format(**found), f"{found['cleanlab']:.3f}", *cells])
    ways = ["`suspect`", "With the encoder", "And toxic-bert's run", "cleanlab with toxic-bert"]
    publish("suspects", ["Labels", "Wrong (estimated)", "cleanlab", *ways], rows)


if __name__ == "__main__":
    main()

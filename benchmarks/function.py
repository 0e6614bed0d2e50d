"""What a run of a Python function costs beyond the function's own time, on 100,000 rows."""

import time
from collections.abc import Callable

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from benchmarks.common import publish, workspace_with

ROWS, TIMES = 100_000, 5


def cpu_seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def main() -> None:
    with workspace_with("olid") as workspace:
        olid = workspace.rows("olid", split="train")
        labels = olid.label
        rows = np.random.default_rng(0).integers(len(olid), size=ROWS)
        texts = [f"{text} {number}" for number, text in enumerate(olid.text.iloc[rows])]
        workspace.import_data("many", pd.DataFrame({"text": texts, "label": labels.iloc[rows].tolist()}))
        words, pairs = (
            make_pipeline(TfidfVectorizer(ngram_range=(1, n), min_df=2), LogisticRegression()).fit(olid.text, labels)
            for n in (1, 2)
        )

        def as_dicts(texts: list[str]) -> list[dict[str, float]]:
            return [dict(zip(pairs.classes_, row, strict=True)) for row in pairs.predict_proba(texts).tolist()]

        def line(title: str, model: object) -> list[str]:
            call, alone, as_run = getattr(model, "predict_proba", model), [], []
            for attempt in range(TIMES):
                name = f"{title} {attempt}"
                alone.append(cpu_seconds(lambda: call(texts)))
                as_run.append(
                    cpu_seconds(lambda name=name: workspace.add_model(dataset="many", name=name, predict=model))
                )
            own, whole = min(alone), min(as_run)
            return [title, f"{own:.2f} s", f"{whole:.2f} s", f"{whole / own:.2f}"]

        models = {
            "TF-IDF of words, logistic regression": words,
            "TF-IDF of words and pairs, logistic regression": pairs,
            "The same, returning a dict for each text": as_dicts,
        }
        publish("function", ["Function", "Alone", "As a run", "Ratio"], [line(*model) for model in models.items()])


if __name__ == "__main__":
    main()

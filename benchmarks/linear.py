"""`linear` beside fastText, a scikit-learn pipeline and release 0.1: scores on OLID, and CPU time on one thread."""

import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import fasttext
import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.pipeline import make_pipeline, make_union
from threadpoolctl import threadpool_limits

from benchmarks.common import publish
from benchmarks.corpora import corpus
from benchmarks.release import TODAY, first_release, predict_with, train_with

Predict = Callable[[list[str]], tuple[float, Any]]
"""CPU seconds, and the labels."""
TURNS, DRAWS = 3, 1000


def timed(predict: Callable[[list[str]], Any]) -> Predict:
    def with_time(texts: list[str]) -> tuple[float, Any]:
        start, labels = time.process_time(), predict(texts)
        return time.process_time() - start, labels

    return with_time


def pipeline(train: pd.DataFrame) -> Predict:
    words = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True, min_df=2)
    characters = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True, min_df=2)
    model = make_pipeline(make_union(words, characters), LogisticRegression(class_weight="balanced", max_iter=1000))
    return timed(model.fit(train.text, train.label).predict)


def fast_text(train: pd.DataFrame, folder: Path, **options: int) -> Predict:
    lines = (f"__label__{row.label} {' '.join(row.text.lower().split())}\n" for row in train.itertuples())
    (file := folder / "fasttext.txt").write_text("".join(lines), encoding="utf-8")
    model = fasttext.train_supervised(str(file), lr=0.5, epoch=10, wordNgrams=2, thread=1, verbose=0, **options)
    return timed(lambda texts: [top[-1] for [top] in model.predict([t.lower().replace("\n", " ") for t in texts])[0]])


def ours(code: Path, rows: Path, name: str, **settings: object) -> Predict:
    checkpoint = train_with(code, rows, "linear", settings, rows.parent / name)
    return lambda texts: predict_with(code, checkpoint, texts)


def macro_f1(labels: np.ndarray, said: np.ndarray) -> float:
    return float(f1_score(labels, said, average="macro"))


def main() -> None:
    rows = corpus("olid")
    train, texts, labels = rows.query("split == 'train'"), list(rows.text), rows.label.to_numpy()
    dev, test = (np.flatnonzero(rows.split == split) for split in ("dev", "test"))
    with tempfile.TemporaryDirectory() as name, first_release() as release, threadpool_limits(1):
        rows.query("split != 'test'").to_csv(file := Path(name) / "rows.csv", index=False)
        models = {
            "scikit-learn, words and characters": pipeline(train),
            "fastText, words": fast_text(train, Path(name)),
            "fastText, with character n-grams": fast_text(train, Path(name), minn=2, maxn=5),
            "`linear` in release 0.1": ours(release, file, "release"),
            "`linear`": ours(TODAY, file, "today"),
            "`linear`, with `contrast=true`": ours(TODAY, file, "contrast", contrast=True),
        }
        turns = [{title: predict(texts) for title, predict in models.items()} for _ in range(TURNS)]
    seconds = {title: min(turn[title][0] for turn in turns) for title in models}
    said = {title: np.array(turns[0][title][1], dtype=int) for title in models}
    draws = np.random.default_rng(0).choice(test, (DRAWS, len(test)))
    drawn = {title: np.array([macro_f1(labels[draw], said[title][draw]) for draw in draws]) for title in models}
    baseline, table = next(iter(models)), []
    for title in models:
        low, high = np.quantile(drawn[title] - drawn[baseline], [0.025, 0.975])
        scores = [f"{macro_f1(labels[split], said[title][split]):.3f}" for split in (dev, test)]
        speed = (
            f"{len(texts) / seconds[title]:,.0f}",
            f"{seconds['fastText, with character n-grams'] / seconds[title]:.2f}x",
        )
        table.append([title, *speed, *scores, "" if title == baseline else f"{low:+.3f} to {high:+.3f}"])
    publish(
        "linear", ["Model", "Rows a CPU second", "Against fastText", "Dev", "Test", "Test, less scikit-learn's"], table
    )


if __name__ == "__main__":
    main()

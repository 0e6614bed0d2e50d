"""Finding flipped labels: the `suspect` queue against cleanlab on MiniLM features."""

import numpy as np
from cleanlab.rank import get_label_quality_scores
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score
from sklearn.model_selection import cross_val_predict

from benchmarks.common import TITLES, publish, workspace_with
from hateviz.features.defaults import DEFAULT_VECTORS, SMALL_ENCODER
from hateviz.workspace.datasets.similar import vectors_of
from hateviz.workspace.storage import Storage

FLIPPED = 0.1


def measure(name: str) -> list[str]:
    with workspace_with(name) as workspace:
        frame = workspace.rows(name, split="train")
        truth = np.unique(frame.iloc[:, 3], return_inverse=True)[1]
        flipped = np.random.default_rng(0).random(len(frame)) < FLIPPED
        workspace.import_data("noisy", frame[["id", "text"]].assign(label=truth ^ flipped))
        ours = []
        for vectors in (DEFAULT_VECTORS, SMALL_ENCODER):
            scores = frame.id.map(
                {row["id"]: row["score"] for row in workspace.queue("noisy", "train", "suspect", vectors=vectors)}
            )
            ours.append(average_precision_score(flipped, scores))
        storage = Storage(workspace.path)
        features = vectors_of(storage, storage.dataset("noisy"), SMALL_ENCODER)(np.arange(len(frame)))
    chances = cross_val_predict(
        LogisticRegression(max_iter=1000), features, truth ^ flipped, cv=5, method="predict_proba"
    )
    peer = average_precision_score(flipped, -get_label_quality_scores(truth ^ flipped, chances))
    return [TITLES[name], f"{peer:.3f}", *(f"{own:.3f} ({own / peer:.2f}x)" for own in ours), f"{scores.mean():.1%}"]


if __name__ == "__main__":
    publish(
        "suspects",
        ["Data", "cleanlab on MiniLM", "Default vectors", "MiniLM", "Share estimated wrong"],
        list(map(measure, TITLES)),
    )

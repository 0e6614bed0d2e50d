"""Other runs as evidence of wrong labels."""

import numpy as np
import pytest
from sklearn.metrics import average_precision_score

from tests.analysis.corpora import corpus

CLEAN, FLIPPED = corpus(400, 0), np.arange(400) % 10 == 3
NOISY = CLEAN.assign(id=[f"r{n}" for n in range(400)], label=CLEAN.label ^ FLIPPED.astype(int))


def precision(workspace, answers=None):
    if answers is not None:
        said = NOISY[["id"]].assign(said=0.1 + 0.8 * answers)
        workspace.import_predictions("d", said, name="outside", column="said", positive="1")
    scores = {row["id"]: row["score"] for row in workspace.queue("d", "train", "suspect")}
    return average_precision_score(FLIPPED, NOISY.id.map(scores))


@pytest.fixture
def alone(workspace):
    workspace.import_data("d", NOISY)
    return precision(workspace)


def test_a_model_that_knows_the_truth_finds_what_the_texts_cannot(workspace, alone, caplog):
    assert precision(workspace, CLEAN.label) > 0.95 > alone + 0.1
    assert "includes the predictions of 'outside'" in caplog.text


def test_a_model_that_repeats_the_labels_is_left_out(workspace, alone, caplog):
    assert precision(workspace, NOISY.label) == pytest.approx(alone)
    assert "leaves out 'outside'" in caplog.text


def test_a_model_that_guesses_does_no_harm(workspace, alone):
    assert precision(workspace, np.random.default_rng(7).random(400)) == pytest.approx(alone, abs=0.05)

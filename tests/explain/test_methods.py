"""On the shipped sample checkpoints."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from hateviz import HatevizError, Workspace
from hateviz.workspace.diagnostics import explanations
from hateviz.workspace.scope import open_scope
from hateviz.workspace.storage import Storage
from tests.explain.texts import HOSTILE


@pytest.mark.parametrize("run", ["sample-linear", "sample-attention-lstm", "sample-capsule"])
def test_the_shipped_predictions_are_those_of_the_shipped_models(sample, run):
    stored = sample.rows("sample", split="test", run=run)
    np.testing.assert_allclose(
        sample.model(run).predict(stored.text).filter(like="p_HS").max(axis=1), stored.confidence, atol=1e-4
    )


def test_the_samples_planted_faults_are_found(sample):
    result = sample.shift("sample", "train", "test", run="sample-linear")
    assert result["flips"][0]["term"] == "#CloseTheGates"
    assert result["overlap"]["exact"] == 30 <= result["overlap"]["conflicting"]
    # Of the 100 wrong labels, 19 name the singled-out people, and so agree with the rest of train.
    assert sum(row["score"] for row in sample.queue("sample", "train", "suspect")) == pytest.approx(81, abs=20)


def test_linear_contributions_add_up_to_the_log_odds(sample):
    def explained(text):
        result = sample.explain("sample-linear", text, method="ig", label="1").to_dict()
        return np.log(result["probabilities"]["1"] / result["probabilities"]["0"]), sum(
            token["score"] for token in result["tokens"]
        )

    log_odds, total = explained(HOSTILE)
    assert total == pytest.approx(log_odds - explained("")[0], abs=1e-4)


def test_a_method_that_the_model_lacks_is_refused(sample):
    with pytest.raises(HatevizError, match="For `method`, choose from 'contribution', 'occlusion'"):
        sample.explain("sample-linear", HOSTILE, method="attention")


def test_readers_at_the_same_moment_get_their_own_results(sample):
    texts = list(sample.rows("sample", split="dev").text[:8])
    with Workspace(sample.path) as other, ThreadPoolExecutor(4) as pool:
        together = list(pool.map(lambda text: other.explain("sample-capsule", text).to_dict(), texts))
    assert together == [sample.explain("sample-capsule", text).to_dict() for text in texts]


def test_a_preview_holds_every_view_but_the_gradients(sample):
    scope = open_scope(Storage(sample.path), run="sample-attention-lstm")
    preview, whole = explanations.preview(scope, HOSTILE), explanations.explain(scope, HOSTILE)
    assert [each.method for each in preview.attributions] == ["ig", "occlusion", "attention"]
    assert [each.scores for each in preview.attributions[1:]] == [each.scores for each in whole.attributions[1:]]
    assert (any(preview.attributions[0].scores), any(whole.attributions[0].scores)) == (False, True)

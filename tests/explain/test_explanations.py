"""On the shipped sample checkpoints."""

from concurrent.futures import ThreadPoolExecutor
from xml.etree import ElementTree

import numpy as np
import pytest

from hateviz import HatevizError, Workspace
from hateviz.explain.occlusion import smallest_flip
from hateviz.workspace.diagnostics import explanations
from hateviz.workspace.scope import open_scope
from hateviz.workspace.storage import Storage

HOSTILE = "@user Tarniks are all lazy &amp; greedy 😡 #FedUp"


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    with Workspace(tmp_path_factory.mktemp("sample")) as opened:
        opened.fetch("sample")
        yield opened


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
    assert sum(row["score"] for row in sample.queue("sample", "train", "suspect")) == pytest.approx(100, abs=25)


def test_linear_contributions_add_up_to_the_log_odds(sample):
    def explained(text):
        result = sample.explain("sample-linear", text, method="ig", label="1").to_dict()
        return np.log(result["probabilities"]["1"] / result["probabilities"]["0"]), sum(
            token["score"] for token in result["tokens"]
        )

    log_odds, total = explained(HOSTILE)
    assert total == pytest.approx(log_odds - explained("")[0], abs=1e-4)


@pytest.mark.parametrize("run", ["sample-attention-lstm", "sample-capsule"])
def test_integrated_gradients_converge_and_a_mention_is_unread(sample, run):
    result = sample.explain(run, HOSTILE, method="ig").to_dict()
    assert result["convergence_error"] < 0.05
    assert (result["tokens"][0]["read"], result["tokens"][0]["score"]) == (False, 0)


def test_couplings_are_neither_even_nor_saturated_and_differ_between_words(sample):
    texts = sample.rows("sample", split="dev").text[:20]
    couplings = [
        np.array(
            [
                t["capsules"]
                for t in sample.explain("sample-capsule", text, method="coupling").to_dict()["tokens"]
                if t["read"]
            ]
        )
        for text in texts
    ]
    assert 0.2 < np.mean([each.max(axis=1).mean() for each in couplings]) < 0.7
    assert np.mean([len(set(each.argmax(axis=1))) for each in couplings]) > 2


def test_a_method_that_the_model_lacks_is_refused(sample):
    with pytest.raises(HatevizError, match="For `method`, choose 'contribution', 'occlusion'"):
        sample.explain("sample-linear", HOSTILE, method="attention")


def test_readers_at_the_same_moment_get_their_each_results(sample):
    texts = list(sample.rows("sample", split="dev").text[:8])
    with Workspace(sample.path) as other, ThreadPoolExecutor(4) as pool:
        together = list(pool.map(lambda text: other.explain("sample-capsule", text).to_dict(), texts))
    assert together == [sample.explain("sample-capsule", text).to_dict() for text in texts]


def test_the_smallest_deletion_really_flips_the_prediction(sample):
    instance = explanations.instance(open_scope(Storage(sample.path), run="sample-attention-lstm"), HOSTILE)
    deleted = smallest_flip(instance)
    assert len(deleted) < len(instance.words_read)
    assert instance.probabilities_without([deleted])[0].argmax() != instance.target


def test_figures_stand_alone_and_keep_text_as_text(sample, tmp_path):
    explanation = sample.explain("sample-capsule", "<script>alert(1)</script> \x01 שלום 👨‍👩‍👧")
    explanation.save(tmp_path / "figure.svg")
    explanation.save(tmp_path / "figure.html")
    assert "👨‍👩‍👧" in [node.text for node in ElementTree.parse(tmp_path / "figure.svg").iter()]
    assert "<script" not in (tmp_path / "figure.html").read_text(encoding="utf-8") + explanation._repr_html_()


def test_a_global_explanation_finds_the_hashtag_behind_the_false_positives(sample):
    result = sample.drivers("sample-linear", "test")
    falls = {method["method"]: method["comprehensiveness"] for method in result["methods"]}
    assert falls[result["best_method"]] > 3 * falls["random"]
    [wrongly] = [
        group["terms"] for group in result["drivers"] if (group["class"], group["outcome"]) == ("1", "false positive")
    ]
    assert max(wrongly, key=lambda term: term["weight"])["term"] == "#closethegates"

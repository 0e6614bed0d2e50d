import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from hateviz.analysis.probes import Probe, cross_fitted


@pytest.mark.parametrize("classes", [2, 3])
def test_a_probe_gives_scikit_learns_probabilities(classes):
    random = np.random.default_rng(0)
    labels = random.integers(classes, size=200)
    features = random.normal(size=(200, 4)) + np.eye(4)[labels]
    expected = LogisticRegression().fit(features, labels).predict_proba(features)
    np.testing.assert_allclose(Probe(features, labels, classes).probabilities(features), expected, atol=0.01)


def test_no_row_is_predicted_by_a_probe_that_saw_it_or_its_copy():
    """Each text has a feature of its own and a random label, so only a leak can beat chance."""
    keys = np.repeat(np.arange(100), 2)
    labels = np.random.default_rng(0).integers(2, size=100)[keys]
    probabilities, _ = cross_fitted(np.eye(100)[keys], labels, keys, 2, c=100)
    assert (probabilities.argmax(axis=1) == labels).mean() < 0.65

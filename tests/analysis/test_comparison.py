import numpy as np
import pytest
from sklearn.metrics import f1_score

from hateviz.analysis.comparison import compare, verdict


def test_compare_agrees_with_scikit_learn_and_rarely_calls_luck_real():
    random, real = np.random.default_rng(0), 0
    for _ in range(60):
        labels = random.integers(3, size=200)
        first, second = (np.where(random.random(200) < 0.6, labels, random.integers(3, size=200)) for _ in range(2))
        difference = compare(labels, first, second, 3)
        assert difference["delta_macro_f1"] == pytest.approx(
            f1_score(labels, second, average="macro") - f1_score(labels, first, average="macro")
        )
        assert difference["fixed"] - difference["broken"] == (second == labels).sum() - (first == labels).sum()
        real += "is real" in verdict(difference, "a", "b")
    assert real <= 6
    assert compare(labels, first, first, 3)["p"] == 1

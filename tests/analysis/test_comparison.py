import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import f1_score

from hateviz.analysis.comparison import compare, verdict
from hateviz.scoring import macro_f1_of


def test_compare_agrees_with_scikit_learn_and_rarely_calls_luck_real():
    random, real = np.random.default_rng(0), 0
    for _ in range(40):
        labels = random.integers(3, size=200)
        first, second = (np.where(random.random(200) < 0.6, labels, random.integers(3, size=200)) for _ in range(2))
        difference = compare(labels, first, second, 3)
        assert difference["delta_macro_f1"] == pytest.approx(
            f1_score(labels, second, average="macro") - f1_score(labels, first, average="macro")
        )
        assert difference["fixed"] - difference["broken"] == (second == labels).sum() - (first == labels).sum()
        real += "is real" in verdict(difference, "a", "b")
    assert real <= 4
    assert compare(labels, first, first, 3)["p"] == 1


@pytest.mark.parametrize("sign", [1, -1])
def test_p_is_scipys_two_sided_permutation_test(sign):
    random = np.random.default_rng(1)
    labels = random.integers(2, size=150)
    first, second = [np.where(random.random(150) < share, labels, 1 - labels) for share in (0.7, 0.76)][::sign]

    def gain(one, other):
        return macro_f1_of(labels, other, 2) - macro_f1_of(labels, one, 2)

    expected = stats.permutation_test((first, second), gain, permutation_type="samples", n_resamples=4000, rng=random)
    assert 0.02 < expected.pvalue < 0.6
    assert compare(labels, first, second, 2)["p"] == pytest.approx(expected.pvalue, abs=0.03)


def test_the_verdict_says_which_way_and_needs_both_p_and_the_interval():
    worse = {"delta_macro_f1": -0.1, "ci": [-0.2, -0.01], "p": 0.01, "fixed": 1, "broken": 9}
    assert verdict(worse, "a", "b").startswith("'b' is worse than 'a' by 0.100")
    assert "could be chance" in verdict(worse | {"p": 0.06}, "a", "b")
    assert "could be chance" in verdict(worse | {"ci": [-0.2, 0.01]}, "a", "b")

import numpy as np
import pytest
from sklearn.metrics import average_precision_score, roc_auc_score

from benchmarks import coverage
from hateviz import HatevizError
from hateviz.analysis import operating_points


@pytest.mark.parametrize("digits", [0, 1, 9])
def test_the_areas_equal_scikit_learns_with_ties_and_without(digits):
    random = np.random.default_rng(digits)
    is_class = random.random(700) < 0.1
    scores = (random.normal(size=700) + is_class).round(digits)
    expected = roc_auc_score(is_class, scores), average_precision_score(is_class, scores)
    assert operating_points.areas(scores, is_class) == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize(
    "target", [("precision", 0.8, None), ("precision", 0.5, 0.01), ("recall", 0.9, None), ("false_alarms", 0.01, None)]
)
@pytest.mark.parametrize("share", [0.01, 0.05])
def test_the_intervals_of_a_chosen_threshold_hold_on_new_rows(target, share):
    answered, held = coverage.thresholds(3000, share, 3, 0.2, target, trials=120)
    assert answered > 60
    assert held.min() / answered >= 0.95


def test_scores_that_are_all_saturated_leave_nothing_to_choose():
    is_class = np.arange(40) < 20
    with pytest.raises(HatevizError, match="probability of 0"):
        operating_points.choose(operating_points.curve(np.full(40, -700.0), is_class), "recall", 0.5)
    both_ends = operating_points.curve(np.where(is_class, 700.0, -700.0), is_class)
    assert (both_ends.log_odds.tolist(), both_ends.hits.tolist()) == ([0], [20])


def test_a_rate_near_0_or_1_keeps_its_digits():
    shown = map(operating_points.percent, (0, 0.0004, 0.01, 0.9, 0.9234, 0.9996, 1))
    assert list(shown) == ["0%", "0.04%", "1%", "90%", "92.3%", "99.96%", "100%"]

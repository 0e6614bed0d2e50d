"""Intervals are held to the truth of a known population, over many samples of it."""

import numpy as np
import pytest
from scipy import stats

from hateviz.analysis.bootstrap import macro_f1_interval
from hateviz.analysis.comparison import compare
from hateviz.scoring import confusion, macro_f1, macro_f1_of


def zipf(classes):
    return 1 / np.arange(1, classes + 1) / (1 / np.arange(1, classes + 1)).sum()


def population(shares, skill):
    """A model that knows the answer with the chance `skill`, and otherwise guesses by the class shares."""
    return shares[:, None] * (skill * np.eye(len(shares)) + (1 - skill) * shares)


def answers(random, labels, shares, skill):
    return np.where(random.random(len(labels)) < skill, labels, random.choice(len(shares), len(labels), p=shares))


CASES = pytest.mark.parametrize(
    ("shares", "skill", "rows", "samples"),
    [
        pytest.param(np.array([0.6, 0.4]), 0.6, 500, 150, id="plain"),
        pytest.param(np.array([0.6, 0.4]), 0.97, 80, 100, id="nearly perfect"),
        pytest.param(np.array([0.98, 0.02]), 0.6, 200, 100, id="rare positives"),
        pytest.param(zipf(11), 0.4, 150, 100, id="11 classes", marks=pytest.mark.slow),
        pytest.param(np.full(200, 1 / 200), 0.6, 1000, 40, id="200 classes", marks=pytest.mark.slow),
        pytest.param(zipf(200), 0.6, 1000, 40, id="200 classes, most of them tiny", marks=pytest.mark.slow),
    ],
)


@CASES
def test_a_scores_interval_holds_the_score_and_covers_the_truth(shares, skill, rows, samples):
    random, truth, covered = np.random.default_rng(0), macro_f1(population(shares, skill)), 0
    for _ in range(samples):
        labels = random.choice(len(shares), rows, p=shares)
        matrix = confusion(labels, answers(random, labels, shares, skill), len(shares))
        low, high = macro_f1_interval(matrix)
        assert 0 <= low <= macro_f1(matrix) <= high <= 1
        covered += low <= truth <= high
    assert covered >= 0.9 * samples


@CASES
def test_a_differences_interval_holds_the_difference_and_covers_the_truth(shares, skill, rows, samples):
    random, covered = np.random.default_rng(0), 0
    truth = macro_f1(population(shares, skill)) - macro_f1(population(shares, skill - 0.2))
    for _ in range(samples):
        labels = random.choice(len(shares), rows, p=shares)
        difference = compare(labels, *(answers(random, labels, shares, s) for s in (skill - 0.2, skill)), len(shares))
        low, high = difference["ci"]
        assert low <= difference["delta_macro_f1"] <= high
        covered += low <= truth <= high
    assert covered >= 0.9 * samples


def test_with_plenty_of_rows_it_is_scipys_bootstrap():
    random, shares = np.random.default_rng(0), np.array([0.5, 0.3, 0.2])
    labels = random.choice(3, 3000, p=shares)
    predicted = answers(random, labels, shares, 0.5)
    options = {"paired": True, "method": "percentile", "n_resamples": 3000, "rng": random}
    expected = stats.bootstrap((labels, predicted), lambda *sample: macro_f1_of(*sample, 3), **options)
    assert macro_f1_interval(confusion(labels, predicted, 3)) == pytest.approx(expected.confidence_interval, abs=0.002)

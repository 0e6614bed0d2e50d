"""Each cause's figures, against SciPy and scikit-learn."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import f1_score

from hateviz.analysis.shift.diagnosis import diagnose
from hateviz.analysis.shift.summary import summarise
from hateviz.schema import Task
from tests.analysis.corpora import corpus, side, tagged

TASK = Task("t", ("fine", "rude"))


def with_positives(rows, positives, seed):
    return corpus(rows, seed).assign(label=(np.arange(rows) < positives).astype(int))


def said_of(cause, source, target):
    findings = summarise(diagnose(side(source, "train"), side(target, "test"), TASK))
    return next(finding.sentence for finding in findings if finding.cause == cause)


@pytest.mark.parametrize(
    ("source", "target", "words"),
    [
        ((300, 39), (30, 0), "may have changed: 'rude' is 13% of train and 0% of test"),
        ((300, 39), (200, 0), "changed: 'rude' is 13% of train and 0% of test"),
        ((1000, 45), (1000, 8), "changed: 'rude' is 4% of train and 0.8% of test"),
        ((300, 120), (60, 30), "may have changed"),
        ((300, 120), (300, 126), "are about the same"),
    ],
)
def test_shares_are_called_the_same_only_where_they_are(source, target, words):
    sentence = said_of("shares", with_positives(*source, 0), with_positives(*target, 1))
    assert sentence.startswith(f"The class shares {words}")
    p = stats.chi2_contingency([[rows - positives, positives] for rows, positives in (source, target)]).pvalue
    assert (p < 0.002) == words.startswith("changed")


def test_the_fall_and_the_score_without_copies_equal_scikit_learns():
    random, source = np.random.default_rng(0), corpus(400, 0)
    source["predicted"] = source.label ^ (random.random(400) < 0.1)
    fresh = corpus(300, 1).assign(predicted=lambda rows: rows.label ^ (random.random(300) < 0.3))
    target = pd.concat([fresh, source[:50], source[50:80].assign(text=source.text + " extra")])
    shift = diagnose(side(source), side(target), TASK)
    before, after, without = (f1_score(rows.label, rows.predicted, average="macro") for rows in (source, target, fresh))
    assert shift.leaks.target_in_source.counts() == {"exact": 50, "near": 30, "conflicting": 0}
    assert shift.leaks.macro_f1_without == pytest.approx(without)
    assert (shift.fall.reference_macro_f1, shift.fall.target_macro_f1) == pytest.approx((before, after))
    assert shift.fall.ci[0] < before - after < shift.fall.ci[1]
    assert {cost.cause: cost.macro_f1 for cost in shift.fall.costs}["copies"] == pytest.approx(without - after)


def test_the_aucs_interval_comes_from_the_variance_of_mann_whitneys_u():
    texts = diagnose(side(corpus(300, 0)), side(corpus(200, 1)), TASK).texts
    one, other = np.random.default_rng(0).random(300), np.random.default_rng(1).random(200)
    u, p = stats.mannwhitneyu(one, other, use_continuity=False)
    error = abs(u / (300 * 200) - 0.5) / stats.norm.isf(p / 2)
    assert texts.auc_ci == pytest.approx((texts.auc - 1.96 * error, texts.auc + 1.96 * error))


def test_a_term_that_only_follows_the_class_shares_has_not_changed_meaning():
    source, target = corpus(1500, 0, (0.8, 0.2)), corpus(1500, 1, (0.25, 0.75))
    sides = (side(tagged(rows, "everyday", rows.index % 2 == 0)) for rows in (source, target))
    assert diagnose(*sides, TASK).flips == []


@pytest.mark.slow
def test_random_halves_rarely_raise_an_alarm():
    whole, alarms = corpus(600, 0), 0
    for seed in range(100):
        halves = (side(whole.iloc[rows]) for rows in np.split(np.random.default_rng(seed).permutation(600), 2))
        alarms += any(finding.alarm for finding in summarise(diagnose(*halves, TASK, seed=seed)))
    assert alarms <= 10

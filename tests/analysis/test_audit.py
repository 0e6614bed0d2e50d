import numpy as np
import pytest

from hateviz.analysis.audit.design import draw
from hateviz.analysis.audit.estimation import Answers, Estimator
from hateviz.scoring import macro_f1_of


def split(size, shares, skill, seed=0):
    random = np.random.default_rng(seed)
    labels = random.choice(len(shares), size, p=shares)
    odds = np.exp(random.normal(size=(size, len(shares))) + skill * np.eye(len(shares))[labels]) * np.sqrt(shares)
    return labels, odds / odds.sum(axis=1, keepdims=True)


def first(design, count):
    return np.isin(np.arange(len(design.strata)), design.order[:count])


def test_weights_undo_the_unequal_chances():
    labels, scores = split(1000, [0.9, 0.1], 2)
    samples = [(design := draw(scores, seed, 0)).sample(first(design, 60)) for seed in range(150)]
    assert np.mean([labels[sample.labelled].mean() for sample in samples]) > 2 * labels.mean()
    assert np.mean([sample.weights @ labels for sample in samples]) == pytest.approx(labels.sum(), rel=0.08)
    assert samples[0].weights.sum() == pytest.approx(1000)


def test_a_label_out_of_turn_waits_and_a_gap_is_missing():
    design = draw(split(300, [0.5, 0.5], 1)[1])
    labelled = first(design, 30)
    labelled[design.order[[4, 200]]] = False, True
    sample = design.sample(labelled)
    assert sample.labelled.sum() == 29
    assert sample.weights[design.order[200]] == 0
    assert np.flatnonzero(sample.missing).tolist() == [design.order[4]]


@pytest.mark.parametrize("shares", [[0.7, 0.3], [0.98, 0.02], [0.6, 0.25, 0.1, 0.05]])
def test_intervals_hold_for_a_run_that_did_not_draw_the_sample(shares):
    labels, scores = split(2000, shares, 2)
    other = scores * np.random.default_rng(1).lognormal(size=scores.shape)
    answers = Answers(other.argmax(axis=1), other / other.sum(axis=1, keepdims=True))
    truth, ends = macro_f1_of(labels, answers.predicted, len(shares)), []
    for seed in range(12):
        design = draw(scores, seed, 0)
        ends.append(Estimator(design, [answers]).estimate(labels, design.sample(first(design, 100)), 200).macro_f1)
    assert sum(end.low <= truth <= end.high for end in ends) >= 10
    assert np.mean([end.high - end.low for end in ends]) < 0.25


def test_with_every_label_the_estimate_is_the_score():
    labels, scores = split(80, [0.5, 0.3, 0.2], 1)
    design, predicted = draw(scores), scores.argmax(axis=1)
    estimated = Estimator(design, [Answers(predicted, scores)]).estimate(labels, design.sample(labels >= 0), 50)
    assert estimated.macro_f1.interval() == pytest.approx([macro_f1_of(labels, predicted, 3)] * 2)
    assert estimated.shares.value == pytest.approx(np.bincount(labels) / 80)

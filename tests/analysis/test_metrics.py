import numpy as np
import pytest
from sklearn import metrics as reference
from sklearn.calibration import calibration_curve

from hateviz.analysis import metrics
from hateviz.schema import Task


@pytest.mark.parametrize("classes", [2, 3, 12])
def test_every_figure_equals_scikit_learns(classes):
    random = np.random.default_rng(classes)
    labels = random.integers(min(classes, 9), size=60)  # of twelve classes, some never occur
    predicted = np.where(random.random(60) < 0.6, labels, random.integers(min(classes, 10), size=60))
    scored, every = metrics.evaluate(labels, predicted, tuple(map(str, range(classes)))), range(classes)
    assert scored.macro_f1 == pytest.approx(reference.f1_score(labels, predicted, average="macro"))
    assert (scored.n, scored.accuracy) == (60, reference.accuracy_score(labels, predicted))
    assert scored.confusion == reference.confusion_matrix(labels, predicted, labels=every).tolist()
    expected = reference.precision_recall_fscore_support(labels, predicted, labels=every, zero_division=0)
    for key, values in zip(("precision", "recall", "f1", "n"), expected, strict=True):
        assert [score[key] for score in scored.per_class] == pytest.approx(list(values))


def test_a_task_with_no_positive_row_does_not_score_one():
    negatives = np.zeros(50, dtype=int)
    expected = reference.f1_score(negatives, negatives, labels=[0, 1], average="macro", zero_division=0)
    assert metrics.evaluate(negatives, negatives, ("no", "yes")).macro_f1 == expected == 0.5
    assert "Every row is labelled 'no'" in metrics.rare_classes(Task("t", ("no", "yes")), negatives)


def test_absent_and_tiny_classes_are_named():
    task = Task("t", tuple("abcde"))
    assert metrics.rare_classes(task, np.repeat(range(5), 3)) == ""
    assert metrics.rare_classes(task, np.repeat(range(4), 3)) == "No row is labelled 'e'."
    assert "3 classes have one or two rows" in metrics.rare_classes(task, np.repeat(range(5), [9, 9, 2, 1, 1]))


def test_calibration_equals_scikit_learns():
    random = np.random.default_rng(0)
    scores = random.random(500)
    hits = random.random(500) < 0.25 + scores / 2  # too low at first, and then too high
    fit, (accuracy, confidence) = metrics.calibration(scores, hits), calibration_curve(hits, scores, n_bins=10)
    assert (fit.confidence, fit.accuracy) == (pytest.approx(list(confidence)), pytest.approx(list(accuracy)))
    assert fit.error == pytest.approx(np.average(np.abs(accuracy - confidence), weights=fit.n))

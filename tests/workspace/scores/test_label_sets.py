"""A label set's scores, against scikit-learn's."""

import numpy as np
import pytest
from sklearn.metrics import accuracy_score, multilabel_confusion_matrix, precision_recall_fscore_support

from tests.corpora import LABELS, label_lists, label_set_run


@pytest.fixture
def truth_and_predicted(workspace):
    return label_set_run(workspace)


def test_every_score_equals_scikit_learns(workspace, truth_and_predicted):
    scores = workspace.evaluate("r", "test")["label_set"]
    by_name = {label["name"]: label for label in scores["labels"]}
    for average in ("micro", "macro"):
        expected = precision_recall_fscore_support(*truth_and_predicted, average=average, zero_division=0)
        assert [scores[average][key] for key in ("precision", "recall", "f1")] == pytest.approx(expected[:3])
    each = precision_recall_fscore_support(*truth_and_predicted, zero_division=0)
    for key, expected in zip(("precision", "recall", "f1", "n"), each, strict=True):
        assert [by_name[name][key] for name in LABELS] == pytest.approx(expected)
    assert [by_name[name]["confusion"] for name in LABELS] == multilabel_confusion_matrix(*truth_and_predicted).tolist()
    assert scores["exact_match"] == pytest.approx(accuracy_score(*truth_and_predicted))
    assert scores == workspace.evaluate("r", "test", task=LABELS[-1])["label_set"]


def test_the_report_has_every_label(workspace, truth_and_predicted, tmp_path):
    workspace.report("r", tmp_path / "report.html", split="test")
    section = (tmp_path / "report.html").read_text().partition("All labels on test")[2].partition("<h2>")[0]
    for name, n in zip(LABELS, np.sum(truth_and_predicted[0], axis=0), strict=True):
        assert f"<td>{name}<td>{n}<td>" in section


def test_a_label_is_mistaken_for_another_where_one_is_missed_and_the_other_wrongly_given(
    workspace, truth_and_predicted
):
    truth, predicted = truth_and_predicted
    expected = {
        (missed, given): int(np.sum((truth[missed] > predicted[missed]) & (truth[given] < predicted[given])))
        for missed in LABELS
        for given in LABELS
    }
    pairs = workspace.evaluate("r", "test")["label_set"]["mistaken"]
    assert {(p["label"], p["predicted"]): p["n"] for p in pairs} == {pair: n for pair, n in expected.items() if n}
    assert (pairs[0]["label"], pairs[0]["predicted"]) == ("threat", "insult")


def test_corrections_count_unless_the_original_labels_are_asked_for(workspace, truth_and_predicted):
    before = workspace.evaluate("r", "test")["label_set"]
    workspace.relabel("d", truth_and_predicted[1].reset_index())
    assert workspace.evaluate("r", "test")["label_set"]["micro"]["f1"] == 1
    assert workspace.evaluate("r", "test", labels="original")["label_set"] == before


def test_a_label_that_the_run_never_learned_is_named(workspace):
    rows = label_lists()
    rows.at[len(rows) - 1, "labels"] = ["slur"]
    workspace.import_data("d", rows, label="labels")
    workspace.train("d", name="r")
    result = workspace.evaluate("r", "test")
    assert result["label_set"]["left_out"] == ["slur"]
    assert any("leave out 'slur'" in warning or "leave out slur" in warning for warning in result["warnings"])


def test_tasks_that_stand_alone_get_no_such_scores(trained):
    assert "label_set" not in trained.evaluate("base", "test")

"""Areas, and thresholds for a target, against what the scores themselves say."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import average_precision_score, roc_auc_score

from hateviz import HatevizError

ROWS = 1500


def add(workspace, shape=lambda z: 1 / (1 + np.exp(-z)), names=("not-hate", "hate"), share=0.05):
    """The run `r` of a function with these scores. Returns the labels and the scores of dev."""
    random = np.random.default_rng(0)
    is_class = random.random(ROWS) < share
    scores = shape(random.normal(size=ROWS) + 3 * is_class - 2)
    scores = scores if scores.ndim == 2 else np.c_[1 - scores, scores]
    frame = pd.DataFrame({"text": [f"post {n}" for n in range(ROWS)], "label": np.take(names, is_class * 1)})
    workspace.import_data("d", frame.assign(split=np.repeat(["dev", "test"], [1200, 300])))

    def predict(texts):
        return [dict(zip(names, scores[int(text.split()[1])], strict=True)) for text in texts]

    workspace.add_model(dataset="d", name="r", predict=predict)
    return is_class[:1200], scores[:1200]


def near_one(z):
    """Every score rounds to 1, and only the other class's tells them apart."""
    return np.c_[np.exp(-45 - z), np.ones(len(z))]


SHAPES = {
    "ties": lambda z: (1 / (1 + np.exp(-z))).round(1),
    "zeros and ones": lambda z: np.clip(0.6 + z / 2.5, 0, 1),
    "tiny": lambda z: np.exp(z - 20),
    "near one": near_one,
}


def rates(flagged, is_class):
    return is_class[flagged].mean(), flagged[is_class].mean(), flagged[~is_class].mean()


@pytest.mark.parametrize("shape", SHAPES)
def test_the_kept_run_gives_the_stated_figures_and_no_threshold_does_better(workspace, shape):
    is_class, scores = add(workspace, SHAPES[shape])
    ranks = -scores[:, 0] if shape == "near one" else scores[:, 1]
    every = np.array([rates(ranks >= cut, is_class) for cut in np.unique(ranks)])
    evaluated = workspace.evaluate("r", "dev")
    assert evaluated["positive"] == "hate"
    expected = roc_auc_score(is_class, ranks), average_precision_score(is_class, ranks)
    assert (evaluated["roc_auc"], evaluated["pr_auc"]) == pytest.approx(expected)
    for figure, target in {"precision": 0.8, "recall": 0.9, "false_alarms": 0.01}.items():
        result = workspace.threshold("r", name=figure, **{figure: target})
        rows = workspace.rows("d", split="dev", run=figure)
        flagged = (rows.predicted == "hate").to_numpy()
        precision, recall, alarms = rates(flagged, is_class)
        assert (result["precision"], result["recall"], result["false_alarm_rate"]) == (precision, recall, alarms)
        assert list(workspace.model(figure).predict(list(rows.text)).label == "hate") == list(flagged)
        assert shape == "near one" or list(ranks >= result["threshold"]) == list(flagged)
        if figure == "recall":
            assert recall >= target
            assert alarms == every[every[:, 1] >= target, 2].min()
        else:
            assert precision >= target if figure == "precision" else alarms <= target
            assert recall == every[every[:, 0] >= target if figure == "precision" else every[:, 2] <= target, 1].max()
    assert "tuned on" in workspace.evaluate("recall", "dev")["warnings"][0]
    assert not workspace.evaluate("recall", "test")["warnings"]


def test_precision_at_another_prevalence_follows_bayes_rule(workspace, command):
    add(workspace, share=0.4)
    usual = command("threshold", "r", "--name", "usual", "--precision", 0.5)
    rare = command("threshold", "r", "--name", "rare", "--precision", 0.5, "--prevalence", 0.02)
    caught, alarms = 0.02 * rare["recall"], 0.98 * rare["false_alarm_rate"]
    assert rare["threshold"] > usual["threshold"]
    assert rare["at_prevalence"]["precision"] == pytest.approx(caught / (caught + alarms))
    assert rare["at_prevalence"]["precision"] >= 0.5
    assert command("evaluate", "rare", "--split", "dev", "--prevalence", 0.02)["at_prevalence"] == rare["at_prevalence"]


def test_what_cannot_be_reached_or_told_is_refused_and_keeps_no_run(workspace):
    add(workspace, lambda z: np.clip(z * 2, 0, 1))
    refusals = {
        "No threshold gives a recall of 95%. The nearest": {"recall": 0.95},
        "No threshold gives a precision of 99%": {"precision": 0.99},
        "too few rows .* 10,000 rows of other classes": {"false_alarms": 0.0001},
        "too few rows .* 100 rows of the class": {"recall": 0.99},
        "too few rows .* at that prevalence|No threshold": {"precision": 0.9, "prevalence": 0.0001},
        "cannot be 90": {"precision": 90},
        "cannot be nan": {"recall": float("nan")},
        "both `precision` and `value`": {"precision": 0.5, "value": 0.5},
        "goes with a target": {"prevalence": 0.1},
        "no split 'nowhere'": {"recall": 0.5, "split": "nowhere"},
    }
    for message, arguments in refusals.items():
        with pytest.raises(HatevizError, match=message):
            workspace.threshold("r", name="new", **arguments)
    assert [run["name"] for run in workspace.list()["runs"]] == ["r"]


def test_a_guess_at_the_harmful_class_is_said_and_can_be_overruled(workspace):
    is_class, scores = add(workspace, names=("clean", "abusive"))
    guessed, named = workspace.evaluate("r", "dev"), workspace.evaluate("r", "dev", positive="clean")
    assert (guessed["positive"], named["positive"], named["warnings"]) == ("abusive", "clean", [])
    assert "takes 'abusive' to be the class to catch" in guessed["warnings"][0]
    assert named["pr_auc"] == pytest.approx(average_precision_score(~is_class, scores[:, 0]))


def test_more_classes_have_the_mean_area_and_a_threshold_for_one_of_them(workspace):
    random = np.random.default_rng(0)
    labels = random.integers(0, 3, 300)
    scores = np.array([random.dirichlet(1 + 2 * np.eye(3)[label]) for label in labels])
    frame = pd.DataFrame({"text": [f"post {n}" for n in range(300)], "label": np.take(list("abc"), labels)})
    workspace.import_data("d", frame, split="test")
    workspace.import_predictions("d", scores, name="r")
    workspace.import_predictions("d", list(frame.label), name="bare")
    result = workspace.evaluate("r", "test")
    expected = roc_auc_score(labels, scores, multi_class="ovr"), average_precision_score(np.eye(3)[labels], scores)
    assert (result["roc_auc"], result["pr_auc"]) == pytest.approx(expected)
    assert (result["positive"], workspace.evaluate("bare", "test")["roc_auc"]) == (None, None)
    kept = workspace.threshold("r", name="strict", precision=0.9, label="b", split="test")
    assert workspace.evaluate("strict", "test")["per_class"][1]["precision"] == kept["precision"] >= 0.9

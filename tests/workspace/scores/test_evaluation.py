import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score

from tests.support import posts

TASKS = ["HS", "TR", "AG"]


def rows_of(*answers, columns=TASKS):
    frame = pd.DataFrame([list(answer) for answer in answers], columns=columns)
    return frame.assign(id=[f"r{n}" for n in range(len(frame))])


def import_both(workspace, truth, said, text="text"):
    workspace.import_data("d", truth.assign(**{text: "text " + truth.id}), split="test")
    workspace.import_predictions("d", said, split="test", name="r")


def test_imported_predictions_are_scored_as_given_and_contradictions_are_counted(workspace):
    truth, said = rows_of("111", "100", "000", "000", "000", "110"), rows_of("111", "100", "010", "001", "011", "010")
    import_both(workspace, truth, said)
    for task in TASKS:
        result = workspace.evaluate("r", "test", task=task)
        assert (
            result["macro_f1"]
            == result["tasks"][task]
            == pytest.approx(f1_score(truth[task], said[task], average="macro"))
        )
        assert result["emr"] == pytest.approx((truth[TASKS] == said[TASKS]).all(axis=1).mean()) == 1 / 3
        assert (result["contradictions"], "In 4 rows a prediction contradicts" in result["warnings"][0]) == (4, True)
    assert {row["id"] for row in workspace.errors("r", "test", task="TR")} == {"r2", "r4"}


def test_imported_probabilities_are_not_weighed_by_their_parents(workspace):
    said = pd.DataFrame({"id": ["r0", "r1", "r2"], "p_HS_1": [0.6, 0.9, 0.2], "p_TR_1": [0.7, 0.1, 0.8]})
    import_both(workspace, rows_of("111", "100", "000"), said)
    result = workspace.evaluate("r", "test", task="TR")
    assert (result["confusion"], result["contradictions"]) == ([[1, 1], [0, 1]], 1)
    assert workspace.errors("r", "test", task="TR")[0]["confidence"] == pytest.approx(0.8)


def test_does_not_apply_is_never_turned_into_a_class(workspace):
    levels = ["subtask_a", "subtask_b"]
    truth = rows_of(("OFF", "TIN"), ("OFF", "UNT"), ("OFF", "TIN"), ("NOT", "NULL"), columns=levels)
    said = rows_of(("OFF", "TIN"), ("OFF", "UNT"), ("NOT", "NULL"), ("NOT", "NULL"), columns=levels)
    import_both(workspace, truth, said, text="tweet")
    result = workspace.evaluate("r", "test", task="subtask_b")
    assert (result["n"], result["unscored"], result["emr"], result["contradictions"]) == (2, 1, 0.75, 0)
    assert "subtask_b leaves out 1 labelled row" in workspace.evaluate("r", "test")["warnings"][0]


def test_rows_without_a_prediction_are_counted_wherever_the_score_shows(workspace, tmp_path, caplog):
    levels = {"subtask_a": "OFF", "subtask_b": posts().kind.map({"threat": "TIN"}).fillna("UNT")}
    frame = posts()[["id", "text", "split"]].assign(**levels)
    frame.loc[0, list(levels)] = "NOT", "NULL"
    workspace.import_data("posts", frame)
    said = frame[300:][["id", *levels]]
    workspace.import_predictions("posts", said, split="test", name="one")
    said.loc[370:, list(levels)] = "NOT", "NULL"
    workspace.import_predictions("posts", said, split="test", name="partial")
    task = {"task": "subtask_b"}
    assert workspace.evaluate("one", "test", **task)["unscored"] == 0
    result = workspace.evaluate("partial", "test", **task)
    assert (result["n"], result["unscored"]) == (70, 10)
    workspace.errors("partial", "test", **task)
    workspace.report("partial", tmp_path / "report.html", **task)
    places = [
        result["warnings"],
        workspace.compare("one", "partial", "test", **task)["warnings"],
        workspace.shift("posts", "train", "test", run="partial", **task)["warnings"],
        [caplog.messages[-1]],
        [(tmp_path / "report.html").read_text(encoding="utf-8")],
    ]
    assert all("10 labelled rows" in " ".join(said) for said in places)


def test_a_task_with_no_positive_row_is_flagged_in_its_own_score_and_in_the_mean(workspace):
    workspace.import_data("d", rows_of("111", "100", "000").assign(text=list("abc"), id=list("abc")))
    import_both(workspace, *[rows_of("110", "100", "000")] * 2)
    result = workspace.evaluate("r", "test", task="AG")
    assert (result["macro_f1"], result["accuracy"], "Every row is labelled 'AG=0'" in result["warnings"][0]) == (
        0.5,
        1,
        True,
    )
    assert "In AG, every row is 'AG=0'" in workspace.evaluate("r", "test")["warnings"][0]


def test_excluding_rows_is_said_beside_the_score(trained):
    trained.exclude("posts", ["p378", "p379"])
    result = trained.evaluate("base", "test")
    assert (result["n"], result["warnings"]) == (78, ["Leaves out 2 excluded rows."])
    assert np.sum(result["confusion"]) == 78


def test_columns_in_the_wrong_order_are_doubted(trained):
    is_rude = posts().query("split == 'test'").label == "rude"
    trained.import_predictions("posts", [[1 * rude, 1 - rude] for rude in is_rude], split="test", name="swapped")
    trained.import_predictions("posts", ["rude"] * len(is_rude), split="test", name="guess")
    assert "the wrong way round" in trained.evaluate("swapped", "test")["warnings"][0]
    assert trained.evaluate("guess", "test")["warnings"] == []

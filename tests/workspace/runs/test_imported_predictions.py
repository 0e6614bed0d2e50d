import numpy as np
import pandas as pd
import pytest

from hateviz import HatevizError
from tests.support import posts


@pytest.fixture
def test_rows(workspace):
    workspace.import_data("posts", posts())
    return posts().query("split == 'test'")


@pytest.mark.parametrize("form", ["lines", "labels", "probabilities", "one probability"])
def test_predictions_in_any_form_score_the_same(workspace, test_rows, tmp_path, form):
    said = ["rude"] * 10 + list(test_rows.label[10:])
    rude = [0.9 if label == "rude" else 0.2 for label in said]
    columns = {
        "labels": {"label": said},
        "probabilities": {"not-rude": [1 - p for p in rude], "rude": rude},
        "one probability": {"p_rude": rude},
    }
    path = tmp_path / "said.csv"
    path.write_text(
        "\n".join(said)
        if form == "lines"
        else pd.DataFrame({"id": test_rows.id, **columns[form]})[::-1].to_csv(index=False)
    )
    workspace.import_predictions("posts", path, split="test", name="theirs")
    assert {row["id"] for row in workspace.errors("theirs", "test")} == set(test_rows[:10].query("label != 'rude'").id)
    with pytest.raises(HatevizError, match="needs its model"):
        workspace.explain("theirs", "text")


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda rows: rows[1:], "no prediction for"),
        (lambda rows: pd.concat([rows, rows[:1]]), "repeats"),
        (lambda rows: rows.assign(id=rows.id + "x"), "no row"),
        (lambda rows: rows[1:].drop(columns="id"), "79 predictions"),
        (lambda rows: rows.assign(label="spam"), "mapping"),
    ],
)
def test_bad_predictions_are_refused(workspace, test_rows, spoil, cause):
    with pytest.raises(HatevizError, match=cause):
        workspace.import_predictions("posts", spoil(test_rows[["id", "label"]]), split="test", name="theirs")
    assert workspace.list()["runs"] == []


@pytest.fixture
def two_tasks(workspace):
    """Both have the same classes, so labels for one would fit the other."""
    frame = pd.DataFrame({"id": list("ab"), "text": list("xy"), "label": [0, 1], "angry": [1, 0]})
    workspace.import_data("two", frame, label=["label", "angry"])
    return frame


@pytest.mark.parametrize("said", ["1\n1\n", "a,1\nb,1\n", "id,label,pred\na,0,1\nb,1,1\n", "label,p_1\n0,.9\n1,.9\n"])
def test_predictions_for_one_task_never_count_for_another(workspace, two_tasks, tmp_path, said):
    (tmp_path / "said.csv").write_text(said)
    workspace.import_predictions("two", tmp_path / "said.csv", name="r", task="angry")
    assert workspace.evaluate("r", "train", task="angry")["confusion"] == [[0, 1], [0, 1]]
    with pytest.raises(HatevizError):
        workspace.evaluate("r", "train", task="label")


def test_a_label_column_that_two_tasks_could_claim_is_refused(workspace, two_tasks):
    said = two_tasks[["id"]].assign(label=1)
    with pytest.raises(HatevizError, match="could be for the task 'angry' or 'label'"):
        workspace.import_predictions("two", said, name="r", task="angry")
    with pytest.raises(HatevizError, match="could be for the task 'angry' or 'label'"):
        workspace.relabel("two", said, task="angry")
    workspace.relabel("two", said)
    assert workspace.rows("two")[["label", "angry"]].to_numpy().tolist() == [["1", "1"], ["1", "0"]]


def test_hateval_task_b_counts_every_row_and_emr_needs_all_three(workspace):
    truth = pd.DataFrame(
        {"id": list("abcd"), "text": list("wxyz"), "HS": [1, 1, 0, 0], "TR": [1, 0, 0, 0], "AG": [1, 0, 0, 0]}
    )
    workspace.import_data("h", truth, split="test")
    workspace.import_predictions(
        "h", truth.assign(HS=[1, 1, 1, 0], TR=[1, 0, 1, 1], AG=[0, 0, 0, 0]), split="test", name="r"
    )
    result = workspace.evaluate("r", "test")
    assert result["tasks"] == pytest.approx({"HS": (4 / 5 + 2 / 3) / 2, "TR": (2 / 3 + 4 / 5) / 2, "AG": 3 / 7})
    assert result["emr"] == 0.5
    assert workspace.evaluate("r", "test", task="TR")["n"] == 4


def test_olid_levels_are_scored_only_where_they_apply(workspace):
    truth = pd.DataFrame(
        {
            "id": list("abc"),
            "tweet": list("xyz"),
            "subtask_a": ["OFF", "OFF", "NOT"],
            "subtask_b": ["TIN", "UNT", "NULL"],
        }
    )
    workspace.import_data("o", truth, split="test")
    workspace.import_predictions(
        "o", truth.assign(subtask_a="NOT", subtask_b=["TIN", "UNT", "TIN"]), split="test", name="r"
    )
    result = workspace.evaluate("r", "test", task="subtask_b")
    assert (result["n"], result["macro_f1"]) == (2, 1)


@pytest.mark.parametrize(
    "given",
    [
        lambda rows: rows[["id", "label"]][::-1].to_dict("records"),
        lambda rows: list(rows.label),
        lambda rows: rows.label,
        lambda rows: rows.label.to_numpy(dtype=str),
        lambda rows: np.c_[rows.label != "rude", rows.label == "rude"].astype(np.float32) * 0.8 + 0.1,
        lambda rows: [{"rude": float(label == "rude"), "not-rude": float(label != "rude")} for label in rows.label],
    ],
)
def test_predictions_may_be_records_a_list_or_an_array(workspace, test_rows, given):
    workspace.import_predictions("posts", given(test_rows), split="test", name="theirs")
    assert workspace.rows("posts", split="test", run="theirs").predicted.tolist() == test_rows.label.tolist()


@pytest.mark.parametrize(
    ("given", "cause"),
    [(np.ones((80, 3)) / 3, "3 columns"), (np.zeros((80, 2, 2)), "a row for each"), ([0, 1] * 40, "mapping")],
)
def test_an_array_that_does_not_name_its_classes_is_refused(workspace, test_rows, given, cause):
    with pytest.raises(HatevizError, match=cause):
        workspace.import_predictions("posts", given, split="test", name="theirs")

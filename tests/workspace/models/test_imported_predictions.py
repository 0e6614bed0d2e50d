from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import numpy as np
import pandas as pd
import pytest

from hateviz import HatevizError, Workspace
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
        (lambda rows: rows.assign(label=None), "no prediction for"),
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


def test_a_column_that_may_be_the_truth_is_never_suggested(workspace, test_rows):
    said = test_rows[["id"]].assign(y_true=test_rows.label, label="rude")
    with pytest.raises(HatevizError, match=r"Name it with `column`\."):
        workspace.import_predictions("posts", said, split="test", name="theirs")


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
    assert result["tasks"] == pytest.approx({"HS": (4 / 5 + 2 / 3) / 2, "TR": 1 / 2, "AG": 3 / 7})
    assert result["emr"] == 0.25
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


SMALL = pd.DataFrame(
    {
        "id": list("abcdef"),
        "text": ["good day", "you zorblax", "nice soup", "zorblax off", "see you", "what a zorblax"],
        "label": ["calm", "rude"] * 3,
    }
)
RUDENESS = [0.1, 0.8, 0.3, 0.9, 0.2, 0.7]


@pytest.fixture
def small(workspace):
    workspace.import_data("small", SMALL, split="test")
    return workspace


def predicted(workspace, run="r", dataset="small", **options):
    return workspace.rows(dataset, run=run, **options).predicted.fillna("").tolist()


@pytest.mark.parametrize(
    "beside",
    [{"llm": "calm"}, {"answer": "no"}, {"score": RUDENESS}, {"llm": "calm", "label": "rude"}],
    ids=["classes", "other names", "a score", "other true labels"],
)
def test_true_labels_beside_predictions_are_never_scored(small, beside):
    with pytest.raises(HatevizError, match=f"Which column.*\n.*column='{next(iter(beside))}'"):
        small.import_predictions("small", SMALL.assign(**beside), name="r")
    assert small.list()["runs"] == []


def test_the_command_takes_the_named_column_of_the_file_that_the_dataset_came_from(command, tmp_path):
    SMALL.assign(llm="calm", toxicity=[*RUDENESS[:5], None]).to_csv(file := tmp_path / "all.csv", index=False)
    command("import", "small", file, "--label", "label", "--split", "test")
    assert "--column llm" in command("import-predictions", "small", file, "--name", "r", refused=True)
    command("import-predictions", "small", file, "--name", "r", "--column", "llm")
    assert command("evaluate", "r", "--split", "test")["macro_f1"] == pytest.approx(1 / 3)

    one_score = "import-predictions", "small", file, "--column", "toxicity"
    assert "--positive" in command(*one_score, "--name", "s", refused=True)
    for positive, expected in {"rude": 1, "calm": 0}.items():
        result = command(*one_score, "--name", positive, "--positive", positive)
        assert (result["rows"], result["unscored"]) == (5, 1)
        scores = command("evaluate", positive, "--split", "test")
        assert (scores["n"], scores["macro_f1"]) == (5, expected)


def test_a_label_beside_its_confidence_is_taken_and_a_perfect_one_is_remarked_on(small):
    result = small.import_predictions("small", SMALL.assign(score=0.9), name="r")
    assert "equals the dataset's labels" in result["warnings"][0]
    assert small.import_predictions("small", SMALL[["id"]].assign(gpt="rude"), name="s")["warnings"] == []
    assert predicted(small, "s") == ["rude"] * 6


@pytest.mark.parametrize("spell", [str, str.upper])
def test_without_ids_rows_are_matched_by_text(small, spell):
    backwards = SMALL[["text", "label"]].assign(text=SMALL.text.map(spell))[::-1]
    assert small.import_predictions("small", backwards[1:], name="r")["unscored"] == 1
    assert predicted(small) == [*SMALL.label[:5], ""]


def test_texts_that_do_not_match_are_taken_in_order_only_if_nothing_speaks_against_it(small):
    cleaned = SMALL[["text", "label"]].assign(text=SMALL.text.str.replace("zorblax", "WORD"))
    assert "assumed" in small.import_predictions("small", cleaned, name="r")["warnings"][0]
    with pytest.raises(HatevizError, match="has the text 'what a WORD'"):
        small.import_predictions("small", cleaned[::-1], name="s")
    with pytest.raises(HatevizError, match="the id of one row and the text of another"):
        small.import_predictions("small", SMALL.assign(id=list("bcdefa")), name="s")


def test_rounding_past_one_is_accepted_and_logits_are_not(small):
    rude = np.array([-1e-7, 1 + 1e-7] * 3)
    small.import_predictions("small", np.c_[1 - rude, rude], name="r")
    assert predicted(small) == SMALL.label.tolist()
    with pytest.raises(HatevizError, match="not logits"):
        small.import_predictions("small", rude * 3, name="s", positive="rude")


@pytest.mark.parametrize(
    "content",
    [
        "calm\n\ncalm\nrude\ncalm\nrude\n",
        "pred\ncalm\n\ncalm\nrude\ncalm\nrude\n",
        "id,pred\na,calm\nb,NaN\nc,calm\nd,rude\ne,calm\nf,rude\n",
        "id,p_calm,p_rude\na,1,0\nb,,\nc,1,0\nd,0,1\ne,1,0\nf,0,1\n",
        "id,pred\nf,rude\na,calm\nc,calm\nd,rude\ne,calm\n",
    ],
)
def test_a_blank_or_absent_prediction_is_an_unscored_row_that_can_be_filled_in(small, tmp_path, content):
    (tmp_path / "said.csv").write_text(content)
    result = small.import_predictions("small", tmp_path / "said.csv", name="r")
    assert (result["rows"], result["unscored"]) == (5, 1)
    assert "'b'" in result["warnings"][0]
    assert predicted(small) == ["calm", "", "calm", "rude", "calm", "rude"]
    late = {"p_rude": 1} if "p_rude" in content else {"pred": "rude"}
    assert small.import_predictions("small", [{"id": "b", **late}], name="r")["unscored"] == 0
    assert predicted(small) == SMALL.label.tolist()
    with pytest.raises(HatevizError, match="has predictions for some of these rows"):
        small.import_predictions("small", [{"id": "b", **late}], name="r")


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("calm\nrude\ncalm\nrude\ncalm\n\n", "calm,rude,calm,rude,calm,"),
        ("pred\r\ncalm\r\nrude\r\ncalm\r\nrude\r\n\r\n\r\n", "calm,rude,calm,rude,,"),
        ("calm\nrude\ncalm\nrude\ncalm\nrude\n\n", "calm,rude,calm,rude,calm,rude"),
        ("calm\n\ncalm\nrude\ncalm\nrude\n\n\n", "calm,,calm,rude,calm,rude"),
    ],
)
def test_a_blank_last_line_is_a_row_only_if_one_is_left_for_it(small, tmp_path, content, expected):
    (tmp_path / "said.txt").write_bytes(content.encode())
    small.import_predictions("small", tmp_path / "said.txt", name="r")
    assert predicted(small) == expected.split(",")


def test_ids_may_restart_in_each_split(workspace):
    frame = posts().assign(id=lambda rows: rows.groupby("split").cumcount())
    workspace.import_data("posts", frame)
    said = frame[["id", "split"]].assign(pred=frame.label).replace({"split": {"dev": "validation"}})[::-1]
    workspace.set_aside("posts", "test")
    workspace.import_predictions("posts", said, name="r")
    assert predicted(workspace, dataset="posts") == frame.label.tolist()
    result = workspace.import_predictions("posts", said, name="s", split="test")
    assert (result["rows"], "skipped 300" in result["warnings"][0]) == (80, True)
    assert workspace.evaluate("s", "test-held-out")["accuracy"] == 1
    with pytest.raises(HatevizError, match="Add a split column"):
        workspace.import_predictions("posts", said.drop(columns="split"), name="t")


def test_imports_of_several_splits_at_once_all_land(either, database):
    frame = posts()
    either.import_data("posts", frame)
    together = Barrier(3)

    def add(name, split):
        def wait_for_the_others(_, message):
            if message == "Reading the predictions":
                together.wait(30)

        with Workspace(either.path, database=database, progress=wait_for_the_others) as workspace:
            workspace.import_predictions("posts", list(frame.label[frame.split == split]), split=split, name=name)

    for name in ("first", "second", "third"):
        with ThreadPoolExecutor(3) as threads:
            list(threads.map(add, [name] * 3, ["train", "dev", "test"]))
        assert predicted(either, name, "posts") == frame.label.tolist()


def test_a_slow_prediction_of_new_rows_keeps_what_was_stored_meanwhile(trained):
    trained.import_data("posts", posts([("later", 10)], seed=1).drop(columns="id"))

    def meanwhile(*_):
        if "latest" not in trained.list()["datasets"][0]["splits"]:
            trained.import_data("posts", posts([("latest", 10)], seed=2).drop(columns="id"))
            trained.evaluate("base", "latest")

    with Workspace(trained.path, progress=meanwhile) as slow:
        slow.evaluate("base", "later")
    calls = []
    with Workspace(trained.path, progress=lambda _, message: calls.append(message)) as after:
        assert after.evaluate("base", "latest")["n"] == 10
    assert "Predicting" not in calls


def test_contradictions_between_nested_tasks_are_reported_and_stored_as_given(workspace):
    truth = pd.DataFrame({"id": list("abc"), "text": list("xyz"), "HS": [1, 0, 0], "TR": [1, 0, 0], "AG": [1, 0, 0]})
    workspace.import_data("h", truth, split="test")
    said = truth.rename(columns={task: f"{task}_pred" for task in ("HS", "TR", "AG")}).assign(TR_pred=[1, 1, 0])
    [warning] = workspace.import_predictions("h", truth.merge(said), name="r")["warnings"]
    assert "contradicts its parent's on 1 row, such as 'b'" in warning
    assert workspace.evaluate("r", "test")["emr"] == pytest.approx(2 / 3)


def test_saying_that_a_task_does_not_apply_is_an_answer_and_a_blank_is_none(workspace):
    truth = pd.DataFrame({"id": list("abc"), "tweet": list("xyz"), "subtask_a": "OFF", "subtask_b": "TIN"})
    workspace.import_data("o", truth, split="test")
    result = workspace.import_predictions("o", truth.assign(subtask_b=["UNT", "NULL", ""]), name="r")
    assert "contradicts its parent's on 1 row, such as 'b'" in result["warnings"][-1]


def test_a_table_in_place_of_a_path_is_refused(trained, tmp_path):
    with pytest.raises(HatevizError, match="a DataFrame was given"):
        trained.predict("base", posts(), tmp_path / "out.csv")

"""Giving labels, from a file and from a page."""

import numpy as np
import pandas as pd
import pytest

from hateviz import HatevizError
from hateviz.formats.tables.read import read_table
from hateviz.formats.tables.table import ReadOptions
from hateviz.store.labels import Answer
from hateviz.workspace.labels import labelling
from tests.support import answers, labels_of
from tests.workspace.labels.conftest import FRAME


def test_any_text_is_stored_exactly(either):
    either.import_data("posts", FRAME)
    assert either.rows("posts").text.tolist() == FRAME.text.tolist()


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("zz,no,", "no row with the id"),
        ("c,maybe,", "not a class"),
        ("c,no,x", "cannot be 'x'"),
        ("d,,x", "cannot be 'x'"),
        ("a,no,", "another label"),
    ],
)
def test_a_bad_label_file_is_refused_whole_with_its_line(small, tmp_path, line, cause):
    (tmp_path / "labels.csv").write_text(f"id,label,kind\na,yes,y\n{line}\n")
    with pytest.raises(HatevizError, match=f"line 3: .*{cause}"):
        small.relabel("posts", tmp_path / "labels.csv")
    assert labels_of(small)["a"] == "no"


def test_a_nested_label_is_never_called_saved_where_nothing_was_and_never_changes_its_parent_unsaid(hateval, storage):
    data = storage.dataset("posts")
    with pytest.raises(HatevizError, match="'TR' does not apply there"):
        labelling.label_rows(storage, data, [0], "TR", "0", "ana")
    with pytest.raises(HatevizError, match="TR cannot be '1' where HS is '0'"):
        labelling.record_answers(storage, data, [Answer(0, {"TR": 1})], "ana")
    assert storage.dataset("posts").label_version == 0
    assert "also changed 'HS' on 1 row" in labelling.label_rows(storage, data, [0], "TR", "1", "ana").message
    assert "does not apply to 1 row" in labelling.label_rows(storage, data, [1, 3], "TR", "0", "ana").message
    assert [labels_of(hateval, task=task) for task in ("HS", "TR")] == [
        {"a": "1", "b": "1", "c": "1", "d": "0"},
        {"a": "1", "b": "0", "c": "0", "d": "0"},
    ]


def test_a_nested_label_implies_a_parent_that_has_none(workspace):
    workspace.import_data("posts", FRAME[["id", "text"]])
    workspace.add_task("posts", "label", ["no", "yes"])
    workspace.add_task("posts", "kind", ["x", "y"], parent="label", under="yes")
    workspace.relabel("posts", answers("kind", a="y"))
    assert (labels_of(workspace)["a"], labels_of(workspace, task="kind")["a"]) == ("yes", "y")


def test_a_note_is_stored_with_its_answer_and_cut_to_length(small, storage):
    labelling.record_answers(storage, "posts", [Answer(0, {"mood": 1}, "why " * 600)], "ana")
    assert [event.note for event in labelling.history(storage, storage.dataset("posts"), [0])] == ["why " * 500]


def test_a_label_file_that_is_sent_twice_is_one_action(small, storage, tmp_path):
    (tmp_path / "labels.csv").write_text("id,mood\na,sad\n")
    for _ in range(2):
        labelling.relabel(storage, "posts", read_table(tmp_path / "labels.csv", ReadOptions()), "ana", token="same")
    assert small.undo("posts", annotator="ana") == {"changed": 1}


def test_a_click_that_only_ties_says_so(small, storage):
    small.relabel("posts", answers(a="no"), annotator="ana")
    labelled = labelling.label_rows(storage, storage.dataset("posts"), [0], "label", "yes", "ben")
    assert labelled.changed == 0
    assert "Annotators disagree on 1 row" in labelled.message


def test_the_recent_yield_counts_only_this_persons_answers_in_this_queue(small, storage):
    for position, label, name in ((0, 1, "ana"), (1, 1, "ana"), (2, 0, "ana"), (3, 1, "ben")):
        labelling.record_answers(storage, "posts", [Answer(position, {"label": label})], name)
    data = storage.dataset("posts")
    assert [labelling.recent_yield(storage, data, "ana", since, 30) for since in (0, 1, 4)] == [(2, 3), (1, 2), (0, 0)]


def test_excluded_rows_leave_the_scores_and_come_back(small):
    small.import_predictions("posts", FRAME[["id", "label"]], split="train", name="r")
    small.exclude("posts", ["a", "b"])
    assert small.evaluate("r", "train")["n"] == 2
    assert small.exclude("posts", "a", undo=True) == {"changed": 1}
    assert small.evaluate("r", "train")["n"] == 3


def test_split_is_stratified_and_keeps_copies_together(either):
    texts = [f"text number {n % 400}" for n in range(600)]
    either.import_data("posts", pd.DataFrame({"text": texts, "label": [int(n % 400 < 100) for n in range(600)]}))
    sizes = either.split("posts", dev=0.2, test=0.2)["splits"]
    rows = either.rows("posts")
    np.testing.assert_allclose(list(sizes.values()), [360, 120, 120], atol=3)
    np.testing.assert_allclose((rows.label == "1").groupby(rows.split).mean(), 1 / 3, atol=0.02)
    assert rows.groupby("text").split.nunique().max() == 1
    with pytest.raises(HatevizError, match="already has"):
        either.split("posts")


def test_rows_keep_a_task_that_is_named_like_another_column(workspace):
    workspace.import_data("posts", FRAME.rename(columns={"mood": "predicted"}), label=["label", "predicted"])
    workspace.import_predictions("posts", FRAME[["id"]].assign(prediction="sad"), name="r", task="predicted")
    rows = workspace.rows("posts", run="r", task="predicted")
    assert (list(rows.predicted_label), set(rows.predicted)) == (list(FRAME.mood), {"sad"})

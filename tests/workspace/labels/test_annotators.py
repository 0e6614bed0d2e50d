"""Several people's answers: votes, ties, disputes and agreement."""

import sqlite3
from contextlib import closing

import pytest
from sklearn.metrics import cohen_kappa_score

from hateviz.store import labels
from hateviz.workspace.labels import labelling
from tests.support import answers, labels_of
from tests.workspace.labels.conftest import FRAME


def disputed(workspace, task):
    return [row["id"] for row in workspace.queue("posts", "train", "disputed", task=task)]


def as_first_released(workspace, *statements):
    with closing(sqlite3.connect(workspace.path / "hateviz.db")) as database, database:
        for statement in ("DELETE FROM documents WHERE kind = 'log'", *statements):
            database.execute(statement)
        database.execute("UPDATE datasets SET revision = revision + 1")


def test_agreement_uses_each_persons_latest_answer_and_not_the_import(either):
    either.import_data("posts", FRAME, label="mood")
    ana, ben = ["calm", "cross", "sad", "calm"], ["calm", "cross", "calm", "cross"]
    either.relabel("posts", answers("mood", a="sad"), annotator="ana")
    either.relabel("posts", FRAME[["id"]].assign(ana=ana, ben=ben), task="mood", columns=["ana", "ben"])
    agreement = either.agreement("posts", task="mood")
    assert agreement["alpha"] == pytest.approx(1 - (4 / 8) / ((64 - 16 - 9 - 1) / 56))
    assert agreement["pairs"][0]["kappa"] == pytest.approx(cohen_kappa_score(ana, ben))
    assert (agreement["warnings"], disputed(either, "mood")) == ([], ["c", "d"])
    either.exclude("posts", "c")
    assert either.agreement("posts")["disputed"] == 1


def test_agreement_says_why_alpha_is_undefined(small):
    for name, cause in (("ana", "no row has been answered by two"), ("ben", "the same class")):
        small.relabel("posts", answers(a="no", d="no"), annotator=name)
        agreement = small.agreement("posts")
        assert agreement["alpha"] is None
        assert cause in agreement["warnings"][0]


@pytest.mark.parametrize("columns", [["ana", "ben"], ["ben", "ana"]])
def test_a_tie_is_a_dispute_and_changes_no_label_whichever_column_comes_first(small, caplog, columns):
    votes = FRAME[["id"]].assign(ana=["yes", "yes", "no", "yes"], ben=["no", "no", "yes", "yes"])
    assert small.relabel("posts", votes, columns=columns) == {"changed": 1, "unchanged": 3}
    assert labels_of(small) == {"a": "no", "b": "yes", "c": "yes", "d": "yes"}
    assert disputed(small, "label") == ["a", "b", "c"]
    assert "Annotators disagree on 3 rows" in caplog.text


def test_a_tie_on_a_row_that_had_no_label_waits_for_a_review_and_not_for_a_label(workspace):
    workspace.import_data("posts", FRAME[["id", "text"]])
    workspace.add_task("posts", "label", ["no", "yes"])
    workspace.relabel("posts", answers("ana", a="no").assign(ben="yes"), columns=["ana", "ben"])
    assert (labels_of(workspace)["a"], disputed(workspace, "label")) == ("", ["a"])
    assert {row["id"] for row in workspace.queue("posts", "train", "unlabelled")} == {"b", "c", "d"}


def test_a_tie_that_the_first_release_decided_stays_until_somebody_answers_that_row(small):
    small.relabel("posts", answers("ana", a="cross").assign(ben="sad"), task="mood", columns=["ana", "ben"])
    as_first_released(small, "UPDATE current_labels SET label = 2 WHERE answered")
    small.relabel("posts", answers("mood", d="sad"))
    small.rename_class("posts", "calm", "quiet", task="mood")  # counts every row's votes anew
    assert labels_of(small, task="mood")["a"] == "sad"
    small.relabel("posts", answers("mood", a="cross"), annotator="ana")
    assert labels_of(small, task="mood")["a"] == "quiet"
    small.undo("posts", annotator="ana")
    assert labels_of(small, task="mood")["a"] == "sad"


def test_names_that_differ_in_case_are_one_annotator_even_in_an_old_log(small):
    small.relabel("posts", answers(a="yes", d="yes"), annotator="old")
    as_first_released(small, "UPDATE actions SET annotator = '\u00c4nn@X'")
    small.relabel("posts", answers(a="no"), annotator="\u00e4NN@x")
    agreement = small.agreement("posts")
    assert (len(agreement["annotators"]), agreement["disputed"], labels_of(small)["a"]) == (1, 0, "no")
    for _ in range(2):
        small.undo("posts", annotator="\u00e4nn@x")
    assert labels_of(small)["d"] == "no"


def test_a_review_closes_its_dispute_and_those_of_the_tasks_that_it_rules_out(small, storage):
    for name, kind in (("ana", "x"), ("ben", "y")):
        small.relabel("posts", answers(b="yes").assign(kind=kind), annotator=name)
    small.relabel("posts", answers(b="no"), annotator="cy")
    assert (disputed(small, "label"), disputed(small, "kind")) == (["b"], ["b"])
    alpha = small.agreement("posts")["alpha"]
    labelling.record_answers(storage, "posts", [labels.Answer(1, {"label": 0})], "dee", labels.REVIEW)
    assert labels_of(small)["b"] == "no"
    assert (disputed(small, "label"), disputed(small, "kind")) == ([], [])
    assert (small.agreement("posts", task="kind")["disputed"], small.agreement("posts")["alpha"]) == (0, alpha)

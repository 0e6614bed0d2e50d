"""Which rows a queue offers, to whom, and what it says of them."""

import re
import time

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import average_precision_score

from hateviz.analysis import suspects
from hateviz.store import claims, labels
from hateviz.workspace.labels import holds, labelling, queues
from hateviz.workspace.scope import open_scope
from tests.support import answers, posts
from tests.workspace.labels.conftest import FRAME


def ids(rows):
    return [row["id"] for row in rows]


@pytest.mark.parametrize(("task", "most_learned"), [("label", 500), ("topic", 500), ("label", 300)])
def test_suspect_finds_flipped_labels_and_estimates_how_many(workspace, caplog, monkeypatch, task, most_learned):
    monkeypatch.setattr(suspects, "MOST_LEARNED", most_learned)
    frame = posts([("train", 500)])
    classes, flipped = sorted(set(frame[task])), frame.index % 10 == 3
    frame.loc[flipped, task] = [classes[classes.index(label) - 1] for label in frame[task][flipped]]
    workspace.import_data("posts", frame, label=task)
    scores = {row["id"]: row["score"] for row in workspace.queue("posts", "train", "suspect")}
    assert average_precision_score(flipped, frame.id.map(scores)) > 0.95
    assert sum(scores.values()) == pytest.approx(50, abs=12)
    assert "An estimated" in caplog.text


@pytest.mark.slow
def test_the_estimate_of_wrong_labels_does_not_vanish_where_the_probes_are_weak(workspace, caplog, real_data):
    edos = pd.read_csv(real_data / "edos" / "edos_labelled_aggregated.csv")
    frame = edos[edos.label_category.str[0].isin(["n", "1", "2"])].groupby("label_category").head(300)
    classes, flipped = pd.factorize(frame.label_category)[0], np.arange(900) % 12 == 0
    workspace.import_data("few", frame[["text"]].assign(label=(classes + flipped) % 3))
    assert sum(row["score"] for row in workspace.queue("few", "train", "suspect")) > flipped.sum() / 3
    fewest, most = map(int, re.search(r"likely (\d+) to (\d+)", caplog.text).groups())
    assert fewest <= flipped.sum() <= most


def test_suspect_says_that_it_cannot_judge_a_class_of_two_rows(workspace, caplog):
    frame = posts([("train", 120)])
    frame.loc[:1, "label"] = "rare"
    workspace.import_data("posts", frame, label="label")
    assert set(frame.id) - set(ids(workspace.queue("posts", "train", "suspect"))) == {"p0", "p1"}
    assert "of 118 labels" in caplog.text
    assert "cannot judge the 2 rows of 'rare'" in caplog.text


def test_a_nested_task_is_asked_only_where_it_applies(hateval, caplog):
    assert set(ids(hateval.queue("posts", "train", "random", task="TR"))) == {"b", "c"}
    assert "leaves out 2 rows" in caplog.text


def test_a_queue_leaves_out_what_was_answered_or_skipped_until_that_is_undone(small, storage):
    scope = open_scope(storage, "posts")
    queue = queues.build(queues.QueueRequest(scope, "random"))
    small.relabel("posts", answers(a="no"), annotator="ana")
    labelling.record_answers(storage, "posts", [labels.Answer(1)], "ana", labels.SKIP)
    assert set(ids(small.queue("posts", "train", "random", annotator="ana"))) == {"c", "d"}
    assert set(ids(small.queue("posts", "train", "random", annotator="ben"))) == {"b", "c", "d"}
    assert ids(small.queue("posts", "train", "unsure")) == ["b"]
    assert set(queues.still_open(scope, queue, "ana", overlap=False)) == {2, 3}
    assert len(queues.still_open(scope, queue, "ben", overlap=True)) == 4
    for _ in range(2):
        small.undo("posts", annotator="ana")
    assert len(small.queue("posts", "train", "random", annotator="ana")) == 4
    assert len(queues.still_open(scope, queue, "ana", overlap=False)) == 4


def test_an_answer_closes_a_row_only_for_its_own_task_and_only_if_it_came_after_the_ranking(small, storage):
    small.relabel("posts", answers("mood", a="sad"))
    assert len(small.queue("posts", "train", "random", task="label")) == 4
    scope = open_scope(storage, "posts", task="label")
    assert len(queues.still_open(scope, queues.build(queues.QueueRequest(scope, "random")), "ana", overlap=False)) == 4


def test_overlap_gives_a_second_person_the_rows_that_the_first_labelled_or_corrected(workspace):
    workspace.import_data("posts", FRAME[["id", "text"]].assign(label=["no", "yes", "", ""]))
    workspace.import_predictions("posts", FRAME[["id"]].assign(label=["yes", "no", "no", "no"]), name="r")
    workspace.relabel("posts", answers(b="no", d="no"), annotator="ana")
    for strategy, alone, shared in (("errors", ["a"], ["b", "a"]), ("unlabelled", ["c"], ["d", "c"])):
        assert ids(workspace.queue("posts", "train", strategy, annotator="ben")) == alone
        assert ids(workspace.queue("posts", "train", strategy, annotator="ben", overlap=True)) == shared
        assert ids(workspace.queue("posts", "train", strategy, annotator="ana", overlap=True)) == alone


def test_a_hold_ends_with_an_answer_a_release_overlap_or_its_time(either, monkeypatch):
    either.import_data("posts", posts([("train", 8)]), label="label")
    storage, waiting = either._storage, np.arange(8)
    data = storage.dataset("posts")

    def free_for(name):
        rows, others = holds.take(storage, data, waiting, name, overlap=False)
        holds.release(storage, data, name)
        return rows.tolist(), [(hold.annotator, hold.rows, 0 < hold.seconds <= claims.SECONDS) for hold in others]

    holds.take(storage, data, waiting, "ana", overlap=False)
    assert free_for("ben") == ([5, 6, 7], [("ana", 5, True)])
    assert free_for("cy")[0] == [5, 6, 7]
    either.relabel("posts", answers(p1="rude"), annotator="ana")
    assert free_for("ben") == ([1, 5, 6, 7], [("ana", 4, True)])
    with monkeypatch.context() as later:
        later.setattr(time, "time", lambda now=time.time(): now + claims.SECONDS + 1)  # noqa: B008
        assert free_for("ben")[1] == []
    holds.take(storage, data, waiting, "ana", overlap=True)
    assert free_for("ben")[1] == []


def test_the_commands_warn_of_labels_for_a_held_out_split(workspace, caplog):
    workspace.import_data("posts", posts([("train", 20), ("test", 40)]), label="label")
    workspace.set_aside("posts", "test")
    workspace.queue("posts", "test", "random")
    assert not caplog.text
    row = workspace.queue("posts", "test-held-out", "random")[0]
    assert "set aside for scoring" in caplog.text
    assert "Label 'test' instead" in caplog.text
    workspace.relabel("posts", answers(**{row["id"]: "rude"}))
    assert "includes 1 row of a split that is set aside" in caplog.text


def test_someone_with_no_labels_is_sent_to_train_first(workspace, caplog):
    workspace.import_data("posts", posts([("train", 9), ("test", 9)])[["id", "text", "split"]])
    workspace.add_task("posts", "label", ["fine", "rude"])
    workspace.queue("posts", "test", "unlabelled")
    assert "A model learns from 'train'" in caplog.text
    caplog.clear()
    workspace.relabel("posts", answers(p0="fine", p1="rude"))
    workspace.queue("posts", "test", "unlabelled")
    assert not caplog.text

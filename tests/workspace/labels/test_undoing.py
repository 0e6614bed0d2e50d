"""Undo and redo: by command, by a link that names its action, and by key."""

import itertools

import pytest

from hateviz import HatevizError
from hateviz.workspace.labels import key_presses, labelling, undoing
from tests.support import answers, labels_of, read_csv
from tests.workspace.labels.conftest import FRAME


@pytest.fixture
def press(small, storage):
    """Sends what the Relabel page would."""
    data, tokens = storage.dataset("posts"), map(str, itertools.count())

    def send(kind, row=None, token=None, annotator="ana", **more):
        event = {"kind": kind, "token": token or next(tokens), "labels": {}, "note": "", "review": False, **more}
        rows = [{"position": "abcd".index(row), "id": row}] if row else []
        return key_presses.store(storage, data, annotator, event | {"rows": rows})

    return send


def test_undo_and_redo_only_ever_add_to_the_log(either, tmp_path, caplog):
    either.import_data("posts", FRAME, label=["label", "kind", "mood"])
    assert either.relabel("posts", answers(a="no", b="no"), annotator="ana") == {"changed": 1, "unchanged": 1}
    assert labels_of(either, task="kind")["b"] == ""
    assert either.undo("posts", annotator="ana") == {"changed": 1}
    assert "a label file of 2 rows" in caplog.text
    assert labels_of(either, task="kind")["b"] == "x"
    either.undo("posts", annotator="ana", redo=True)
    assert labels_of(either)["b"] == "no"
    with pytest.raises(HatevizError, match="nothing to undo"):
        either.undo("posts", annotator="ben")
    either.export("posts", tmp_path / "log.csv", log=True)
    log = [row for row in read_csv(tmp_path / "log.csv") if (row["id"], row["task"]) == ("b", "label")]
    assert [(row["how"], row["old_label"], row["new_label"]) for row in log] == [
        ("file", "yes", "no"),
        ("undo", "no", "yes"),
        ("undo", "yes", "no"),
    ]


def test_undo_and_redo_walk_one_persons_actions_in_order(small):
    seen = []
    for mood in ("sad", "cross"):
        small.relabel("posts", answers("mood", a=mood), annotator="ana")
    small.relabel("posts", answers("mood", d="sad"), annotator="ben")
    for redo in (False, False, True, True):
        small.undo("posts", annotator="ana", redo=redo)
        seen.append(labels_of(small, task="mood")["a"])
    assert seen == ["sad", "calm", "sad", "cross"]
    assert labels_of(small, task="mood")["d"] == "sad"
    with pytest.raises(HatevizError, match="nothing to redo"):
        small.undo("posts", annotator="ana", redo=True)


def test_redo_brings_back_what_was_last_taken_back_and_nothing_from_before_a_new_action(small):
    for row in "ad":
        small.relabel("posts", answers("mood", **{row: "sad"}))
        small.undo("posts")
    small.undo("posts", redo=True)
    assert [labels_of(small, task="mood")[row] for row in "ad"] == ["calm", "sad"]
    with pytest.raises(HatevizError, match="nothing to redo"):
        small.undo("posts", redo=True)


def test_a_button_clicked_twice_is_stored_once_and_its_undo_takes_back_that_very_action(small, storage):
    data, token = storage.dataset("posts"), labelling.new_token()
    clicks = [labelling.label_rows(storage, data, [0], "mood", "sad", "ana", token) for _ in range(2)]
    assert [click.changed for click in clicks] == [1, 0]
    labelling.label_rows(storage, data, [3], "mood", "cross", "ana", labelling.new_token())
    undos = [undoing.undo(storage, data, "ana", of=token) for _ in range(2)]
    assert [undo.changed for undo in undos] == [1, 0]
    assert "Already undone" in undos[1].message
    assert labels_of(small, task="mood") == {"a": "calm", "b": "cross", "c": "sad", "d": "cross"}


def test_one_undo_key_too_many_asks_before_it_takes_back_a_file_and_redo_restores_it(small, press):
    small.relabel("posts", answers("mood", a="sad", d="sad"), annotator="ana")
    press("label", "b", labels={"mood": "calm"})
    assert press("undo").reopened == 1
    asked = press("undo")
    assert "a label file of 2 rows" in asked.message
    assert labels_of(small, task="mood")["a"] == "sad"
    assert press("undo", of=asked.ask_to_undo).reranks
    assert labels_of(small, task="mood")["a"] == "calm"
    assert "Redone: a label file" in press("redo").message
    assert press("redo").closed == 1
    assert press("redo").message == "There is nothing to redo."
    assert labels_of(small, task="mood") == {"a": "sad", "b": "calm", "c": "sad", "d": "sad"}


def test_an_undo_key_that_is_sent_twice_takes_back_one_answer(small, press):
    for row in "ad":
        press("label", row, labels={"mood": "sad"})
    for _ in range(2):
        press("undo", token="same")
    assert [labels_of(small, task="mood")[row] for row in "ad"] == ["sad", "calm"]


def test_a_key_that_waited_through_a_merge_never_becomes_another_class(small, press):
    small.merge_classes("posts", "calm", "sad", task="mood")
    press("label", "a", labels={"mood": "cross"})
    with pytest.raises(HatevizError, match="no mood class 'calm'"):
        press("label", "d", labels={"mood": "calm"})
    assert [labels_of(small, task="mood")[row] for row in "ad"] == ["cross", "sad"]


def test_keys_from_a_tab_whose_dataset_was_deleted_reach_no_other(small, press):
    press("label", "d", labels={"mood": "sad"})
    small.delete_dataset("posts")
    small.import_data("posts", FRAME, label=["label", "kind", "mood"])
    small.relabel("posts", answers("mood", b="sad"), annotator="ana")
    for kind, row in (("label", "a"), ("undo", None)):
        with pytest.raises(HatevizError, match="has been deleted"):
            press(kind, row, labels={"mood": "sad"})
    assert labels_of(small, task="mood") == {"a": "calm", "b": "sad", "c": "sad", "d": "calm"}

import json

import pandas as pd
import pytest

from hateviz import HatevizError
from hateviz.store import claims
from hateviz.text.context import in_context
from hateviz.workspace.datasets import appending
from hateviz.workspace.labels.what_if import keep_in_train
from hateviz.workspace.runs.staleness import staleness
from hateviz.workspace.scope import open_scope
from tests.support import TRIGGER, labels_of, posts, read_csv

NEW = [{"id": "n1", "text": f"a brand new {TRIGGER}", "label": "rude"}, {"id": "n2", "text": "calm", "label": ""}]


def keep(workspace, dataset, text, label, task=None, origin=None):
    scope = open_scope(workspace._storage, dataset, task=task)
    return keep_in_train(scope, text, scope.task.index(label), "ann", origin)


def news(workspace, run="base"):
    storage = workspace._storage
    return staleness(storage, storage.dataset("posts"), storage.run(run))


def exported(workspace, tmp_path, dataset="d", name="out.csv", **options):
    workspace.export(dataset, tmp_path / name, **options)
    return (tmp_path / name).read_text()


def test_runs_predict_the_new_rows_and_a_retraining_learns_them(trained, command, tmp_path):
    trained.import_predictions("posts", posts()[["id", "label"]], name="theirs")
    pd.DataFrame(NEW).to_csv(tmp_path / "new.csv", index=False)
    result = command("append", "posts", tmp_path / "new.csv", "--split", "train")
    assert (result["appended"], result["splits"]) == (2, {"train": 242, "dev": 60, "test": 80})
    assert trained.rows("posts", run="base").set_index("id").predicted["n1"] == "rude"
    assert news(trained) == "1 training row added or brought back"
    assert trained.evaluate("theirs", "train")["unscored"] == 1
    trained.retrain("base", name="again")
    assert not news(trained, "again")
    assert "already has 2 rows" in command("append", "posts", tmp_path / "new.csv", "--split", "train", refused=True)

    undone = command("undo-append", "posts", "--yes")
    assert (undone["removed"], undone["excluded"]) == (0, 2)
    trained.delete_run("again")
    assert trained.undo_append("posts")["splits"]["train"] == 240
    assert not news(trained)


def test_what_cannot_join_a_split_is_refused(trained):
    refusals = {
        "has no split 'later'": lambda: trained.append("posts", NEW, split="later"),
        "has no task 'mood'": lambda: trained.append("posts", [{"text": "a", "mood": "b"}], split="dev", label="mood"),
        "no appended rows": lambda: trained.undo_append("posts"),
    }
    trained.add_task("posts", "tone", ["low", "high"])
    for message, refused in refusals.items():
        with pytest.raises(HatevizError, match=message):
            refused()
    assert len(trained.rows("posts")) == 380


def test_ids_stay_unique_and_copies_and_new_classes_are_told_of(workspace, tmp_path):
    workspace.import_data("d", posts([("train", 40)])[["text", "label"]])
    workspace.split("d")
    before = workspace.rows("d")
    workspace.append("d", [{"text": "one", "label": "rude"}], split="train")
    taken = before[before.split == "train"].id.iloc[0]
    clash = [{"id": taken, "text": before[before.split == "test"].text.iloc[0], "label": "spam"}]
    clash.append({"id": "free", "text": "two", "label": "rude"})
    told = " ".join(workspace.append("d", clash, split="train")["warnings"])
    assert list(workspace.rows("d").id[-3:]) == ["train-41", f"{taken}~2", "free"]
    for warning in ("the classes 'spam'", "for other texts", "'test' already has the text of 1 new row"):
        assert warning in told
    workspace.undo_append("d")
    assert workspace.list()["datasets"][0]["tasks"] == {"label": ["not-rude", "rude"]}


def test_an_export_is_the_first_file_with_the_new_rows_below(workspace, tmp_path):
    first = 'tweet_id\tbody\tclass\r\n1\tsay "hi"\tOFF\r\n\r\n2\tfine day\tNOT\r\n'
    (tmp_path / "first.tsv").write_bytes(first.encode())
    workspace.import_data("d", tmp_path / "first.tsv")
    workspace.append(
        "d", [{"label": "NOT", "text": "x", "id": "7"}, {"label": "OFF", "text": "y", "id": "2"}], split="train"
    )
    workspace.append("d", [{"text": "z", "label": "OFF"}], split="train")
    keep(workspace, "d", "kept", "NOT")
    workspace.export("d", tmp_path / "out.tsv")
    lines = (tmp_path / "out.tsv").read_bytes().decode().split("\r\n")
    assert lines[0] == "tweet_id\tbody\tclass"
    assert lines[2:] == ["", "2\tfine day\tNOT", "7\tx\tNOT", "2\ty\tOFF", "train-5\tz\tOFF", "train-6\tkept\tNOT", ""]
    assert exported(workspace, tmp_path, text=False).startswith("tweet_id,class\n1,OFF\n")


def test_votes_and_context_are_read_as_in_the_first_file(workspace, tmp_path):
    def votes(text, *labels):
        return [{"older": "hi", "last": "yes?", "said": text, "who": f"a{n}", "vote": v} for n, v in enumerate(labels)]

    named = {"text": "said", "context": ["older", "last"], "votes": "vote", "annotator_column": "who"}
    workspace.import_data("d", votes("one", "ok", "ok") + votes("two", "bad", "bad"), **named)
    assert workspace.append("d", votes("three", "bad", "ok", "bad"), split="train")["appended"] == 1
    kept = keep(workspace, "d", in_context("four", ["first", "second", "third"]), "ok", origin=0)
    storage, data = workspace._storage, workspace._storage.dataset("d")
    turns = [[turn for _, turn in context] for context in storage.contexts(data, data.rows("train")[2:])]
    assert turns == [["hi", "yes?"], ["first", "second", "third"]]
    assert list(labels_of(workspace, "d", data.tasks[0].name).values()) == ["ok", "bad", "bad", "ok"]
    assert not kept.warnings
    workspace.export("d", tmp_path / "out.csv")
    lines = read_csv(tmp_path / "out.csv")
    assert [line["vote"] for line in lines[4:]] == ["bad", "ok", "bad", ""]
    assert [line["vote_label"] for line in lines[4:]] == ["bad", "bad", "bad", "ok"]


def test_counts_and_label_sets_are_read_as_in_the_first_file(workspace, tmp_path):
    workspace.import_data("n", [{"text": "a", "rude": 3}, {"text": "b", "rude": 0}], label="rude", out_of=3)
    assert "out_of=3" in workspace.append("n", [{"text": "c", "rude": 1}], split="train")["warnings"][0]
    workspace.append("n", [{"text": "d", "rude": 1}], split="train", label="rude")
    assert list(labels_of(workspace, "n", "rude").values()) == ["1", "0", "0", "1"]

    workspace.import_data("d", [{"text": "a", "tags": ["x", "y"]}, {"text": "b", "tags": []}], label="tags")
    assert list(workspace.append("d", [{"text": "c", "tags": ["y", "z"]}], split="train")["tasks"]) == ["x", "y", "z"]
    keep(workspace, "d", "d", "1", task="x")
    lines = exported(workspace, tmp_path, name="out.jsonl").splitlines()
    assert [json.loads(line)["tags"] for line in lines] == [["x", "y"], [], ["y", "z"], ["x"]]


def test_a_kept_what_if_is_a_training_row_that_names_its_origin(workspace, tmp_path):
    workspace.import_data("posts", posts(), label=["label", "kind"])
    workspace.train("posts", model="majority", name="base")
    kept = keep(workspace, "posts", "an edit, of a test row", "threat", task="kind", origin=300)
    assert "row 'p300' of 'test'" in kept.warnings[0]
    assert workspace.rows("posts").set_index("id").loc[kept.id, ["split", "label", "kind"]].tolist() == [
        *("train", "rude", "threat")
    ]
    assert news(workspace) == "1 training row added or brought back"
    assert "ann,key" in exported(workspace, tmp_path, "posts", log=True)
    with pytest.raises(HatevizError, match=f"already has this text, as row '{kept.id}'"):
        keep(workspace, "posts", "An edit,  of a test row", "rude")
    workspace.purge("posts", kept.id)
    assert "an edit" not in exported(workspace, tmp_path, "posts")


def test_undo_takes_the_rows_that_it_names_and_spares_a_colleague(trained):
    first, second = (keep(trained, "posts", text, "rude") for text in ("first", "second"))
    assert appending.undo_append(trained._storage, "posts", first.position)["removed"] == 1
    assert labels_of(trained)[second.id] == "rude"
    with trained._storage.editing("posts") as (tx, data):
        claims.replace(tx, data.id, "bob", [0])
    assert "somebody is labelling" in trained.undo_append("posts")["warnings"][0]


def test_one_new_row_does_not_become_the_score_on_train(trained):
    trained.train("posts", model="majority", name="fitted")
    trained.append("posts", NEW, split="train")
    assert trained.evaluate("fitted", "train")["n"] == 241

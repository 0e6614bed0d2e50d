import pandas as pd
import pytest

from hateviz import HatevizError
from hateviz.workspace.datasets import search
from hateviz.workspace.storage import Storage
from tests.support import answers, posts, read_csv


def extra(**columns):
    frame = posts([("extra", 40)], seed=5)
    return frame.assign(id="x" + frame.id, text=frame.text + " mistaken", **columns)


def everything(workspace, folder):
    """What users can see of the dataset."""
    seen = {"list": workspace.list(), "rows": workspace.rows("posts", run="base").to_csv()}
    seen["list"]["datasets"][0].pop("label_version")
    for name, options in {"export": {}, "changes": {"changed_only": True}, "log": {"log": True}}.items():
        workspace.export("posts", folder / "out.csv", **options)
        seen[name] = (folder / "out.csv").read_text()
    return seen | {"score": workspace.evaluate("base", "test"), "queue": workspace.queue("posts", "test", "errors")}


def test_a_removed_split_leaves_no_trace_and_can_be_imported_again(either, database, tmp_path):
    either.import_data("posts", posts())
    either.train("posts", name="base")
    either.relabel("posts", answers(p0="rude", p1="rude", p310="rude", p311="not-rude"), annotator="ann")
    either.exclude("posts", "p312")
    before = everything(either, tmp_path)

    either.import_data("posts", extra())
    either.evaluate("base", "extra")
    either.relabel("posts", answers(xp0="rude", xp1="not-rude"), annotator="ann")
    either.set_aside("posts", "extra")
    assert either.remove_split("posts", "extra") == {"removed": 40, "splits": {"train": 240, "dev": 60, "test": 80}}

    assert everything(either, tmp_path) == before
    storage = Storage(either.path, database)
    assert not search.containing(storage, storage.dataset("posts"), "mistaken").any()
    with pytest.raises(HatevizError, match="no row with the id"):
        either.exclude("posts", "xp0")
    assert either.undo("posts", annotator="ann")["changed"] > 0
    assert either.import_data("posts", extra())["warnings"] == []
    assert either.evaluate("base", "extra")["n"] == 40


def test_the_rows_after_a_removed_split_keep_their_labels_cells_and_predictions(workspace, tmp_path):
    mixed = pd.concat([posts(), extra()]).sample(frac=1, random_state=0)
    workspace.import_data("posts", mixed.query("split != 'test'"))
    workspace.import_data("posts", mixed.query("split == 'test'"))
    workspace.train("posts", name="base")
    workspace.relabel("posts", answers(**dict.fromkeys(mixed.id[:60], "rude")))
    workspace.exclude("posts", mixed.id[50:70])
    workspace.export("posts", tmp_path / "before.csv")
    rows, score = workspace.rows("posts", run="base"), workspace.evaluate("base", "test")

    workspace.remove_split("posts", "extra")

    workspace.export("posts", tmp_path / "after.csv")
    assert read_csv(tmp_path / "after.csv") == [r for r in read_csv(tmp_path / "before.csv") if r["split"] != "extra"]
    assert workspace.rows("posts", run="base").equals(rows.query("split != 'extra'").reset_index(drop=True))
    assert workspace.evaluate("base", "test") == score
    storage = Storage(workspace.path)
    hits = search.containing(storage, storage.dataset("posts"), "river")
    assert hits.tolist() == workspace.rows("posts").text.str.contains("river").tolist()
    workspace.undo("posts")
    assert workspace.rows("posts").set_index("id").label.to_dict() == posts().set_index("id").label.to_dict()


def test_a_class_and_a_task_that_only_its_file_brought_go_with_it(trained):
    before = trained.list()["datasets"][0]["tasks"]
    mistaken = extra(label=["rude", "spam"] * 20, mood=["sad", "glad"] * 20)
    assert trained.import_data("posts", mistaken, label=["label", "mood"])["tasks"]["label"][-1] == "spam"
    trained.remove_split("posts", "extra")
    assert trained.list()["datasets"][0]["tasks"] == before
    assert len(trained.evaluate("base", "test")["confusion"]) == 2

    trained.import_data("posts", mistaken, label=["label", "mood"])
    trained.relabel("posts", answers(p0="spam").assign(mood="sad"))
    trained.remove_split("posts", "extra")
    assert trained.rows("posts").loc[0, ["label", "mood"]].tolist() == ["spam", "sad"]


def test_the_command_asks_first_and_keeps_what_a_run_learned_from(trained, command, monkeypatch):
    monkeypatch.setattr("sys.stdin.readline", lambda: "n\n")
    assert "Delete test of posts" in command("remove-split", "posts", "test", refused=True)
    assert "'base' learned from 'train'" in command("remove-split", "posts", "train", "--yes", refused=True)
    assert "no split 'tset'" in command("remove-split", "posts", "tset", "--yes", refused=True)
    assert command("remove-split", "posts", "test", "--yes") == {"removed": 80, "splits": {"train": 240, "dev": 60}}
    trained.delete_run("base")
    trained.remove_split("posts", "train")
    assert "hateviz delete-dataset" in command("remove-split", "posts", "dev", "--yes", refused=True)


def test_a_deleted_dataset_leaves_no_run_and_no_checkpoint(trained):
    trained.delete_dataset("posts")
    assert (trained.list(), list((trained.path / "checkpoints").iterdir())) == ({"datasets": [], "runs": []}, [])

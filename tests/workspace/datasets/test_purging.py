"""A purged text is looked for in every byte of the workspace."""

import json

import numpy as np
import pandas as pd
import pytest

from hateviz import HatevizError
from hateviz.store import jobs
from hateviz.workspace import cache, preferences
from hateviz.workspace.datasets import browsing, row_lists
from hateviz.workspace.storage import Storage
from tests.support import answers, posts

TEXT = 'Quixotic "jabberwock" lives at 12 Vorpal Lane,\nnear the café'
MARKS = ("jabberwock", "vorpal", "quixotic")


def files_with_the_text(folder):
    contents = {file.name: file.read_bytes().lower() for file in folder.rglob("*") if file.is_file()}
    return [name for name, content in contents.items() if any(mark.encode() in content for mark in MARKS)]


@pytest.fixture
def source(tmp_path):
    """Row p7 has the text, with copies in its other cells, and row p8 replies to it."""
    records = posts([("train", 600), ("test", 60)])[["id", "text", "label", "split"]].to_dict("records")
    records[7]["text"] = TEXT
    for before, record in zip([records[0], *records], records, strict=False):
        text = record["text"]
        record |= {"lower": text.lower(), "replies_to": before["text"], "tokens": text.split()}
        record |= {"raw": json.dumps({"body": text}), "meta": {"likes": 3, "post": {"versions": [text]}}}
    (tmp_path / "posts.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
    return tmp_path / "posts.jsonl"


def leave_traces(workspace, storage):
    """Everything that users and long work can store, in this dataset and under another."""
    workspace.import_data("other", posts(seed=1))
    workspace.relabel("posts", answers(p7="rude", p9="rude", p10="rude").assign(note=["vorpal", f"As in {TEXT}", "ok"]))
    workspace.relabel("other", answers(p0="rude").assign(note=TEXT.upper()))
    for data in map(storage.dataset, ("posts", "other")):
        cache.put(storage, data, "examples", "", list[str], [TEXT])
        browsing.save_slice(storage, data, "by the text", browsing.Filter(search=TEXT[:40]))
        browsing.save_slice(storage, data, "rivers", browsing.Filter(search="river"))
        row_lists.save(storage, data, f"Rows containing {TEXT}", np.array([7]))
        preferences.put(storage, data, "guideline", f"Addresses are rude, as in\n{TEXT}\nBe strict.")
    with storage.db.write() as tx:
        jobs.update_running(tx, jobs.add(tx, "train", "Training", {}), state=jobs.FAILED, message=f"Bad: {TEXT}")
    for folder, name in (("logs", "job-1.log"), ("cache", "vectors")):
        (workspace.path / folder).mkdir(exist_ok=True)
        (workspace.path / folder / name).write_text(f"Training\nValueError: {TEXT!r}\n")


def test_a_purged_text_is_in_no_byte_on_disk_and_the_rest_stays(either, database, source, tmp_path):
    either.import_data("posts", source, text="text", label="label")
    leave_traces(either, storage := Storage(either.path, database))
    assert files_with_the_text(either.path)

    assert either.purge("posts", "p7") == {"purged": 1}

    assert files_with_the_text(either.path) == []
    either.backup(tmp_path / "after.zip")  # which brings a server's tables to where they can be searched
    either.restore(tmp_path / "after.zip", tmp_path / "restored")
    assert files_with_the_text(tmp_path / "restored") == []

    either.export("posts", tmp_path / "out.jsonl")
    before, after = (list(map(json.loads, file.read_text().splitlines())) for file in (source, tmp_path / "out.jsonl"))
    assert [old["id"] for old, new in zip(before, after, strict=True) if old | {"label": 0} != new | {"label": 0}] == [
        "p7",
        "p8",
    ]
    assert (after[7]["meta"]["likes"], after[7]["label"], after[8]) == (3, "rude", before[8] | {"replies_to": ""})
    either.export("posts", tmp_path / "log.csv", log=True)
    assert pd.read_csv(tmp_path / "log.csv").note.dropna().tolist() == ["ok"]
    other = storage.dataset("other")
    assert list(browsing.saved_slices(storage, other)) == ["rivers"]
    assert preferences.get(storage, other, "guideline").split() == [
        "Addresses",
        "are",
        "rude,",
        "as",
        "in",
        "Be",
        "strict.",
    ]
    assert (either.path / "logs" / "job-1.log").read_text().startswith("Training")


def test_work_under_way_cannot_bring_the_text_back(workspace, source):
    workspace.import_data("posts", source, text="text", label="label")
    workspace.import_data("other", posts())
    storage = Storage(workspace.path)
    earlier = storage.dataset("other")
    workspace.purge("posts", "p7")
    cache.put(storage, earlier, "examples", "", list[str], [TEXT])
    assert files_with_the_text(workspace.path) == []


def test_rows_that_are_copies_stay_and_are_named(workspace):
    workspace.import_data("a", pd.DataFrame({"id": ["x", "y", "z"], "text": [TEXT, f"RT {TEXT}", "calm"]}))
    workspace.import_data("b", pd.DataFrame({"id": ["w"], "text": [TEXT.lower()]}))
    in_a, in_b = workspace.purge("a", "x")["warnings"]
    assert ("'a': 'y'" in in_a, "'b': 'w'" in in_b) == (True, True)
    assert workspace.rows("a").text.tolist() == ["", f"RT {TEXT}", "calm"]
    workspace.purge("a", "y")
    workspace.purge("b", "w")
    assert files_with_the_text(workspace.path) == []


def test_a_short_text_takes_no_label_and_no_other_row_with_it(workspace, tmp_path):
    frame = pd.DataFrame(
        {"id": ["a", "b"], "text": ["not hate", "x"], "label": ["not hate", "hate"], "why": "not hate"}
    )
    workspace.import_data("posts", frame, label="label")
    workspace.purge("posts", "a")
    workspace.export("posts", tmp_path / "out.csv")
    exported = pd.read_csv(tmp_path / "out.csv").fillna("")
    assert exported.to_numpy().tolist() == [["a", "", "not hate", ""], ["b", "x", "hate", "not hate"]]


def test_an_id_that_is_the_text_goes_too(workspace):
    text = TEXT.replace("\n", " ")
    workspace.import_data("posts", pd.DataFrame({"id": [text, "b"], "text": [text, "calm"]}))
    with pytest.raises(HatevizError, match="no row with the id"):
        workspace.purge("posts", [text, "c"])
    assert workspace.rows("posts").text[0] == text
    workspace.purge("posts", text)
    assert files_with_the_text(workspace.path) == []


def test_a_purged_row_stays_excluded_and_one_that_came_empty_does_not(workspace):
    workspace.import_data("posts", posts([("wrong", 2)], seed=1).assign(id=["w0", "w1"]), label="label")
    workspace.import_data("posts", posts([("train", 4)]).assign(text=["a b", "", "c d", "e f"]), label="label")
    workspace.purge("posts", "p0")
    workspace.remove_split("posts", "wrong")  # which renumbers the rows
    workspace.exclude("posts", ["p1", "p2"])
    with pytest.raises(HatevizError, match="cannot be brought back"):
        workspace.exclude("posts", "p0", undo=True)
    assert workspace.exclude("posts", ["p0", "p1", "p2"], undo=True) == {"changed": 2}
    assert workspace.rows("posts").excluded.tolist() == [True, False, False, False]

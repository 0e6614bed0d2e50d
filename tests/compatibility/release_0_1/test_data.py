"""Rows in, rows out, and what can be done to a dataset."""

import json

import pandas as pd
import pytest

from .doors import is_refusal, printed, run
from .inputs import CLASSES, POSTS, TOPICS, answers, by_id, posts_in
from .record import covers

SPLITS = {"train": 200, "dev": 60, "test": 120}
SMALL = POSTS[["id", "text", "label"]].head(12)


def restarting_ids(program):
    """The dataset `twice`, whose two splits have the same ids."""
    program.import_data("twice", SMALL)
    program.import_data("twice", SMALL.assign(text=SMALL.text + " again"), split="test")


@covers("import")
def test_import(empty, tmp_path):
    result = empty.import_data("posts", POSTS, label=["label", "topic"])
    assert (result["splits"], result["tasks"]) == (SPLITS, {"label": CLASSES, "topic": TOPICS})
    assert empty.rows("posts")[list(POSTS)].to_dict("list") == POSTS.to_dict("list")

    odd = POSTS.set_axis(["a", "b", "c", "d", "e"], axis=1).assign(id=range(380), text="decoy")
    assert empty.import_data("odd", odd, id="a", text="b", label="d", split_column="e")["splits"] == SPLITS
    assert by_id(empty.rows("odd"), "d") == by_id(POSTS, "topic")
    assert by_id(empty.rows("odd"), "text") == by_id(POSTS, "text")

    shares = SMALL.head(4).assign(label=[0.1, 0.3, 0.4, 0.9])
    assert empty.import_data("shares", shares, label="label", threshold=0.3, split="dev")["splits"] == {"dev": 4}
    assert list(empty.rows("shares").label) == ["0", "1", "1", "1"]

    (file := tmp_path / "bare.csv").write_bytes('"добрый день"|0\n"плохой день"|1\n'.encode("koi8-r"))
    reading = {"encoding": "koi8-r", "delimiter": "|", "header": False, "text": "1", "label": "2"}
    empty.import_data("quoted", file, quoting=True, **reading)
    empty.import_data("literal", str(file), quoting=False, **reading)
    assert by_id(empty.rows("quoted"), "2") == {"train-1": "0", "train-2": "1"}
    assert list(empty.rows("quoted").text) == ["добрый день", "плохой день"]
    assert list(empty.rows("literal").text) == ['"добрый день"', '"плохой день"']

    with pd.ExcelWriter(book := tmp_path / "book.xlsx") as writer:
        SMALL.head(8).to_excel(writer, sheet_name="first", index=False)
        SMALL.tail(4).to_excel(writer, sheet_name="second", index=False)
    empty.import_data("sheet", book, sheet="second", header=True)
    assert list(empty.rows("sheet").id) == list(SMALL.id.tail(4))

    spelt = SMALL.assign(label=["hate", "hate.", "fine"] * 4)
    assert empty.import_data("spelt", spelt)["warnings"]
    assert empty.refuses("import_data", "missing", tmp_path / "missing.csv")
    assert empty.refuses("import_data", "posts", POSTS, label=["label", "topic"])


FORMATS = {
    "csv": (lambda table, path: table.to_csv(path, index=False), pd.read_csv),
    "tsv": (lambda table, path: table.to_csv(path, index=False, sep="\t"), lambda path: pd.read_csv(path, sep="\t")),
    "json": (lambda table, path: table.to_json(path, orient="records"), pd.read_json),
    "jsonl": (
        lambda table, path: table.to_json(path, orient="records", lines=True),
        lambda path: pd.read_json(path, lines=True),
    ),
    "parquet": (lambda table, path: table.to_parquet(path), pd.read_parquet),
    "xlsx": (
        lambda table, path: table.to_excel(path, index=False),
        lambda path: pd.read_excel(path, engine="openpyxl"),
    ),
}


@pytest.mark.parametrize("extension", FORMATS)
def test_each_format_comes_back_as_it_went_in(empty, tmp_path, extension):
    write, read = FORMATS[extension]
    write(SMALL, file := tmp_path / f"in.{extension}")
    assert empty.import_data("posts", file)["tasks"] == {"label": CLASSES}
    empty.export("posts", f"out.{extension}")
    for path in empty.paths(f"out.{extension}"):
        assert read(path).to_dict("list") == SMALL.to_dict("list")


def test_a_folder_names_its_splits_by_its_files(empty, tmp_path):
    (folder := tmp_path / "corpus").mkdir()
    for split in SPLITS:
        posts_in(split)[["id", "text", "label"]].to_csv(folder / f"{split}.csv", index=False)
    assert empty.import_data("posts", folder)["splits"] == SPLITS
    assert by_id(empty.rows("posts"), "split") == by_id(POSTS, "split")


def test_an_empty_name_says_that_there_is_no_such_column(empty):
    assert empty.import_data("posts", SMALL, label="", id="")["tasks"] == {}
    assert list(empty.rows("posts").id) == [f"train-{n}" for n in range(1, 13)]


@covers("fetch", "HATEVIZ_MIRROR")
def test_fetch(empty, tmp_path, bare_server, monkeypatch):
    address, asked = bare_server
    monkeypatch.setenv("HATEVIZ_MIRROR", address)
    sample = empty.fetch("sample")
    assert sample["splits"] == empty.rows("sample").split.value_counts().to_dict()
    assert sample["tasks"]["HS"] == ["0", "1"]
    assert {"sample-linear", "sample-attention-lstm", "sample-capsule"} <= set(sample["runs"])
    assert set(sample["runs"]) == {entry["name"] for entry in empty.list()["runs"]}

    (tmp_path / "refined_ngram_dict.csv").write_text(lexicon := "ngram,prophate\ngrumblewort,0.9\n")
    result = empty.fetch("lexicon", source=tmp_path)
    assert result["warnings"], "it is not the published file"
    assert (empty.here / result["path"]).read_text() == lexicon
    assert asked == []

    for name, folder in DOWNLOADS.items():
        asked.clear()
        assert is_refusal(run("-w", tmp_path / "other", "fetch", name))
        assert asked[0].startswith(folder)
    assert empty.refuses("fetch", "no-such-corpus")


DOWNLOADS = {
    "hateval": "/cardiffnlp/tweeteval/",
    "olid": "/cardiffnlp/tweeteval/",
    "edos": "/rewire-online/edos/",
    "hatecheck": "/paul-rottger/hatecheck-data/",
    "hatemojicheck": "/HannahKirk/Hatemoji/",
    "emoji2vec": "/uclnlp/emoji2vec/",
    "lexicon": "/t-davidson/hate-speech-and-offensive-language/",
}


@covers("split")
def test_split(empty):
    found = {}
    for name, seed in (("first", 1), ("same", 1), ("other", 2)):
        empty.import_data(name, posts_in("train")[["id", "text", "label"]])
        splits = empty.split(name, dev=0.2, test=0.3, seed=seed)["splits"]
        rows = empty.rows(name)
        assert splits == rows.split.value_counts().to_dict() == {"train": 100, "dev": 40, "test": 60}
        assert list((rows.label == "rude").groupby(rows.split).mean()) == pytest.approx([0.5] * 3, abs=0.03)
        found[name] = by_id(rows, "split")
    assert found["first"] == found["same"] != found["other"]

    empty.import_data("usual", posts_in("train")[["id", "text", "label"]])
    assert empty.split("usual")["splits"] == {"train": 160, "dev": 20, "test": 20}
    assert empty.refuses("split", "usual", dev=0.1)


@covers("set-aside")
def test_set_aside(both):
    assert both.set_aside("posts", "test")["splits"] == SPLITS | {"test": 60, "test-held-out": 60}
    found = []
    for name, seed in (("first", 1), ("other", 2)):
        both.import_data(name, POSTS, label="label")
        assert both.set_aside(name, "dev", share=0.2, seed=seed)["splits"] == SPLITS | {"dev": 48, "dev-held-out": 12}
        found.append(set(both.rows(name, split="dev-held-out").id))
    assert found[0] != found[1]
    assert found[0] | found[1] <= set(posts_in("dev").id)
    assert both.refuses("set_aside", "posts", "dev", share=1.5)


@covers("list")
def test_list(both):
    both.relabel("posts", answers(r0="not-rude", r1="not-rude"), annotator="ann")
    both.retrain("base", name="adapted", adapt="test")
    listed = both.list()
    (dataset,) = listed["datasets"]
    assert (dataset["name"], dataset["splits"]) == ("posts", SPLITS)
    assert dataset["tasks"] == {"label": CLASSES, "topic": TOPICS}
    runs = pd.DataFrame(listed["runs"]).set_index("name")
    assert list(runs.index) == ["base", "weak", "strong", "adapted"]
    assert list(runs.recipe) == ["linear", "predictions", "predictions", "linear"]
    assert set(runs.dataset) == {"posts"}
    base, weak, _, adapted = listed["runs"]
    assert (base["labels_changed"], weak["labels_changed"], adapted["labels_changed"]) == (2, None, 0)
    assert (base["parent"], base["adapted_to"], base["seed"]) == (None, None, 0)
    assert (adapted["parent"], adapted["adapted_to"]) == ("base", "test")
    assert base["label_version"] < adapted["label_version"] == dataset["label_version"]


@covers("export")
def test_export(empty):
    table = SMALL.assign(text=["=1+1", *SMALL.text[1:]], forum="north")
    empty.import_data("posts", table, label="label")
    empty.relabel("posts", answers(r1="not-rude"), annotator="ann")
    empty.exclude("posts", "r2")
    today = table.assign(label=table.label.mask(table.id == "r1", "not-rude"))

    def exported(**options):
        result = empty.export("posts", name := f"{len(list(empty.here.iterdir()))}.csv", **options)
        written = empty.read(name)
        assert result["rows"] == len(written)
        return written

    assert exported().to_csv() == today.to_csv()
    assert exported(text=False).to_csv() == today.drop(columns="text").to_csv()
    assert list(exported(excluded=False).id) == [name for name in table.id if name != "r2"]
    assert list(exported(split_column=True).split) == ["train"] * 12
    assert list(exported(spreadsheet_safe=True).text) == ["'=1+1", *table.text[1:]]

    (change,) = exported(changed_only=True).to_dict("records")
    assert change.items() >= {"id": "r1", "old_label": "rude", "new_label": "not-rude", "annotator": "ann"}.items()
    assert {"text", "time", "note"} <= set(change)
    (event,) = exported(log=True).to_dict("records")
    assert event.items() >= {"id": "r1", "task": "label", "new_label": "not-rude", "annotator": "ann"}.items()

    empty.import_data("posts", later := POSTS[["id", "text", "label"]].tail(4), split="test")
    assert by_id(exported(split="test"), "label") == by_id(later, "label")
    assert list(exported().split) == ["train"] * 12 + ["test"] * 4
    assert empty.refuses("export", "posts", "out.csv", split="no-such-split")


@covers("exclude")
def test_exclude(both):
    assert both.exclude("posts", ["r260", "r261", "r262"])["changed"] == 3
    assert both.exclude("posts", "r260")["changed"] == 0
    assert both.exclude("posts", "r261", undo=True)["changed"] == 1
    assert list(both.rows("posts").query("excluded").id) == ["r260", "r262"]
    assert both.evaluate("weak", "test")["n"] == 118

    restarting_ids(both)
    assert both.exclude("twice", "r3", split="test")["changed"] == 1
    assert both.rows("twice").query("excluded")[["id", "split"]].to_numpy().tolist() == [["r3", "test"]]
    assert both.refuses("exclude", "posts", ["r0", "no-such-row"])


@covers("exclude-copies")
def test_exclude_copies(empty):
    texts = POSTS.text.copy()
    texts[[260, 261, 262]] = list(texts[[0, 1, 202]])
    empty.import_data("posts", POSTS.assign(text=texts), label="label")
    assert empty.exclude_copies("posts")["changed"] == 2
    assert empty.exclude_copies("posts", source="test", target="dev")["changed"] == 1
    assert list(empty.rows("posts").query("excluded").id) == ["r0", "r1", "r262"]


@covers("purge")
def test_purge(empty):
    restarting_ids(empty)
    assert empty.purge("twice", ["r0", "r1"], split="test")["purged"] == 2
    assert empty.purge("twice", "r2", split="train")["purged"] == 1
    gone = {f"{SMALL.text[0]} again", f"{SMALL.text[1]} again", SMALL.text[2]}
    assert {*SMALL.text, *(SMALL.text + " again")} - set(empty.rows("twice").text) == gone
    assert empty.refuses("purge", "twice", "no-such-row")


@covers("delete-dataset")
def test_delete_dataset(both):
    both.import_data("other", SMALL)
    assert both.delete_dataset("posts")["deleted"] == "posts"
    assert ([dataset["name"] for dataset in both.list()["datasets"]], both.list()["runs"]) == (["other"], [])
    assert both.delete_dataset("other")["deleted"] == "other"
    assert both.refuses("delete_dataset", "other")


@pytest.mark.parametrize("words", [("purge", "posts", "r0"), ("delete-run", "weak"), ("delete-dataset", "posts")])
def test_what_cannot_be_undone_asks_first(both, words):
    def state():
        listed = both.workspace.list()
        return json.dumps(listed), listed["datasets"] and list(both.workspace.rows("posts").text)

    before = state()
    for answer in ("", "n\n"):
        assert is_refusal(run("-w", both.workspace.path, *words, stdin=answer))
    assert state() == before
    printed("-w", both.workspace.path, *words, stdin="y\n")
    assert state() != before

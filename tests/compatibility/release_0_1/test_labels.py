"""Queues, answers, agreement, tasks and classes."""

import getpass

import pandas as pd
import pytest
from sklearn.metrics import cohen_kappa_score, f1_score

from .inputs import CLASSES, POSTS, TOPICS, answers, by_id, judged, posts_in
from .record import covers


def ids(queue):
    return [entry["id"] for entry in queue]


@covers("queue")
def test_queue(both, bert):
    wrong = judged("weak", "test", "topic").query("truth != predicted").sort_values("confidence", ascending=False)
    found = pd.DataFrame(both.queue("posts", "test", "errors", run="weak", task="topic"))
    assert (list(found.id), list(found.text)) == (list(wrong.id), list(wrong.text))
    assert list(found.score) == pytest.approx(list(wrong.confidence), abs=1e-4)

    wavering = judged("strong", "dev").sort_values("confidence")
    assert ids(both.queue("posts", "dev", "uncertain", limit=5)) == list(wavering.id[:5]), "the newest run"

    first, same, other = (ids(both.queue("posts", "dev", "random", seed=seed)) for seed in (1, 1, 2))
    assert first == same != other
    assert sorted(first) == sorted(posts_in("dev").id)

    usual, encoded = (
        both.queue("posts", "test", "repair", run="base", limit=8, vectors=vectors)
        for vectors in ("wordllama", str(bert))
    )
    assert usual != encoded
    assert all(len(set(ids(queue)) & set(posts_in("test").id)) == 8 for queue in (usual, encoded))
    assert both.refuses("queue", "posts", "test", "no-such-queue")
    assert both.refuses("queue", "posts", "test", "random", limit=0)


def test_queues_that_need_no_run(empty):
    table = POSTS.copy()
    table.loc[[0, 2], "label"] = ["not-rude", "rude"]
    table.loc[[204, 205], "label"] = ""
    table.loc[262, "text"] = table.text[260]
    empty.import_data("posts", table, label="label")
    assert {"r0", "r2"} <= set(ids(empty.queue("posts", "train", "suspect", limit=10)))
    assert sorted(ids(empty.queue("posts", "dev", "unlabelled"))) == ["r204", "r205"]
    assert sorted(ids(empty.queue("posts", "test", "conflicts"))) == ["r260", "r262"]
    assert empty.queue("posts", "train", "unsure") == []

    empty.relabel("posts", answers(r204="rude", r206="rude"), annotator="ann")
    empty.relabel("posts", answers(r204="rude", r206="not-rude"), annotator="bob")
    assert ids(empty.queue("posts", "dev", "unlabelled")) == ["r205"]
    assert ids(empty.queue("posts", "dev", "disputed")) == ["r206"]


@covers("relabel")
def test_relabel(both, tmp_path):
    def counts(*arguments, **keywords):
        result = both.relabel(*arguments, **keywords)
        return result["changed"], result["unchanged"]

    assert counts("posts", answers(r0="not-rude", r1="rude", r2="rude"), annotator="ann") == (2, 1)
    both.relabel("posts", answers("eve", r3="travel"), columns="eve", task="topic")
    both.relabel("posts", answers("cy", r4="not-rude").assign(di="not-rude"), columns=["cy", "di"])

    (file := tmp_path / "answers.csv").write_bytes('id|label|замечание\n"r5"|"not-rude"|да\n'.encode("koi8-r"))
    assert counts("posts", file, annotator="ann", encoding="koi8-r", delimiter="|", quoting=True) == (1, 0)
    (file := tmp_path / "answers.tsv").write_text('id\tlabel\tremark\nr6\trude\t"open\nr7\trude\tshut"\n')
    assert counts("posts", file, annotator="ann", delimiter="tab", quoting=False) == (2, 0)
    with pd.ExcelWriter(book := tmp_path / "book.xlsx") as writer:
        answers(r8="not-rude").to_excel(writer, sheet_name="first", index=False)
        answers(r9="not-rude").to_excel(writer, sheet_name="second", index=False)
    assert counts("posts", book, annotator="ann", sheet="second") == (1, 0)

    changed = dict.fromkeys(["r0", "r4", "r5", "r9"], "not-rude") | dict.fromkeys(["r2", "r6", "r7"], "rude")
    assert by_id(both.rows("posts"), "label") == by_id(POSTS, "label") | changed
    assert by_id(both.rows("posts"), "topic") == by_id(POSTS, "topic") | {"r3": "travel"}
    both.export("posts", "log.csv", log=True)
    assert set(both.read("log.csv").annotator) == {"ann", "cy", "di", "eve"}

    for split in ("train", "test"):
        both.import_data("twice", POSTS[["id", "text", "label"]].head(4), split=split)
    assert counts("twice", answers(r2="rude"), annotator="ann", split="test") == (1, 0)
    assert [by_id(both.rows("twice", split=split), "label")["r2"] for split in ("train", "test")] == CLASSES
    assert both.refuses("relabel", "posts", answers(r10="rude", nowhere="rude"))
    assert both.refuses("relabel", "posts", answers(r10="rude", r11="no-such-class"))


@covers("undo")
def test_undo(both):
    both.relabel("posts", answers(r2="rude", r3="rude"), annotator="ann")
    both.relabel("posts", answers(r6="rude"), annotator="bob")
    assert both.undo("posts", annotator="ann")["changed"] == 2
    assert by_id(both.rows("posts"), "label") == by_id(POSTS, "label") | {"r6": "rude"}
    assert both.undo("posts", annotator="ann", redo=True)["changed"] == 2
    assert by_id(both.rows("posts"), "label") == by_id(POSTS, "label") | dict.fromkeys(["r2", "r3", "r6"], "rude")
    assert both.refuses("undo", "posts", annotator="nobody")


@covers("HATEVIZ_ANNOTATOR")
def test_the_annotator_is_the_flag_else_the_variable_else_the_login_name(both, monkeypatch):
    both.relabel("posts", answers(r2="rude"))
    monkeypatch.setenv("HATEVIZ_ANNOTATOR", "eve")
    both.relabel("posts", answers(r3="rude"))
    both.relabel("posts", answers(r6="rude"), annotator="ann")
    both.export("posts", "log.csv", log=True)
    assert by_id(both.read("log.csv"), "annotator") == {"r2": getpass.getuser(), "r3": "eve", "r6": "ann"}
    both.undo("posts")
    assert by_id(both.rows("posts"), "label") == by_id(POSTS, "label") | {"r2": "rude", "r6": "rude"}


@covers("agreement")
def test_agreement(both):
    given = {"ann": ["food"] * 5 + ["sport"] * 5, "bob": ["food"] * 3 + ["sport"] * 7}
    for name, topics in given.items():
        both.relabel("posts", pd.DataFrame({"id": POSTS.id[:10], "topic": topics}), annotator=name)
    result = both.agreement("posts", task="topic")
    assert (result["task"], result["disputed"], result["shared_rows"]) == ("topic", 2, 10)
    # Krippendorff: 20 answers, 8 of one class and 12 of the other, and 2 rows that differ.
    assert result["alpha"] == pytest.approx(1 - (20 - 1) * 2 / (8 * 12))
    assert len(result["annotators"]) == 2
    (pair,) = result["pairs"]
    assert ({pair["first"], pair["second"]}, pair["n"]) == ({"ann", "bob"}, 10)
    assert pair["kappa"] == pytest.approx(cohen_kappa_score(*given.values()))
    untouched = both.agreement("posts")
    assert (untouched["task"], untouched["alpha"], untouched["disputed"], untouched["pairs"]) == ("label", None, 0, [])


@covers("task add", "task rename", "task merge")
def test_tasks(both):
    tasks = both.add_task("posts", "kind", ["jibe", "threat"], parent="label", under=["rude"])["tasks"]
    assert tasks == {"label": CLASSES, "topic": TOPICS, "kind": ["jibe", "threat"]}
    waiting = both.queue("posts", "dev", "unlabelled", task="kind")
    assert sorted(ids(waiting)) == sorted(posts_in("dev").query("label == 'rude'").id)

    assert list(both.rename_task("posts", "topic", "theme")["tasks"]) == ["label", "theme", "kind"]
    both.export("posts", "out.csv")
    assert by_id(both.read("out.csv"), "theme") == by_id(POSTS, "topic")
    assert both.refuses("rename_task", "posts", "theme", "label")

    two = POSTS[["id", "text"]].head(4).assign(early=["a", "a", "b", ""], late=["b", "", "b", "a"])
    both.import_data("two", two, label=["early", "late"])
    merged = both.merge_tasks("two", "early", "late")
    assert (merged["tasks"], merged["differed"]) == ({"late": ["a", "b"]}, 1)
    assert list(both.rows("two").late) == ["b", "a", "b", "a"]


@covers("class add", "class rename", "class merge")
def test_classes(both):
    assert both.rename_class("posts", "food", "meals", task="topic")["tasks"]["topic"] == ["meals", "sport", "travel"]
    assert both.merge_classes("posts", "travel", "sport", task="topic")["tasks"]["topic"] == ["meals", "sport"]
    now = {"food": "meals", "sport": "sport", "travel": "sport"}
    both.export("posts", "out.csv")
    assert list(both.read("out.csv").topic) == list(both.rows("posts").topic) == list(POSTS.topic.map(now))
    shown = both.rows("posts", split="test", run="weak", task="topic")
    assert set(shown.predicted) == {"meals", "sport"}
    expected = f1_score(posts_in("test").topic.map(now), shown.predicted, average="macro")
    assert both.evaluate("weak", "test", task="topic")["macro_f1"] == pytest.approx(expected)

    assert both.add_class("posts", "music", task="topic")["tasks"]["topic"] == ["meals", "sport", "music"]
    assert both.add_class("posts", "spam")["tasks"]["label"] == [*CLASSES, "spam"]
    assert both.refuses("add_class", "posts", "rude")

"""Label sets, votes and counts go in as corpora have them, and come out the same way with their corrections."""

import json

import pyarrow as pa
import pytest
from pyarrow import parquet

from hateviz import HatevizError
from hateviz.cli import app, run_command
from tests.formats.support import delimited, folder_of, imported

VOTE_LINES = """who,before,text,tone.fine,tone.rude,seen
ann,hello,go away,0,1,1
ann,hello,thank you,1,0,2
bob,hello,go away,0,1,3
bob,goodbye,go away,1,0,4
bob,hello,thank you,1,0,5
cat,hello,go away,1,0,6
ann,hello,thank you,0,1,7
"""


def exported(workspace, tmp_path, suffix, **corrections):
    """With each correction given as id=(task, class)."""
    for row_id, (task, label) in corrections.items():
        workspace.relabel("d", [{"id": row_id, task: label}], task=task)
    workspace.export("d", path := tmp_path / f"out.{suffix}")
    return path.read_text()


@pytest.mark.parametrize(
    ("cells", "separator", "corrected"),
    [
        (["", "insult#threat", "threat"], "#", ["threat", "threat", "threat"]),
        (["NA", "insult, threat", "threat"], ",", ["threat", "threat", "threat"]),
        (["[]", "['insult' 'threat']", "['threat']"], None, ["['threat']"] * 3),
    ],
)
def test_several_labels_in_a_cell_are_a_label_set_and_are_corrected_there(
    workspace, tmp_path, cells, separator, corrected
):
    def file(cells):
        return delimited([[n, "some text", cell] for n, cell in zip("abc", cells, strict=True)])

    _, rows = imported(workspace, tmp_path, "in.csv", file(cells), label_separator=separator)
    first = "" if cells[0] == "NA" else "0"
    assert (rows.insult.tolist(), rows.threat.tolist()) == ([first, "1", "0"], [first, "1", "1"])
    assert exported(workspace, tmp_path, "csv") == file(cells)
    assert exported(workspace, tmp_path, "csv", a=("threat", "1"), b=("insult", "0")) == file(corrected)


def test_a_label_that_one_file_lacks_is_absent_there_and_follows_its_task_s_name(workspace, tmp_path):
    files = {
        "train.jsonl": '{"id": "a", "text": "x", "tags": ["insult"]}\n{"id": "b", "text": "y", "tags": null}\n',
        "test.jsonl": '{"id": "c", "text": "z", "tags": ["threat"]}\n{"id": "e", "text": "w", "tags": []}\n',
    }
    workspace.import_data("d", folder_of(tmp_path, files), label="tags")
    rows = workspace.rows("d").fillna("")
    assert (rows.insult.tolist(), rows.threat.tolist()) == (["1", "", "0", "0"], ["0", "", "1", "0"])
    workspace.rename_task("d", "insult", "slight")
    lines = exported(workspace, tmp_path, "jsonl", a=("threat", "1")).splitlines()
    assert [json.loads(line)["tags"] for line in lines] == [["slight", "threat"], None, ["threat"], []]


@pytest.mark.parametrize(
    ("header", "cells", "options"),
    [
        ("a,b,c", ["1,1,0", "0,0,0", "1,0,"], {"votes": ["a", "b", "c"]}),
        ("all", ['"1,1,0"', '"0,0,0"', '"1,0"'], {"votes": "all"}),
        (
            "all,by",
            ['"[1, 1, 0]","a,b,c"', '"[0, 0]","c,a"', '"[1, 0]","a,b"'],
            {"votes": "all", "annotator_column": "by"},
        ),
    ],
)
def test_votes_give_the_majority_and_no_correction_overwrites_them(workspace, tmp_path, header, cells, options):
    lines = [f"id,text,{header}", *(f"{n},text {n},{cell}" for n, cell in zip("xyz", cells, strict=True))]
    result, rows = imported(workspace, tmp_path, "in.csv", "\n".join(lines) + "\n", **options)
    assert rows.label.tolist() == ["1", "0", ""]
    assert "tied in 1 row" in result["warnings"][0]
    assert workspace.agreement("d")["disputed"] == 2
    assert exported(workspace, tmp_path, "csv").splitlines() == lines
    added = [f"{line},{label}" for line, label in zip(lines, ["label", "1", "0", "1"], strict=True)]
    assert exported(workspace, tmp_path, "csv", z=("label", "1")).splitlines() == added


def test_one_vote_a_line_is_gathered_by_text_and_context_and_parted_again(workspace, tmp_path):
    options = {"votes": ["tone.fine", "tone.rude"], "annotator_column": "who", "context": "before"}
    result, rows = imported(workspace, tmp_path, "in.csv", VOTE_LINES, **options)
    assert rows.tone.tolist() == ["rude", "", "fine"]
    assert "votes again on the same row in 1 place" in result["warnings"][0]
    assert {each["name"]: each["n"] for each in workspace.agreement("d")["annotators"]} == {
        "ann": 2,
        "bob": 3,
        "cat": 1,
    }
    assert exported(workspace, tmp_path, "csv") == VOTE_LINES
    lines = exported(workspace, tmp_path, "csv", **{"train-2": ("tone", "rude")}).splitlines()
    assert [line.rsplit(",", 1)[0] for line in lines] == VOTE_LINES.splitlines()
    workspace.import_data("again", tmp_path / "out.csv", label="tone_label", **options)
    assert workspace.rows("again").tone.tolist() == ["rude", "rude", "fine"]


def test_nested_votes_count_only_under_the_class_that_won(workspace):
    votes = [("x", "rude", "jibe"), ("x", "rude", "jibe"), ("x", "fine", "none"), ("y", "fine", "none")]
    votes += [("y", "fine", "none"), ("y", "rude", "threat")]
    lines = [{"post": post, "text": post, "tone": tone, "kind": kind} for post, tone, kind in votes]
    workspace.import_data("d", lines, votes=["tone", "kind"], item="post")
    assert workspace.rows("d").fillna("")[["id", "tone", "kind"]].to_numpy().tolist() == [
        ["x", "rude", "jibe"],
        ["y", "fine", ""],
    ]


def test_counts_are_votes_and_a_corrected_one_is_unanimous(workspace, tmp_path):
    file = "id,text,insult,threat\na,x,2.0,0.0\nb,y,1.0,\n"
    _, rows = imported(workspace, tmp_path, "in.csv", file, label=["insult", "threat"], out_of=3)
    assert (rows.insult.tolist(), rows.threat.tolist()) == (["1", "0"], ["0", ""])
    assert workspace.agreement("d")["disputed"] == 2
    assert exported(workspace, tmp_path, "csv", a=("threat", "1")) == file.replace("2.0,0.0", "2.0,3.0")
    workspace.import_data("any", tmp_path / "in.csv", label="insult", out_of=3, threshold=0.3)
    assert workspace.rows("any").insult.tolist() == ["1", "1"]


@pytest.mark.parametrize(
    ("cells", "options", "message"),
    [
        (["4", "0"], {"out_of": 3}, "line 2: '4' in 'label' is not a count from 0 to 3"),
        (['"[0, 1, 0]"', '"[1, 0, 0]"'], {}, "not a list of different labels"),
        (["0", "1"], {"annotator_column": "who"}, "is for votes"),
        (['"0,1"', '"1,1,1"'], {"votes": "label", "annotator_column": "who"}, "line 3 has 3 votes and 2 annotators"),
    ],
)
def test_labels_that_do_not_fit_their_options_are_refused(workspace, tmp_path, cells, options, message):
    with pytest.raises(HatevizError, match=message):
        imported(
            workspace, tmp_path, "in.csv", "text,who,label\n" + "".join(f'x,"a,b",{c}\n' for c in cells), **options
        )


@pytest.mark.parametrize(
    ("train", "test", "missing", "classes"),
    [
        ("0 1", "-1 -1", None, ["0", "1"]),
        ("-1 1", "-1 -1", None, ["-1", "1"]),
        ("EU NA", "AS NA", None, ["AS", "EU"]),
        ("EU NA", "AS NA", "", ["AS", "EU", "NA"]),
        ("0 1", "1 unsure", "Unsure", ["0", "1"]),
    ],
)
def test_marks_of_no_label(workspace, train, test, missing, classes):
    splits = {"train": train, "test": test}
    rows = [{"text": "x", "label": label, "split": name} for name in splits for label in splits[name].split()]
    assert sorted(workspace.import_data("d", rows, missing=missing)["tasks"]["label"]) == classes


def studio_task(number, *choices):
    def annotation(who, choice):
        result = {"from_name": "tone", "to_name": "text", "type": "choices", "value": {"choices": [choice]}}
        return {"completed_by": who, "result": [result]}

    annotations = [annotation(who, choice) for who, choice in enumerate(choices, 1)]
    return {"id": number, "annotations": annotations, "data": {"text": f"post {number}", "id": 9}}


def test_label_studio_s_tasks_come_back_with_their_corrections(workspace, tmp_path):
    tasks = [studio_task(1, "fine"), studio_task(2, "rude", "rude", "fine"), studio_task(3)]
    _, rows = imported(workspace, tmp_path, "in.json", json.dumps(tasks))
    assert rows[["id", "text", "tone"]].to_numpy().tolist() == [
        ["1", "post 1", "fine"],
        ["2", "post 2", "rude"],
        ["3", "post 3", ""],
    ]
    assert json.loads(exported(workspace, tmp_path, "json")) == tasks
    corrections = {"1": ("tone", "rude"), "2": ("tone", "fine"), "3": ("tone", "fine")}
    first, second, _ = json.loads(exported(workspace, tmp_path, "json", **corrections))
    assert first == studio_task(1, "rude")
    assert second["annotations"][:3] == tasks[1]["annotations"]
    workspace.import_data("again", tmp_path / "out.json")
    assert workspace.rows("again").tone.tolist() == ["rude", "fine", "fine"]


def test_rows_keyed_by_id_come_back_keyed(workspace, tmp_path):
    rows = {"7": {"text": "a b", "label": "fine"}, "k": {"text": "c d", "label": "rude"}}
    imported(workspace, tmp_path, "in.json", json.dumps(rows))
    rows["k"]["label"] = "fine"
    assert json.loads(exported(workspace, tmp_path, "json", k=("label", "fine"))) == rows


def test_several_keyed_files_come_back_keyed_one_at_a_time_and_the_export_says_so(workspace, tmp_path):
    rows = {"k": {"text": "a b", "label": "fine"}, "m": {"text": "c d", "label": "rude"}}
    workspace.import_data("d", folder_of(tmp_path, dict.fromkeys(["train.json", "test.json"], json.dumps(rows))))
    assert "written as a list" in workspace.export("d", tmp_path / "all.json")["warnings"][0]
    assert not workspace.export("d", tmp_path / "test.json", split="test")["warnings"]
    assert json.loads((tmp_path / "test.json").read_text()) == rows


def test_class_names_in_parquet_metadata_name_the_numbers(workspace, tmp_path):
    features = {"info": {"features": {"label": {"names": ["rude", "fine", "odd"], "_type": "ClassLabel"}}}}
    columns = {"id": list("abc"), "text": list("xyz"), "label": [1, 0, -1]}
    parquet.write_table(pa.table(columns, metadata={"huggingface": json.dumps(features)}), tmp_path / "in.parquet")
    workspace.import_data("d", tmp_path / "in.parquet")
    assert workspace.rows("d").fillna("").label.tolist() == ["fine", "rude", ""]
    workspace.relabel("d", [{"id": "a", "label": "odd"}])
    workspace.export("d", tmp_path / "out.parquet")
    assert parquet.read_table(tmp_path / "out.parquet")["label"].to_pylist() == [2, 0, -1]


def test_a_folder_with_one_text_a_file_comes_back_as_a_folder(workspace, tmp_path):
    folder = folder_of(tmp_path, {"labels.csv": "file_id,label\n1_a,fine\n1_b,rude\n"})
    (folder / "all").mkdir()
    for name, text in {"1_a": "two\nlines\n", "1_b": "go away\n", "spare": "unlisted"}.items():
        (folder / "all" / f"{name}.txt").write_text(text)
    assert "'spare.txt'" in workspace.import_data("d", folder)["warnings"][0]
    assert workspace.rows("d")[["id", "text"]].to_numpy().tolist() == [["1_a", "two\nlines"], ["1_b", "go away"]]
    workspace.relabel("d", [{"id": "1_b", "label": "fine"}])
    workspace.export("d", tmp_path / "out")
    assert (tmp_path / "out/labels.csv").read_text() == "file_id,label\n1_a,fine\n1_b,fine\n"
    assert (tmp_path / "out/all/1_a.txt").read_text() == "two\nlines\n"


def test_splits_glued_into_file_names_count_only_between_twins(workspace, tmp_path):
    names = "postsTrain.csv", "postsvalid.csv", "latest.csv"
    result = workspace.import_data("d", folder_of(tmp_path, dict.fromkeys(names, "text,label\nx,a\ny,b\n")))
    assert list(result["splits"]) == ["train", "dev", "latest"]


@pytest.mark.parametrize(
    ("file", "options", "texts"),
    [
        ("remarks\nwell, now\nso it goes\nno, no\n", {}, ["well, now", "so it goes", "no, no"]),
        ("at,本文\n2024-01-01 10:00:00 +0900,ありがとうございます\n", {}, ["ありがとうございます"]),
        ("remarks\tspam\nbuy it now\tspam\nsee you soon\tham\n", {"label": "spam"}, ["buy it now", "see you soon"]),
    ],
)
def test_the_column_of_texts_is_found(workspace, tmp_path, file, options, texts):
    assert imported(workspace, tmp_path, "in.txt", file, **options)[1].text.tolist() == texts


def test_a_flag_takes_several_values_after_the_arguments(tmp_path, capsys):
    (tmp_path / "in.csv").write_text("text,a,b,c\nx,1,1,-1\ny,0,?,0\n")
    words = ["import", "--votes", "a", "d", str(tmp_path / "in.csv"), "--votes", "b", "c", "--missing", "?", "-1"]
    assert run_command(app, ["-w", str(tmp_path / "workspace"), *words, "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["tasks"] == {"label": ["0", "1"]}

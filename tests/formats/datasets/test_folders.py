"""Datasets that come as several files."""

from tests.formats.support import folder_of


def test_olid_joins_its_test_labels(workspace, tmp_path):
    files = {
        "olid-training-v1.0.tsv": (
            'id\ttweet\tsubtask_a\tsubtask_b\tsubtask_c\n1\t"a ""b"""\tOFF\tTIN\tGRP\n2\tc\tNOT\tNULL\tNULL\n'
        ),
        "testset-levela.tsv": "id\ttweet\n7\td\n8\te\n",
        "labels-levela.csv": "7,OFF\n8,NOT\n",
        "labels-levelb.csv": "7,UNT\n",
        "labels-levelc.csv": "",
    }
    (folder := tmp_path / "olid").mkdir()
    for name, content in files.items():
        if content:
            (folder / name).write_text(content)
    assert workspace.import_data("d", folder)["splits"] == {"train": 2, "test": 2}
    assert workspace.rows("d").fillna("").iloc[:, 2:6].to_numpy().tolist() == [
        ['a "b"', "OFF", "TIN", "GRP"],
        ["c", "NOT", "", ""],
        ["d", "OFF", "UNT", ""],
        ["e", "NOT", "", ""],
    ]


def test_tweeteval_splits_on_line_feeds_alone_and_comes_back_the_same(workspace, tmp_path):
    files = {
        "mapping.txt": "0\tcalm\n1\tcross\n",
        "val_text.txt": "one\u2028row\x0bonly \ntwo\n",
        "val_labels.txt": "1\n0\n",
    }
    (folder := tmp_path / "in").mkdir()
    for name, content in files.items():
        (folder / name).write_bytes(content.encode())
    result = workspace.import_data("d", folder)
    assert (result["splits"], result["tasks"]) == ({"dev": 2}, {"label": ["calm", "cross"]})
    workspace.export("d", tmp_path / "out")
    assert {file.name: file.read_bytes().decode() for file in (tmp_path / "out").iterdir()} == files


def test_every_file_of_a_folder_is_imported_or_named(workspace, tmp_path):
    tables = {f"posts_{name}.csv": f"text,label\n{name} a,0\n{name} b,1\n" for name in ("train", "dev", "holdout")}
    others = {"README.txt": "Some posts, with labels.\n", "submission.csv": "id,label\n1,0\n", "old.xls": ""}
    result = workspace.import_data("d", folder_of(tmp_path, tables | others))
    assert result["splits"] == {"train": 2, "dev": 2, "holdout": 2}
    assert "Not imported: 'README.txt', 'old.xls', 'submission.csv'." in result["warnings"][0]
    assert "so it is the split 'holdout'" in result["warnings"][1]


def test_a_split_column_that_disagrees_with_the_file_names_keeps_every_cell(workspace, tmp_path):
    files = {"train.csv": "text,label,split\na b,0,train\n", "dev.csv": "text,label,split\nc d,0,train\n"}
    [warning] = workspace.import_data("d", folder_of(tmp_path, files))["warnings"]
    assert "dev.csv goes into the split 'dev', and its column 'split' disagrees" in warning
    assert "'hateviz_split'" in workspace.export("d", tmp_path / "out.csv")["warnings"][0]
    assert (tmp_path / "out.csv").read_text() == "text,label,split,hateviz_split\na b,0,train,train\nc d,0,train,dev\n"

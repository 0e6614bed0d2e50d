"""A file as people save it gives the rows of its clean twin, or a refusal that names the cause."""

import csv
import io
import json
import tempfile
import zipfile
from contextlib import suppress
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hateviz import HatevizError, Workspace
from hateviz.formats import limits
from hateviz.formats.datasets.dataset import ImportOptions, interpret
from hateviz.formats.datasets.folders import read_inputs
from hateviz.formats.lexicon import read_lexicon
from hateviz.formats.tables.read import read_table
from hateviz.formats.tables.table import ReadOptions, cell_text
from hateviz.formats.tables.write import FORMATS
from hateviz.formats.vectors import read_vectors
from tests.support import answers, read_csv

ROWS = [
    ["572342198473023488", "NA", "1"],
    ["007", 'she said "no", twice; really', "0"],
    ["3", "two\nlines, café", "1"],
    ["4", "=1+1 | -2", ""],
    ["5", "null", "0"],
]


def delimited(rows=ROWS, header=("id", "text", "label"), **options):
    buffer = io.StringIO()
    csv.writer(buffer, **{"lineterminator": "\n", **options}).writerows([header, *rows])
    return buffer.getvalue()


def imported(workspace, tmp_path, name, content, **options):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    result = workspace.import_data("d", tmp_path / name, **options)
    return result, workspace.rows("d").fillna("")


TWINS = {
    "semicolons.csv": delimited(delimiter=";"),
    "pipes.txt": delimited(delimiter="|"),
    "tabs.tsv": delimited(delimiter="\t"),
    "bom.csv": delimited().encode("utf-8-sig"),
    "two-boms.csv": ("\ufeff" + delimited()).encode("utf-8-sig"),
    "utf16-bare.csv": delimited().encode("utf-16-le"),
    "exponents.csv": delimited([[*row[:2], row[2] and f"{row[2]}E+00"] for row in ROWS]),
    "utf16.csv": delimited().encode("utf-16"),
    "windows.csv": delimited(lineterminator="\r\n").encode("cp1252"),
    "mac.csv": delimited(lineterminator="\r", quoting=csv.QUOTE_ALL),
    "titled.csv": "My labels,,\n\n" + delimited() + ",,\n\n",
    "shouting.csv": delimited(header=(" ID", "Text ", "LABEL")),
    "floats.csv": delimited([[*row[:2], {"1": "1.0", "0": "FALSE"}.get(row[2], "")] for row in ROWS]),
    "lines.jsonl": "\n".join(json.dumps({"id": a, "text": b, "label": int(c) if c else None}) for a, b, c in ROWS),
    "wrapped.json": json.dumps({"data": [{"id": a, "text": b, "label": c} for a, b, c in ROWS]}),
}


@pytest.mark.parametrize("name", TWINS)
def test_a_messy_file_reads_as_its_clean_twin(workspace, tmp_path, name):
    rows = imported(workspace, tmp_path, name, TWINS[name])[1]
    assert rows.iloc[:, [0, 2, 3]].to_numpy().tolist() == ROWS


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("empty.csv", "", "empty"),
        ("ragged.csv", "id,text,label\n1,a b,0\n2,a, b,1\n", "line 3"),
        ("votes.csv", "text,label\na b,0.25\nc d,0.8\n", "`threshold`"),
        ("open.csv", 'id,text,label\n1,"a, b,0\n2,c,1\n', "line 2"),
        ("broken.jsonl", '{"text": "a"}\n{"text": \n', "line"),
        ("deep.json", '[{"text": ' + "[" * 5000 + "]" * 5000 + "}]", "nests"),
        ("long.csv", "text,label\n" + "a " * limits.TEXT_CHARACTERS + ",0\n", "limit"),
        ("classes.csv", "text,label\n" + "".join(f"a b,c{n}\n" for n in range(300)), "limit"),
        ("fake.xlsx", "text,label\n", "workbook"),
    ],
    ids=lambda value: value[:14],
)
def test_a_bad_file_is_refused_and_leaves_nothing(workspace, tmp_path, name, content, cause):
    with pytest.raises(HatevizError, match=cause):
        imported(workspace, tmp_path, name, content)
    assert workspace.list()["datasets"] == []


@pytest.mark.parametrize("offset", range(4))
def test_a_long_file_of_emoji_is_read_whole_and_refused_if_cut_inside_one(workspace, tmp_path, offset):
    texts = ["a" * (offset + 1), *["😀" * 500] * 250]
    content = "\n".join(["label,text", *(f"{n % 2},{text}" for n, text in enumerate(texts))]).encode()
    with pytest.raises(HatevizError, match="line 252: this is not utf-8"):
        imported(workspace, tmp_path, "cut.csv", content[:-1])
    assert imported(workspace, tmp_path, "whole.csv", content)[1].text.tolist() == texts


def test_a_workbook_that_unpacks_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "FILE_BYTES", 10_000)
    with zipfile.ZipFile(tmp_path / "bomb.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sheet.xml", " " * 1_000_000)
    with pytest.raises(HatevizError, match="limit"):
        read_table(tmp_path / "bomb.xlsx")


def test_doubtful_ids_and_empty_texts_are_reported_and_kept(workspace, tmp_path):
    result, rows = imported(workspace, tmp_path, "ids.csv", "id,text,label\n5.72E+17,a b,0\n5.72E+17,,1\n")
    assert len(rows) == 2
    assert [any(word in warning for warning in result["warnings"]) for word in ("rounded", "repeats", "empty")] == [
        True
    ] * 3


@pytest.mark.parametrize(
    ("one", "other", "warned"),
    [("fine", "fine.", True), ("fine", "Fine ?", True), ("1", "-1", False), ("fine", "fine-ish", False)],
)
def test_classes_that_differ_by_closing_punctuation_are_reported_and_kept(workspace, tmp_path, one, other, warned):
    result, rows = imported(workspace, tmp_path, "typed.csv", f"text,label\na b,{one}\nc d,{other}\n")
    assert rows.label.tolist() == [one, other]
    assert [f"'{one}'" in warning and f"'{other}'" in warning for warning in result["warnings"]] == [True] * warned


HATEVAL = 'id\ttext\tHS\tTR\tAG\n1\t"an open quote\t1\t1\t0\n2\tplain &amp; simple\t0\t0\t0\n3\tcloses" here\t1\t0\t1\n'


def test_hateval_quotes_are_text_and_a_parent_clears_its_children(workspace, tmp_path):
    rows = imported(workspace, tmp_path, "train.tsv", HATEVAL)[1]
    assert rows.text.tolist() == ['"an open quote', "plain &amp; simple", 'closes" here']
    workspace.export("d", tmp_path / "same.tsv")
    assert (tmp_path / "same.tsv").read_text() == HATEVAL
    workspace.relabel("d", answers("HS", **{"1": "0"}))
    workspace.export("d", tmp_path / "changed.tsv")
    assert (tmp_path / "changed.tsv").read_text() == HATEVAL.replace("quote\t1\t1\t0", "quote\t0\t0\t0")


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


def test_none_is_a_class_unless_it_follows_a_parent(workspace):
    frame = pd.DataFrame(
        {"text": list("abcd"), "a": ["none", "racism", "sexism", "sexism"], "b": ["none", "x", "y", "x"]}
    )
    assert workspace.import_data("d", frame, label=["a", "b"])["tasks"] == {
        "a": ["none", "racism", "sexism"],
        "b": ["x", "y"],
    }


cells = st.one_of(
    st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\ufffe\uffff"), max_size=12),
    st.sampled_from(["NA", "007", "=A1", '"', "a\tb", "a\r\nb", " x ", "_x0041_"]),
)


@pytest.mark.parametrize("suffix", FORMATS)
@given(rows=st.lists(st.tuples(cells, st.sampled_from(["calm", "cross", ""]), cells), min_size=1, max_size=5))
def test_any_table_survives_import_export_and_import(shared_workspace, suffix, rows):
    frame = pd.DataFrame([(f"r{n}", *row) for n, row in enumerate(rows)], columns=["id", "text", "label", "other"])
    path = shared_workspace.path / f"out.{suffix}"
    shared_workspace.import_data("first", frame)
    try:
        shared_workspace.export("first", path)
        assert [list(map(cell_text, row)) for row in read_table(path).rows] == frame.to_numpy().tolist()
        shared_workspace.import_data("second", path)
        assert shared_workspace.rows("second").equals(shared_workspace.rows("first"))
    finally:
        for dataset in shared_workspace.list()["datasets"]:
            shared_workspace.delete_dataset(dataset["name"])


@pytest.fixture(scope="module")
def shared_workspace(tmp_path_factory):
    with Workspace(tmp_path_factory.mktemp("shared")) as opened:
        yield opened


fragments = st.one_of(
    st.binary(max_size=4),
    st.sampled_from(
        [
            b",",
            b"\t",
            b'"',
            b"\n",
            b"\r",
            b"text",
            b"label",
            b"id",
            b"1",
            b" 0.5",
            b"{",
            b"}",
            b"[",
            b"]",
            b":",
            b'{"text":',
            b"2 3\n",
        ]
    ),
)
READERS = {
    "x.csv": lambda path: interpret(read_inputs(path, ReadOptions()), ImportOptions(), ()),
    "x.json": lambda path: interpret(read_inputs(path, ReadOptions()), ImportOptions(), ()),
    "x.vec": lambda path: read_vectors(path, lambda *_: True),
    "lexicon.csv": read_lexicon,
}


@pytest.mark.parametrize("name", READERS)
@given(st.lists(st.lists(fragments, max_size=25).map(b"".join), min_size=10, max_size=10))
def test_a_reader_gives_rows_or_a_short_refusal_for_any_bytes(name, contents):
    with tempfile.TemporaryDirectory() as folder:
        for content in contents:
            (path := Path(folder) / name).write_bytes(content)
            try:
                READERS[name](path)
                refusal = ""
            except HatevizError as error:
                refusal = str(error)
            assert refusal.count("\n") <= 1


def test_spreadsheet_exports_keep_formulas_as_text(workspace, tmp_path):
    imported(workspace, tmp_path, "in.csv", delimited())
    workspace.export("d", tmp_path / "out.xlsx")
    sheet = openpyxl.load_workbook(tmp_path / "out.xlsx").active
    assert {cell.data_type for row in sheet.iter_rows() for cell in row if cell.value} == {"s"}
    workspace.export("d", tmp_path / "safe.csv", spreadsheet_safe=True)
    assert read_csv(tmp_path / "safe.csv")[3]["text"] == "'=1+1 | -2"


def test_corrections_are_spelt_as_the_file_spells_them(workspace, tmp_path):
    imported(workspace, tmp_path, "in.csv", "text;label;source\na b;TRUE;x\nc d;FALSE;y\n")
    workspace.relabel("d", answers(**{"train-2": "1"}).assign(note="rude"), annotator="ana")
    workspace.export("d", tmp_path / "all.csv")
    assert (tmp_path / "all.csv").read_text() == "text;label;source\na b;TRUE;x\nc d;TRUE;y\n"
    assert workspace.export("d", tmp_path / "changed.csv", changed_only=True, text=False)["rows"] == 1
    [row] = read_csv(tmp_path / "changed.csv", delimiter=";")
    assert row.pop("time")
    assert row == {
        "id": "train-2",
        "label": "TRUE",
        "source": "y",
        "old_label": "0",
        "new_label": "1",
        "annotator": "ana",
        "note": "rude",
    }


def test_a_failed_export_leaves_the_old_file_whole(workspace, tmp_path):
    imported(workspace, tmp_path, "in.csv", "text,label\n" + "a " * 20_000 + ",0\n")
    (target := tmp_path / "out.xlsx").write_text("old")
    with suppress(HatevizError):
        workspace.export("d", target)
    assert target.read_text() == "old"
    assert not list(tmp_path.glob(".*"))


def test_rows_set_aside_are_exported_in_the_split_that_they_came_in(workspace, tmp_path):
    content = "text,label,split\n" + "".join(f"text {n},{n % 2},test\n" for n in range(20))
    imported(workspace, tmp_path, "in.csv", content)
    workspace.set_aside("d", "test")
    workspace.export("d", tmp_path / "same.csv")
    workspace.export("d", tmp_path / "today.csv", split_column=True)
    assert (tmp_path / "same.csv").read_text() == content
    assert [row["split"] for row in read_csv(tmp_path / "today.csv")].count("test-held-out") == 10

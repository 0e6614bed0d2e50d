"""A file as people save it gives the rows of its clean twin, or a refusal that names the cause."""

import csv
import json
import tempfile
from pathlib import Path

import numpy as np
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from hateviz import HatevizError
from hateviz.formats import limits
from hateviz.formats.datasets.dataset import ImportOptions, interpret
from hateviz.formats.datasets.folders import read_inputs
from hateviz.formats.lexicon import read_lexicon
from hateviz.formats.tables.read import read_table
from hateviz.formats.tables.table import ReadOptions
from hateviz.formats.vectors import read_vectors
from tests.formats.support import ROWS, delimited, imported, saved_workbook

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


@pytest.mark.parametrize("name", ["in.csv", "in.jsonl"])
def test_an_encoding_other_than_unicode_is_named_and_can_be_overruled(tmp_path, name):
    texts = [*["plain words"] * 20_000, "jeste\u015b g\u0142upcem"]  # the first accent comes late
    lines = ["text", *texts] if name == "in.csv" else [json.dumps({"text": t}, ensure_ascii=False) for t in texts]
    (path := tmp_path / name).write_text("\n".join(lines), encoding="cp1250")
    assert read_table(path).warnings == [f"{name} was read as Windows-1252. If accents look wrong, give `encoding`."]
    table = read_table(path, ReadOptions("cp1250"))
    assert (table.texts(0), table.warnings) == (texts, [])


@pytest.mark.parametrize("indent", [None, 1])
def test_json_values_may_run_over_the_blocks_that_are_read(tmp_path, indent):
    records = [{"text": f"text {n}", "more": list(range(n % 9))} for n in range(6000)]
    (path := tmp_path / "in.jsonl").write_text("\n".join(json.dumps(record, indent=indent) for record in records))
    assert read_table(path).rows == [list(record.values()) for record in records]
    lines = path.read_text().count("\n") + 1
    path.write_text(path.read_text() + "\n{oops}")
    with pytest.raises(HatevizError, match=f"line {lines + 1:,}: this is not JSON"):
        read_table(path)


def test_a_list_of_dicts_stands_in_for_a_data_frame(workspace):
    records = [{"text": "a b", "label": np.int64(1)}, {"text": "c d", "label": float("nan"), "id": "x"}]
    assert workspace.import_data("d", records)["tasks"] == {"label": ["1"]}
    assert workspace.rows("d").id.tolist() == ["train-1", "x"]
    assert workspace.relabel("d", [{"id": "x", "label": 1}])["changed"] == 1


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (7, "`source` cannot be of type int"),
        ({"text": ["a"]}, "list of dicts"),
        (["a b"], "row 1 is not a row"),
        ([], "no rows"),
    ],
)
def test_anything_else_is_refused(workspace, source, cause):
    with pytest.raises(HatevizError, match=cause):
        workspace.import_data("d", source)


def test_error_cells_and_uncalculated_formulas_are_named_and_are_no_labels(workspace, tmp_path):
    rows = [["text", "label"], ["a b", "fine"], ["c d", "#N/A"], ["e f", "=B2"], ["g h", "rude"]]
    result = workspace.import_data("d", saved_workbook(tmp_path / "in.xlsx", rows))
    assert workspace.rows("d").label.fillna("").tolist() == ["fine", "", "", "rude"]
    assert "1 error cell (at B3), such as #N/A" in result["warnings"][0]
    assert "1 formula (at B4) with no calculated value" in result["warnings"][1]


def test_the_zero_that_a_library_stores_for_a_formula_is_not_its_value(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "in.xlsx") as book:
        sheet = book.add_worksheet()
        for number, row in enumerate([["text", "label"], ["a b", "=0+1"], ["c d", 0], ["e f"]]):
            sheet.write_row(number, 0, row)
        sheet.write_formula("B4", "=0+1", value=1)
    table = read_table(tmp_path / "in.xlsx")
    assert table.cells(1) == ["", 0, 1]
    assert "1 formula (at B2)" in table.warnings[0]

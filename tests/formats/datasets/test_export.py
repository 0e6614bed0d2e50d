"""An export gives back every cell that nobody corrected, and names what it cannot carry."""

import csv
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from uuid import UUID

import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyarrow import parquet

from hateviz import HatevizError, Workspace
from hateviz.formats.tables.layout import Layout
from hateviz.formats.tables.read import read_table
from hateviz.formats.tables.table import cell_text
from hateviz.formats.tables.write import FORMATS
from tests.formats.support import delimited, imported, saved_workbook
from tests.support import answers, read_csv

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


AS_THEY_CAME = {
    "all-quoted.csv": delimited(quoting=csv.QUOTE_ALL, lineterminator="\r\n"),
    "from-r.csv": '"","text","label","n"\n"1","a, b","fine",1\n"2","c\nd",NA,2.5\n"3","e","rude",NA\n',
    "titled.csv": "My labels\n\ntext,label\na b,0\n\n\nc d,1\n\ne f,1\n\ng h,0\n",
    "twice.csv": "text,label,x,x,,y\na b,0,1,2,3,4\n",
    "ragged.jsonl": '{"text": "a b", "label": 0, "n": null}\n{"text": "c d", "label": 1, "n": 1.0, "note": {}}\n',
}


@pytest.mark.parametrize("name", AS_THEY_CAME)
def test_a_text_file_comes_back_byte_for_byte(workspace, tmp_path, name):
    rows = imported(workspace, tmp_path, name, AS_THEY_CAME[name])[1]
    assert workspace.export("d", tmp_path / f"out-{name}") == {"rows": len(rows), "warnings": []}
    assert (tmp_path / f"out-{name}").read_bytes().decode() == AS_THEY_CAME[name]


def test_a_file_without_a_header_gains_none(workspace, tmp_path):
    imported(workspace, tmp_path, "in.txt", "a b c\tFINE\nd e f\tRUDE\n", header=False)
    workspace.export("d", tmp_path / "out.txt")
    assert (tmp_path / "out.txt").read_text() == "a b c\tFINE\nd e f\tRUDE\n"


def cells_of(path):
    sheet = openpyxl.load_workbook(path).worksheets[0]
    return sheet.title, {
        cell.coordinate: (cell.value, type(cell.value)) for row in sheet for cell in row if cell.value is not None
    }


def test_a_workbook_keeps_each_cell_in_its_place_and_type(workspace, tmp_path):
    rows = [
        ["Second round"],
        [],
        [None, "id", "text", "label", "when", "sure", 2024, "took"],
        [None, 1, "007", 0, datetime(2024, 3, 1, 10, 15), True, 0.25, time(10, 15)],
        [],
        [None, 2, 42, 1, date(2024, 3, 2), False, -7, timedelta(hours=26)],
        [None, "x3", "c d", 1, "2024-03-03", "yes", 1e20],
    ]
    workspace.import_data("d", saved_workbook(tmp_path / "in.xlsx", rows, "Posts 2"))
    workspace.relabel("d", answers(**{"2": "0"}))
    assert workspace.export("d", tmp_path / "out.xlsx") == {"rows": 3, "warnings": []}
    name, cells = cells_of(tmp_path / "in.xlsx")
    assert cells_of(tmp_path / "out.xlsx") == (name, cells | {"D6": (0, int)})


def test_numbers_and_dates_show_as_they_did_and_other_looks_are_named(workspace, tmp_path):
    rows = [
        [None, "text", "label", "share", "day"],
        *([None, f"a {n}", n % 2, n / 8, date(2024, 3, n)] for n in (1, 2, 3)),
    ]
    book = openpyxl.load_workbook(path := saved_workbook(tmp_path / "in.xlsx", rows))
    for row in (2, 3, 4):
        book.active[f"D{row}"].number_format, book.active[f"E{row}"].number_format = "0.00%", "dd/mm/yyyy"
    book.active["D4"].number_format = "0.0"
    book.active["B3"].fill = openpyxl.styles.PatternFill("solid", fgColor="FFFF00")
    book.active["B2"].comment = openpyxl.comments.Comment("Sarcasm?", "ana")
    book.save(path)
    workspace.import_data("d", path)
    [warning] = workspace.export("d", tmp_path / "out.xlsx")["warnings"]
    assert all(loss in warning for loss in ("colour of 1 cell (at B3)", "format of 1 cell (at D4)", "comments"))
    shown = [cell.number_format for cell in openpyxl.load_workbook(tmp_path / "out.xlsx").active[3][2:]]
    assert shown == ["General", "0.00%", "dd/mm/yyyy"]


@pytest.mark.parametrize(
    ("document", "loss"),
    [('{"version": 2, "data": [{"text": "a b"}]}', "'version', 'data'"), ('{"text": ["a b"]}', "list of rows")],
)
def test_a_shape_of_json_that_does_not_come_back_is_named(workspace, tmp_path, document, loss):
    imported(workspace, tmp_path, "in.json", document)
    [warning] = workspace.export("d", tmp_path / "out.json")["warnings"]
    assert loss in warning


def test_other_sheets_and_formulas_are_named(workspace, tmp_path):
    rows = [["text", "label", "length"], ["a b", 0, "=LEN(A2)"], ["c d", 1, "=LEN(A3)"]]
    workspace.import_data("d", saved_workbook(tmp_path / "in.xlsx", rows, Guideline=[["Be fair"]]), sheet="Sheet")
    [warning] = workspace.export("d", tmp_path / "out.xlsx")["warnings"]
    assert "the other sheet 'Guideline'" in warning
    assert "2 formulas (first at C2)" in warning


def typed_table():
    moment = datetime(2024, 3, 1, 10, 15, tzinfo=UTC)
    columns = {
        "id": pa.array([572342198473023489, 2], pa.uint64()),
        "text": pa.array(["caf\u00e9 b".encode(), b"c d"], pa.binary()),
        "label": pa.array([0, 1], pa.int8()),
        "when": pa.array([1_709_288_100_000_000_001, None], pa.timestamp("ns", "Europe/Berlin")),
        "day": pa.array([date(2024, 3, 1), None]),
        "hour": pa.array([time(10, 15), None], pa.time32("ms")),
        "took": pa.array([timedelta(hours=-1), None], pa.duration("ms")),
        "price": pa.array([Decimal("1.10"), None], pa.decimal128(9, 2)),
        "score": pa.array([float("nan"), None], pa.float32()),
        "hash": pa.array([b"\xff\x00", b"base64:"]),
        "key": pa.array([UUID(int=1), None], pa.uuid()),
        "topic": pa.array(["a", "b"]).dictionary_encode(),
        "nested": pa.array([{"at": [moment], "n": 1}, None]),
        "votes": pa.array([[("ana", moment)], []], pa.map_(pa.string(), pa.timestamp("us", "UTC"))),
        "nothing": pa.array([None, None], pa.int16()),
    }
    return pa.table(columns, metadata={"huggingface": "{}"})


def test_parquet_keeps_its_schema_and_every_value(workspace, tmp_path):
    parquet.write_table(typed_table(), tmp_path / "in.parquet")
    [warning] = workspace.import_data("d", tmp_path / "in.parquet")["warnings"]
    assert "'hash' holds bytes" in warning
    assert workspace.rows("d").text.tolist() == ["caf\u00e9 b", "c d"]
    workspace.relabel("d", answers(**{"2": "0"}))
    workspace.export("d", tmp_path / "out.parquet")
    before, after = (parquet.read_table(tmp_path / name) for name in ("in.parquet", "out.parquet"))
    assert after.schema.equals(before.schema, check_metadata=True)
    assert repr(after.to_pydict()) == repr(before.to_pydict() | {"label": [0, 0]})
    workspace.rename_class("d", "0", "fine")
    workspace.export("d", tmp_path / "out.parquet")
    assert parquet.read_table(tmp_path / "out.parquet")["label"].to_pylist() == ["fine", "fine"]


def test_types_carry_over_to_another_format(workspace, tmp_path):
    parquet.write_table(typed_table(), tmp_path / "in.parquet")
    workspace.import_data("d", tmp_path / "in.parquet")
    for suffix in ("xlsx", "jsonl"):
        workspace.export("d", tmp_path / f"out.{suffix}")
    row = dict(zip(*list(openpyxl.load_workbook(tmp_path / "out.xlsx").active.values)[:2], strict=True))
    assert [row[name] for name in ("id", "label", "day", "price", "score")] == [
        "572342198473023489",
        0,
        datetime(2024, 3, 1),
        1.1,
        None,
    ]
    assert "NaN" not in (tmp_path / "out.jsonl").read_text()

    records = [
        {"text": "a b", "when": datetime(2024, 3, 1), "n": 1, "more": {"empty": {}}},
        {"text": "c d", "when": datetime(2024, 3, 2, 9), "n": 0.1 + 0.2, "more": {"empty": {}}},
    ]
    workspace.import_data("list", records, label="")
    workspace.export("list", tmp_path / "list.xlsx")
    workspace.import_data("sheet", tmp_path / "list.xlsx", label="")
    for name in ("list", "sheet"):
        workspace.export(name, tmp_path / "out.parquet")
        assert parquet.read_table(tmp_path / "out.parquet").to_pylist() == [
            r | {"more": '{"empty": {}}'} for r in records
        ]


def test_a_task_named_like_a_column_leaves_that_column_alone(workspace, tmp_path):
    imported(workspace, tmp_path, "in.csv", "id,text,label,tone,source,verdict\n1,a b,0,calm,web,\n")
    workspace.add_task("d", "Tone", ["soft", "loud"])
    workspace.add_task("d", "verdict", ["keep", "remove"])
    workspace.rename_task("d", "label", "source")
    workspace.relabel("d", [{"id": 1, "Tone": "loud", "verdict": "keep"}])
    assert len(workspace.export("d", tmp_path / "out.csv")["warnings"]) == 2
    expected = "id,text,source_label,tone,source,verdict,Tone_label\n1,a b,0,calm,web,keep,loud\n"
    assert (tmp_path / "out.csv").read_text() == expected


def test_files_share_the_columns_that_have_one_role(workspace, tmp_path):
    workspace.import_data("d", [{"id": 1, "text": "a b", "label": "x"}])
    workspace.import_data("d", [{"tweet": "c d", "gold": "x", "ID": 2, "label": "guess"}], label="gold", split="test")
    workspace.export("d", tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text() == "id,text,label,label_2,split\n1,a b,x,,train\n2,c d,x,guess,test\n"


def test_no_text_leaves_out_whatever_repeats_it(workspace, tmp_path):
    records = [
        {"id": n, "text": text, "label": "rude", "lang": "en", "clean": text.lower(), "raw": {"tweet": [text]}}
        for n, text in enumerate(["Secret Words here", "rude", "en", "More secret words"])
    ]
    workspace.import_data("d", [*records, records[0] | {"id": 9, "label": "fine"}])
    workspace.relabel("d", [{"id": 0, "label": "fine", "note": "'Secret words here' is a joke"}])
    result = workspace.export("d", tmp_path / "out.csv", text=False)
    assert result["warnings"] == ["Left out too, for repeating the text: 'clean', 'raw'."]
    assert read_csv(tmp_path / "out.csv")[1] == {"id": "1", "label": "rude", "lang": "en"}
    for contents in ("changed_only", "log"):
        assert workspace.export("d", tmp_path / "out.csv", text=False, **{contents: True})["rows"] == 1
        assert "secret" not in (tmp_path / "out.csv").read_text().lower()


def test_a_layout_follows_the_rows_that_are_left():
    layout = Layout()
    for row in (1, 2, 5):
        layout.add_gap(row, 2)
    layout.column(0).text_rows = [2, 3]
    left = layout.keeping([0, 2, 4, 5])
    assert [left.gap_above(row) for row in range(4)] == [0, 2, 0, 2]
    assert left.column(0).text_rows == [1]

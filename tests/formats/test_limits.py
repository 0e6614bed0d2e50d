"""A small file that would take great time or memory is refused before it does."""

import zipfile

import numpy as np
import openpyxl
import pyarrow as pa
import pytest
import xlsxwriter
from pyarrow import parquet

from hateviz import HatevizError
from hateviz.formats import limits
from hateviz.formats.tables.read import read_table
from hateviz.formats.tables.table import ReadOptions
from hateviz.formats.tables.write import write_table
from tests.formats.support import peak_bytes, saved_workbook


def test_a_workbook_that_unpacks_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "FILE_BYTES", 10_000)
    with zipfile.ZipFile(tmp_path / "bomb.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sheet.xml", " " * 1_000_000)
    with pytest.raises(HatevizError, match="limit"):
        read_table(tmp_path / "bomb.xlsx")


def refusal(path):
    """The message, once it is known that the reader held little."""
    messages = []

    def read():
        with pytest.raises(HatevizError, match="limit") as caught:
            read_table(path)
        messages.append(str(caught.value))

    assert peak_bytes(read) < 150e6
    return messages[0]


def repeated(value, rows):
    return pa.DictionaryArray.from_arrays(np.zeros(rows, np.int32), pa.array([value]))


BOMBS = {
    "one long text": lambda: pa.table({"text": repeated("a " * 500_000, 5400)}),
    "many rows": lambda: pa.table({name: pa.nulls(900_000, pa.int8()) for name in "abcdefgh"}),
    "one long list": lambda: pa.table(
        {"text": ["a"], "more": pa.ListArray.from_arrays([0, 9_000_000], pa.nulls(9_000_000, pa.int8()))}
    ),
}


@pytest.mark.parametrize("store_schema", [True, False], ids=["categorical", "plain"])
@pytest.mark.parametrize("kind", BOMBS)
def test_parquet_that_expands_out_of_all_proportion(tmp_path, kind, store_schema):
    parquet.write_table(BOMBS[kind](), path := tmp_path / "in.parquet", compression="zstd", store_schema=store_schema)
    assert "times its size" in refusal(path)


def test_a_far_cell_is_named_and_one_on_another_sheet_does_no_harm(tmp_path):
    book = openpyxl.load_workbook(saved_workbook(path := tmp_path / "in.xlsx", [["text"], ["a b"]], far=[["text"]]))
    book["far"]["XFD1048576"] = "x"
    book.save(path)
    assert read_table(path, ReadOptions(sheet="Sheet")).rows == [["a b"]]
    del book["Sheet"]
    book.save(path)
    assert "XFD1048576" in refusal(path)


def test_a_workbook_that_repeats_one_long_text(tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "in.xlsx") as book:
        book.add_worksheet().write_column(0, 0, ["a " * 16_000] * 10_000)
    assert "times its size" in refusal(path)


@pytest.mark.slow
def test_a_new_key_in_each_row_and_short_rows_under_a_wide_header(tmp_path):
    (path := tmp_path / "in.jsonl").write_text("".join(f'{{"text": "a b", "k{n}": 1}}\n' for n in range(50_000)))
    assert "keys that differ" in refusal(path)
    (path := tmp_path / "in.csv").write_text("text," + ",".join(map(str, range(5000))) + "\n" + "a b,1\n" * 50_000)
    assert "unused columns" in refusal(path)


@pytest.mark.slow
@pytest.mark.parametrize("suffix", ["csv", "jsonl"])
def test_a_very_wide_file_comes_back(workspace, tmp_path, suffix):
    """Comparing each of these columns with every other takes minutes."""
    record = {"words": "a b c", "label": "x"} | {f"c{n}": "1" for n in range(30_000)}
    write_table(path := tmp_path / f"in.{suffix}", list(record), [list(record.values())])
    workspace.import_data("d", path)
    workspace.export("d", tmp_path / f"out.{suffix}")
    assert (tmp_path / f"out.{suffix}").read_bytes() == path.read_bytes()
    with pytest.raises(HatevizError, match="16,384 columns"):
        workspace.export("d", tmp_path / "out.xlsx")


def test_the_longest_id_is_stored_and_a_longer_one_is_refused(either):
    longest = "".join(map(chr, np.random.default_rng(0).integers(0x20000, 0x2A000, limits.ID_CHARACTERS)))
    with pytest.raises(HatevizError, match="row 1: the id is past the limit of 500"):
        either.import_data("d", [{"id": longest + "x", "text": "a b"}])
    either.import_data("d", [{"id": longest, "text": "a b"}] * 2)
    assert either.rows("d").id.tolist() == [longest, longest + "~2"]

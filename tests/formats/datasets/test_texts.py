"""`predict` reads what an import would, without holding it."""

import pytest

from hateviz import HatevizError
from hateviz.formats.datasets.columns import ColumnChoice
from hateviz.formats.datasets.texts import text_batches
from hateviz.formats.tables.read import read_table
from hateviz.formats.tables.table import ReadOptions
from hateviz.formats.tables.write import write_table
from hateviz.progress import SILENT
from tests.formats.support import peak_bytes


def streamed(path):
    return [
        row for batch in text_batches(path, ReadOptions(), ColumnChoice(), SILENT) for row in zip(*batch, strict=True)
    ]


@pytest.mark.parametrize("suffix", ["csv", "tsv", "jsonl", "json", "parquet", "xlsx"])
def test_each_format_gives_every_row(tmp_path, suffix):
    rows = [(f"r{n}", f'text {n}, "so"\nthere') for n in range(4500)]
    write_table(path := tmp_path / f"in.{suffix}", ["id", "text"], rows)
    assert streamed(path) == rows


@pytest.mark.parametrize(
    ("name", "content", "rows"),
    [
        ("in.csv", 'id, text\n1, "a, so"\n\n2, "b, so"\n', [("1", "a, so"), ("2", "b, so")]),
        ("test.txt", 'a, "b\r\n\r\nc\td\r\n\r\n', [("test-1", 'a, "b'), ("test-2", ""), ("test-3", "c\td")]),
        ("in.txt", "text\tid\na b\t7\n", [("7", "a b")]),
    ],
)
def test_typed_files_and_one_text_a_line(tmp_path, name, content, rows):
    (tmp_path / name).write_bytes(content.encode())
    assert streamed(tmp_path / name) == rows


def test_quotes_that_start_late_in_a_tsv_swallow_no_rows(tmp_path):
    texts = [*["plain words " * 5] * 26_000, '"an opening quote', *["between"] * 500, 'and "a" closing one"']
    (path := tmp_path / "in.tsv").write_text("id\ttext\n" + "".join(f"{n}\t{t}\n" for n, t in enumerate(texts)))
    assert [text for _, text in streamed(path)] == texts == read_table(path).texts(1)
    path.write_text(path.read_text().replace('"a" ', ""))
    with pytest.raises(HatevizError, match="line 26,002: a double quote could be part of the text"):
        streamed(path)


@pytest.mark.slow
@pytest.mark.parametrize("suffix", ["tsv", "jsonl", "parquet"])
def test_memory_does_not_grow_with_the_file(tmp_path, suffix):
    def peak(size):
        write_table(
            path := tmp_path / f"in.{suffix}", ["text", "n"], ([f'"{n}" ' + "x" * 400, "1"] for n in range(size))
        )
        return peak_bytes(lambda: all(text_batches(path, ReadOptions(), ColumnChoice(), SILENT)))

    small = peak(13_000)  # three batches, the most that are ever held at once
    assert peak(33_000) < 1.3 * small

"""Columns become ids, texts, splits and tasks."""

import pandas as pd
import pytest

from tests.formats.support import imported
from tests.support import answers, read_csv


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


def test_none_is_a_class_unless_it_follows_a_parent(workspace):
    frame = pd.DataFrame(
        {"text": list("abcd"), "a": ["none", "racism", "sexism", "sexism"], "b": ["none", "x", "y", "x"]}
    )
    assert workspace.import_data("d", frame, label=["a", "b"])["tasks"] == {
        "a": ["none", "racism", "sexism"],
        "b": ["x", "y"],
    }


def test_a_column_named_subset_is_the_split_only_if_it_names_splits(workspace):
    def rows(*subsets):
        return [{"text": "a b", "label": "x", "subset": subset} for subset in subsets]

    sources, usual = workspace.import_data("a", rows("news", "forum")), workspace.import_data("b", rows("train", "val"))
    assert (sources["splits"], usual["splits"]) == ({"train": 2}, {"train": 1, "dev": 1})
    assert "`split_column='subset'` takes it" in sources["warnings"][0]
    assert "`split_column=False` takes none" in usual["warnings"][0]
    assert workspace.import_data("c", rows("news", "forum"), split_column="subset")["splits"] == {"news": 1, "forum": 1}


@pytest.mark.parametrize("column", ["subset", "split"])
@pytest.mark.parametrize("flags", [["--no-split-column"], ["--split", "train"]])
def test_a_column_that_is_not_the_split_comes_back_as_it_was(command, tmp_path, column, flags):
    (path := tmp_path / "in.csv").write_text(f"text,label,{column}\na b,0,test\nc d,1,\n")
    assert command("import", "d", path, *flags)["splits"] == {"train": 2}
    command("export", "d", "-o", tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text() == path.read_text()
    command("export", "d", "-o", tmp_path / "out.csv", "--split-column")
    assert [list(row.values())[2:] for row in read_csv(tmp_path / "out.csv")] == [["test", "train"], ["", "train"]]


def test_an_empty_label_column_asks_for_its_classes(workspace):
    result = workspace.import_data("d", [{"text": "a b", "label": ""}])
    assert result["warnings"] == ["The column 'label' holds no labels yet. Name its classes with `add_task()`."]

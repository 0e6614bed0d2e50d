"""Work that grows with the data says how far it is."""

import os
import subprocess
from contextlib import suppress

import pytest

from hateviz import Workspace
from hateviz.progress import STRIDE
from tests.support import hateviz, posts

ROWS = 2 * STRIDE + 1


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    """A workspace, and the list that its progress goes to."""
    reports = []
    with Workspace(tmp_path_factory.mktemp("large"), progress=lambda *report: reports.append(report)) as workspace:
        workspace.import_data("posts", posts([("train", ROWS)])[["id", "text", "label"]])
        yield workspace, reports


def assert_moves(reports, message):
    fractions = [fraction for fraction, _ in reports]
    assert fractions == sorted(fractions)
    assert 0.5 < fractions[-1] <= 1
    assert len({fraction for fraction, text in reports if text == message}) > 1
    reports.clear()


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "parquet", "xlsx"])
def test_writing_and_reading_a_file(large, tmp_path, suffix):
    workspace, reports = large
    reports.clear()
    workspace.export("posts", path := tmp_path / f"posts.{suffix}")
    assert_moves(reports, "Writing the rows")
    workspace.import_predictions("posts", path, name=suffix)
    assert_moves(reports, "Reading the file")


def test_labels_slices_and_backups(large, tmp_path):
    workspace, reports = large
    rows = workspace.rows("posts").assign(label="rude")
    reports.clear()
    workspace.import_predictions("posts", rows, name="always")
    assert {"Matching the rows", "Reading the predictions"} <= {message for _, message in reports}
    reports.clear()
    workspace.slices("always", "train")
    assert_moves(reports, "Making sentence vectors")
    workspace.relabel("posts", rows)
    assert_moves(reports, "Working out the labels")
    workspace.undo("posts")
    assert_moves(reports, "Working out the labels")
    workspace.backup(tmp_path / "all.zip")
    assert_moves(reports, "Packing the database")
    Workspace.restore(tmp_path / "all.zip", tmp_path / "again", progress=lambda *report: reports.append(report))
    assert_moves(reports, "Unpacking")


def test_a_terminal_gets_a_bar_that_stays_out_of_the_json(tmp_path):
    ours, theirs = pytest.importorskip("pty").openpty()
    command, shown = hateviz(tmp_path, "list", "--json"), b""
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=theirs, env=os.environ | {"TERM": "xterm"}
    ) as process:
        os.close(theirs)
        with suppress(OSError), os.fdopen(ours, "rb", buffering=0) as terminal:
            while block := terminal.read(1024):
                shown += block
        assert process.stdout.read() == b'{"datasets": [], "runs": []}\n'
    assert "━" in shown.decode()

"""No command writes over a workspace's own files."""

import pytest

from hateviz import HatevizError, Workspace
from hateviz.workspace.layout import output_path

COMMANDS = {
    "backup OUT": ".zip",
    "export posts -o OUT": ".csv",
    "report base --split test -o OUT": ".html",
    "predict base INPUT -o OUT": ".csv",
    "export-run base -o OUT": "",
    "explain base --text river -o OUT": ".svg",
}


def files(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file() and "hateviz.db-" not in file.name}


@pytest.mark.parametrize("arguments", COMMANDS)
def test_every_command_that_writes_keeps_off_the_workspace(trained, command, tmp_path, arguments):
    (tmp_path / "in.csv").write_text("text\nriver\n")
    [checkpoint] = (trained.path / "checkpoints").iterdir()
    before = files(trained.path)
    for target in (trained.path / "hateviz.db", checkpoint / "hateviz.json", checkpoint / f"new{COMMANDS[arguments]}"):
        words = [{"OUT": target, "INPUT": tmp_path / "in.csv"}.get(word, word) for word in arguments.split()]
        assert "belongs to the workspace" in command(*words, refused=True)
    assert files(trained.path) == before


def test_the_check_sees_through_links_case_and_dots_and_guards_other_workspaces(workspace, tmp_path, monkeypatch):
    (tmp_path / "link").symlink_to(workspace.path)
    (tmp_path / "alias.zip").symlink_to(workspace.path / "hateviz.db")
    (tmp_path / "big-disk").mkdir()
    (workspace.path / "resources").symlink_to(tmp_path / "big-disk")
    monkeypatch.chdir(workspace.path)
    own = ["hateviz.db-wal", "HATEVIZ.DB", "../link/hateviz.db", "../alias.zip", "new/../hateviz.db", ".", "logs"]
    for path in (*own, "cache/a/b.csv", "backups/format-1.db", "resources/vectors.csv"):
        with pytest.raises(HatevizError, match="belongs to the workspace"):
            output_path(path)
    with pytest.raises(HatevizError, match="belongs to the workspace"):
        output_path(tmp_path / "big-disk" / "vectors.csv", workspace.path)
    with Workspace(tmp_path / "second") as second, pytest.raises(HatevizError, match="belongs to the workspace"):
        second.backup(workspace.path / "hateviz.db")
    for path in ("out.csv", "backups/monday.zip", "../checkpoints/model", "hateviz.db.zip"):
        assert output_path(path).name

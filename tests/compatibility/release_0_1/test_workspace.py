"""The program itself, where it keeps its work, and the objects that Python hands out."""

import json
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pandas as pd
import pytest

import hateviz

from .doors import Apart, child_environment, is_refusal, printed, run
from .inputs import CALM_TEXT, CLASSES, INSULT, POSTS, RUDE_TEXT, TOPICS, answers, by_id, judged
from .record import Noted, check_keys, covers


def names(listed):
    return [dataset["name"] for dataset in listed["datasets"]]


def test_the_installed_program_and_the_module_run_as_processes(both):
    def process(*words):
        return subprocess.run(words, capture_output=True, text=True, env=child_environment(), check=False)

    done = process(
        shutil.which("hateviz", path=sysconfig.get_path("scripts")), "-w", both.workspace.path, "list", "--json"
    )
    assert (done.returncode, json.loads(done.stdout)) == (0, both.workspace.list())
    done = process(sys.executable, "-m", "hateviz", "-w", both.workspace.path, "delete-run", "no-such-run", "--yes")
    assert (done.returncode, done.stdout) == (2, "")
    assert 1 <= len(done.stderr.splitlines()) <= 2


def test_the_version_and_help():
    outcome = run("--version")
    assert (outcome.status, outcome.out.split()) == (0, ["hateviz", hateviz.__version__])
    for words in (["--help"], ["-h"], []):
        outcome = run(*words)
        assert (outcome.status, "evaluate" in outcome.out) == (0, True)


@pytest.mark.parametrize("words", ["no-such-command", "evaluate", "errors weak --split test --limit many"])
def test_a_wrong_command_line_is_a_refusal(tmp_path, words):
    assert is_refusal(run("-w", tmp_path, *words.split()))


@pytest.mark.parametrize(
    ("words", "shown"),
    [
        ("list", "strong"),
        ("recipes", "linear"),
        ("evaluate weak --split test", "not-rude"),
        ("errors weak --split test", "not-rude"),
        (f"explain base --text {INSULT}", INSULT),
        ("shift posts --source train --target test", "banner"),
        ("compare weak strong --split test", "strong"),
    ],
)
def test_without_json_a_command_prints_for_people(both, words, shown):
    outcome = run("-w", both.workspace.path, *words.split())
    assert (outcome.status, shown in outcome.out) == (0, True)


@covers("HATEVIZ_WORKSPACE")
def test_the_workspace_is_the_flag_else_the_variable(both, tmp_path, monkeypatch):
    monkeypatch.setenv("HATEVIZ_WORKSPACE", str(both.workspace.path))
    with hateviz.Workspace() as opened:
        assert opened.path == both.workspace.path
        assert printed("list") == opened.list()
    assert names(printed("-w", tmp_path / "new", "list")) == []


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere the user's real folder would be opened")
def test_with_neither_it_is_in_the_users_data_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    with hateviz.Workspace() as opened:
        assert opened.path == tmp_path.resolve() / "hateviz"


@covers("Workspace.path", "Workspace.close", "Workspace.__enter__", "Workspace.__exit__")
def test_a_workspace_opens_and_closes(tmp_path):
    workspace = hateviz.Workspace(str(tmp_path / "made" / "here"))
    noted = Noted(workspace, "Workspace.")
    assert noted.__enter__() is workspace
    assert isinstance(noted.path, Path)
    assert noted.path.samefile(tmp_path / "made" / "here")
    workspace.import_data("posts", POSTS, label="label")
    assert not noted.__exit__(None, None, None)
    noted.close()
    with pytest.raises(hateviz.HatevizError) as refusal, hateviz.Workspace(path=workspace.path) as again:
        again.rows("no-such-dataset")
    assert "no-such-dataset" in str(refusal.value)
    with hateviz.Workspace(workspace.path) as again:
        assert names(again.list()) == ["posts"]


def is_progress(calls):
    return bool(calls) and all(0 <= share <= 1 and isinstance(message, str) for share, message in calls)


def test_long_work_reports_its_progress(tmp_path):
    calls = []
    with hateviz.Workspace(tmp_path, progress=lambda share, message, /: calls.append((share, message))) as workspace:
        workspace.import_data("posts", POSTS, label="label")
        calls.clear()
        workspace.train("posts", name="base")
    assert is_progress(calls)
    assert calls[0][0] < calls[-1][0]


@covers("backup", "restore")
def test_backup_and_restore(both, tmp_path):
    both.relabel("posts", answers(r2="rude"), annotator="ann")
    assert both.backup("copy.zip")["path"] == "copy.zip"
    calls, workspace_class = [], Noted(hateviz.Workspace, "Workspace.")

    def by_python(file, folder, replace):
        result = workspace_class.restore(file, folder, replace=replace, progress=lambda *call: calls.append(call))
        check_keys("restore", result)
        return result

    def by_command(file, folder, replace):
        return printed("-w", folder, "restore", file, *["--replace"] * replace)

    for restore, file in zip((by_python, by_command), both.paths("copy.zip"), strict=True):
        folder = tmp_path.resolve() / restore.__name__
        assert restore(file, folder, False).items() >= {"path": str(folder), "moved_aside": None}.items()
        with hateviz.Workspace(folder) as copy:
            assert copy.list() == both.workspace.list()
            pd.testing.assert_frame_equal(copy.rows("posts", run="base"), both.rows("posts", run="base"))
            assert list(copy.model("base").predict([RUDE_TEXT]).label) == ["rude"]
            copy.import_data("later", POSTS, label="label")
        assert is_refusal(run("-w", folder, "restore", file))
        with pytest.raises(hateviz.HatevizError):
            hateviz.Workspace.restore(file, folder)
        aside = restore(file, folder, True)["moved_aside"]
        assert names(printed("-w", folder, "list")) == ["posts"]
        assert sorted(names(printed("-w", aside, "list"))) == ["later", "posts"]
    assert is_progress(calls)


@covers("", "copy-database", "Workspace", "HATEVIZ_DATABASE_URL")
def test_the_store_moves_to_postgresql(both, two_databases, monkeypatch):
    assert both.copy_database(Apart(*two_databases))["datasets"] == ["posts"]
    folder, calls = both.workspace.path, []
    for url in two_databases:
        with Noted(hateviz, "").Workspace(folder, database=url, progress=lambda *call: calls.append(call)) as served:
            pd.testing.assert_frame_equal(served.rows("posts", run="base"), both.rows("posts", run="base"))
            served.import_data("served", POSTS, label="label")
    assert is_progress(calls)
    assert names(printed("-w", folder, "list")) == ["posts"]
    assert sorted(names(printed("--workspace", folder, "--database", url, "list"))) == ["posts", "served"]
    monkeypatch.setenv("HATEVIZ_DATABASE_URL", url)
    with hateviz.Workspace(folder) as served:
        assert sorted(names(served.list())) == sorted(names(printed("-w", folder, "list"))) == ["posts", "served"]
    assert [run(flag).status for flag in ("--version", "--help", "-h")] == [0, 0, 0]


@covers("Workspace.rows")
def test_rows(both):
    workspace = Noted(both.workspace, "Workspace.")
    rows = workspace.rows("posts")
    assert isinstance(rows, pd.DataFrame)
    assert rows[list(POSTS)].to_dict("records") == POSTS.to_dict("records")
    assert (rows.excluded.dtype, rows.excluded.sum()) == (bool, 0)
    rows, expected = workspace.rows("posts", split="dev", run="weak", task="topic"), judged("weak", "dev", "topic")
    assert by_id(rows, "predicted") == by_id(expected, "predicted")
    assert list(rows.confidence) == pytest.approx(list(expected.confidence), abs=1e-4)


@covers("Workspace.model", "load_model", "Classifier.tasks", "Classifier.predict")
def test_a_classifier(both, tmp_path):
    both.workspace.export_run("base", tmp_path / "model")
    for model in (Noted(both.workspace, "Workspace.").model("base"), Noted(hateviz, "").load_model(tmp_path / "model")):
        assert isinstance(model, hateviz.Classifier)
        noted = Noted(model, "Classifier.")
        assert noted.tasks == {"label": CLASSES, "topic": TOPICS}
        said = noted.predict(texts=iter([RUDE_TEXT, CALM_TEXT]))
        assert (list(said.label), list(said.topic)) == (["rude", "not-rude"], ["food", "sport"])
        for task, classes in model.tasks.items():
            assert list(said[[f"p_{task}_{name}" for name in classes]].sum(axis=1)) == pytest.approx([1, 1], abs=1e-4)
        assert (len(model.predict(RUDE_TEXT)), len(model.predict([]))) == (1, 0)
        with pytest.raises(hateviz.HatevizError):
            model.predict([None])
    with pytest.raises(hateviz.HatevizError):
        hateviz.load_model(str(tmp_path / "missing"))

    both.workspace.train("posts", name="topics", task="topic")
    said = both.workspace.model("topics").predict([CALM_TEXT])
    assert (said.label[0], said[[f"p_{name}" for name in TOPICS]].iloc[0].idxmax()) == ("sport", "p_sport")


@covers("Explanation.to_dict", "Explanation.save", "Explanation._repr_html_")
def test_an_explanation(both, tmp_path):
    explanation = both.workspace.explain("base", RUDE_TEXT)
    assert isinstance(explanation, hateviz.Explanation)
    noted = Noted(explanation, "Explanation.")
    assert noted.to_dict() == printed("-w", both.workspace.path, "explain", "base", "--text", RUDE_TEXT)
    assert INSULT in noted._repr_html_()
    noted.save(path=str(tmp_path / "figure.svg"))
    assert INSULT in (tmp_path / "figure.svg").read_text(encoding="utf-8")
    with pytest.raises(hateviz.HatevizError):
        explanation.save(tmp_path / "figure.no-such-format")


def test_the_example_in_the_manual(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with hateviz.Workspace("my-workspace") as workspace:
        workspace.fetch("sample")
        posts = workspace.rows("sample")[["id", "text", "HS", "split"]].groupby("split").head(200)

        workspace.import_data("mine", posts)
        workspace.train("mine", name="first")
        assert workspace.shift("mine", "train", "test", run="first")["summary"]
        workspace.explain("first", "Sandbags are ready #CloseTheGates").save("figure.svg")

        doubts = pd.DataFrame(workspace.queue("mine", "train", "suspect", limit=50))
        flipped = posts[posts.id.isin(doubts.id)].replace({"HS": {"0": "1", "1": "0"}})
        assert workspace.relabel("mine", flipped, annotator="example")["changed"] == len(doubts) > 0

        workspace.retrain("first", name="second")
        assert workspace.compare("first", "second", "dev")["verdict"]
        workspace.export_run("second", "my-model")
    assert hateviz.load_model("my-model").predict(["A lovely day at the market"]).label[0] in ("0", "1")

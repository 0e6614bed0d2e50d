"""The commands' JSON keys are a contract."""

import functools
import http.server
import io
import shutil
import subprocess
import threading

import pytest

import hateviz
from hateviz.formats.datasets import catalogue
from tests.support import TRIGGER, posts, python


@pytest.fixture
def file(tmp_path):
    posts().drop(columns="split").to_csv(tmp_path / "posts.csv", index=False)
    return tmp_path / "posts.csv"


def test_the_loop_keeps_its_contract(command, file, tmp_path):
    def has(keys, *arguments):
        result = command(*arguments)
        assert set(keys.split()) <= set(result[0] if isinstance(result, list) else result)
        return result

    assert has("splits tasks warnings", "import", "d", file, "--text", "text", "--label", "label", "--id", "id")[
        "tasks"
    ] == {"label": ["not-rude", "rude"]}
    has("splits", "split", "d", "--dev", 0.2, "--test", 0.2, "--seed", 1)
    assert (
        len(
            has(
                "run seconds folds",
                "train",
                "d",
                "--model",
                "linear",
                "--name",
                "a",
                "--seed",
                1,
                "--set",
                "c=2",
                "--cv",
                3,
            )["folds"]
        )
        == 3
    )
    has("run seconds", "train", "d", "--model", "majority", "--name", "m")
    has("datasets runs", "list")
    has("n macro_f1 accuracy classes confusion", "evaluate", "a", "--split", "val", "--labels", "original")
    [wrong] = has("id text label predicted confidence", "errors", "m", "--split", "test", "--limit", 1)
    has("rows", "predict", "a", file, "-o", tmp_path / "out.csv")
    assert set(
        has("predicted tokens", "explain", "a", "--text", TRIGGER, "--method", "occlusion", "--class", "rude")[
            "tokens"
        ][0]
    ) >= {"text", "start", "end", "score"}
    has("domain_auc flips overlap summary", "shift", "d", "--source", "train", "--target", "test", "--run", "a")
    has("description n error_rate", "slices", "m", "--split", "test")
    has("test n accuracy", "check", "a", "--suite", "d", "--by", "topic")
    for strategy in ("errors", "suspect", "repair", "uncertain", "random"):
        assert (
            len(
                has(
                    "id text score reason",
                    "queue",
                    "d",
                    "--split",
                    "test",
                    "--strategy",
                    strategy,
                    "--run",
                    "m",
                    "--limit",
                    3,
                )
            )
            == 3
        )
    (tmp_path / "fix.csv").write_text(f"id,label\n{wrong['id']},not-rude\n")
    assert has("changed unchanged", "relabel", "d", tmp_path / "fix.csv", "--annotator", "ana")["changed"] == 1
    has("alpha disputed", "agreement", "d")
    has("run seconds", "retrain", "a", "--name", "b", "--adapt", "test")
    assert has("n delta_macro_f1 ci p fixed broken", "compare", "m", "a", "--split", "test")["delta_macro_f1"] > 0
    assert has("rows", "export", "d", "-o", tmp_path / "changed.xlsx", "--split", "test", "--changed-only")["rows"] == 1
    command("export-run", "b", "-o", tmp_path / "model")
    has("run", "add-checkpoint", tmp_path / "model", "--dataset", "d", "--name", "c")
    command("report", "a", "-o", tmp_path / "report.html")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("evaluate nothing --split test", "no run"),
        ("import e FILE --text body", "no column 'body'"),
        ("import d FILE", "already has"),
        ("import e missing.csv", "no file"),
        ("train d --name a --set c", "equals"),
        ("train d", "--name"),
        ("export d -o out.docx", ".csv"),
        ("queue d --split train --strategy best", "suspect"),
        ("queue d --split train --strategy errors", "Train one"),
        ("split d --dev 0.9 --test 0.9", "shares"),
        ("add-checkpoint ./nowhere --dataset d --name a", "no folder"),
        ("fetch hateval --from .", "mapping.txt"),
        ("copy-database mysql://x", "PostgreSQL"),
    ],
)
def test_a_refusal_names_the_cause_and_changes_nothing(command, file, arguments, cause):
    command("import", "d", file)
    before = command("list")
    assert cause in command(*(file if word == "FILE" else word for word in arguments.split()), refused=True)
    assert command("list") == before


def test_a_tilde_means_the_home_folder_in_every_path(trained, tiny_bert, file, tmp_path, monkeypatch):
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path))
    monkeypatch.chdir(tmp_path)
    shutil.copytree(tiny_bert, tmp_path / "encoder")
    (tmp_path / "words.vec").write_text(f"{TRIGGER} 0.1 0.2 0.3\nthe 0.3 0.2 0.1\n")
    trained.train("posts", name="words", model="cnn", settings={"vectors": "~/words.vec", "epochs": 1})
    trained.train("posts", name="encoder", model="transformer", settings={"encoder": "~/encoder", "epochs": 1})
    trained.export("posts", "~/out.csv")
    trained.predict("words", "~/posts.csv", "~/said.csv")
    trained.export_run("words", "~/model")
    trained.backup("~/backup.zip")
    trained.explain("words", TRIGGER).save("~/figure.svg")
    assert len(hateviz.load_model("~/model").predict([TRIGGER])) == 1
    written = {path.name for path in tmp_path.iterdir()}
    assert written >= {"out.csv", "said.csv", "model", "backup.zip", "figure.svg"}
    assert "~" not in written

    file.rename("~$posts.csv")
    assert trained.import_data("odd", "~$posts.csv")["splits"] == {"train": len(posts())}


def test_deleting_asks_first(command, file, monkeypatch):
    command("import", "d", file)
    monkeypatch.setattr("sys.stdin", io.StringIO("\ny\n"))
    command("delete-dataset", "d", refused=True)
    assert command("list")["datasets"]
    command("delete-dataset", "d")
    assert not command("list")["datasets"]


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    (served := tmp_path / "served").mkdir()
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(QuietHandler, directory=served)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("HATEVIZ_MIRROR", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield served
        server.shutdown()


class QuietHandler(http.server.SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


def test_a_failed_download_says_why(command, mirror):
    assert "404" in command("fetch", "edos", refused=True)
    (folder := mirror / catalogue.CATALOGUE["edos"].folder).mkdir(parents=True)
    (folder / "edos_labelled_aggregated.csv").write_text("text,label\na,b\n")
    assert "checksum" in command("fetch", "edos", refused=True)
    assert command("list")["datasets"] == []


@pytest.mark.parametrize("name", [name for name in catalogue.CATALOGUE if name != "hateval"])  # it runs two networks
def test_downloads_match_their_pinned_checksums(command, mirror, real_data, tmp_path, name):
    entry = catalogue.CATALOGUE[name]
    catalogue.copy_files(entry, real_data, tmp_path)
    for path in entry.sha256:
        (served := mirror / entry.folder / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / served.name).rename(served)
    result = command("fetch", name)
    assert result.get("splits") or result["path"]


@pytest.mark.parametrize(
    ("code", "absent"),
    [
        ("import hateviz", "numpy torch"),
        (
            "from hateviz.cli import app, run_command; run_command(app, ['--help'])",
            "numpy pandas sqlalchemy streamlit torch",
        ),
        (
            "import os; os.environ['HATEVIZ_WORKSPACE'] = sys.argv[1]\n"
            "from streamlit.testing.v1 import AppTest\n"
            "from hateviz.workspace.diagnostics import findings\n"
            "findings.find = lambda *_: []  # they are sought once the page is drawn\n"
            "page = AppTest.from_file(sys.path[0] + '/app.py', default_timeout=60).run()\n"
            "assert 'Macro-F1 is' in page.text[0].value",
            "torch sklearn",
        ),
    ],
    ids=["import", "help", "first page"],
)
def test_nothing_heavy_is_imported(tmp_path, code, absent):
    done = subprocess.run(python(f"{code}\nprint(*sys.modules)", tmp_path), capture_output=True, text=True, check=True)
    assert not set(absent.split()) & set(done.stdout.splitlines()[-1].split())

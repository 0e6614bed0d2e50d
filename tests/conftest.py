import os

# Tests run two at a time on small models, where more threads only contend.
os.environ.setdefault("OMP_NUM_THREADS", "1")

import json
import shutil
import subprocess
import sys
import tempfile
import uuid
from functools import cache
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from hateviz import Workspace
from hateviz.cli import app, run_command
from tests.model_server import serving
from tests.support import free_port, posts, unavailable

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=40, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        on_postgresql = getattr(item, "callspec", None) and item.callspec.params.get("database") == "postgresql"
        if on_postgresql or {"real_data", "postgres_server"} & set(item.fixturenames):
            item.add_marker(pytest.mark.slow)


@pytest.fixture(autouse=True, scope="session")
def _no_outside_settings(tmp_path_factory):
    os.environ["XDG_CONFIG_HOME"] = str(tmp_path_factory.mktemp("configuration"))
    for name in [name for name in os.environ if name.startswith("HATEVIZ_") and not name.startswith("HATEVIZ_TEST")]:
        del os.environ[name]


@pytest.fixture(autouse=True)
def _main_module_kept(monkeypatch):
    """Streamlit's AppTest leaves `app.py` as `__main__`, which a later test's child process would run."""
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])


@pytest.fixture(scope="session")
def _templates(tmp_path_factory):
    """Workspaces that are made once, and copied for each test."""

    @cache
    def template(is_trained):
        with Workspace(tmp_path_factory.mktemp("template")) as made:
            if is_trained:
                made.import_data("posts", posts())
                made.train("posts", name="base")
        return made.path

    return template


@pytest.fixture
def workspace(tmp_path, request, _templates):
    """Empty, unless the test also asks for `trained`."""
    shutil.copytree(_templates("trained" in request.fixturenames), tmp_path / "workspace", dirs_exist_ok=True)
    with Workspace(tmp_path / "workspace") as opened:
        yield opened


@pytest.fixture
def trained(workspace):
    """The dataset `posts`, with the linear run `base`."""
    return workspace


@pytest.fixture
def model_server():
    with serving() as server:
        yield server


@pytest.fixture(scope="session")
def real_data():
    if not os.environ.get("HATEVIZ_TEST_DATA"):
        pytest.skip("HATEVIZ_TEST_DATA does not name a folder of real data")
    return Path(os.environ["HATEVIZ_TEST_DATA"]).resolve()


@pytest.fixture
def command(tmp_path, capsys):
    """Runs a command with --json. A refusal must be short, and is returned as its message."""

    def run(*arguments, refused=False):
        status = run_command(app, ["-w", str(tmp_path / "workspace"), *map(str, arguments), "--json"])
        out, err = capsys.readouterr()
        assert status == (2 if refused else 0), err
        if refused:
            assert not out
            assert 1 <= len(err.splitlines()) <= 2
        return err if refused else json.loads(out)

    return run


@pytest.fixture(scope="session")
def postgres_server():
    found = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")) or [Path(p) for p in [shutil.which("initdb")] if p]
    if not found:
        unavailable("PostgreSQL is not installed")
    folder, port = Path(tempfile.mkdtemp()), free_port()
    user = "postgres" if hasattr(os, "geteuid") and os.geteuid() == 0 else None  # it refuses to run as root
    if user:
        shutil.chown(folder, user)

    def run(program, *arguments):
        subprocess.run(
            [found[-1].parent / program, "-D", folder / "data", *arguments],
            check=True,
            user=user,
            cwd=folder,
            stdout=subprocess.DEVNULL,
        )

    run("initdb", "-U", "hateviz", "-A", "trust", "-E", "UTF8", "--no-sync")
    run("pg_ctl", "-w", "-l", folder / "log", "-o", f"-h 127.0.0.1 -p {port} -k {folder}", "start")
    yield f"postgresql://hateviz@127.0.0.1:{port}"
    run("pg_ctl", "-w", "-m", "immediate", "stop")
    shutil.rmtree(folder)


@pytest.fixture
def postgres_url(postgres_server):
    import psycopg

    name = f"test_{uuid.uuid4().hex}"
    with psycopg.connect(f"{postgres_server}/postgres", autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
    return f"{postgres_server}/{name}"


@pytest.fixture(params=["sqlite", "postgresql"])
def database(request):
    return request.getfixturevalue("postgres_url") if request.param == "postgresql" else None


@pytest.fixture
def either(tmp_path, database):
    """A workspace on each kind of database."""
    with Workspace(tmp_path / "workspace", database=database) as opened:
        yield opened


@pytest.fixture(scope="session")
def tiny_bert(tmp_path_factory):
    """A real, untrained BERT classifier, small enough to train in a moment."""
    import torch
    from transformers import BertConfig, BertForSequenceClassification, BertTokenizer

    folder = tmp_path_factory.mktemp("bert")
    words = [
        "[PAD]",
        "[UNK]",
        "[CLS]",
        "[SEP]",
        "[MASK]",
        "zor",
        "##blax",
        *sorted({*" ".join(posts().text).split()} - {"zorblax"}),
    ]
    sizes = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 32}
    with torch.random.fork_rng():
        torch.manual_seed(0)
        BertForSequenceClassification(
            BertConfig(vocab_size=len(words), id2label={0: "fine", 1: "toxic"}, **sizes)
        ).save_pretrained(folder)
    BertTokenizer(vocab={word: index for index, word in enumerate(words)}).save_pretrained(folder)
    return folder

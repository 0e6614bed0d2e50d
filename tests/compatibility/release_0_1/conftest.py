import http.server
import os
import shutil
import socket
import subprocess
import tempfile
import threading
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

import hateviz

from .doors import Both
from .inputs import GUESSES, INSULT, POSTS, TOPICS, WORDS


@contextmanager
def _no_outside_settings():
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith("HATEVIZ_") and not name.startswith("HATEVIZ_TEST"):
                patch.delenv(name)
        patch.setenv("no_proxy", "127.0.0.1,127.0.0.2,localhost")
        yield


@pytest.fixture(autouse=True)
def _plain_environment():
    with _no_outside_settings():
        yield


@pytest.fixture(scope="session")
def unavailable():
    return pytest.fail if os.environ.get("HATEVIZ_TEST_EVERYTHING") else pytest.skip


@pytest.fixture(scope="session")
def prepared(tmp_path_factory):
    """A backup with the dataset `posts`, the linear run `base`, and the imported predictions `weak` and `strong`."""
    folder = tmp_path_factory.mktemp("prepared")
    with _no_outside_settings(), hateviz.Workspace(folder / "workspace") as workspace:
        workspace.import_data("posts", POSTS, label=["label", "topic"])
        workspace.train("posts", name="base")
        for name, guesses in GUESSES.items():
            workspace.import_predictions("posts", guesses, name=name)
        workspace.backup(folder / "prepared.zip")
    return folder / "prepared.zip"


@pytest.fixture
def empty(tmp_path):
    with closing(Both(tmp_path.resolve())) as opened:
        yield opened


@pytest.fixture
def both(tmp_path, prepared):
    for twin in ("python", "command"):
        (tmp_path / twin).mkdir()
        hateviz.Workspace.restore(prepared, tmp_path / twin / "workspace")
    with closing(Both(tmp_path.resolve())) as opened:
        yield opened


@pytest.fixture(scope="session")
def bert(tmp_path_factory):
    """An untrained Hugging Face classifier, which also serves as a sentence encoder."""
    import torch
    from transformers import BertConfig, BertForSequenceClassification, BertTokenizer

    folder = tmp_path_factory.mktemp("bert")
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "#", "banner", INSULT, *TOPICS, *WORDS]
    sizes = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 16}
    config = BertConfig(vocab_size=len(words), id2label={0: "blue", 1: "amber"}, initializer_range=0.4, **sizes)
    with torch.random.fork_rng():
        torch.manual_seed(0)
        BertForSequenceClassification(config).save_pretrained(folder)
    BertTokenizer(vocab={word: index for index, word in enumerate(words)}).save_pretrained(folder)
    return folder


@pytest.fixture
def bare_server():
    """A server on loopback that has nothing. Gives its address, and the paths that it was asked for."""
    asked = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_error(404)

        def log_message(self, *_):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", asked
        server.shutdown()


@pytest.fixture
def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@pytest.fixture
def two_databases(unavailable, free_port):
    """The addresses of two empty PostgreSQL databases."""
    initdb = max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=shutil.which("initdb"))
    if not initdb:
        unavailable("PostgreSQL is not installed")
    user = "postgres" if hasattr(os, "geteuid") and os.geteuid() == 0 else None  # it refuses to run as root
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def call(program, *arguments):
            command = [Path(initdb).resolve().parent / program, *map(str, arguments)]
            subprocess.run(command, check=True, user=user, cwd=folder, stdout=subprocess.DEVNULL)

        call("initdb", "-D", "data", "-U", "hateviz", "-A", "trust", "-E", "UTF8", "--no-sync")
        call("pg_ctl", "-D", "data", "-w", "-l", "log", "-o", f"-F -h 127.0.0.1 -p {free_port} -k {folder}", "start")
        try:
            for name in ("one", "two"):
                call("createdb", "-h", "127.0.0.1", "-p", free_port, "-U", "hateviz", name)
            yield [f"postgresql://hateviz@127.0.0.1:{free_port}/{name}" for name in ("one", "two")]
        finally:
            call("pg_ctl", "-D", "data", "-w", "-m", "immediate", "stop")

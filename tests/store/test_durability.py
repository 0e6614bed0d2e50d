"""Kills, full disks, many writers, backups and versions."""

import json
import os
import shutil
import sqlite3
import subprocess
import threading
import time
from contextlib import closing
from dataclasses import asdict
from random import Random

import psutil
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from hateviz import HatevizError, Workspace, load_model
from hateviz.store import database as store_database
from hateviz.store import tables
from hateviz.workspace import storage as home_module
from hateviz.workspace.jobs import processes
from hateviz.workspace.runs.plans import TrainRequest
from hateviz.workspace.storage import Storage
from tests.support import ROOT, TRIGGER, answers, hateviz, labels_of, posts, python, read_csv

FIXTURES = ROOT / "tests" / "fixtures"

FOREVER = """
import itertools, pandas as pd, sklearn.linear_model
from hateviz import Workspace
w, work, tag = Workspace(sys.argv[1]), sys.argv[2], sys.argv[3]
for n in itertools.count():
    if work == "import":
        w.import_data(f"{tag}-{n}", w.path / "big.csv")
    elif work == "relabel":
        labels = {"id": [f"p{i}" for i in range(300)], "label": ["rude", "not-rude"][n % 2], "note": f"{tag}-{n}"}
        w.relabel("big", pd.DataFrame(labels))
    elif work == "train":
        w.train("posts", name=f"{tag}-{n}")
    else:
        w.export("big", w.path / "out.csv")
    print(f"{tag}-{n}", flush=True)
"""


@pytest.mark.parametrize("work", ["import", "relabel", "train", "export"])
def test_a_kill_at_any_moment_loses_nothing_and_leaves_nothing_half_done(trained, tmp_path, work):
    posts([("train", 3000)]).to_csv(trained.path / "big.csv", index=False)
    trained.import_data("big", trained.path / "big.csv")
    acknowledged, random = set(), Random(0)
    for attempt in range(3):
        with subprocess.Popen(python(FOREVER, trained.path, work, attempt), stdout=subprocess.PIPE, text=True) as child:
            acknowledged.add(child.stdout.readline().strip())
            time.sleep(random.uniform(0, 0.4))
            child.kill()
            acknowledged.update(child.stdout.read().split())
    with Workspace(trained.path) as reopened:
        listed = reopened.list()
        assert all(len(reopened.rows(dataset["name"])) == 3000 for dataset in listed["datasets"][1:])
        assert all(reopened.model(run["name"]).predict([TRIGGER]).label[0] == "rude" for run in listed["runs"])
        reopened.export("big", tmp_path / "log.csv", log=True)
    notes = [row["note"] for row in read_csv(tmp_path / "log.csv")]
    assert len(notes) == 300 * len(set(notes))
    if work == "export":
        assert len(read_csv(trained.path / "out.csv")) == 3000
    else:
        assert acknowledged <= {*notes, *(entry["name"] for entry in listed["datasets"] + listed["runs"])}


@pytest.mark.parametrize(
    "arguments", ["import more BIG", "relabel big BIG", "train big --name r", "export big -o OUT", "backup OUT"]
)
def test_a_full_disk_is_a_refusal_that_changes_nothing(trained, tmp_path, arguments):
    resource = pytest.importorskip("resource")
    posts([("train", 3000)]).to_csv(tmp_path / "big.csv", index=False)
    trained.import_data("big", tmp_path / "big.csv")
    (tmp_path / "out.csv").write_text("old")
    before = trained.list()
    trained.close()
    words = [{"BIG": tmp_path / "big.csv", "OUT": tmp_path / "out.csv"}.get(word, word) for word in arguments.split()]
    done = subprocess.run(
        hateviz(trained.path, *words),
        capture_output=True,
        text=True,
        env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (40_000, 40_000)),
    )
    assert (done.returncode, "space" in done.stderr, "Traceback" in done.stderr) == (2, True, False), done.stderr
    assert (trained.list(), (tmp_path / "out.csv").read_text()) == (before, "old")
    assert len(list((trained.path / "checkpoints").iterdir())) == 1


WRITER = """
from hateviz.store.labels import Answer
from hateviz.workspace.labels import labelling
from hateviz.workspace.storage import Storage
opened, me = Storage(sys.argv[1], sys.argv[2] or None), int(sys.argv[3])
print(flush=True); input()
for n in range(25):
    labelling.record_answers(opened, "posts", [Answer(25 * me + n, {"label": me % 2})], f"writer {me}")
"""


def test_eight_writers_and_a_backup_at_once_lose_nothing(either, database, tmp_path):
    either.import_data("posts", posts())
    either.train("posts", name="base")
    writers = [
        subprocess.Popen(python(WRITER, either.path, database or "", me), stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        for me in range(8)
    ]
    for writer in writers:
        writer.stdout.readline()
    for writer in writers:
        writer.stdin.write(b"\n")
        writer.stdin.close()
    either.backup(tmp_path / "backup.zip")
    assert [writer.wait() for writer in writers] == [0] * 8
    assert list(labels_of(either).values())[:200] == [["not-rude", "rude"][n // 25 % 2] for n in range(200)]
    assert either.list()["datasets"][0]["label_version"] == 200

    Workspace.restore(tmp_path / "backup.zip", tmp_path / "restored")
    with Workspace(tmp_path / "restored") as restored:
        assert (
            restored.export("posts", tmp_path / "log.csv", log=True)["rows"]
            == restored.list()["datasets"][0]["label_version"]
        )
        assert restored.model("base").predict([TRIGGER]).label[0] == "rude"
        restored.import_data("more", posts())
    with pytest.raises(HatevizError, match="not empty"):
        Workspace.restore(tmp_path / "backup.zip", tmp_path / "restored")
    assert Workspace.restore(tmp_path / "backup.zip", tmp_path / "restored", replace=True)["moved_aside"]


def test_many_can_make_one_workspace_at_once(tmp_path, database):
    makers = [
        subprocess.Popen(
            python(
                "from hateviz.workspace.storage import Storage; Storage(sys.argv[1], sys.argv[2] or None)",
                tmp_path,
                database or "",
            )
        )
        for _ in range(4)
    ]
    assert [maker.wait() for maker in makers] == [0] * 4


def test_a_workspace_moves_to_postgresql(trained, postgres_url):
    trained.relabel("posts", answers(p0="rude", p1="not-rude"))
    trained.copy_database(postgres_url)
    with Workspace(trained.path, database=postgres_url) as moved:
        assert moved.rows("posts", run="base").equals(trained.rows("posts", run="base"))
        moved.relabel("posts", answers(p2="rude"))
        moved.retrain("base", name="next")
        assert len(moved.list()["runs"]) == 2
    with pytest.raises(HatevizError, match="already holds"):
        trained.copy_database(postgres_url)


def wait_for(condition):
    deadline = time.monotonic() + 90
    while not condition():
        assert time.monotonic() < deadline
        threading.Event().wait(0.1)


def test_a_killed_job_shows_as_failed_and_starts_again_and_a_cancelled_one_leaves_no_run(trained):
    storage = Storage(trained.path)
    processes.start(storage, "train", "Training", asdict(TrainRequest("posts", "linear", "second")))
    psutil.Process(processes.recent(storage)[0].process["pid"]).kill()
    wait_for(lambda: processes.recent(storage)[0].state == "failed")
    processes.restart(storage, processes.recent(storage)[0])
    wait_for(lambda: processes.recent(storage)[0].state != "running")
    assert "Training" in processes.log(storage, processes.recent(storage)[0])

    processes.start(
        storage,
        "train",
        "Training",
        asdict(TrainRequest("posts", "cnn", "third", settings={"epochs": 1000, "patience": 1000})),
    )
    wait_for(lambda: processes.recent(storage)[0].curve)
    processes.cancel(storage, job := processes.recent(storage)[0])
    wait_for(lambda: not psutil.pid_exists(job.process["pid"]))
    assert [run.name for run in storage.runs()] == ["base", "second"]


def test_the_migrations_build_the_schema(either, database):
    with Storage(either.path, database).db.read() as tx:
        assert (
            compare_metadata(
                MigrationContext.configure(tx, opts={"version_table": tables.VERSION_TABLE}), tables.metadata
            )
            == []
        )


def test_a_newer_workspace_is_refused_untouched(trained):
    trained.close()
    with closing(sqlite3.connect(file := trained.path / "hateviz.db")) as connection, connection:
        connection.execute("UPDATE format_version SET version_num = '99'")
    before = file.read_bytes()
    with pytest.raises(HatevizError, match="Upgrade hateviz"):
        Workspace(trained.path)
    assert file.read_bytes() == before


def test_a_migration_backs_up_first_and_a_failed_one_changes_nothing(trained, tmp_path, monkeypatch):
    scripts = shutil.copytree(store_database._MIGRATIONS, tmp_path / "migrations")
    now = tables.FORMAT_VERSION
    (scripts / "versions" / "next.py").write_text(
        f"from alembic import op\nrevision, down_revision = '{now + 1}', '{now}'\ndef upgrade():\n    "
        f"op.drop_table('rows')\n    1 / 0\n"
    )
    with monkeypatch.context() as patch:
        patch.setattr(store_database, "_MIGRATIONS", scripts)
        patch.setattr(home_module, "FORMAT_VERSION", now + 1)
        with pytest.raises(ZeroDivisionError):
            Workspace(trained.path)
    with closing(sqlite3.connect(trained.path / "backups" / f"format-{now}.db")) as backup:
        assert backup.execute("SELECT count(*) FROM rows").fetchone()[0] == len(trained.rows("posts")) == 380


@pytest.mark.parametrize("folder", sorted(FIXTURES.glob("format-*")), ids=lambda folder: folder.name)
def test_every_released_format_still_opens_whole(folder, tmp_path):
    expected = json.loads((folder / "expected.json").read_text())
    Workspace.restore(folder / "workspace.zip", tmp_path / "old")
    with Workspace(tmp_path / "old") as old:
        assert labels_of(old) == expected["labels"]
        assert old.agreement("posts")["disputed"] == 1
        for run, probabilities in expected["probabilities"].items():
            assert old.model(run).predict(expected["texts"]).p_label_rude.tolist() == pytest.approx(
                probabilities, abs=1e-4
            )
            assert old.evaluate(run, "test")["confusion"] == expected["confusion"][run]
    assert load_model(folder / "checkpoint").predict(expected["texts"]).p_label_rude.tolist() == pytest.approx(
        expected["probabilities"]["capsule"], abs=1e-4
    )

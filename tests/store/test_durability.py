"""Kills, full disks, and many writers."""

import threading
import time
from contextlib import suppress
from dataclasses import asdict
from random import Random

import psutil
import pytest

from hateviz import HatevizError, Workspace
from hateviz.workspace.jobs import processes
from hateviz.workspace.runs.plans import TrainRequest
from hateviz.workspace.storage import Storage
from tests.store import children
from tests.support import TRIGGER, answers, labels_of, posts, read_csv


@pytest.mark.parametrize("work", ["import", "relabel", "train", "export"])
def test_a_kill_at_any_moment_loses_nothing_and_leaves_nothing_half_done(trained, tmp_path, work):
    posts([("train", 3000)]).to_csv(trained.path / "big.csv", index=False)
    trained.import_data("big", trained.path / "big.csv")
    acknowledged, random = set(), Random(0)
    for attempt in range(3):
        receiver, sender = children.CONTEXT.Pipe(duplex=False)
        with receiver, suppress(EOFError):
            with sender:
                child = children.start(children.repeat_forever, trained.path, work, attempt, sender)
            acknowledged.add(receiver.recv())
            time.sleep(random.uniform(0, 0.3))
            child.kill()
            while True:
                acknowledged.add(receiver.recv())
    assert len(acknowledged) >= 3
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
    pytest.importorskip("resource")
    posts([("train", 3000)]).to_csv(tmp_path / "big.csv", index=False)
    trained.import_data("big", tmp_path / "big.csv")
    (tmp_path / "out.csv").write_text("old")
    before = trained.list()
    trained.close()
    words = [{"BIG": tmp_path / "big.csv", "OUT": tmp_path / "out.csv"}.get(word, word) for word in arguments.split()]
    child = children.start(children.run_on_a_full_disk, ["-w", trained.path, *words], tmp_path / "errors")
    status, errors = children.exit_codes([child]), (tmp_path / "errors").read_text()
    assert (status, "space" in errors, "Traceback" in errors) == ([2], True, False), errors
    assert (trained.list(), (tmp_path / "out.csv").read_text()) == (before, "old")
    assert len(list((trained.path / "checkpoints").iterdir())) == 1


def test_eight_writers_and_a_backup_at_once_lose_nothing(either, database, tmp_path):
    either.import_data("posts", posts())
    either.train("posts", name="base")
    together = children.CONTEXT.Barrier(9, timeout=120)
    writers = [children.start(children.label_one_by_one, either.path, database, me, together) for me in range(8)]
    together.wait()
    either.backup(tmp_path / "backup.zip")
    assert children.exit_codes(writers) == [0] * 8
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
    together = children.CONTEXT.Barrier(4, timeout=120)
    makers = [children.start(children.open_workspace, tmp_path, database, together) for _ in range(4)]
    assert children.exit_codes(makers) == [0] * 4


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


@pytest.mark.slow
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

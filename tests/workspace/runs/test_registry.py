"""A run's name is held while it is made, and work that ends badly leaves nothing behind."""

import subprocess

import pytest

from hateviz import HatevizError, Workspace
from hateviz.store import runs
from tests.support import posts, python

STOPS_WHILE_SAVING = """
from hateviz import Workspace
from hateviz.workspace.runs import registry
registry.save_seen = lambda *_: (print("saving", flush=True), sys.stdin.read())
Workspace(sys.argv[1]).train("posts", name="slow", model="majority")
"""


def checkpoints(workspace):
    return len(list((workspace.path / "checkpoints").iterdir()))


def test_a_name_is_held_until_its_training_ends_and_a_killed_one_leaves_no_checkpoint(trained):
    reports = []
    with (
        subprocess.Popen(
            python(STOPS_WHILE_SAVING, trained.path), stdin=subprocess.PIPE, stdout=subprocess.PIPE
        ) as slow,
        Workspace(trained.path, progress=lambda *report: reports.append(report)) as second,
    ):
        assert slow.stdout.readline().strip() == b"saving"
        with pytest.raises(HatevizError, match="'slow' is being made"):
            second.train("posts", name=" slow ")
        with pytest.raises(HatevizError, match="already a run 'base'"):
            second.train("posts", name="base")
        assert reports == []
        with pytest.raises(HatevizError, match="'slow' is being made"):
            second.import_predictions("posts", list(posts().label), name="slow")
        second.train("posts", name="other", model="majority")
        assert checkpoints(trained) == 3  # the live draft stays
        slow.kill()
    trained.delete_run("other")
    assert checkpoints(trained) == 1
    assert trained.train("posts", name="slow", model="majority")["run"] == "slow"


@pytest.mark.parametrize("failure", [KeyboardInterrupt, MemoryError])
def test_a_failure_while_storing_leaves_no_checkpoint(trained, monkeypatch, failure):
    def fail(*_):
        raise failure

    monkeypatch.setattr(runs, "put_train_labels", fail)
    with pytest.raises(failure):
        trained.train("posts", name="second", model="majority")
    assert (checkpoints(trained), len(trained.list()["runs"])) == (1, 1)


@pytest.mark.parametrize("imported_again", [False, True])
@pytest.mark.parametrize("share_done", [0, 0.9])
def test_deleting_the_dataset_ends_its_training_with_the_reason(trained, share_done, imported_again):
    deleted = []

    def delete(share, _):
        if share >= share_done and not deleted:
            deleted.append(trained.delete_dataset("posts"))
            if imported_again:
                trained.import_data("posts", posts())

    with Workspace(trained.path, progress=delete) as training, pytest.raises(HatevizError, match="deleted"):
        training.train("posts", name="second")
    assert (checkpoints(trained), trained.list()["runs"]) == (0, [])
